/* Our own HTML pages: finds the payload, and undoes its base64 and gzip. */
#include "codec/base64.h"
#include "formats/html/schema.h"

#define GENERATOR "<meta name=\"generator\" content=\"libflame\""
#define PAYLOAD_TAG_END " id=\"flame-payload\">"

static int32_t probe_html(void *user, const void *head, size_t len)
{
    (void)user;
    for (flame_str rest = {head, len}, line; flm_str_line(&rest, &line);) {
        if (flm_str_starts(flm_str_trim_left(line), "<") && flm_str_contains(line, GENERATOR))
            return 100;
    }
    return 0;
}

static uint64_t line_at(flame_str page, size_t offset)
{
    uint64_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += page.data[i] == '\n';
    return line;
}

static flame_status decode_payload(flame_input *in, byte_buffer *out)
{
    flame_str page;
    TRY(flame_input_peek(in, SIZE_MAX, &page));
    size_t start = flm_str_find(page, PAYLOAD_TAG_END);
    if (start == NOT_FOUND)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "the page holds no profile; expected a whole page from --to html");
    flame_input_set_line(in, line_at(page, start));

    flame_str text = flm_str_from(page, start + strlen(PAYLOAD_TAG_END));
    size_t len = flm_str_find(text, "<");
    if (len == NOT_FOUND)
        return flm_payload_damaged(in, "the file is cut short");
    flame_status status = flm_base64_decode(in->ctx, flm_str_prefix(text, len), out);
    if (status == FLAME_ERR_FORMAT)
        return flm_payload_damaged(in, "it is not base64");
    flame_input_skip(in, page.len);
    return status;
}

static flame_status inflate_and_read(flame_str packed, const flame_args *args, flame_input *in,
                                     flame_tree *into)
{
    flame_source source = {.size = sizeof source,
                           .name = "the page's payload",
                           .data = packed.data,
                           .len = packed.len};
    input_settings settings = in->settings;
    settings.strict = true; /* a stream that is cut short has lost its checksum */
    flame_error cause = {0};
    flame_input *inflated = NULL;
    flame_str payload;

    flame_status status = flm_input_open(in->ctx, &source, settings, &cause, &inflated);
    if (status == FLAME_OK)
        status = flame_input_peek(inflated, SIZE_MAX, &payload);
    if (status == FLAME_OK)
        status = flm_read_payload(payload, args, in, into);
    else if (status != FLAME_ERR_MEMORY)
        status = flm_input_fail(in, status, "%s", cause.message);
    flm_input_close(inflated);
    return status;
}

static flame_status read_html(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user;
    (void)err;
    byte_buffer packed = {0};
    flame_status status = decode_payload(in, &packed);
    if (status == FLAME_OK)
        status = inflate_and_read(flm_buffer_str(&packed), args, in, into);
    VECTOR_FREE(in->ctx, &packed);
    return status;
}

const flame_plugin flm_read_html = {
    PLUGIN(FLAME_READER, "html", "A page that --to html wrote"),
    .probe = probe_html,
    .read = read_html,
};
