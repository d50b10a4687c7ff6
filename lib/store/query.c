#include "query.h"

#include "plugin/messages.h"
#include "primitives/str.h"
#include "units/duration.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* An answer of about so many samples is read, drawn and opened at once. */
enum { FITTING_SAMPLES = 1000000 };

/* Fewer steps make no timeline, whatever they save. */
enum { FEWEST_STEPS = 6 };

/* Each of these weights may bring a set of labels of its own. */
enum { FITTING_RARE_SAMPLES = 100000 };

/* For estimates only. */
#define USUAL_UPLOAD_STEP (10 * SECOND)

void flm_query_free(store_query *self)
{
    const flame_context *ctx = self->db->ctx;
    VECTOR_FREE(ctx, &self->series);
    VECTOR_FREE(ctx, &self->labels);
    flm_union_free(ctx, &self->metrics);
    flm_arena_free(ctx, &self->descriptions);
    flm_description_free(ctx, &self->current);
}

flame_status flm_query_describe(store_query *self, flame_str blob)
{
    flame_status status = flm_description_decode(self->db->ctx, blob, &self->current);
    return status == FLAME_ERR_FORMAT ? flm_database_damaged(self->db, "a row of labels is wrong")
                                      : status;
}

flame_status flm_query_intern_labels(store_query *self, flame_labels_id *out)
{
    self->labels.count = 0;
    for (size_t i = 0; i < self->current.labels.count; i++)
        TRY(VECTOR_PUSH(self->db->ctx, &self->labels, self->current.labels.items[i].label));
    return flame_tree_intern_labels(self->into, self->labels.items, self->labels.count, out);
}

/* ---- Series ---- */

static bool selects_by_rare_label(const store_query *self)
{
    for (size_t i = 0; i < self->current.labels.count; i++) {
        const series_label *each = &self->current.labels.items[i];
        if (each->is_rare && flame_args_use_label(self->args, each->label.key))
            return true;
    }
    return false;
}

static flame_status consider_series(store_query *self, chosen_series series)
{
    const flame_context *ctx = self->db->ctx;
    flame_labels_id labels = FLAME_NO_LABELS;
    TRY(flm_query_describe(self, series.description));
    series.has_rare_label = flm_has_rare_label(&self->current);
    series.needs_rare_values = selects_by_rare_label(self);
    if (!series.needs_rare_values) {
        TRY(flm_query_intern_labels(self, &labels));
        if (!flame_tree_takes_labels(self->into, labels))
            return FLAME_OK;
    }
    TRY(flm_union_include(ctx, &self->metrics, &self->current));
    series.description.data = flm_arena_keep(ctx, &self->descriptions, series.description);
    return series.description.data ? VECTOR_PUSH(ctx, &self->series, series) : FLAME_ERR_MEMORY;
}

static flame_status choose_series(store_query *self, period range)
{
    database *db = self->db;
    sqlite3_stmt *catalogs = QUERY(db, SQL_CATALOGS, NUMBER(range.from), NUMBER(range.to));
    while (flm_sql_next_row(db, catalogs)) {
        int64_t day = sqlite3_column_int64(catalogs, 1);
        chosen_series series = {.catalog = sqlite3_column_int64(catalogs, 0),
                                .end = sqlite3_column_int64(catalogs, 2),
                                .longest = sqlite3_column_int64(catalogs, 3)};
        if (day < EARLIEST_TIME / DAY || day > LATEST_TIME / DAY || series.longest < 0 ||
            series.longest > LATEST_TIME)
            return flm_database_damaged(db, "a day's range of time is impossible");
        series.day = (period){day * DAY, (day + 1) * DAY};
        sqlite3_stmt *members = QUERY(db, SQL_SERIES, NUMBER(series.catalog));
        while (flm_sql_next_row(db, members)) {
            series.id = sqlite3_column_int64(members, 0);
            series.description = flm_column_bytes(members, 1);
            TRY(consider_series(self, series));
        }
        TRY(flame_input_progress(self->in));
    }
    return db->status;
}

static period wanted_range(const store_query *self)
{
    return (period){self->selection.from, self->selection.to};
}

/* An empty answer is explained by the labels that the store does have, and it needs a metric. */
static flame_status choose_for_empty_answer(store_query *self)
{
    TRY(choose_series(self, (period){flm_round_down(self->whole.to - 1, DAY), self->whole.to}));
    self->series.count = 0;
    if (self->metrics.all.count)
        return FLAME_OK;
    sqlite3_stmt *any = flm_sql_query(self->db, SQL_ANY_SERIES, NULL, 0);
    if (!flm_sql_next_row(self->db, any))
        return flm_database_damaged(self->db, "its labels are missing");
    TRY(flm_query_describe(self, flm_column_bytes(any, 0)));
    return flm_union_include(self->db->ctx, &self->metrics, &self->current);
}

