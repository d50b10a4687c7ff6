#include "sources/signal/watcher.h"

#include "primitives/thread.h"
#include "sources/signal/clocks.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WATCHER_NAME "flame-sampler"

/* A new thread is not sampled until it is found, so rounds come faster while threads are starting.
 * Among many threads they come slower, and take a small share of the time. */
enum {
    USUAL_REST = 40 * NANOSECONDS_PER_MILLISECOND,
    SHORT_REST = 4 * NANOSECONDS_PER_MILLISECOND,
    HURRY_FOR = NANOSECONDS_PER_SECOND / 4,
    REST_PER_LISTING = 50,
    REST_PER_LOOK = 4,
    MOST_PERIODS_OF_REST = 4, /* for which the slots have room to spare */
    REVIEW_CODE_EVERY = NANOSECONDS_PER_SECOND / 10,
};

/* ---- Threads and their timers ---- */

static timed_thread *find_thread(const signal_watcher *self, int32_t tid)
{
    uint32_t index = flm_map_get(&self->shared.by_tid, (uint32_t)tid);
    return index == FLAME_NONE ? NULL : &self->threads.items[index];
}

/* By the system calls themselves, which older C libraries have only in librt. The first signal
 * comes at random, so that a thread that is shorter than a period has its fair chance. */
static void start_timer(signal_watcher *self, timed_thread *thread)
{
    struct {
        union sigval value;
        int signal, how;
        int32_t tid;
        char rest[sizeof(struct sigevent)];
    } event = {{.sival_int = thread->seen.tid},
               self->handler.signal,
               SIGEV_THREAD_ID,
               .tid = thread->seen.tid};
    uint64_t period = self->shared.period;
    struct itimerspec times = {flm_timespec(period),
                               flm_timespec(1 + flm_draw_below(&self->random, period))};
    clockid_t clock = flm_clock_of(thread->seen.tid, BY_TICKS);
    thread->has_timer = syscall(SYS_timer_create, clock, &event, &thread->timer) == 0;
    if (thread->has_timer)
        syscall(SYS_timer_settime, thread->timer, 0, &times, NULL);
}

static void end_timer(timed_thread *thread)
{
    if (thread->has_timer)
        syscall(SYS_timer_delete, thread->timer);
    thread->has_timer = false;
}

static flame_status add_thread(signal_watcher *self, int32_t tid)
{
    prober *shared = &self->shared;
    timed_thread thread = {
        .seen = {.process = &self->process, .tid = tid, .clock_file = -1, .polled_at = shared->now},
        .met_at = shared->now,
        .sleeps = -1,
        .listed_in = self->round};
    if (shared->weighs_waits) {
        flm_read_thread_clock(&thread.seen, &thread.seen.clock);
        thread.preemptions = (uint32_t)flm_status_number(tid, PREEMPTIONS_KEY);
        task_status status = flm_task_status(self->process.pid, tid);
        memcpy(thread.seen.name, status.name, sizeof thread.seen.name);
    }
    if (!flm_thread_cpu(tid, &thread.sampled_at))
        return FLAME_OK;
    thread.seen.clock.ran = thread.sampled_at;
    TRY(VECTOR_RESERVE(shared->ctx, &self->threads, self->threads.count + 1));
    TRY(flm_map_put(shared->ctx, &shared->by_tid, (uint32_t)tid, (uint32_t)self->threads.count));
    start_timer(self, &thread);
    bool lacks_timers = !thread.has_timer && errno == EAGAIN;
    self->threads.items[self->threads.count++] = thread;
    if (self->round > 1 && tid != self->own_tid)
        self->met_thread_at = shared->now;
    if (!lacks_timers || self->has_told_of_timers)
        return FLAME_OK;
    self->has_told_of_timers = true;
    return flm_tell(shared, &thread.seen, PROBE_NOTE, 0,
                    STR("some threads got no timer, and show as [unsampled]; raise \"ulimit -i\""));
}

static bool hurries(const signal_watcher *self)
{
    return self->shared.now < self->met_thread_at + HURRY_FOR;
}

static flame_status list_threads(signal_watcher *self)
{
    id_list *tids = &self->shared.ids;
    uint64_t began = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    tids->count = 0;
    TRY(flm_list_threads(self->shared.ctx, self->process.pid, tids));
    uint64_t spent = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    for (size_t i = 0; i < tids->count; i++) {
        timed_thread *known = find_thread(self, tids->items[i]);
        if (known)
            known->listed_in = self->round;
        else
            TRY(add_thread(self, tids->items[i]));
    }
    uint64_t least_rest = hurries(self) ? 0 : USUAL_REST / 2;
    self->next_listing = self->shared.now + flm_max_u64(least_rest, REST_PER_LISTING * spent);
    return FLAME_OK;
}

/* A listing may pass over a living thread while others end. */
static void mark_the_ended(signal_watcher *self)
{
    for (size_t i = 0; i < self->threads.count; i++) {
        timed_thread *thread = &self->threads.items[i];
        uint64_t cpu_time;
        if (thread->listed_in != self->round)
            thread->seen.has_ended = !flm_thread_cpu(thread->seen.tid, &cpu_time);
    }
}

