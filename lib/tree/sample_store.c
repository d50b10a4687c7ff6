/* Setting the table of samples up, growing it, and keeping it in step with the tree's metrics. */
#include "tree/samples.h"
#include "tree/storage.h"

enum { FIRST_ROWS = 32 };

static bool is_kept(const flame_tree *tree, uint32_t column)
{
    return column >= COLUMN_OF_VALUES || flm_tree_wants(tree, FLAME_KEEP_TIME);
}

static flame_status add_column(flame_tree *tree)
{
    sample_store *store = tree->samples;
    TRY(flm_heap_resize(&tree->heap, &store->columns, store->column_count + 1,
                        sizeof(sample_column)));
    store->columns[store->column_count] = (sample_column){0};
    /* Under a budget rows must be able to merge at any time, with no memory to spare. */
    if (tree->budget && is_kept(tree, store->column_count)) {
        if (store->capacity)
            TRY(flm_share_fit_column(tree));
        TRY(flm_store_give_cells(store, &store->columns[store->column_count]));
    }
    store->column_count++;
    return FLAME_OK;
}

flame_status flm_samples_init(flame_tree *tree)
{
    TRY(flm_heap_resize(&tree->heap, &tree->samples, 1, sizeof(sample_store)));
    sample_store *store = tree->samples;
    *store = (sample_store){.row_heap = &tree->heap, .label_heap = &tree->heap};
    if (tree->budget) {
        flame_node_id evicted;
        flm_share_budget(tree);
        TRY(flm_tree_add_child(tree, FLAME_ROOT, tree->other_frame, &evicted));
    }
    TRY(flm_strings_init(&store->strings, store->label_heap, tree->seed));
    TRY(flm_strings_init(&store->sets, store->label_heap, tree->seed));
    TRY(add_column(tree));
    TRY(add_column(tree));
    flm_samples_clear(tree);
    if (tree->budget)
        TRY(flm_store_index(store, tree->seed, SLOTS_PER_ROW));
    return flm_store_grow(tree, FIRST_ROWS / 2);
}

static void drop_columns(sample_store *store, uint32_t first)
{
    while (store->column_count > first)
        flm_heap_free(store->row_heap, store->columns[--store->column_count].cells);
}

void flm_samples_free(flame_tree *tree)
{
    sample_store *store = tree->samples;
    if (!store)
        return;
    drop_columns(store, 0);
    flm_heap_free(&tree->heap, store->columns);
    flm_heap_free(store->row_heap, store->nodes);
    flm_heap_free(store->row_heap, store->labels);
    flm_heap_free(store->row_heap, store->slots);
    flm_strings_free(&store->strings, store->label_heap);
    flm_strings_free(&store->sets, store->label_heap);
    flm_heap_free(&tree->heap, store);
}

void flm_samples_clear(flame_tree *tree)
{
    sample_store *store = tree->samples;
    if (!store)
        return;
    store->count = 0;
    store->latest = store->settled = FLAME_NO_TIME;
    store->range = NO_TIMES;
    store->step = 1;
    store->has_negatives = false;
    store->keys_given_up = 0;
    if (tree->evictions)
        memset(tree->evictions, 0, tree->node_capacity * sizeof *tree->evictions);
    for (uint32_t column = 0; column < store->column_count; column++)
        store->columns[column].magnitude = 0;
    if (store->slots)
        memset(store->slots, 0xFF, store->slot_count * sizeof *store->slots);
    flm_labels_roll_back(tree, (label_mark){1, 1});
}

flame_status flm_samples_add_metric(flame_tree *tree)
{
    return tree->samples ? add_column(tree) : FLAME_OK;
}

void flm_samples_drop_metrics(flame_tree *tree)
{
    if (tree->samples)
        drop_columns(tree->samples, COLUMN_OF_VALUES + tree->metric_count);
}

size_t flm_samples_bytes_apart(const flame_tree *tree)
{
    return tree->samples ? tree->samples->shares[0].used + tree->samples->shares[1].used : 0;
}

