/*
 * With threads, each sums up the inputs that it takes in a tree of its own. Sums do not depend on
 * order, but the order of metrics and the first error do. So threads take only inputs that have
 * the metrics of the first one, and a last pass goes through all in order: it reports on those
 * that were taken, and reads the rest.
 */
#include "read/many.h"

#include "ops/merge.h"
#include "primitives/workers.h"
#include "read/one.h"
#include "tree/metrics.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct input_state {
    bool is_read;
    read_report report;
} input_state;

typedef struct worker_state {
    flame_tree *sum;
    flame_status status;
    size_t failed_input;
    flame_error err;
} worker_state;

typedef struct batch {
    read_call *call;
    listed_input *inputs;
    size_t count;
    bool as_runs;
    input_state *states;
    flame_tree *sum;
    warning_tally tally;
    selection_outcome selected; /* the first of each kind */
    bool has_selected_any;
    size_t inputs_unanswered;

    worker_state *workers;
    size_t worker_count;
    atomic_size_t next_input;
} batch;

/* Stands between an input and the caller's callbacks, to add up progress and take the lock. */
typedef struct relay {
    read_call *call;
    const flame_source *source;
    uint64_t done;
} relay;

static int32_t relay_read(void *user, void *buffer, size_t capacity, size_t *got)
{
    const flame_source *source = ((const relay *)user)->source;
    return source->read(source->user, buffer, capacity, got);
}

static int32_t relay_progress(void *user, uint64_t done, uint64_t total)
{
    relay *self = user;
    read_call *call = self->call;
    pthread_mutex_lock(&call->callbacks);
    total = call->bytes_in_all;
    if (done > self->done) { /* the parts of one input may report out of turn */
        call->bytes_done += done - self->done;
        self->done = done;
    }
    done = total && call->bytes_done > total ? total : call->bytes_done;
    int32_t result = self->source->progress(self->source->user, done, total);
    pthread_mutex_unlock(&call->callbacks);
    return result;
}

static flame_status read_input(const batch *job, const read_plan *plan, size_t index,
                               flame_tree *sum, flame_tree **out, flame_error *err)
{
    const listed_input *input = &job->inputs[index];
    *out = NULL;
    if (input->why_not_read)
        return FLAME_OK;
    relay between = {job->call, &input->source, 0};
    listed_input relayed = *input;
    relayed.source.user = &between;
    relayed.source.read = input->source.read ? relay_read : NULL;
    relayed.source.progress = input->source.progress ? relay_progress : NULL;

    /* Where a call ends, and what a budget has room for, depend on the other metrics too. */
    bool needs_all_metrics = plan->tree.time_ordered || plan->tree.budget;
    bool is_plain_sum = !job->as_runs && !plan->by_input && !(plan->metric && needs_all_metrics);
    return flm_read_one(plan, &relayed, is_plain_sum && sum && sum->metric_count ? sum : NULL, out,
                        &job->states[index].report, err);
}

static flame_status add_to_sum(const batch *job, size_t index, flame_tree *sum,
                               const flame_tree *tree, flame_error *err)
{
    const read_plan *plan = &job->call->plan;
    const listed_input *input = &job->inputs[index];
    const char *name = flm_source_name(&input->source);
    merge_request request = {job->as_runs ? MERGE_RUN : MERGE_SUM, plan->metric, NULL};
    if (plan->by_input)
        request.under = flm_input_title(input);
    flame_status status = flm_tree_merge(sum, tree, request, err);
    if (status != FLAME_OK) {
        flm_explain_failure(plan, sum, status, err);
        flm_error_locate(err, name, 0, 0);
    }
    return status;
}

static flame_status take_input(batch *job, const read_plan *plan, size_t index,
                               worker_state *worker)
{
    input_state *state = &job->states[index];
    flame_tree *tree;
    TRY(read_input(job, plan, index, worker->sum, &tree, &worker->err));
    flame_status status = FLAME_OK;
    state->is_read = !tree || flm_has_same_metrics(job->sum, tree, plan->metric);
    if (!state->is_read) {
        flm_report_free(plan->ctx, &state->report);
    } else if (tree) {
        status = add_to_sum(job, index, worker->sum, tree, &worker->err);
    }
    flame_tree_free(tree);
    return status;
}

