/* The public calls that read. */
#include "front/read_many.h"
#include "ops/merge.h"

enum { BEFORE, AFTER, SIDES };

static flame_status warn_of_unused_options(const read_call *call, const flame_source *source,
                                           flame_error *err)
{
    for (flame_opts pair = call->plan.args.opts; pair && pair[0]; pair += 2) {
        bool is_used = pair[0][0] == '?' || flm_args_option(&call->plan.args, pair[0]);
        for (size_t i = 0; !is_used && i < call->readers_used.count; i++)
            is_used = flm_find_own_option(call->readers_used.items[i], pair[0]) != NULL;
        if (is_used)
            continue;
        flame_error warning;
        flm_error(&warning, FLAME_ERR_OPTION, "--%s does not apply to %s input", pair[0],
                  call->readers_used.items[0]->name);
        TRY(flm_warn_of(call, source, &warning, err));
    }
    return FLAME_OK;
}

static flame_status finish(read_call *call, input_listing listings[SIDES], flame_status status,
                           flame_tree *tree, flame_tree **out, flame_error *cause)
{
    if (status == FLAME_OK)
        status = warn_of_unused_options(
            call, &listings[listings[0].inputs.count ? 0 : 1].inputs.items[0].source, cause);
    flm_tree_keep_if_ok(status, &tree);
    if (out)
        *out = tree;
    for (size_t side = 0; side < SIDES; side++)
        flm_listing_free(call->plan.ctx, &listings[side]);
    VECTOR_FREE(call->plan.ctx, &call->readers_used);
    pthread_mutex_destroy(&call->callbacks);
    return status;
}

flame_status flame_read_many(const flame_context *ctx, const flame_source *sources, size_t count,
                             const char *format, flame_opts opts, flame_tree **out,
                             flame_error *err)
{
    read_call call = {.callbacks = PTHREAD_MUTEX_INITIALIZER};
    input_listing listings[SIDES] = {0};
    flame_tree *tree = NULL;
    flame_error cause = {0};
    flame_status status =
        out ? flm_read_plan(&call.plan, ctx, format, opts, NULL, &cause) : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = flm_list_inputs(ctx, sources, count, listings, &cause);
    call.bytes_in_all = listings->bytes;
    if (status == FLAME_OK)
        status = flm_read_many(&call, listings, call.plan.as_runs, &tree, &cause);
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
    return flm_read_many(call, side, side->has_folder, out, err);
}

/* Both sides of a selection may be of one source, which then has no listing as the before side. */
static flame_status read_selected_sides(read_call *call, const input_listing listings[SIDES],
                                        uint32_t needed, flame_tree **diff, flame_error *err)
{
    flame_tree *trees[SIDES] = {0};
    uint32_t keeps = call->plan.tree.keeps;
    call->plan.tree.keeps |= needed;
    flame_status status = FLAME_OK;
    for (size_t side = 0; status == FLAME_OK && side < SIDES; side++) {
        if (listings[side].inputs.count)
            status = read_side(call, &listings[side], &trees[side], err);
    }
    if (status == FLAME_OK)
        status = flm_tree_diff(trees[trees[BEFORE] ? BEFORE : AFTER], trees[AFTER],
                               &call->plan.args, keeps, diff, err);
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
        TRY(flm_list_inputs(call->plan.ctx, before, 1, &listings[BEFORE], err));
    TRY(flm_list_inputs(call->plan.ctx, after, 1, &listings[AFTER], err));
    if ((is_one || listings[BEFORE].bytes) && listings[AFTER].bytes)
        call->bytes_in_all = listings[BEFORE].bytes + listings[AFTER].bytes;
    if (needed)
        return read_selected_sides(call, listings, needed, diff, err);

    flame_tree *baseline = NULL;
    TRY(read_side(call, &listings[BEFORE], &baseline, err));
    flame_status status = read_side(call, &listings[AFTER], diff, err);
    if (status == FLAME_OK)
        status = flm_diff_in_place(baseline, diff, &call->plan.args, err);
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
