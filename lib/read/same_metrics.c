#include "read/same_metrics.h"

static bool is_same_column(const tree_metric *a, const tree_metric *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->unit, b->unit) == 0 && a->flags == b->flags &&
           a->run == b->run;
}

bool flm_has_same_metrics(const flame_tree *sum, const flame_tree *tree, const char *choice)
{
    uint32_t chosen = 0;
    if (flm_tree_choose_metric(tree, choice, &chosen, NULL) != FLAME_OK)
        return false;
    uint32_t matched = 0;
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        const tree_metric *column = &tree->metrics[i];
        if (choice && strcmp(column->name, tree->metrics[chosen].name) != 0)
            continue;
        if (matched == sum->metric_count || !is_same_column(column, &sum->metrics[matched++]))
            return false;
    }
    return matched == sum->metric_count;
}
