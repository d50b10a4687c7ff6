/* Deciding which metric of one tree goes into which of another, and at what scale. */
#ifndef FLM_OPS_PAIRING_H
#define FLM_OPS_PAIRING_H

#include "ops/merge.h"

/* A plain metric of `src` and its companions, and the form that they take in `dst`. */
typedef struct metric_pair {
    const tree_metric *source;
    const char *name;     /* in `dst` */
    const char *new_unit; /* a static string, or NULL if the unit in `dst` stays */
    uint32_t decimals;
    int64_t dst_factor, src_factor;
} metric_pair;

typedef VECTOR(metric_pair) metric_pairs;

/* Changes neither tree. Free `pairs` with the context of `dst`, whatever the outcome. */
flame_status flm_pair_metrics(const flame_tree *dst, const flame_tree *src, merge_request request,
                              metric_pairs *pairs, flame_error *err);

#endif
