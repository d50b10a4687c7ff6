#include "io/output.h"

#include "primitives/memory.h"

#include <stdio.h>

flame_status flm_output_open(const flame_context *ctx, flame_write_fn write, void *user,
                             flame_output **out)
{
    flame_output *self = *out = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    self->ctx = ctx;
    self->status = FLAME_OK;
    self->write = write;
    self->user = user;
    self->deflater = NULL;
    self->used = 0;
    return FLAME_OK;
}

flame_status flm_output_compress(flame_output *out, int level, flame_error *err)
{
    return out->deflater ? FLAME_OK : flm_deflater_new(out->ctx, level, &out->deflater, err);
}

static void flush(flame_output *out, bool is_last)
{
    flame_str bytes = {out->block, out->used};
    out->used = 0;
    if (out->status != FLAME_OK)
        return;
    if (out->deflater)
        out->status = flm_deflate(out->deflater, bytes, is_last, out->write, out->user);
    else if (bytes.len && out->write(out->user, bytes.data, bytes.len) != 0)
        out->status = FLAME_ERR_CALLBACK;
}

flame_status flm_output_flush(flame_output *out)
{
    flush(out, false);
    return out->status;
}

flame_status flm_output_close(flame_output *out, flame_status status)
{
    if (!out)
        return status;
    if (status == FLAME_OK)
        flush(out, true);
    if (out->status != FLAME_OK)
        status = out->status;
    flm_deflater_free(out->deflater);
    flm_free(out->ctx, out, 1, sizeof *out);
    return status;
}

flame_status flame_output_write(flame_output *out, const void *data, size_t len)
{
    if (!out || (!data && len))
        return FLAME_ERR_ARGUMENT;
    for (flame_str rest = {data, len}; rest.len && out->status == FLAME_OK;) {
        size_t part = flm_min_size(rest.len, OUTPUT_BLOCK_BYTES - out->used);
        memcpy(out->block + out->used, rest.data, part);
        out->used += part;
        rest = flm_str_from(rest, part);
        if (rest.len)
            flush(out, false);
    }
    return out->status;
}

flame_status flame_output_decimal(flame_output *out, int64_t value, uint32_t decimals)
{
    if (decimals > FLAME_MAX_DECIMALS)
        return FLAME_ERR_ARGUMENT;
    number_text number = flm_format_decimal(value, decimals);
    return flame_output_write(out, number.text, number.len);
}

void flm_put_format(flame_output *out, const char *format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    int len = vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (len >= 0 && (size_t)len < sizeof text)
        flm_put(out, (flame_str){text, (size_t)len});
    else if (out->status == FLAME_OK)
        out->status = FLAME_ERR_ARGUMENT;
}
