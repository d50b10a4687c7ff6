#include "reading/weights.h"

#include "tree/metrics.h"

static flame_status warn_of_rounding(flame_input *in)
{
    return flm_input_warn(in, "a weight has more decimals than can be kept, and was rounded");
}

flame_status flm_add_weight(flame_input *in, flame_tree *tree, flame_node_id node, uint32_t metric,
                            decimal weight)
{
    const tree_metric *column = &tree->metrics[metric];
    if (LIKELY(weight.decimals == column->decimals && !weight.rounded) &&
        flm_tree_add(tree, node, metric, weight.value) == FLAME_OK)
        return FLAME_OK;

    for (uint32_t decimals = weight.decimals; decimals > column->decimals; decimals--)
        flame_tree_raise_decimals(tree, metric, decimals);
    bool rounded = weight.rounded;
    int64_t value;
    while (!flm_decimal_rescale(weight, column->decimals, &value) ||
           flm_tree_add(tree, node, metric, value) != FLAME_OK) {
        if (column->decimals == 0)
            return flame_input_fail(in, FLAME_ERR_OVERFLOW, NULL);
        flm_metric_drop_decimal(tree, column->name);
        rounded = true;
    }
    return rounded || weight.decimals > column->decimals ? warn_of_rounding(in) : FLAME_OK;
}
