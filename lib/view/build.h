/* The steps that make a view. */
#ifndef FLM_VIEW_BUILD_H
#define FLM_VIEW_BUILD_H

#include "view/view.h"

/* Sets `shape`: the tree itself, or a tree of the same frames in which equal names are merged. */
flame_status flm_view_merge_names(flame_view *view, const view_request *request);

/* Fills the per-node totals and widths. */
flame_status flm_view_sum(flame_view *view, const view_request *request);

/* Chooses, orders and places the rows. */
flame_status flm_view_lay_out(flame_view *view, const view_request *request);

#endif
