#include "read/stack.h"

#include "read/words.h"

text_stack flm_stack(const flame_args *args, flame_input *in, flame_tree *tree)
{
    return (text_stack){.in = in, .tree = tree, .tidier = flm_tidier(args, tree), .lines.in = in};
}

void flm_stack_free(text_stack *stack)
{
    flm_tidier_free(&stack->tidier);
    VECTOR_FREE(stack->in->ctx, &stack->frames);
    VECTOR_FREE(stack->in->ctx, &stack->symbol);
    flm_cache_free(stack->in->ctx, &stack->cache);
}

/* Stacks differ mostly near the leaf, so runs of lines are counted off from the root. */
enum { RUN_LINES = 8, MISSES_PER_RUN = 4, BATCH_TEXTS = 24 };

/* A variant of its own, for the texts of describe_symbol(). */
enum { VARIANT_SYMBOL = UINT8_MAX };

/* Growing the stack, which may fail, is left to the slow path. */
static inline bool push_if_known(text_stack *stack, const cache_entry *candidate, cache_key key)
{
    size_t count = candidate->count;
    if (!flm_cache_matches(candidate, key) || stack->frames.count + count > stack->frames.capacity)
        return false;
    flame_frame_id *top = stack->frames.items + stack->frames.count;
    if (count == 1)
        *top = candidate->frames[0];
    else if (count == RUN_LINES)
        memcpy(top, candidate->frames, RUN_LINES * sizeof *top);
    else
        memcpy(top, candidate->frames, count * sizeof *top);
    stack->frames.count += count;
    return true;
}

/* Texts that are looked up together: first single lines, then runs. */
typedef struct text_batch {
    size_t count;
    cache_key keys[BATCH_TEXTS];
    const cache_entry *candidates[BATCH_TEXTS];
} text_batch;

static inline void add_to_batch(const text_stack *stack, text_batch *batch, size_t first,
                                size_t end)
{
    uint64_t hash = 0;
    for (size_t i = first; i < end; i++)
        hash = flm_hash_line(hash, flm_window_text(&stack->lines, i, i + 1));
    cache_key key = flm_cache_key(flm_window_text(&stack->lines, first, end), hash, stack->variant);
    flm_cache_announce(&stack->cache, key);
    batch->keys[batch->count++] = key;
}

/* Takes up to so many lines and then runs, while the cache knows them. Returns how many it knew. */
static size_t take_batch(text_stack *stack, text_batch *batch, size_t singles, size_t runs)
{
    size_t at = stack->lines.next, known = 0;
    for (batch->count = 0; batch->count < singles; at++)
        add_to_batch(stack, batch, at, at + 1);
    for (; batch->count < singles + runs; at += RUN_LINES)
        add_to_batch(stack, batch, at, at + RUN_LINES);
    for (size_t i = 0; i < batch->count; i++)
        batch->candidates[i] = flm_cache_candidate(&stack->cache, batch->keys[i]);
    while (known < batch->count &&
           push_if_known(stack, batch->candidates[known], batch->keys[known]))
        flm_window_skip(&stack->lines, known++ < singles ? 1 : RUN_LINES);
    return known;
}

/* Takes an unknown run line by line. Caching only every few of them keeps most rare ones out. */
static bool learn_run(text_stack *stack, cache_key run)
{
    text_batch batch;
    size_t first = stack->frames.count;
    if (take_batch(stack, &batch, RUN_LINES, 0) < RUN_LINES)
        return false;
    if (++stack->missed_runs % MISSES_PER_RUN == 0 &&
        flm_stack_remember(stack, run, first) != FLAME_OK)
        flame_input_fail(stack->in, FLAME_ERR_MEMORY, NULL);
    return true;
}

/* Guesses where the frames end: at the first line that starts otherwise than the next. */
static size_t find_end_of_frames(const line_window *lines)
{
    const char *bytes = lines->bytes.data;
    size_t end = lines->next;
    while (end < lines->count && bytes[lines->starts[end]] == bytes[lines->starts[lines->next]])
        end++;
    return end;
}

static void take_known_frames(text_stack *stack)
{
    line_window *lines = &stack->lines;
    size_t end = find_end_of_frames(lines);
    bool sees_root = end < lines->count; /* else the runs would be none that come again */
    if (end > lines->next && flm_all_digits(flm_str_trim(flm_window_text(lines, end - 1, end))))
        end--; /* a count, indented as frames are */
    while (lines->next < end) {
        text_batch batch;
        size_t left = end - lines->next;
        size_t singles = sees_root ? left % RUN_LINES : flm_min_size(left, BATCH_TEXTS);
        size_t runs = flm_min_size((left - singles) / RUN_LINES, BATCH_TEXTS - singles);
        size_t known = take_batch(stack, &batch, singles, runs);
        if (known < singles || (known < batch.count && !learn_run(stack, batch.keys[known])))
            return;
    }
}

bool flm_stack_next_line(text_stack *stack, flame_str *line)
{
    if (stack->cache.entry_count)
        take_known_frames(stack);
    return stack->in->status == FLAME_OK && flm_window_line(&stack->lines, line);
}

flame_status flm_stack_remember(text_stack *stack, cache_key key, size_t first)
{
    return flm_cache_store(stack->in->ctx, &stack->cache, key, stack->frames.items + first,
                           stack->frames.count - first);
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
    if (frame.address || frame.file.len || frame.line || how.suffix.len)
        return push_tidied(stack, frame, how);

    /* Lines that are new mostly name a function that is not. */
    TRY(describe_symbol(stack, &frame, how));
    flame_str text = flm_buffer_str(&stack->symbol);
    cache_key key = flm_cache_key(text, flm_hash(text.data, text.len, 0), VARIANT_SYMBOL);
    if (stack->cache.entry_count &&
        push_if_known(stack, flm_cache_candidate(&stack->cache, key), key))
        return FLAME_OK;
    size_t first = stack->frames.count;
    TRY(push_tidied(stack, frame, how));
    return flm_stack_remember(stack, key, first);
}

flame_status flm_stack_finish(text_stack *stack, flame_node_id *out)
{
    size_t depth = stack->frames.count;
    stack->frames.count = 0;
    TRY(flm_input_check_depth(stack->in, depth));
    return flm_tree_descend_stack(stack->tree, FLAME_ROOT, stack->frames.items, depth,
                                  FLAME_LEAF_FIRST, out);
}
