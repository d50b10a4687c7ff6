#include "upload.h"

#include "plugin/messages.h"
#include "primitives/sort.h"
#include "primitives/str.h"

#include <stdlib.h>

void flm_upload_free(const flame_context *ctx, upload *self)
{
    flm_description_free(ctx, &self->description);
    VECTOR_FREE(ctx, &self->samples);
    VECTOR_FREE(ctx, &self->values);
    VECTOR_FREE(ctx, &self->order);
    VECTOR_FREE(ctx, &self->parents);
    VECTOR_FREE(ctx, &self->frames);
}

typedef struct gathering {
    const flame_context *ctx;
    upload *out;
    size_t kept_count, node_count;
    VECTOR(uint32_t) metrics; /* the tree's index of each */
    VECTOR(int64_t) column, remainders;
} gathering;

static flame_status gather_metrics(gathering *self, flame_error *err)
{
    flame_metric metric = {.size = sizeof metric};
    for (uint32_t i = 0; flame_tree_metric(self->out->tree, i, &metric) == FLAME_OK; i++) {
        if (metric.flags & FLAME_METRIC_BASELINE)
            return flame_error_set(
                err, FLAME_ERR_MISMATCH,
                "a diff cannot be stored; add each side with a label of its own");
        if (metric.run)
            continue;
        series_metric plain = {flm_str(metric.name), flm_str(metric.unit), metric.decimals};
        TRY(VECTOR_PUSH(self->ctx, &self->out->description.metrics, plain));
        TRY(VECTOR_PUSH(self->ctx, &self->metrics, i));
    }
    if (self->metrics.count > MOST_METRICS)
        return flm_errorf(err, FLAME_ERR_LIMIT, "a store takes up to %d metrics", MOST_METRICS);
    return FLAME_OK;
}

static const int64_t *sample_column(gathering *self, int32_t column, uint32_t metric)
{
    flame_tree_column(self->out->tree, column, metric, 0, self->kept_count, self->column.items);
    return self->column.items;
}

static void gather_kept_samples(gathering *self)
{
    upload_sample *samples = self->out->samples.items;
    size_t count = self->kept_count;
    const int64_t *cells = sample_column(self, FLAME_COLUMN_SAMPLE_NODE, 0);
    for (size_t i = 0; i < count; i++)
        samples[i].node = (flame_node_id)cells[i];
    cells = sample_column(self, FLAME_COLUMN_SAMPLE_LABELS, 0);
    for (size_t i = 0; i < count; i++)
        samples[i].labels = (flame_labels_id)cells[i];
    cells = sample_column(self, FLAME_COLUMN_SAMPLE_TIME, 0);
    for (size_t i = 0; i < count; i++)
        samples[i].time = cells[i];
    cells = sample_column(self, FLAME_COLUMN_SAMPLE_DURATION, 0);
    for (size_t i = 0; i < count; i++)
        samples[i].duration = cells[i];
}

/* After the kept samples comes one for each node, with the weight that is in none of them. */
static flame_status gather_values(gathering *self, size_t index)
{
    upload *out = self->out;
    size_t width = self->metrics.count;
    uint32_t metric = self->metrics.items[index];
    int64_t *rest = self->remainders.items;
    const int64_t *cells = sample_column(self, FLAME_COLUMN_SAMPLE_VALUE, metric);
    TRY(flame_tree_column(out->tree, FLAME_COLUMN_SELF, metric, 0, self->node_count, rest));
    for (size_t i = 0; i < self->kept_count; i++) {
        int64_t *own = &rest[out->samples.items[i].node];
        out->values.items[i * width + index] = cells[i];
        if (__builtin_sub_overflow(*own, cells[i], own))
            return FLAME_ERR_OVERFLOW;
    }
    for (size_t node = 0; node < self->node_count; node++)
        out->values.items[(self->kept_count + node) * width + index] = rest[node];
    return FLAME_OK;
}

static bool has_weight(const upload *self, size_t sample)
{
    size_t width = self->description.metrics.count;
    for (size_t i = 0; i < width; i++) {
        if (self->values.items[sample * width + i])
            return true;
    }
    return false;
}

