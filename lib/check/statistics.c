/*
 * Testing the series. Each step removes one cause of false alarms or of missed changes:
 *
 * 1. Counts are taken by their square roots, so that sampling alone gives any series a variance
 * of 1.
 * 2. A busy machine slows functions unequally. The total of a run shows how busy it was, so each
 *    series is regressed on that, and only the rest is noise.
 * 3. Five runs say little about a variance, so each is moved towards that of the typical series.
 * 4. When one function gets faster, every other share grows by one factor. It is fitted to the
 *    "references", the functions that both sides have, in a way that ignores those that changed.
 * 5. The sides may differ in load too. Their totals tell by how much, unless the work differed.
 * 6. What is left of each difference gets a t-test, which is widened if even the references
 * scatter.
 * 7. Benjamini and Hochberg's rule bounds the part of the findings that is false.
 *
 * Under "absolute", weights count as they are, and steps 2, 4 and 5 fall away.
 * tests/cli/check_model.py has the same steps in NumPy.
 */
#include "check/trial.h"
#include "primitives/sort.h"

#include <float.h>
#include <math.h>

static const double FALSE_DISCOVERIES = 0.025, FALSE_TOTALS = 0.01; /* in each direction */
/* How much slower a machine may be for all runs of one side, which their scatter cannot show. */
static const double USUAL_DRIFT = 0.05;
static const double USUAL_SLOPE = 0.4; /* over the level: the spread of slopes before any is seen */
static const double PRIOR_FREEDOM = 8; /* how many runs the typical variance is worth */
static const double OUTLIER = 4;       /* standard errors, from which a reference is ignored */
static const double USUAL_LOAD = 0.3;  /* the spread of differences in load, as a logarithm */
static const double NORMAL_QUARTILE = 1.15, WIDEST = 1.5;
static const double FOUR_IN_FIVE =
    0.84; /* standard errors past a limit, to be over it that often */
enum { FIT_ROUNDS = 10 };

typedef struct model {
    trial *test;
    series *all;
    size_t count;
    double *keys;            /* scratch for sorting, with one more than there are series */
    uint32_t *ids;           /* the same */
    double samples;          /* in a typical run: the harmonic mean */
    double log_total[SIDES]; /* the mean over the runs */
    double inverse_runs;     /* turns the variance of a run into that of a difference of means */
    double typical_noise;
} model;

/* difference = growth * level + load * slope, over the references. */
typedef struct fit {
    double growth, load, growth_variance;
} fit;

static double square(double x)
{
    return x * x;
}

static int compare_keys(const void *user, uint32_t a, uint32_t b)
{
    const double *keys = user;
    return COMPARE(keys[a], keys[b]);
}

static flame_status sort_by_keys(const model *self, size_t count)
{
    return flm_sort_ids(self->test->table->ctx, self->ids, count, compare_keys, self->keys);
}

/* Of the keys of the first `count` ids, between its two neighbours; 0 if there are none. */
static flame_status quantile(const model *self, size_t count, double part, double *out)
{
    *out = 0;
    if (count == 0)
        return FLAME_OK;
    TRY(sort_by_keys(self, count));
    double at = part * (double)(count - 1);
    double below = self->keys[self->ids[(size_t)at]],
           above = self->keys[self->ids[(size_t)ceil(at)]];
    *out = below + (above - below) * (at - floor(at));
    return FLAME_OK;
}

static bool is_reference(const series *each)
{
    return !each->with_callees && each->mean[BEFORE] > 0 && each->mean[AFTER] > 0;
}

static void measure_runs(model *self)
{
    const trial *test = self->test;
    double inverse_samples = 0;
    for (const trial_run *run = test->runs.items; run < test->runs.items + test->runs.count;
         run++) {
        inverse_samples += test->weight_of_sample[run->side] / run->total;
        self->log_total[run->side] += log(run->total) / test->run_counts[run->side];
    }
    self->samples = (double)test->runs.count / inverse_samples;
    self->inverse_runs = 1 / test->run_counts[BEFORE] + 1 / test->run_counts[AFTER];
}