/* ---- How finely ---- */

level flm_level_for(int64_t step)
{
    level coarsest = LEVEL_DAY;
    while (step != NO_STEP && step % flm_level_step(coarsest))
        coarsest--;
    return coarsest;
}

/* It stops once the count is past `enough`. */
static double count_weights(store_query *self, level which, bool only_rare, double enough)
{
    double count = 0;
    int64_t from = flm_round_down(self->selection.from, flm_level_step(which));
    for (size_t i = 0; i < self->series.count && count <= enough; i++) {
        if (only_rare && !self->series.items[i].has_rare_label)
            continue;
        count += (double)flm_sql_first_number(
            self->db, QUERY(self->db, SQL_COUNT_WEIGHTS, NUMBER(self->series.items[i].id),
                            NUMBER(which), NUMBER(from), NUMBER(self->selection.to)));
    }
    return count;
}

/* The distinct stacks of a step grow about as the root of its length. */
static bool fits(store_query *self, int64_t step)
{
    level which = flm_level_for(step);
    int64_t stored_step = which == LEVEL_UPLOAD ? USUAL_UPLOAD_STEP : flm_level_step(which);
    double most = FITTING_SAMPLES * sqrt(fmax((double)step / (double)stored_step, 1));
    return count_weights(self, which, false, most) <= most;
}

static int64_t fitting_step(store_query *self)
{
    const int64_t steps[] = {DAY,         12 * HOUR,   6 * HOUR,   3 * HOUR, HOUR,
                             30 * MINUTE, 10 * MINUTE, 5 * MINUTE, MINUTE,   30 * SECOND,
                             10 * SECOND, SECOND,      EXACT_TIMES};
    int64_t coarsest =
        flm_later((self->selection.to - self->selection.from) / FEWEST_STEPS, SECOND);
    size_t index = 0;
    while (steps[index] > coarsest)
        index++;
    while (index + 1 < COUNT_OF(steps) && fits(self, steps[index + 1]))
        index++;
    return steps[index];
}

static flame_status choose_step(store_query *self, flame_error *err)
{
    const char *asked = flame_args_string(self->args, "step", 0);
    TRY(flm_parse_step(asked, &self->step, err));
    if (!(self->selection.keeps & FLAME_KEEP_TIME))
        self->step = NO_STEP;
    else if (!asked)
        self->step = fitting_step(self);
    return self->db->status;
}

static flame_status choose_rare_values(store_query *self)
{
    if (!(self->selection.keeps & FLAME_KEEP_LABELS))
        return FLAME_OK;
    bool all_fit =
        count_weights(self, LEVEL_UPLOAD, true, FITTING_RARE_SAMPLES) <= FITTING_RARE_SAMPLES;
    bool loses_any = false;
    for (size_t i = 0; i < self->series.count; i++) {
        chosen_series *series = &self->series.items[i];
        series->needs_rare_values |= series->has_rare_label && all_fit;
        loses_any |= series->has_rare_label && !series->needs_rare_values;
    }
    TRY(self->db->status);
    if (!loses_any)
        return FLAME_OK;
    return flame_input_remark(self->in, "a label has too many values in this range, so most are "
                                        "[other]; `label` and `group-by` still find each one");
}

static flame_status note_number(flame_tree *tree, const char *key, int64_t value)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%" PRId64, value);
    return flame_tree_set_meta(tree, key, text);
}

static flame_status note_times(const store_query *self)
{
    TRY(note_number(self->into, "start-ns", self->whole.from));
    TRY(note_number(self->into, "duration-ns", self->whole.to - self->whole.from));
    if (self->step != EXACT_TIMES && self->step != NO_STEP)
        TRY(note_number(self->into, "time-step-ns", self->step));
    if (!self->selection.cut_count)
        return FLAME_OK;
    TRY(note_number(self->into, "samples-from-ns", self->whole.from));
    return note_number(self->into, "samples-to-ns", self->whole.to);
}

flame_status flm_query_plan(store_query *self, flame_error *err)
{
    TRY(flm_history_range(self->db, &self->whole));
    if (!self->whole.to)
        return flame_input_fail(self->in, FLAME_ERR_FORMAT, "there are no samples in it");
    self->selection = (flame_selection){
        .size = sizeof self->selection, .from = self->whole.from, .to = self->whole.to};
    TRY(flame_tree_selection(self->into, self->args, &self->selection));
    TRY(choose_series(self, wanted_range(self)));
    if (!self->series.count)
        TRY(choose_for_empty_answer(self));
    TRY(flm_union_declare(&self->metrics, flame_args_string(self->args, "metric", 0), self->in,
                          self->into));
    TRY(choose_step(self, err));
    TRY(choose_rare_values(self));
    return note_times(self);
}
