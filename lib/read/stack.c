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

bool flm_stack_next_line(text_stack *stack, flame_str *line)
{
    while (flm_input_line(stack->in, line)) {
        size_t depth = stack->frames.count;
        if (depth == 0 || line->len == 0)
            return true;
        const cached_line *known = flm_cache_find(&stack->cache, *line, stack->variant);
        /* Growing the stack, which may fail, is left to the slow path. */
        if (!known || depth + known->count > stack->frames.capacity)
            return true;
        for (size_t i = 0; i < known->count; i++)
            stack->frames.items[depth + i] = known->frames[i];
        stack->frames.count = depth + known->count;
    }
    return false;
}

flame_status flm_stack_remember(text_stack *stack, flame_str line, size_t first)
{
    /* A leaf's address may be any instruction's, so its line would only crowd the cache. */
    if (first == 0)
        return FLAME_OK;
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
