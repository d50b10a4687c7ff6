/* Diffs from within. */
#ifndef FLM_OPS_DIFF_H
#define FLM_OPS_DIFF_H

#include "tree/tree.h"

extern const flame_plugin flm_diff_options;

/*
 * As flame_tree_diff(), with `flm_diff_options` among the tables of `args`, but `*after` itself
 * becomes the diff, or is replaced by it. The caller frees `*after` whatever the outcome.
 */
flame_status flm_diff_in_place(const flame_tree *before, flame_tree **after, const flame_args *args,
                               flame_error *err);

#endif
