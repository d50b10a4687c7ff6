/* Turning the handler's copies, and looks at threads that wait, into events with weights. */
#include "sources/signal/clocks.h"
#include "sources/signal/watcher.h"

enum { MOST_RUNTIME_LABELS = 4 };

/* A stack with all that goes with it. */
typedef struct sighting {
    logged_stack stack;
    void *reader; /* that has copied its interpreter's frames, if it is `captured_by` one */
    const packed_labels *labels;
    const char *name;
} sighting;

static flame_status tell_names(prober *shared, timed_thread *thread, const char *name,
                               flame_str alias)
{
    probed_thread *seen = &thread->seen;
    if (!thread->is_told || strcmp(name, seen->name) != 0) {
        thread->is_told = true;
        memmove(seen->name, name, strlen(name) + 1);
        TRY(flm_tell(shared, seen, PROBE_THREAD, 0, flm_str(name)));
        if (*seen->alias)
            TRY(flm_tell(shared, seen, PROBE_ALIAS, 0, flm_str(seen->alias)));
    }
    return flm_tell_alias(shared, seen, alias);
}

static flame_status log_sighting(prober *shared, timed_thread *thread, probe_event event,
                                 sighting seen)
{
    capture captured = {0};
    if (seen.stack.captured_by)
        TRY(seen.stack.captured_by->reader->resolve(seen.reader, &captured));
    flame_label labels[MOST_PACKED_LABELS + MOST_RUNTIME_LABELS];
    size_t count = seen.labels->count;
    flm_unpack_labels(seen.labels->words, count, labels);
    for (size_t i = 0; i < captured.label_count && count < COUNT_OF(labels); i++)
        labels[count++] = captured.labels[i];
    captured.labels = labels;
    captured.label_count = count;
    TRY(tell_names(shared, thread, seen.name, captured.thread_name));
    TRY(flm_review_code(shared, &thread->seen, seen.stack.machine.pc));
    return flm_log_stack(&shared->log, event, seen.stack, &captured);
}

static bool has_room(prober *shared)
{
    if (shared->log.bytes < MOST_LOGGED_BYTES)
        return true;
    shared->log.overflowed_at = shared->now;
    return false;
}

static probe_event wait_event(const timed_thread *thread, thread_activity activity, uint64_t end,
                              uint64_t length)
{
    return (probe_event){.type = PROBE_WAIT,
                         .pid = thread->seen.process->pid,
                         .tid = thread->seen.tid,
                         .index = FLAME_NONE,
                         .time = flm_max_u64(end - length, thread->met_at),
                         .number = length,
                         .activity = activity};
}

/* ---- On a processor ---- */

/*
 * A sample stands for all that its thread has run since the last. If the thread has slept
 * meanwhile, that would favour what follows a short burst. The sample then stands for the ticks
 * that its timer counted. The difference from the exact clock is greatest at the end of a burst, so
 * it is paid off a little at a time.
 */
static uint64_t weigh(const prober *shared, timed_thread *thread, const slot_content *copy,
                      uint64_t ran)
{
    enum { PAYMENT_DIVISOR = 64, LEAST_WEIGHT_DIVISOR = 4 };
    int64_t usual =
        (int64_t)(copy->sleeps == thread->sleeps ? ran : copy->periods * shared->period);
    int64_t weight = usual + (thread->seen.unweighed - usual) / PAYMENT_DIVISOR;
    if (weight < usual / LEAST_WEIGHT_DIVISOR)
        weight = usual / LEAST_WEIGHT_DIVISOR;
    /* With its waits, a thread must not get more time than has passed. */
    if (shared->weighs_waits && weight > thread->seen.unweighed)
        weight = thread->seen.unweighed;
    thread->sleeps = copy->sleeps;
    thread->seen.unweighed -= weight;
    return (uint64_t)weight;
}

flame_status flm_log_run(signal_watcher *self, timed_thread *thread, uint64_t cpu_time,
                         const char *name)
{
    uint64_t ran = cpu_time - thread->sampled_at;
    thread->sampled_at = cpu_time;
    TRY(tell_names(&self->shared, thread, name, STR("")));
    return flm_tell(&self->shared, &thread->seen, PROBE_RAN, ran, STR(""));
}

