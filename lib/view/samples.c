#include "view/samples.h"

#include "primitives/sort.h"

static int compare_sets(const void *tree, uint32_t a, uint32_t b)
{
    size_t count = flm_min_size(flm_label_count(tree, a), flm_label_count(tree, b));
    for (size_t i = 0; i < count; i++) {
        flame_label x = flm_label(tree, a, i), y = flm_label(tree, b, i);
        int order = flm_str_compare(x.key, y.key);
        order = order ? order : flm_str_compare(x.value, y.value);
        order = order ? order : flm_str_compare(x.unit, y.unit);
        order = order ? order : COMPARE(x.flags, y.flags);
        if (order)
            return order;
    }
    return COMPARE(flm_label_count(tree, a), flm_label_count(tree, b));
}

static uint64_t time_key(const void *user, uint32_t sample)
{
    const sample_listing *listing = user;
    return (uint64_t)flm_sample_context(listing->tree, sample).time - (uint64_t)INT64_MIN;
}

int flm_compare_but_for_time(const void *user, uint32_t a, uint32_t b)
{
    const sample_listing *listing = user;
    const flame_tree *tree = listing->tree;
    sample_context x = flm_sample_context(tree, a), y = flm_sample_context(tree, b);
    int order =
        COMPARE(listing->rows[flm_sample_node(tree, a)], listing->rows[flm_sample_node(tree, b)]);
    order = order ? order : COMPARE(listing->set_numbers[x.labels], listing->set_numbers[y.labels]);
    return order ? order : COMPARE(x.duration, y.duration);
}

static bool has_weight(const flame_tree *tree, uint32_t sample)
{
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (flm_sample_value(tree, sample, metric) != 0)
            return true;
    }
    return false;
}

static void use_set(sample_listing *listing, flame_labels_id set)
{
    if (listing->set_numbers[set] == FLAME_NONE) {
        listing->set_numbers[set] = listing->set_count;
        listing->sets[listing->set_count++] = set;
    }
}

flame_status flm_list_samples(const flame_view *view, sample_listing *out)
{
    const flame_tree *tree = view->tree;
    const flame_context *ctx = flm_tree_ctx(tree);
    *out = (sample_listing){.tree = tree};
    if (flm_sample_count(tree) == 0)
        return FLAME_OK;
    out->samples = flm_alloc(ctx, flm_sample_count(tree), sizeof *out->samples);
    out->rows = flm_alloc(ctx, tree->node_count, sizeof *out->rows);
    out->sets = flm_alloc(ctx, flm_label_set_count(tree), sizeof *out->sets);
    out->set_numbers = flm_alloc(ctx, flm_label_set_count(tree), sizeof *out->set_numbers);
    if (!out->samples || !out->rows || !out->sets || !out->set_numbers)
        return FLAME_ERR_MEMORY;

    for (uint32_t row = 0; row < view->count; row++)
        out->rows[flm_view_node(view, row)] = row;
    memset(out->set_numbers, 0xFF, flm_label_set_count(tree) * sizeof *out->set_numbers);
    use_set(out, FLAME_NO_LABELS);
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        if (has_weight(tree, sample)) {
            out->samples[out->count++] = sample;
            use_set(out, flm_sample_context(tree, sample).labels);
        }
    }
    TRY(flm_sort_ids(ctx, out->sets, out->set_count, compare_sets, tree));
    for (uint32_t number = 0; number < out->set_count; number++)
        out->set_numbers[out->sets[number]] = number;
    return flm_sort_ids_by_key(ctx, out->samples, out->count, time_key, flm_compare_but_for_time,
                               out);
}

void flm_sample_listing_free(sample_listing *listing)
{
    const flame_tree *tree = listing->tree;
    if (!tree)
        return;
    const flame_context *ctx = flm_tree_ctx(tree);
    flm_free(ctx, listing->samples, flm_sample_count(tree), sizeof *listing->samples);
    flm_free(ctx, listing->rows, tree->node_count, sizeof *listing->rows);
    flm_free(ctx, listing->sets, flm_label_set_count(tree), sizeof *listing->sets);
    flm_free(ctx, listing->set_numbers, flm_label_set_count(tree), sizeof *listing->set_numbers);
}
