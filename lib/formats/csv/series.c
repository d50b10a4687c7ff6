/* The emitter "series": the weight in each step of time, and each group. */
#include "api/error.h"
#include "draw/report.h"
#include "formats/csv/cells.h"
#include "quantities/time_step.h"
#include "select/rules.h"
#include "units/duration.h"
#include "view/groups.h"
#include "view/view.h"

enum { FITTING_STEPS = 100, MOST_ROWS = 10000000, SECOND_DECIMALS = 9 };
enum { AFTER, BEFORE, SIDES };

typedef struct series {
    const flame_tree *tree;
    const flame_context *ctx;
    uint32_t metrics[SIDES]; /* the second is FLAME_NONE unless it is a diff */
    group_listing groups;
    VECTOR(uint32_t) position_of; /* per group, among those that are listed */
    VECTOR(bool) is_counted;      /* per node; empty if all are */

    int64_t start, step;
    size_t step_count;       /* one more, after these, holds the weight that has no time */
    VECTOR(int64_t) weights; /* per step, group and side */
    VECTOR(double) wholes;   /* per step: of all stacks, counted or not */
    VECTOR(int64_t) remainders;
} series;

static flame_status mark_stacks(series *self, pattern *wanted, bool *matches, flame_error *err)
{
    const flame_tree *tree = self->tree;
    for (flame_frame_id id = 0; id < flame_tree_stat(tree, FLAME_STAT_FRAMES); id++)
        TRY(flm_pattern_matches(wanted, flm_frame_name(tree, id), &matches[id], err));
    TRY(VECTOR_PUSH(self->ctx, &self->is_counted, false));
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        bool is_counted =
            self->is_counted.items[tree->nodes[node].parent] || matches[tree->nodes[node].frame];
        TRY(VECTOR_PUSH(self->ctx, &self->is_counted, is_counted));
    }
    return FLAME_OK;
}

static flame_status choose_stacks(series *self, const flame_args *args, flame_error *err)
{
    const char *text = flm_args_text(args, "function");
    pattern *wanted = NULL;
    if (!text)
        return FLAME_OK;
    TRY(flm_pattern_new(self->ctx, args, "function", text, &wanted, err));
    size_t frames = self->tree->frame_count;
    bool *matches = flm_alloc_zeroed(self->ctx, frames, sizeof *matches);
    flame_status status = matches ? mark_stacks(self, wanted, matches, err) : FLAME_ERR_MEMORY;
    flm_free(self->ctx, matches, frames, sizeof *matches);
    flm_pattern_free(wanted);
    return status;
}

static int64_t fitting_step(uint64_t length, int64_t stored_step)
{
    int64_t step = stored_step;
    while (step <= COARSEST_STEP && (length / (uint64_t)step > FITTING_STEPS || step % stored_step))
        step = flm_next_time_step(step);
    return step;
}

/* Steps are those of the clock, or else count from the first sample. */
static flame_status choose_steps(series *self, const flame_args *args, flame_error *err)
{
    time_range range = flm_tree_time_range(self->tree);
    int64_t stored_step = flm_tree_time_step(self->tree);
    TRY(flm_parse_step(flm_args_text(args, "step"), &self->step, err));
    if (flm_range_is_empty(range))
        return FLAME_OK;
    if (!self->step)
        self->step = fitting_step((uint64_t)range.end - (uint64_t)range.start, stored_step);
    else if (self->step % stored_step)
        return flm_error(err, FLAME_ERR_MISMATCH,
                         "this profile's times were rounded to steps of %s, so `step` must be a "
                         "multiple of that; a store gives any step that it is read with",
                         flm_format_duration((uint64_t)stored_step).text);
    self->start = range.start;
    if (flm_is_clock_time(range.start))
        self->start -= flm_past_step(range.start, self->step);
    uint64_t last = ((uint64_t)range.end - 1 - (uint64_t)self->start) / (uint64_t)self->step;
    if (last >= MOST_ROWS / flm_max_size(self->groups.listed.count, 1))
        return flm_error(
            err, FLAME_ERR_LIMIT,
            "the series would have over %d rows; give a longer `step`, or fewer groups", MOST_ROWS);
    self->step_count = (size_t)last + 1;
    return FLAME_OK;
}

