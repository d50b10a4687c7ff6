/* Reading many pprof profiles into one tree. */
#ifndef FLM_PPROF_READ_H
#define FLM_PPROF_READ_H

#include "io/input.h"
#include "tree/tree.h"

/*
 * If `into` has exactly the profile's metrics, or the one that `metric` chooses, adds its samples
 * and metadata as a merge would, and sets `*appended`. Otherwise it consumes nothing and leaves
 * `into` alone. After a failure `into` is fit only to be freed.
 */
flame_status flm_pprof_append(const flame_args *args, flame_input *in, const char *metric,
                              flame_tree *into, bool *appended, flame_error *err);

#endif
