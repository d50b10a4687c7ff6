#include "tree/metrics.h"

#include "api/error.h"
#include "quantities/decimal.h"
#include "tree/samples.h"
#include "tree/storage.h"
#include "units/units.h"

#include <stdio.h>

/* Finding a metric takes a search, which a file full of them must not make endless. */
enum { MAX_METRICS = 16384 };
/* Further runs have sparse columns, where nothing needs a cell for every node. */
enum { DENSE_RUNS = 8 };

uint32_t flm_tree_find_metric(const flame_tree *tree, const char *name, uint32_t flags,
                              uint32_t run)
{
    for (uint32_t index = 0; index < tree->metric_count; index++) {
        const tree_metric *metric = &tree->metrics[index];
        if (metric->run == run && metric->flags == flags && strcmp(metric->name, name) == 0)
            return index;
    }
    return FLAME_NONE;
}

/* The name and the unit share one block, which `name` owns. */
static flame_status copy_words(flame_tree *tree, const flame_metric *from, tree_metric *to)
{
    size_t name_bytes = strlen(from->name) + 1;
    size_t unit_bytes = strlen(from->unit) + 1;
    char *words = NULL;
    TRY(flm_heap_resize(&tree->heap, &words, name_bytes + unit_bytes, 1));
    to->name = memcpy(words, from->name, name_bytes);
    to->unit = memcpy(words + name_bytes, from->unit, unit_bytes);
    return FLAME_OK;
}

static flame_status append_metric(flame_tree *tree, const flame_metric *metric)
{
    uint32_t index = tree->metric_count;
    if (index == MAX_METRICS)
        return FLAME_ERR_LIMIT;
    TRY(flm_heap_resize(&tree->heap, &tree->metrics, index + 1, sizeof(tree_metric)));
    tree_metric *added = &tree->metrics[tree->metric_count++];
    *added =
        (tree_metric){.decimals = metric->decimals, .flags = metric->flags, .run = metric->run};

    flame_status status = copy_words(tree, metric, added);
    if (status == FLAME_OK && metric->run > DENSE_RUNS && !tree->time_ordered && !tree->budget &&
        !tree->keeps)
        status = flm_sparse_new(tree, index);
    else
        tree->dense_end = tree->metric_count;
    if (status == FLAME_OK)
        status = flm_metric_resize(tree, index, tree->node_capacity);
    if (status == FLAME_OK)
        status = flm_samples_add_metric(tree);
    if (status != FLAME_OK) {
        flm_metrics_truncate(tree, index);
        return status;
    }
    if (added->self)
        memset(added->self, 0, tree->node_count * sizeof(int64_t));
    if (added->self_before)
        memset(added->self_before, 0, tree->node_count * sizeof(int64_t));
    return FLAME_OK;
}

flame_status flm_tree_add_metric(flame_tree *tree, flame_metric metric, uint32_t *index)
{
    if (!metric.name || metric.decimals > FLAME_MAX_DECIMALS ||
        metric.flags > FLAME_METRIC_BASELINE)
        return FLAME_ERR_ARGUMENT;
    if (!metric.unit || !metric.unit[0])
        metric.unit = "count";

    uint32_t plain = flm_tree_find_metric(tree, metric.name, 0, 0);
    if (plain == FLAME_NONE ? metric.flags || metric.run
                            : tree->metrics[plain].decimals != metric.decimals ||
                                  strcmp(tree->metrics[plain].unit, metric.unit) != 0)
        return FLAME_ERR_MISMATCH;

    uint32_t found = flm_tree_find_metric(tree, metric.name, metric.flags, metric.run);
    if (found == FLAME_NONE) {
        found = tree->metric_count;
        TRY(append_metric(tree, &metric));
    }
    if (index)
        *index = found;
    return FLAME_OK;
}

void flm_metrics_truncate(flame_tree *tree, uint32_t first)
{
    while (tree->metric_count > first) {
        const tree_metric *metric = &tree->metrics[--tree->metric_count];
        flm_sparse_free(tree, tree->metric_count);
        flm_heap_free(&tree->heap, metric->name);
        flm_heap_free(&tree->heap, metric->self);
        flm_heap_free(&tree->heap, metric->self_before);
    }
    tree->dense_end = tree->dense_end < tree->metric_count ? tree->dense_end : tree->metric_count;
    flm_samples_drop_metrics(tree);
}

