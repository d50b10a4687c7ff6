/* The transforms that choose stacks: focus, exclude and base. */
#include "ops/reshape.h"

/* Gives `inside` to the nodes at or below a match, and `outside` to the rest. */
static void divide(const bool *matches, const flame_tree *tree, uint8_t *fates, uint8_t inside,
                   uint8_t outside)
{
    fates[FLAME_ROOT] = outside;
    for (flame_node_id id = 1; id < tree->node_count; id++) {
        const tree_node *node = &tree->nodes[id];
        fates[id] = matches[node->frame] || fates[node->parent] == inside ? inside : outside;
    }
}

flame_status flm_decide_focus(const void *matches, const flame_tree *tree, uint8_t *fates)
{
    divide(matches, tree, fates, FATE_KEEP, FATE_DROP);
    for (flame_node_id id = tree->node_count - 1; id > FLAME_ROOT; id--) {
        flame_node_id parent = tree->nodes[id].parent;
        if (fates[id] != FATE_DROP && fates[parent] == FATE_DROP)
            fates[parent] = FATE_PATH;
    }
    return FLAME_OK;
}

static flame_status focus(void *user, const flame_args *args, const flame_tree *tree,
                          flame_tree *into, flame_error *err)
{
    (void)user;
    return flm_reshape_matches(args, "focus", tree, into, flm_decide_focus, err);
}

const flame_plugin flm_transform_focus = {
    PLUGIN(FLAME_TRANSFORM, "focus", "Keep only the stacks that have a matching frame"),
    WITH_OPTIONS(flm_match_options),
    .transform = focus,
    .prepare = flm_prepare_match,
};

static flame_status decide_exclude(const void *matches, const flame_tree *tree, uint8_t *fates)
{
    divide(matches, tree, fates, FATE_DROP, FATE_KEEP);
    return FLAME_OK;
}

static flame_status exclude(void *user, const flame_args *args, const flame_tree *tree,
                            flame_tree *into, flame_error *err)
{
    (void)user;
    return flm_reshape_matches(args, "exclude", tree, into, decide_exclude, err);
}

const flame_plugin flm_transform_exclude = {
    PLUGIN(FLAME_TRANSFORM, "exclude", "Drop the stacks that have a matching frame"),
    WITH_OPTIONS(flm_match_options),
    .transform = exclude,
    .prepare = flm_prepare_match,
};

static flame_status decide_base(const void *matches, const flame_tree *tree, uint8_t *fates)
{
    divide(matches, tree, fates, FATE_KEEP, FATE_DROP);
    return FLAME_OK;
}

static flame_status base(void *user, const flame_args *args, const flame_tree *tree,
                         flame_tree *into, flame_error *err)
{
    (void)user;
    return flm_reshape_matches(args, "base", tree, into, decide_base, err);
}

const flame_plugin flm_transform_base = {
    PLUGIN(FLAME_TRANSFORM, "base", "Start stacks at their first matching frame; drop the others"),
    WITH_OPTIONS(flm_match_options),
    .transform = base,
    .prepare = flm_prepare_match,
};
