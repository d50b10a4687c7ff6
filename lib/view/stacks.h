/* Figures on a tree's stacks that need no view. */
#ifndef FLM_VIEW_STACKS_H
#define FLM_VIEW_STACKS_H

#include "tree/tree.h"

/* The depth of each node, 0 for the root; NULL without memory. */
uint32_t *flm_node_depths(const flame_tree *tree);
void flm_free_node_depths(const flame_tree *tree, uint32_t *depths);

typedef struct stack_census {
    uint64_t stacks; /* nodes with self weight in any metric */
    uint64_t frames; /* their depths, added up */
    uint32_t max_depth;
} stack_census;

flame_status flm_count_stacks(const flame_tree *tree, stack_census *out);

/* The greatest common divisor of `divisor` and every weight in a column. */
uint64_t flm_column_divisor(const flame_tree *tree, uint32_t column, uint64_t divisor);

#endif
