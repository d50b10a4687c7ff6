/* The prober's thread, and its rounds. */
#include "sources/ptrace/prober.h"

#include "clock.h"
#include "primitives/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MICROSECOND = 1000 };

/* A thread that has run lately is looked at in every round: the more it ran, the longer. The others
 * take turns, within a share of the time. */
enum { HOT_FOR = NANOSECONDS_PER_SECOND / 4, HOT_PER_RUN = 50, COLD_SHARE_DIVISOR = 40 };

/* A thread on a processor stops within microseconds. One in the run queue or on a disk takes
 * longer, and is checked on less and less often. */
enum { SPIN_TIME = 50 * MICROSECOND, SHORTEST_NAP = 10 * MICROSECOND, NAP_DIVISOR = 8 };

enum { SHORT_TURN = 100 * MICROSECOND };

uint64_t flm_prober_time(const prober *self)
{
    return flm_nanoseconds(CLOCK_MONOTONIC) - (uint64_t)self->namespace_offset;
}

flame_status flm_tell(prober *self, const probed_thread *thread, probe_event_type type,
                      uint64_t number, flame_str text)
{
    if (!thread->process->is_sampled && type != PROBE_NOTE)
        return FLAME_OK;
    return flm_log_event(&self->log, (probe_event){.type = type,
                                                   .pid = thread->process->pid,
                                                   .tid = thread->tid,
                                                   .time = self->now,
                                                   .number = number,
                                                   .text = text});
}

/* ---- A round ---- */

static bool is_hot(const prober *self, const probed_thread *thread)
{
    uint64_t rested = self->now - thread->changed_at;
    return thread->is_running || (rested < HOT_FOR && rested < HOT_PER_RUN * thread->recently_ran);
}

static flame_status poll_cold_threads(prober *self)
{
    enum { POLLS_BETWEEN_CLOCKS = 16 };
    uint64_t deadline = self->now + self->period / COLD_SHARE_DIVISOR;
    size_t count = self->threads.count;
    for (size_t done = 0; done < count; done++) {
        if (done % POLLS_BETWEEN_CLOCKS == POLLS_BETWEEN_CLOCKS - 1 && !self->wants_full_round &&
            flm_prober_time(self) > deadline)
            break;
        probed_thread *thread = self->threads.items[self->next_cold++ % count];
        if (!is_hot(self, thread))
            TRY(flm_poll_thread(self, thread));
    }
    return FLAME_OK;
}

/* One by one, so that a thread does not stand while another is copied. */
static flame_status stop_running_threads(prober *self)
{
    for (size_t i = 0; i < self->running.count; i++) {
        probed_thread *thread = self->running.items[i];
        TRY(flm_stop_thread(self, thread));
        while (thread->traced_as) {
            TRY(flm_serve_traced(self));
            if (!thread->traced_as || flm_prober_time(self) - thread->interrupted_at > SPIN_TIME)
                break;
            if (thread->cpu == (uint32_t)sched_getcpu()) /* it needs this very processor */
                nanosleep(&(struct timespec){.tv_nsec = SHORTEST_NAP}, NULL);
        }
    }
    return FLAME_OK;
}

static flame_status watch_the_posted(prober *self)
{
    for (size_t i = 0; i < MOST_POSTED; i++) {
        probed_process *process;
        int32_t pid = self->posted[i] ? atomic_exchange(&self->posted[i], 0) : 0;
        if (pid)
            TRY(flm_watch_process(self, pid, 0, true, &process));
    }
    return FLAME_OK;
}

