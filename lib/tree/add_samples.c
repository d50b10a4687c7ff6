/* The way in for every sample and set of labels, which leads through the gate if there is one. */
#include "tree/samples.h"

flame_status flm_tree_intern_labels(flame_tree *tree, const flame_label *labels, size_t count,
                                    flame_labels_id *out)
{
    if (tree->gate)
        return tree->gate->intern_labels(tree, labels, count, out);
    return flm_labels_intern(tree, labels, count, out);
}

bool flm_tree_refuses(flame_tree *tree, sample_context context)
{
    return tree->gate && tree->gate->refuses(tree, context);
}

flame_status flm_tree_add_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                 uint32_t first, const int64_t *items, size_t count)
{
    sample_values values = {items, first, count};
    if (UNLIKELY(tree->gate)) {
        if (flm_tree_refuses(tree, context))
            return FLAME_OK;
        TRY(tree->gate->narrow(tree, &context, &values));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (UNLIKELY(!flm_tree_has_room(tree, first + i, values.items[i])))
            return FLAME_ERR_OVERFLOW;
    }
    if (tree->samples)
        TRY(flm_samples_keep(tree, node, context, values));
    for (uint32_t i = 0; i < count; i++)
        TRY(flm_tree_add(tree, node, first + i, values.items[i]));
    return FLAME_OK;
}

flame_status flm_tree_attach_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                    uint32_t first, const int64_t *values, size_t count)
{
    if (!tree->samples)
        return FLAME_OK;
    if (tree->gate)
        flm_gate_note_time(tree->gate, context);
    TRY(flm_samples_keep(tree, node, context, (sample_values){values, first, count}));
    flm_samples_bound_metrics(tree, first, count);
    return FLAME_OK;
}
