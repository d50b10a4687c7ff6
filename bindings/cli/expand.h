/* Copying a tree's stacks with each frame replaced by a chain of frames. */
#ifndef CLI_EXPAND_H
#define CLI_EXPAND_H

#include <libflame/flame.h>

/* Frames of the new tree, the innermost first. */
typedef struct chain {
    flame_frame_id *frames;
    size_t count;
} chain;

/* `chains` has one entry for each frame of `tree`. Weights and time order are kept. */
flame_status expand_stacks(const flame_tree *tree, const chain *chains, flame_tree *into);

/* One cell of the node table. */
int64_t node_cell(const flame_tree *tree, int32_t column, uint32_t metric, flame_node_id node);

#endif
