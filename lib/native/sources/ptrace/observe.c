/*
 * Turning looks at a thread into samples and waits.
 *
 * The scheduler's counts say exactly how long a thread ran, stood in the run queue and slept. The
 * looks only say where.
 */
#include "clock.h"
#include "sources/ptrace/prober.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

/* A traced process gains no privileges by an exec, so one that may be about to run sudo, as a
 * shell's new child may, is left alone. */
enum { LEAST_CPU_TO_STOP = 2 * NANOSECONDS_PER_MILLISECOND };

/* Our own stop makes a thread wait for less than this. */
enum { SHORTEST_WAIT = NANOSECONDS_PER_MILLISECOND / 4 };

static uint64_t excess(uint64_t amount, uint64_t over)
{
    return amount > over ? amount - over : 0;
}

/* ---- Waits ---- */

static flame_status tell_activity(prober *self, const probed_thread *thread,
                                  thread_activity activity, uint64_t time)
{
    probe_event event = {PROBE_ACTIVITY, thread->process->pid, thread->tid, .time = time,
                         .number = activity};
    return flm_log_event(&self->log, event);
}

static flame_status tell_wait(prober *self, const probed_thread *thread, thread_activity activity,
                              uint64_t start, uint64_t length)
{
    TRY(tell_activity(self, thread, activity, start));
    return tell_activity(self, thread, ACTIVITY_RUNNING, start + length);
}

/* A sleep lasted for certain until the look before this one. What the thread has slept since then
 * goes to the stack that it is asleep with now, or else to the earlier one. */
static flame_status lay_out_waits(prober *self, probed_thread *thread, uint64_t slept, bool sleeps)
{
    uint64_t certain = thread->is_asleep ? excess(thread->polled_before, thread->settled_at) : 0;
    uint64_t lately = excess(slept, certain);
    uint64_t time = thread->settled_at;
    if (thread->is_asleep) {
        time += sleeps ? slept - lately : slept;
        TRY(tell_activity(self, thread, ACTIVITY_RUNNING, time));
    } else if (!sleeps && lately >= SHORTEST_WAIT) {
        TRY(tell_wait(self, thread, ACTIVITY_SLEEPING, time, lately));
        time += lately;
    }
    if (thread->untold_queueing >= SHORTEST_WAIT) {
        TRY(tell_wait(self, thread, ACTIVITY_RUNNABLE, time, thread->untold_queueing));
        thread->untold_queueing = 0;
    }
    return sleeps ? tell_activity(self, thread, ACTIVITY_SLEEPING, self->now - lately) : FLAME_OK;
}

/* Tells of all that the thread has done since this was last called. */
static flame_status settle(prober *self, probed_thread *thread, thread_clock clock, bool sleeps)
{
    enum { FADING_DIVISOR = 8 };
    uint64_t ran = excess(clock.ran, thread->clock.ran);
    uint64_t queued = excess(clock.queued, thread->clock.queued);
    uint64_t slept = excess(excess(self->now, thread->settled_at), ran + queued);
    thread->process->cpu += ran;
    thread->unweighed += (int64_t)ran;
    thread->untold_queueing += queued;
    /* On a busy machine our own stop lasts long, and is no pause of the thread's. */
    bool was_stopped = thread->interrupted_at > thread->settled_at;
    uint64_t held = was_stopped ? excess(self->now, thread->interrupted_at) : 0;
    thread->ran_unpaused = slept > held + SHORTEST_WAIT ? 0 : thread->ran_unpaused + ran;
    thread->recently_ran += ran - thread->recently_ran / FADING_DIVISOR;
    thread->recently_queued += queued - thread->recently_queued / FADING_DIVISOR;
    if (ran)
        TRY(flm_tell(self, thread, PROBE_RAN, ran, STR("")));
    if (self->weighs_waits && thread->process->is_sampled)
        TRY(lay_out_waits(self, thread, slept, sleeps));
    thread->clock = clock;
    thread->settled_at = self->now;
    thread->is_asleep = sleeps;
    thread->runs_in_bursts |= sleeps;
    return FLAME_OK;
}

