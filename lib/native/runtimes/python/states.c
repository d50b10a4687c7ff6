#include "states.h"

#include "process/maps.h"

enum { MOST_THREADS = 1 << 15, MOST_INTERPRETERS = 1024, MOST_LISTED = 1 << 14 };

static void forget_threads(const flame_context *ctx, state_finder *self)
{
    for (size_t i = 0; i < self->threads.count; i++) {
        VECTOR_FREE(ctx, &self->threads.items[i].needed);
        VECTOR_FREE(ctx, &self->threads.items[i].name);
    }
    self->threads.count = 0;
    flm_map_free(ctx, &self->by_inner_tid);
    flm_map_free(ctx, &self->by_outer_tid);
}

void flm_states_free(const flame_context *ctx, state_finder *self)
{
    forget_threads(ctx, self);
    VECTOR_FREE(ctx, &self->threads);
}

static flame_status thread_by_inner_tid(state_finder *self, const flame_context *ctx, int32_t tid,
                                        uint32_t *index)
{
    *index = flm_map_get(&self->by_inner_tid, (uint32_t)tid);
    if (*index != FLAME_NONE)
        return FLAME_OK;
    *index = (uint32_t)self->threads.count;
    TRY(VECTOR_PUSH(ctx, &self->threads, (python_thread){.tid = tid}));
    return flm_map_put(ctx, &self->by_inner_tid, (uint32_t)tid, *index);
}

flame_status flm_python_thread(state_finder *self, python_heap *heap, int32_t tid, uint32_t *index)
{
    const flame_context *ctx = heap->memory.ctx;
    /* Nobody tells us of the threads that end, and the living are soon found again. */
    if (self->threads.count > MOST_THREADS)
        forget_threads(ctx, self);
    if (!self->is_in_namespace)
        return thread_by_inner_tid(self, ctx, tid, index);
    *index = flm_map_get(&self->by_outer_tid, (uint32_t)tid);
    if (*index != FLAME_NONE)
        return FLAME_OK;
    TRY(thread_by_inner_tid(self, ctx, flm_status_number(tid, "NSpid:"), index));
    return flm_map_put(ctx, &self->by_outer_tid, (uint32_t)tid, *index);
}

/* Python's own record of the id is missing before 3.11, and stale after a fork that it was not told
 * of. The C library's is neither. */
static int32_t owner_of(const state_finder *self, python_heap *heap, uint64_t state)
{
    const python_layout *layout = &heap->layout;
    snapshot *memory = &heap->memory;
    uint64_t pthread = flm_peek_word(memory, state + layout->state_pthread);
    uint64_t tid = flm_peek_number(memory, pthread + self->pthread_tid, sizeof(int32_t));
    if (!tid && layout->state_tid)
        tid = flm_peek_word(memory, state + layout->state_tid);
    return (int32_t)tid;
}

bool flm_state_belongs_to(const state_finder *self, python_heap *heap, uint64_t state, int32_t tid)
{
    uint32_t recorded_at = heap->layout.state_tid;
    return (recorded_at && flm_peek_word(&heap->memory, state + recorded_at) == (uint64_t)tid) ||
           owner_of(self, heap, state) == tid;
}

/* Returns whether one of those that are left runs Python code. */
static bool drop_stale_states(const state_finder *self, python_heap *heap, python_thread *thread)
{
    size_t kept = 0;
    bool runs_code = false;
    for (size_t i = 0; i < thread->state_count; i++) {
        uint64_t state = thread->states[i];
        if (!flm_state_belongs_to(self, heap, state, thread->tid))
            continue;
        thread->states[kept++] = state;
        runs_code |= flm_innermost_frame(heap, state) != 0;
    }
    thread->state_count = kept;
    return runs_code;
}

static uint64_t first_interpreter(const state_finder *self, python_heap *heap)
{
    return flm_peek_word(&heap->memory, self->runtime + heap->layout.runtime_interpreters);
}

static uint64_t next_interpreter(python_heap *heap, uint64_t interpreter)
{
    return flm_peek_word(&heap->memory, interpreter + heap->layout.interp_next);
}

/* It changes whenever a thread state is made. */
static uint64_t stamp_of_lists(const state_finder *self, python_heap *heap)
{
    const uint64_t mixer = 0x9E3779B97F4A7C15U;
    uint64_t stamp = 0;
    uint64_t interpreter = first_interpreter(self, heap);
    for (size_t i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
        stamp = (stamp + interpreter) * mixer;
        stamp += flm_peek_word(&heap->memory, interpreter + heap->layout.interp_threads_made);
        interpreter = next_interpreter(heap, interpreter);
    }
    return stamp;
}

/* The newest comes first. Other threads' states are noted on the way, to spare them the search. */
static flame_status search_list(state_finder *self, python_heap *heap, uint64_t interpreter,
                                uint32_t index, size_t *budget)
{
    uint64_t state = flm_peek_word(&heap->memory, interpreter + heap->layout.interp_threads);
    uint64_t own = 0;
    for (; state && *budget; --*budget) {
        if (flm_state_belongs_to(self, heap, state, self->threads.items[index].tid)) {
            /* Until a new thread starts, its state may bear the id of the one that made it. */
            own = state;
            if (flm_innermost_frame(heap, state))
                break;
        } else {
            uint32_t other;
            TRY(thread_by_inner_tid(self, heap->memory.ctx, owner_of(self, heap, state), &other));
            self->threads.items[other].states[0] = state;
            self->threads.items[other].state_count = 1;
            self->threads.items[other].searched_stamp = 0;
        }
        state = flm_peek_word(&heap->memory, state + heap->layout.state_next);
    }
    python_thread *thread = &self->threads.items[index];
    /* One that runs no code takes no room from one that does. */
    if (thread->state_count == 1 && own && !flm_innermost_frame(heap, thread->states[0]))
        thread->state_count = 0;
    if (own && thread->state_count < MOST_STATES)
        thread->states[thread->state_count++] = own;
    thread->has_had_several |= thread->state_count > 1;
    return FLAME_OK;
}

flame_status flm_find_states(state_finder *self, python_heap *heap, uint32_t index)
{
    python_thread *thread = &self->threads.items[index];
    bool runs_code = drop_stale_states(self, heap, thread);
    uint64_t interpreter = first_interpreter(self, heap);
    if (runs_code && !next_interpreter(heap, interpreter))
        return FLAME_OK;

    /* A state is listed before its thread takes it, so a search is repeated, ever more rarely. */
    uint64_t stamp = stamp_of_lists(self, heap);
    thread->tries = stamp == thread->searched_stamp ? thread->tries + 1 : 1;
    thread->searched_stamp = stamp;
    if (thread->tries & (thread->tries - 1))
        return FLAME_OK;
    thread->state_count = 0;
    size_t budget = MOST_LISTED;
    for (size_t i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
        TRY(search_list(self, heap, interpreter, index, &budget));
        interpreter = next_interpreter(heap, interpreter);
    }
    return FLAME_OK;
}
