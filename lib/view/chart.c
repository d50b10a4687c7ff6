/*
 * A sample is an instant, so the chart must guess how long it stands for: its duration if it has
 * one, else its weight if that is a time, else the usual interval between samples. It reaches to
 * the next sample of its thread if that comes within twice as long; otherwise a gap is left. A call
 * goes on for as long as touching samples have it. The viewer's chart.js keeps to the same rules.
 */
#include "view/chart.h"

#include "api/error.h"
#include "primitives/hash.h"
#include "primitives/id_map.h"
#include "primitives/sort.h"
#include "units/units.h"
#include "view/samples.h"

#include <math.h>

enum { MOST_LANES = 64, MOST_ROWS = 50000, COARSEST_PARTS = 200 };

typedef struct charting {
    const flame_tree *tree;
    uint32_t metric;
    time_chart *chart;
    flame_frame_id *functions;
    uint32_t *lane_of;        /* per label set; lanes are numbered by their first samples */
    VECTOR(uint32_t) samples; /* by lane, then by time */
    VECTOR(uint32_t) open;    /* the rows of the calls that go on, the root first */
    VECTOR(flame_frame_id) stack;
    time_range range;
    int64_t interval;
    double least_width;
} charting;

flame_status flm_require_time(const flame_tree *tree, flame_error *err)
{
    time_range range = flm_tree_time_range(tree);
    if (tree->time_ordered || range.start < range.end)
        return FLAME_OK;
    return flm_error(err, FLAME_ERR_OPTION,
                     "`flamechart` needs the order of calls; read the profile with `order=time`");
}

static sample_context context_at(const charting *job, size_t index)
{
    return flm_sample_context(job->tree, job->samples.items[index]);
}

static uint64_t lane_key(const void *user, uint32_t sample)
{
    const charting *job = user;
    return job->lane_of[flm_sample_context(job->tree, sample).labels];
}

static bool has_next(const charting *job, size_t index)
{
    return index + 1 < job->samples.count &&
           lane_key(job, job->samples.items[index]) == lane_key(job, job->samples.items[index + 1]);
}

static int64_t time_between(int64_t from, int64_t to)
{
    int64_t length;
    return __builtin_sub_overflow(to, from, &length) ? INT64_MAX : length;
}

/* A thread may change its name, so that counts only where it has no id. */
static uint64_t thread_key(const flame_tree *tree, flame_labels_id set)
{
    flame_str id = flm_label_value(tree, set, "tid");
    flame_str parts[] = {flm_label_value(tree, set, "input"), flm_label_value(tree, set, "pid"),
                         id.len ? id : flm_label_value(tree, set, "thread")};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = flm_hash(parts[i].data, parts[i].len, key);
    return key;
}

static flame_status take_samples(charting *job, const sample_listing *listing)
{
    const flame_context *ctx = job->chart->ctx;
    id_map lanes = {0};
    flame_status status = VECTOR_RESERVE(ctx, &job->samples, listing->count);
    memset(job->lane_of, 0xFF, flm_label_set_count(job->tree) * sizeof *job->lane_of);
    for (uint32_t i = 0; status == FLAME_OK && i < listing->count; i++) {
        sample_context context = flm_sample_context(job->tree, listing->samples[i]);
        if (context.time == FLAME_NO_TIME ||
            flm_sample_value(job->tree, listing->samples[i], job->metric) == 0)
            continue;
        job->samples.items[job->samples.count++] = listing->samples[i];
        if (job->lane_of[context.labels] != FLAME_NONE)
            continue;
        uint64_t key = thread_key(job->tree, context.labels);
        if (flm_map_get(&lanes, key) == FLAME_NONE)
            status = flm_map_put(ctx, &lanes, key, (uint32_t)lanes.count);
        job->lane_of[context.labels] = flm_map_get(&lanes, key);
    }
    job->chart->omitted_lanes = lanes.count - flm_min_size(lanes.count, MOST_LANES);
    flm_map_free(ctx, &lanes);
    TRY(status);
    return flm_sort_ids_by_key(ctx, job->samples.items, job->samples.count, lane_key, NULL, job);
}

