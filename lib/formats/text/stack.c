#include "formats/text/stack.h"

#include "formats/text/text.h"

text_stack flm_stack(const flame_args *args, flame_input *in, flame_tree *tree)
{
    return (text_stack){.in = in,
                        .tree = tree,
                        .tidier = flm_tidier(args, tree),
                        .context = NO_CONTEXT,
                        .lines.in = in,
                        .queue = {.in = in, .tree = tree}};
}

void flm_stack_free(text_stack *stack)
{
    flm_tidier_free(&stack->tidier);
    VECTOR_FREE(stack->in->ctx, &stack->frames);
    VECTOR_FREE(stack->in->ctx, &stack->symbol);
    VECTOR_FREE(stack->in->ctx, &stack->queue.frames);
    flm_cache_free(stack->in->ctx, &stack->cache);
    flm_cache_free(stack->in->ctx, &stack->symbols);
}

/* Growing the stack, which may fail, is left to the slow path. */
static inline bool push_if_known(text_stack *stack, const line_cache *cache, cache_key key)
{
    const cache_entry *entry = flm_cache_find(cache, &key);
    if (!entry || stack->frames.count + entry->count > stack->frames.capacity)
        return false;
    for (size_t i = 0; i < entry->count; i++)
        stack->frames.items[stack->frames.count++] = entry->frames[i];
    return true;
}

static cache_key key_of_line(const text_stack *stack, size_t index)
{
    flame_str line = flm_window_raw(&stack->lines, index);
    return (cache_key){line, flm_hash_line(line), stack->variant};
}

/* A loop with nothing to decide lets the waits for memory of many lines overlap. */
static inline void guess_lines(text_stack *stack)
{
    const line_cache cache = stack->cache;
    line_window *lines = &stack->lines;
    size_t first = lines->next, count = flm_min_size(lines->count - first, MAX_GUESSES);
    for (size_t i = 0; i < count; i++)
        stack->guesses[i] = flm_cache_announce(&cache, flm_window_raw(lines, first + i));
    for (size_t i = 0; i < count; i++)
        stack->guesses[i] =
            flm_cache_guess(&cache, stack->guesses[i], flm_window_raw(lines, first + i));
    lines->noted_from = first;
    lines->noted_to = first + count;
}

/* Takes lines for as long as the guesses are right, and stand for one frame each. */
static inline void take_guessed_lines(text_stack *stack)
{
    line_window *lines = &stack->lines;
    size_t room = stack->frames.capacity - stack->frames.count;
    size_t at = lines->next, end = flm_min_size(lines->noted_to, at + room);
    if (room == 0)
        return;
    flame_frame_id *top = stack->frames.items + stack->frames.count;
    const line_cache cache = stack->cache;
    uint8_t variant = stack->variant;
    for (; at < end; at++) {
        const cache_entry *entry = flm_cache_entry(&cache, stack->guesses[at - lines->noted_from]);
        if (UNLIKELY(entry->count != 1 ||
                     !flm_cache_matches(entry, flm_window_raw(lines, at), variant)))
            break;
        *top++ = entry->frames[0];
    }
    stack->frames.count += at - lines->next;
    flm_window_skip(lines, at - lines->next);
}

static inline void take_known_lines(text_stack *stack)
{
    line_window *lines = &stack->lines;
    while (lines->next < lines->count || flm_window_move(lines)) {
        if (lines->next >= lines->noted_to)
            guess_lines(stack);
        take_guessed_lines(stack);
        if (lines->next == lines->noted_to)
            continue;
        if (!stack->guesses[lines->next - lines->noted_from] ||
            !push_if_known(stack, &stack->cache, key_of_line(stack, lines->next)))
            return;
        flm_window_skip(lines, 1);
    }
}

WITH_AVX2 __attribute__((flatten)) static void take_known_lines_avx2(text_stack *stack)
{
    take_known_lines(stack);
}

bool flm_stack_next_line(text_stack *stack, flame_str *line)
{
    if (stack->cache.entry_count && flm_has_avx2())
        take_known_lines_avx2(stack);
    else if (stack->cache.entry_count)
        take_known_lines(stack);
    return flm_window_line(&stack->lines, line);
}

static flame_status remember(text_stack *stack, line_cache *cache, cache_key key, size_t first)
{
    return flm_cache_store(stack->in->ctx, cache, key, stack->frames.items + first,
                           stack->frames.count - first);
}

