/* Finding the row of a sample, and adding to it. */
#include "tree/samples.h"

/* Samples of several processors may be this far out of order without a hash table being built. */
enum { RECENT_ROWS = 32 };

static bool row_is(const sample_store *store, uint32_t row, flame_node_id node,
                   sample_context context)
{
    if (store->nodes[row] != node || store->labels[row] != context.labels)
        return false;
    sample_context kept = flm_store_context(store, row);
    return kept.time == context.time && kept.duration == context.duration;
}

/* The slot that holds such a row, or else the free one where it would go. */
static uint32_t *slot_for(const sample_store *store, uint64_t seed, flame_node_id node,
                          sample_context context)
{
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = (((uint64_t)node << 32 | context.labels) ^ seed) * odd;
    hash = ((hash ^ hash >> 32) + (uint64_t)context.time) * odd;
    hash = ((hash ^ hash >> 32) + (uint64_t)context.duration) * odd;
    uint32_t at = (uint32_t)((hash >> 32) * store->slot_count >> 32);
    while (store->slots[at] != FLAME_NONE && !row_is(store, store->slots[at], node, context))
        at = at + 1 < store->slot_count ? at + 1 : 0;
    return &store->slots[at];
}

static void empty_slots(sample_store *store)
{
    memset(store->slots, 0xFF, store->slot_count * sizeof *store->slots);
}

size_t flm_store_ample_slots(size_t rows)
{
    size_t slots = SLOTS_PER_ROW;
    while (slots < SLOTS_PER_ROW * rows)
        slots *= 2;
    return slots;
}

flame_status flm_store_index(sample_store *store, uint64_t seed, size_t slots)
{
    if (slots == store->slot_count)
        return FLAME_OK;
    TRY(flm_heap_resize(store->row_heap, &store->slots, slots, sizeof *store->slots));
    store->slot_count = (uint32_t)slots;
    empty_slots(store);
    for (uint32_t row = 0; row < store->count; row++)
        *slot_for(store, seed, store->nodes[row], flm_store_context(store, row)) = row;
    return FLAME_OK;
}

static bool row_has_weight(const sample_store *store, uint32_t row)
{
    for (uint32_t column = COLUMN_OF_VALUES; column < store->column_count; column++) {
        if (store->columns[column].cells[row])
            return true;
    }
    return false;
}

void flm_store_compact(sample_store *store, uint64_t seed)
{
    uint32_t count = store->count;
    empty_slots(store);
    store->count = 0;
    store->range = NO_TIMES;
    for (uint32_t row = 0; row < count; row++) {
        if (!row_has_weight(store, row))
            continue;
        sample_context context = flm_store_context(store, row);
        uint32_t *slot = slot_for(store, seed, store->nodes[row], context);
        bool is_new = *slot == FLAME_NONE;
        if (is_new)
            *slot = store->count++;
        store->nodes[*slot] = store->nodes[row];
        store->labels[*slot] = context.labels;
        store->range = flm_range_around(store->range, flm_context_range(context));
        for (uint32_t column = 0; column < store->column_count; column++) {
            int64_t *cells = store->columns[column].cells;
            if (cells && is_new)
                cells[*slot] = cells[row];
            else if (cells && column >= COLUMN_OF_VALUES)
                cells[*slot] += cells[row];
        }
    }
}

static uint32_t find_row(const flame_tree *tree, flame_node_id node, sample_context context)
{
    const sample_store *store = tree->samples;
    if (store->slots)
        return *slot_for(store, tree->seed, node, context);
    for (uint32_t back = 1;
         context.time <= store->latest && back <= RECENT_ROWS && back <= store->count; back++) {
        if (row_is(store, store->count - back, node, context))
            return store->count - back;
    }
    return FLAME_NONE;
}

static inline int64_t cell_of(uint32_t column, sample_context context, sample_values values)
{
    size_t index = (size_t)column - COLUMN_OF_VALUES - values.first;
    if (column < COLUMN_OF_VALUES)
        return column == COLUMN_OF_TIMES ? context.time : context.duration;
    return index < values.count ? values.items[index] : 0;
}

