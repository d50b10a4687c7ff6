/* A flame chart: the calls of each thread, on a real time axis. */
#ifndef FLM_VIEW_CHART_H
#define FLM_VIEW_CHART_H

#include "tree/samples.h"
#include "view/view.h"

typedef struct chart_lane {
    flame_labels_id labels; /* of its first sample */
    uint32_t first_row, depth;
} chart_lane;

/* Places and widths are in nanoseconds from the start. Row 0 is the root, and has no lane. */
typedef struct time_chart {
    const flame_context *ctx;
    VECTOR(flame_row) rows; /* lane after lane, each in pre-order */
    VECTOR(chart_lane) lanes;
    size_t omitted, omitted_lanes;
    bool has_untimed, is_coarse;
} time_chart;

/* Fails for a tree that has neither times nor an order. */
flame_status flm_require_time(const flame_tree *tree, flame_error *err);

/*
 * It has no rows if no sample of the metric has a time. With `may_coarsen`, `min_share` is raised
 * if the rows would be too many. Free it even if this fails.
 */
flame_status flm_chart_new(const flame_tree *tree, uint32_t metric, double min_share,
                           bool may_coarsen, time_chart *out);
void flm_chart_free(time_chart *chart);

#endif
