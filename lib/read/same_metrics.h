/* Telling whether the weights of one input line up with those of another. */
#ifndef FLM_READ_SAME_METRICS_H
#define FLM_READ_SAME_METRICS_H

#include "tree/tree.h"

/* Whether two trees have the same columns in the same order. Their decimals may differ. */
static inline bool flm_have_same_metrics(const flame_tree *a, const flame_tree *b)
{
    bool same = a->metric_count == b->metric_count;
    for (uint32_t i = 0; same && i < a->metric_count; i++) {
        const tree_metric *x = &a->metrics[i];
        const tree_metric *y = &b->metrics[i];
        same = strcmp(x->name, y->name) == 0 && strcmp(x->unit, y->unit) == 0 &&
               x->flags == y->flags && x->run == y->run;
    }
    return same;
}

#endif