flame_status flm_log_slot(signal_watcher *self, timed_thread *thread, const sample_slot *slot)
{
    prober *shared = &self->shared;
    const slot_content *copy = slot->content;
    uint64_t ran = copy->cpu_time > thread->sampled_at ? copy->cpu_time - thread->sampled_at : 0;
    thread->sampled_at += ran;
    thread->is_silent = false;
    if (!has_room(shared))
        return FLAME_OK;
    thread->seen.unweighed += (int64_t)ran;
    sighting seen = {.stack = {.machine = copy->stack.machine,
                               .frame_pointers = {(const char *)copy->stack.chain,
                                                  copy->stack.depth * sizeof(uint64_t)},
                               .captured_by = copy->has_frames ? slot->runtime : NULL,
                               .cpu = copy->cpu},
                     .reader = slot->reader,
                     .labels = &copy->labels,
                     .name = copy->name};
    if (!shared->stack_bytes)
        seen.stack.machine.arch = NULL;
    probe_event event = {PROBE_SAMPLE, self->process.pid, copy->tid,
                         .time = copy->time - (uint64_t)shared->namespace_offset,
                         .number = weigh(shared, thread, copy, ran)};
    TRY(tell_names(shared, thread, copy->name, STR("")));
    probe_event run = event;
    run.type = PROBE_RAN;
    run.number = ran;
    TRY(flm_log_event(&shared->log, run));
    TRY(log_sighting(shared, thread, event, seen));
    if (!thread->seen.untold_queueing)
        return FLAME_OK;
    /* A thread is preempted in the places where it runs. */
    probe_event wait =
        wait_event(thread, ACTIVITY_RUNNABLE, shared->now, thread->seen.untold_queueing);
    wait.index = (uint32_t)shared->log.stacks.count - 1;
    thread->seen.untold_queueing = 0;
    return flm_log_event(&shared->log, wait);
}

/* ---- Off it ---- */

static bool has_stood_still(const timed_thread *thread)
{
    uint64_t cpu_time;
    return flm_thread_cpu(thread->seen.tid, &cpu_time) && cpu_time == thread->seen.clock.ran;
}

/* A process that has changed its user may not read its threads' registers. Its interpreter's
 * frames and its labels can still be had. */
static thread_activity look_at_sleeper(signal_watcher *self, int32_t tid)
{
    sleeper *seen = &self->shared.sleeper;
    seen->machine = (machine_state){0};
    seen->waits_for_disk = false;
    flm_look_at_sleeper(self->process.pid, tid, self->shared.stack_bytes, seen);
    return seen->waits_for_disk ? ACTIVITY_DISK : ACTIVITY_SLEEPING;
}

/* Logs a wait, which grows for as long as the thread stands still. */
static flame_status open_wait(signal_watcher *self, timed_thread *thread)
{
    prober *shared = &self->shared;
    const probed_process *process = &self->process;
    int32_t tid = thread->seen.tid;
    if (thread->untold_sleep <= 0 || !has_stood_still(thread))
        return FLAME_OK;
    task_status status = flm_task_status(process->pid, tid);
    if (flm_is_dead(&status) || status.state == 'R')
        return FLAME_OK;
    thread_activity activity = look_at_sleeper(self, tid);
    packed_labels labels;
    flm_board_read(&self->handler.labels, tid, &labels);
    const machine_state *machine = &shared->sleeper.machine;
    if (process->runtime)
        TRY(process->runtime->reader->copy(process->reader, tid, machine));
    if (!has_stood_still(thread))
        return FLAME_OK;
    uint64_t length = (uint64_t)thread->untold_sleep;
    thread->untold_sleep = 0;
    if (!has_room(shared))
        return FLAME_OK;
    sighting seen = {{.machine = *machine, .captured_by = process->runtime, .cpu = FLAME_NONE},
                     process->reader,
                     &labels,
                     status.name};
    TRY(log_sighting(shared, thread, wait_event(thread, activity, shared->now, length), seen));
    thread->wait_log = self->log_number;
    thread->wait_event = shared->log.events.count - 1;
    return FLAME_OK;
}

