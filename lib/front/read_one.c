#include "front/read_one.h"

#include "base/options.h"
#include "front/detect.h"
#include "front/plugins.h"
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

static flame_status run_reader(const read_plan *plan, const flame_plugin *reader, flame_input *in,
                               flame_tree *sum, flame_tree **out)
{
    flame_args args = flm_plugin_args(reader, plan->args.opts);
    TRY(check_reader_options(&args, in->err));
    int32_t appended = 0;
    if (sum && reader->append)
        TRY(flm_locate_failure(plan, in, sum,
                               reader->append(reader->user, &args, in, sum, &appended, in->err)));
    if (!appended) {
        TRY(flm_read_in_parts(plan, &args, in, out));
        if (!*out) {
            TRY(flm_plan_new_tree(plan, out));
            TRY(flm_locate_failure(plan, in, *out,
                                   reader->read(reader->user, &args, in, *out, in->err)));
        }
        TRY(flm_check_result(plan, reader, in, *out));
    }
    if (appended || !(*out)->format[0])
        flm_tree_note_format(appended ? sum : *out, reader->name);
    return FLAME_OK;
}

static flame_status read_input(const read_plan *plan, flame_input *in, flame_tree *sum,
                               flame_tree **out, const flame_plugin **reader)
{
    flame_str head;
    TRY(flame_input_peek(in, INPUT_HEAD_BYTES, &head));
    if (head.len == 0)
        return FLAME_OK;
    head.len = flm_min_size(head.len, INPUT_HEAD_BYTES);
    *reader = plan->reader ? plan->reader : flm_detect(plan, in, head);
    return *reader ? run_reader(plan, *reader, in, sum, out) : in->status;
}

flame_status flm_read_one(const read_plan *plan, const flame_source *source, flame_tree *sum,
                          flame_tree **out, read_report *report, flame_error *err)
{
    *out = NULL;
    *report = (read_report){0};
    flame_input *in;
    TRY(flm_input_open(plan->ctx, source, plan->input, err, &in));
    flame_status status = read_input(plan, in, sum, out, &report->reader);
    if (status == FLAME_OK) {
        report->warnings = in->warnings;
        in->warnings = (warning_log){0};
    }
    flm_input_close(in);
    return flm_tree_keep_if_ok(status, out);
}
