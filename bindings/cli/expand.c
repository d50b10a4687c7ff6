#include "expand.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct expansion {
    const flame_tree *tree;
    flame_tree *into;
    size_t metrics;
    flame_node_id *copies; /* by node of `tree` */
    int64_t *given;        /* by node and metric: the self weight that its copy has so far */
    int64_t *values;       /* by metric */
} expansion;

int64_t node_cell(const flame_tree *tree, int32_t column, uint32_t metric, flame_node_id node)
{
    int64_t value = 0;

    flame_tree_column(tree, column, metric, node, 1, &value);
    return value;
}

static flame_node_id parent_of(const expansion *e, flame_node_id node)
{
    return (flame_node_id)node_cell(e->tree, FLAME_COLUMN_PARENT, 0, node);
}

/* Brings the self weight of the copy of `node` up to what `column` holds at `row`. */
static flame_status top_up(expansion *e, flame_node_id node, int32_t column, flame_node_id row)
{
    int64_t *given = &e->given[node * e->metrics];

    for (uint32_t metric = 0; metric < e->metrics; metric++) {
        int64_t wanted = node_cell(e->tree, column, metric, row);

        e->values[metric] = wanted - given[metric];
        given[metric] = wanted;
    }
    return e->metrics ? flame_tree_add(e->into, e->copies[node], e->values, e->metrics) : FLAME_OK;
}

/* In time order, all the weight that comes before `node` has to be in place first. */
static flame_status catch_up_to(expansion *e, flame_node_id node)
{
    flame_node_id parent = parent_of(e, node);

    for (flame_node_id ended = node - 1; ended > parent; ended = parent_of(e, ended)) {
        flame_status status = top_up(e, ended, FLAME_COLUMN_SELF, ended);
        if (status != FLAME_OK)
            return status;
    }
    return top_up(e, parent, FLAME_COLUMN_SELF_BEFORE, node);
}

static flame_status copy_nodes(expansion *e, const chain *chains, flame_node_id count)
{
    bool in_time_order = flame_tree_stat(e->tree, FLAME_STAT_TIME_ORDERED) != 0;
    flame_status status = FLAME_OK;

    for (flame_node_id node = 1; status == FLAME_OK && node < count; node++) {
        const chain *calls = &chains[node_cell(e->tree, FLAME_COLUMN_FRAME, 0, node)];
        flame_node_id *copy = &e->copies[node];

        *copy = e->copies[parent_of(e, node)];
        if (in_time_order)
            status = catch_up_to(e, node);
        for (size_t i = calls->count; status == FLAME_OK && i-- > 0;)
            status = flame_tree_descend(e->into, *copy, calls->frames[i], copy);
    }
    for (flame_node_id node = count; status == FLAME_OK && node-- > 0;)
        status = top_up(e, node, FLAME_COLUMN_SELF, node);
    return status;
}

flame_status expand_stacks(const flame_tree *tree, const chain *chains, flame_tree *into)
{
    flame_node_id count = (flame_node_id)flame_tree_stat(tree, FLAME_STAT_NODES);
    size_t metrics = (size_t)flame_tree_stat(tree, FLAME_STAT_METRICS);
    size_t row_size = (metrics ? metrics : 1) * sizeof(int64_t);
    expansion e = {tree,
                   into,
                   metrics,
                   calloc(count, sizeof *e.copies),
                   calloc(count, row_size),
                   calloc(1, row_size)};

    flame_status status =
        e.copies && e.given && e.values ? copy_nodes(&e, chains, count) : FLAME_ERR_MEMORY;
    free(e.copies);
    free(e.given);
    free(e.values);
    return status;
}
