/*
 * A merge first does all that can fail, which only appends to the target and so can be rolled
 * back. Then it adds the weights, which cannot fail.
 */
#include "ops/merge.h"

#include "api/error.h"
#include "tree/meta.h"
#include "tree/metrics.h"
#include "tree/rebuild.h"
#include "tree/storage.h"
#include "tree/walks.h"

#include <libflame/ops.h>

static const flame_option options[] = {
    STRING_OPTION("metric", NULL, "Merge only this metric, by name or unit"),
    STRING_OPTION("under", NULL, "The name of a root frame to put the merged stacks below"),
    BOOL_OPTION("as-run", "Also keep the merged profile apart, as one more repeated run"),
};

const flame_plugin flm_merge_options = {
    PLUGIN(FLAME_CORE, "merge", "Merging one tree into another"),
    WITH_OPTIONS(options),
};

/* One column of weights on its way into the target. */
typedef struct transfer {
    const flame_tree *from; /* the source, or the target itself for its first run */
    uint32_t source, target;
    int64_t factor;
} transfer;

typedef struct merge {
    flame_tree *dst;
    const flame_tree *src;
    merge_request request;
    tree_mark mark;
    metric_pairs pairs;
    VECTOR(transfer) transfers;
    flame_node_id *places; /* in `dst`, for each node of `src` */
    flame_node_id looked_ahead_to;
    flame_labels_id *sets; /* in `dst`, for each set of `src`; NULL if no sample is carried over */
    int64_t *values;       /* of one sample, for each of `value_count` metrics of `dst` */
    uint32_t value_count;
} merge;

static flame_status add_companion(flame_tree *tree, uint32_t plain, uint32_t flags, uint32_t run,
                                  uint32_t *index)
{
    const tree_metric *model = &tree->metrics[plain];
    flame_metric metric = {.name = model->name,
                           .unit = model->unit,
                           .decimals = model->decimals,
                           .flags = flags,
                           .run = run};
    return flm_tree_add_metric(tree, metric, index);
}

static flame_status plan_transfer(merge *job, const metric_pair *pair, uint32_t source,
                                  uint32_t flags, uint32_t run)
{
    transfer moved = {job->src, source, 0, pair->src_factor};
    TRY(add_companion(job->dst, flm_tree_find_metric(job->dst, pair->name, 0, 0), flags, run,
                      &moved.target));
    uint64_t ours = job->dst->metrics[moved.target].magnitude * (uint64_t)pair->dst_factor;
    if (job->src->metrics[source].magnitude > (INT64_MAX - ours) / (uint64_t)pair->src_factor)
        return FLAME_ERR_OVERFLOW;
    if (flm_is_sparse(job->dst, moved.target)) {
        size_t cells = 0;
        FOR_EACH_WEIGHED (node, job->src, source)
            cells += flm_tree_self(job->src, node, source) != 0;
        TRY(flm_sparse_reserve(job->dst, moved.target, cells));
    }
    return VECTOR_PUSH(flm_tree_ctx(job->dst), &job->transfers, moved);
}

static flame_status plan_pair(merge *job, const metric_pair *pair, uint32_t next_run)
{
    if (flm_tree_find_metric(job->dst, pair->name, 0, 0) == FLAME_NONE) {
        flame_metric plain = {
            .name = pair->name, .unit = pair->source->unit, .decimals = pair->decimals};
        TRY(flm_tree_add_metric(job->dst, plain, NULL));
    }
    if (!flm_metric_can_scale(job->dst, pair->name, pair->dst_factor))
        return FLAME_ERR_OVERFLOW;

    for (uint32_t index = 0; index < job->src->metric_count; index++) {
        const tree_metric *column = &job->src->metrics[index];
        if (strcmp(column->name, pair->source->name) != 0)
            continue;
        if (job->request.mode == MERGE_SUM) {
            TRY(plan_transfer(job, pair, index, column->flags, column->run));
        } else if (job->request.mode == MERGE_BASELINE && !column->flags) {
            TRY(plan_transfer(job, pair, index, FLAME_METRIC_BASELINE, column->run));
        } else if (job->request.mode == MERGE_RUN && flm_metric_is_plain(column)) {
            TRY(plan_transfer(job, pair, index, 0, 0));
            TRY(plan_transfer(job, pair, index, 0, next_run));
        }
    }
    return FLAME_OK;
}

