/*
 * The sampler.
 *
 * The kernel hands an event on to new threads and children only if it is bound to one processor. So
 * each thread gets an event for each processor, and all those of one processor write to one ring.
 * A drain copies the rings into the queue, and from there on all is as for a perf.data file.
 */
#ifndef FLM_NATIVE_SAMPLER_H
#define FLM_NATIVE_SAMPLER_H

#include "perf/session.h"
#include "sampler/rings.h"

#include <libflame/native.h>

struct flame_sampler {
    session session;
    record_queue queue;
    record_feed feed;
    int32_t pid;
    uint64_t frequency;
    bool may_start_thread;

    VECTOR(int) descriptors;
    ring_set rings;
    bool looks_at_waits; /* the kernel gives no stack at a switch */
    _Atomic uint64_t stopped_at;
};

/* events.c: opens the events, and tells the session of the threads that are running already. */
flame_status flm_sampler_attach(flame_sampler *self, flame_error *err);
void flm_sampler_close_events(flame_sampler *self);

/* peek.c: finds the stacks of waiting threads that have none yet. */
flame_status flm_sampler_look_at_waits(flame_sampler *self);

/* Reads a small file below /proc/PID/task/TID. Empty if that fails. */
flame_str flm_read_task_file(int32_t pid, int32_t tid, const char *name, char *text, size_t size);

#endif
