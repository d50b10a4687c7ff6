/* The public calls that read. */
#include "ops/merge.h"
#include "read/many.h"

#include <stdio.h>

enum { BEFORE, AFTER, SIDES };

static flame_status warn_of_unused(const read_call *call, const char *key, const reader_use *use,
                                   const flame_source *source, flame_error *err)
{
    flame_error warning;
    const char *const *names = use->first_names;
    char more[48] = "";
    if (use->inputs > COUNT_OF(use->first_names))
        snprintf(more, sizeof more, " and %zu more", use->inputs - COUNT_OF(use->first_names));
    flm_error(&warning, FLAME_ERR_OPTION, "`%s` does not apply to %s input: %s%s%s%s%s%s", key,
              use->reader->name, names[0], names[1] ? ", " : "", names[1] ? names[1] : "",
              names[2] ? ", " : "", names[2] ? names[2] : "", more);
    return flm_warn_of(call, source, &warning, err);
}

static flame_status warn_of_unused_options(const read_call *call, const flame_source *source,
                                           flame_error *err)
{
    for (flame_opts pair = call->plan.args.opts; pair && pair[0]; pair += 2) {
        if (pair[0][0] == '?' || flm_args_option(&call->plan.args, pair[0]))
            continue;
        for (size_t i = 0; i < call->readers_used.count; i++) {
            const reader_use *use = &call->readers_used.items[i];
            if (!flm_find_own_option(use->reader, pair[0]))
                TRY(warn_of_unused(call, pair[0], use, source, err));
        }
    }
    return FLAME_OK;
}

/* An empty picture would leave the user guessing. A selection tells of its own outcome, and an idle
 * interval of a recording is no news. */
static flame_status remark_if_weightless(const read_call *call, const flame_tree *tree,
                                         const flame_source *source)
{
    uint32_t baseline = flm_tree_baseline(tree, 0);
    bool is_interval = source->producer && flame_args_string(&call->plan.args, "every", 0);
    if (call->plan.selects || is_interval || !source->warn || !tree->metric_count ||
        tree->metrics[0].magnitude || (baseline != FLAME_NONE && tree->metrics[baseline].magnitude))
        return FLAME_OK;
    uint32_t other = 0;
    while (other < tree->metric_count && !tree->metrics[other].magnitude)
        other++;
    flame_error remark;
    if (other == tree->metric_count)
        flm_error(&remark, FLAME_OK,
                  "the profile has no weight: it holds no sample, or only zeros");
    else
        flm_error(&remark, FLAME_OK, "the profile has no weight in %s; `metric=%s` has some",
                  tree->metrics[0].name, tree->metrics[other].name);
    return source->warn(source->user, &remark) == 0 ? FLAME_OK : FLAME_ERR_CALLBACK;
}

static flame_status finish(read_call *call, input_listing listings[SIDES], flame_status status,
                           flame_tree *tree, flame_tree **out, flame_error *cause)
{
    if (status == FLAME_OK) {
        const flame_source *source =
            &listings[listings[0].inputs.count ? 0 : 1].inputs.items[0].source;
        flm_lift_read_limits(tree);
        status = warn_of_unused_options(call, source, cause);
        status = status == FLAME_OK ? remark_if_weightless(call, tree, source) : status;
    }
    flm_tree_keep_if_ok(status, &tree);
    if (out)
        *out = tree;
    for (size_t side = 0; side < SIDES; side++)
        flm_listing_free(call->plan.ctx, &listings[side]);
    VECTOR_FREE(call->plan.ctx, &call->readers_used);
    pthread_mutex_destroy(&call->callbacks);
    return status;
}

static const flame_plugin *producer_of(const flame_source *source)
{
    return source && source->size >= sizeof *source ? source->producer : NULL;
}

flame_status flame_read_many(const flame_context *ctx, const flame_source *sources, size_t count,
                             const char *format, flame_opts opts, flame_tree **out,
                             flame_error *err)
{
    read_call call = {.callbacks = PTHREAD_MUTEX_INITIALIZER};
    input_listing listings[SIDES] = {0};
    flame_tree *tree = NULL;
    flame_error cause = {0};
    const flame_plugin *producer = count ? producer_of(sources) : NULL;
    flame_status status =
        out ? flm_read_plan(&call.plan, ctx, format, opts, producer, &cause) : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = flm_list_inputs(&call.plan, sources, count, listings, &cause);
    call.bytes_in_all = listings->bytes;
    if (status == FLAME_OK)
        status = call.plan.as_runs ? flm_read_runs(&call, listings, &tree, &cause)
                                   : flm_read_many(&call, listings, false, &tree, &cause);
    return flm_error_finish(err, finish(&call, listings, status, tree, out, &cause), &cause);
}

