#include "front/read_one.h"

#include "base/options.h"
#include "front/plugins.h"
#include "tree/meta.h"

/* A lower bid is a guess, which yields to the signature of a format that is not read. */
enum { CONFIDENT_BID = 20 };

static const input_place nowhere = {0};

static int32_t highest_bid(const flame_context *ctx, flame_str head, uint32_t required_flags,
                           const flame_plugin **best)
{
    int32_t best_bid = 0;
    const flame_plugin *reader;
    for (plugin_walk walk = flm_plugin_walk(ctx);
         (reader = flm_plugin_next_of(&walk, FLAME_READER));) {
        bool is_registered = walk.builtin == 0;
        bool is_asked =
            reader->probe && (is_registered || (reader->flags & required_flags) == required_flags);
        int32_t bid = is_asked ? reader->probe(reader->user, head.data, head.len) : 0;
        if (bid > best_bid) {
            best_bid = bid;
            *best = reader;
        }
    }
    return best_bid;
}

/* Fails the input if no reader will have it. */
static const flame_plugin *detect(const read_plan *plan, flame_input *in, flame_str head)
{
    /* The built-in readers of text are slow to find that they have nothing to do with binary. */
    const flame_plugin *best = NULL;
    int32_t best_bid = highest_bid(plan->ctx, head, FLAME_PLUGIN_BINARY, &best);
    if (best_bid < CONFIDENT_BID || !(best->flags & FLAME_PLUGIN_BINARY))
        best_bid = highest_bid(plan->ctx, head, 0, &best);
    const char *hint = best_bid < CONFIDENT_BID ? flm_foreign_format(head) : NULL;
    if (hint)
        flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT, "%s", hint);
    else if (!best)
        flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT,
                          "this is none of the formats that can be read: %s",
                          flm_plugin_names(plan->ctx, FLAME_READER).text);
    return hint ? NULL : best;
}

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

/* Readers of stacks stop at the limit themselves; this holds it for all the others too. */
static flame_status check_depth(flame_input *in, const flame_tree *tree)
{
    if (tree->node_count <= in->settings.max_depth)
        return FLAME_OK;
    uint32_t *depths = flm_alloc(in->ctx, tree->node_count, sizeof *depths);
    if (!depths)
        return FLAME_ERR_MEMORY;
    uint32_t deepest = depths[FLAME_ROOT] = 0;
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        depths[node] = depths[tree->nodes[node].parent] + 1;
        deepest = depths[node] > deepest ? depths[node] : deepest;
    }
    flm_free(in->ctx, depths, tree->node_count, sizeof *depths);
    return flm_input_check_depth(in, deepest);
}

static flame_status check_result(const flame_plugin *reader, flame_input *in,
                                 const flame_tree *tree)
{
    bool has_weight = false;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        has_weight |= tree->metrics[metric].magnitude != 0;
    const flame_error *first = flm_warnings_first_fault(&in->warnings);
    if (!has_weight && first) {
        return flm_input_fail_at(in, (input_place){first->line, first->offset}, FLAME_ERR_FORMAT,
                                 "%s", first->message);
    }
    if (tree->metric_count == 0)
        return flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT, "there are no samples in it");
    return reader->flags & FLAME_PLUGIN_CHECKS_DEPTH ? FLAME_OK : check_depth(in, tree);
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
        TRY(check_result(reader, in, *out));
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
    *reader = plan->reader ? plan->reader : detect(plan, in, head);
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
