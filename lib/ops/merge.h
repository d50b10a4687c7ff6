/* Merges and diffs, for the rest of the library. */
#ifndef FLM_OPS_MERGE_H
#define FLM_OPS_MERGE_H

#include "tree/tree.h"

typedef enum {
    MERGE_SUM,
    MERGE_RUN,     /* add, and also keep `src` apart as the next run */
    MERGE_BASELINE /* `src` becomes the before side of the metrics that it shares with `dst` */
} merge_mode;

/* All zero is the default. */
typedef struct merge_request {
    merge_mode mode;
    const char *metric; /* merge only this metric of `src` */
    const char *under;  /* a root frame to put `src` below */
} merge_request;

extern const flame_plugin flm_merge_options;

/* As flame_tree_merge(). */
flame_status flm_tree_merge(flame_tree *dst, const flame_tree *src, merge_request request,
                            flame_error *err);

/* Replaces a tree of repeated runs if some have no weight at all, with one that lacks those. */
flame_status flm_drop_empty_runs(flame_tree **tree);

/* ---- Deciding which metric of one tree goes into which of another, and at what scale ---- */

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

/* ---- Diffs ---- */

extern const flame_plugin flm_diff_options;

/* Checks "before" and "after", and gives the FLAME_KEEP_ bits that they depend on. */
flame_status flm_diff_selects(const flame_context *ctx, const flame_args *args, uint32_t *keeps,
                              flame_error *err);

/* As flame_tree_diff(), with `flm_diff_options` among the tables of `args`. */
flame_status flm_tree_diff(const flame_tree *before, const flame_tree *after,
                           const flame_args *args, uint32_t keeps, flame_tree **out,
                           flame_error *err);

/*
 * The same for sides that are not selected from, in less memory: `*after` itself
 * becomes the diff, or is replaced by it. The caller frees `*after` whatever the outcome.
 */
flame_status flm_diff_in_place(const flame_tree *before, flame_tree **after, const flame_args *args,
                               flame_error *err);

/* Copies a diff with one name for those that differ only by a pid or the folder of a checkout.
 * Leaves `*out` NULL if it has none. The frames from `first_of_before` on came with that side. */
flame_status flm_unify_names(const flame_tree *diff, flame_frame_id first_of_before,
                             bool of_one_checkout, flame_tree **out);

/* For a new diff, whose nodes from `first_new` on came with the before side. It replaces the tree
 * if two roots stand for one program, and leaves a note on that, or on sides that have little
 * alike. */
flame_status flm_reconcile_sides(flame_tree **diff, flame_node_id first_new, bool is_selection);

#endif
