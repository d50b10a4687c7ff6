#include "packing.h"

#include "codec/base64.h"
#include "io/input.h"
#include "support/support.h"

#define PAYLOAD_TAG "<script id=\"flame-payload\">"

flame_str fuzz_copy(flame_str bytes)
{
    char *copy = malloc(bytes.len ? bytes.len : 1);
    ck_assert_ptr_nonnull(copy);
    return (flame_str){memcpy(copy, bytes.data, bytes.len), bytes.len};
}

static flame_str take_buffer(byte_buffer *buffer)
{
    flame_str copy = fuzz_copy(flm_buffer_str(buffer));
    VECTOR_FREE(NULL, buffer);
    return copy;
}

flame_str fuzz_inflated(flame_str bytes)
{
    flame_source source = {.size = sizeof source, .data = bytes.data, .len = bytes.len};
    input_settings settings = {.max_line = INT32_MAX, .max_input = INT32_MAX};
    flame_error err;
    flame_input *in;
    flame_str all;
    assert_ok(flm_input_open(NULL, &source, settings, &err, &in));
    assert_ok(flame_input_peek(in, SIZE_MAX, &all));
    flame_str copy = fuzz_copy(all);
    flm_input_close(in);
    return copy;
}

flame_str fuzz_payload_of(flame_str page)
{
    const char *tag_end = strchr(PAYLOAD_TAG, ' ');
    size_t start = flm_str_find(page, tag_end);
    ck_assert(start != NOT_FOUND);
    flame_str text = flm_str_from(page, start + strlen(tag_end));
    byte_buffer payload = {0};
    assert_ok(flm_base64_decode(NULL, flm_str_prefix(text, flm_str_find(text, "<")), &payload));
    return take_buffer(&payload);
}

static int32_t append(void *buffer, const void *data, size_t len)
{
    return flm_buffer_append(NULL, buffer, data, len);
}

flame_str fuzz_page_around(flame_str payload)
{
    byte_buffer page = {0};
    base64_writer writer = {0};
    assert_ok(flm_output_open(NULL, append, &page, &writer.out));
    flm_put_text(writer.out, "<head><meta name=\"generator\" content=\"libflame\">" PAYLOAD_TAG);
    flm_base64_write(&writer, payload.data, payload.len);
    flm_base64_finish(&writer);
    flm_put_text(writer.out, "</script>");
    assert_ok(flm_output_close(writer.out, FLAME_OK));
    return take_buffer(&page);
}
