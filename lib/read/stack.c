#include "read/stack.h"

text_stack flm_stack(const flame_args *args, flame_input *in, flame_tree *tree)
{
    return (text_stack){.in = in, .tree = tree, .tidier = flm_tidier(args, tree)};
}

void flm_stack_free(text_stack *stack)
{
    flm_tidier_free(&stack->tidier);
    VECTOR_FREE(stack->in->ctx, &stack->frames);
    flm_cache_free(stack->in->ctx, &stack->cache);
}

enum { BATCH_LINES = 64 };

typedef struct line_batch {
    size_t count;
    flame_str lines[BATCH_LINES];
    uint32_t hashes[BATCH_LINES];
    const cached_line *candidates[BATCH_LINES];
} line_batch;

/* Looks up the lines whose ends the input has found, as far as an empty one. */
static void look_up_lines(const text_stack *stack, line_batch *batch)
{
    const line_cache cache = stack->cache;
    const flame_input *in = stack->in;
    const uint16_t *breaks = in->breaks + in->next_break;
    const char *start = in->cursor, *base = in->scan_base;
    size_t count = 0, at_hand = flm_min_size(in->break_count - in->next_break, BATCH_LINES);
    for (; count < at_hand; count++) {
        const char *stop = base + breaks[count];
        flame_str line = {start, (size_t)(stop - start)};
        if (line.len <= 1)
            break;
        line.len -= stop[-1] == '\r';
        uint32_t hash = flm_cache_hash(line, stack->variant);
        __builtin_prefetch(flm_cache_bucket(&cache, hash));
        batch->lines[count] = line;
        batch->hashes[count] = hash;
        start = stop + 1;
    }
    for (size_t i = 0; i < count; i++) {
        const cached_line *candidate = flm_cache_candidate(&cache, batch->hashes[i]);
        __builtin_prefetch(candidate);
        __builtin_prefetch((const char *)candidate + 64);
        batch->candidates[i] = candidate;
    }
    batch->count = count;
}

/* Takes lines and pushes their frames while the cache knows them. Returns how many it took. */
static size_t push_known_lines(text_stack *stack)
{
    line_batch batch;
    look_up_lines(stack, &batch);
    flame_frame_id *frames = stack->frames.items;
    size_t known = 0, depth = stack->frames.count, room = stack->frames.capacity;
    for (uint8_t variant = stack->variant; known < batch.count; known++) {
        const cached_line *entry = batch.candidates[known];
        size_t count = entry->count;
        /* Growing the stack, which may fail, is left to the slow path. */
        if (!flm_cache_matches(entry, batch.lines[known], variant) || depth + count > room)
            break;
        frames[depth] = entry->frames[0];
        if (UNLIKELY(count > 1))
            memcpy(frames + depth, entry->frames, count * sizeof *frames);
        depth += count;
    }
    stack->frames.count = depth;

    flame_input *in = stack->in;
    if (known) {
        in->next_break += known;
        in->cursor = in->scan_base + in->breaks[in->next_break - 1] + 1;
        in->line += known;
    }
    return known;
}

bool flm_stack_next_line(text_stack *stack, flame_str *line)
{
    flame_input *in = stack->in;
    for (bool knew_all = stack->cache.line_count > 0; knew_all;) {
        if (in->next_break == in->break_count && !flm_input_find_breaks(in, line))
            return line->data != NULL;
        size_t known = push_known_lines(stack);
        knew_all = known == BATCH_LINES || in->next_break == in->break_count;
    }
    return flm_input_line(in, line);
}

flame_status flm_stack_remember(text_stack *stack, flame_str line, size_t first)
{
    return flm_cache_store(stack->in->ctx, &stack->cache, line, stack->variant,
                           stack->frames.items + first, stack->frames.count - first);
}

flame_status flm_stack_push_id(text_stack *stack, flame_frame_id frame)
{
    if (stack->frames.count >= stack->in->settings.max_depth)
        return flm_input_check_depth(stack->in, stack->frames.count + 1);
    return VECTOR_PUSH(stack->in->ctx, &stack->frames, frame);
}

flame_status flm_stack_push(text_stack *stack, const flame_frame *frame)
{
    flame_frame_id id;
    TRY(flm_tree_intern(stack->tree, frame, &id));
    return flm_stack_push_id(stack, id);
}

flame_status flm_stack_push_symbol(text_stack *stack, flame_frame frame, spelling how)
{
    flame_frame_id id;
    flame_frame callee = frame;
    callee.flags |= FLAME_FRAME_INLINED | FLAME_FRAME_MARKED;
    while (flm_take_inlined(&frame.name, &callee.name)) {
        spelling bare = {.jvm = how.jvm, .unquoted = how.unquoted};
        TRY(flm_tidier_intern(&stack->tidier, callee, &bare, &id));
        TRY(flm_stack_push_id(stack, id));
    }
    TRY(flm_tidier_intern(&stack->tidier, frame, &how, &id));
    return flm_stack_push_id(stack, id);
}

flame_status flm_stack_finish(text_stack *stack, flame_node_id *out)
{
    size_t depth = stack->frames.count;
    stack->frames.count = 0;
    TRY(flm_input_check_depth(stack->in, depth));
    return flm_tree_descend_stack(stack->tree, FLAME_ROOT, stack->frames.items, depth,
                                  FLAME_LEAF_FIRST, out);
}
