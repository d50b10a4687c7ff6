/* Reading the runs, and choosing the series that are worth a test. */
#include "check/trial.h"
#include "view/stacks.h"

#include <math.h>

enum {
    MIN_SAMPLES = 20,       /* of a function, over all runs, for it to be tested */
    MIN_PERIOD_STACKS = 50, /* that share a divisor, for it to be taken as the period */
    MOST_SERIES = 4096
};
static const double LEAST_SHARE = 0.005;
static const double MOSTLY_OWN = 0.9; /* past this, callees add nothing that is worth a test */

static bool is_run_of(const flame_tree *tree, uint32_t column, uint32_t metric)
{
    const tree_metric *run = &tree->metrics[column];
    return run->run != 0 && run->magnitude != 0 &&
           strcmp(run->name, tree->metrics[metric].name) == 0;
}

static int side_of(const tree_metric *column)
{
    return column->flags & FLAME_METRIC_BASELINE ? BEFORE : AFTER;
}

uint32_t flm_count_usable_runs(const flame_tree *tree, uint32_t metric, uint32_t flags)
{
    uint32_t count = 0;
    for (uint32_t column = 0; metric != FLAME_NONE && column < tree->metric_count; column++)
        count += tree->metrics[column].flags == flags && is_run_of(tree, column, metric);
    return count;
}

bool flm_can_test_runs(const flame_tree *tree, uint32_t metric)
{
    return flm_count_usable_runs(tree, metric, 0) >= MIN_TESTED_RUNS &&
           flm_tree_baseline(tree, metric) != FLAME_NONE &&
           flm_count_usable_runs(tree, metric, FLAME_METRIC_BASELINE) >= MIN_TESTED_RUNS;
}

/* The metric that counts the samples behind the table's: "samples", if that covers every stack. */
static uint32_t counting_metric(const flame_table *table)
{
    const flame_tree *tree = table->tree;
    uint32_t samples = flm_tree_find_metric(tree, "samples", 0, 0);
    if (!flm_can_test_runs(tree, samples))
        return table->metric;
    for (flame_node_id id = 0; id < tree->node_count; id++) {
        if (flm_tree_self(tree, id, table->metric) != 0 && flm_tree_self(tree, id, samples) == 0)
            return table->metric;
    }
    return samples;
}

/* The weight of one sample. Folded text often holds multiples of a period, and does not say so. */
static double find_period(const flame_tree *tree, uint32_t sum)
{
    size_t stacks = 0;
    for (flame_node_id id = 0; id < tree->node_count; id++)
        stacks += flm_tree_self(tree, id, sum) != 0;
    if (stacks < MIN_PERIOD_STACKS)
        return 1;
    uint64_t divisor = 0;
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        if (is_run_of(tree, column, sum) && tree->metrics[column].flags == tree->metrics[sum].flags)
            divisor = flm_column_divisor(tree, column, divisor);
    }
    return fmax((double)divisor, 1);
}

static flame_status find_runs(trial *test)
{
    const flame_tree *tree = test->table->tree;
    uint32_t counting = counting_metric(test->table);
    uint32_t counts[SIDES] = {flm_tree_baseline(tree, counting), counting};
    for (int side = 0; side < SIDES; side++)
        test->weight_of_sample[side] = (double)tree->metrics[test->columns[side]].magnitude /
                                       (double)tree->metrics[counts[side]].magnitude *
                                       find_period(tree, counts[side]);
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        if (!is_run_of(tree, column, test->table->metric))
            continue;
        const tree_metric *metric = &tree->metrics[column];
        test->run_counts[side_of(metric)]++;
        TRY(VECTOR_PUSH(test->table->ctx, &test->runs,
                        (trial_run){column, side_of(metric), (double)metric->magnitude}));
    }
    return FLAME_OK;
}

/* Calls `add` for each function that a stack of the column counts for, alone or with callees. */
typedef void (*add_fn)(trial *test, trial_function *function, bool with_callees, size_t which,
                       int64_t weight);

static void read_column(trial *test, uint32_t column, size_t which, add_fn add)
{
    FOR_EACH_WEIGHED (node, test->table->tree, column) {
        int64_t weight = flm_tree_self(test->table->tree, node, column);
        if (weight == 0 || test->nodes[node].owner == FLAME_NONE)
            continue;
        add(test, &test->functions[test->nodes[node].owner], false, which, weight);
        for (user_walk walk = flm_walk_from(test, node); flm_walk_on(test, &walk);)
            add(test, &test->functions[walk.function], true, which, weight);
    }
}

