/* The public calls that look into a tree. */
#include "api/sized.h"
#include "tree/samples.h"

uint64_t flame_tree_stat(const flame_tree *tree, int32_t which)
{
    if (!tree)
        return 0;
    if (which == FLAME_STAT_TIME_STEP) /* the only one that takes a search */
        return (uint64_t)flm_tree_time_step(tree);
    const uint64_t stats[] = {
        [FLAME_STAT_NODES] = tree->node_count,
        [FLAME_STAT_FRAMES] = tree->frame_count,
        [FLAME_STAT_METRICS] = tree->metric_count,
        [FLAME_STAT_META] = tree->meta_count,
        [FLAME_STAT_BYTES] = tree->heap.used + flm_samples_bytes_apart(tree),
        [FLAME_STAT_TIME_ORDERED] = tree->time_ordered,
        [FLAME_STAT_FOLDED_PATHS] = tree->folded_paths,
        [FLAME_STAT_KEEPS] = tree->keeps,
        [FLAME_STAT_SAMPLES] = flm_sample_count(tree),
        [FLAME_STAT_LABEL_SETS] = flm_label_set_count(tree),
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

static int64_t cell(const flame_tree *tree, int32_t column, uint32_t metric, uint32_t row)
{
    switch (column) {
    case FLAME_COLUMN_PARENT:
        return tree->nodes[row].parent;
    case FLAME_COLUMN_FRAME:
        return tree->nodes[row].frame;
    case FLAME_COLUMN_SELF:
        return flm_tree_self(tree, row, metric);
    case FLAME_COLUMN_SELF_BEFORE:
        return tree->time_ordered ? tree->metrics[metric].self_before[row] : 0;
    case FLAME_COLUMN_SAMPLE_NODE:
        return flm_sample_node(tree, row);
    case FLAME_COLUMN_SAMPLE_LABELS:
        return flm_sample_context(tree, row).labels;
    case FLAME_COLUMN_SAMPLE_TIME:
        return flm_sample_context(tree, row).time;
    case FLAME_COLUMN_SAMPLE_DURATION:
        return flm_sample_context(tree, row).duration;
    default:
        return flm_sample_value(tree, row, metric);
    }
}

flame_status flame_tree_column(const flame_tree *tree, int32_t column, uint32_t metric,
                               flame_node_id first, size_t count, int64_t *out)
{
    if (!tree || (!out && count) || column < 0 || column > FLAME_COLUMN_SAMPLE_VALUE)
        return FLAME_ERR_ARGUMENT;
    uint32_t rows = column < FLAME_COLUMN_SAMPLE_NODE ? tree->node_count : flm_sample_count(tree);
    bool has_weights = column == FLAME_COLUMN_SELF || column == FLAME_COLUMN_SELF_BEFORE ||
                       column == FLAME_COLUMN_SAMPLE_VALUE;
    if (first > rows || count > rows - first || (has_weights && metric >= tree->metric_count))
        return FLAME_ERR_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        out[i] = cell(tree, column, metric, first + i);
    return FLAME_OK;
}