static bool is_alive(void *watcher, int32_t tid)
{
    uint64_t cpu_time;
    return find_thread(watcher, tid) || flm_thread_cpu(tid, &cpu_time);
}

static flame_status forget_the_ended(signal_watcher *self)
{
    prober *shared = &self->shared;
    for (size_t i = self->threads.count; i-- > 0;) {
        timed_thread *thread = &self->threads.items[i];
        if (!thread->seen.has_ended)
            continue;
        TRY(flm_check_silence(self, thread));
        end_timer(thread);
        TRY(flm_close_waits(self, thread));
        if (thread->is_told)
            TRY(flm_tell(shared, &thread->seen, PROBE_THREAD_END, 0, STR("")));
        uint32_t tid = (uint32_t)thread->seen.tid;
        *thread = self->threads.items[--self->threads.count];
        flm_map_replace(&shared->by_tid, (uint32_t)thread->seen.tid, (uint32_t)i);
        flm_map_remove(&shared->by_tid, tid);
    }
    flm_board_sweep(&self->handler.labels, is_alive, self);
    return FLAME_OK;
}

/* ---- Rounds ---- */

static flame_status review_code(signal_watcher *self)
{
    probed_process *process = &self->process;
    uint64_t mapped_bytes = flm_task_status(process->pid, flm_own_tid()).mapped_bytes;
    process->has_stale_code |= mapped_bytes != process->mapped_bytes;
    process->mapped_bytes = mapped_bytes;
    self->next_review = self->shared.now + REVIEW_CODE_EVERY;
    return flm_review_code(&self->shared, &(probed_thread){.process = process}, 0);
}

static sample_slot *oldest_full_slot(const signal_handler *handler)
{
    sample_slot *oldest = NULL;
    for (size_t i = 0; i < handler->slot_count; i++) {
        sample_slot *slot = &handler->slots[i];
        if (slot->state == SLOT_FULL && (!oldest || slot->content->time < oldest->content->time))
            oldest = slot;
    }
    return oldest;
}

static flame_status empty_slots(signal_watcher *self)
{
    for (size_t i = 0; i < self->handler.slot_count; i++) {
        sample_slot *slot = oldest_full_slot(&self->handler);
        if (!slot)
            break;
        if (self->shared.now >= self->next_review)
            TRY(review_code(self));
        timed_thread *thread = find_thread(self, slot->content->tid);
        if (thread)
            TRY(flm_log_slot(self, thread, slot));
        TRY(flm_slot_learn(slot, self->process.runtime, self->process.reader));
        slot->state = SLOT_FREE;
    }
    return FLAME_OK;
}

/* Its rounds are so short that the ticks may miss them all, and no other thread is to be blamed. */
static flame_status log_own_time(signal_watcher *self)
{
    timed_thread *own = find_thread(self, self->own_tid);
    uint64_t cpu_time;
    if (!own || !flm_thread_cpu(self->own_tid, &cpu_time))
        return FLAME_OK;
    own->seen.unweighed += (int64_t)(cpu_time - own->sampled_at);
    return flm_log_run(self, own, cpu_time, WATCHER_NAME);
}

static flame_status finish(signal_watcher *self)
{
    self->has_finished = true;
    TRY(log_own_time(self));
    TRY(flm_check_silences(self));
    for (size_t i = 0; i < self->threads.count; i++) {
        end_timer(&self->threads.items[i]);
        TRY(flm_close_waits(self, &self->threads.items[i]));
    }
    return FLAME_OK;
}

static flame_status run_round(signal_watcher *self)
{
    prober *shared = &self->shared;
    shared->now = flm_prober_time(shared);
    uint64_t stopped_at = self->stopped_at;
    if (stopped_at)
        shared->now = stopped_at;
    self->round++;
    bool lists = !stopped_at && shared->now >= self->next_listing;
    if (lists) {
        TRY(list_threads(self));
        mark_the_ended(self);
    }
    for (size_t i = 0; shared->weighs_waits && i < self->threads.count; i++) {
        if (self->threads.items[i].seen.tid != self->own_tid)
            TRY(flm_weigh_waits(self, &self->threads.items[i]));
    }
    TRY(empty_slots(self)); /* among them are the last samples of the ended */
    if (lists)
        TRY(forget_the_ended(self));
    return stopped_at ? finish(self) : FLAME_OK;
}

static void try_round(signal_watcher *self)
{
    prober *shared = &self->shared;
    if (self->has_finished || shared->failure != FLAME_OK)
        return;
    shared->failure = run_round(self);
    bool is_due = shared->log.bytes >= DRAIN_IS_DUE_AT || shared->failure != FLAME_OK;
    if (is_due && shared->due >= 0)
        eventfd_write(shared->due, 1);
}

/* `spent` is the CPU time of the last round. Waits are looked at at random, so that no periodic
 * program keeps in step. */
