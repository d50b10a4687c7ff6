/* Columns that hold only the nodes that have weight in them. */
#include "tree/storage.h"

flame_status flm_sparse_new(flame_tree *tree, uint32_t metric)
{
    sparse_column **column = &tree->metrics[metric].sparse;
    TRY(flm_heap_resize(&tree->heap, column, 1, sizeof **column));
    **column = (sparse_column){0};
    return flm_index_init(&(*column)->index, &tree->heap);
}

void flm_sparse_free(flame_tree *tree, uint32_t metric)
{
    sparse_column *column = tree->metrics[metric].sparse;
    if (!column)
        return;
    flm_index_free(&column->index, &tree->heap);
    flm_heap_free(&tree->heap, column->cells);
    flm_heap_free(&tree->heap, column);
    tree->metrics[metric].sparse = NULL;
}

flame_status flm_sparse_reserve(flame_tree *tree, uint32_t metric, size_t more)
{
    sparse_column *column = tree->metrics[metric].sparse;
    while (column->capacity - column->count < more)
        TRY(flm_heap_grow(&tree->heap, &column->cells, &column->capacity, sizeof *column->cells));
    return flm_index_reserve_many(&column->index, &tree->heap, more);
}

int64_t *flm_sparse_find(const flame_tree *tree, uint32_t metric, flame_node_id node)
{
    const sparse_column *column = tree->metrics[metric].sparse;
    FOR_EACH_SLOT (slot, &column->index, flm_edge_hash(tree, node, 0)) {
        if (column->cells[slot->id].node == node)
            return &column->cells[slot->id].self;
    }
    return NULL;
}

int64_t *flm_sparse_cell(flame_tree *tree, uint32_t metric, flame_node_id node)
{
    sparse_column *column = tree->metrics[metric].sparse;
    int64_t *found = flm_sparse_find(tree, metric, node);
    if (found)
        return found;
    flm_index_insert(&column->index, flm_edge_hash(tree, node, 0), column->count);
    column->cells[column->count] = (struct sparse_cell){node, 0};
    return &column->cells[column->count++].self;
}
