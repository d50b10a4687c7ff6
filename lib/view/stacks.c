#include "view/stacks.h"

#include "primitives/ratio.h"
#include "tree/samples.h"

uint32_t *flm_node_depths(const flame_tree *tree)
{
    uint32_t *depths = flm_alloc(flm_tree_ctx(tree), tree->node_count, sizeof *depths);
    if (!depths)
        return NULL;
    depths[FLAME_ROOT] = 0;
    for (flame_node_id id = 1; id < tree->node_count; id++)
        depths[id] = depths[tree->nodes[id].parent] + 1;
    return depths;
}

void flm_free_node_depths(const flame_tree *tree, uint32_t *depths)
{
    flm_free(flm_tree_ctx(tree), depths, tree->node_count, sizeof *depths);
}

static bool has_self_weight(const flame_tree *tree, flame_node_id node)
{
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (flm_tree_self(tree, node, metric) != 0)
            return true;
    }
    return false;
}

flame_status flm_count_stacks(const flame_tree *tree, stack_census *out)
{
    uint32_t *depths = flm_node_depths(tree);
    if (!depths)
        return FLAME_ERR_MEMORY;
    *out = (stack_census){0};
    for (flame_node_id id = 0; id < tree->node_count; id++) {
        if (!has_self_weight(tree, id))
            continue;
        out->stacks++;
        out->frames += depths[id];
        if (depths[id] > out->max_depth)
            out->max_depth = depths[id];
    }
    flm_free_node_depths(tree, depths);
    return FLAME_OK;
}

uint64_t flm_column_divisor(const flame_tree *tree, uint32_t column, uint64_t divisor)
{
    FOR_EACH_WEIGHED (id, tree, column) {
        if (divisor == 1)
            break;
        divisor = flm_gcd(flm_magnitude(flm_tree_self(tree, id, column)), divisor);
        if (tree->time_ordered)
            divisor = flm_gcd(flm_magnitude(tree->metrics[column].self_before[id]), divisor);
    }
    for (uint32_t sample = 0; sample < flm_sample_count(tree) && divisor != 1; sample++)
        divisor = flm_gcd(flm_magnitude(flm_sample_value(tree, sample, column)), divisor);
    return divisor;
}