flame_status flm_stack_remember_line(text_stack *stack, size_t first)
{
    if (stack->lines.next == 0) /* the line came from outside the window */
        return FLAME_OK;
    cache_key key = key_of_line(stack, stack->lines.next - 1);
    if (flm_cache_find(&stack->cache, &key))
        return FLAME_OK;
    size_t entries = stack->cache.entry_count;
    flame_status status = remember(stack, &stack->cache, key, first);
    if (stack->cache.entry_count <= entries)
        stack->lines.noted_to = 0; /* the cache may have started afresh, which voids the guesses */
    return status;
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

static flame_status push_tidied(text_stack *stack, flame_frame frame, spelling how)
{
    TRY(flm_tidier_push(&stack->tidier, frame, &how, stack->in->ctx, &stack->frames));
    return flm_input_check_depth(stack->in, stack->frames.count);
}

/* Puts all that bears on a symbol's frames into one text. */
static flame_status describe_symbol(text_stack *stack, const flame_frame *frame, spelling how)
{
    uint32_t choices =
        (how.jvm ? 1U : 0U) | (how.unquoted ? 2U : 0U) | (how.qualifier.len ? 4U : 0U);
    const uint32_t traits[] = {(uint32_t)frame->name.len,
                               frame->kind << 16 | frame->flags << 8 | choices};
    byte_buffer *text = &stack->symbol;
    size_t len = sizeof traits + frame->name.len + frame->module.len;
    TRY(VECTOR_RESERVE(stack->in->ctx, text, len));
    text->count = len;
    memcpy(text->items, traits, sizeof traits);
    memcpy(text->items + sizeof traits, frame->name.data, frame->name.len);
    if (frame->module.len)
        memcpy(text->items + len - frame->module.len, frame->module.data, frame->module.len);
    return FLAME_OK;
}

flame_status flm_stack_push_symbol(text_stack *stack, flame_frame frame, spelling how)
{
    if (frame.address || frame.build_id.len || frame.file.len || frame.line || how.suffix.len)
        return push_tidied(stack, frame, how);

    /* Lines that are new mostly name a function that is not. */
    TRY(describe_symbol(stack, &frame, how));
    flame_str text = flm_buffer_str(&stack->symbol);
    cache_key key = {text, flm_hash_whole(text), 0};
    if (push_if_known(stack, &stack->symbols, key))
        return FLAME_OK;
    size_t first = stack->frames.count;
    TRY(push_tidied(stack, frame, how));
    return remember(stack, &stack->symbols, key, first);
}

static flame_status find_node(text_stack *stack, flame_node_id *out)
{
    size_t depth = stack->frames.count;
    stack->frames.count = 0;
    TRY(flm_input_check_depth(stack->in, depth));
    return flm_tree_descend_stack(stack->tree, FLAME_ROOT, stack->frames.items, depth,
                                  FLAME_LEAF_FIRST, out);
}

/* Whether adding can wait: it must draw no message, and under a budget its order matters. */
static bool can_wait(const flame_tree *tree, uint32_t metric, decimal weight)
{
    return !tree->budget && !weight.rounded && weight.decimals == tree->metrics[metric].decimals &&
           flm_magnitude(weight.value) <= INT64_MAX / 2 / MAX_WALKS &&
           flm_tree_has_room(tree, metric, INT64_MAX / 2);
}

static flame_status enqueue(text_stack *stack, const decimal weights[2])
{
    stack_queue *queue = &stack->queue;
    size_t depth = stack->frames.count;
    stack->frames.count = 0;
    TRY(flm_input_check_depth(stack->in, depth));
    TRY(VECTOR_RESERVE(stack->in->ctx, &queue->frames, queue->frames.count + depth));
    for (size_t i = 0; i < depth; i++)
        queue->frames.items[queue->frames.count + i] = stack->frames.items[depth - 1 - i];
    queue->frames.count += depth;
    return flm_queue_end_stack(queue, weights, &stack->context);
}

flame_status flm_stack_add(text_stack *stack, uint32_t metric, decimal weight)
{
    const decimal weights[] = {weight, {.value = 1}};
    stack->queue.weight_count = stack->counts_samples ? 2 : 1;
    if (UNLIKELY(stack->tree->gate) && flm_tree_refuses(stack->tree, stack->context)) {
        stack->frames.count = 0;
        return FLAME_OK;
    }
    if (metric == 0 && can_wait(stack->tree, metric, weight))
        return enqueue(stack, weights);
    flame_node_id node;
    TRY(flm_stack_flush(stack));
    TRY(find_node(stack, &node));
    return flm_add_sample(stack->in, stack->tree, node, stack->context, metric, weights,
                          stack->queue.weight_count);
}

flame_status flm_stack_flush(text_stack *stack)
{
    return flm_queue_flush(&stack->queue);
}
