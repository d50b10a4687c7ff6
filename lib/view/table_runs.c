/*
 * Telling change from noise, by a diff's repeated runs.
 *
 * Each function's share of each run is one observation, and a t-test compares the two sides. A few
 * runs may agree by luck, so the variance is never taken to be less than that of counting samples.
 * A speed-up of one function raises the share of all others, so a change must also stand out from
 * the median growth. Many functions are tested at once, so Benjamini-Hochberg bounds the part of
 * the findings that is false. docs/comparing.md has the steps and the measured rates.
 */
#include "common/sort.h"
#include "view/stacks.h"
#include "view/table.h"

#include <math.h>

enum { BEFORE, AFTER, SIDES };
enum {
    MIN_SAMPLES = 20,       /* of a function, over all runs, for it to be tested */
    MIN_PERIOD_STACKS = 50, /* that share a divisor, for it to be taken as the period */
    MIN_DRIFT_FUNCTIONS = 10
};
static const double error_rate = 0.05;

/* One function across the runs. */
typedef struct series {
    int64_t weight; /* in the column that is being read */
    double samples; /* over all runs of both sides */
    double mean[SIDES], squares[SIDES];
    double p_value;
} series;

typedef struct trial {
    flame_table *table;
    series *functions; /* per entry of the table */
    double runs[SIDES], samples[SIDES];
    double freedom; /* the degrees of freedom of every t-test */
    uint32_t *ids;  /* of the functions that are tested */
    size_t id_count;
} trial;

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

/* Sets each function's `weight` to its self weight in a column; returns that of all stacks. */
static double read_column(trial *test, uint32_t column)
{
    const flame_table *table = test->table;
    uint64_t whole = flm_magnitude(flm_tree_self(table->tree, FLAME_ROOT, column));
    for (size_t i = 0; i < table->count; i++)
        test->functions[i].weight = 0;
    FOR_EACH_WEIGHED (id, table->tree, column) {
        if (id == FLAME_ROOT)
            continue;
        int64_t self = flm_tree_self(table->tree, id, column);
        uint32_t entry = table->function_of[table->tree->nodes[id].frame];
        whole += flm_magnitude(self);
        if (entry != FLAME_NONE)
            test->functions[entry].weight += self;
    }
    return (double)whole;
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

static void count_samples(trial *test)
{
    const flame_tree *tree = test->table->tree;
    uint32_t metric = counting_metric(test->table);
    uint32_t columns[SIDES] = {flm_tree_baseline(tree, metric), metric};
    for (int side = 0; side < SIDES; side++) {
        double period = find_period(tree, columns[side]);
        test->samples[side] = read_column(test, columns[side]) / period;
        for (size_t i = 0; i < test->table->count; i++)
            test->functions[i].samples += fabs((double)test->functions[i].weight) / period;
    }
}

/* Welford's running mean and sum of squares, of shares of each run or of `fixed_whole`. */
static void read_runs(trial *test, double fixed_whole)
{
    const flame_tree *tree = test->table->tree;
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        if (!is_run_of(tree, column, test->table->metric))
            continue;
        int side = side_of(&tree->metrics[column]);
        double whole = read_column(test, column);
        whole = fmax(test->table->absolute ? fixed_whole : whole, 1e-9);
        test->runs[side]++;
        for (size_t i = 0; i < test->table->count; i++) {
            series *function = &test->functions[i];
            double share = (double)function->weight / whole;
            double offset = share - function->mean[side];
            function->mean[side] += offset / test->runs[side];
            function->squares[side] += offset * (share - function->mean[side]);
        }
    }
}

/* The variance of the difference of means that sampling alone causes. */
static double sampling_variance(const trial *test, const series *function)
{
    const double *runs = test->runs;
    if (test->table->absolute) { /* Poisson */
        double sum = function->mean[BEFORE] * runs[BEFORE] + function->mean[AFTER] * runs[AFTER];
        return sum * sum / (function->samples * runs[BEFORE] * runs[AFTER]);
    }
    double share = function->samples / (test->samples[BEFORE] + test->samples[AFTER]);
    return share * (1 - share) *
           (1 / fmax(test->samples[BEFORE], 1) + 1 / fmax(test->samples[AFTER], 1));
}

/* The standard error of a change, with the "before" side multiplied by `drift`. */
static double standard_error(const trial *test, const series *function, double drift)
{
    double variances[SIDES];
    for (int side = 0; side < SIDES; side++)
        variances[side] = function->squares[side] / (test->runs[side] - 1) / test->runs[side];
    return sqrt(fmax(variances[BEFORE] * drift * drift + variances[AFTER],
                     sampling_variance(test, function) * drift));
}

static double change_of(const series *function, double drift)
{
    return function->mean[AFTER] - function->mean[BEFORE] * drift;
}

