/*
 * What a full table of samples gives up under a budget: first the resolution of time, for as long
 * as there is any, and then the lightest stacks, whose weight moves to "[other]". Labels stay.
 * The table always has room for more rows than there are sets of labels, so room can be made.
 */
#include "quantities/time_step.h"
#include "tree/samples.h"

/* ---- Time ---- */

sample_context flm_store_round(const sample_store *store, sample_context context)
{
    if (context.time == FLAME_NO_TIME)
        return context;
    int64_t step = store->step, start, end = flm_context_range(context).end;
    if (step > COARSEST_STEP ||
        __builtin_sub_overflow(context.time, flm_past_step(context.time, step), &start))
        return (sample_context){.time = FLAME_NO_TIME, .labels = context.labels};
    context.time = start;
    if (context.duration && (__builtin_add_overflow(end, flm_past_step(-end, step), &end) ||
                             __builtin_sub_overflow(end, start, &context.duration)))
        context.duration = step;
    return context;
}

/* False if all times lay on the next step already, as those of uploads often do. */
static bool coarsen_time(sample_store *store)
{
    bool has_changed = false;
    store->step = flm_next_time_step(store->step);
    for (uint32_t row = 0; row < store->count; row++) {
        sample_context kept = flm_store_context(store, row);
        sample_context rounded = flm_store_round(store, kept);
        has_changed |= rounded.time != kept.time || rounded.duration != kept.duration;
        store->columns[COLUMN_OF_TIMES].cells[row] = rounded.time;
        store->columns[COLUMN_OF_DURATIONS].cells[row] = rounded.duration;
    }
    return has_changed;
}

static bool has_resolution(const sample_store *store)
{
    return !flm_range_is_empty(store->range) &&
           (uint64_t)store->range.end - (uint64_t)store->range.start > (uint64_t)store->step;
}

/* ---- Stacks ---- */

void flm_evict_weight(flame_tree *tree, flame_node_id node, uint32_t metric, int64_t value)
{
    /* The node may get this weight only afterwards, so the sums may wrap meanwhile. */
    int64_t *from = flm_tree_self_at(tree, node, metric);
    int64_t *to = flm_tree_self_at(tree, EVICTED_NODE, metric);
    __builtin_sub_overflow(*from, value, from);
    __builtin_add_overflow(*to, value, to);
}

static void evict_rows_of_closed_nodes(flame_tree *tree)
{
    sample_store *store = tree->samples;
    /* A metric that is just being added has no column yet. */
    uint32_t metrics = store->column_count - COLUMN_OF_VALUES;
    for (uint32_t row = 0; row < store->count; row++) {
        flame_node_id node = store->nodes[row];
        if (!tree->evictions[node].is_closed)
            continue;
        for (uint32_t metric = 0; metric < metrics; metric++)
            flm_evict_weight(tree, node, metric, flm_sample_value(tree, row, metric));
        store->nodes[row] = EVICTED_NODE;
        tree->folded_paths++;
    }
}

enum { WEIGHT_CLASSES = 65 };

/* Weights within a factor of two are of one class. */
static uint32_t weight_class(const flame_tree *tree, flame_node_id node)
{
    uint64_t weight = flm_magnitude(flm_tree_self(tree, node, 0));
    return weight ? 64 - (uint32_t)__builtin_clzll(weight) : 0;
}

/* Spreads node ids evenly from 0 to 1. */
static double lot_of(flame_node_id node)
{
    return (double)(uint32_t)(node * 0x9E3779B9U) / UINT32_MAX;
}

/* Closes the lightest nodes, which have about `wanted` rows. False if no row has a stack left. */
static bool close_lightest(flame_tree *tree, size_t wanted)
{
    const sample_store *store = tree->samples;
    size_t rows[WEIGHT_CLASSES] = {0};
    for (uint32_t row = 0; row < store->count; row++)
        rows[weight_class(tree, store->nodes[row])] += store->nodes[row] != EVICTED_NODE;
    uint32_t last_class = 0;
    while (last_class + 1 < WEIGHT_CLASSES && rows[last_class] < wanted)
        wanted -= rows[last_class++];
    double share_of_last = (double)wanted / (double)flm_max_size(rows[last_class], 1);

    bool has_closed = false;
    for (uint32_t row = 0; row < store->count; row++) {
        flame_node_id node = store->nodes[row];
        uint32_t own_class = weight_class(tree, node);
        bool is_drawn = !has_closed || lot_of(node) <= share_of_last;
        if (node != EVICTED_NODE &&
            (own_class < last_class || (own_class == last_class && is_drawn))) {
            tree->evictions[node] = (node_eviction){.has_lost_weight = true, .is_closed = true};
            has_closed = true;
        }
    }
    return has_closed;
}

static bool evict_lightest(flame_tree *tree)
{
    if (!close_lightest(tree, tree->samples->count / 4 + 1))
        return false;
    evict_rows_of_closed_nodes(tree);
    /* While weights only grow, a stack that turns heavy later gets another chance. */
    for (flame_node_id node = 0; !tree->samples->has_negatives && node < tree->node_count; node++)
        tree->evictions[node].is_closed = false;
    return true;
}

void flm_samples_admit_negatives(flame_tree *tree)
{
    tree->samples->has_negatives = true;
    for (flame_node_id node = 0; node < tree->node_count; node++)
        tree->evictions[node].is_closed = tree->evictions[node].has_lost_weight;
    evict_rows_of_closed_nodes(tree);
    flm_store_compact(tree->samples, tree->seed);
}

void flm_samples_shed_detail(flame_tree *tree, size_t most_rows)
{
    sample_store *store = tree->samples;
    if (store->has_negatives) /* dropping the rows that have cancelled out may be enough */
        flm_store_compact(store, tree->seed);
    while (store->count > most_rows) {
        bool has_evicted = !has_resolution(store) && evict_lightest(tree);
        if (has_evicted || coarsen_time(store))
            flm_store_compact(store, tree->seed);
    }
}
