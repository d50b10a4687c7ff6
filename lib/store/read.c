/*
 * The reader "store". It sums rows up before it touches the tree, so a stack is added once for each
 * series and step. A span that crosses a bound goes to the tree as it is, which takes its share.
 */
#include "catalog.h"
#include "plugins.h"
#include "query.h"

typedef struct reader {
    store_query plan;
    history history;
    catalog catalog;
    bool is_time_ordered;         /* then a stack has a new place each time that it comes up */
    VECTOR(flame_node_id) places; /* in the tree, per node of the catalog; FLAME_NONE until known */
    VECTOR(flame_frame_id) frames; /* the same for frames */
    VECTOR(uint32_t) path;
    VECTOR(int64_t) values;
    weight_list summed;

    const chosen_series *series;
    flame_labels_id labels;
    period piece;     /* between two bounds of the selection */
    int64_t sum_time; /* of the tally */
} reader;

/* ---- Into the tree ---- */

static flame_status open_catalog(reader *self)
{
    const flame_context *ctx = self->plan.db->ctx;
    if (self->catalog.nodes.count && self->catalog.id == self->series->catalog)
        return FLAME_OK;
    flm_catalog_free(ctx, &self->catalog);
    self->catalog.id = self->series->catalog;
    TRY(flm_catalog_load(self->plan.db, &self->catalog));
    catalog_size size = flm_catalog_size(&self->catalog);
    TRY(VECTOR_RESERVE(ctx, &self->places, size.nodes));
    TRY(VECTOR_RESERVE(ctx, &self->frames, size.frames + 1));
    memset(self->places.items, 0xFF, size.nodes * sizeof *self->places.items);
    memset(self->frames.items, 0xFF, size.frames * sizeof *self->frames.items);
    self->places.items[0] = FLAME_ROOT;
    return FLAME_OK;
}

static flame_status find_place(reader *self, uint32_t node, flame_node_id *place)
{
    const catalog_node *nodes = self->catalog.nodes.items;
    for (; self->places.items[node] == FLAME_NONE; node = nodes[node].parent)
        TRY(VECTOR_PUSH(self->plan.db->ctx, &self->path, node));
    *place = self->places.items[node];
    while (self->path.count) {
        node = self->path.items[--self->path.count];
        flame_frame_id *id = &self->frames.items[nodes[node].frame];
        if (*id == FLAME_NONE) {
            flame_frame frame = flm_catalog_frame(&self->catalog, nodes[node].frame);
            TRY(flame_tree_intern(self->plan.into, &frame, id));
        }
        TRY(flame_tree_descend(self->plan.into, *place, *id, place));
        if (!self->is_time_ordered)
            self->places.items[node] = *place;
    }
    return FLAME_OK;
}

static flame_status check_weights(reader *self, const weight_list *weights)
{
    TRY(open_catalog(self));
    bool fits = weights->metric_count == self->plan.metrics.conversions.count &&
                weights->nodes.items[weights->nodes.count - 1] < self->catalog.nodes.count;
    return fits ? FLAME_OK : flm_database_damaged(self->plan.db, "a row of stacks is missing");
}

static flame_status add_weights(reader *self, const weight_list *weights, int64_t time,
                                int64_t length)
{
    const metric_union *metrics = &self->plan.metrics;
    flame_sample sample = {
        .size = sizeof sample, .labels = self->labels, .time = time, .duration = length};
    for (size_t i = 0; i < weights->nodes.count; i++) {
        TRY(find_place(self, weights->nodes.items[i], &sample.node));
        TRY(flm_union_convert(metrics, weights->values.items + i * weights->metric_count,
                              self->values.items));
        TRY(flame_tree_add_samples(self->plan.into, &sample, 1, self->values.items,
                                   metrics->all.count));
    }
    return flame_input_progress(self->plan.in);
}

static flame_status add_sum(reader *self)
{
    if (!self->history.sum.list_count)
        return FLAME_OK;
    TRY(flm_tally_take(self->plan.db->ctx, &self->history.sum, &self->summed));
    return add_weights(self, &self->summed, self->sum_time, 0);
}

/* ---- Rows ---- */

static int64_t rounded_time(const reader *self, int64_t time)
{
    return flm_later(flm_round_down(time, self->plan.step), self->piece.from);
}

static flame_status take_rare_values(reader *self, const weights_row *row)
{
    if (flm_rare_values_decode(row->rare_values, &self->plan.current) != FLAME_OK)
        return flm_database_damaged(self->plan.db, "a row of labels is wrong");
    return flm_query_intern_labels(&self->plan, &self->labels);
}

