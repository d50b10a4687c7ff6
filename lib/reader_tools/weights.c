#include "reader_tools/weights.h"

#include "tree/metrics.h"

flame_status flm_use_metric(flame_tree *tree, flame_metric metric, uint32_t *index)
{
    uint32_t plain = flm_tree_find_metric(tree, metric.name, 0, 0);
    metric.decimals = plain == FLAME_NONE ? 0 : tree->metrics[plain].decimals;
    return flm_tree_add_metric(tree, metric, index);
}

static flame_status warn_of_rounding(flame_input *in)
{
    return flm_input_warn(in, "a weight has more decimals than can be kept, and was rounded");
}

/* Gives the metric the weight's decimals, or as many as leave room for what it holds. */
static void raise_decimals(flame_tree *tree, uint32_t metric, decimal weight)
{
    for (uint32_t decimals = weight.decimals; decimals > tree->metrics[metric].decimals; decimals--)
        flame_tree_raise_decimals(tree, metric, decimals);
}

/* Drops decimals of the metric until it has room for the weight. */
static flame_status fit_decimals(flame_input *in, flame_tree *tree, uint32_t metric, decimal weight,
                                 int64_t *value)
{
    const tree_metric *column = &tree->metrics[metric];
    *value = weight.value;
    if (LIKELY(weight.decimals == column->decimals && !weight.rounded &&
               flm_tree_has_room(tree, metric, *value)))
        return FLAME_OK;

    bool rounded = weight.rounded;
    while (!flm_decimal_rescale(weight, column->decimals, value) ||
           !flm_tree_has_room(tree, metric, *value)) {
        if (column->decimals == 0)
            return flame_input_fail(in, FLAME_ERR_OVERFLOW, NULL);
        flm_metric_drop_decimals(tree, column->name, 1);
        rounded = true;
    }
    return rounded || weight.decimals > column->decimals ? warn_of_rounding(in) : FLAME_OK;
}

flame_status flm_add_weight(flame_input *in, flame_tree *tree, flame_node_id node, uint32_t metric,
                            decimal weight)
{
    int64_t value;
    raise_decimals(tree, metric, weight);
    TRY(fit_decimals(in, tree, metric, weight, &value));
    return flm_tree_add(tree, node, metric, value);
}

flame_status flm_add_sample(flame_input *in, flame_tree *tree, flame_node_id node,
                            sample_context context, uint32_t first, const decimal *weights,
                            size_t count)
{
    enum { AT_ONCE = 8 };
    for (size_t done = 0; done < count; done += AT_ONCE) {
        int64_t values[AT_ONCE];
        size_t part = flm_min_size(count - done, AT_ONCE);
        uint32_t metric = first + (uint32_t)done;
        /* Companions share their decimals, so none is raised once a weight is known to fit. */
        for (uint32_t i = 0; i < part; i++)
            raise_decimals(tree, metric + i, weights[done + i]);
        for (uint32_t i = 0; i < part; i++)
            TRY(fit_decimals(in, tree, metric + i, weights[done + i], &values[i]));
        /* A later weight may have dropped some of an earlier one's. */
        for (uint32_t i = 0; i + 1 < part; i++) {
            if (!flm_decimal_rescale(weights[done + i], tree->metrics[metric + i].decimals,
                                     &values[i]))
                return flame_input_fail(in, FLAME_ERR_OVERFLOW, NULL);
        }
        TRY(flm_tree_add_sample(tree, node, context, metric, values, part));
    }
    return FLAME_OK;
}
