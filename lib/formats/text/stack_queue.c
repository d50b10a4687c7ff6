#include "formats/text/stack_queue.h"

flame_status flm_queue_end_stack(stack_queue *queue, const decimal weights[2],
                                 const sample_context *context)
{
    queued_stack *stack = &queue->stacks[queue->count++];
    stack->end = queue->frames.count;
    stack->line = queue->in->line;
    memcpy(stack->weights, weights, sizeof stack->weights);
    if (queue->tree->keeps)
        stack->context = *context;
    return queue->count == MAX_WALKS ? flm_queue_flush(queue) : FLAME_OK;
}

flame_status flm_queue_flush(stack_queue *queue)
{
    stack_walk walks[MAX_WALKS];
    size_t count = queue->count;
    for (size_t i = 0, start = 0; i < count; start = queue->stacks[i++].end) {
        size_t depth = queue->stacks[i].end - start;
        walks[i] = (stack_walk){depth ? queue->frames.items + start : NULL, depth, FLAME_ROOT};
    }
    queue->count = queue->frames.count = 0;
    flm_tree_advance_walks(queue->tree, walks, count);

    for (size_t i = 0; i < count && queue->weight_count > 1; i++)
        flm_prefetch_self(queue->tree, walks[i].node, 1);

    uint64_t line = queue->in->line;
    for (size_t i = 0; i < count; i++) {
        flame_node_id leaf;
        queue->in->line = queue->stacks[i].line;
        TRY(flm_tree_descend_stack(queue->tree, walks[i].node, walks[i].frames, walks[i].depth, 0,
                                   &leaf));
        if (queue->tree->keeps) {
            TRY(flm_add_sample(queue->in, queue->tree, leaf, queue->stacks[i].context, 0,
                               queue->stacks[i].weights, queue->weight_count));
            continue;
        }
        for (uint32_t metric = 0; metric < queue->weight_count; metric++)
            TRY(flm_add_weight(queue->in, queue->tree, leaf, metric,
                               queue->stacks[i].weights[metric]));
    }
    queue->in->line = line;
    return FLAME_OK;
}
