/* Many look-ups at once. Each pass starts the loads that the next one needs, so in a tree that has
 * outgrown the cache they overlap. The results are those of the single calls. */
#ifndef FLM_TREE_BATCH_H
#define FLM_TREE_BATCH_H

#include "tree/tree.h"

/* The most that one call takes. */
enum { BATCH_SIZE = 64 };

flame_status flm_tree_intern_strings(flame_tree *tree, const flame_str *texts, size_t count,
                                     string_id *out);
flame_status flm_tree_intern_frames(flame_tree *tree, const tree_frame *frames, size_t count,
                                    flame_frame_id *out);

/* A stack on its way down from `node`. The next step is to `frames[depth - 1]`. */
typedef struct stack_descent {
    flame_node_id node;
    const flame_frame_id *frames; /* leaf first */
    size_t depth;
} stack_descent;

/* Leaves each `node` at its stack's end. New nodes come in no set order, so this suits neither time
 * order nor a budget. */
flame_status flm_tree_descend_stacks(flame_tree *tree, stack_descent *stacks, size_t count);

#endif