static flame_status take_row(void *user, const weights_row *row)
{
    reader *self = user;
    const weight_list *weights = &self->history.weights;
    /* The step of a sum may start before the store's first sample. */
    int64_t start = row->level == LEVEL_UPLOAD ? row->time : flm_later(row->time, self->piece.from);
    int64_t end = start + flm_later(row->length, 1);
    bool is_rare = self->series->needs_rare_values;
    if (end <= self->piece.from)
        return FLAME_OK;
    if (is_rare)
        TRY(take_rare_values(self, row));
    if (!flame_tree_takes_labels(self->plan.into, self->labels))
        return flame_input_progress(self->plan.in);
    TRY(check_weights(self, weights));
    if (self->plan.step == EXACT_TIMES || start < self->piece.from || end > self->piece.to)
        return add_weights(self, weights, start, row->length);
    int64_t time = rounded_time(self, start);
    if (is_rare)
        return add_weights(self, weights, time, 0);
    if (time != self->sum_time)
        TRY(add_sum(self));
    self->sum_time = time;
    return flm_history_tally(&self->history);
}

static flame_status visit(reader *self, level coarsest, period range)
{
    const chosen_series *series = self->series;
    range.from = flm_later(range.from, series->day.from);
    range.to = flm_earlier(range.to, series->day.to);
    return flm_history_visit(&self->history, series->id, coarsest, range, take_row, self);
}

/* Sums serve only where no upload in them can cross the piece's end. */
static flame_status read_piece(reader *self, bool is_first)
{
    const chosen_series *series = self->series;
    period starts = self->piece;
    if (starts.from >= starts.to)
        return FLAME_OK;
    if (starts.from <= self->plan.whole.from)
        starts.from = series->day.from;
    else if (is_first)
        TRY(visit(self, LEVEL_UPLOAD, (period){starts.from - series->longest, starts.from}));
    if (starts.to >= series->end)
        starts.to = series->day.to;
    int64_t margin = self->piece.to >= series->end ? 0 : series->longest;
    int64_t safe_until = flm_later(starts.to - margin, starts.from);
    level coarsest = series->needs_rare_values ? LEVEL_UPLOAD : flm_level_for(self->plan.step);
    TRY(visit(self, coarsest, (period){starts.from, safe_until}));
    TRY(visit(self, LEVEL_UPLOAD, (period){safe_until, starts.to}));
    return add_sum(self);
}

static flame_status read_series(reader *self)
{
    store_query *plan = &self->plan;
    const flame_selection *selection = &plan->selection;
    TRY(flm_query_describe(plan, self->series->description));
    TRY(flm_union_prepare(plan->db->ctx, &plan->metrics, &plan->current));
    if (!self->series->needs_rare_values)
        TRY(flm_query_intern_labels(plan, &self->labels));
    for (size_t i = 0; i <= selection->cut_count; i++) {
        self->piece.from = i ? selection->cuts[i - 1] : selection->from;
        self->piece.to = i < selection->cut_count ? selection->cuts[i] : selection->to;
        TRY(read_piece(self, i == 0));
    }
    return FLAME_OK;
}

static flame_status read_all(reader *self, flame_error *err)
{
    store_query *plan = &self->plan;
    TRY(flm_query_plan(plan, err));
    TRY(VECTOR_RESERVE(plan->db->ctx, &self->values, plan->metrics.all.count));
    for (size_t i = 0; i < plan->series.count; i++) {
        self->series = &plan->series.items[i];
        TRY(read_series(self));
    }
    return FLAME_OK;
}

flame_status flm_read_store(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                            flame_error *err)
{
    (void)user;
    const flame_context *ctx = flame_input_context(in);
    database db;
    reader self = {.plan = {.db = &db, .args = args, .in = in, .into = into},
                   .history = {.db = &db},
                   .is_time_ordered = flame_tree_stat(into, FLAME_STAT_TIME_ORDERED) != 0};
    flame_status status = flm_open_to_read(in, &db);
    if (status == FLAME_OK)
        status = read_all(&self, err);
    if (status == FLAME_ERR_ARGUMENT)
        status = flm_database_damaged(&db, "it has an impossible frame, label or metric");
    if (db.status != FLAME_OK)
        *err = db.failure;
    flm_query_free(&self.plan);
    flm_history_free(&self.history);
    flm_catalog_free(ctx, &self.catalog);
    flm_weights_free(ctx, &self.summed);
    VECTOR_FREE(ctx, &self.places);
    VECTOR_FREE(ctx, &self.frames);
    VECTOR_FREE(ctx, &self.path);
    VECTOR_FREE(ctx, &self.values);
    flm_database_close(&db);
    return status;
}
