/* Leaving out the runs that a selection has emptied, which would otherwise lower every mean. */
#include "ops/merge.h"
#include "tree/rebuild.h"
#include "tree/storage.h"

typedef struct run_filter {
    const flame_tree *tree;
    flame_tree *into;
    uint32_t *numbers;     /* per run: its new number, or 0 if it is empty */
    uint32_t *sources;     /* per metric of `into`: the one of `tree` */
    flame_node_id *places; /* per node of `tree` */
} run_filter;

/* Returns how many runs have weight in any metric. */
static uint32_t renumber_runs(const run_filter *job, uint32_t runs)
{
    for (uint32_t column = 0; column < job->tree->metric_count; column++) {
        const tree_metric *metric = &job->tree->metrics[column];
        if (metric->run != 0 && metric->run <= runs && metric->magnitude != 0)
            job->numbers[metric->run] = 1;
    }
    uint32_t kept = 0;
    for (uint32_t run = 1; run <= runs; run++) {
        if (job->numbers[run])
            job->numbers[run] = ++kept;
    }
    return kept;
}

static flame_status add_metrics(const run_filter *job, uint32_t runs)
{
    flm_metrics_truncate(job->into, 0);
    for (uint32_t column = 0; column < job->tree->metric_count; column++) {
        const tree_metric *old = &job->tree->metrics[column];
        uint32_t run = old->run <= runs ? job->numbers[old->run] : 0;
        if (old->run != 0 && run == 0)
            continue;
        flame_metric metric = {
            .name = old->name, .unit = old->unit, .decimals = old->decimals, .run = run};
        job->sources[job->into->metric_count] = column;
        TRY(flm_tree_add_metric(job->into, metric, NULL));
    }
    return FLAME_OK;
}

static flame_status copy_samples(const run_filter *job)
{
    const flame_tree *tree = job->tree;
    const flame_context *ctx = flm_tree_ctx(tree);
    uint32_t count = job->into->metric_count;
    int64_t *values = flm_alloc(ctx, count, sizeof *values);
    if (!values)
        return FLAME_ERR_MEMORY;
    flame_labels_id *sets = NULL;
    flame_status status = flm_carry_label_sets(tree, job->into, NULL, &sets);
    flm_samples_inherit_step(job->into, tree);
    for (uint32_t sample = 0; status == FLAME_OK && sample < flm_sample_count(tree); sample++) {
        for (uint32_t column = 0; column < count; column++)
            values[column] = flm_sample_value(tree, sample, job->sources[column]);
        sample_context context = flm_sample_context(tree, sample);
        context.labels = sets[context.labels];
        status = flm_tree_attach_sample(job->into, job->places[flm_sample_node(tree, sample)],
                                        context, 0, values, count);
    }
    flm_free(ctx, values, count, sizeof *values);
    flm_free(ctx, sets, flm_label_set_count(tree), sizeof *sets);
    return status;
}

static flame_status copy_full_runs(run_filter *job, uint32_t runs)
{
    TRY(flm_tree_new_like(job->tree, flm_settings_of(job->tree), &job->into));
    TRY(add_metrics(job, runs));
    frame_map frames;
    flame_status status = flm_frame_map_init(&frames, job->tree, job->into);
    if (status == FLAME_OK)
        status = flm_tree_rebuild_stacks(job->tree, job->into, job->sources, flm_place_same,
                                         &frames, job->places);
    flm_frame_map_free(&frames);
    TRY(status);
    return flm_sample_count(job->tree) ? copy_samples(job) : FLAME_OK;
}

flame_status flm_drop_empty_runs(flame_tree **tree)
{
    flame_tree *original = *tree;
    uint32_t runs = flm_tree_run_count(original, 0, 0);
    if (runs == 0 || flm_tree_baseline(original, 0) != FLAME_NONE)
        return FLAME_OK;
    const flame_context *ctx = flm_tree_ctx(original);
    size_t count = (size_t)runs + 1 + original->metric_count + original->node_count;
    run_filter job = {.tree = original, .numbers = flm_alloc_zeroed(ctx, count, sizeof(uint32_t))};
    if (!job.numbers)
        return FLAME_ERR_MEMORY;
    job.sources = job.numbers + runs + 1;
    job.places = job.sources + original->metric_count;
    flame_status status = renumber_runs(&job, runs) < runs ? copy_full_runs(&job, runs) : FLAME_OK;
    flm_free(ctx, job.numbers, count, sizeof(uint32_t));
    if (flm_tree_keep_if_ok(status, &job.into) == FLAME_OK && job.into) {
        flame_tree_free(original);
        *tree = job.into;
    }
    return status;
}
