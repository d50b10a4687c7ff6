/* Views: their options, and their public calls. */
#include "api/error.h"
#include "api/sized.h"
#include "view/build.h"

#include <math.h>

static const flame_option options[] = {
    METRIC_OPTION,
    SORT_OPTION,
    REAL_OPTION("min-share", "0", "0..100", "Leave out frames under this percentage of the whole"),
    NORMALIZE_OPTION,
    WIDTH_FROM_OPTION,
};

flame_status flm_prepare_sort(void *user, const flame_context *ctx, const flame_args *args,
                              uint64_t *needs, flame_error *err)
{
    (void)user, (void)ctx, (void)err;
    flame_str sort = flm_str(flm_args_text(args, "sort"));
    *needs |= flm_str_is(sort, "time") ? FLAME_NEEDS_TIME_ORDER : 0;
    return FLAME_OK;
}

const flame_plugin flm_view_options = {
    PLUGIN(FLAME_CORE, "view", "Laying a tree out"),
    WITH_OPTIONS(options),
    .prepare = flm_prepare_sort,
};

view_request flm_view_request(const flame_args *args)
{
    return (view_request){
        .metric = flm_args_text(args, "metric"),
        .sort = (view_sort)flame_args_int(args, "sort"),
        .width_from = (view_width)flame_args_int(args, "width-from"),
        .min_share = flame_args_real(args, "min-share") / 100,
        .normalize = flm_args_bool(args, "normalize"),
        .may_normalize = !flm_args_given(args, "normalize"),
    };
}

bool flm_normalizes(const flame_tree *tree, view_request request)
{
    return request.normalize ||
           (request.may_normalize &&
            flm_str_is(flm_str(flm_tree_get_meta(tree, COMPARE_BY_KEY)), "share"));
}

double flm_base_scale(const flame_tree *tree, uint32_t metric, bool normalize)
{
    uint32_t baseline = flm_tree_baseline(tree, metric);
    if (baseline == FLAME_NONE)
        return 1;
    int64_t before = tree->metrics[baseline].total;
    int64_t after = tree->metrics[metric].total;
    if (normalize && before > 0 && after > 0)
        return (double)after / (double)before;
    uint32_t runs_before = flm_tree_run_count(tree, metric, FLAME_METRIC_BASELINE);
    uint32_t runs_after = flm_tree_run_count(tree, metric, 0);
    return (double)(runs_after ? runs_after : 1) / (runs_before ? runs_before : 1);
}

decimal flm_comparable_before(const flame_view *view, int64_t before)
{
    enum { MORE_DECIMALS = 2 };
    decimal scaled = {.value = before, .decimals = view->tree->metrics[view->baseline].decimals};
    double value = (double)before * view->base_scale;
    for (int i = 0; i < MORE_DECIMALS && scaled.decimals < FLAME_MAX_DECIMALS && fabs(value) < 1e12;
         i++) {
        value *= 10;
        scaled.decimals++;
    }
    if (view->base_scale == 1 || fabs(value) >= 0x1p63)
        return (decimal){.value = before, .decimals = view->tree->metrics[view->baseline].decimals};
    scaled.value = llround(value);
    return scaled;
}

static flame_status build(flame_view *view, view_request request, flame_error *err)
{
    const flame_tree *tree = view->tree;
    if (request.sort == SORT_TIME && !tree->time_ordered)
        return flm_error(err, FLAME_ERR_OPTION,
                         "this profile is not in time order; read it with `order=time`");
    if (request.sort == SORT_AUTO || (request.lossless && tree->time_ordered))
        request.sort = tree->time_ordered ? SORT_TIME : SORT_NAME;

    TRY(flm_tree_choose_metric(tree, request.metric, &view->metric, err));
    view->baseline = flm_tree_baseline(tree, view->metric);
    view->base_scale = request.base_scale != 0
                           ? request.base_scale
                           : flm_base_scale(tree, view->metric, flm_normalizes(tree, request));
    TRY(flm_view_merge_names(view, &request));
    TRY(flm_view_sum(view, &request));
    return flm_view_lay_out(view, &request);
}

flame_status flm_view_new(const flame_tree *tree, view_request request, flame_view **out,
                          flame_error *err)
{
    *out = flm_alloc(flm_tree_ctx(tree), 1, sizeof **out);
    if (!*out)
        return FLAME_ERR_MEMORY;
    **out = (flame_view){.tree = tree, .shape = tree};
    flame_status status = build(*out, request, err);
    if (status != FLAME_OK) {
        flame_view_free(*out);
        *out = NULL;
    }
    return status;
}

flame_status flame_args_view(const flame_args *args, const flame_tree *tree, flame_view **out,
                             flame_error *err)
{
    if (out)
        *out = NULL;
    if (!args || !tree || !out)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_error cause = {0};
    return flm_error_finish(err, flm_view_new(tree, flm_view_request(args), out, &cause), &cause);
}

flame_status flame_view_new(const flame_tree *tree, flame_opts opts, flame_view **out,
                            flame_error *err)
{
    if (out)
        *out = NULL;
    flame_args args = {.opts = opts, .tables = {&flm_view_options}};
    TRY(flm_args_check(&args, err));
    return flame_args_view(&args, tree, out, err);
}

flame_status flm_view_list_frames(flame_view *view)
{
    view->row_frames = flm_alloc(flm_tree_ctx(view->tree), view->count, sizeof *view->row_frames);
    if (!view->row_frames)
        return FLAME_ERR_MEMORY;
    for (size_t index = 0; index < view->count; index++)
        view->row_frames[index] = flm_view_row(view, index).frame;
    return FLAME_OK;
}

void flame_view_free(flame_view *view)
{
    if (!view)
        return;
    const flame_context *ctx = flm_tree_ctx(view->tree);
    size_t nodes = view->shape->node_count;
    if (view->widths != view->totals)
        flm_free(ctx, view->widths, nodes, sizeof(int64_t));
    flm_free(ctx, view->base_totals, nodes, sizeof(int64_t));
    flm_free(ctx, view->totals, nodes, sizeof(int64_t));
    flm_free(ctx, view->row_frames, view->count, sizeof *view->row_frames);
    flm_free(ctx, view->entries, view->count, sizeof(view_entry));
    flm_free(ctx, view->merged_frames, view->tree->node_count, sizeof(flame_frame_id));
    flame_tree_free(view->merged);
    flm_free(ctx, view, 1, sizeof *view);
}

size_t flame_view_count(const flame_view *view)
{
    return view ? view->count : 0;
}

uint32_t flame_view_metric(const flame_view *view)
{
    return view ? view->metric : FLAME_NONE;
}

flame_status flame_view_rows(const flame_view *view, size_t first, size_t count, flame_row *out)
{
    if (!view || (!out && count) || first > view->count || count > view->count - first)
        return FLAME_ERR_ARGUMENT;
    size_t stride = count ? out->size : 0;
    for (size_t i = 0; i < count; i++) {
        flame_row row = flm_view_row(view, first + i);
        TRY(flm_sized_write((char *)out + i * stride, stride, &row, sizeof row));
    }
    return FLAME_OK;
}
