/*
 * Reading one long input on several threads.
 *
 * The input is cut into one stretch for each thread, at boundaries that the reader finds. Each part
 * is read into a tree of its own, and the trees are merged in the order of the parts, so whatever
 * depends on order comes out as with one thread. If a part fails, or the parts disagree on their
 * metrics, the input is left to one thread, which then has the right message and place.
 */
#include "ops/merge.h"
#include "primitives/workers.h"
#include "read/one.h"
#include "tree/metrics.h"

enum { LEAST_PART_BYTES = 512 * 1024, SEARCHED_BYTES = 64 * 1024 };

typedef struct part {
    uint64_t start, end;
    flame_input *in;
    flame_tree *tree;
    flame_status status;
    flame_error err;
} part;

typedef struct split_read {
    const read_plan *plan;
    const flame_args *args;
    const flame_plugin *reader;
    part parts[MAX_WORKERS];
    size_t count;
} split_read;

/* The start of a record a little after `offset`, or 0. */
static uint64_t find_boundary(const split_read *job, const flame_input *in, uint64_t offset,
                              char *buffer)
{
    size_t len = 0;
    if (flm_input_read_at(in, offset, buffer, SEARCHED_BYTES, &len, NULL) != FLAME_OK)
        return 0;
    size_t first = flm_str_find((flame_str){buffer, len}, "\n");
    if (first == NOT_FOUND)
        return 0;
    size_t last = flm_str_find_last((flame_str){buffer, len}, '\n');
    size_t found = job->reader->boundary(job->reader->user, buffer + first + 1, last - first);
    return found && found < last - first ? offset + first + 1 + found : 0;
}

static flame_status cut_into_parts(split_read *job, const flame_input *in, size_t most)
{
    char *buffer = flm_alloc(in->ctx, SEARCHED_BYTES, 1);
    if (!buffer)
        return FLAME_ERR_MEMORY;
    uint64_t start = flm_input_offset(in);
    for (size_t i = 1; i <= most; i++) {
        uint64_t end = i < most ? find_boundary(job, in, in->size / most * i, buffer) : in->size;
        if (end) {
            job->parts[job->count++] = (part){.start = start, .end = end};
            start = end;
        }
    }
    flm_free(in->ctx, buffer, SEARCHED_BYTES, 1);
    return FLAME_OK;
}

static void read_part(void *user, size_t number)
{
    split_read *job = user;
    part *self = &job->parts[number];
    self->status =
        job->reader->read(job->reader->user, job->args, self->in, self->tree, &self->err);
    if (self->in->status != FLAME_OK)
        self->status = self->in->status;
    self->status = flm_input_explain_memory(self->in, self->status);
}

static flame_status join_parts(split_read *job, flame_input *in, flame_tree **out)
{
    for (const part *each = job->parts; each < job->parts + job->count; each++) {
        if (each->status == FLAME_ERR_CALLBACK || each->status == FLAME_ERR_MEMORY)
            return flm_input_fail_by(in, (input_place){0}, each->status, &each->err);
    }
    flame_tree *sum = job->parts[0].tree;
    for (const part *each = job->parts; each < job->parts + job->count; each++) {
        if (each->status != FLAME_OK || !flm_has_same_metrics(sum, each->tree, NULL) ||
            (each->tree != sum &&
             flm_tree_merge(sum, each->tree, (merge_request){0}, NULL) != FLAME_OK))
            return FLAME_OK;
    }
    for (const part *each = job->parts; each < job->parts + job->count; each++) {
        TRY(flm_warnings_append(in->home, &in->warnings, &each->in->warnings, in->line));
        in->line += each->in->line;
        in->lines_rejected += each->in->lines_rejected;
        in->lines_without_content += each->in->lines_without_content;
    }
    *out = sum;
    job->parts[0].tree = NULL;
    return FLAME_OK;
}

static flame_status read_parts(split_read *job, flame_input *in, size_t most, flame_tree **out)
{
    TRY(cut_into_parts(job, in, most));
    if (job->count < 2)
        return FLAME_OK;
    for (part *each = job->parts; each < job->parts + job->count; each++) {
        TRY(flm_input_open_part(in, each->start, each->end, &each->err, &each->in));
        TRY(flm_plan_new_tree(job->plan, &each->tree));
    }
    flm_run_workers(read_part, job, job->count);
    return join_parts(job, in, out);
}

flame_status flm_read_in_parts(const read_plan *plan, const flame_args *args, flame_input *in,
                               flame_tree **out)
{
    split_read job = {.plan = plan, .args = args, .reader = args->tables[0]};
    size_t most = flm_min_size(plan->threads, MAX_WORKERS);
    if (in->size / LEAST_PART_BYTES < most)
        most = (size_t)(in->size / LEAST_PART_BYTES);
    if (!job.reader->boundary || most < 2 || plan->tree.time_ordered || plan->tree.budget ||
        in->line_end != '\n')
        return FLAME_OK;

    flame_status status = read_parts(&job, in, most, out);
    for (size_t i = 0; i < job.count; i++) {
        flame_tree_free(job.parts[i].tree);
        flm_input_close(job.parts[i].in);
    }
    return status;
}