/* Step 1: Anscombe's transform, with the sign of a negative weight. */
static double root_of(const model *self, double share)
{
    return copysign(2 * sqrt(self->samples * fabs(share) + 0.375), share);
}

/* Step 2: a least-squares line through both sides, whose slope is drawn towards zero. */
static void fit_load(const model *self, series *each)
{
    const trial *test = self->test;
    double mean[SIDES] = {0}, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < test->runs.count; i++) {
        int side = test->runs.items[i].side;
        mean[side] += root_of(self, each->shares[i]) / test->run_counts[side];
    }
    each->difference = mean[AFTER] - mean[BEFORE];
    each->level = (fabs(mean[AFTER]) + fabs(mean[BEFORE])) / 4;
    for (size_t i = 0; i < test->runs.count; i++) {
        const trial_run *run = &test->runs.items[i];
        double x = test->table->absolute ? 0 : log(run->total) - self->log_total[run->side];
        double y = root_of(self, each->shares[i]) - mean[run->side];
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    each->slope_doubt = 1 / (xx + 1 / square(USUAL_SLOPE * each->level));
    each->slope = each->slope_doubt * xy;
    each->freedom = (double)test->runs.count - 2 - each->slope_doubt * xx;
    each->noise = fmax(yy - 2 * each->slope * xy + square(each->slope) * xx, 0) / each->freedom;
}

/* Step 3. No series gets less than its own variance, or than that of sampling. */
static flame_status moderate(model *self)
{
    size_t count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        self->keys[i] = self->all[i].noise;
        if (!self->all[i].with_callees)
            self->ids[count++] = i;
    }
    TRY(quantile(self, count, 0.5, &self->typical_noise));
    self->typical_noise = fmax(self->typical_noise, 1);
    for (size_t i = 0; i < self->count; i++) {
        series *each = &self->all[i];
        double share =
            self->test->table->absolute ? 0 : (each->mean[BEFORE] + each->mean[AFTER]) / 2;
        double pooled = (PRIOR_FREEDOM * self->typical_noise + each->freedom * each->noise) /
                        (PRIOR_FREEDOM + each->freedom);
        each->noise = fmax(fmax(each->noise, pooled), 1 - share);
        each->freedom += PRIOR_FREEDOM;
        each->variance = each->noise * self->inverse_runs;
    }
    return FLAME_OK;
}

/* The factor by which the share of unchanged code grows, and back. */
static double factor_of(double growth)
{
    return square((4 + growth) / (4 - growth));
}

static double growth_of(double factor)
{
    return 4 * (sqrt(factor) - 1) / (sqrt(factor) + 1);
}

/*
 * Where the fit starts: the median growth of the references, weighted by level. Among few functions
 * a heavy one that changed would win, so the totals have a vote too, for the growth that leaves
 * weights as they were. They have none where they are far from every reference, or fixed.
 */
static flame_status first_growth(const model *self, double *growth)
{
    static const double near = 0.1, fixed = 0.02;
    uint32_t vote = (uint32_t)self->count;
    double by_totals = growth_of(exp(self->log_total[BEFORE] - self->log_total[AFTER]));
    double nearest = HUGE_VAL, heaviest = 0, half = 0;
    size_t count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        if (!is_reference(&self->all[i]))
            continue;
        self->ids[count++] = i;
        self->keys[i] = self->all[i].difference / self->all[i].level;
        nearest =
            fabs(self->keys[i] - by_totals) < fabs(nearest - by_totals) ? self->keys[i] : nearest;
        heaviest = fmax(heaviest, self->all[i].level);
        half += self->all[i].level / 2;
    }
    self->ids[count++] = vote;
    self->keys[vote] = fabs(by_totals) > fixed && fabs(nearest - by_totals) < near ? nearest : 0;
    half += heaviest / 2;
    TRY(sort_by_keys(self, count));
    for (size_t i = 0; i < count && half >= 0; i++) {
        half -= self->ids[i] == vote ? heaviest : self->all[self->ids[i]].level;
        *growth = self->keys[self->ids[i]];
    }
    return FLAME_OK;
}

