/* The public calls that look into a tree. */
#include "base/sized.h"
#include "tree/tree.h"

uint64_t flame_tree_stat(const flame_tree *tree, int32_t which)
{
    if (!tree)
        return 0;
    const uint64_t stats[] = {
        [FLAME_STAT_NODES] = tree->node_count,
        [FLAME_STAT_FRAMES] = tree->frame_count,
        [FLAME_STAT_METRICS] = tree->metric_count,
        [FLAME_STAT_META] = tree->meta_count,
        [FLAME_STAT_BYTES] = tree->heap.used,
        [FLAME_STAT_TIME_ORDERED] = tree->time_ordered,
        [FLAME_STAT_FOLDED_PATHS] = tree->folded_paths,
    };
    return which >= 0 && (size_t)which < COUNT_OF(stats) ? stats[which] : 0;
}

int64_t flame_tree_total(const flame_tree *tree, uint32_t metric)
{
    return tree && metric < tree->metric_count ? tree->metrics[metric].total : 0;
}

const char *flame_tree_format(const flame_tree *tree)
{
    return tree && tree->format[0] ? tree->format : NULL;
}

const flame_context *flame_tree_context(const flame_tree *tree)
{
    return tree ? flm_tree_ctx(tree) : NULL;
}

flame_status flame_tree_frame(const flame_tree *tree, flame_frame_id id, flame_frame *out)
{
    if (!tree || !out || id >= tree->frame_count)
        return FLAME_ERR_ARGUMENT;
    flame_frame frame = flm_frame(tree, id);
    return flm_sized_write(out, out->size, &frame, sizeof frame);
}

flame_status flame_tree_metric(const flame_tree *tree, uint32_t index, flame_metric *out)
{
    if (!tree || !out || index >= tree->metric_count)
        return FLAME_ERR_ARGUMENT;
    const tree_metric *stored = &tree->metrics[index];
    flame_metric metric = {.name = stored->name,
                           .unit = stored->unit,
                           .decimals = stored->decimals,
                           .flags = stored->flags,
                           .run = stored->run};
    return flm_sized_write(out, out->size, &metric, sizeof metric);
}

flame_status flame_tree_meta(const flame_tree *tree, uint32_t index, const char **key,
                             const char **value)
{
    if (!tree || !key || !value || index >= tree->meta_count)
        return FLAME_ERR_ARGUMENT;
    *key = tree->meta[index].key;
    *value = tree->meta[index].value;
    return FLAME_OK;
}

static int64_t cell(const flame_tree *tree, int32_t column, uint32_t metric, flame_node_id node)
{
    switch (column) {
    case FLAME_COLUMN_PARENT:
        return tree->nodes[node].parent;
    case FLAME_COLUMN_FRAME:
        return tree->nodes[node].frame;
    case FLAME_COLUMN_SELF:
        return flm_tree_self(tree, node, metric);
    default:
        return tree->time_ordered ? tree->metrics[metric].self_before[node] : 0;
    }
}

flame_status flame_tree_column(const flame_tree *tree, int32_t column, uint32_t metric,
                               flame_node_id first, size_t count, int64_t *out)
{
    if (!tree || (!out && count) || first > tree->node_count || count > tree->node_count - first ||
        column < 0 || column > FLAME_COLUMN_SELF_BEFORE ||
        (column >= FLAME_COLUMN_SELF && metric >= tree->metric_count))
        return FLAME_ERR_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        out[i] = cell(tree, column, metric, first + i);
    return FLAME_OK;
}
