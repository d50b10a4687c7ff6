/* Merging the nodes whose frames differ in more than their names and marks. */
#include "tree/rebuild.h"
#include "view/build.h"
#include "view/places.h"

/* Groups the frames that have one mark, with `first` as scratch: a frame for each string. */
static void group_marked(const flame_tree *tree, char mark, flame_frame_id *first,
                         flame_frame_id *functions)
{
    memset(first, 0xFF, tree->strings.count * sizeof *first);
    for (flame_frame_id frame = 0; frame < tree->frame_count; frame++) {
        flame_frame_id *best = &first[tree->frames[frame].name];
        if (flm_frame_mark(tree, frame) == mark &&
            (*best == FLAME_NONE || flm_frame_compare(tree, frame, *best) < 0))
            *best = frame;
    }
    for (flame_frame_id frame = 0; frame < tree->frame_count; frame++) {
        if (flm_frame_mark(tree, frame) == mark)
            functions[frame] = first[tree->frames[frame].name];
    }
}

flame_status flm_group_by_name(const flame_tree *tree, bool by_place, flame_frame_id *functions)
{
    flame_frame_id *first = flm_alloc(flm_tree_ctx(tree), tree->strings.count, sizeof *first);
    if (!first)
        return FLAME_ERR_MEMORY;
    memset(functions, 0xFF, tree->frame_count * sizeof *functions);
    for (flame_frame_id frame = 0; frame < tree->frame_count; frame++) {
        if (functions[frame] == FLAME_NONE)
            group_marked(tree, flm_frame_mark(tree, frame), first, functions);
    }
    flm_free(flm_tree_ctx(tree), first, tree->strings.count, sizeof *first);
    return by_place ? flm_regroup_anonymous(tree, functions) : FLAME_OK;
}

typedef struct name_merge {
    flame_view *view;
    const flame_frame_id *functions;
} name_merge;

static flame_status place_by_name(void *user, flame_node_id node, flame_node_id parent_place,
                                  flame_node_id *place)
{
    const name_merge *job = user;
    flame_view *view = job->view;
    flame_frame_id frame = view->tree->nodes[node].frame;
    flame_node_id fresh = view->merged->node_count;
    *place = FLAME_ROOT;
    if (node != FLAME_ROOT)
        TRY(flm_tree_descend(view->merged, parent_place, job->functions[frame], place));

    flame_frame_id *shown = &view->merged_frames[*place];
    if (node == FLAME_ROOT || *place == fresh || flm_frame_compare(view->tree, frame, *shown) < 0)
        *shown = frame;
    return FLAME_OK;
}

/* The merged tree has no frames of its own: its nodes refer to those of the viewed tree. */
static flame_status merge(flame_view *view, const flame_frame_id *functions, bool in_time)
{
    const flame_tree *tree = view->tree;
    view->merged_frames = flm_alloc(flm_tree_ctx(tree), tree->node_count, sizeof(flame_frame_id));
    if (!view->merged_frames)
        return FLAME_ERR_MEMORY;
    TRY(flm_tree_new(flm_tree_ctx(tree), (tree_settings){.time_ordered = in_time}, &view->merged));

    flame_metric metric = {.name = "shown"};
    if (view->metric != FLAME_NONE)
        TRY(flm_tree_add_metric(view->merged, metric, &view->shape_metric));
    metric.flags = FLAME_METRIC_BASELINE;
    if (view->baseline != FLAME_NONE)
        TRY(flm_tree_add_metric(view->merged, metric, &view->shape_baseline));

    view->shape = view->merged;
    return flm_tree_rebuild(tree, view->merged, (uint32_t[]){view->metric, view->baseline},
                            place_by_name, &(name_merge){view, functions});
}

flame_status flm_view_merge_names(flame_view *view, const view_request *request)
{
    const flame_tree *tree = view->tree;
    view->shape_metric = view->metric == FLAME_NONE ? 0 : view->metric;
    view->shape_baseline = view->baseline;
    if (request->lossless)
        return FLAME_OK;

    flame_frame_id *functions = flm_alloc(flm_tree_ctx(tree), tree->frame_count, sizeof *functions);
    if (!functions)
        return FLAME_ERR_MEMORY;
    bool in_time = request->sort == SORT_TIME;
    bool distinct = true;
    flame_status status = flm_group_by_name(tree, request->by_place, functions);
    for (flame_frame_id frame = 0; status == FLAME_OK && frame < tree->frame_count; frame++)
        distinct &= functions[frame] == frame;
    if (status == FLAME_OK && (!distinct || in_time != tree->time_ordered))
        status = merge(view, functions, in_time);
    flm_free(flm_tree_ctx(tree), functions, tree->frame_count, sizeof *functions);
    return status;
}
