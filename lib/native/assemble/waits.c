/*
 * Time off the processor, from context switches.
 *
 * A switch has a time but no stack. Where a sample was taken at the switch, or the source looked at
 * the waiting thread, that is the stack of the wait. Otherwise all that is known is what the
 * samples before and after it have in common, so it is held until the next. The waits of a thread
 * that has not worked yet are held too, since it may turn out to be idle.
 */
#include "assemble/history.h"
#include "clock.h"

enum { MOST_HELD_WAITS = 256 };

/* An idle thread has run no longer than it takes to start, or to wake now and then for nothing. */
enum { IDLE_START_TIME = 2 * NANOSECONDS_PER_SECOND / 1000, IDLE_WAIT_PER_RUN = 2000 };

static bool has_worked(const assembler *self, thread_history *history)
{
    uint64_t allowed = IDLE_START_TIME + history->waited_in_all / IDLE_WAIT_PER_RUN;
    history->has_worked |= history->ran_in_all > allowed || !self->modules.is_live;
    return history->has_worked;
}

static bool is_wait_for_disk(flame_str function)
{
    static const char *const starts[] = {"io_schedule",         "jbd2_log_wait_commit",
                                         "balance_dirty_pages", "wait_transaction_locked",
                                         "xlog_wait",           "wb_wait_for_completion"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (flm_str_starts(function, starts[i]))
            return true;
    }
    return false;
}

/* Reads the reason off the kernel's frames, and drops those that are the same in every wait. */
static thread_activity interpret_kernel_frames(assembler *self, thread_activity activity)
{
    frame_list *frames = &self->frames;
    size_t plumbing = 0;
    for (size_t i = 0; i < frames->count; i++) {
        flame_frame frame = {.size = sizeof frame};
        flame_tree_frame(self->tree, frames->items[i], &frame);
        if (frame.kind != FLAME_KIND_KERNEL)
            break;
        if (activity == ACTIVITY_RUNNABLE || flm_str_is(frame.name, "schedule") ||
            flm_str_is(frame.name, "__schedule"))
            plumbing = i + 1;
        if (activity == ACTIVITY_SLEEPING && is_wait_for_disk(frame.name))
            activity = ACTIVITY_DISK;
    }
    if (plumbing && self->modules.is_live) {
        frames->count -= plumbing;
        memmove(frames->items, frames->items + plumbing, frames->count * sizeof *frames->items);
    }
    return activity;
}

static const char *leaf_for(thread_activity activity, bool has_stack)
{
    switch (activity) {
    case ACTIVITY_RUNNABLE:
        return "[run queue]";
    case ACTIVITY_DISK:
        return "[disk]";
    case ACTIVITY_IDLE:
        return IDLE_FRAME_NAME;
    default:
        return has_stack ? NULL : "[off-cpu]";
    }
}

static flame_status name_wait(assembler *self, thread_state *thread, const held_wait *wait,
                              const site_list *next)
{
    if (!wait->has_stack) /* only on the run queue is the function that ran the one that waits */
        return flm_name_shared_stack(self, thread, next, wait->activity == ACTIVITY_RUNNABLE);
    site_list stack = {.count = wait->depth};
    if (wait->depth)
        stack.items = thread->history->held_sites.items + wait->first_site;
    return flm_name_thread_stack(self, thread, FLAME_NONE, &stack, &self->frames);
}

/* Gives `self->frames` the leaf of a wait, and sets its weights. */
static flame_status weigh_wait(assembler *self, thread_activity activity, bool has_stack,
                               uint64_t length)
{
    const char *leaf = leaf_for(activity, has_stack);
    if (leaf)
        TRY(flm_add_leaf(self, leaf, FLAME_KIND_UNKNOWN));
    self->tally.waited += length;
    if (activity == ACTIVITY_SLEEPING && !has_stack)
        self->tally.waited_without_stack += length;
    if (activity == ACTIVITY_IDLE)
        self->tally.idled += length;
    self->values.items[self->metrics.off_cpu] = (int64_t)length;
    self->values.items[self->metrics.wall] = (int64_t)length;
    return FLAME_OK;
}

static flame_status add_wait(assembler *self, thread_state *thread, const held_wait *wait,
                             const site_list *next)
{
    uint64_t length = wait->end - wait->start;
    if (length > INT64_MAX || self->metrics.off_cpu == FLAME_NONE)
        return FLAME_OK;
    TRY(name_wait(self, thread, wait, next));
    thread_activity activity = interpret_kernel_frames(self, wait->activity);
    if (activity == ACTIVITY_SLEEPING && !has_worked(self, thread->history))
        activity = ACTIVITY_IDLE;
    TRY(weigh_wait(self, activity, wait->has_stack, length));
    return flm_add_values(self, thread, activity, wait->start, length);
}

flame_status flm_assemble_wait(assembler *self, const raw_sample *sample, thread_activity activity,
                               uint64_t length)
{
    if (!length)
        return FLAME_OK;
    thread_state *thread;
    TRY(flm_thread(&self->threads, sample->pid, sample->tid, &thread));
    TRY(flm_keep_history(self, thread));
    self->sampled_at = sample->time;
    TRY(flm_find_sites(self, thread, &sample->stack));
    const site_list *stack = &self->unwinder.stack;
    TRY(flm_name_thread_stack(self, thread, FLAME_NONE, stack, &self->frames));
    TRY(weigh_wait(self, activity, stack->count > 0, length));
    return flm_add_sample_values(self, thread, activity, sample, length);
}

