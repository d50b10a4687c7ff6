/* The sink that emitters write to. Its first failure sticks, so they need not check. */
#ifndef FLM_IO_OUTPUT_H
#define FLM_IO_OUTPUT_H

#include "api/error.h"
#include "primitives/macros.h"
#include "primitives/str.h"
#include "quantities/decimal.h"

#include <libflame/emit.h>
#include <libflame/plugin.h>

enum { OUTPUT_BLOCK_BYTES = 64 * 1024 };

struct flame_output {
    const flame_context *ctx;
    flame_status status; /* long loops may look, to stop early */
    flame_write_fn write;
    void *user;
    struct deflater *deflater;
    size_t used;
    char block[OUTPUT_BLOCK_BYTES];
};

flame_status flm_output_open(const flame_context *ctx, flame_write_fn write, void *user,
                             flame_output **out);

/* Makes the output a gzip stream, before anything is written. Calling it again changes nothing. */
flame_status flm_output_compress(flame_output *out, int level, flame_error *err);

/* Passes on what has been written so far, and returns the first failure. */
flame_status flm_output_flush(flame_output *out);

/* Frees the output, and if `status` is FLAME_OK flushes it first. Returns the first failure. */
flame_status flm_output_close(flame_output *out, flame_status status);

static inline void flm_put(flame_output *out, flame_str bytes)
{
    if (LIKELY(bytes.len <= OUTPUT_BLOCK_BYTES - out->used)) {
        memcpy(out->block + out->used, bytes.data, bytes.len);
        out->used += bytes.len;
    } else {
        flame_output_write(out, bytes.data, bytes.len);
    }
}

static inline void flm_put_text(flame_output *out, const char *text)
{
    flm_put(out, flm_str(text));
}

static inline void flm_put_char(flame_output *out, char c)
{
    flm_put(out, (flame_str){&c, 1});
}

static inline void flm_put_number(flame_output *out, number_text number)
{
    flm_put(out, (flame_str){number.text, number.len});
}

static inline void flm_put_int(flame_output *out, int64_t value)
{
    flm_put_number(out, flm_format_decimal(value, 0));
}

static inline void flm_put_escaped(flame_output *out, int32_t medium, flame_str text)
{
    flame_output_escaped(out, medium, text.data, text.len);
}

/* For the emitter's own markup, under 1 kB: nothing is escaped. No %f, as it follows the locale. */
PRINTF_LIKE(2, 3)
void flm_put_format(flame_output *out, const char *format, ...);

/* ---- Writing gzip. Reading it is a layer of io/stream.h ---- */

typedef struct deflater deflater;

flame_status flm_deflater_new(const flame_context *ctx, int level, deflater **out,
                              flame_error *err);
void flm_deflater_free(deflater *self);

/* Compresses `bytes`, passing on whatever is ready; after the last bytes, all the rest. */
flame_status flm_deflate(deflater *self, flame_str bytes, bool is_last, flame_write_fn write,
                         void *user);

#endif
