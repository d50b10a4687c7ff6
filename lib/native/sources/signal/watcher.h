/*
 * The watcher: a thread that gives each of the others a timer, and empties the handler's slots.
 *
 * It logs what the prober would, and shares the prober's care of mappings and interpreters. A timer
 * counts its own thread's time, so it never interrupts one that waits. Where waits are weighed, the
 * watcher reads their stacks as they stand.
 */
#ifndef FLM_NATIVE_SIGNAL_WATCHER_H
#define FLM_NATIVE_SIGNAL_WATCHER_H

#include "sources/ptrace/prober.h"
#include "sources/signal/handler.h"

#define PREEMPTIONS_KEY "nonvoluntary_ctxt_switches:"

typedef struct timed_thread {
    probed_thread seen; /* its names, its clock at the last look, and what it is owed */
    int timer;
    bool has_timer;
    bool is_silent;      /* it has given no sample for too long */
    bool is_told;        /* the log has told of it */
    uint64_t met_at;     /* by the log's clock */
    uint64_t sampled_at; /* by its CPU clock */
    long sleeps;         /* at that sample */
    uint64_t listed_in;  /* the number of a round */

    int64_t untold_sleep;
    uint32_t preemptions;   /* that have been counted */
    uint64_t seen_queueing; /* that the scheduler has yet to count */
    uint64_t wait_log;      /* the number of the log that has the wait it is in, or 0 */
    size_t wait_event;
} timed_thread;

typedef struct signal_watcher {
    prober shared; /* its settings, thread, lock and log */
    probed_process process;
    signal_handler handler;
    _Atomic uint64_t stopped_at; /* by the log's clock, or 0 */
    _Atomic uint64_t cpu_at_stop;
    bool has_finished;

    VECTOR(timed_thread) threads;
    int32_t own_tid;
    uint64_t round, log_number, random;
    uint64_t next_listing, next_review, met_thread_at;
    bool has_told_of_timers, has_told_of_silence;
} signal_watcher;

/* ---- watcher.c ---- */

/* FLAME_ERR_IO leaves the cause in errno. Free it whatever the outcome. */
flame_status flm_watcher_start(signal_watcher *self);
void flm_watcher_free(signal_watcher *self, bool is_forked);

/* It is made on demand, as a host that never asks may close all descriptors. -1 on failure. */
int flm_watcher_descriptor(signal_watcher *self);

/* Hands over the log, brought up to date, for an empty one. `*cpu_time` is the clock of the
 * process, less what the next samples will stand for. */
flame_status flm_watcher_take_log(signal_watcher *self, probe_log *empty, uint64_t *cpu_time);

/* ---- silence.c ---- */

/* The CPU time without a sample after which a thread is silent. */
uint64_t flm_longest_silence(const signal_watcher *self);

/* Logs what a thread has run since its last sample, if it is silent, has ended, or has gone several
 * ticks without one when the sampler stops. */
flame_status flm_check_silence(signal_watcher *self, timed_thread *thread);
flame_status flm_check_silences(signal_watcher *self);

/* ---- samples.c ---- */

flame_status flm_log_slot(signal_watcher *self, timed_thread *thread, const sample_slot *slot);

/* Logs the time that a thread has run from its last sample up to `cpu_time`. */
flame_status flm_log_run(signal_watcher *self, timed_thread *thread, uint64_t cpu_time,
                         const char *name);

/* Counts the time for which a thread has not run, and logs it if the thread is asleep. */
flame_status flm_weigh_waits(signal_watcher *self, timed_thread *thread);

/* Logs what is left of a thread's waits, without a stack. */
flame_status flm_close_waits(signal_watcher *self, timed_thread *thread);

#endif
