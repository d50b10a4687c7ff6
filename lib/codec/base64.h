/* Base64, as RFC 4648 has it. */
#ifndef FLM_CODEC_BASE64_H
#define FLM_CODEC_BASE64_H

#include "io/output.h"
#include "primitives/memory.h"

/* Zero-initialise all but `out`. */
typedef struct base64_writer {
    flame_output *out;
    uint32_t group; /* up to three bytes that are not yet written */
    unsigned held;
} base64_writer;

/* A flame_write_fn whose `user` is a base64_writer. Failures stick to its output. */
int32_t flm_base64_write(void *user, const void *data, size_t len);
void flm_base64_finish(base64_writer *writer);

/* Appends what `text` stands for, passing over white space. FORMAT or MEMORY on failure. */
flame_status flm_base64_decode(const flame_context *ctx, flame_str text, byte_buffer *out);

#endif