/* ---- Stacks ---- */

flame_status flm_tell_alias(prober *self, probed_thread *thread, flame_str alias)
{
    if (!alias.len)
        return FLAME_OK;
    alias.len = flm_min_size(alias.len, sizeof thread->alias - 1);
    if (flm_str_is(alias, thread->alias))
        return FLAME_OK;
    *(char *)mempcpy(thread->alias, alias.data, alias.len) = '\0';
    return flm_tell(self, thread, PROBE_ALIAS, 0, alias);
}

static flame_status tell_stack(prober *self, probed_thread *thread, probe_event event,
                               logged_stack stack, capture captured)
{
    probed_process *process = thread->process;
    if (stack.captured_by)
        TRY(process->runtime->reader->resolve(process->reader, &captured));
    TRY(flm_tell_alias(self, thread, captured.thread_name));
    event.pid = process->pid;
    event.tid = thread->tid;
    event.time = self->now;
    return flm_log_stack(&self->log, event, stack, &captured);
}

static flame_status copy_frames(const probed_thread *thread, logged_stack *stack)
{
    const probed_process *process = thread->process;
    if (!process->runtime || !stack->machine.arch)
        return FLAME_OK;
    stack->captured_by = process->runtime;
    return process->runtime->reader->copy(process->reader, thread->tid, &stack->machine);
}

static flame_status look_at_sleeper(prober *self, probed_thread *thread)
{
    sleeper *seen = &self->sleeper;
    int32_t pid = thread->process->pid;
    if (!flm_look_at_sleeper(pid, thread->tid, self->stack_bytes, seen))
        return FLAME_OK;
    TRY(flm_review_code(self, thread, seen->machine.pc));
    logged_stack stack = {.machine = seen->machine, .cpu = FLAME_NONE};
    TRY(copy_frames(thread, &stack));
    captured_frame kernel[MOST_KERNEL_FRAMES];
    capture captured = {.frames = kernel};
    if (!stack.captured_by && geteuid() == 0)
        captured.frame_count = flm_kernel_frames(pid, thread->tid, seen, kernel);
    probe_event event = {.type = PROBE_SLEEPER,
                         .number = seen->waits_for_disk ? ACTIVITY_DISK : ACTIVITY_SLEEPING};
    return tell_stack(self, thread, event, stack, captured);
}

/*
 * A sample stands for the time since the last look, less the share in which a thread that is ready
 * to run does not. To give it all that the thread has run since its last sample would favour what
 * comes after a short burst, unless it has not paused at all. So the difference is paid off a
 * little at a time. A long run after sleeps takes on little of it, as the rest is from bursts that
 * were too short to stop.
 */
static uint64_t weigh(const prober *self, probed_thread *thread)
{
    enum { PAYMENT_DIVISOR = 4, MOST_OWED_PERIODS = 16 };
    double ready = (double)thread->recently_ran + (double)thread->recently_queued;
    double share = ready > 0 && !thread->doubt ? (double)thread->recently_ran / ready : 1;
    int64_t usual = (int64_t)(share * (double)excess(self->now, thread->polled_before));
    bool ends_bursts = thread->runs_in_bursts && thread->ran_unpaused >= self->period / 2;
    thread->runs_in_bursts &= !ends_bursts;
    if (thread->ran_unpaused)
        usual = (int64_t)thread->ran_unpaused;
    thread->ran_unpaused = 0;
    /* The last look may be long past because we were held up, as by an exec. */
    int64_t leeway = MOST_OWED_PERIODS * (int64_t)self->period;
    int64_t owed = thread->unweighed > 0 ? thread->unweighed : 0;
    if (usual > owed + leeway)
        usual = owed + (int64_t)self->period;
    int64_t most_owed = usual + (ends_bursts ? (int64_t)self->period : leeway);
    if (thread->unweighed > most_owed)
        thread->unweighed = most_owed;
    int64_t weight = usual + (thread->unweighed - usual) / PAYMENT_DIVISOR;
    if (weight < usual / PAYMENT_DIVISOR)
        weight = usual / PAYMENT_DIVISOR;
    thread->unweighed -= weight;
    return (uint64_t)weight;
}

