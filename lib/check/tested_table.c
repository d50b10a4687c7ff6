/* Making a table of functions, with verdicts where the tree has enough runs for them. */
#include "api/error.h"
#include "check/check.h"

#include <inttypes.h>

static const flame_option options[] = {
    METRIC_OPTION,
    NORMALIZE_OPTION,
    RUN_TEST_OPTIONS,
    BOOL_OPTION("check", "Require a diff with enough runs to tell change from noise"),
};

const flame_plugin flm_table_options = {
    PLUGIN(FLAME_CORE, "table", "Summing up by function, and testing repeated runs"),
    WITH_OPTIONS(options),
};

flame_status flm_table_from_view(const flame_view *view, const flame_args *args, flame_table **out)
{
    bool has_runs = flm_can_test_runs(view->tree, view->metric);
    return flm_table_sum(view, args, has_runs ? flm_table_test_runs : NULL, out);
}

flame_status flm_table_new(const flame_tree *tree, const flame_args *args, flame_table **out,
                           flame_error *err)
{
    flame_view *view = NULL;
    TRY(flm_table_view(tree, args, &view, err));
    flame_status status = flm_table_from_view(view, args, out);
    flame_view_free(view);
    return status;
}

static flame_status require_runs(const flame_tree *tree, const flame_args *args, flame_error *err)
{
    uint32_t metric = FLAME_NONE;
    TRY(flm_tree_choose_metric(tree, flm_args_text(args, "metric"), &metric, err));
    if (flm_can_test_runs(tree, metric))
        return FLAME_OK;
    if (metric == FLAME_NONE || flm_tree_baseline(tree, metric) == FLAME_NONE)
        return flm_error(err, FLAME_ERR_OPTION, "`check` needs a diff of two sets of runs");
    uint32_t before = flm_count_usable_runs(tree, metric, FLAME_METRIC_BASELINE);
    uint32_t after = flm_count_usable_runs(tree, metric, 0);
    return flm_error(err, FLAME_ERR_OPTION,
                     "`check` needs at least %d runs a side to tell change from noise, but has "
                     "%" PRIu32 " before and %" PRIu32 " after; give each side as a folder with "
                     "one profile per run",
                     MIN_TESTED_RUNS, before ? before : 1, after ? after : 1);
}

flame_status flame_table_new(const flame_tree *tree, flame_opts opts, flame_table **out,
                             flame_error *err)
{
    flame_error cause = {0};
    if (out)
        *out = NULL;
    if (!tree || !out)
        return flm_error_finish(err, FLAME_ERR_ARGUMENT, &cause);
    flame_args args = {.opts = opts, .tables = {&flm_table_options}};
    flame_status status = flm_args_check(&args, &cause);
    if (status == FLAME_OK && flm_args_bool(&args, "check"))
        status = require_runs(tree, &args, &cause);
    if (status == FLAME_OK)
        status = flm_table_new(tree, &args, out, &cause);
    return flm_error_finish(err, status, &cause);
}
