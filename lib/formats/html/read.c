/* Our own HTML pages: finds the payload, and undoes its base64 and gzip. */
#include "codec/base64.h"
#include "formats/html/schema.h"

#define GENERATOR "<meta name=\"generator\" content=\"libflame\""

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

/* One of the page's elements of data, unpacked. */
typedef struct element {
    byte_buffer packed;
    flame_source source;
    flame_error cause;
    flame_input *inflated; /* NULL if the page has no such element */
    flame_str bytes;
} element;

static flame_status unpack(flame_input *in, flame_str page, const char *end_of_tag, element *out)
{
    size_t start = flm_str_find(page, end_of_tag);
    if (start == NOT_FOUND)
        return FLAME_OK;
    flame_input_set_line(in, line_at(page, start));
    flame_str text = flm_str_from(page, start + strlen(end_of_tag));
    size_t len = flm_str_find(text, "<");
    if (len == NOT_FOUND)
        return flm_payload_damaged(in, "the file is cut short");
    flame_status status = flm_base64_decode(in->ctx, flm_str_prefix(text, len), &out->packed);
    TRY(status == FLAME_ERR_FORMAT ? flm_payload_damaged(in, "it is not base64") : status);

    out->source = (flame_source){.size = sizeof out->source,
                                 .name = "the page's payload",
                                 .data = flm_buffer_str(&out->packed).data,
                                 .len = out->packed.count};
    input_settings settings = in->settings;
    settings.strict = true; /* a stream that is cut short has lost its checksum */
    status = flm_input_open(in->ctx, &out->source, settings, &out->cause, &out->inflated);
    if (status == FLAME_OK)
        status = flame_input_peek(out->inflated, SIZE_MAX, &out->bytes);
    if (status == FLAME_OK || status == FLAME_ERR_MEMORY)
        return status;
    return flm_input_fail(in, status, "%s", out->cause.message);
}

static flame_status read_elements(const flame_args *args, flame_input *in, flame_tree *into,
                                  element *payload, element *samples)
{
    flame_str page;
    TRY(flame_input_peek(in, SIZE_MAX, &page));
    TRY(unpack(in, page, " id=\"flame-samples\">", samples));
    TRY(unpack(in, page, " id=\"flame-payload\">", payload));
    if (!payload->inflated)
        return flm_input_fail(
            in, FLAME_ERR_FORMAT,
            "the page holds no profile; expected a whole page from the emitter html");
    flame_input_skip(in, page.len);
    return flm_read_payload(payload->bytes, samples->inflated ? samples->bytes : STR(""), args, in,
                            into);
}

static flame_status read_html(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user;
    (void)err;
    element elements[2] = {0};
    flame_status status = read_elements(args, in, into, &elements[0], &elements[1]);
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        flm_input_close(elements[i].inflated);
        VECTOR_FREE(in->ctx, &elements[i].packed);
    }
    return status;
}

const flame_plugin flm_read_html = {
    PLUGIN(FLAME_READER, "html", "One of libflame's own pages"),
    .probe = probe_html,
    .read = read_html,
};