/*
 * /proc shows a thread in the run queue as running too, and that stands where it gave way. If the
 * timer took its processor, the place is as good as any. But a thread also gives way in system
 * calls that wake another. So once it has been found in one, only the stops count at which it had a
 * processor when we were due to look. And calls get no more than the system time that the kernel's
 * ticks have found, since those do not depend on when we are let run.
 */
static bool is_fair_sample(const prober *self, probed_thread *thread, thread_clock clock)
{
    enum { DOUBTFUL_STOPS = 16, TIME_TO_WAKE = 80 * 1000 };
    enum { SYSTEM_TIME_STEP = 10 * NANOSECONDS_PER_MILLISECOND };
    const snapshot *taken = &self->snapshot;
    if (taken->was_woken)
        return false;
    if (clock.turns == thread->clock_when_seen.turns)
        return true;
    if (taken->is_in_wait ||
        (taken->is_in_kernel && thread->unweighed_in_kernel < -SYSTEM_TIME_STEP))
        return false;
    uint64_t left_at = flm_prober_time(self) - excess(clock.queued, thread->clock_when_seen.queued);
    bool gave_way_earlier = left_at + TIME_TO_WAKE < thread->look_was_due;
    bool were_we_late = thread->look_began > thread->look_was_due + TIME_TO_WAKE;
    if (taken->is_in_kernel && (gave_way_earlier || were_we_late)) {
        thread->doubt = DOUBTFUL_STOPS;
        return false;
    }
    thread->doubt -= thread->doubt > 0;
    return !thread->doubt || !gave_way_earlier;
}

static void let_go(prober *self, probed_thread *thread, int signal, bool is_in_call)
{
    thread->is_awaited = false;
    if (is_in_call && !self->gives_up_transfers &&
        flm_resume_transfer(thread->traced_as, &thread->transfer, signal))
        thread->interrupted_at = flm_prober_time(self);
    else if (flm_release_tracee(thread->traced_as, signal))
        thread->traced_as = 0;
}

static flame_status take_sample(prober *self, probed_thread *thread, int signal)
{
    snapshot *taken = &self->snapshot;
    thread_clock clock = thread->clock;
    logged_stack stack = {.cpu = thread->cpu};
    bool has_one_stack = thread->process->runtime != NULL;
    bool is_whole = flm_take_snapshot(thread->traced_as, self->stack_bytes, has_one_stack, taken) &&
                    flm_read_thread_clock(thread, &clock);
    stack.machine = taken->machine;
    thread->last_stack_start = taken->machine.stack_start;
    bool was_computing = is_whole && is_fair_sample(self, thread, clock);
    flame_status status = was_computing ? copy_frames(thread, &stack) : FLAME_OK;
    uint64_t interrupted_at = thread->interrupted_at;
    let_go(self, thread, signal, taken->is_in_kernel);
    TRY(status);

    self->now = flm_prober_time(self);
    if (is_whole && clock.turns == thread->clock_when_seen.turns)
        flm_note_stop_time(self, self->now - interrupted_at);
    TRY(settle(self, thread, clock, false));
    if (!was_computing || self->is_stopped)
        return FLAME_OK;
    TRY(flm_review_code(self, thread, taken->machine.pc));
    stack.frame_pointers = (flame_str){(const char *)taken->chain, taken->depth * sizeof(uint64_t)};
    stack.is_in_kernel = taken->is_in_kernel;
    if (!self->stack_bytes)
        stack.machine.arch = NULL;
    probe_event event = {.type = PROBE_SAMPLE, .number = weigh(self, thread)};
    if (taken->is_in_kernel)
        thread->unweighed_in_kernel -= (int64_t)event.number;
    return tell_stack(self, thread, event, stack, (capture){0});
}