uint32_t flm_tree_baseline(const flame_tree *tree, uint32_t metric)
{
    if (metric >= tree->metric_count)
        return FLAME_NONE;
    return flm_tree_find_metric(tree, tree->metrics[metric].name, FLAME_METRIC_BASELINE, 0);
}

uint32_t flm_tree_run_count(const flame_tree *tree, uint32_t metric, uint32_t flags)
{
    uint32_t runs = 0;
    for (uint32_t i = 0; metric < tree->metric_count && i < tree->metric_count; i++) {
        const tree_metric *column = &tree->metrics[i];
        runs += column->run && column->flags == flags &&
                strcmp(column->name, tree->metrics[metric].name) == 0;
    }
    return runs;
}

const char *flm_metric_noun(const tree_metric *metric)
{
    return strcmp(metric->unit, "count") == 0 ? metric->name : metric->unit;
}

metric_list flm_list_metrics(const flame_tree *tree)
{
    metric_list list = {"none"};
    size_t len = 0;
    for (uint32_t index = 0; index < tree->metric_count && len < sizeof list.text; index++) {
        const tree_metric *metric = &tree->metrics[index];
        if (!flm_metric_is_plain(metric))
            continue;
        bool has_unit = strcmp(flm_metric_noun(metric), metric->name) != 0;
        len += (size_t)snprintf(list.text + len, sizeof list.text - len, "%s%s%s%s%s",
                                len ? ", " : "", metric->name, has_unit ? " (" : "",
                                has_unit ? metric->unit : "", has_unit ? ")" : "");
    }
    return list;
}

flame_status flm_tree_choose_metric(const flame_tree *tree, const char *choice, uint32_t *index,
                                    flame_error *err)
{
    if (!choice) {
        *index = tree->metric_count ? 0 : FLAME_NONE;
        return FLAME_OK;
    }
    if ((*index = flm_tree_find_metric(tree, choice, 0, 0)) != FLAME_NONE)
        return FLAME_OK;

    size_t matches = 0;
    for (uint32_t other = 0; other < tree->metric_count; other++) {
        const tree_metric *metric = &tree->metrics[other];
        if (flm_metric_is_plain(metric) && flm_unit_common(metric->unit, choice)) {
            *index = other;
            matches++;
        }
    }
    if (matches == 1)
        return FLAME_OK;
    return flm_error(err, FLAME_ERR_MISMATCH, "`metric=%.*s%s` fits %s of this profile's: %s",
                     EXCERPT(flm_str(choice)), matches ? "several" : "none",
                     flm_list_metrics(tree).text);
}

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

bool flm_metric_can_scale(const flame_tree *tree, const char *name, int64_t factor)
{
    for (uint32_t index = 0; index < tree->metric_count; index++) {
        const tree_metric *metric = &tree->metrics[index];
        if (strcmp(metric->name, name) == 0 && metric->magnitude > (uint64_t)(INT64_MAX / factor))
            return false;
    }
    return true;
}

/* Adds the samples of a column to their nodes, or with a `sign` of -1 takes them out. In between,
 * a remainder may wrap around. */
static void add_samples_to_nodes(flame_tree *tree, uint32_t column, int sign)
{
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        int64_t *self = flm_tree_self_at(tree, flm_sample_node(tree, sample), column);
        __builtin_add_overflow(*self, sign * flm_sample_value(tree, sample, column), self);
    }
}

void flm_column_map(flame_tree *tree, uint32_t column, weight_fn map, const void *user)
{
    tree_metric *metric = &tree->metrics[column];
    add_samples_to_nodes(tree, column, -1);
    FOR_EACH_WEIGHED (node, tree, column) {
        int64_t *self = flm_tree_self_at(tree, node, column);
        *self = map(user, *self);
        if (metric->self_before)
            metric->self_before[node] = map(user, metric->self_before[node]);
    }
    uint64_t of_samples = flm_samples_map(tree, column, map, user);
    add_samples_to_nodes(tree, column, 1);

    /* The old bound also covers weights that cancelled; the new sums, those rounded up. */
    metric->magnitude = flm_magnitude(map(user, (int64_t)metric->magnitude));
    if (of_samples > metric->magnitude)
        metric->magnitude = of_samples;
    flm_column_recount(tree, column);
}

