/* A sampler joins one source to an assembler. */
#ifndef FLM_NATIVE_SAMPLER_H
#define FLM_NATIVE_SAMPLER_H

#include "sources/source.h"

#include <libflame/native.h>

#include <stdatomic.h>

struct flame_sampler {
    assembler assembler;
    const source_type *type;
    void *source;
    _Atomic uint64_t *ends_at; /* by CLOCK_MONOTONIC, or 0; an owner may point it to its own */
    _Atomic uint64_t own_end;
    atomic_flag is_stopped;
    remark_list remarks;
};

/* `type` is NULL for the best way to sample a live program. */
flame_status flm_sampler_start(const flame_context *ctx, const source_type *type,
                               const source_request *request, flame_sampler **out);

/* Tells of a program that has just been started for it. */
void flm_sampler_follow(flame_sampler *self, int32_t child);

/* Brings such an end forward. It is safe in a signal handler. */
void flm_end_by(_Atomic uint64_t *end, uint64_t time);

/* As flame_sampler_drain(), but it leaves the message to the caller. */
flame_status flm_sampler_drain(flame_sampler *self, flame_tree *into);

/* Passes all remarks on to the reader's caller. */
flame_status flm_sampler_tell(flame_sampler *self, flame_input *in);

#endif
