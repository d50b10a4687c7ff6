/*
 * Reading repeated runs. A stray file among them, such as a VERSION that holds "build 4711", may
 * well read as a profile, and would then drown any change in noise. A stack is familiar if it has a
 * name that at least half of the runs have. Where most runs are mostly familiar, one that is hardly
 * so is no run, and the others are read again without it.
 */
#include "io/stream.h"
#include "ops/merge.h"
#include "read/many.h"

enum { LEAST_RUNS = 3 };
static const double stray_share = 0.05, usual_share = 0.5;

typedef struct census {
    const flame_tree *tree;
    uint32_t *columns; /* per run */
    uint32_t run_count;
    uint32_t *runs_with, *last_run; /* per string */
    uint32_t *marks; /* per node: the last run that reached it; then whether familiar */
} census;

static void count_names(census *job, uint32_t run)
{
    const flame_tree *tree = job->tree;
    FOR_EACH_WEIGHED (leaf, tree, job->columns[run]) {
        if (flm_tree_self(tree, leaf, job->columns[run]) == 0)
            continue;
        for (flame_node_id node = leaf; node != FLAME_ROOT && job->marks[node] != run + 1;
             node = tree->nodes[node].parent) {
            string_id name = tree->frames[tree->nodes[node].frame].name;
            job->runs_with[name] += job->last_run[name] != run + 1;
            job->marks[node] = job->last_run[name] = run + 1;
        }
    }
}

/* A run that has no weight is left to the test of significance, which passes over it. */
static double familiar_share(const census *job, uint32_t run)
{
    double familiar = 0, whole = 0;
    FOR_EACH_WEIGHED (node, job->tree, job->columns[run]) {
        double weight = (double)flm_magnitude(flm_tree_self(job->tree, node, job->columns[run]));
        familiar += job->marks[node] ? weight : 0;
        whole += weight;
    }
    return whole > 0 ? familiar / whole : 1;
}

static bool has_weight(const census *job, uint32_t run)
{
    return job->tree->metrics[job->columns[run]].magnitude != 0;
}

/* Whether it makes sense to look for strays. */
static bool take_census(census *job)
{
    const flame_tree *tree = job->tree;
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        const tree_metric *metric = &tree->metrics[column];
        if (metric->run && strcmp(metric->name, tree->metrics[0].name) == 0)
            job->columns[metric->run - 1] = column;
    }
    for (uint32_t run = 0; run < job->run_count; run++)
        count_names(job, run);
    uint32_t weighed = 0;
    for (uint32_t run = 0; run < job->run_count; run++)
        weighed += has_weight(job, run);
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        uint32_t runs = job->runs_with[tree->frames[tree->nodes[node].frame].name];
        job->marks[node] = job->marks[tree->nodes[node].parent] || 2 * runs >= weighed;
    }
    uint32_t usual = 0;
    for (uint32_t run = 0; run < job->run_count; run++)
        usual += has_weight(job, run) && familiar_share(job, run) > usual_share;
    return weighed >= LEAST_RUNS && 2 * usual > weighed;
}

static flame_status mark_strays(const read_call *call, const input_listing *listing,
                                const census *job, bool *found, flame_error *err)
{
    bool can_reread = true;
    for (size_t i = 0; i < listing->inputs.count; i++)
        can_reread &= listing->inputs.items[i].can_reread || !listing->inputs.items[i].is_run;
    for (uint32_t i = 0, run = 0; i < listing->inputs.count && run < job->run_count; i++) {
        listed_input *input = &listing->inputs.items[i];
        if (!input->is_run || familiar_share(job, run++) >= stray_share)
            continue;
        flame_error warning;
        flm_error(&warning, FLAME_ERR_FORMAT,
                  "it has next to nothing in common with the other runs%s",
                  can_reread ? ", and is left out" : "");
        flm_error_locate(&warning, flm_source_name(&input->source), 0, 0);
        TRY(flm_warn_of(call, &input->source, &warning, err));
        input->why_not_read = "it is no run";
        *found = can_reread;
    }
    return FLAME_OK;
}

static flame_status read_without_strays(read_call *call, const input_listing *listing,
                                        flame_tree **out, flame_error *err)
{
    TRY(flm_read_many(call, listing, true, out, err));
    census job = {.tree = *out, .run_count = flm_tree_run_count(*out, 0, 0)};
    if (job.run_count < LEAST_RUNS)
        return FLAME_OK;
    size_t strings = job.tree->strings.count,
           count = job.run_count + 2 * strings + job.tree->node_count;
    if (!(job.columns = flm_alloc_zeroed(call->plan.ctx, count, sizeof *job.columns)))
        return flm_tree_keep_if_ok(FLAME_ERR_MEMORY, out);
    job.runs_with = job.columns + job.run_count;
    job.last_run = job.runs_with + strings;
    job.marks = job.last_run + strings;
    bool found = false;
    flame_status status =
        take_census(&job) ? mark_strays(call, listing, &job, &found, err) : FLAME_OK;
    flm_free(call->plan.ctx, job.columns, count, sizeof *job.columns);
    if (status == FLAME_OK && found) {
        flame_tree_free(*out);
        *out = NULL;
        call->is_rereading = true;
        status = flm_read_many(call, listing, true, out, err);
        call->is_rereading = false;
    }
    return flm_tree_keep_if_ok(status, out);
}

flame_status flm_read_runs(read_call *call, const input_listing *listing, flame_tree **out,
                           flame_error *err)
{
    TRY(read_without_strays(call, listing, out, err));
    return call->plan.selects ? flm_tree_keep_if_ok(flm_drop_empty_runs(out), out) : FLAME_OK;
}
