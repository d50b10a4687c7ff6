/* The steps that make a view. */
#ifndef FLM_VIEW_BUILD_H
#define FLM_VIEW_BUILD_H

#include "view/view.h"

/* Sets `shape`: the tree itself, or a tree of the same frames in which equal names are merged. */
flame_status flm_view_merge_names(flame_view *view, const view_request *request);

/* Fills the per-node totals and widths. */
flame_status flm_view_sum(flame_view *view, const view_request *request);

typedef struct layout_item {
    flame_node_id node;
    uint32_t rows; /* that its subtree takes, 0 if it is not shown; later its own row's index */
} layout_item;

/* Orders indexes into `items` by name or by weight. */
flame_status flm_sort_siblings(const flame_view *view, view_sort sort, const layout_item *items,
                               uint32_t *siblings, size_t count);

/* Chooses, orders and places the rows. */
flame_status flm_view_lay_out(flame_view *view, const view_request *request);

#endif