static uint64_t gap_after(const void *user, uint32_t index)
{
    return (uint64_t)time_between(context_at(user, index).time, context_at(user, index + 1).time);
}

/* The lower quartile, as threads that wait make many gaps long. */
static flame_status find_interval(charting *job)
{
    uint32_t *ids = flm_alloc(job->chart->ctx, job->samples.count, sizeof *ids), count = 0;
    if (!ids)
        return FLAME_ERR_MEMORY;
    for (uint32_t i = 0; i < job->samples.count; i++) {
        if (has_next(job, i) && gap_after(job, i) > 0)
            ids[count++] = i;
    }
    flame_status status = flm_sort_ids_by_key(job->chart->ctx, ids, count, gap_after, NULL, job);
    job->interval = count ? (int64_t)gap_after(job, ids[count / 4])
                          : 1 + time_between(job->range.start, job->range.end) / 100;
    flm_free(job->chart->ctx, ids, job->samples.count, sizeof *ids);
    return status;
}

static int64_t length_of(const charting *job, size_t index)
{
    const tree_metric *metric = &job->tree->metrics[job->metric];
    unit_info unit = flm_unit(metric->unit);
    double weight = (double)flm_sample_value(job->tree, job->samples.items[index], job->metric);
    double as_time =
        fabs(weight) * (double)unit.factor / (double)flm_power_of_ten(metric->decimals);
    int64_t duration = context_at(job, index).duration;
    int64_t length = duration > 0                       ? duration
                     : unit.dimension == DIMENSION_TIME ? (int64_t)fmin(as_time, 0x1p62)
                                                        : job->interval;
    if (!has_next(job, index))
        return length;
    int64_t gap = (int64_t)gap_after(job, (uint32_t)index);
    return gap < length || (duration <= 0 && gap / 2 <= length) ? gap : length;
}

/* A call that turns out too narrow is dropped. Its callees, which are no wider, have gone already.
 */
static void end_calls(charting *job, size_t depth)
{
    time_chart *chart = job->chart;
    while (job->open.count > depth) {
        uint32_t index = job->open.items[--job->open.count];
        flame_row *row = &chart->rows.items[index];
        chart_lane *lane = &chart->lanes.items[chart->lanes.count - 1];
        row->end = (uint32_t)chart->rows.count;
        if ((double)row->width < job->least_width || row->width == 0) {
            chart->rows.count = index;
            chart->omitted++;
        } else if (row->depth > lane->depth) {
            lane->depth = row->depth;
        }
    }
}

static flame_status add_sample(charting *job, size_t index, int64_t *drawn_to)
{
    const flame_tree *tree = job->tree;
    time_chart *chart = job->chart;
    uint32_t sample = job->samples.items[index];
    int64_t start = time_between(job->range.start, context_at(job, index).time),
            length = length_of(job, index);
    int64_t end = length > INT64_MAX - start ? INT64_MAX : start + length;
    job->stack.count = 0;
    for (flame_node_id node = flm_sample_node(tree, sample); node != FLAME_ROOT;
         node = tree->nodes[node].parent)
        TRY(VECTOR_PUSH(chart->ctx, &job->stack, job->functions[tree->nodes[node].frame]));

    size_t depth = 1, height = job->stack.count;
    while (start == *drawn_to && depth < job->open.count && depth <= height &&
           chart->rows.items[job->open.items[depth]].frame == job->stack.items[height - depth])
        depth++;
    end_calls(job, depth);
    for (; depth <= height; depth++) {
        flame_row call = {sizeof call, .x = start, .parent = job->open.items[depth - 1],
                          .depth = (uint32_t)depth, .frame = job->stack.items[height - depth]};
        TRY(VECTOR_PUSH(chart->ctx, &job->open, (uint32_t)chart->rows.count));
        TRY(VECTOR_PUSH(chart->ctx, &chart->rows, call));
    }
    int64_t value = flm_sample_value(tree, sample, job->metric);
    for (size_t i = 0; i < job->open.count; i++) {
        flame_row *row = &chart->rows.items[job->open.items[i]];
        row->width = end - row->x > row->width ? end - row->x : row->width;
        if (__builtin_add_overflow(row->total, value, &row->total))
            return FLAME_ERR_OVERFLOW;
    }
    chart->rows.items[job->open.items[height]].self += value;
    *drawn_to = end;
    return FLAME_OK;
}

