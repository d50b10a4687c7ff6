#include "view/group_table.h"

#include "primitives/sort.h"
#include "primitives/str.h"

typedef struct ranking {
    VECTOR(uint64_t) weights;   /* per group */
    VECTOR(uint32_t) heaviest;  /* the listed groups */
    VECTOR(uint32_t) column_of; /* per group */
    byte_buffer title;
} ranking;

static bool has_label_frame(const flame_tree *tree)
{
    for (flame_frame_id id = 0; id < flame_tree_stat(tree, FLAME_STAT_FRAMES); id++) {
        if (flm_frame(tree, id).kind == FLAME_KIND_LABEL)
            return true;
    }
    return false;
}

static int compare_weights(const void *user, uint32_t a, uint32_t b)
{
    const uint64_t *weights = user;
    return COMPARE(weights[b], weights[a]);
}

static flame_status rank_groups(const group_table *self, ranking *ranks)
{
    const flame_context *ctx = self->table->ctx;
    const group_listing *listing = &self->listing;
    for (size_t group = 0; group < listing->groups.count; group++) {
        TRY(VECTOR_PUSH(ctx, &ranks->weights, 0));
        TRY(VECTOR_PUSH(ctx, &ranks->column_of, FLAME_NONE));
    }
    for (flame_node_id node = 0; node < listing->tree->node_count; node++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is always a first group */
        ranks->weights.items[listing->group_of.items[node]] +=
            flm_magnitude(flm_tree_self(listing->tree, node, self->table->metric));
    for (size_t i = 0; i < listing->listed.count; i++)
        TRY(VECTOR_PUSH(ctx, &ranks->heaviest, listing->listed.items[i]));
    return flm_sort_ids(ctx, ranks->heaviest.items, ranks->heaviest.count, compare_weights,
                        ranks->weights.items);
}

static flame_status add_column(group_table *self, uint32_t group, byte_buffer *title)
{
    const flame_context *ctx = self->table->ctx;
    title->count = 0;
    for (uint32_t depth = 1; depth <= self->listing.groups.items[group].depth; depth++) {
        flame_str value =
            flm_frame_name(self->table->tree, flm_group_frame(&self->listing, group, depth));
        if (depth > 1)
            TRY(flm_buffer_append(ctx, title, ",", 1));
        TRY(flm_buffer_append(ctx, title, value.data, value.len));
    }
    flame_str text = group ? flm_buffer_str(title) : STR("[no group]");
    text.data = flm_arena_keep(ctx, &self->titles, text);
    return text.data ? VECTOR_PUSH(ctx, &self->columns, (group_column){group, text})
                     : FLAME_ERR_MEMORY;
}

static flame_status choose_columns(group_table *self, size_t most, ranking *ranks)
{
    size_t count = flm_min_size(most, ranks->heaviest.count);
    self->left_out = ranks->heaviest.count - count;
    for (size_t i = 0; i < count; i++)
        ranks->column_of.items[ranks->heaviest.items[i]] = 0;
    for (size_t i = 0; i < self->listing.listed.count; i++) {
        uint32_t group = self->listing.listed.items[i];
        if (ranks->column_of.items[group] == FLAME_NONE)
            continue;
        ranks->column_of.items[group] = (uint32_t)self->columns.count;
        TRY(add_column(self, group, &ranks->title));
    }
    return FLAME_OK;
}

static flame_status fill_cells(group_table *self, const ranking *ranks)
{
    const flame_table *table = self->table;
    const flame_tree *tree = table->tree;
    size_t width = self->columns.count + 1;
    TRY(VECTOR_RESERVE(table->ctx, &self->cells, self->row_count * width + 1));
    memset(self->cells.items, 0, self->row_count * width * sizeof *self->cells.items);
    size_t root_row = 0;
    while (root_row < self->row_count && table->entries[root_row].function.frame != FLAME_NONE)
        root_row++;
    for (flame_node_id node = 0; node < tree->node_count; node++) {
        size_t row = node ? table->function_of[tree->nodes[node].frame] : root_row;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is always a first group */
        size_t column = ranks->column_of.items[self->listing.group_of.items[node]];
        column = flm_min_size(column, width - 1);
        if (row < self->row_count)
            self->cells.items[row * width + column] += flm_tree_self(tree, node, table->metric);
    }
    return FLAME_OK;
}

flame_status flm_group_table_new(const flame_table *table, size_t rows, size_t most_columns,
                                 group_table *out)
{
    *out = (group_table){.table = table, .row_count = flm_min_size(rows, table->count)};
    if (table->metric == FLAME_NONE || table->baseline != FLAME_NONE || !most_columns ||
        !has_label_frame(table->tree))
        return FLAME_OK;
    TRY(flm_list_groups(table->tree, &out->listing));
    if (!out->listing.depth)
        return FLAME_OK;
    ranking ranks = {0};
    flame_status status = rank_groups(out, &ranks);
    if (status == FLAME_OK)
        status = choose_columns(out, most_columns, &ranks);
    if (status == FLAME_OK)
        status = fill_cells(out, &ranks);
    VECTOR_FREE(table->ctx, &ranks.weights);
    VECTOR_FREE(table->ctx, &ranks.heaviest);
    VECTOR_FREE(table->ctx, &ranks.column_of);
    VECTOR_FREE(table->ctx, &ranks.title);
    return status;
}

void flm_group_table_free(group_table *self)
{
    flm_group_listing_free(&self->listing);
    flm_arena_free(self->table->ctx, &self->titles);
    VECTOR_FREE(self->table->ctx, &self->columns);
    VECTOR_FREE(self->table->ctx, &self->cells);
}
