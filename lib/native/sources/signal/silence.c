/* Threads that run and give no samples. Their time is logged without a stack, so that it goes to no
 * other thread. */
#include "sources/signal/clocks.h"
#include "sources/signal/watcher.h"

#include <inttypes.h>

/* A thread that has run for this many periods, and this long, without a sample blocks the signal,
 * or keeps in step with the kernel's ticks. */
enum { SILENT_PERIODS = 20, SILENT_FOR = NANOSECONDS_PER_SECOND / 4 };

enum { FEW_TICKS = 20 * NANOSECONDS_PER_MILLISECOND };

uint64_t flm_longest_silence(const signal_watcher *self)
{
    return SILENT_FOR + SILENT_PERIODS * self->shared.period;
}

/* A thread's CPU time up to the sampler's stop. An ended thread has no clock, so its last reading
 * stands for it. */
static uint64_t latest_cpu_time(const signal_watcher *self, const timed_thread *thread)
{
    uint64_t cpu_time;
    if (!flm_thread_cpu(thread->seen.tid, &cpu_time))
        return thread->seen.clock.ran;
    uint64_t overtime = self->has_finished ? flm_prober_time(&self->shared) - self->stopped_at : 0;
    return cpu_time - flm_min_u64(overtime, cpu_time);
}

flame_status flm_check_silence(signal_watcher *self, timed_thread *thread)
{
    int32_t tid = thread->seen.tid;
    uint64_t cpu_time = latest_cpu_time(self, thread);
    bool is_overdue = cpu_time > thread->sampled_at + self->shared.period + FEW_TICKS;
    bool ends_unseen = thread->seen.has_ended || (self->has_finished && is_overdue);
    thread->is_silent |= cpu_time >= thread->sampled_at + flm_longest_silence(self);
    if (!(thread->is_silent || ends_unseen) || cpu_time <= thread->sampled_at)
        return FLAME_OK;
    task_status status = flm_task_status(self->process.pid, tid);
    const char *name = status.state ? status.name : thread->seen.name;
    TRY(flm_log_run(self, thread, cpu_time, name));
    if (!thread->is_silent || !thread->has_timer || self->has_told_of_silence)
        return FLAME_OK;
    flame_error note;
    flm_errorf(
        &note, FLAME_OK,
        "%s (%" PRId32 ") gives no samples, and shows as [unsampled]; leave signal %d "
        "unblocked in it, or use \"flame record\" if it runs only between the kernel's ticks",
        name, tid, self->handler.signal);
    self->has_told_of_silence = true;
    return flm_tell(&self->shared, &thread->seen, PROBE_NOTE, 0, flm_str(note.message));
}

flame_status flm_check_silences(signal_watcher *self)
{
    for (size_t i = 0; i < self->threads.count; i++)
        TRY(flm_check_silence(self, &self->threads.items[i]));
    return FLAME_OK;
}
