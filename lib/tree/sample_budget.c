/*
 * What a full table of samples gives up under a budget: first the resolution of time, for as long
 * as there is any, and then the stacks of the lightest samples, whose weight moves to "[other]".
 * Labels stay. There are never more than a quarter as many sets of them as rows, so room is made.
 */
#include "tree/samples.h"

#define COARSEST_STEP 1000000000000000000

sample_context flm_store_round(const sample_store *store, sample_context context)
{
    if (context.time == FLAME_NO_TIME)
        return context;
    int64_t step = store->step, start, end = flm_context_range(context).end;
    if (step > COARSEST_STEP ||
        __builtin_sub_overflow(context.time, (context.time % step + step) % step, &start))
        return (sample_context){.time = FLAME_NO_TIME, .labels = context.labels};
    context.time = start;
    if (context.duration && (__builtin_add_overflow(end, (step - end % step) % step, &end) ||
                             __builtin_sub_overflow(end, start, &context.duration)))
        context.duration = step;
    return context;
}

/* Each step is a multiple of the one before: 1, 5, 10, 50 and so on. */
static void coarsen_time(sample_store *store)
{
    int64_t leading = store->step;
    while (leading >= 10)
        leading /= 10;
    store->step = store->step == 1 ? 1000 : store->step * (leading == 1 ? 5 : 2);
    for (uint32_t row = 0; row < store->count; row++) {
        sample_context rounded = flm_store_round(store, flm_store_context(store, row));
        store->columns[COLUMN_OF_TIMES].cells[row] = rounded.time;
        store->columns[COLUMN_OF_DURATIONS].cells[row] = rounded.duration;
    }
}

static void evict(flame_tree *tree, uint32_t row)
{
    flame_node_id *node = &tree->samples->nodes[row];
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        int64_t value = flm_sample_value(tree, row, metric);
        int64_t *from = flm_tree_self_at(tree, *node, metric),
                *to = flm_tree_self_at(tree, EVICTED_NODE, metric);
        __builtin_sub_overflow(*from, value, from);
        __builtin_add_overflow(*to, value, to);
    }
    *node = EVICTED_NODE;
    tree->folded_paths++;
}

/* Evicts the samples that weigh no more than the mean. False if none has a stack left. */
static bool evict_lightest(flame_tree *tree)
{
    const sample_store *store = tree->samples;
    uint64_t sum = 0, count = 0;
    for (uint32_t row = 0; row < store->count; row++) {
        if (store->nodes[row] != EVICTED_NODE) {
            sum += flm_magnitude(flm_sample_value(tree, row, 0));
            count++;
        }
    }
    for (uint32_t row = 0; count && row < store->count; row++) {
        if (store->nodes[row] != EVICTED_NODE &&
            flm_magnitude(flm_sample_value(tree, row, 0)) <= sum / count)
            evict(tree, row);
    }
    return count > 0;
}

void flm_samples_shed_detail(flame_tree *tree)
{
    sample_store *store = tree->samples;
    while (store->count > store->capacity - store->capacity / 4) {
        bool has_resolution =
            !flm_range_is_empty(store->range) &&
            (uint64_t)store->range.end - (uint64_t)store->range.start > (uint64_t)store->step;
        if (has_resolution || !evict_lightest(tree))
            coarsen_time(store);
        flm_store_compact(store, tree->seed);
    }
}
