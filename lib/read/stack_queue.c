#include "read/stack_queue.h"

/* Then each stack has to be added whole before the next is begun. */
static bool order_matters(const flame_tree *tree)
{
    return tree->time_ordered || tree->budget;
}

flame_status flm_queue_end_stack(stack_queue *queue, const decimal weights[2])
{
    flame_frame_id *frames = queue->frames.items;
    size_t end = queue->frames.count;
    for (size_t low = end - flm_queue_depth(queue), high = end; low + 1 < high; low++, high--) {
        flame_frame_id outer = frames[low];
        frames[low] = frames[high - 1];
        frames[high - 1] = outer;
    }
    queue->stacks[queue->count++] = (queued_stack){end, queue->in->line, {weights[0], weights[1]}};
    return queue->count == BATCH_SIZE || order_matters(queue->tree) ? flm_queue_flush(queue)
                                                                    : FLAME_OK;
}

flame_status flm_queue_flush(stack_queue *queue)
{
    stack_descent stacks[BATCH_SIZE];
    size_t count = queue->count;
    for (size_t i = 0, start = 0; i < count; start = queue->stacks[i++].end) {
        size_t depth = queue->stacks[i].end - start;
        stacks[i] = (stack_descent){FLAME_ROOT, depth ? queue->frames.items + start : NULL, depth};
    }
    queue->count = queue->frames.count = 0;
    TRY(count == 1 ? flm_tree_descend_stack(queue->tree, FLAME_ROOT, stacks->frames, stacks->depth,
                                            FLAME_LEAF_FIRST, &stacks->node)
                   : flm_tree_descend_stacks(queue->tree, stacks, count));

    uint64_t line = queue->in->line;
    for (size_t i = 0; i < count; i++) {
        queue->in->line = queue->stacks[i].line;
        for (uint32_t metric = 0; metric < queue->weight_count; metric++)
            TRY(flm_add_weight(queue->in, queue->tree, stacks[i].node, metric,
                               queue->stacks[i].weights[metric]));
    }
    queue->in->line = line;
    return FLAME_OK;
}