/* Those after which the thread's next turn has not been counted yet. */
static uint32_t open_preemptions(const timed_thread *thread)
{
    return (uint32_t)flm_status_number(thread->seen.tid, PREEMPTIONS_KEY) - thread->preemptions;
}

/* A thread stands in the run queue before each turn, where it slept or where it was preempted. The
 * scheduler lets a sleeper go first, so among both kinds the time is the preemption's. */
static void share_queueing(timed_thread *thread, uint64_t queued, uint64_t turns, probe_event *wait)
{
    if (!turns)
        return;
    uint64_t unseen_turns = turns - (wait != NULL);
    uint64_t preempted = flm_min_u64(open_preemptions(thread), unseen_turns);
    thread->preemptions += (uint32_t)preempted;
    if (preempted)
        thread->seen.untold_queueing += queued;
    else if (wait)
        wait->number += queued;
    else
        thread->untold_sleep += (int64_t)queued;
}

/* The scheduler counts the time in the run queue only once that is over. Until then it has been
 * logged with an open wait, or passes for sleep. `wait` is the one that has ended, or NULL. */
static void count_run(timed_thread *thread, uint64_t cpu_time, probe_event *wait)
{
    probed_thread *seen = &thread->seen;
    thread_clock clock = seen->clock;
    flm_read_thread_clock(seen, &clock);
    clock.ran = cpu_time;
    uint64_t queued = clock.queued - seen->clock.queued;
    queued -= flm_min_u64(queued, thread->seen_queueing);
    thread->seen_queueing = 0;
    thread->untold_sleep -= (int64_t)(clock.ran - seen->clock.ran + queued);
    if (thread->untold_sleep < 0) { /* a sleep was taken to go on after the thread was woken */
        uint64_t told = flm_min_u64(queued, (uint64_t)-thread->untold_sleep);
        queued -= told;
        thread->untold_sleep += (int64_t)told;
    }
    share_queueing(thread, queued, clock.turns - seen->clock.turns, wait);
    seen->clock = clock;
    thread->wait_log = 0;
}

static bool is_in_run_queue(const signal_watcher *self, const timed_thread *thread)
{
    return flm_task_status(self->process.pid, thread->seen.tid).state == 'R';
}

flame_status flm_weigh_waits(signal_watcher *self, timed_thread *thread)
{
    probed_thread *seen = &thread->seen;
    uint64_t now = self->shared.now;
    uint64_t cpu_time;
    if (now <= seen->polled_at || !flm_thread_cpu(seen->tid, &cpu_time))
        return FLAME_OK;
    uint64_t elapsed = now - seen->polled_at;
    seen->polled_at = now;
    bool is_open = thread->wait_log == self->log_number;
    probe_event *wait = is_open ? &self->shared.log.events.items[thread->wait_event] : NULL;
    if (wait && cpu_time == seen->clock.ran) {
        wait->number += elapsed;
        return FLAME_OK;
    }
    if (cpu_time == seen->clock.ran && open_preemptions(thread) && is_in_run_queue(self, thread)) {
        thread->seen_queueing += elapsed;
        seen->untold_queueing += elapsed;
        return FLAME_OK;
    }
    thread->untold_sleep += (int64_t)elapsed;
    if (cpu_time != seen->clock.ran)
        count_run(thread, cpu_time, wait);
    return open_wait(self, thread);
}

flame_status flm_close_waits(signal_watcher *self, timed_thread *thread)
{
    prober *shared = &self->shared;
    uint64_t slept = thread->untold_sleep > 0 ? (uint64_t)thread->untold_sleep : 0;
    uint64_t queued = thread->seen.untold_queueing;
    if (!(slept || queued) || !has_room(shared))
        return FLAME_OK;
    TRY(tell_names(shared, thread, thread->seen.name, STR("")));
    TRY(flm_log_event(&shared->log, wait_event(thread, ACTIVITY_SLEEPING, shared->now, slept)));
    return flm_log_event(&shared->log, wait_event(thread, ACTIVITY_RUNNABLE, shared->now, queued));
}