static flame_status gather(gathering *self)
{
    upload *out = self->out;
    size_t count = self->kept_count + self->node_count;
    TRY(VECTOR_RESERVE(self->ctx, &out->samples, count));
    TRY(VECTOR_RESERVE(self->ctx, &out->values, count * self->metrics.count));
    TRY(VECTOR_RESERVE(self->ctx, &out->parents, self->node_count));
    TRY(VECTOR_RESERVE(self->ctx, &out->frames, self->node_count));
    TRY(VECTOR_RESERVE(self->ctx, &self->column, self->kept_count + 1));
    TRY(VECTOR_RESERVE(self->ctx, &self->remainders, self->node_count));
    TRY(flame_tree_column(out->tree, FLAME_COLUMN_PARENT, 0, 0, self->node_count,
                          out->parents.items));
    TRY(flame_tree_column(out->tree, FLAME_COLUMN_FRAME, 0, 0, self->node_count,
                          out->frames.items));
    gather_kept_samples(self);
    for (flame_node_id node = 0; node < self->node_count; node++)
        out->samples.items[self->kept_count + node] =
            (upload_sample){.time = FLAME_NO_TIME, .node = node};
    for (size_t i = 0; i < self->metrics.count; i++)
        TRY(gather_values(self, i));
    for (uint32_t sample = 0; sample < count; sample++) {
        if (has_weight(out, sample))
            TRY(VECTOR_PUSH(self->ctx, &out->order, sample));
    }
    return FLAME_OK;
}

/* Times since boot or since the program began count from the profile's start, if it tells that. */
static flame_status put_on_the_clock(upload *self, int64_t now, flame_error *err)
{
    const char *told = flame_tree_get_meta(self->tree, "start-ns");
    int64_t start = told ? strtoll(told, NULL, 10) : 0;
    int64_t first = EARLIEST_TIME;
    for (size_t i = 0; i < self->order.count; i++) {
        if (flm_upload_sample(self, i)->time != FLAME_NO_TIME)
            first = flm_earlier(first, flm_upload_sample(self, i)->time);
    }
    for (size_t i = 0; i < self->order.count; i++) {
        upload_sample *sample = &self->samples.items[self->order.items[i]];
        uint64_t offset =
            sample->time == FLAME_NO_TIME ? 0 : (uint64_t)sample->time - (uint64_t)first;
        if (sample->time < EARLIEST_TIME && start < EARLIEST_TIME) {
            sample->time = now;
            sample->duration = 0;
        } else if (sample->time < EARLIEST_TIME &&
                   __builtin_add_overflow(start, offset, &sample->time)) {
            sample->time = LATEST_TIME;
        }
        if (sample->time < EARLIEST_TIME || sample->duration >= LATEST_TIME - sample->time)
            return flame_error_set(
                err, FLAME_ERR_LIMIT,
                "a store takes times from 2001 to 2115; give one with `set-time`");
    }
    return FLAME_OK;
}

static int compare_rows(const upload_sample *a, const upload_sample *b)
{
    bool a_is_long = a->duration >= SECOND;
    bool b_is_long = b->duration >= SECOND;
    if (a->time / DAY != b->time / DAY)
        return COMPARE(a->time, b->time);
    if (a->labels != b->labels)
        return COMPARE(a->labels, b->labels);
    if (a->time / SECOND != b->time / SECOND)
        return COMPARE(a->time, b->time);
    if (!a_is_long || !b_is_long)
        return COMPARE(a_is_long, b_is_long);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->duration, b->duration);
}

bool flm_share_a_row(const upload_sample *a, const upload_sample *b)
{
    return compare_rows(a, b) == 0;
}

static int compare_samples(const void *user, uint32_t a, uint32_t b)
{
    const upload_sample *samples = user;
    return compare_rows(&samples[a], &samples[b]);
}

flame_status flm_upload_make(const flame_context *ctx, const flame_tree *tree, int64_t now,
                             upload *out, flame_error *err)
{
    *out = (upload){.tree = tree};
    gathering job = {.ctx = ctx,
                     .out = out,
                     .kept_count = (size_t)flame_tree_stat(tree, FLAME_STAT_SAMPLES),
                     .node_count = (size_t)flame_tree_stat(tree, FLAME_STAT_NODES)};
    flame_status status = gather_metrics(&job, err);
    if (status == FLAME_OK)
        status = gather(&job);
    VECTOR_FREE(ctx, &job.metrics);
    VECTOR_FREE(ctx, &job.column);
    VECTOR_FREE(ctx, &job.remainders);
    TRY(status);
    TRY(put_on_the_clock(out, now, err));
    return flm_sort_ids(ctx, out->order.items, out->order.count, compare_samples,
                        out->samples.items);
}
