/* Telling whether the weights of an input line up with those of a sum. */
#ifndef FLM_READ_SAME_METRICS_H
#define FLM_READ_SAME_METRICS_H

#include "tree/tree.h"

/*
 * Whether `sum` has just the columns of `tree`, in the same order; their decimals may differ. With
 * a `choice`, which is a value of "metric", only that metric of `tree` and its companions count.
 */
bool flm_has_same_metrics(const flame_tree *sum, const flame_tree *tree, const char *choice);

#endif
