#include "read/one.h"

#include "dispatch/plugins.h"
#include "options/options.h"
#include "read/detect.h"
#include "tree/meta.h"

static flame_status check_reader_options(const flame_args *args, flame_error *err)
{
    for (flame_opts pair = args->opts; pair && pair[0]; pair += 2) {
        const flame_option *option = flm_args_option(args, flm_bare_key(pair[0]));
        decimal parsed;
        if (option)
            TRY(flm_option_parse(option, pair[1], &parsed, err));
    }
    return flm_args_check_required(args, err);
}

/* One pass over one input. */
typedef struct reading {
    const read_plan *plan;
    const listed_input *input;
    flame_input *in;
    flame_args args; /* the reader is its first table */
    read_report *report;
    time_range whole; /* of all its samples, once a first pass has shown that */
    bool needs_second_pass;
} reading;

static flame_status fill(const reading *job, flame_tree *tree)
{
    const flame_plugin *reader = job->args.tables[0];
    flame_input *in = job->in;
    TRY(flm_locate_failure(job->plan, in, tree,
                           reader->read(reader->user, &job->args, in, tree, in->err)));
    return flm_check_result(job->plan, reader, in, tree);
}

static flame_status select_from(reading *job, selection *rules, const flame_tree *read,
                                flame_tree **out)
{
    const intake *way_in = flm_intake_of(read);
    time_range whole = flm_whole_time(read), wanted = flm_time_resolve(rules->time, whole);
    job->needs_second_pass =
        way_in->has_cut && flm_range_is_empty(job->whole) &&
        (wanted.start != way_in->wanted.start || wanted.end != way_in->wanted.end);
    job->whole = whole;
    if (job->needs_second_pass)
        return FLAME_OK;

    tree_settings settings = job->plan->tree;
    settings.time_ordered = read->time_ordered;
    selection_outcome *outcome = job->report->selected =
        flm_alloc_zeroed(rules->ctx, 1, sizeof *outcome);
    TRY(outcome ? flm_tree_new_like(read, settings, out) : FLAME_ERR_MEMORY);
    TRY(flm_select(read, rules, *out, outcome, job->in->err));
    job->in->line = 0;
    return outcome->missing_key.status == FLAME_OK
               ? FLAME_OK
               : flm_input_warn_at(job->in, (input_place){0}, "%s", outcome->missing_key.message);
}

static flame_status read_through(reading *job, selection *rules, flame_tree **out)
{
    read_plan plan = *job->plan;
    if (plan.labels_input)
        rules->fallback = flm_text_label(INPUT_KEY, flm_str(flm_input_title(job->input)));
    TRY(flm_selection_parse(rules, &plan.args, job->in->err));

    intake way_in = {.rules = rules,
                     .err = job->in->err,
                     .result_keeps = plan.tree.keeps,
                     .assumed = job->whole};
    way_in.cuts_time =
        rules->time_text && (job->input->can_reread || !flm_time_is_relative(rules->time));
    /* Grouped calls form anew, which takes their order. */
    if (plan.tree.time_ordered && rules->groups.count)
        way_in.result_keeps |= FLAME_KEEP_TIME;
    plan.tree.keeps = way_in.result_keeps | plan.selects;

    flame_tree *read = NULL;
    flame_status status = flm_plan_new_tree(&plan, &read);
    if (status == FLAME_OK)
        status = flm_intake_begin(&way_in, read);
    if (status == FLAME_OK)
        status = fill(job, read);
    if (status == FLAME_OK)
        status = flm_locate_failure(&plan, job->in, read, select_from(job, rules, read, out));
    flm_intake_end(&way_in, read);
    flame_tree_free(read);
    return status;
}

static flame_status read_selection(reading *job, flame_tree **out)
{
    selection rules = {.ctx = job->plan->ctx};
    flame_status status = read_through(job, &rules, out);
    flm_selection_free(&rules);
    return status;
}

static flame_status read_whole(const reading *job, flame_tree *sum, flame_tree **out)
{
    const flame_plugin *reader = job->args.tables[0];
    flame_input *in = job->in;
    int32_t appended = 0;
    if (sum && reader->append)
        TRY(flm_locate_failure(
            job->plan, in, sum,
            reader->append(reader->user, &job->args, in, sum, &appended, in->err)));
    if (appended) {
        flm_tree_note_format(sum, reader->name);
        return FLAME_OK;
    }
    TRY(flm_read_in_parts(job->plan, &job->args, in, out));
    if (*out)
        return flm_check_result(job->plan, reader, in, *out);
    TRY(flm_plan_new_tree(job->plan, out));
    return fill(job, *out);
}

static flame_status read_input(reading *job, flame_tree *sum, flame_tree **out)
{
    flame_str head;
    TRY(flm_input_head(job->in, &head));
    const flame_plugin *reader = job->input->source.producer;
    if (!reader && head.len == 0)
        return FLAME_OK;
    if (!reader)
        reader = job->plan->reader ? job->plan->reader : flm_detect(job->plan, job->in, head);
    job->report->reader = reader;
    if (!reader)
        return job->in->status;
    job->args = flm_plugin_args(reader, job->plan->args.opts);
    job->args.implied = job->plan->args.implied;
    TRY(check_reader_options(&job->args, job->in->err));
    TRY(job->plan->selects ? read_selection(job, out) : read_whole(job, sum, out));
    if (*out && !(*out)->format[0])
        flm_tree_note_format(*out, reader->name);
    return FLAME_OK;
}

void flm_report_free(const flame_context *ctx, read_report *report)
{
    VECTOR_FREE(ctx, &report->warnings);
    flm_free(ctx, report->selected, 1, sizeof *report->selected);
    *report = (read_report){0};
}

flame_status flm_read_one(const read_plan *plan, const listed_input *input, flame_tree *sum,
                          flame_tree **out, read_report *report, flame_error *err)
{
    reading job = {.plan = plan, .input = input, .report = report, .whole = NO_TIMES};
    flame_status status;
    *out = NULL;
    *report = (read_report){0};
    do {
        job.needs_second_pass = false;
        TRY(flm_input_open(plan->ctx, &input->source, plan->input, err, &job.in));
        status = read_input(&job, sum, out);
        if (status == FLAME_OK && !job.needs_second_pass) {
            report->warnings = job.in->warnings;
            job.in->warnings = (warning_log){0};
        }
        flm_input_close(job.in);
    } while (status == FLAME_OK && job.needs_second_pass);
    return flm_tree_keep_if_ok(status, out);
}
