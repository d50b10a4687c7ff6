#include "codec/base64.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void put_group(base64_writer *writer)
{
    uint32_t bits = writer->group << 8 * (3 - writer->held);
    char text[4] = {'=', '=', '=', '='};
    for (unsigned i = 0; i <= writer->held; i++)
        text[i] = DIGITS[bits >> (18 - 6 * i) & 63];
    flm_put(writer->out, (flame_str){text, sizeof text});
    writer->group = 0;
    writer->held = 0;
}

int32_t flm_base64_write(void *user, const void *data, size_t len)
{
    base64_writer *writer = user;
    const uint8_t *bytes = data;
    for (size_t i = 0; i < len; i++) {
        writer->group = writer->group << 8 | bytes[i];
        if (++writer->held == 3)
            put_group(writer);
    }
    return 0;
}

void flm_base64_finish(base64_writer *writer)
{
    if (writer->held)
        put_group(writer);
}

flame_status flm_base64_decode(const flame_context *ctx, flame_str text, byte_buffer *out)
{
    enum { INVALID = 64, SKIPPED = 65 };
    uint8_t values[256];
    memset(values, INVALID, sizeof values);
    for (uint8_t value = 0; value < 64; value++)
        values[(uint8_t)DIGITS[value]] = value;
    for (const char *skipped = " \t\r\n="; *skipped; skipped++)
        values[(uint8_t)*skipped] = SKIPPED;

    TRY(VECTOR_RESERVE(ctx, out, out->count + text.len / 4 * 3 + 3));
    uint32_t bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t value = values[(uint8_t)text.data[i]];
        if (value == INVALID)
            return FLAME_ERR_FORMAT;
        if (value == SKIPPED)
            continue;
        bits = (bits & 0xFF) << 6 | value;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out->items[out->count++] = (char)(bits >> bit_count & 0xFF);
        }
    }
    return FLAME_OK;
}
