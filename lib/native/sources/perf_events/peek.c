/*
 * The stacks of waits that began before sampling did, and of all waits where the kernel gives no
 * stack at a switch.
 */
#include "process/sleeper.h"
#include "sources/perf_events/perf_events.h"

static flame_status look_at(assembler *to, thread_state *thread, sleeper *seen)
{
    if (!flm_look_at_sleeper(thread->process->pid, thread->tid, sizeof seen->bytes, seen))
        return FLAME_OK;
    captured_frame kernel[MOST_KERNEL_FRAMES];
    raw_stack stack = {.captured = kernel, .machine = &seen->machine};
    if (!to->account.hides_kernel)
        stack.captured_count = flm_kernel_frames(thread->process->pid, thread->tid, seen, kernel);
    thread_activity activity = seen->waits_for_disk ? ACTIVITY_DISK : ACTIVITY_SLEEPING;
    return flm_note_waiting_stack(to, thread, &stack, activity, flm_now(to));
}

flame_status flm_look_at_waits(perf_events *self)
{
    assembler *to = self->to;
    if (!to->weighs_waits || !self->rings.stack_bytes)
        return FLAME_OK;
    sleeper *seen = flm_alloc(to->ctx, 1, sizeof *seen);
    flame_status status = seen ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t i = 0; status == FLAME_OK && i < to->threads.threads.count; i++) {
        thread_state *thread = to->threads.threads.items[i];
        if (flm_waits_unseen(thread) && !thread->process->probed_since)
            status = look_at(to, thread, seen);
    }
    flm_free(to->ctx, seen, 1, sizeof *seen);
    return status;
}
