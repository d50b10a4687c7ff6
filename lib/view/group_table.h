/* The self weights of a table's functions in each group. */
#ifndef FLM_VIEW_GROUP_TABLE_H
#define FLM_VIEW_GROUP_TABLE_H

#include "primitives/arena.h"
#include "view/groups.h"
#include "view/table.h"

typedef struct group_column {
    uint32_t group;
    flame_str title; /* its values, joined by commas */
} group_column;

typedef struct group_table {
    const flame_table *table;
    group_listing listing;
    VECTOR(group_column) columns; /* the heaviest groups, by name */
    size_t left_out;              /* groups, which share one more cell in each row */
    VECTOR(int64_t) cells;
    size_t row_count;
    arena titles;
} group_table;

/* For the first `rows` functions. There are no columns for a diff, or a tree without groups. Free
 * it even if this fails. */
flame_status flm_group_table_new(const flame_table *table, size_t rows, size_t most_columns,
                                 group_table *out);
void flm_group_table_free(group_table *self);

/* The column after the last is that of the groups that were left out. */
static inline int64_t flm_group_cell(const group_table *self, size_t row, size_t column)
{
    return self->cells.items[row * (self->columns.count + 1) + column];
}

#endif
