/*
 * The way into the tree for formats whose samples are not in the order of time. For a tree in time
 * order they wait here and are sorted; for any other they go straight in.
 */
#ifndef FLM_READER_TOOLS_SAMPLE_SORTER_H
#define FLM_READER_TOOLS_SAMPLE_SORTER_H

#include "reader_tools/weights.h"

typedef struct stack_sample {
    sample_context context;
    uint64_t stack; /* as `place` understands it */
    uint32_t metric;
    decimal weight;
} stack_sample;

/* Set all but the last field. */
typedef struct sample_sorter {
    flame_input *in;
    flame_tree *tree;
    flame_status (*place)(void *user, uint64_t stack, flame_node_id *out);
    void *user;
    VECTOR(stack_sample) waiting;
} sample_sorter;

flame_status flm_sorter_add(sample_sorter *self, stack_sample sample);

/* Call it before the stacks that were given lose their meaning. */
flame_status flm_sorter_flush(sample_sorter *self);

/* The node for weight that has no stack. */
flame_status flm_place_stackless(flame_tree *tree, flame_node_id *out);

#endif
