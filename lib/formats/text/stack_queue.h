/* Stacks that wait to be added to a tree together. */
#ifndef FLM_TEXT_STACK_QUEUE_H
#define FLM_TEXT_STACK_QUEUE_H

#include "reader_tools/weights.h"
#include "tree/walks.h"

typedef struct queued_stack {
    size_t end; /* of its frames */
    uint64_t line;
    decimal weights[2];
    sample_context context; /* set only if the tree keeps samples */
} queued_stack;

/* Start with the first three fields set. Flush it before any message, to keep them in order. */
typedef struct stack_queue {
    flame_input *in;
    flame_tree *tree;
    uint32_t weight_count;
    VECTOR(flame_frame_id) frames; /* root first; append the next stack's, then end it */
    queued_stack stacks[MAX_WALKS];
    size_t count;
} stack_queue;

/* The number of frames that the next stack has so far. */
static inline size_t flm_queue_depth(const stack_queue *queue)
{
    return queue->frames.count - (queue->count ? queue->stacks[queue->count - 1].end : 0);
}

flame_status flm_queue_end_stack(stack_queue *queue, const decimal weights[2],
                                 const sample_context *context);
flame_status flm_queue_flush(stack_queue *queue);

#endif