void flm_column_recount(flame_tree *tree, uint32_t column)
{
    tree_metric *metric = &tree->metrics[column];
    uint64_t magnitude = 0;
    metric->total = 0;
    FOR_EACH_WEIGHED (node, tree, column) {
        metric->total += flm_tree_self(tree, node, column);
        magnitude += flm_magnitude(flm_tree_self(tree, node, column));
    }
    if (magnitude > metric->magnitude)
        metric->magnitude = magnitude;
}

static int64_t times(const void *factor, int64_t value)
{
    __builtin_mul_overflow(value, *(const int64_t *)factor, &value);
    return value;
}

void flm_metric_scale(flame_tree *tree, const char *name, int64_t factor, uint32_t decimals,
                      const char *unit)
{
    for (uint32_t index = 0; index < tree->metric_count; index++) {
        tree_metric *metric = &tree->metrics[index];
        if (strcmp(metric->name, name) != 0)
            continue;
        metric->decimals = decimals;
        metric->unit = unit ? unit : metric->unit;
        if (factor != 1)
            flm_column_map(tree, index, times, &factor);
    }
}

static int64_t rounded_off(const void *count, int64_t value)
{
    flm_decimal_rescale((decimal){.value = value, .decimals = *(const uint32_t *)count}, 0, &value);
    return value;
}

void flm_metric_drop_decimals(flame_tree *tree, const char *name, uint32_t count)
{
    for (uint32_t index = 0; index < tree->metric_count; index++) {
        tree_metric *metric = &tree->metrics[index];
        if (strcmp(metric->name, name) != 0)
            continue;
        metric->decimals -= count;
        flm_column_map(tree, index, rounded_off, &count);
    }
}

flame_status flame_tree_raise_decimals(flame_tree *tree, uint32_t metric, uint32_t decimals)
{
    if (!tree || metric >= tree->metric_count || decimals > FLAME_MAX_DECIMALS)
        return FLAME_ERR_ARGUMENT;
    const tree_metric *raised = &tree->metrics[metric];
    if (decimals <= raised->decimals)
        return FLAME_OK;
    int64_t factor = flm_power_of_ten(decimals - raised->decimals);
    if (!flm_metric_can_scale(tree, raised->name, factor))
        return FLAME_ERR_OVERFLOW;
    flm_metric_scale(tree, raised->name, factor, decimals, NULL);
    return FLAME_OK;
}

flame_status flame_tree_fit_decimals(flame_tree *tree, uint32_t metric, uint32_t decimals,
                                     double coming)
{
    const double room = 9.2e18; /* under 2^63, for the error of doubles and of rounding */
    if (!tree || metric >= tree->metric_count || decimals > FLAME_MAX_DECIMALS || !(coming >= 0))
        return FLAME_ERR_ARGUMENT;
    const tree_metric *fitted = &tree->metrics[metric];
    double sum = coming + (double)fitted->magnitude / (double)flm_power_of_ten(fitted->decimals);
    if (sum > room)
        return FLAME_ERR_OVERFLOW;
    decimals = decimals > fitted->decimals ? decimals : fitted->decimals;
    while (sum * (double)flm_power_of_ten(decimals) > room)
        decimals--;
    if (fitted->decimals > decimals)
        flm_metric_drop_decimals(tree, fitted->name, fitted->decimals - decimals);
    return flame_tree_raise_decimals(tree, metric, decimals);
}

void flm_metric_make_default(flame_tree *tree, uint32_t metric)
{
    if (metric == 0)
        return;
    tree_metric first = tree->metrics[0];
    first.self = tree->metrics[metric].self;
    for (flame_node_id node = 0; node < tree->node_count; node++) {
        int64_t self = tree->nodes[node].self;
        tree->nodes[node].self = first.self[node];
        first.self[node] = self;
    }
    tree->metrics[0] = tree->metrics[metric];
    tree->metrics[0].self = NULL;
    tree->metrics[metric] = first;
    if (tree->samples) {
        sample_column *columns = tree->samples->columns + COLUMN_OF_VALUES, column = columns[0];
        columns[0] = columns[metric];
        columns[metric] = column;
    }
}