/* It gives up once there are more than `most_rows`. */
static flame_status add_lanes(charting *job, double min_share, size_t most_rows)
{
    time_chart *chart = job->chart;
    int64_t drawn_to = -1, length = time_between(job->range.start, job->range.end);
    job->least_width = min_share * (double)length;
    chart->rows.count = chart->lanes.count = chart->omitted = job->open.count = 0;
    TRY(VECTOR_PUSH(chart->ctx, &chart->rows,
                    (flame_row){sizeof(flame_row), .width = length, .parent = FLAME_NONE,
                                .frame = FLAME_NONE}));
    TRY(VECTOR_PUSH(chart->ctx, &job->open, 0));
    for (size_t i = 0; i < job->samples.count && lane_key(job, job->samples.items[i]) < MOST_LANES;
         i++) {
        if (i == 0 || !has_next(job, i - 1))
            TRY(VECTOR_PUSH(
                chart->ctx, &chart->lanes,
                (chart_lane){context_at(job, i).labels, (uint32_t)chart->rows.count, 0}));
        TRY(add_sample(job, i, &drawn_to));
        if (!has_next(job, i))
            end_calls(job, 1);
        if (chart->rows.count > most_rows)
            break;
    }
    flame_row *root = &chart->rows.items[0];
    chart->has_untimed =
        !chart->omitted_lanes && root->total != job->tree->metrics[job->metric].total;
    root->total = job->tree->metrics[job->metric].total;
    root->end = (uint32_t)chart->rows.count;
    return FLAME_OK;
}

/* Every lane can be as full as a whole flame graph, which soon is more than a browser opens. */
static flame_status lay_out(charting *job, double min_share, bool may_coarsen)
{
    TRY(find_interval(job));
    TRY(flm_group_by_name(job->tree, false, job->functions));
    while (may_coarsen && min_share * COARSEST_PARTS < 1) {
        TRY(add_lanes(job, min_share, MOST_ROWS));
        if (job->chart->rows.count <= MOST_ROWS)
            return FLAME_OK;
        job->chart->is_coarse = true;
        min_share *= 2;
    }
    return add_lanes(job, min_share, SIZE_MAX);
}

flame_status flm_chart_new(const flame_tree *tree, uint32_t metric, double min_share,
                           bool may_coarsen, time_chart *out)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    *out = (time_chart){.ctx = ctx};
    charting job = {tree, metric, out, .range = flm_tree_time_range(tree)};
    if (metric == FLAME_NONE || job.range.start >= job.range.end ||
        flm_tree_baseline(tree, metric) != FLAME_NONE)
        return FLAME_OK;
    flame_view *view = NULL;
    sample_listing listing = {0};
    job.functions = flm_alloc(ctx, tree->frame_count, sizeof *job.functions);
    job.lane_of = flm_alloc(ctx, flm_label_set_count(tree), sizeof *job.lane_of);
    flame_status status = job.functions && job.lane_of
                              ? flm_view_new(tree, (view_request){.lossless = true}, &view, NULL)
                              : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = flm_list_samples(view, &listing);
    if (status == FLAME_OK)
        status = take_samples(&job, &listing);
    if (status == FLAME_OK && job.samples.count)
        status = lay_out(&job, min_share, may_coarsen && min_share > 0);
    flm_sample_listing_free(&listing);
    flame_view_free(view);
    VECTOR_FREE(ctx, &job.samples);
    VECTOR_FREE(ctx, &job.open);
    VECTOR_FREE(ctx, &job.stack);
    flm_free(ctx, job.lane_of, flm_label_set_count(tree), sizeof *job.lane_of);
    flm_free(ctx, job.functions, tree->frame_count, sizeof *job.functions);
    return status;
}

void flm_chart_free(time_chart *chart)
{
    VECTOR_FREE(chart->ctx, &chart->rows);
    VECTOR_FREE(chart->ctx, &chart->lanes);
}