static double t_test(const trial *test, const series *function, double drift)
{
    double change = change_of(function, drift);
    double error = standard_error(test, function, drift);
    if (error == 0)
        return change == 0 ? 1 : 0;
    return flm_student_tails(change / error, test->freedom);
}

static int compare_p_values(const void *user, uint32_t a, uint32_t b)
{
    const series *functions = user;
    return COMPARE(functions[a].p_value, functions[b].p_value);
}

static double growth(const series *function)
{
    return function->mean[BEFORE] != 0 ? function->mean[AFTER] / function->mean[BEFORE] : HUGE_VAL;
}

static int compare_growth(const void *user, uint32_t a, uint32_t b)
{
    const series *functions = user;
    return COMPARE(growth(&functions[a]), growth(&functions[b]));
}

/* When one function gets faster, every other share grows by the same factor: the median one. */
static flame_status find_drift(trial *test, double *drift)
{
    *drift = 1;
    if (test->table->absolute)
        return FLAME_OK;
    TRY(flm_sort_ids(test->table->ctx, test->ids, test->id_count, compare_growth, test->functions));
    size_t first = 0;
    size_t end = test->id_count;
    while (first < end && growth(&test->functions[test->ids[first]]) <= 0)
        first++;
    while (end > first && isinf(growth(&test->functions[test->ids[end - 1]])))
        end--;
    if (end - first >= MIN_DRIFT_FUNCTIONS)
        *drift = growth(&test->functions[test->ids[(first + end) / 2]]);
    return FLAME_OK;
}

/* Benjamini and Hochberg's bound on false discoveries: how many of the sorted `ids` pass. */
static size_t count_discoveries(const trial *test)
{
    size_t count = test->id_count;
    while (count > 0 && test->functions[test->ids[count - 1]].p_value >
                            error_rate * (double)count / (double)test->id_count)
        count--;
    return count;
}

/* A change must hold, in one direction, both as it stands and with the drift taken off. */
static flame_status give_verdicts(trial *test, double min_change)
{
    double drift = 1;
    TRY(find_drift(test, &drift));
    for (size_t i = 0; i < test->id_count; i++) {
        series *function = &test->functions[test->ids[i]];
        function->p_value = 1;
        if (change_of(function, 1) * change_of(function, drift) > 0)
            function->p_value = fmax(t_test(test, function, 1), t_test(test, function, drift));
    }
    TRY(flm_sort_ids(test->table->ctx, test->ids, test->id_count, compare_p_values,
                     test->functions));
    for (size_t rank = count_discoveries(test); rank-- > 0;) {
        flame_function *function = &test->table->entries[test->ids[rank]].function;
        double beyond_drift = change_of(&test->functions[test->ids[rank]], drift);
        if (fmin(fabs(function->change), fabs(beyond_drift)) >= min_change)
            function->verdict = function->change > 0 ? FLAME_VERDICT_GREW : FLAME_VERDICT_SHRANK;
    }
    return FLAME_OK;
}

static flame_status run_trial(trial *test, double min_change)
{
    flame_table *table = test->table;
    uint32_t base_runs = flm_count_usable_runs(table->tree, table->metric, FLAME_METRIC_BASELINE);
    count_samples(test);
    read_runs(test, read_column(test, table->baseline) / base_runs);
    /* For equal sides, the usual n + n - 2; else the smaller side bounds what is known. */
    test->freedom = 2 * (fmin(test->runs[BEFORE], test->runs[AFTER]) - 1);
    double critical = flm_student_critical(error_rate, test->freedom);
    for (uint32_t i = 0; i < table->count; i++) {
        const series *runs = &test->functions[i];
        flame_function *function = &table->entries[i].function;
        table->entries[i].base_share = runs->mean[BEFORE];
        function->change = change_of(runs, 1);
        if (runs->samples < MIN_SAMPLES)
            continue;
        double margin = critical * standard_error(test, runs, 1);
        function->change_low = function->change - margin;
        function->change_high = function->change + margin;
        function->verdict = FLAME_VERDICT_NOISE;
        test->ids[test->id_count++] = i;
    }
    return give_verdicts(test, min_change);
}

flame_status flm_table_test_runs(flame_table *table, double min_change)
{
    const flame_context *ctx = table->ctx;
    trial test = {
        .table = table,
        .functions = flm_alloc_zeroed(ctx, table->count, sizeof *test.functions),
        .ids = flm_alloc(ctx, table->count, sizeof *test.ids),
    };
    flame_status status =
        test.functions && test.ids ? run_trial(&test, min_change) : FLAME_ERR_MEMORY;
    flm_free(ctx, test.functions, table->count, sizeof *test.functions);
    flm_free(ctx, test.ids, table->count, sizeof *test.ids);
    return status;
}