static void take_inputs(void *user, size_t number)
{
    batch *job = user;
    worker_state *worker = &job->workers[number];
    read_plan plan = job->call->plan;
    plan.threads = 1;
    for (size_t index; (index = atomic_fetch_add(&job->next_input, 1)) < job->count;) {
        worker->status = take_input(job, &plan, index, worker);
        if (worker->status != FLAME_OK) {
            worker->failed_input = index;
            atomic_store(&job->next_input, job->count);
            return;
        }
    }
}

static flame_status read_side_by_side(batch *job, size_t first)
{
    const read_plan *plan = &job->call->plan;
    size_t count = flm_min_size(flm_min_size(plan->threads, MAX_WORKERS), job->count - first);
    bool suits = count > 1 && !job->as_runs && !plan->tree.time_ordered && !plan->tree.budget;
    for (size_t index = first; suits && index < job->count; index++)
        suits = job->inputs[index].can_reread || job->inputs[index].why_not_read;
    if (!suits)
        return FLAME_OK;

    job->workers = flm_alloc_zeroed(plan->ctx, count, sizeof *job->workers);
    if (!job->workers)
        return FLAME_ERR_MEMORY;
    job->worker_count = count;
    for (size_t i = 0; i < count; i++)
        TRY(flm_plan_new_tree(plan, &job->workers[i].sum));
    atomic_store(&job->next_input, first);
    flm_run_workers(take_inputs, job, count);
    return FLAME_OK;
}

flame_status flm_warn_of(const read_call *call, const flame_source *source,
                         const flame_error *warning, flame_error *err)
{
    if (call->plan.input.strict) {
        *err = *warning;
        return warning->status;
    }
    return source->warn && source->warn(source->user, warning) != 0 ? FLAME_ERR_CALLBACK : FLAME_OK;
}

static void keep_first(flame_error *kept, const flame_error *told, const char *name)
{
    if (kept->status != FLAME_OK || told->status == FLAME_OK)
        return;
    *kept = *told;
    flm_error_locate(kept, name, 0, 0);
}

static void note_selection(batch *job, const char *name, const selection_outcome *outcome)
{
    job->has_selected_any |=
        outcome->nothing.status == FLAME_OK && outcome->missing_key.status == FLAME_OK;
    job->inputs_unanswered += outcome->unanswered.status != FLAME_OK;
    keep_first(&job->selected.nothing, &outcome->nothing, name);
    keep_first(&job->selected.unanswered, &outcome->unanswered, name);
}

/* It is no fault that some inputs of many have nothing to give. */
static flame_status report_selection(const batch *job, flame_error *err)
{
    const flame_source *source = &job->inputs[0].source;
    const flame_error *nothing = &job->selected.nothing;
    if (!job->has_selected_any && nothing->status == FLAME_ERR_MISMATCH)
        return flame_error_set(err, nothing->status, nothing->message);
    if (!job->has_selected_any && nothing->status != FLAME_OK)
        return flm_warn_of(job->call, source, nothing, err);

    flame_error remark = job->selected.unanswered;
    if (job->inputs_unanswered > 1)
        flm_error(&remark, FLAME_OK, "%s (and so in %zu more inputs)",
                  job->selected.unanswered.message, job->inputs_unanswered - 1);
    remark.status = FLAME_OK;
    return job->inputs_unanswered && source->warn && source->warn(source->user, &remark) != 0
               ? FLAME_ERR_CALLBACK
               : FLAME_OK;
}

static flame_status note_reader(read_call *call, const flame_plugin *reader, const char *name)
{
    size_t at = 0;
    while (at < call->readers_used.count && call->readers_used.items[at].reader != reader)
        at++;
    if (at == call->readers_used.count)
        TRY(VECTOR_PUSH(call->plan.ctx, &call->readers_used, (reader_use){.reader = reader}));
    reader_use *use = &call->readers_used.items[at];
    if (use->inputs++ < COUNT_OF(use->first_names))
        use->first_names[use->inputs - 1] = name;
    return FLAME_OK;
}

static flame_status report(batch *job, size_t index, flame_error *err)
{
    read_call *call = job->call;
    const listed_input *input = &job->inputs[index];
    read_report *told = &job->states[index].report;
    const char *name = flm_source_name(&input->source);
    if (call->is_rereading)
        return FLAME_OK;
    job->inputs[index].is_run = told->reader != NULL;
    if (!told->reader) {
        flame_error warning;
        flame_error_set(&warning, FLAME_ERR_FORMAT,
                        input->why_not_read ? input->why_not_read : "it is empty");
        flm_error_locate(&warning, name, 0, 0);
        if (job->count > 1)
            return flm_warn_of(call, &input->source, &warning, err);
        *err = warning;
        return warning.status;
    }
    TRY(note_reader(call, told->reader, name));
    TRY(flm_warnings_deliver(call->plan.ctx, &told->warnings, &input->source, &job->tally));
    if (told->selected)
        note_selection(job, name, told->selected);
    flm_report_free(call->plan.ctx, told);
    return FLAME_OK;
}

