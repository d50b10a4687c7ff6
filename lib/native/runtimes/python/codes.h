/*
 * From copied frames to names, files and lines.
 *
 * A code object may be freed as soon as its thread runs again, and another take its address. So one
 * that is new to us is fetched while the thread still stands. One that we have just seen several
 * times is read afterwards, and counts only if it is still the same.
 */
#ifndef FLM_NATIVE_PYTHON_CODES_H
#define FLM_NATIVE_PYTHON_CODES_H

#include "frames.h"
#include "raw_sample.h"

typedef struct code_cache {
    VECTOR(struct known_code) codes;
    id_map by_address;
    size_t bytes; /* of the texts that it has taken in */
    uint64_t sample;
    byte_buffer name, file;
} code_cache;

typedef VECTOR(captured_frame) captured_frames;

void flm_codes_free(const flame_context *ctx, code_cache *self);

/* While the thread stands. It takes at most two system calls, and mostly none. */
void flm_fetch_new_codes(code_cache *self, python_heap *heap, const copied_frames *frames);

/* Replaces `out`, whose texts last until the next fetch. */
flame_status flm_name_frames(code_cache *self, python_heap *heap, const copied_frames *frames,
                             captured_frames *out);

#endif