static int64_t *weights_at(const series *self, size_t step, size_t position)
{
    return &self->weights.items[(step * self->groups.listed.count + position) * SIDES];
}

static flame_status add_weight(series *self, flame_node_id node, size_t step, size_t side,
                               int64_t weight)
{
    uint32_t position = self->position_of.items[self->groups.group_of.items[node]];
    if (side == AFTER)
        self->wholes.items[step] += (double)weight;
    if (position == FLAME_NONE || (self->is_counted.count && !self->is_counted.items[node]))
        return FLAME_OK;
    int64_t *sum = &weights_at(self, step, position)[side];
    return __builtin_add_overflow(*sum, weight, sum) ? FLAME_ERR_OVERFLOW : FLAME_OK;
}

static int64_t start_of(const series *self, size_t step)
{
    return step < self->step_count ? (int64_t)((uint64_t)self->start + step * (uint64_t)self->step)
                                   : INT64_MAX;
}

/* A span gives each step the share that "time" would select. */
static flame_status add_sample(series *self, uint32_t sample, size_t side)
{
    sample_context context = flm_sample_context(self->tree, sample);
    flame_node_id node = flm_sample_node(self->tree, sample);
    int64_t weight = flm_sample_value(self->tree, sample, self->metrics[side]);
    if (context.time == FLAME_NO_TIME || !self->step_count)
        return add_weight(self, node, self->step_count, side, weight);
    uint64_t first = ((uint64_t)context.time - (uint64_t)self->start) / (uint64_t)self->step;
    for (size_t step = (size_t)first; first < self->step_count && step < self->step_count; step++) {
        sample_context rest = context;
        int64_t part;
        if (!flm_clip_sample(&rest, (time_range){start_of(self, step), start_of(self, step + 1)},
                             &weight, 1, &part))
            break;
        TRY(add_weight(self, node, step, side, part));
    }
    return FLAME_OK;
}

static flame_status sum_up(series *self)
{
    const flame_tree *tree = self->tree;
    for (size_t group = 0; group < self->groups.groups.count; group++)
        TRY(VECTOR_PUSH(self->ctx, &self->position_of, FLAME_NONE));
    for (uint32_t i = 0; i < self->groups.listed.count; i++)
        self->position_of.items[self->groups.listed.items[i]] = i;
    while (self->wholes.count <= self->step_count)
        TRY(VECTOR_PUSH(self->ctx, &self->wholes, 0));
    while (self->weights.count < self->wholes.count * self->groups.listed.count * SIDES)
        TRY(VECTOR_PUSH(self->ctx, &self->weights, 0));
    TRY(VECTOR_RESERVE(self->ctx, &self->remainders, tree->node_count));
    for (size_t side = 0; side < SIDES && self->metrics[side] != FLAME_NONE; side++) {
        for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++)
            TRY(add_sample(self, sample, side));
        TRY(flm_tree_remainders(tree, self->metrics[side], self->remainders.items));
        for (flame_node_id node = 0; node < tree->node_count; node++)
            TRY(add_weight(self, node, self->step_count, side, self->remainders.items[node]));
    }
    return FLAME_OK;
}

/* ---- Writing ---- */

static bool has_parts_of_steps(const series *self)
{
    return self->groups.depth || self->is_counted.count;
}

static void put_titles(const series *self, csv_writer *to)
{
    const group_listing *groups = &self->groups;
    flm_csv_plain(to, "time");
    for (uint32_t depth = 1; depth <= groups->depth; depth++) {
        flame_frame_id frame = FLAME_NONE;
        for (size_t i = 0; frame == FLAME_NONE; i++)
            frame = flm_group_frame(groups, groups->listed.items[i], depth);
        flm_csv_text(to, flm_frame(self->tree, frame).module);
    }
    flm_csv_plain(to, "weight,share");
    if (has_parts_of_steps(self))
        flm_csv_plain(to, "share_of_step");
    if (self->metrics[BEFORE] != FLAME_NONE)
        flm_csv_plain(to, "base_weight");
    flm_csv_end_row(to);
}

