/* The internal layout of a view. */
#ifndef FLM_VIEW_VIEW_H
#define FLM_VIEW_VIEW_H

#include "tree/tree.h"

/* In the order of the options' choices. */
typedef enum { SORT_AUTO, SORT_NAME, SORT_WEIGHT, SORT_TIME } view_sort;
typedef enum { WIDTH_FROM_BOTH, WIDTH_FROM_AFTER, WIDTH_FROM_BEFORE } view_width;

/* All zero is the default. */
typedef struct view_request {
    const char *metric;
    view_sort sort;
    view_width width_from;
    double min_share;  /* rows narrower than this part of the root, from 0 to 1, are left out */
    bool by_place;     /* anonymous functions stay apart, as in reports */
    double base_scale; /* if not 0, it overrules `normalize` */
    bool normalize;
    bool may_normalize; /* the user has not said, so the tree decides */
    /*
     * For formats that store a tree: one row for each node that has weight in any metric at or
     * below it, frames compared whole, in an order that does not depend on ids. Not for
     * SORT_NAME or SORT_WEIGHT on a tree in time order, which must merge nodes.
     */
    bool lossless;
} view_request;

typedef struct view_entry {
    int64_t x;
    flame_node_id node; /* of `shape` */
    uint32_t parent, end, depth;
} view_entry;

struct flame_view {
    const flame_tree *tree;
    uint32_t metric, baseline; /* columns of `tree`, or FLAME_NONE */
    /* Multiply "before" by this to compare it with "after": it evens out the totals under
     * "normalize", else the number of runs, else it is 1. */
    double base_scale;
    size_t count;
    uint32_t max_depth;
    size_t omitted; /* nodes with weight that `min_share` left out */

    view_entry *entries;
    const flame_tree *shape; /* `tree` itself, unless nodes had to be merged */
    flame_tree *merged;
    uint32_t shape_metric, shape_baseline;
    flame_frame_id *merged_frames;          /* per node of `merged`: the frame that stands for it */
    int64_t *totals, *base_totals, *widths; /* per node of `shape`; widths may be totals */
    flame_frame_id *row_frames;             /* NULL unless flm_view_list_frames() was called */
};

extern const flame_plugin flm_view_options;

/* Single options of a view, for a plug-in that cannot honour them all. */
#define METRIC_OPTION                                                                              \
    STRING_OPTION("metric", NULL, "The metric to use, by name or unit (default: the first)")
#define SORT_OPTION                                                                                \
    CHOICE_OPTION("sort", "auto", "auto|name|weight|time",                                         \
                  "Order of siblings; auto is by time if the tree keeps it, else by name")
#define WIDTH_FROM_OPTION                                                                          \
    CHOICE_OPTION("width-from", "both", "both|after|before",                                       \
                  "The side of a diff that sets widths; both shows removed and added code")
#define NORMALIZE_OPTION                                                                           \
    BOOL_OPTION(                                                                                   \
        "normalize",                                                                               \
        "Scale a diff's before side to the after total, as it is for parts of one profile")

/* Metadata. Parts of one profile differ in size by their nature, so it is "share" in their diff. */
#define COMPARE_BY_KEY "compare-by"
bool flm_normalizes(const flame_tree *tree, view_request request);

/* Metadata: a sentence that a reader of the diff should see. */
#define NOTE_KEY "note"

/* What the user asked for; options that `args` lacks get their defaults. */
view_request flm_view_request(const flame_args *args);

/* The `prepare` hook of a plug-in that has the option "sort". */
flame_status flm_prepare_sort(void *user, const flame_context *ctx, const flame_args *args,
                              uint64_t *needs, flame_error *err);
flame_status flm_view_new(const flame_tree *tree, view_request request, flame_view **out,
                          flame_error *err);

/* A view's `base_scale`, for a plain metric. */
double flm_base_scale(const flame_tree *tree, uint32_t metric, bool normalize);

/*
 * Sets `functions[f]`, for every frame, to the first frame by content that has its name and mark.
 * With `by_place`, anonymous functions must also have the same place.
 */
flame_status flm_group_by_name(const flame_tree *tree, bool by_place, flame_frame_id *functions);

/* A frame as folded text spells it, and the byte that follows it there, or 0. */
typedef struct spelled_frame {
    flame_frame_id frame;
    char follower;
} spelled_frame;

int flm_compare_spelled(const flame_tree *tree, spelled_frame a, spelled_frame b);

/* Eight of those bytes from `at` on, as a number that orders frames which agree before them. */
uint64_t flm_spelled_key(const flame_tree *tree, spelled_frame spelled, size_t at);

static inline flame_row flm_view_row(const flame_view *view, size_t index)
{
    const view_entry *entry = &view->entries[index];
    flame_node_id node = entry->node;
    bool is_diff = view->base_totals != NULL;
    return (flame_row){
        .size = sizeof(flame_row),
        .x = entry->x,
        .width = view->widths[node],
        .self = flm_tree_self(view->shape, node, view->shape_metric),
        .total = view->totals[node],
        .base_self = is_diff ? flm_tree_self(view->shape, node, view->shape_baseline) : 0,
        .base_total = is_diff ? view->base_totals[node] : 0,
        .parent = entry->parent,
        .end = entry->end,
        .depth = entry->depth,
        .frame = view->merged ? view->merged_frames[node] : view->shape->nodes[node].frame,
    };
}

/* For one who goes through all rows again and again: finding a row's frame misses the cache. */
flame_status flm_view_list_frames(flame_view *view);

static inline flame_frame_id flm_view_frame(const flame_view *view, size_t index)
{
    return view->row_frames ? view->row_frames[index] : flm_view_row(view, index).frame;
}

/* A weight of a diff's before side as it compares with the after side, to a few more decimals. */
decimal flm_comparable_before(const flame_view *view, int64_t before);

/* The tree's node behind a row of a lossless view. */
static inline flame_node_id flm_view_node(const flame_view *view, size_t index)
{
    return view->entries[index].node;
}

#endif
