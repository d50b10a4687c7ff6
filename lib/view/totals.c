/* Summing weights and widths up the tree. */
#include "view/build.h"

static void accumulate(const flame_tree *shape, int64_t *values)
{
    for (flame_node_id node = shape->node_count - 1; node != FLAME_ROOT; node--)
        values[shape->nodes[node].parent] += values[node];
}

static flame_status sum_metric(const flame_tree *shape, uint32_t metric, int64_t **out)
{
    int64_t *totals = *out = flm_alloc(flm_tree_ctx(shape), shape->node_count, sizeof *totals);
    if (!totals)
        return FLAME_ERR_MEMORY;
    for (flame_node_id node = 0; node < shape->node_count; node++)
        totals[node] = flm_tree_self(shape, node, metric);
    accumulate(shape, totals);
    return FLAME_OK;
}

static uint64_t magnitude_of(const flame_view *view, uint32_t metric)
{
    return metric == FLAME_NONE ? 0 : view->tree->metrics[metric].magnitude;
}

/*
 * Widths are stored weights, unless a scaled or huge baseline needs a unit of its own: then this
 * many of it make up one stored unit, a power of two that uses the range well.
 */
static double width_unit(const flame_view *view)
{
    double most = (double)magnitude_of(view, view->metric) +
                  (double)magnitude_of(view, view->baseline) * view->base_scale;
    if (view->baseline == FLAME_NONE || (view->base_scale == 1 && most < 0x1p62))
        return 0;
    double unit = 0x1p30;
    while (most * unit > 0x1p60)
        unit /= 2;
    return unit;
}

static void set_own_widths(const flame_view *view, view_width from)
{
    const flame_tree *shape = view->shape;
    bool is_diff = view->baseline != FLAME_NONE;
    bool uses_after = !is_diff || from != WIDTH_FROM_BEFORE;
    bool uses_before = is_diff && from != WIDTH_FROM_AFTER;
    double unit = width_unit(view);
    for (flame_node_id node = 0; node < shape->node_count; node++) {
        uint64_t after =
            uses_after ? flm_magnitude(flm_tree_self(shape, node, view->shape_metric)) : 0;
        uint64_t before =
            uses_before ? flm_magnitude(flm_tree_self(shape, node, view->shape_baseline)) : 0;
        if (unit != 0 && (after || before)) {
            after = (uint64_t)((double)after * unit);
            before = (uint64_t)((double)before * view->base_scale * unit);
            after += after == 0 && before == 0;
        }
        view->widths[node] = (int64_t)(after > before ? after : before);
    }
}

flame_status flm_view_sum(flame_view *view, const view_request *request)
{
    const flame_tree *shape = view->shape;
    TRY(sum_metric(shape, view->shape_metric, &view->totals));
    bool never_negative = (uint64_t)view->totals[FLAME_ROOT] == magnitude_of(view, view->metric);
    if (view->baseline == FLAME_NONE && never_negative) {
        view->widths = view->totals;
        return FLAME_OK;
    }
    if (view->baseline != FLAME_NONE)
        TRY(sum_metric(shape, view->shape_baseline, &view->base_totals));
    view->widths = flm_alloc(flm_tree_ctx(shape), shape->node_count, sizeof *view->widths);
    if (!view->widths)
        return FLAME_ERR_MEMORY;
    set_own_widths(view, request->width_from);
    accumulate(shape, view->widths);
    return FLAME_OK;
}