static void add_to_side(trial *test, trial_function *function, bool with_callees, size_t side,
                        int64_t weight)
{
    (void)test;
    function->weights[with_callees][side] += weight;
}

static void add_to_run(trial *test, trial_function *function, bool with_callees, size_t run,
                       int64_t weight)
{
    if (function->series[with_callees] != FLAME_NONE)
        test->series.items[function->series[with_callees]].shares[run] += (double)weight;
}

static bool is_worth_testing(const trial *test, const trial_function *function, bool with_callees)
{
    const flame_tree *tree = test->table->tree;
    double samples = 0, share = 0, own = 0, all = 0;
    for (int side = 0; side < SIDES; side++) {
        double weight = fabs((double)function->weights[with_callees][side]);
        samples += weight / test->weight_of_sample[side];
        share = fmax(share, weight / (double)tree->metrics[test->columns[side]].magnitude);
        own += fabs((double)function->weights[false][side]);
        all += weight;
    }
    return samples >= MIN_SAMPLES && share >= fmin(LEAST_SHARE, test->min_change) &&
           (!with_callees || own < MOSTLY_OWN * all);
}

static flame_status choose_series(trial *test)
{
    for (int with_callees = 0; with_callees < 2; with_callees++) {
        for (uint32_t i = 0; i < test->table->count; i++) {
            trial_function *function = &test->functions[i];
            function->series[with_callees] = FLAME_NONE;
            if (!is_worth_testing(test, function, with_callees) ||
                (with_callees && test->series.count >= MOST_SERIES))
                continue;
            function->series[with_callees] = (uint32_t)test->series.count;
            TRY(VECTOR_PUSH(test->table->ctx, &test->series,
                            (series){.function = i, .with_callees = with_callees}));
        }
    }
    return FLAME_OK;
}

/* Under "absolute", all shares are of the mean run before. */
static flame_status read_shares(trial *test)
{
    const flame_table *table = test->table;
    size_t runs = test->runs.count, count = test->series.count * runs;
    TRY(VECTOR_RESERVE(table->ctx, &test->shares, count + 1));
    memset(test->shares.items, 0, count * sizeof(double));
    for (size_t i = 0; i < test->series.count; i++)
        test->series.items[i].shares = test->shares.items + i * runs;
    double usual =
        (double)table->tree->metrics[table->baseline].magnitude / test->run_counts[BEFORE];
    for (size_t at = 0; at < runs; at++) {
        const trial_run *run = &test->runs.items[at];
        read_column(test, run->column, at, add_to_run);
        for (series *each = test->series.items;
             count && each < test->series.items + test->series.count; each++) {
            each->shares[at] /= table->absolute ? usual : run->total;
            each->mean[run->side] += each->shares[at] / test->run_counts[run->side];
        }
    }
    return FLAME_OK;
}

static flame_status run_trial(trial *test)
{
    TRY(flm_find_owners(test));
    TRY(find_runs(test));
    for (int side = 0; side < SIDES; side++)
        read_column(test, test->columns[side], (size_t)side, add_to_side);
    TRY(choose_series(test));
    TRY(read_shares(test));
    TRY(flm_test_series(test));
    return flm_make_findings(test);
}

flame_status flm_table_test_runs(flame_table *table, double min_change)
{
    const flame_context *ctx = table->ctx;
    trial test = {
        .table = table,
        .min_change = min_change,
        .columns = {table->baseline, table->metric},
        .functions = flm_alloc_zeroed(ctx, table->count, sizeof *test.functions),
        .nodes = flm_alloc(ctx, table->tree->node_count, sizeof *test.nodes),
    };
    flame_status status = test.functions && test.nodes ? run_trial(&test) : FLAME_ERR_MEMORY;
    VECTOR_FREE(ctx, &test.shares);
    VECTOR_FREE(ctx, &test.series);
    VECTOR_FREE(ctx, &test.runs);
    flm_free(ctx, test.nodes, table->tree->node_count, sizeof *test.nodes);
    flm_free(ctx, test.functions, table->count, sizeof *test.functions);
    return status;
}