flame_status flame_read(const flame_context *ctx, const flame_source *source, const char *format,
                        flame_opts opts, flame_tree **out, flame_error *err)
{
    return flame_read_many(ctx, source, 1, format, opts, out, err);
}

static flame_status read_side(read_call *call, const input_listing *side, flame_tree **out,
                              flame_error *err)
{
    return side->has_folder ? flm_read_runs(call, side, out, err)
                            : flm_read_many(call, side, false, out, err);
}

/* Both sides of a selection may be of one source, which then has no listing as the before side.
 * The files of such a folder are the parts of one profile, such as its hours or its hosts. */
static flame_status read_selected_sides(read_call *call, const input_listing listings[SIDES],
                                        uint32_t needed, flame_tree **diff, flame_error *err)
{
    flame_tree *trees[SIDES] = {0};
    uint32_t keeps = call->plan.tree.keeps;
    call->plan.tree.keeps |= needed;
    bool is_one_profile = listings[BEFORE].inputs.count == 0 && !call->plan.as_runs;
    flame_status status = FLAME_OK;
    if (is_one_profile)
        status = flm_read_many(call, &listings[AFTER], false, &trees[AFTER], err);
    for (size_t side = 0; status == FLAME_OK && !is_one_profile && side < SIDES; side++) {
        if (listings[side].inputs.count)
            status = read_side(call, &listings[side], &trees[side], err);
    }
    if (status == FLAME_OK)
        status = flm_tree_diff(trees[trees[BEFORE] ? BEFORE : AFTER], trees[AFTER],
                               &call->plan.args, keeps, diff, err);
    if (status == FLAME_OK && (*diff)->heap.used > call->plan.max_tree)
        flm_explain_failure(&call->plan, *diff, status = FLAME_ERR_LIMIT, err);
    flame_tree_free(trees[BEFORE]);
    flame_tree_free(trees[AFTER]);
    return status;
}

static flame_status read_sides(read_call *call, const flame_source *before,
                               const flame_source *after, input_listing listings[SIDES],
                               flame_tree **diff, flame_error *err)
{
    uint32_t needed;
    TRY(flm_diff_selects(call->plan.ctx, &call->plan.args, &needed, err));
    bool is_one = needed && before == after;
    if (!is_one)
        TRY(flm_list_inputs(&call->plan, before, 1, &listings[BEFORE], err));
    TRY(flm_list_inputs(&call->plan, after, 1, &listings[AFTER], err));
    if ((is_one || listings[BEFORE].bytes) && listings[AFTER].bytes)
        call->bytes_in_all = listings[BEFORE].bytes + listings[AFTER].bytes;
    if (needed)
        return read_selected_sides(call, listings, needed, diff, err);

    flame_tree *baseline = NULL;
    TRY(read_side(call, &listings[BEFORE], &baseline, err));
    flame_status status = read_side(call, &listings[AFTER], diff, err);
    if (status == FLAME_OK)
        status = flm_diff_in_place(baseline, diff, &call->plan.args, err);
    flm_explain_failure(&call->plan, *diff, status, err);
    flame_tree_free(baseline);
    return status;
}

flame_status flame_read_diff(const flame_context *ctx, const flame_source *before,
                             const flame_source *after, const char *format, flame_opts opts,
                             flame_tree **out, flame_error *err)
{
    read_call call = {.callbacks = PTHREAD_MUTEX_INITIALIZER};
    input_listing listings[SIDES] = {0};
    flame_tree *diff = NULL;
    flame_error cause = {0};
    flame_status status =
        out ? flm_read_plan(&call.plan, ctx, format, opts, &flm_diff_options, &cause)
            : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = read_sides(&call, before, after, listings, &diff, &cause);
    return flm_error_finish(err, finish(&call, listings, status, diff, out, &cause), &cause);
}
