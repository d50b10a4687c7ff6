/* Walking several stacks down a tree together, so that their waits for memory overlap. */
#ifndef FLM_TREE_WALKS_H
#define FLM_TREE_WALKS_H

#include "tree/tree.h"

enum { MAX_WALKS = 32 };

/* A stack on its way down: it has reached `node`, and has `depth` frames to go, root first. */
typedef struct stack_walk {
    const flame_frame_id *frames;
    size_t depth;
    flame_node_id node;
} stack_walk;

/* Advances each walk for as long as its nodes are quick to find. Finish each, in order, with
 * flm_tree_descend_stack(). It pays on trees that outgrow the processor's cache. */
void flm_tree_advance_walks(const flame_tree *tree, stack_walk *walks, size_t count);

#endif
