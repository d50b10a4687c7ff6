/*
 * Samples that wait for their names. A JIT compiler may list its code late or only as it exits, and
 * reading symbols is put off while there is more urgent work. A frame in a tree cannot be renamed,
 * so such samples are kept out of it meanwhile.
 */
#ifndef FLM_NATIVE_LATE_NAMES_H
#define FLM_NATIVE_LATE_NAMES_H

#include "assemble/stack_names.h"

typedef struct late_sample {
    const code_module *jit; /* that it waits for, or NULL */
    int64_t time, duration;
    uint64_t named_at;
    uint32_t first_frame, depth;
    uint32_t first_value, value_count;
    flame_labels_id labels;
} late_sample;

/* Zero-initialise it. */
typedef struct late_samples {
    VECTOR(late_sample) samples;
    VECTOR(int64_t) values;
    frame_list frames, named;
    bool has_postponed; /* some wait for no JIT compiler */
    id_map stacks;      /* by the hash of one, its start in `frames` */
} late_samples;

void flm_late_samples_free(const flame_context *ctx, late_samples *self);

/* Adds a sample, leaf first, to the namer's tree, now or when its names are known. */
flame_status flm_add_when_named(late_samples *self, stack_namer *names, const flame_sample *sample,
                                const int64_t *values, size_t value_count);

/* At the end of a drain, adds those that need wait no more: with `is_last`, all. */
flame_status flm_add_late_samples(late_samples *self, stack_namer *names, bool is_last);

/* Adds those that waited for a process that has ended, and frees what was read of its code. */
flame_status flm_settle_jit_code(late_samples *self, stack_namer *names, process_state *process);

#endif