/* `next` is the stack of the sample that follows the waits, which may be empty. */
static flame_status add_held_waits(assembler *self, thread_state *thread, const site_list *next)
{
    thread_history *history = thread->history;
    for (size_t i = 0; i < history->held.count; i++) {
        held_wait *wait = &history->held.items[i];
        if (wait->end > wait->start)
            TRY(add_wait(self, thread, wait, next));
        wait->end = wait->start; /* so that it is not added again after a later failure */
    }
    history->held.count = 0;
    history->held_sites.count = 0;
    return FLAME_OK;
}

static flame_status end_wait(assembler *self, thread_state *thread, uint64_t time)
{
    thread_history *history = thread->history;
    held_wait wait = {.start = history->waiting_since,
                      .end = time,
                      .activity = history->waits_as,
                      .has_stack = history->seen_waiting_at && history->seen_waiting_at <= time,
                      .first_site = (uint32_t)history->held_sites.count};
    history->waiting_since = 0;
    history->seen_waiting_at = 0;
    if (!wait.start || wait.end <= wait.start)
        return FLAME_OK;
    bool is_due = wait.has_stack && has_worked(self, history);
    history->waited_in_all += wait.end - wait.start;
    for (; wait.has_stack && wait.depth < history->last_stack.count; wait.depth++)
        TRY(VECTOR_PUSH(self->ctx, &history->held_sites, history->last_stack.items[wait.depth]));
    TRY(VECTOR_PUSH(self->ctx, &history->held, wait));
    if (is_due || history->held.count >= MOST_HELD_WAITS)
        return add_held_waits(self, thread, &history->last_stack);
    return FLAME_OK;
}

flame_status flm_note_activity(assembler *self, thread_state *thread, thread_activity activity,
                               uint32_t cpu, uint64_t time)
{
    /* Recorded across the machine, a thread leaves its processor once more after its end. */
    if (thread->tid <= 0 || thread->has_ended || !flm_is_recording(self, time))
        return FLAME_OK;
    TRY(flm_keep_history(self, thread));
    thread_history *history = thread->history;
    if (activity == ACTIVITY_RUNNING) {
        history->running_since = time;
        if (cpu != FLAME_NONE)
            history->processors_met |= UINT64_C(1) << cpu % 64;
        return end_wait(self, thread, time);
    }
    flm_count_running(self, thread, time);
    history->running_since = 0;
    history->waiting_since = self->weighs_waits ? time : 0;
    history->waits_as = activity;
    return FLAME_OK;
}

flame_status flm_wait_sees_sample(assembler *self, thread_state *thread, const raw_sample *sample)
{
    thread_history *history = thread->history;
    history->waiting_since = 0; /* it runs, so any record of that was lost */
    history->seen_waiting_at = sample->starts_wait ? sample->time : 0;
    if (!has_worked(self, history))
        return FLAME_OK;
    return add_held_waits(self, thread, &self->unwinder.stack);
}

flame_status flm_settle_waits(assembler *self, thread_state *thread, uint64_t time)
{
    TRY(end_wait(self, thread, time));
    return add_held_waits(self, thread, &(site_list){0});
}

bool flm_waits_unseen(const thread_state *thread)
{
    const thread_history *history = thread->history;
    return history && history->waiting_since && !history->seen_waiting_at &&
           history->waits_as != ACTIVITY_RUNNABLE;
}

flame_status flm_note_waiting_stack(assembler *self, thread_state *thread, const raw_stack *stack,
                                    thread_activity activity, uint64_t time)
{
    self->sampled_at = time;
    TRY(flm_find_sites(self, thread, stack));
    if (self->unwinder.outcome == STEP_LACKS_REGISTER && self->unwinder.stack.count < 2)
        return FLAME_OK;
    TRY(flm_keep_stack(self, thread->history));
    /* If perf's wait turns out to have ended before this time, that was the stack of another. */
    bool is_certain = flm_is_probed(thread->process, time);
    thread->history->seen_waiting_at = is_certain ? thread->history->waiting_since : time;
    thread->history->waits_as = activity;
    return FLAME_OK;
}

static const char *remedy_for_unseen_waits(const assembler *self)
{
    if (!self->modules.is_live)
        return "record with -e context-switches/period=1/ too";
    return self->account.hides_kernel ? "sudo sysctl kernel.perf_event_paranoid=1 gives them all"
                                      : "they fell between samples; a higher `frequency` sees more";
}

void flm_remark_on_waits(const assembler *self, remark_list *out)
{
    const double least_percent_without_stack = 5;
    const double least_percent_idle = 50;
    double without_stack = flm_percent(self->tally.waited_without_stack, self->tally.waited);
    if (without_stack >= least_percent_without_stack)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "the stacks of %.0f%% of the waiting are unknown, so it shows as [off-cpu]; %s",
                   without_stack, remedy_for_unseen_waits(self));
    double idle = flm_percent(self->tally.idled, self->tally.waited + self->account.sampled);
    if (idle >= least_percent_idle && self->tally.idled < self->tally.waited)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%.0f%% of the time is of threads that only slept, and shows as [idle]; "
                   "`label=state!=idle` leaves it out",
                   idle);
}
