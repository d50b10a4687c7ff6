#include "view/groups.h"

#include "primitives/id_map.h"
#include "primitives/sort.h"

flame_frame_id flm_group_frame(const group_listing *listing, uint32_t group, uint32_t depth)
{
    const label_group *found = &listing->groups.items[group];
    while (found->depth > depth)
        found = &listing->groups.items[found->parent];
    return found->depth == depth ? found->frame : FLAME_NONE;
}

static int compare_groups(const void *user, uint32_t a, uint32_t b)
{
    const group_listing *listing = user;
    for (uint32_t depth = 1; depth <= listing->depth; depth++) {
        flame_frame_id ours = flm_group_frame(listing, a, depth);
        flame_frame_id theirs = flm_group_frame(listing, b, depth);
        if (ours == theirs)
            continue;
        if (ours == FLAME_NONE || theirs == FLAME_NONE)
            return ours == FLAME_NONE ? -1 : 1;
        return flm_frame_compare(listing->tree, ours, theirs);
    }
    return 0;
}

static flame_status enter(group_listing *listing, id_map *known, flame_frame_id frame,
                          uint32_t *group)
{
    const flame_context *ctx = flm_tree_ctx(listing->tree);
    label_group inner = {*group, listing->groups.items[*group].depth + 1, frame, false};
    if (inner.depth > DEEPEST_GROUP || flm_frame(listing->tree, frame).kind != FLAME_KIND_LABEL)
        return FLAME_OK;
    uint64_t key = (uint64_t)*group << 32 | frame;
    *group = flm_map_get(known, key);
    if (*group != FLAME_NONE)
        return FLAME_OK;
    *group = (uint32_t)listing->groups.count;
    TRY(flm_map_put(ctx, known, key, *group));
    return VECTOR_PUSH(ctx, &listing->groups, inner);
}

static flame_status note_weight(group_listing *listing, flame_node_id node, uint32_t id)
{
    const flame_tree *tree = listing->tree;
    label_group *group = &listing->groups.items[id];
    if (group->has_weight)
        return FLAME_OK;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        group->has_weight |= flm_tree_self(tree, node, metric) != 0;
    if (!group->has_weight)
        return FLAME_OK;
    listing->depth = (uint32_t)flm_max_size(listing->depth, group->depth);
    return VECTOR_PUSH(flm_tree_ctx(tree), &listing->listed, id);
}

static flame_status assign_groups(group_listing *listing, id_map *known)
{
    const flame_tree *tree = listing->tree;
    TRY(VECTOR_PUSH(flm_tree_ctx(tree), &listing->groups, (label_group){.frame = FLAME_NONE}));
    TRY(VECTOR_RESERVE(flm_tree_ctx(tree), &listing->group_of, tree->node_count));
    for (flame_node_id node = 0; node < tree->node_count; node++) {
        uint32_t group = node ? listing->group_of.items[tree->nodes[node].parent] : 0;
        if (node)
            TRY(enter(listing, known, tree->nodes[node].frame, &group));
        listing->group_of.items[node] = group;
        TRY(note_weight(listing, node, group));
    }
    return FLAME_OK;
}

flame_status flm_list_groups(const flame_tree *tree, group_listing *out)
{
    id_map known = {0};
    *out = (group_listing){.tree = tree};
    flame_status status = assign_groups(out, &known);
    flm_map_free(flm_tree_ctx(tree), &known);
    TRY(status);
    return flm_sort_ids(flm_tree_ctx(tree), out->listed.items, out->listed.count, compare_groups,
                        out);
}

void flm_group_listing_free(group_listing *listing)
{
    if (!listing->tree)
        return;
    VECTOR_FREE(flm_tree_ctx(listing->tree), &listing->groups);
    VECTOR_FREE(flm_tree_ctx(listing->tree), &listing->group_of);
    VECTOR_FREE(flm_tree_ctx(listing->tree), &listing->listed);
}
