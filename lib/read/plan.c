#include "read/plan.h"

#include "dispatch/plugins.h"
#include "ops/merge.h"
#include "options/options.h"
#include "options/suggest.h"
#include "select/rules.h"

static flame_status refuse_key(const read_plan *plan, const char *key, flame_error *err)
{
    suggestion search = {.word = key};
    const flame_option *option;
    const flame_plugin *reader;
    for (plugin_walk walk = flm_plugin_walk(plan->ctx);
         (reader = flm_plugin_next_of(&walk, FLAME_READER));) {
        for (size_t i = 0; (option = flm_own_option(reader, i)); i++)
            flm_suggest(&search, option->key);
    }
    for (size_t i = 0; (option = flm_args_option_at(&plan->args, i)); i++)
        flm_suggest(&search, option->key);
    return flm_refuse_key("reading", &search, err);
}

/* The option is good if any reader would take it; the reader in use checks it again. */
static flame_status check_reader_option(const read_plan *plan, const char *key, const char *value,
                                        flame_error *err)
{
    flame_status status = FLAME_OK;
    const flame_plugin *reader;
    for (plugin_walk walk = flm_plugin_walk(plan->ctx);
         (reader = flm_plugin_next_of(&walk, FLAME_READER));) {
        decimal parsed;
        const flame_option *option = flm_find_own_option(reader, flm_bare_key(key));
        if (option && (status = flm_option_parse(option, value, &parsed, err)) == FLAME_OK) {
            *err = (flame_error){0};
            return FLAME_OK;
        }
    }
    return status != FLAME_OK || key[0] == '?' ? status : refuse_key(plan, key, err);
}

static flame_status check_options(const read_plan *plan, flame_error *err)
{
    TRY(flm_opts_check_pairs(plan->args.opts, err));
    for (flame_opts pair = plan->args.opts; pair && pair[0]; pair += 2) {
        const flame_option *option = flm_args_option(&plan->args, flm_bare_key(pair[0]));
        decimal parsed;
        TRY(option ? flm_option_parse(option, pair[1], &parsed, err)
                   : check_reader_option(plan, pair[0], pair[1], err));
    }
    return FLAME_OK;
}

static flame_status check_selection(read_plan *plan, flame_error *err)
{
    selection rules = {.ctx = plan->ctx};
    flame_status status = flm_selection_parse(&rules, &plan->args, err);
    plan->labels_input =
        flm_args_bool(&plan->args, "label-input") || flm_selection_uses(&rules, STR(INPUT_KEY));
    plan->selects = flm_selection_needs(&rules) | (plan->labels_input ? FLAME_KEEP_LABELS : 0U);
    flm_selection_free(&rules);
    return status;
}

flame_status flm_read_plan(read_plan *plan, const flame_context *ctx, const char *format,
                           flame_opts opts, const flame_plugin *extra, flame_error *err)
{
    *plan = (read_plan){
        .ctx = ctx,
        .args = {.opts = opts, .tables = {&flm_read_options, &flm_tree_options, extra}}};
    if (format)
        TRY(flame_plugin_find(ctx, FLAME_READER, format, &plan->reader, err));
    TRY(check_options(plan, err));
    TRY(flm_imply_options(ctx, &plan->args, extra == &flm_diff_options, &plan->implied, err));
    plan->args.implied = plan->implied.words;

    const flame_args *args = &plan->args;
    plan->input = (input_settings){
        .max_line = flm_args_size(args, "max-line"),
        .max_input = flm_args_size(args, "max-input"),
        .max_depth = flm_args_size(args, "max-depth"),
        .strict = flm_args_bool(args, "strict"),
    };
    plan->tree = flm_tree_settings(args);
    plan->max_name = flm_args_size(args, "max-name");
    plan->max_tree = flm_args_size(args, "max-tree");
    plan->threads = flm_args_size(args, "threads");
    plan->metric = flm_args_text(args, "metric");
    plan->by_input = flm_args_bool(args, "by-input");
    plan->as_runs = flm_args_bool(args, "as-runs");
    return check_selection(plan, err);
}

flame_status flm_plan_new_tree(const read_plan *plan, flame_tree **out)
{
    TRY(flm_tree_new(plan->ctx, plan->tree, out));
    (*out)->max_name = plan->max_name;
    if (!plan->tree.budget)
        (*out)->heap.limit = plan->max_tree;
    return FLAME_OK;
}

void flm_lift_read_limits(flame_tree *tree)
{
    tree->max_name = LONGEST_STRING;
    if (!tree->budget)
        tree->heap.limit = PTRDIFF_MAX;
}

void flm_explain_failure(const read_plan *plan, const flame_tree *tree, flame_status status,
                         flame_error *err)
{
    if (status == FLAME_OK || err->status != FLAME_OK)
        return;
    if (status != FLAME_ERR_LIMIT || !tree)
        flame_error_set(err, status, NULL);
    else if (tree->name_too_long)
        flm_error(err, status, "a name is longer than %zu bytes; raise `max-name` to allow that",
                  plan->max_name);
    else if (tree->budget)
        flm_error(err, status, "`max-bytes` leaves no room for the profile's metrics and metadata");
    else
        flm_error(err, status,
                  "the tree would pass %zu bytes, or has too many metrics; raise `max-tree`, or "
                  "set `max-bytes` to fold what does not fit",
                  plan->max_tree);
}

flame_status flm_locate_failure(const read_plan *plan, flame_input *in, const flame_tree *tree,
                                flame_status status)
{
    flm_input_explain_memory(in, in->status != FLAME_OK ? in->status : status);
    if (in->status != FLAME_OK || status == FLAME_OK)
        return in->status;
    flm_explain_failure(plan, tree, status, in->err);
    if (status != FLAME_ERR_OPTION)
        flm_error_locate(in->err, in->name, in->err->line ? in->err->line : in->line,
                         in->err->offset);
    return status;
}
