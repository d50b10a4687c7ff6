/*
 * Adding perf's samples to the tree. With deferred unwinding, the kernel's part of a call chain
 * ends in a cookie, and the sample waits for a later record that has the same cookie and the rest.
 */
#ifndef FLM_PERF_SAMPLES_H
#define FLM_PERF_SAMPLES_H

#include "formats/perf/frames.h"

/* All of a sample but its frames. */
typedef struct perf_sample {
    flame_frame_id root; /* or FLAME_NONE */
    decimal period;
    sample_context context;
    uint64_t cookie; /* or 0 */
} perf_sample;

typedef struct waiting_sample {
    perf_sample sample;
    frame_list frames;
} waiting_sample;

typedef VECTOR(waiting_sample) waiting_list;

/* Each of these takes the frames that are on the stack. */
flame_status flm_perf_add_sample(perf_frames *frames, const perf_sample *sample);
flame_status flm_perf_defer(perf_frames *frames, waiting_list *waiting, const perf_sample *sample);
flame_status flm_perf_complete(perf_frames *frames, waiting_list *waiting, uint64_t cookie);

/* Adds the samples whose records never came, as they are. */
flame_status flm_perf_give_up(perf_frames *frames, waiting_list *waiting);
void flm_perf_waiting_free(const flame_context *ctx, waiting_list *waiting);

#endif
