/* Comparing metrics, and changing their scale together with their companions. */
#ifndef FLM_TREE_METRICS_H
#define FLM_TREE_METRICS_H

#include "tree/tree.h"

/* Whether every column of this name can be multiplied by `factor`. */
bool flm_metric_can_scale(const flame_tree *tree, const char *name, int64_t factor);

/* Multiplies them, after that check. `unit` is a static string, or NULL to keep it. */
void flm_metric_scale(flame_tree *tree, const char *name, int64_t factor, uint32_t decimals,
                      const char *unit);

/* Changes every weight of one column. A node that is made of samples stays their sum. */
typedef int64_t (*weight_fn)(const void *user, int64_t value);
void flm_column_map(flame_tree *tree, uint32_t column, weight_fn map, const void *user);

/* Works out the total anew, and raises the magnitude if the nodes now pass it. */
void flm_column_recount(flame_tree *tree, uint32_t column);

/* Swaps a plain metric with the first, in a tree that has no repeated runs. */
void flm_metric_make_default(flame_tree *tree, uint32_t metric);

/* Rounds that many decimals off. */
void flm_metric_drop_decimals(flame_tree *tree, const char *name, uint32_t count);

/*
 * Whether `sum` has just the columns of `tree`, in the same order; their decimals may differ. With
 * a `choice`, which is a value of "metric", only that metric of `tree` and its companions count.
 */
bool flm_has_same_metrics(const flame_tree *sum, const flame_tree *tree, const char *choice);

/* Lists the plain metrics for a message, as in "cpu (nanoseconds), samples". */
typedef struct metric_list {
    char text[128];
} metric_list;
metric_list flm_list_metrics(const flame_tree *tree);

#endif
