/* Carrying one tree's samples over into another. */
#include "primitives/sort.h"
#include "tree/rebuild.h"

flame_status flm_carry_label_sets(const flame_tree *src, flame_tree *dst,
                                  const flame_node_id *places, flame_labels_id **ids)
{
    if (!(*ids = flm_alloc(flm_tree_ctx(dst), flm_label_set_count(src), sizeof **ids)))
        return FLAME_ERR_MEMORY;
    memset(*ids, 0xFF, flm_label_set_count(src) * sizeof **ids);
    label_list labels = {0};
    flame_status status = FLAME_OK;
    for (uint32_t sample = 0; status == FLAME_OK && sample < flm_sample_count(src); sample++) {
        flame_labels_id set = src->samples->labels[sample];
        if ((*ids)[set] != FLAME_NONE ||
            (places && places[flm_sample_node(src, sample)] == FLAME_NONE))
            continue;
        status = flm_labels_of(src, set, &labels);
        if (status == FLAME_OK)
            status = flm_labels_intern(dst, labels.items, labels.count, &(*ids)[set]);
    }
    VECTOR_FREE(flm_tree_ctx(src), &labels);
    return status;
}

flame_status flm_carry_samples(const flame_tree *src, flame_tree *dst, const flame_node_id *places)
{
    if (!dst->samples || flm_sample_count(src) == 0)
        return FLAME_OK;
    const flame_context *ctx = flm_tree_ctx(dst);
    flame_labels_id *sets = NULL;
    int64_t *values = flm_alloc(ctx, src->metric_count, sizeof *values);
    flame_status status = values ? flm_carry_label_sets(src, dst, places, &sets) : FLAME_ERR_MEMORY;
    flm_samples_inherit_step(dst, src);
    for (uint32_t sample = 0; status == FLAME_OK && sample < flm_sample_count(src); sample++) {
        flame_node_id place = places[flm_sample_node(src, sample)];
        sample_context context = flm_sample_context(src, sample);
        context.labels = sets[context.labels];
        flm_sample_values(src, sample, values);
        if (place != FLAME_NONE)
            status = flm_tree_attach_sample(dst, place, context, 0, values, src->metric_count);
    }
    flm_free(ctx, sets, flm_label_set_count(src), sizeof *sets);
    flm_free(ctx, values, src->metric_count, sizeof *values);
    return status == FLAME_OK ? flm_tree_hold_time_range(dst, flm_tree_time_range(src)) : status;
}

static uint64_t time_key(const void *tree, uint32_t sample)
{
    return (uint64_t)flm_sample_context(tree, sample).time - (uint64_t)INT64_MIN;
}

uint32_t *flm_samples_by_time(const flame_tree *tree)
{
    uint32_t count = flm_sample_count(tree);
    uint32_t *order = flm_alloc(flm_tree_ctx(tree), count, sizeof *order);
    for (uint32_t sample = 0; order && sample < count; sample++)
        order[sample] = sample;
    if (!order ||
        flm_sort_ids_by_key(flm_tree_ctx(tree), order, count, time_key, NULL, tree) == FLAME_OK)
        return order;
    flm_free(flm_tree_ctx(tree), order, count, sizeof *order);
    return NULL;
}