/* ---- Looks ---- */

static flame_status end_thread(prober *self, probed_thread *thread)
{
    thread->has_ended = true;
    thread->name[0] = '\0'; /* so that it is told of anew, if an exec revives it */
    thread->is_running = false;
    thread->process->needs_listing = true;
    thread->has_news = true;
    return flm_tell(self, thread, PROBE_THREAD_END, 0, STR(""));
}

/* What a thread did long ago says nothing of its present calls, so the balance is bounded. */
static void note_system_time(probed_thread *thread, const task_status *status)
{
    const int64_t most = NANOSECONDS_PER_SECOND / 4;
    int64_t balance = thread->unweighed_in_kernel;
    if (!thread->is_old)
        balance += (int64_t)excess(status->system_cpu, thread->system_cpu);
    thread->system_cpu = status->system_cpu;
    thread->unweighed_in_kernel = balance > most ? most : balance < -most ? -most : balance;
}

flame_status flm_poll_thread(prober *self, probed_thread *thread)
{
    thread_clock clock;
    if (thread->is_awaited || (thread->has_ended && thread->tid != thread->process->pid))
        return FLAME_OK;
    thread->polled_before = thread->polled_at;
    thread->polled_at = self->now;
    if (!flm_read_thread_clock(thread, &clock))
        return thread->has_ended ? FLAME_OK : end_thread(self, thread);
    /* The count of a running thread moves only at the kernel's ticks. */
    if (!thread->is_running && memcmp(&clock, &thread->clock, sizeof clock) == 0)
        return FLAME_OK;
    task_status status = flm_task_status(thread->process->pid, thread->tid);
    if (!status.state)
        return end_thread(self, thread);
    TRY(flm_review_status(self, thread, &status));
    thread->has_ended = false; /* another thread's exec gives a main thread new life */
    thread->changed_at = self->now;
    thread->is_running = status.state == 'R';
    thread->clock_when_seen = clock;
    thread->look_was_due = self->round_was_due;
    thread->look_began = self->now;
    thread->cpu = status.cpu;
    note_system_time(thread, &status);

    bool is_wanted = thread->process->is_sampled && !self->is_stopped;
    uint64_t process_cpu = thread->process->cpu + excess(clock.ran, thread->clock.ran);
    if (thread->is_running && is_wanted && process_cpu >= LEAST_CPU_TO_STOP)
        return VECTOR_PUSH(self->ctx, &self->running, thread);
    bool sleeps = !thread->is_running && !flm_is_dead(&status);
    TRY(settle(self, thread, clock, sleeps));
    if (flm_is_dead(&status))
        return end_thread(self, thread);
    return sleeps && is_wanted && self->weighs_waits ? look_at_sleeper(self, thread) : FLAME_OK;
}

static flame_status tell_of_refusal(prober *self, probed_thread *thread)
{
    flame_error note;
    task_status status = flm_task_status(thread->process->pid, thread->tid);
    if (self->has_told_of_refusal || flm_is_dead(&status))
        return FLAME_OK;
    self->has_told_of_refusal = true;
    int32_t tracer = flm_status_number(thread->tid, "TracerPid:");
    flm_errorf(&note, FLAME_OK, "%s (%" PRId32 ") cannot be sampled, and shows as [unsampled]: %s",
               thread->name, thread->tid,
               tracer ? "a debugger or another profiler holds it"
                      : "it is another user's, or kernel.yama.ptrace_scope forbids it");
    return flm_tell(self, thread, PROBE_NOTE, 0, flm_str(note.message));
}