/* Weight that the target had before its first run was added counts as a run of its own. */
static flame_status plan_own_run(merge *job, uint32_t *runs)
{
    flame_tree *dst = job->dst;
    *runs = flm_tree_run_count(dst, 0, 0);
    if (*runs || dst->metric_count == 0 || dst->metrics[0].magnitude == 0)
        return FLAME_OK;
    *runs = 1;
    for (uint32_t index = 0; index < job->mark.metrics; index++) {
        transfer moved = {dst, index, 0, 1};
        TRY(add_companion(dst, index, 0, 1, &moved.target));
        TRY(VECTOR_PUSH(flm_tree_ctx(dst), &job->transfers, moved));
    }
    return FLAME_OK;
}

static flame_status plan_metrics(merge *job, flame_error *err)
{
    flame_tree *dst = job->dst;
    TRY(flm_pair_metrics(dst, job->src, job->request, &job->pairs, err));
    uint32_t runs = 0;
    if (job->request.mode == MERGE_RUN) {
        TRY(plan_own_run(job, &runs));
        runs++;
    }
    for (size_t i = 0; i < job->pairs.count; i++)
        TRY(plan_pair(job, &job->pairs.items[i], runs));

    /* A run that lacks a metric has none of it. */
    for (uint32_t index = 0; index < dst->metric_count; index++) {
        bool lacks = runs && flm_metric_is_plain(&dst->metrics[index]) &&
                     flm_tree_run_count(dst, index, 0) < runs;
        for (uint32_t run = 1; lacks && run <= runs; run++)
            TRY(add_companion(dst, index, 0, run, NULL));
    }
    return FLAME_OK;
}

/*
 * Nodes come in runs, each a child of the one before, and placing the first of a run misses the
 * cache several times over. So at the start of a run, this walks the next few runs through the
 * target together, only to load what placing them will need.
 */
static void look_ahead(merge *job, const frame_map *map, flame_node_id first)
{
    enum { FRAMES_AHEAD = 1024 };
    if (first < job->looked_ahead_to)
        return;
    flame_frame_id frames[FRAMES_AHEAD];
    stack_walk walks[MAX_WALKS];
    size_t count = 0;
    size_t used = 0;
    const tree_node *nodes = job->src->nodes;
    flame_node_id node = first;
    for (; count < MAX_WALKS && used < FRAMES_AHEAD && node < job->src->node_count; count++) {
        flame_node_id parent = nodes[node].parent;
        size_t start = used;
        do
            frames[used++] = map->frames[nodes[node++].frame];
        while (used < FRAMES_AHEAD && nodes[node].parent == node - 1);
        walks[count] = parent < first
                           ? (stack_walk){frames + start, used - start, job->places[parent]}
                           : (stack_walk){0};
    }
    job->looked_ahead_to = node;
    flm_tree_advance_walks(job->dst, walks, count);
}

static flame_status place_nodes_with(merge *job, frame_map *frames)
{
    flame_node_id *places = job->places;
    places[FLAME_ROOT] = FLAME_ROOT;
    if (job->request.under) {
        flame_frame root = {.name = flm_str(job->request.under), .kind = FLAME_KIND_LABEL};
        flame_frame_id frame;
        TRY(flm_tree_intern(job->dst, &root, &frame));
        TRY(flm_tree_start_call(job->dst, FLAME_ROOT, frame, &places[FLAME_ROOT]));
    }
    const tree_node *nodes = job->src->nodes;
    for (flame_node_id node = 1; node < job->src->node_count; node++) {
        flame_node_id parent = places[nodes[node].parent];
        flame_frame_id frame;
        if (nodes[node].parent != node - 1)
            look_ahead(job, frames, node);
        TRY(flm_frame_map_get(frames, nodes[node].frame, &frame));
        TRY(job->dst->time_ordered ? flm_tree_start_call(job->dst, parent, frame, &places[node])
                                   : flm_tree_descend(job->dst, parent, frame, &places[node]));
    }
    return FLAME_OK;
}

static flame_status place_nodes(merge *job)
{
    job->places = flm_alloc(flm_tree_ctx(job->dst), job->src->node_count, sizeof *job->places);
    if (!job->places)
        return FLAME_ERR_MEMORY;
    frame_map frames;
    flame_status status = flm_frame_map_init(&frames, job->src, job->dst);
    if (status == FLAME_OK)
        status = place_nodes_with(job, &frames);
    flm_frame_map_free(&frames);
    return status;
}

static void add_column(const merge *job, transfer moved)
{
    flame_tree *dst = job->dst;
    const tree_metric *source = &moved.from->metrics[moved.source];
    tree_metric *target = &dst->metrics[moved.target];
    bool is_own = moved.from == dst;
    FOR_EACH_WEIGHED (node, moved.from, moved.source) {
        flame_node_id place = is_own ? node : job->places[node];
        int64_t self = flm_tree_self(moved.from, node, moved.source);
        if (self)
            *flm_tree_self_at(dst, place, moved.target) += self * moved.factor;
        if (dst->time_ordered && moved.from->time_ordered && node != FLAME_ROOT &&
            !flm_tree_is_other(dst, place))
            target->self_before[place] += source->self_before[node] * moved.factor;
    }
    if (is_own)
        flm_samples_copy_metric(dst, moved.source, moved.target);
    target->total += source->total * moved.factor;
    target->magnitude += source->magnitude * (uint64_t)moved.factor;
}