static uint64_t choose_rest(signal_watcher *self, uint64_t spent)
{
    const prober *shared = &self->shared;
    if (shared->weighs_waits) {
        uint64_t mean = flm_min_u64(shared->period, USUAL_REST);
        return flm_max_u64(mean / 2 + flm_draw_below(&self->random, mean), REST_PER_LOOK * spent);
    }
    if (hurries(self))
        return SHORT_REST;
    return flm_max_u64(SHORT_REST, flm_min_u64(USUAL_REST, MOST_PERIODS_OF_REST * shared->period));
}

static void *watch(void *watcher)
{
    signal_watcher *self = watcher;
    prober *shared = &self->shared;
    /* It is sampled like any other thread, so that the profile shows what it costs. */
    prctl(PR_SET_NAME, WATCHER_NAME);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, self->handler.signal);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    pthread_mutex_lock(&shared->lock);
    self->own_tid = flm_own_tid();
    while (!shared->is_closing && !self->has_finished) {
        uint64_t began = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        try_round(self);
        uint64_t rest = choose_rest(self, flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began);
        struct timespec next = flm_timespec(flm_nanoseconds(CLOCK_MONOTONIC) + rest);
        pthread_cond_timedwait(&shared->changed, &shared->lock, &next);
    }
    pthread_mutex_unlock(&shared->lock);
    return NULL;
}

/* ---- For the source ---- */

flame_status flm_watcher_start(signal_watcher *self)
{
    prober *shared = &self->shared;
    flm_prober_prepare(shared);
    self->log_number = 1;
    self->random = shared->now;
    self->process.is_sampled = true;
    TRY(review_code(self));
    for (size_t i = 0; i < self->handler.slot_count; i++)
        TRY(flm_slot_learn(&self->handler.slots[i], self->process.runtime, self->process.reader));
    TRY(run_round(self));
    shared->has_thread = flm_start_thread(&shared->thread, watch, self);
    errno = EAGAIN;
    return shared->has_thread ? FLAME_OK : FLAME_ERR_IO;
}

int flm_watcher_descriptor(signal_watcher *self)
{
    prober *shared = &self->shared;
    pthread_mutex_lock(&shared->lock);
    if (shared->due < 0)
        shared->due = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_unlock(&shared->lock);
    return shared->due;
}

static uint64_t settled_cpu_time(const signal_watcher *self)
{
    uint64_t settled = flm_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; i < self->threads.count; i++) {
        const timed_thread *thread = &self->threads.items[i];
        uint64_t cpu_time;
        if (flm_thread_cpu(thread->seen.tid, &cpu_time))
            settled -= flm_min_u64(cpu_time - thread->sampled_at, flm_longest_silence(self));
    }
    return settled;
}

static flame_status complete_log(signal_watcher *self)
{
    TRY(review_code(self));
    if (self->has_finished)
        return FLAME_OK;
    TRY(log_own_time(self));
    return flm_check_silences(self);
}

flame_status flm_watcher_take_log(signal_watcher *self, probe_log *empty, uint64_t *cpu_time)
{
    prober *shared = &self->shared;
    pthread_mutex_lock(&shared->lock);
    self->process.next_reading = 0;
    try_round(self);
    flame_status status = shared->failure;
    shared->failure = FLAME_OK;
    if (status == FLAME_OK)
        status = complete_log(self);
    *cpu_time = self->has_finished ? self->cpu_at_stop : settled_cpu_time(self);
    probe_log full = shared->log;
    shared->log = *empty;
    *empty = full;
    self->log_number++;
    if (shared->due >= 0)
        eventfd_read(shared->due, &(eventfd_t){0});
    pthread_mutex_unlock(&shared->lock);
    return status;
}

static void end_watching(signal_watcher *self)
{
    prober *shared = &self->shared;
    if (shared->has_thread) {
        pthread_mutex_lock(&shared->lock);
        shared->is_closing = true;
        pthread_cond_signal(&shared->changed);
        pthread_mutex_unlock(&shared->lock);
        pthread_join(shared->thread, NULL);
    }
    for (size_t i = 0; i < self->threads.count; i++)
        end_timer(&self->threads.items[i]);
}

/* A forked child has neither the thread nor the timers. If the thread was in a round, what it
 * was changing has to be left. */
void flm_watcher_free(signal_watcher *self, bool is_forked)
{
    prober *shared = &self->shared;
    if (!is_forked)
        end_watching(self);
    flm_handler_remove(&self->handler, is_forked);
    if (is_forked && pthread_mutex_trylock(&shared->lock) != 0)
        return;
    if (is_forked)
        pthread_mutex_unlock(&shared->lock);
    flm_handler_free(&self->handler);
    flm_forget_code(shared, &self->process);
    VECTOR_FREE(shared->ctx, &self->process.code);
    VECTOR_FREE(shared->ctx, &self->threads);
    VECTOR_FREE(shared->ctx, &shared->ids);
    flm_map_free(shared->ctx, &shared->by_tid);
    flm_log_free(&shared->log);
}
