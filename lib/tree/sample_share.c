/*
 * How a budget is shared. Stacks may take half of it and labels a quarter. The table of samples has
 * all that they are not using, and shrinks when they come to need it.
 */
#include "tree/samples.h"

enum {
    BYTES_WITHOUT_LABELS = 2048, /* for their empty tables */
    SLACK_PARTS = 16,            /* the table leaves one unused, so that it seldom has to shrink */
    BYTES_PER_BLOCK = 64,        /* of the allocator's, generously */
    LEAST_ROWS_PER_SET = 2,
};

static size_t bytes_left(const flame_tree *tree, size_t taken)
{
    return tree->budget - flm_min_size(taken, tree->budget);
}

static size_t used_by_others(const flame_tree *tree)
{
    return tree->heap.used + tree->samples->label_heap->used;
}

static size_t most_for_others(const flame_tree *tree)
{
    return tree->heap.limit + tree->samples->label_heap->limit;
}

/* The rows that fit beside `taken` bytes, with `more_columns` than there are. */
static size_t rows_beside(const flame_tree *tree, size_t taken, size_t more_columns)
{
    size_t columns = tree->samples->column_count + more_columns;
    if (!flm_tree_wants(tree, FLAME_KEEP_TIME))
        columns -= COLUMN_OF_VALUES;
    size_t row_bytes = sizeof(flame_node_id) + sizeof(flame_labels_id) +
                       SLOTS_PER_ROW * sizeof(uint32_t) + columns * sizeof(int64_t);
    size_t blocks = columns + 3; /* nodes, labels and slots */
    return flm_min_size(bytes_left(tree, taken + blocks * BYTES_PER_BLOCK) / row_bytes, MAX_ROWS);
}

static size_t rows_that_fit(const flame_tree *tree, size_t more_bytes, size_t more_columns)
{
    size_t taken = used_by_others(tree) + more_bytes + tree->budget / SLACK_PARTS;
    return rows_beside(tree, flm_min_size(taken, most_for_others(tree)), more_columns);
}

size_t flm_share_sure_rows(const flame_tree *tree)
{
    return rows_beside(tree, most_for_others(tree), 0);
}

size_t flm_share_claim_rows(flame_tree *tree)
{
    tree->samples->row_heap->limit = bytes_left(tree, used_by_others(tree));
    return rows_that_fit(tree, 0, 0);
}

static flame_status shrink_to(flame_tree *tree, size_t rows)
{
    sample_store *store = tree->samples;
    if (rows < store->capacity && rows < (size_t)store->sets.count * LEAST_ROWS_PER_SET)
        return FLAME_ERR_LIMIT;
    rows = flm_min_size(rows, store->capacity);
    flm_samples_shed_detail(tree, rows);
    store->capacity = (uint32_t)rows;
    return flm_store_resize(store, tree->seed, rows, rows * SLOTS_PER_ROW);
}

static flame_status give_back(void *user, size_t bytes)
{
    flame_tree *tree = user;
    if (bytes <= bytes_left(tree, used_by_others(tree) + tree->samples->row_heap->used))
        return FLAME_OK;
    return shrink_to(tree, rows_that_fit(tree, bytes, 0));
}

flame_status flm_share_fit_column(flame_tree *tree)
{
    size_t rows = rows_that_fit(tree, 0, 1);
    if (rows < tree->samples->capacity)
        TRY(shrink_to(tree, rows));
    flm_share_claim_rows(tree);
    return FLAME_OK;
}

void flm_share_budget(flame_tree *tree)
{
    sample_store *store = tree->samples;
    size_t half = tree->budget - tree->heap.limit;
    store->shares[0] = (heap){.ctx = tree->heap.ctx, .limit = half};
    store->shares[1] = (heap){
        .ctx = tree->heap.ctx,
        .limit = flm_tree_wants(tree, FLAME_KEEP_LABELS) ? half / 2 : BYTES_WITHOUT_LABELS,
        .borrower = {give_back, tree},
    };
    store->row_heap = &store->shares[0];
    store->label_heap = &store->shares[1];
    tree->heap.borrower = store->label_heap->borrower;
}
