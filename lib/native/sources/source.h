/*
 * A source is one way of getting samples. It tells an assembler of threads, mappings and raw
 * samples, in the order of time, and knows nothing of frames or names.
 */
#ifndef FLM_NATIVE_SOURCE_H
#define FLM_NATIVE_SOURCE_H

#include "assemble/assembler.h"

struct launch_environment;

typedef struct process_listener {
    void (*hear)(void *user, int32_t pid); /* or NULL */
    void *user;
} process_listener;

/* Borrowed for as long as the source starts. */
typedef struct source_request {
    const flame_args *args;
    const int32_t *pids; /* none stands for the programs that this thread starts from now on */
    size_t pid_count;
    bool may_adopt; /* as FLAME_PROGRAM_ALONE allows */
    /* Hears at once, on any thread, of a process that starts or calls exec. It outlasts the start.
     */
    process_listener listener;
    flame_input *input; /* for a source that reads a file; it outlasts the source */
    flame_error *err;
} source_request;

/* Only `drain` must be there. */
typedef struct source_type {
    size_t size;  /* of its state, which begins as zeros */
    bool is_live; /* it samples this machine now, by CLOCK_MONOTONIC */
    flame_status (*start)(void *self, assembler *to, const source_request *request);
    /* Adds to the environment of a program that is about to be started. */
    flame_status (*prepare_launch)(void *self, struct launch_environment *environment,
                                   flame_error *err);
    /* One that polls as readable when a drain is due. */
    int (*descriptor)(const void *self);
    /* Hands on what happened up to `*until`, which a file sets to its last time. */
    flame_status (*drain)(void *self, assembler *to, uint64_t *until, bool is_last);
    /* It may be called from any thread or a signal handler, also during a drain. */
    void (*stop)(void *self);
    /* As flame_sampler_set_labels(). */
    flame_status (*set_labels)(void *self, const flame_label *labels, size_t count);
    void (*remarks)(const void *self, remark_list *out);
    /* It is called however far `start` got. */
    void (*free)(void *self);
} source_type;

bool flm_is_for_this_process(const source_request *request);

/* By the options "heap", "event" and "method". */
const source_type *flm_choose_source(const source_request *request);

extern const source_type flm_perf_events_source, flm_ptrace_source, flm_heap_source;
extern const source_type flm_either_source; /* each of those where it is the better */
extern const source_type flm_signal_source;

#endif