static flame_status make_round(prober *self)
{
    uint64_t start = self->now;
    self->running.count = 0;
    TRY(flm_watch_own_children(self));
    TRY(watch_the_posted(self));
    /* The hot ones come last, as they should still be running when they are stopped. */
    TRY(poll_cold_threads(self));
    for (size_t i = 0; i < self->threads.count; i++) {
        probed_thread *thread = self->threads.items[i];
        if (is_hot(self, thread) && thread->polled_at != start)
            TRY(flm_poll_thread(self, thread));
    }
    if (self->log.bytes < MOST_LOGGED_BYTES)
        TRY(stop_running_threads(self));
    else
        self->log.overflowed_at = start;
    for (size_t i = 0; i < self->threads.count; i++)
        TRY(flm_review_offspring(self, self->threads.items[i]));
    TRY(flm_sweep(self));
    if (self->log.bytes >= DRAIN_IS_DUE_AT)
        eventfd_write(self->due, 1);
    return FLAME_OK;
}

/* ---- The thread ---- */

uint64_t flm_draw_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 24) % limit;
}

/* A thread stands up to twice as long as we see it do, for it must also wake. So this keeps it
 * standing for under 1% of its time. */
void flm_note_stop_time(prober *self, uint64_t time)
{
    enum { PERIOD_PER_STOP = 220, FADING_DIVISOR = 16 };
    if (!self->adapts_period)
        return;
    uint64_t fitting = flm_min_u64(time * PERIOD_PER_STOP, LONGEST_USUAL_PERIOD);
    fitting = flm_max_u64(fitting, SHORTEST_USUAL_PERIOD);
    self->period = (self->period * (FADING_DIVISOR - 1) + fitting) / FADING_DIVISOR;
}

/* From a half to one and a half periods, so that no loop can keep step. */
static uint64_t draw_interval(const prober *self, uint64_t *state)
{
    return self->period / 2 + flm_draw_below(state, self->period);
}

static void sleep_until(prober *self, uint64_t time)
{
    struct timespec end = flm_timespec(time + (uint64_t)self->namespace_offset);
    pthread_cond_timedwait(&self->changed, &self->lock, &end);
}

static uint64_t next_check(const prober *self, uint64_t next_round)
{
    if (!self->traced.count)
        return next_round;
    uint64_t now = flm_prober_time(self);
    uint64_t waited = now - self->traced.items[self->traced.count - 1]->interrupted_at;
    uint64_t check = now + SHORTEST_NAP + waited / NAP_DIVISOR;
    return check < next_round ? check : next_round;
}

static void note_outcome(prober *self, flame_status status)
{
    if (self->failure == FLAME_OK)
        self->failure = status;
}

static void serve_the_rest(prober *self, uint64_t patience)
{
    uint64_t deadline = flm_prober_time(self) + patience;
    while (self->traced.count && flm_prober_time(self) < deadline) {
        sleep_until(self, next_check(self, deadline));
        for (size_t i = 0; self->gives_up_transfers && i < self->traced.count; i++) {
            if (!self->traced.items[i]->is_awaited)
                flm_ask_to_stop(self, self->traced.items[i]);
        }
        flm_serve_traced(self);
    }
}

/* A thread that is let go by our end alone would not have its system call mended. */
static void release_the_rest(prober *self)
{
    serve_the_rest(self, NANOSECONDS_PER_SECOND);
    self->gives_up_transfers = true;
    serve_the_rest(self, NANOSECONDS_PER_SECOND);
}

/* If we ran only once the program gave way, every sample would fall where it does. From Linux 6.12
 * on, a thread that asks for short turns gets them sooner. */
static void ask_to_run_promptly(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn, deadline, period;
    } settings = {0};
    prctl(PR_SET_TIMERSLACK, 1UL);
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) != 0)
        return;
    settings.turn = SHORT_TURN;
    syscall(SYS_sched_setattr, 0, &settings, 0);
}

/* Each stop sends us SIGCHLD. While we block it, that wakes another thread, and the stop takes
 * longer. A host that has children of its own may be waiting for it, though. */
static void let_stop_signals_lapse(const prober *self)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    if (self->may_adopt)
        pthread_sigmask(SIG_UNBLOCK, &child, NULL);
}