static number_text time_of(const series *self, size_t step)
{
    if (step == self->step_count)
        return (number_text){0};
    if (flm_is_clock_time(self->start))
        return flm_format_clock(start_of(self, step));
    return flm_format_decimal((int64_t)(step * (uint64_t)self->step), SECOND_DECIMALS);
}

static void put_row(const series *self, size_t step, size_t position, csv_writer *to)
{
    const int64_t *weights = weights_at(self, step, position);
    uint32_t decimals = self->tree->metrics[self->metrics[AFTER]].decimals;
    if (step == self->step_count && !weights[AFTER] && !weights[BEFORE])
        return;
    flm_csv_plain(to, time_of(self, step).text);
    for (uint32_t depth = 1; depth <= self->groups.depth; depth++) {
        flame_frame_id frame =
            flm_group_frame(&self->groups, self->groups.listed.items[position], depth);
        flm_csv_text(to, frame == FLAME_NONE ? STR("") : flm_frame_name(self->tree, frame));
    }
    flm_csv_weight(to, weights[AFTER], decimals);
    flm_csv_share(to, (double)weights[AFTER],
                  (double)flame_tree_total(self->tree, self->metrics[AFTER]));
    if (has_parts_of_steps(self))
        flm_csv_share(to, (double)weights[AFTER], self->wholes.items[step]);
    if (self->metrics[BEFORE] != FLAME_NONE)
        flm_csv_weight(to, weights[BEFORE], decimals);
    flm_csv_end_row(to);
}

static flame_status write_series(series *self, const flame_args *args, csv_writer *to,
                                 flame_error *err)
{
    TRY(flm_tree_choose_metric(self->tree, flm_args_text(args, "metric"), &self->metrics[AFTER],
                               err));
    self->metrics[BEFORE] = flm_tree_baseline(self->tree, self->metrics[AFTER]);
    TRY(flm_list_groups(self->tree, &self->groups));
    TRY(choose_stacks(self, args, err));
    TRY(choose_steps(self, args, err));
    TRY(sum_up(self));
    put_titles(self, to);
    for (size_t step = 0; step <= self->step_count; step++) {
        for (size_t position = 0; position < self->groups.listed.count; position++)
            put_row(self, step, position, to);
    }
    return FLAME_OK;
}

static flame_status emit_series(void *user, const flame_args *args, const flame_tree *tree,
                                flame_output *out, flame_error *err)
{
    (void)user;
    series self = {.tree = tree, .ctx = flm_tree_ctx(tree)};
    flame_status status = write_series(&self, args, &(csv_writer){.out = out}, err);
    flm_group_listing_free(&self.groups);
    VECTOR_FREE(self.ctx, &self.position_of);
    VECTOR_FREE(self.ctx, &self.is_counted);
    VECTOR_FREE(self.ctx, &self.weights);
    VECTOR_FREE(self.ctx, &self.wholes);
    VECTOR_FREE(self.ctx, &self.remainders);
    return status;
}

static flame_status prepare_series(void *user, const flame_context *ctx, const flame_args *args,
                                   uint64_t *needs, flame_error *err)
{
    TRY(flm_parse_step(flm_args_text(args, "step"), &(int64_t){0}, err));
    return flm_prepare_function(user, ctx, args, needs, err);
}

static const flame_option options[] = {METRIC_OPTION, STEP_OPTION, FUNCTION_OPTION,
                                       PATTERN_OPTIONS};

const flame_plugin flm_emit_series = {
    PLUGIN(FLAME_EMITTER, "series", "The weight in each step of time, as CSV"),
    WITH_OPTIONS(options),
    .emit = emit_series,
    .prepare = prepare_series,
    .needs = FLAME_NEEDS_TIMES,
};
