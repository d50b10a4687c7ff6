/* The transforms that take frames out of stacks and keep all weight. */
#include "ops/reshape.h"
#include "view/stacks.h"
#include "view/view.h"

static flame_status decide_hide(const void *user, const flame_tree *tree, uint8_t *fates)
{
    const bool *matches = user;
    for (flame_node_id id = 1; id < tree->node_count; id++) {
        if (matches[tree->nodes[id].frame])
            fates[id] = FATE_SPLICE;
    }
    return FLAME_OK;
}

static flame_status hide(void *user, const flame_args *args, const flame_tree *tree,
                         flame_tree *into, flame_error *err)
{
    (void)user;
    return flm_reshape_matches(args, "hide", tree, into, decide_hide, err);
}

const flame_plugin flm_transform_hide = {
    PLUGIN(FLAME_TRANSFORM, "hide", "Take matching frames out, giving their weight to callers"),
    WITH_OPTIONS(flm_match_options),
    .transform = hide,
    .prepare = flm_prepare_match,
};

static flame_status decide_ungroup(const void *user, const flame_tree *tree, uint8_t *fates)
{
    (void)user;
    for (flame_node_id id = 1; id < tree->node_count; id++) {
        if (flm_kind_is_group(tree->frames[tree->nodes[id].frame].kind))
            fates[id] = FATE_SPLICE;
    }
    return FLAME_OK;
}

static flame_status ungroup(void *user, const flame_args *args, const flame_tree *tree,
                            flame_tree *into, flame_error *err)
{
    (void)user, (void)args, (void)err;
    return flm_reshape(tree, into, decide_ungroup, NULL);
}

const flame_plugin flm_transform_ungroup = {
    PLUGIN(FLAME_TRANSFORM, "ungroup", "Take out the frames of processes, threads and labels"),
    .transform = ungroup,
};

static flame_status decide_recursion(const void *user, const flame_tree *tree, uint8_t *fates)
{
    (void)user;
    const flame_context *ctx = flm_tree_ctx(tree);
    flame_frame_id *functions = flm_alloc(ctx, tree->frame_count, sizeof *functions);
    flame_status status = functions ? flm_group_by_name(tree, true, functions) : FLAME_ERR_MEMORY;
    for (flame_node_id id = 1; status == FLAME_OK && id < tree->node_count; id++) {
        const tree_node *node = &tree->nodes[id];
        if (node->parent == FLAME_ROOT)
            continue;
        /* A process is often named after a function, but does not call it. */
        flame_frame_id caller = tree->nodes[node->parent].frame;
        if (functions[node->frame] == functions[caller] &&
            !flm_kind_is_group(tree->frames[caller].kind))
            fates[id] = FATE_SPLICE;
    }
    flm_free(ctx, functions, tree->frame_count, sizeof *functions);
    return status;
}

static flame_status fold_recursion(void *user, const flame_args *args, const flame_tree *tree,
                                   flame_tree *into, flame_error *err)
{
    (void)user, (void)args, (void)err;
    return flm_reshape(tree, into, decide_recursion, NULL);
}

const flame_plugin flm_transform_fold_recursion = {
    PLUGIN(FLAME_TRANSFORM, "fold-recursion", "Make one frame of a function that calls itself"),
    .transform = fold_recursion,
};

static flame_status decide_depth(const void *user, const flame_tree *tree, uint8_t *fates)
{
    int64_t limit = *(const int64_t *)user;
    uint32_t *depths = flm_node_depths(tree);
    if (!depths)
        return FLAME_ERR_MEMORY;
    for (flame_node_id id = 1; id < tree->node_count; id++) {
        if (depths[id] > limit)
            fates[id] = FATE_SPLICE;
    }
    flm_free_node_depths(tree, depths);
    return FLAME_OK;
}

static flame_status limit_depth(void *user, const flame_args *args, const flame_tree *tree,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)err;
    int64_t limit = flame_args_int(args, "depth");
    return flm_reshape(tree, into, decide_depth, &limit);
}

static const flame_option depth_options[] = {
    OPTION(INT, "depth", NULL, "1..", FLAME_OPTION_REQUIRED, "Frames to keep of each stack"),
};

const flame_plugin flm_transform_limit_depth = {
    PLUGIN(FLAME_TRANSFORM, "limit-depth", "Cut stacks off at a depth, keeping their weight"),
    WITH_OPTIONS(depth_options),
    .transform = limit_depth,
};
