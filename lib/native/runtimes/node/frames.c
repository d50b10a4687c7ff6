/*
 * Frames that are not optimised. Each holds its closure, which leads to the function but may be
 * gone within a millisecond, and its bytecode, which stays but leads nowhere.
 */
#include "primitives/hash.h"
#include "runtimes/node/v8.h"

enum { HEAP_PAGE_BYTES = 256 << 10, MOST_SEARCHED_PAGES = 16 };

void flm_node_frames_free(const flame_context *ctx, v8_frames *self)
{
    VECTOR_FREE(ctx, &self->all);
    VECTOR_FREE(ctx, &self->pages);
    flm_map_free(ctx, &self->by_slots);
    flm_map_free(ctx, &self->by_bytecode);
    flm_map_free(ctx, &self->searched);
    *self = (v8_frames){0};
}

/* Between a function and its bytecode may be its baseline code, or its own copy of the interpreter.
 */
static bool runs_bytecode(v8_heap *heap, const v8_object *shared, uint64_t bytecode)
{
    if (shared->type != heap->layout.shared_type || !flm_node_is_pointer(bytecode))
        return false;
    if (shared->words[1] == bytecode)
        return true;
    v8_object between = flm_node_object(heap, shared->words[1]);
    return between.words[1] == bytecode || between.words[2] == bytecode;
}

/* A function's feedback outlasts its closures. Its place for the function is not published. */
static bool find_by_feedback(v8_heap *heap, const v8_slots *slots, v8_object *shared)
{
    enum { FIRST_WORD = 2, LAST_WORD = 4 };
    for (size_t i = 0; i < COUNT_OF(slots->feedback); i++) {
        v8_object feedback = flm_node_object(heap, slots->feedback[i]);
        for (size_t word = FIRST_WORD; word <= LAST_WORD; word++) {
            *shared = flm_node_object(heap, feedback.words[word]);
            if (runs_bytecode(heap, shared, slots->bytecode))
                return true;
        }
    }
    return false;
}

static flame_status note_page(const flame_context *ctx, v8_frames *self, uint64_t object)
{
    uint64_t page = object - object % HEAP_PAGE_BYTES;
    size_t at = 0;
    while (at < self->pages.count && self->pages.items[at] != page)
        at++;
    if (at == MOST_SEARCHED_PAGES)
        at--;
    if (at == self->pages.count)
        TRY(VECTOR_PUSH(ctx, &self->pages, page));
    memmove(self->pages.items + 1, self->pages.items, at * sizeof page);
    self->pages.items[0] = page;
    return FLAME_OK;
}

/* A function that ran once has no feedback. It is new, and so lies near those that ran lately. */
static flame_status search_pages(v8_heap *heap, v8_frames *self, uint64_t bytecode,
                                 v8_object *shared, bool *is_found)
{
    if (!flm_node_is_pointer(bytecode) || flm_map_get(&self->by_bytecode, bytecode) != FLAME_NONE ||
        flm_map_get(&self->searched, bytecode) != FLAME_NONE)
        return FLAME_OK;
    TRY(flm_map_put(heap->ctx, &self->searched, bytecode, 0));
    uint64_t *words = flm_alloc(heap->ctx, HEAP_PAGE_BYTES, 1);
    if (!words)
        return FLAME_ERR_MEMORY;
    for (size_t i = 0; i <= self->pages.count && !*is_found; i++) {
        uint64_t page = i ? self->pages.items[i - 1] : bytecode - bytecode % HEAP_PAGE_BYTES;
        size_t count = flm_node_read(heap, page, words, HEAP_PAGE_BYTES) / V8_WORD;
        for (size_t at = 1; at < count && !*is_found; at++) {
            if (words[at] != bytecode)
                continue;
            *shared = flm_node_object(heap, page + (at - 1) * V8_WORD + 1);
            *is_found = runs_bytecode(heap, shared, bytecode);
        }
    }
    flm_free(heap->ctx, words, HEAP_PAGE_BYTES, 1);
    return FLAME_OK;
}

/* Another closure may have taken the place of the frame's, so something else must agree with it. */
static flame_status identify(v8_heap *heap, v8_functions *functions, v8_frames *self, assembler *to,
                             const v8_slots *slots, v8_frame *out)
{
    v8_object closure = flm_node_object(heap, slots->closure);
    v8_object shared =
        flm_node_object(heap, flm_node_field(&closure, heap->layout.function_shared));
    bool is_function = shared.type == heap->layout.shared_type;
    bool has_bytecode = runs_bytecode(heap, &shared, slots->bytecode);
    *out = (v8_frame){.site = FLAME_NONE,
                      .is_builtin =
                          is_function && !has_bytecode && flm_node_is_builtin(heap, &shared)};
    bool has_context = flm_node_field(&closure, heap->layout.function_context) == slots->context;
    bool is_believed = has_bytecode || out->is_builtin || (is_function && has_context);
    if (!is_believed)
        has_bytecode = find_by_feedback(heap, slots, &shared);
    if (!is_believed && !has_bytecode)
        TRY(search_pages(heap, self, slots->bytecode, &shared, &has_bytecode));
    if (is_believed || has_bytecode)
        TRY(flm_node_function_site(heap, functions, &to->names, &shared, &out->site));
    if (!has_bytecode || out->site == FLAME_NONE)
        return FLAME_OK;
    TRY(note_page(heap->ctx, self, shared.pointer));
    flm_map_remove(&self->by_bytecode, slots->bytecode);
    return flm_map_put(heap->ctx, &self->by_bytecode, slots->bytecode, out->site);
}

flame_status flm_node_find_frame(v8_heap *heap, v8_functions *functions, v8_frames *self,
                                 assembler *to, const v8_slots *slots, v8_frame *out)
{
    uint64_t key = flm_hash(&slots->closure, sizeof slots->closure, slots->bytecode);
    uint32_t index = flm_map_get(&self->by_slots, key);
    if (index == FLAME_NONE) {
        index = (uint32_t)self->all.count;
        TRY(VECTOR_PUSH(to->ctx, &self->all, (v8_frame){.site = FLAME_NONE}));
        TRY(flm_map_put(to->ctx, &self->by_slots, key, index));
    }
    v8_frame *known = &self->all.items[index];
    if (known->checked_at <= to->sampled_at) {
        v8_frame found;
        TRY(identify(heap, functions, self, to, slots, &found));
        if (found.site != FLAME_NONE)
            *known = found;
        known->checked_at = flm_now(to);
    }
    *out = *known;
    if (out->site == FLAME_NONE)
        out->site = flm_map_get(&self->by_bytecode, slots->bytecode);
    return FLAME_OK;
}