/* Least squares, reweighted by Tukey's biweight. */
static fit refine(const model *self, fit line, bool with_load)
{
    for (int round = 0; round < FIT_ROUNDS; round++) {
        double mm = 0, md = 0, mb = 0, bd = 0, bb = 1 / square(USUAL_LOAD);
        for (size_t i = 0; i < self->count; i++) {
            const series *each = &self->all[i];
            double m = each->level, d = each->difference, b = with_load ? each->slope : 0;
            double off =
                square(d - line.growth * m - line.load * b) / (square(OUTLIER) * each->variance);
            double weight = is_reference(each) ? square(fmax(1 - off, 0)) / each->variance : 0;
            mm += weight * m * m;
            md += weight * m * d;
            mb += weight * m * b;
            bb += weight * b * b;
            bd += weight * b * d;
        }
        if (mm == 0)
            break;
        double determinant = mm * bb - mb * mb;
        line = (fit){(md * bb - bd * mb) / determinant, (bd * mm - md * mb) / determinant, 1 / mm};
    }
    line.growth = fmax(fmin(line.growth, 3.99), -3.99);
    return line;
}

/* Step 4. */
static flame_status fit_growth(const model *self, fit *out)
{
    *out = (fit){0};
    TRY(first_growth(self, &out->growth));
    *out = refine(self, *out, false);
    return FLAME_OK;
}

/* Step 5. The references' slopes give a second estimate, which wins where the two disagree. */
static void remove_load(const model *self, fit plain)
{
    double load = self->log_total[AFTER] - self->log_total[BEFORE] + log(factor_of(plain.growth));
    double doubted = load, by_slopes = refine(self, plain, true).load, evidence = 0;
    for (size_t i = 0; i < self->count; i++)
        evidence +=
            is_reference(&self->all[i]) ? square(self->all[i].slope) / self->all[i].variance : 0;
    bool totals_are_fixed = evidence < DBL_EPSILON; /* the slopes are then only rounding */
    if (totals_are_fixed || fabs(load - by_slopes) > 0.05 + 3 / sqrt(evidence)) {
        doubted = totals_are_fixed ? 0 : fmin(fabs(load), USUAL_LOAD);
        load = by_slopes;
    }
    for (size_t i = 0; i < self->count; i++) {
        series *each = &self->all[i];
        each->difference -= load * each->slope;
        each->variance = each->noise * (self->inverse_runs + square(doubted) * each->slope_doubt);
    }
}

static double error_of(const series *each, fit line)
{
    return sqrt(each->variance + square(each->level) * line.growth_variance);
}

/* Step 6. */
static flame_status test_differences(const model *self, fit line)
{
    flame_table *table = self->test->table;
    size_t count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        series *each = &self->all[i];
        each->difference -= line.growth * each->level;
        self->keys[i] = fabs(each->difference) / error_of(each, line);
        if (is_reference(each) && !table->absolute)
            self->ids[count++] = i;
    }
    double widening, unit = self->samples * sqrt(factor_of(line.growth));
    TRY(quantile(self, count, 0.75, &widening));
    widening = fmax(1, fmin(widening / NORMAL_QUARTILE, WIDEST));
    for (size_t i = 0; i < self->count; i++) {
        series *each = &self->all[i];
        each->change = each->difference * each->level / unit;
        each->error = widening * error_of(each, line) * each->level / unit;
        each->margin = each->error * flm_student_critical(0.05, each->freedom);
        each->p_value = flm_student_tails(each->change / each->error, each->freedom) / 2;
    }
    double limit = flm_student_critical(2 * FALSE_DISCOVERIES / fmax((double)self->count, 1),
                                        PRIOR_FREEDOM + (double)self->test->runs.count - 2);
    double error =
        widening * sqrt(self->typical_noise * self->inverse_runs * TYPICAL_SHARE / self->samples);
    table->least_change = fmax((limit + FOUR_IN_FIVE) * error, self->test->min_change);
    return FLAME_OK;
}