/* After our sleep the caches are cold, and a first copy takes three times as long as a second. */
static void rehearse(prober *self, const probed_thread *thread)
{
    const probed_process *process = thread->process;
    bool would_hold_it_up = thread->cpu == (uint32_t)sched_getcpu();
    if (!thread->last_stack_start || would_hold_it_up)
        return;
    flm_read_memory(thread->tid, thread->last_stack_start, self->snapshot.bytes, self->stack_bytes);
    if (process->runtime)
        process->runtime->reader->rehearse(process->reader, thread->tid);
}

void flm_ask_to_stop(const prober *self, probed_thread *thread)
{
    flm_is_still_traced(thread->traced_as);
    thread->is_awaited = true;
    thread->interrupted_at = flm_prober_time(self);
}

flame_status flm_stop_thread(prober *self, probed_thread *thread)
{
    TRY(VECTOR_RESERVE(self->ctx, &self->traced, self->traced.count + 1));
    TRY(flm_review_code(self, thread, 0)); /* an interpreter must be known by the stop */
    rehearse(self, thread);
    if (thread->traced_as) { /* for a transfer */
        flm_ask_to_stop(self, thread);
        return FLAME_OK;
    }
    self->seizing = thread->process->pid;
    int code = flm_interrupt_tracee(thread->tid);
    self->seizing = 0;
    /* An exec has a thread refuse once or twice, as it takes over the id. */
    enum { PASSING_REFUSALS = 2 };
    thread->refusals = code == EPERM ? thread->refusals + 1 : 0;
    if (code) {
        thread_clock clock;
        if (flm_read_thread_clock(thread, &clock))
            TRY(settle(self, thread, clock, false));
        return thread->refusals > PASSING_REFUSALS ? tell_of_refusal(self, thread) : FLAME_OK;
    }
    thread->traced_as = thread->tid;
    thread->is_awaited = true;
    thread->interrupted_at = flm_prober_time(self);
    self->traced.items[self->traced.count++] = thread;
    return FLAME_OK;
}

static flame_status serve_standing(prober *self, probed_thread *thread, int signal)
{
    if (!thread->transfer.is_open)
        return take_sample(self, thread, signal);
    if (!flm_pause_transfer(thread->traced_as, &thread->transfer, &signal)) {
        thread->is_awaited = false;
        return FLAME_OK;
    }
    if (thread->is_awaited)
        return take_sample(self, thread, signal);
    let_go(self, thread, signal, true);
    return FLAME_OK;
}

static flame_status serve(prober *self, probed_thread *thread)
{
    int signal = 0;
    int32_t pid = thread->process->pid;
    switch (flm_check_tracee(thread->traced_as, pid, &signal)) {
    case TRACEE_STANDS:
        return serve_standing(self, thread, signal);
    case TRACEE_HAS_NEW_ID: /* by an exec, after which it is the main thread */
        thread->traced_as = flm_is_still_traced(pid) ? pid : 0;
        return FLAME_OK;
    case TRACEE_IS_GONE:
        thread->traced_as = 0;
        return FLAME_OK;
    default:
        break;
    }
    bool is_overdue = thread->is_awaited && self->now > thread->interrupted_at + self->period;
    if (is_overdue && thread->traced_as == pid && !flm_is_still_traced(pid))
        thread->traced_as = 0;
    return FLAME_OK;
}

flame_status flm_serve_traced(prober *self)
{
    flame_status outcome = FLAME_OK;
    size_t kept = 0;
    for (size_t i = 0; i < self->traced.count; i++) {
        probed_thread *thread = self->traced.items[i];
        flame_status status = serve(self, thread); /* a failure must leave no other standing */
        outcome = outcome == FLAME_OK ? status : outcome;
        if (thread->traced_as) {
            self->traced.items[kept++] = thread;
        } else {
            thread->is_awaited = false;
            thread->transfer = (cut_transfer){0};
        }
    }
    self->traced.count = kept;
    return outcome;
}
