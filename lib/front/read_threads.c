/*
 * The readers know nothing of threads. Each thread runs one over the head of the input, from which
 * it learns the event, unit and layout, and then over its share of the records. The head is also
 * read alone, so that its surplus copies can be taken out of the sum and of the warnings.
 */
#include "front/read_threads.h"

#include "base/workers.h"
#include "formats/text/boundaries.h"
#include "front/splitter.h"
#include "ops/merge.h"
#include "tree/metrics.h"

enum { HEAD_BYTES = 2 * INPUT_HEAD_BYTES, WORTHWHILE_BYTES = 1 << 20, MAX_SHARES = 8 };

extern const flame_plugin flm_read_perf, flm_read_dtrace, flm_read_bcc, flm_read_stap;

/* Not folded text: its time goes into the tree, which threads would have to build twice. */
static const struct {
    const flame_plugin *reader;
    boundary_fn boundary;
} splittable[] = {
    {&flm_read_perf, flm_perf_last_boundary},
    {&flm_read_dtrace, flm_dtrace_last_boundary},
    {&flm_read_bcc, flm_bcc_last_boundary},
    {&flm_read_stap, flm_stap_last_boundary},
};

typedef struct share {
    flame_input *in; /* while it is being read */
    flame_tree *tree;
    warning_log warnings;
    flame_status status;
    flame_error err; /* with its line in the share, but no place in the message */
} share;

typedef struct split_read {
    const read_plan *plan;
    const flame_args *args;
    splitter splitter;
    share head, shares[MAX_SHARES];
    size_t share_count;
} split_read;

static flame_status read_feed(const split_read *job, stream_feed *feed, share *result)
{
    const flame_plugin *reader = job->args->tables[0];
    TRY(flm_input_new(feed, NULL, job->plan->input, &result->err, &result->in));
    flame_input *in = result->in;
    flame_status status = flm_plan_new_tree(job->plan, &result->tree);
    if (status == FLAME_OK)
        status = reader->read(reader->user, job->args, in, result->tree, &result->err);
    status = flm_locate_failure(job->plan, in, result->tree, status);
    result->warnings = in->warnings;
    in->warnings = (warning_log){0};
    flm_input_close(in);
    return status;
}

static void read_share(void *user, size_t number)
{
    split_read *job = user;
    share *result = &job->shares[number];
    stream_feed feed = {.ctx = job->plan->ctx, .pending = STR("")};
    result->status = flm_splitter_share(&job->splitter, number, &result->in, &feed.below);
    if (result->status == FLAME_OK)
        result->status = read_feed(job, &feed, result);
    if (result->status != FLAME_OK)
        atomic_store(&job->splitter.stopped, true);
}

static flame_status first_failure(split_read *job, flame_input *in)
{
    const share *first = NULL;
    for (size_t i = 0; i < job->share_count; i++) {
        share *result = &job->shares[i];
        result->err.line = flm_splitter_line(&job->splitter, i, result->err.line);
        if (result->status != FLAME_OK && (!first || result->err.line < first->err.line))
            first = result;
    }
    if (!first)
        return in->status;
    return flm_input_fail_at(in, (input_place){first->err.line, 0}, first->status, "%s",
                             first->err.status ? first->err.message
                                               : flame_status_text(first->status));
}

static flame_status gather_warnings(split_read *job, flame_input *in)
{
    warning_log logs[MAX_SHARES];
    for (size_t i = 0; i < job->share_count; i++) {
        logs[i] = job->shares[i].warnings;
        for (size_t j = 0; j < logs[i].count; j++) {
            uint64_t *line = &logs[i].items[j].text.line;
            *line = flm_splitter_line(&job->splitter, i, *line);
        }
    }
    return flm_warnings_join(in->ctx, &in->warnings, logs, job->share_count, &job->head.warnings);
}

static flame_status sum_shares(split_read *job, flame_error *err)
{
    flame_tree *sum = job->shares[0].tree;
    flame_tree *surplus = job->head.tree;
    flm_metrics_negate(surplus);
    for (size_t i = 1; i < job->share_count; i++) {
        TRY(flm_tree_merge(job->shares[i].tree, surplus, (merge_request){0}, err));
        flm_metrics_recount(job->shares[i].tree);
        TRY(flm_tree_merge(sum, job->shares[i].tree, (merge_request){0}, err));
    }
    return FLAME_OK;
}

static flame_status read_shares(split_read *job, flame_input *in)
{
    flm_run_workers(read_share, job, job->share_count);
    TRY(first_failure(job, in));
    TRY(gather_warnings(job, in));
    return flm_locate_failure(job->plan, in, job->shares[0].tree, sum_shares(job, in->err));
}

static flame_status run(split_read *job, flame_input *in, boundary_fn boundary, flame_tree **out)
{
    flame_str ahead;
    TRY(flame_input_peek(in, WORTHWHILE_BYTES, &ahead));
    size_t head_len =
        ahead.len < WORTHWHILE_BYTES ? 0 : boundary(flm_str_prefix(ahead, HEAD_BYTES));
    if (head_len < INPUT_HEAD_BYTES)
        return FLAME_OK;
    stream_feed head = {.ctx = in->ctx, .pending = flm_str_prefix(ahead, head_len)};
    flame_status status = read_feed(job, &head, &job->head);
    if (status != FLAME_OK || job->head.tree->node_count == 1)
        return status == FLAME_ERR_MEMORY ? status : FLAME_OK;

    flm_splitter_init(&job->splitter, in, boundary, head_len);
    status = read_shares(job, in);
    flm_splitter_free(&job->splitter);
    if (status == FLAME_OK) {
        *out = job->shares[0].tree;
        job->shares[0].tree = NULL;
    }
    return status;
}

static void free_share(const flame_context *ctx, share *result)
{
    flame_tree_free(result->tree);
    VECTOR_FREE(ctx, &result->warnings);
}

flame_status flm_read_on_threads(const read_plan *plan, const flame_args *args, flame_input *in,
                                 flame_tree **out)
{
    boundary_fn boundary = NULL;
    for (size_t i = 0; i < COUNT_OF(splittable); i++)
        boundary = splittable[i].reader == args->tables[0] ? splittable[i].boundary : boundary;
    if (!boundary || plan->threads < 2 || plan->tree.time_ordered || plan->tree.budget ||
        in->line_end != '\n' || in->settings.max_input < WORTHWHILE_BYTES)
        return FLAME_OK;

    split_read job = {
        .plan = plan, .args = args, .share_count = flm_min_size(plan->threads, MAX_SHARES)};
    flame_status status = run(&job, in, boundary, out);
    free_share(plan->ctx, &job.head);
    for (size_t i = 0; i < job.share_count; i++)
        free_share(plan->ctx, &job.shares[i]);
    return status;
}