/* Step 7, for the series that may have grown, or for those that may have shrunk. */
static flame_status discover(const model *self, int heavier_side)
{
    size_t count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        const series *each = &self->all[i];
        self->keys[i] = (each->change > 0) == heavier_side ? each->p_value : 1;
        if (fabs(each->mean[heavier_side]) >= fmin(0.005, self->test->min_change) ||
            self->keys[i] < 1)
            self->ids[count++] = i;
    }
    TRY(sort_by_keys(self, count));
    size_t passed = count;
    while (passed > 0 &&
           self->keys[self->ids[passed - 1]] > FALSE_DISCOVERIES * (double)passed / (double)count)
        passed--;
    while (passed-- > 0) {
        series *each = &self->all[self->ids[passed]];
        each->is_significant = fabs(each->change) >= self->test->min_change;
    }
    return FLAME_OK;
}

/* A t-test of the totals, whose variance is at least that of counting samples. Under "absolute" the
 * user vouches for the machine, so nothing is allowed for drift. */
static void test_totals(const model *self)
{
    const trial *test = self->test;
    flame_function *whole = &test->table->whole;
    double mean[SIDES] = {0}, variance = 0;
    for (size_t i = 0; i < test->runs.count; i++)
        mean[test->runs.items[i].side] +=
            test->runs.items[i].total / test->run_counts[test->runs.items[i].side];
    for (const trial_run *run = test->runs.items; run < test->runs.items + test->runs.count;
         run++) {
        double runs = test->run_counts[run->side];
        variance += square((run->total - mean[run->side]) / mean[BEFORE]) / (runs * (runs - 1));
    }
    double error = sqrt(fmax(variance, self->inverse_runs / self->samples));
    double freedom = 2 * (fmin(test->run_counts[BEFORE], test->run_counts[AFTER]) - 1);
    double margin = error * flm_student_critical(0.05, freedom);
    whole->change = mean[AFTER] / mean[BEFORE] - 1;
    whole->change_low = whole->change - margin;
    whole->change_high = whole->change + margin;
    if (test->table->sizes_differ && !test->table->absolute)
        return;
    bool is_beyond_noise = fabs(whole->change) - margin > USUAL_DRIFT;
    if (test->table->absolute)
        is_beyond_noise = flm_student_tails(whole->change / error, freedom) / 2 < FALSE_TOTALS;
    whole->verdict = FLAME_VERDICT_NOISE;
    if (is_beyond_noise && fabs(whole->change) >= test->min_change)
        whole->verdict = whole->change > 0 ? FLAME_VERDICT_GREW : FLAME_VERDICT_SHRANK;
}

static flame_status run_steps(model *self)
{
    flame_table *table = self->test->table;
    fit line = {0};
    measure_runs(self);
    test_totals(self);
    for (size_t i = 0; i < self->count; i++)
        fit_load(self, &self->all[i]);
    TRY(moderate(self));
    if (!table->absolute) {
        TRY(fit_growth(self, &line));
        remove_load(self, line);
        TRY(fit_growth(self, &line));
    }
    table->base_scale =
        flm_base_scale(table->tree, table->metric, !table->absolute) * factor_of(line.growth);
    TRY(test_differences(self, line));
    TRY(discover(self, AFTER));
    return discover(self, BEFORE);
}

flame_status flm_test_series(trial *test)
{
    const flame_context *ctx = test->table->ctx;
    size_t count = test->series.count;
    model self = {test, test->series.items, count,
                  .keys = flm_alloc(ctx, count + 1, sizeof(double)),
                  .ids = flm_alloc(ctx, count + 1, sizeof(uint32_t))};
    flame_status status = self.keys && self.ids ? run_steps(&self) : FLAME_ERR_MEMORY;
    flm_free(ctx, self.keys, count + 1, sizeof(double));
    flm_free(ctx, self.ids, count + 1, sizeof(uint32_t));
    return status;
}
