/* Reversing stacks, for emitters that offer it themselves. */
#ifndef FLM_OPS_REVERSE_H
#define FLM_OPS_REVERSE_H

#include "tree/tree.h"

/* What the transform "reverse" makes of `tree`. Release it with flame_tree_free(). */
flame_status flm_tree_reversed(const flame_tree *tree, flame_tree **out);

#endif