static void *probe(void *user)
{
    prober *self = user;
    let_stop_signals_lapse(self);
    ask_to_run_promptly();
    pthread_mutex_lock(&self->lock);
    uint64_t random_state = flm_prober_time(self);
    uint64_t next_round = flm_prober_time(self);
    while (!self->is_closing) {
        self->now = flm_prober_time(self);
        note_outcome(self, flm_serve_traced(self));
        if (self->now >= next_round || self->wants_full_round) {
            uint64_t start = self->now;
            self->round_was_due = self->wants_full_round ? start : next_round;
            note_outcome(self, make_round(self));
            /* If it took more than its share of a busy machine, threads would stand and wait. */
            uint64_t end = flm_prober_time(self);
            uint64_t rested = end + (end - start);
            next_round = start + draw_interval(self, &random_state);
            next_round = next_round > rested ? next_round : rested;
            self->wants_full_round = false;
        }
        sleep_until(self, next_check(self, next_round));
    }
    release_the_rest(self);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* To seize a thread waits for an exec in its process, and that waits until we have reaped the
 * threads that it ended. So whoever waits for the prober does that for it. */
static void unblock_seizing(prober *self)
{
    int32_t pid = self->seizing;
    if (pid)
        flm_reap_ended_tracees(self->ctx, pid);
}

static void take_lock(prober *self)
{
    enum { PATIENCE = 10 * NANOSECONDS_PER_MILLISECOND };
    for (;;) {
        struct timespec end = flm_timespec(flm_nanoseconds(CLOCK_REALTIME) + PATIENCE);
        if (pthread_mutex_timedlock(&self->lock, &end) == 0)
            return;
        unblock_seizing(self);
    }
}

/* The lock is let go of meanwhile. */
static void wait_for_full_round(prober *self)
{
    self->wants_full_round = true;
    while (self->wants_full_round) {
        pthread_cond_signal(&self->changed);
        pthread_mutex_unlock(&self->lock);
        nanosleep(&(struct timespec){.tv_nsec = SPIN_TIME}, NULL);
        take_lock(self);
    }
}

void flm_prober_prepare(prober *self)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&self->lock, NULL);
    self->log.ctx = self->ctx;
    self->now = flm_prober_time(self);
}

flame_status flm_prober_start(prober *self)
{
    flm_prober_prepare(self);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    self->files_left = (size_t)(files.rlim_cur / 4); /* the host needs some too */
    TRY(flm_note_strangers(self));
    self->has_thread = flm_start_thread(&self->thread, probe, self);
    errno = EAGAIN;
    return self->has_thread ? FLAME_OK : FLAME_ERR_IO;
}

void flm_prober_free(prober *self)
{
    if (self->has_thread) {
        take_lock(self);
        self->is_closing = true;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
        pthread_join(self->thread, NULL);
    }
    flm_unwatch_all(self);
    flm_log_free(&self->log);
    VECTOR_FREE(self->ctx, &self->running);
    VECTOR_FREE(self->ctx, &self->traced);
}

bool flm_prober_is_busy(prober *self)
{
    if (pthread_mutex_trylock(&self->lock) != 0) {
        unblock_seizing(self);
        return true;
    }
    pthread_mutex_unlock(&self->lock);
    return false;
}

flame_status flm_prober_take_log(prober *self, bool is_thorough, probe_log *empty)
{
    take_lock(self);
    if (is_thorough)
        wait_for_full_round(self);
    eventfd_read(self->due, &(eventfd_t){0});
    probe_log full = self->log;
    self->log = *empty;
    *empty = full;
    flame_status status = self->failure;
    self->failure = FLAME_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

flame_status flm_prober_offer(prober *self, int32_t pid, bool is_target)
{
    probed_process *process;
    take_lock(self);
    self->now = flm_prober_time(self);
    flame_status status = flm_watch_process(self, pid, 0, true, &process);
    if (status == FLAME_OK)
        process->is_target |= is_target;
    pthread_mutex_unlock(&self->lock);
    return status;
}

void flm_prober_post(prober *self, int32_t pid)
{
    for (size_t i = 0; i < MOST_POSTED; i++) {
        int32_t found = 0;
        if (atomic_compare_exchange_strong(&self->posted[i], &found, pid) || found == pid)
            return;
    }
}
