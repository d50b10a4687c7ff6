/*
 * The prober: a thread that samples with ptrace.
 *
 * At random intervals it asks /proc which threads have run, and stops those that are running. A
 * thread that sleeps is never stopped, as its stack stands still. The prober shares nothing with
 * the assembler but its log.
 */
#ifndef FLM_NATIVE_PROBER_H
#define FLM_NATIVE_PROBER_H

#include "clock.h"
#include "process/procfs.h"
#include "sources/ptrace/log.h"
#include "sources/ptrace/tracee.h"
#include "sources/ptrace/transfer.h"

#include <pthread.h>

typedef VECTOR(mapped_file) mapping_list;

typedef struct probed_process {
    int32_t pid, parent;
    uint32_t thread_count;
    uint64_t cpu;
    bool is_target;  /* it was launched or attached to */
    bool is_sampled; /* and not only watched for an interpreter */
    bool needs_listing;
    uint64_t watched_until;

    uint64_t start_stack, mapped_bytes; /* which change with an exec, and with any mapping */
    bool has_stale_code;
    uint64_t next_reading, next_stray_reading; /* of the mappings, at the earliest */
    mapping_list code;
    arena paths;

    const runtime *runtime; /* whose `reader` has been opened, or NULL */
    void *reader;
} probed_process;

/* What the scheduler counts of a thread. */
typedef struct thread_clock {
    uint64_t ran, queued, turns;
} thread_clock;

typedef struct probed_thread {
    probed_process *process;
    int32_t tid;
    int clock_file; /* or -1 to open it each time */
    char name[TASK_NAME_SIZE], alias[TASK_NAME_SIZE];
    bool is_old;     /* what it ran before we met it is not ours to count */
    bool is_running; /* at the last look */
    bool is_asleep, has_ended, has_news;

    thread_clock clock; /* at `settled_at` */
    uint64_t settled_at, changed_at, polled_at, polled_before;
    thread_clock clock_when_seen; /* running */
    uint64_t look_was_due, look_began;
    uint32_t doubt;        /* for how many more stops those in the run queue are not trusted */
    uint32_t refusals;     /* in a row, to be stopped */
    uint64_t ran_unpaused; /* since its last sample or its last sleep */
    bool runs_in_bursts;   /* it has been seen asleep since its last long run */
    uint32_t cpu;
    uint64_t untold_queueing;
    uint64_t recently_ran, recently_queued; /* fading sums */
    int64_t unweighed;
    uint64_t system_cpu;         /* at the last look */
    int64_t unweighed_in_kernel; /* of that */
    uint64_t last_stack_start;

    int32_t traced_as; /* its id while it is being stopped, else 0 */
    bool is_awaited; /* we have asked it to stop, which it also does in the course of a transfer */
    uint64_t interrupted_at;
    cut_transfer transfer;
} probed_thread;

enum { MOST_POSTED = 32 };

enum {
    SHORTEST_USUAL_PERIOD = NANOSECONDS_PER_SECOND / 149,
    LONGEST_USUAL_PERIOD = NANOSECONDS_PER_SECOND / 49
};

typedef struct prober {
    /* Set before the start. */
    const flame_context *ctx;
    _Atomic uint64_t period;
    bool adapts_period; /* to what a stop costs here, between the two usual ones */
    size_t stack_bytes;
    bool weighs_waits;
    int64_t namespace_offset;
    int32_t launcher; /* the thread whose new children are targets, or 0 */
    bool may_adopt;   /* we may become the parent of orphans, and wait for them */
    bool samples_all; /* else only processes that hold an interpreter, until a target does */
    int due;          /* an eventfd */

    pthread_t thread;
    _Atomic bool has_thread;
    _Atomic int32_t seizing;             /* the process of a thread that is being seized, or 0 */
    _Atomic int32_t posted[MOST_POSTED]; /* processes to watch from the next round on, or 0 */
    pthread_mutex_t lock;                /* of all below; the prober has it unless it sleeps */
    pthread_cond_t changed;
    _Atomic bool is_stopped; /* it only follows lives */
    bool is_closing, wants_full_round;
    bool gives_up_transfers;
    flame_status failure;
    probe_log log;

    VECTOR(probed_thread *) threads, running, traced;
    VECTOR(probed_process *) processes;
    id_map by_tid;
    id_map strangers; /* children of ours that are not recorded */
    id_list ids;
    int32_t first_target;
    size_t next_cold, files_left;
    bool is_adopting, has_told_of_refusal;
    uint64_t now, round_was_due;
    snapshot snapshot;
    sleeper sleeper;
} prober;

/* ---- prober.c ---- */

/* Readies the lock, the log and the time, as the start does. */
void flm_prober_prepare(prober *self);

/* FLAME_ERR_IO leaves the cause in errno. Free it whatever the outcome. */
flame_status flm_prober_start(prober *self);
void flm_prober_free(prober *self);

/* Whether the calls below would have to wait for it. */
bool flm_prober_is_busy(prober *self);

/* Hands over the log for an empty one. With `is_thorough` it first looks at every thread. */
flame_status flm_prober_take_log(prober *self, bool is_thorough, probe_log *empty);

/* Has it watch a process that is running already, from any thread. */
flame_status flm_prober_offer(prober *self, int32_t pid, bool is_target);

/* As an offer, but it never waits, and is dropped if too many have come in one round. */
void flm_prober_post(prober *self, int32_t pid);

uint64_t flm_prober_time(const prober *self);

/* Of a thread that had a processor: from asking it to stop until it was let go. */
void flm_note_stop_time(prober *self, uint64_t time);

/* A random number. */
uint64_t flm_draw_below(uint64_t *state, uint64_t limit);

/* Logs an event of this moment. */
flame_status flm_tell(prober *self, const probed_thread *thread, probe_event_type type,
                      uint64_t number, flame_str text);

/* ---- watch.c: which threads there are ---- */

flame_status flm_watch_process(prober *self, int32_t pid, int32_t parent, bool is_old,
                               probed_process **out);
flame_status flm_watch_own_children(prober *self);
flame_status flm_note_strangers(prober *self);

/* Takes in what a thread's status tells of its name and its process. */
flame_status flm_review_status(prober *self, probed_thread *thread, const task_status *status);

/* Looks for the threads and children that a thread may have started. */
flame_status flm_review_offspring(prober *self, probed_thread *thread);

/* Frees the threads that have ended, and the processes that are of no more interest. */
flame_status flm_sweep(prober *self);
void flm_unwatch_all(prober *self);

bool flm_read_thread_clock(probed_thread *thread, thread_clock *out);

/* ---- code.c: what a process has mapped, and its interpreter ---- */

/* Reads the mappings again if they may have changed, and at once if `pc` is in none. */
flame_status flm_review_code(prober *self, probed_thread *thread, uint64_t pc);
void flm_forget_code(prober *self, probed_process *process);

/* ---- observe.c: samples and waits ---- */

/* Looks at a thread, and adds it to `running` if it should be stopped. */
flame_status flm_poll_thread(prober *self, probed_thread *thread);

/* Logs the name that its interpreter has for a thread, if that is new. */
flame_status flm_tell_alias(prober *self, probed_thread *thread, flame_str alias);

flame_status flm_stop_thread(prober *self, probed_thread *thread);

/* For one of `traced`. */
void flm_ask_to_stop(const prober *self, probed_thread *thread);

/* Samples and releases those of `traced` that have come to a stop. */
flame_status flm_serve_traced(prober *self);

#endif
