/*
 * Time off the processor, from context switches.
 *
 * A switch record has a time but no stack. Where a sample was taken at the switch, or the sampler
 * looked at the waiting thread, that is the stack of the wait. Otherwise all that is known is what
 * the samples before and after it have in common, and the wait goes below that, as "[off-cpu]".
 */
#include "perf/session.h"

enum { MOST_UNPLACED = 256 };

static flame_status add_wait(session *self, const thread_state *thread, const frame_list *frames,
                             wait_span wait)
{
    uint64_t length = wait.end - wait.start;
    if (wait.end <= wait.start || length > INT64_MAX || self->wait_metric == FLAME_NONE)
        return FLAME_OK;
    self->tally.waited += length;
    self->values.items[self->wait_metric] = self->values.items[self->wall_metric] = (int64_t)length;
    return flm_add_values(self, frames, thread->labels, wait.start, length);
}

static bool have_same_name(const flame_tree *tree, flame_frame_id a, flame_frame_id b)
{
    flame_frame first = {.size = sizeof first}, second = first;
    flame_tree_frame(tree, a, &first);
    flame_tree_frame(tree, b, &second);
    return flm_str_equal(first.name, second.name);
}

/* `next` is the stack of the sample that follows the waits, which may be empty. */
static flame_status place_by_neighbours(session *self, thread_state *thread, const place_list *next)
{
    frame_list *before = &self->other_frames, *after = &self->frames;
    if (!thread->unplaced.count)
        return FLAME_OK;
    TRY(flm_name_stack(self, thread, FLAME_NONE, &thread->stack, before));
    TRY(flm_name_stack(self, thread, FLAME_NONE, next, after));
    /* The functions that were running were not waiting, so only their callers count. */
    size_t shared = after->count && after->items[after->count - 1] == thread->root;
    while (shared + 1 < before->count && shared + 1 < after->count &&
           have_same_name(self->tree, before->items[before->count - 1 - shared],
                          after->items[after->count - 1 - shared]))
        shared++;
    TRY(VECTOR_RESERVE(self->modules.ctx, after, shared + 1));
    memmove(after->items + 1, after->items + after->count - shared, shared * sizeof *after->items);
    after->count = shared + 1;
    TRY(flame_tree_intern(self->tree, &(flame_frame){sizeof(flame_frame), .name = STR("[off-cpu]")},
                          after->items));
    uint64_t waited = self->tally.waited;
    for (size_t i = 0; i < thread->unplaced.count; i++)
        TRY(add_wait(self, thread, after, thread->unplaced.items[i]));
    self->tally.guessed += self->tally.waited - waited;
    thread->unplaced.count = 0;
    return FLAME_OK;
}

static flame_status end_wait(session *self, thread_state *thread, uint64_t time)
{
    wait_span wait = {thread->out_since, time};
    bool is_placed = thread->waits_there_at && thread->waits_there_at <= time;
    thread->out_since = thread->waits_there_at = 0;
    if (!wait.start)
        return FLAME_OK;
    if (is_placed) {
        TRY(flm_name_stack(self, thread, FLAME_NONE, &thread->stack, &self->frames));
        return add_wait(self, thread, &self->frames, wait);
    }
    if (thread->unplaced.count == MOST_UNPLACED)
        TRY(place_by_neighbours(self, thread, &thread->stack));
    return VECTOR_PUSH(self->modules.ctx, &thread->unplaced, wait);
}

flame_status flm_note_switch(session *self, thread_state *thread, bool is_out, uint64_t time)
{
    if (!self->weighs_waits || thread->tid <= 0)
        return FLAME_OK;
    if (is_out && thread->in_since && time > thread->in_since)
        thread->ran += time - thread->in_since;
    thread->in_since = is_out ? 0 : time;
    if (!is_out)
        return end_wait(self, thread, time);
    thread->out_since = time;
    return FLAME_OK;
}

flame_status flm_keep_stack(session *self, thread_state *thread, uint64_t waits_there_at)
{
    TRY(VECTOR_RESERVE(self->modules.ctx, &thread->stack, self->stack.count));
    if ((thread->stack.count = self->stack.count))
        memcpy(thread->stack.items, self->stack.items, self->stack.count * sizeof(uint32_t));
    thread->waits_there_at = waits_there_at;
    return FLAME_OK;
}

flame_status flm_note_sample(session *self, const perf_event *event, thread_state *thread,
                             uint64_t time)
{
    if (thread->in_since && time > thread->in_since)
        thread->ran += time - thread->in_since;
    thread->in_since = time;
    thread->out_since = 0;
    TRY(place_by_neighbours(self, thread, &self->stack));
    return flm_keep_stack(self, thread, flm_marks_switches(event) ? time : 0);
}

flame_status flm_settle_waits(session *self, thread_state *thread, uint64_t time)
{
    TRY(end_wait(self, thread, time));
    return place_by_neighbours(self, thread, &(place_list){0});
}
