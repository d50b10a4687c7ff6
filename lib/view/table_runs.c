/* The method and its measured rates are in docs/comparing.md. */
#include "view/table_runs.h"

#include "base/sort.h"
#include "view/stacks.h"
#include "view/student.h"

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
    double error, p_value; /* of the difference of the means */
} series;

typedef struct trial {
    flame_table *table;
    series *functions; /* per entry of the table */
    double runs[SIDES], samples[SIDES];
    double freedom, critical; /* the degrees of freedom, and the t of a 95% interval */
    uint32_t *ids;            /* of the functions that are tested */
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
    for (flame_node_id id = 1; id < table->tree->node_count; id++) {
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

/* A t-test on the larger of the variance between runs and that of sampling. */
static void compare_means(const trial *test, series *function)
{
    double variance = 0;
    for (int side = 0; side < SIDES; side++)
        variance += function->squares[side] / (test->runs[side] - 1) / test->runs[side];
    function->error = sqrt(fmax(variance, sampling_variance(test, function)));
    double change = function->mean[AFTER] - function->mean[BEFORE];
    if (function->error > 0)
        function->p_value = flm_student_tails(change / function->error, test->freedom);
    else
        function->p_value = change == 0 ? 1 : 0;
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
    TRY(flm_sort_ids(flm_tree_ctx(test->table->tree), test->ids, test->id_count, compare_growth,
                     test->functions));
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

/* Whether a change remains, in the same direction, once the drift is taken off. */
static bool stands_out(const trial *test, const series *function, double drift, double min_change)
{
    double beyond = function->mean[AFTER] - function->mean[BEFORE] * drift;
    if (function->mean[AFTER] < function->mean[BEFORE])
        beyond = -beyond;
    return drift == 1 || beyond >= fmax(min_change, function->error * test->critical * drift);
}

static flame_status give_verdicts(trial *test, double min_change)
{
    double drift = 1;
    TRY(find_drift(test, &drift));
    TRY(flm_sort_ids(flm_tree_ctx(test->table->tree), test->ids, test->id_count, compare_p_values,
                     test->functions));
    size_t discoveries = count_discoveries(test);
    for (size_t rank = 0; rank < test->id_count; rank++) {
        const series *runs = &test->functions[test->ids[rank]];
        flame_function *function = &test->table->entries[test->ids[rank]].function;
        double margin = runs->error * test->critical;
        function->change_low = function->change - margin;
        function->change_high = function->change + margin;
        function->verdict = FLAME_VERDICT_NOISE;
        if (rank < discoveries && fabs(function->change) >= min_change &&
            stands_out(test, runs, drift, min_change))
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
    /* For equal numbers of runs, the usual n + n - 2; else the smaller side bounds what is known.
     */
    test->freedom = 2 * (fmin(test->runs[BEFORE], test->runs[AFTER]) - 1);
    test->critical = flm_student_critical(error_rate, test->freedom);
    for (uint32_t i = 0; i < table->count; i++) {
        series *function = &test->functions[i];
        table->entries[i].base_share = function->mean[BEFORE];
        table->entries[i].function.change = function->mean[AFTER] - function->mean[BEFORE];
        if (function->samples >= MIN_SAMPLES) {
            compare_means(test, function);
            test->ids[test->id_count++] = i;
        }
    }
    return give_verdicts(test, min_change);
}

flame_status flm_table_test_runs(flame_table *table, double min_change)
{
    const flame_context *ctx = flm_tree_ctx(table->tree);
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