flame_status flm_store_give_cells(sample_store *store, sample_column *column)
{
    if (column->cells)
        return FLAME_OK;
    TRY(flm_heap_resize(store->row_heap, &column->cells, flm_max_size(store->capacity, 1),
                        sizeof(int64_t)));
    for (uint32_t row = 0; row < store->count; row++)
        column->cells[row] = column->constant;
    return FLAME_OK;
}

flame_status flm_store_resize(sample_store *store, uint64_t seed, size_t rows, size_t slots)
{
    if (store->slots)
        TRY(flm_store_index(store, seed, slots));
    TRY(flm_heap_resize(store->row_heap, &store->nodes, rows, sizeof *store->nodes));
    TRY(flm_heap_resize(store->row_heap, &store->labels, rows, sizeof *store->labels));
    for (sample_column *column = store->columns; column < store->columns + store->column_count;
         column++) {
        if (column->cells)
            TRY(flm_heap_resize(store->row_heap, &column->cells, rows, sizeof(int64_t)));
    }
    return FLAME_OK;
}

flame_status flm_store_grow(flame_tree *tree, size_t rows)
{
    sample_store *store = tree->samples;
    if (rows <= store->capacity)
        return FLAME_OK;
    size_t most = tree->budget ? flm_share_claim_rows(tree) : MAX_ROWS;
    /* Large blocks grow in place, so small steps cost little and waste little. */
    size_t capacity =
        flm_max_size(rows, (size_t)store->capacity + store->capacity / 4 + FIRST_ROWS);
    capacity = flm_min_size(capacity, most);
    if (capacity <= store->capacity)
        return FLAME_ERR_LIMIT;
    size_t slots = flm_min_size(flm_store_ample_slots(capacity), most * SLOTS_PER_ROW);
    TRY(flm_store_resize(store, tree->seed, capacity, slots));
    store->capacity = (uint32_t)capacity;
    return capacity < rows ? FLAME_ERR_LIMIT : FLAME_OK;
}

flame_status flm_samples_reserve(flame_tree *tree, size_t more, bool in_order)
{
    sample_store *store = tree->samples;
    if (!store || (!more && !store->count))
        return FLAME_OK;
    flame_status status = flm_store_grow(tree, store->count + more);
    TRY(status == FLAME_ERR_LIMIT && tree->budget ? FLAME_OK : status);
    for (uint32_t column = 0; column < store->column_count; column++) {
        if (is_kept(tree, column))
            TRY(flm_store_give_cells(store, &store->columns[column]));
    }
    bool needs_index = more && !(in_order && (tree->keeps & FLAME_KEEP_TIME));
    if (!needs_index || store->slots)
        return FLAME_OK;
    return flm_store_index(store, tree->seed, flm_store_ample_slots(store->capacity));
}

void flm_samples_copy_metric(flame_tree *tree, uint32_t from, uint32_t to)
{
    if (flm_sample_count(tree) == 0)
        return;
    sample_column *values = &tree->samples->columns[COLUMN_OF_VALUES];
    memcpy(values[to].cells, values[from].cells, tree->samples->count * sizeof(int64_t));
    values[to].magnitude = values[from].magnitude;
}

uint64_t flm_samples_map(flame_tree *tree, uint32_t metric, weight_fn map, const void *user)
{
    if (!tree->samples)
        return 0;
    sample_column *column = &tree->samples->columns[COLUMN_OF_VALUES + metric];
    column->constant = column->cells ? 0 : map(user, column->constant);
    column->magnitude = 0;
    for (uint32_t row = 0; row < tree->samples->count; row++) {
        if (column->cells)
            column->cells[row] = map(user, column->cells[row]);
        column->magnitude += flm_magnitude(flm_cell(column, row));
    }
    return column->magnitude;
}

flame_status flm_tree_remainders(const flame_tree *tree, uint32_t metric, int64_t *remainders)
{
    for (flame_node_id node = 0; node < tree->node_count; node++)
        remainders[node] = flm_tree_self(tree, node, metric);
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        int64_t *rest = &remainders[flm_sample_node(tree, sample)];
        if (__builtin_sub_overflow(*rest, flm_sample_value(tree, sample, metric), rest))
            return FLAME_ERR_OVERFLOW;
    }
    return FLAME_OK;
}