static flame_status prepare_samples(merge *job)
{
    flame_tree *dst = job->dst;
    uint32_t count = dst->samples && job->transfers.count ? flm_sample_count(job->src) : 0;
    if (count == 0)
        return job->request.mode == MERGE_RUN ? flm_samples_reserve(dst, 0, true) : FLAME_OK;
    job->value_count = dst->metric_count;
    if (!(job->values = flm_alloc(flm_tree_ctx(dst), job->value_count, sizeof *job->values)))
        return FLAME_ERR_MEMORY;
    TRY(flm_carry_label_sets(job->src, dst, NULL, &job->sets));
    const sample_store *theirs = job->src->samples;
    bool in_order = !theirs->slots && theirs->range.start > dst->samples->latest &&
                    flm_sample_context(job->src, 0).time != FLAME_NO_TIME;
    return flm_samples_reserve(dst, count, in_order);
}

static void add_samples(const merge *job)
{
    for (uint32_t sample = 0; job->sets && sample < flm_sample_count(job->src); sample++) {
        memset(job->values, 0, job->value_count * sizeof *job->values);
        for (size_t i = 0; i < job->transfers.count; i++) {
            const transfer *moved = &job->transfers.items[i];
            if (moved->from == job->src)
                job->values[moved->target] +=
                    flm_sample_value(job->src, sample, moved->source) * moved->factor;
        }
        sample_context context = flm_sample_context(job->src, sample);
        context.labels = job->sets[context.labels];
        flm_tree_attach_sample(job->dst, job->places[flm_sample_node(job->src, sample)], context, 0,
                               job->values, job->value_count);
    }
}

static void commit(const merge *job)
{
    for (size_t i = 0; i < job->pairs.count; i++) {
        const metric_pair *pair = &job->pairs.items[i];
        flm_metric_scale(job->dst, pair->name, pair->dst_factor, pair->decimals, pair->new_unit);
    }
    for (size_t i = 0; i < job->transfers.count; i++)
        add_column(job, job->transfers.items[i]);
    add_samples(job);
    flm_tree_note_format(job->dst, job->src->format);
}

static flame_status prepare(merge *job, flame_error *err)
{
    TRY(plan_metrics(job, err));
    TRY(place_nodes(job));
    TRY(prepare_samples(job));
    /* Last, since it cannot be rolled back. */
    return job->request.mode == MERGE_BASELINE ? FLAME_OK : flm_meta_merge(job->dst, job->src);
}

flame_status flm_tree_merge(flame_tree *dst, const flame_tree *src, merge_request request,
                            flame_error *err)
{
    merge job = {.dst = dst, .src = src, .request = request, .mark = flm_tree_mark(dst)};
    label_mark labels = flm_labels_mark(dst);
    flame_status status = prepare(&job, err);
    if (status == FLAME_OK) {
        commit(&job);
    } else {
        flm_tree_roll_back(dst, job.mark);
        flm_labels_roll_back(dst, labels);
    }
    if (status == FLAME_ERR_LIMIT && dst->budget)
        flm_error(err, status, "`max-bytes` leaves no room for another metric");

    const flame_context *ctx = flm_tree_ctx(dst);
    flm_free(ctx, job.places, src->node_count, sizeof *job.places);
    flm_free(ctx, job.sets, flm_label_set_count(src), sizeof *job.sets);
    flm_free(ctx, job.values, job.value_count, sizeof *job.values);
    VECTOR_FREE(ctx, &job.transfers);
    VECTOR_FREE(ctx, &job.pairs);
    return status;
}

flame_status flame_tree_merge(flame_tree *dst, const flame_tree *src, flame_opts opts,
                              flame_error *err)
{
    if (!dst || !src || dst == src)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, "a merge needs two different trees");
    flame_args args = {.opts = opts, .tables = {&flm_merge_options}};
    TRY(flm_args_check(&args, err));
    merge_request request = {flm_args_bool(&args, "as-run") ? MERGE_RUN : MERGE_SUM,
                             flm_args_text(&args, "metric"), flm_args_text(&args, "under")};
    flame_error cause = {0};
    return flm_error_finish(err, flm_tree_merge(dst, src, request, &cause), &cause);
}
