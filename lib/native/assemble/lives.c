/* The starts and ends of threads, programs and the recording itself. */
#include "assemble/history.h"
#include "clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t flm_now(const assembler *self)
{
    return flm_nanoseconds(CLOCK_MONOTONIC) - (uint64_t)self->namespace_offset;
}

void flm_assembler_begin(assembler *self, uint64_t time)
{
    self->starts_at = time;
    self->drained_at = time;
    self->account.reconciled_at = time;
}

static flame_status settle_thread(assembler *self, thread_state *thread, uint64_t time)
{
    if (!thread->history || self->is_over)
        return FLAME_OK;
    TRY(flm_close_thread_account(self, thread, time));
    return flm_settle_waits(self, thread, time);
}

flame_status flm_note_exit(assembler *self, thread_state *thread, uint64_t time)
{
    if (thread->has_ended)
        return FLAME_OK;
    TRY(settle_thread(self, thread, time));
    if (thread->history)
        self->threads.free_history(self->ctx, thread->history);
    thread->history = NULL;
    flm_thread_ends(&self->threads, thread);
    if (!thread->process->living_threads && self->account.period)
        flm_pass_account_to_parent(self, thread->process);
    if (thread->process->living_threads)
        return FLAME_OK;
    flm_forget_runtime(thread->process);
    return flm_settle_jit_code(&self->late, &self->names, thread->process);
}

static thread_state *living_sibling(const thread_table *table, const thread_state *thread)
{
    for (size_t i = 0; thread->process->living_threads > 1 && i < table->threads.count; i++) {
        thread_state *other = table->threads.items[i];
        if (other != thread && other->process == thread->process && !other->has_ended)
            return other;
    }
    return NULL;
}

void flm_forget_program(assembler *self, process_state *process)
{
    flm_forget_runtime(process);
    process->space.mappings.count = 0;
    process->space.program = NULL;
    flm_space_changed(&self->threads, &process->space);
}

flame_status flm_note_exec(assembler *self, thread_state *thread, uint64_t time)
{
    if (!self->modules.is_live)
        return FLAME_OK;
    /* A thread that calls exec takes the main thread's id, and its own ends without a word. */
    thread_state *former = living_sibling(&self->threads, thread);
    if (former)
        TRY(flm_note_exit(self, former, time));
    if (flm_is_probed(thread->process, time))
        thread->process->probed_since = 0;
    flm_forget_program(self, thread->process);
    if (!self->follows_switches || (thread->history && thread->history->running_since))
        return FLAME_OK;
    return flm_note_activity(self, thread, ACTIVITY_RUNNING, FLAME_NONE, time);
}

void flm_note_loss(assembler *self, uint64_t time)
{
    if (flm_is_recording(self, time) && time > self->account.lost_at)
        self->account.lost_at = time;
}

static flame_status set_number(flame_tree *tree, const char *key, int64_t value)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%" PRId64, value);
    return flame_tree_set_meta(tree, key, text);
}

/* An exec may have replaced it, and of a process that we attached to only /proc knows it. */
static void find_program(assembler *self)
{
    const process_state *first = flm_known_process(&self->threads, self->threads.first_pid);
    if (first && first->space.program)
        self->program = first->space.program->path;
    if (self->program || !first)
        return;
    char link[32];
    char path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%" PRId32 "/exe", flm_living_thread(first->pid));
    ssize_t len = readlink(link, path, sizeof path);
    if (len > 0)
        self->program =
            flm_arena_keep(self->ctx, &self->modules.texts, (flame_str){path, (size_t)len});
}

/* A tree that has had earlier drains keeps its start. */
static flame_status describe_recording(assembler *self, uint64_t time)
{
    const char *earlier = flame_tree_get_meta(self->tree, "start-ns");
    int64_t start =
        earlier ? strtoll(earlier, NULL, 10) : (int64_t)self->drained_at + self->clock_offset;
    int64_t end = (int64_t)time + self->clock_offset;
    TRY(set_number(self->tree, "start-ns", start));
    TRY(set_number(self->tree, "duration-ns", start > 0 && start < end ? end - start : 0));
    find_program(self);
    if (self->program)
        TRY(flame_tree_set_meta(self->tree, "program", self->program));
    if (!self->account.period)
        return FLAME_OK;
    TRY(set_number(self->tree, "period", (int64_t)self->account.period));
    TRY(flame_tree_set_meta(self->tree, "period-type", "cpu-clock"));
    return flame_tree_set_meta(self->tree, "period-unit", "nanoseconds");
}

flame_status flm_assembler_catch_up(assembler *self, uint64_t time, bool is_last)
{
    if (self->is_over)
        return FLAME_OK;
    TRY(flm_reconcile(self, time, is_last));
    for (size_t i = 0; is_last && i < self->threads.threads.count; i++)
        TRY(settle_thread(self, self->threads.threads.items[i], time));
    TRY(flm_add_late_samples(&self->late, &self->names, is_last));
    if (self->modules.is_live)
        TRY(describe_recording(self, time));
    self->drained_at = time;
    self->is_over = is_last;
    return FLAME_OK;
}