/* Whether a tree can serve as the sum as it is, which spares copying it. */
static bool can_adopt(const batch *job, const flame_tree *tree)
{
    const read_plan *plan = &job->call->plan;
    uint32_t chosen;
    return !job->sum && !job->as_runs && !plan->by_input &&
           (job->count == 1 || tree->time_ordered == plan->tree.time_ordered) &&
           (!plan->metric ||
            (tree->metric_count == 1 &&
             flm_tree_choose_metric(tree, plan->metric, &chosen, NULL) == FLAME_OK));
}

static flame_status read_in_turn(batch *job, size_t index, flame_error *err)
{
    read_plan plan = job->call->plan;
    flame_tree *tree;
    TRY(read_input(job, &plan, index, job->sum, &tree, err));
    if (!tree)
        return FLAME_OK;
    if (can_adopt(job, tree)) {
        job->sum = tree;
        return FLAME_OK;
    }
    plan.tree.time_ordered |= job->count == 1 && tree->time_ordered;
    flame_status status = job->sum ? FLAME_OK : flm_plan_new_tree(&plan, &job->sum);
    if (status == FLAME_OK)
        status = add_to_sum(job, index, job->sum, tree, err);
    flame_tree_free(tree);
    return status;
}

static flame_status finish_input(batch *job, size_t index, flame_error *err)
{
    for (size_t i = 0; i < job->worker_count; i++) {
        const worker_state *worker = &job->workers[i];
        if (worker->status != FLAME_OK && worker->failed_input == index) {
            *err = worker->err;
            return worker->status;
        }
    }
    if (!job->states[index].is_read)
        TRY(read_in_turn(job, index, err));
    return report(job, index, err);
}

static flame_status sum_up_warnings(const batch *job, flame_error *err)
{
    if (job->tally.withheld == 0)
        return FLAME_OK;
    flame_error summary;
    flm_error(&summary, FLAME_ERR_FORMAT,
              "the other inputs gave %" PRIu64 " more warnings like those", job->tally.withheld);
    return flm_warn_of(job->call, &job->inputs[job->count - 1].source, &summary, err);
}

static flame_status read_all(batch *job, flame_error *err)
{
    size_t index = 0;
    for (; index < job->count && !job->sum; index++)
        TRY(finish_input(job, index, err));
    if (!job->sum)
        return flame_error_set(err, FLAME_ERR_FORMAT, "all of the inputs are empty");

    TRY(read_side_by_side(job, index));
    for (; index < job->count; index++)
        TRY(finish_input(job, index, err));
    for (size_t i = 0; i < job->worker_count; i++) {
        flame_status status =
            flm_tree_merge(job->sum, job->workers[i].sum, (merge_request){0}, err);
        flm_explain_failure(&job->call->plan, job->sum, status, err);
        TRY(status);
    }
    TRY(sum_up_warnings(job, err));
    return job->call->is_rereading ? FLAME_OK : report_selection(job, err);
}

flame_status flm_read_many(read_call *call, const input_listing *listing, bool as_runs,
                           flame_tree **out, flame_error *err)
{
    const flame_context *ctx = call->plan.ctx;
    batch job = {.call = call,
                 .inputs = listing->inputs.items,
                 .count = listing->inputs.count,
                 .as_runs = as_runs};
    job.states = flm_alloc_zeroed(ctx, job.count, sizeof *job.states);
    if (!job.states)
        return FLAME_ERR_MEMORY;
    flame_status status = read_all(&job, err);

    for (size_t i = 0; i < job.worker_count; i++)
        flame_tree_free(job.workers[i].sum);
    flm_free(ctx, job.workers, job.worker_count, sizeof *job.workers);
    for (size_t i = 0; i < job.count; i++)
        flm_report_free(ctx, &job.states[i].report);
    flm_free(ctx, job.states, job.count, sizeof *job.states);
    VECTOR_FREE(ctx, &job.tally.kinds);
    *out = job.sum;
    return flm_tree_keep_if_ok(status, out);
}