static flame_status append_row(flame_tree *tree, flame_node_id node, sample_context context,
                               sample_values values)
{
    sample_store *store = tree->samples;
    uint32_t row = store->count;
    for (uint32_t i = 0; i < store->column_count; i++) {
        sample_column *column = &store->columns[i];
        int64_t cell = cell_of(i, context, values);
        if (row == 0)
            column->constant = cell;
        if (UNLIKELY(!column->cells && cell != column->constant))
            TRY(flm_store_give_cells(store, column));
        if (column->cells)
            column->cells[row] = cell;
    }
    store->nodes[row] = node;
    store->labels[row] = context.labels;
    store->count++;
    store->range = flm_range_around(store->range, flm_context_range(context));
    if (store->slots)
        *slot_for(store, tree->seed, node, context) = row;
    if (context.time > store->latest)
        store->latest = context.time;
    if (row >= RECENT_ROWS && flm_cell(store->columns, row - RECENT_ROWS) > store->settled)
        store->settled = flm_cell(store->columns, row - RECENT_ROWS);
    return FLAME_OK;
}

static flame_status add_to_row(sample_store *store, uint32_t row, sample_values values)
{
    sample_column *columns = &store->columns[COLUMN_OF_VALUES + values.first];
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i])
            TRY(flm_store_give_cells(store, &columns[i]));
    }
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i])
            columns[i].cells[row] += values.items[i];
    }
    return FLAME_OK;
}

/* FLAME_ERR_LIMIT if it needs a new row, and the table may not grow. */
static inline flame_status put(flame_tree *tree, flame_node_id node, sample_context context,
                               sample_values values)
{
    sample_store *store = tree->samples;
    if (UNLIKELY(!store->slots && context.time <= store->settled))
        TRY(flm_store_index(store, tree->seed, flm_store_ample_slots(store->capacity)));
    uint32_t row = find_row(tree, node, context);
    if (row != FLAME_NONE)
        return add_to_row(store, row, values);
    if (UNLIKELY(store->count == store->capacity))
        TRY(flm_store_grow(tree, (size_t)store->count + 1));
    return append_row(tree, node, context, values);
}

/* Puts a sample with as little detail as the budget has left the others. */
static flame_status put_like_others(flame_tree *tree, flame_node_id node, sample_context context,
                                    sample_values values)
{
    if (tree->samples->step > 1)
        context = flm_store_round(tree->samples, context);
    if (!tree->evictions[node].is_closed)
        return put(tree, node, context, values);
    TRY(put(tree, EVICTED_NODE, context, values));
    for (uint32_t i = 0; i < values.count; i++)
        flm_evict_weight(tree, node, values.first + i, values.items[i]);
    tree->folded_paths++;
    return FLAME_OK;
}

static flame_status put_within_budget(flame_tree *tree, flame_node_id node, sample_context context,
                                      sample_values values)
{
    const sample_store *store = tree->samples;
    for (size_t i = 0; i < values.count && !store->has_negatives; i++) {
        if (values.items[i] < 0)
            flm_samples_admit_negatives(tree);
    }
    flame_status status = put_like_others(tree, node, context, values);
    if (status != FLAME_ERR_LIMIT)
        return status;
    flm_samples_shed_detail(tree, (size_t)store->capacity * 3 / 4);
    return put_like_others(tree, node, context, values);
}

flame_status flm_samples_keep(flame_tree *tree, flame_node_id node, sample_context context,
                              sample_values values)
{
    if (!(tree->keeps & FLAME_KEEP_LABELS))
        context.labels = FLAME_NO_LABELS;
    if (!(tree->keeps & FLAME_KEEP_TIME))
        context.time = FLAME_NO_TIME;
    if (context.time == FLAME_NO_TIME || context.duration < 0)
        context.duration = 0;
    if (context.time == FLAME_NO_TIME && context.labels == FLAME_NO_LABELS)
        return FLAME_OK;

    sample_column *columns = &tree->samples->columns[COLUMN_OF_VALUES + values.first];
    bool has_weight = false;
    for (size_t i = 0; i < values.count; i++) {
        if (UNLIKELY(flm_magnitude(values.items[i]) > INT64_MAX - columns[i].magnitude))
            return FLAME_ERR_OVERFLOW;
        has_weight |= values.items[i] != 0;
    }
    if (!has_weight)
        return FLAME_OK;
    TRY(tree->budget ? put_within_budget(tree, node, context, values)
                     : put(tree, node, context, values));
    for (size_t i = 0; i < values.count; i++)
        columns[i].magnitude += flm_magnitude(values.items[i]);
    return FLAME_OK;
}

void flm_samples_bound_metrics(flame_tree *tree, uint32_t first, size_t count)
{
    for (size_t metric = first; tree->samples && metric < first + count; metric++) {
        uint64_t magnitude = tree->samples->columns[COLUMN_OF_VALUES + metric].magnitude;
        if (magnitude > tree->metrics[metric].magnitude)
            tree->metrics[metric].magnitude = magnitude;
    }
}
