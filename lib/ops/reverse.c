/* The transforms that turn stacks over: reverse and callers. */
#include "ops/reverse.h"

#include "api/error.h"
#include "ops/reshape.h"
#include "primitives/sort.h"
#include "view/stacks.h"
#include "view/view.h"

#include <inttypes.h>

/* Reversed stacks may share nothing, so the result can be the square of the tree's size. */
#define REVERSE_OPTIONS                                                                            \
    INT_OPTION("max-reversed", "250000000", "1..", "Most frames, over all stacks, to reverse")

static const flame_option reverse_options[] = {REVERSE_OPTIONS};

/* The self weight of `node` between two of its children; FLAME_NONE is its own start or end. */
typedef struct stretch {
    flame_node_id node, from, to;
} stretch;

static flame_status descend_reversed(frame_map *map, flame_node_id node, flame_node_id *place)
{
    *place = FLAME_ROOT;
    for (; node != FLAME_ROOT; node = map->src->nodes[node].parent) {
        flame_frame_id frame = FLAME_NONE;
        TRY(flm_frame_map_get(map, map->src->nodes[node].frame, &frame));
        TRY(flm_tree_descend(map->dst, *place, frame, place));
    }
    return FLAME_OK;
}

static flame_status add_reversed(frame_map *map, stretch part)
{
    flame_node_id place = FLAME_NONE;
    for (uint32_t metric = 0; metric < map->src->metric_count; metric++) {
        const int64_t *before = map->src->metrics[metric].self_before;
        int64_t weight =
            part.to == FLAME_NONE ? flm_tree_self(map->src, part.node, metric) : before[part.to];
        if (part.from != FLAME_NONE && __builtin_sub_overflow(weight, before[part.from], &weight))
            return FLAME_ERR_OVERFLOW;
        if (weight == 0)
            continue;
        if (place == FLAME_NONE)
            TRY(descend_reversed(map, part.node, &place));
        TRY(flm_tree_add(map->dst, place, metric, weight));
    }
    return FLAME_OK;
}

static flame_status add_in_time_order(frame_map *map, const flame_view *view)
{
    const tree_node *nodes = map->src->nodes;
    for (size_t row = 1; row <= view->count; row++) {
        flame_node_id next = row < view->count ? flm_view_node(view, row) : FLAME_NONE;
        flame_node_id caller = next == FLAME_NONE ? FLAME_NONE : nodes[next].parent;
        stretch part = {flm_view_node(view, row - 1), FLAME_NONE, FLAME_NONE};
        for (; part.node != caller; part = (stretch){nodes[part.node].parent, part.node, part.to})
            TRY(add_reversed(map, part));
        if (next != FLAME_NONE)
            TRY(add_reversed(map, (stretch){caller, part.from, next}));
    }
    return FLAME_OK;
}

static int compare_self(const void *user, uint32_t a, uint32_t b)
{
    const tree_node *nodes = user;
    return COMPARE(flm_magnitude(nodes[b].self), flm_magnitude(nodes[a].self));
}

/* Under a budget the first stacks get the room, so ids must not decide which those are. */
static flame_status add_heaviest_first(frame_map *map, const flame_view *view)
{
    const flame_context *ctx = flm_tree_ctx(map->src);
    flame_node_id *order = flm_alloc(ctx, view->count, sizeof *order);
    if (!order)
        return FLAME_ERR_MEMORY;
    for (size_t row = 0; row < view->count; row++)
        order[row] = flm_view_node(view, row);
    flame_status status = flm_sort_ids(ctx, order, view->count, compare_self, map->src->nodes);
    for (size_t i = 0; status == FLAME_OK && i < view->count; i++)
        status = add_reversed(map, (stretch){order[i], FLAME_NONE, FLAME_NONE});
    flm_free(ctx, order, view->count, sizeof *order);
    return status;
}

static flame_status add_all(frame_map *map)
{
    if (!map->dst->time_ordered && map->dst->budget == 0) {
        for (flame_node_id node = 0; node < map->src->node_count; node++)
            TRY(add_reversed(map, (stretch){node, FLAME_NONE, FLAME_NONE}));
        return FLAME_OK;
    }
    flame_view *view = NULL;
    TRY(flm_view_new(map->src, (view_request){.lossless = true}, &view, NULL));
    flame_status status =
        map->dst->time_ordered ? add_in_time_order(map, view) : add_heaviest_first(map, view);
    flame_view_free(view);
    return status;
}

/* In time order, one call is reversed into several, so each sample has to find its own. */
static flame_status replay_samples(frame_map *map, const uint32_t *order,
                                   const flame_labels_id *sets, int64_t *scratch)
{
    const flame_tree *tree = map->src;
    flame_node_id place;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        TRY(flm_tree_remainders(tree, metric, scratch));
        for (flame_node_id node = 0; node < tree->node_count; node++) {
            if (scratch[node] == 0)
                continue;
            TRY(descend_reversed(map, node, &place));
            TRY(flm_tree_add(map->dst, place, metric, scratch[node]));
        }
    }
    for (uint32_t i = 0; i < flm_sample_count(tree); i++) {
        sample_context context = flm_sample_context(tree, order[i]);
        context.labels = sets[context.labels];
        flm_sample_values(tree, order[i], scratch);
        TRY(descend_reversed(map, flm_sample_node(tree, order[i]), &place));
        TRY(flm_tree_add_sample(map->dst, place, context, 0, scratch, tree->metric_count));
    }
    return FLAME_OK;
}

static flame_status add_timed_samples(frame_map *map)
{
    const flame_tree *tree = map->src;
    const flame_context *ctx = flm_tree_ctx(tree);
    size_t room = flm_max_size(tree->node_count, tree->metric_count);
    int64_t *scratch = flm_alloc(ctx, room, sizeof *scratch);
    uint32_t *order = flm_samples_by_time(tree);
    flame_labels_id *sets = NULL;
    flame_status status =
        scratch && order ? flm_carry_label_sets(tree, map->dst, NULL, &sets) : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = replay_samples(map, order, sets, scratch);
    flm_free(ctx, sets, flm_label_set_count(tree), sizeof *sets);
    flm_free(ctx, order, flm_sample_count(tree), sizeof *order);
    flm_free(ctx, scratch, room, sizeof *scratch);
    return status;
}

static flame_status add_with_samples(frame_map *map)
{
    const flame_tree *tree = map->src;
    if (tree->time_ordered)
        return add_timed_samples(map);
    TRY(add_all(map));
    flame_node_id *places = flm_alloc(flm_tree_ctx(tree), tree->node_count, sizeof *places);
    if (!places)
        return FLAME_ERR_MEMORY;
    memset(places, 0xFF, tree->node_count * sizeof *places);
    flame_status status = FLAME_OK;
    for (uint32_t sample = 0; status == FLAME_OK && sample < flm_sample_count(tree); sample++) {
        flame_node_id node = flm_sample_node(tree, sample);
        if (places[node] == FLAME_NONE)
            status = descend_reversed(map, node, &places[node]);
    }
    if (status == FLAME_OK)
        status = flm_carry_samples(tree, map->dst, places);
    flm_free(flm_tree_ctx(tree), places, tree->node_count, sizeof *places);
    return status;
}

static flame_status reverse(void *user, const flame_args *args, const flame_tree *tree,
                            flame_tree *into, flame_error *err)
{
    (void)user;
    stack_census census;
    TRY(flm_count_stacks(tree, &census));
    if (census.frames > (uint64_t)flame_args_int(args, "max-reversed"))
        return flm_error(err, FLAME_ERR_LIMIT,
                         "the stacks have %" PRIu64 " frames in all, more than `max-reversed` "
                         "allows; raise it, or use `limit-depth` or `prune` first",
                         census.frames);

    frame_map map;
    flame_status status = flm_frame_map_init(&map, tree, into);
    if (status == FLAME_OK)
        status = into->samples && flm_sample_count(tree) ? add_with_samples(&map) : add_all(&map);
    flm_frame_map_free(&map);
    return status;
}

const flame_plugin flm_transform_reverse = {
    PLUGIN(FLAME_TRANSFORM, "reverse", "Turn stacks over, so that they merge from their leaves"),
    WITH_OPTIONS(reverse_options),
    .transform = reverse,
};

flame_status flm_tree_reversed(const flame_tree *tree, flame_tree **out)
{
    flame_args defaults = {.opts = NULL, .tables = {&flm_transform_reverse}};
    *out = NULL;
    flame_tree *reversed = NULL;
    TRY(flm_tree_new_like(
        tree, (tree_settings){.time_ordered = tree->time_ordered, .budget = tree->budget},
        &reversed));
    flame_status status = reverse(NULL, &defaults, tree, reversed, NULL);
    if (status == FLAME_OK)
        *out = reversed;
    else
        flame_tree_free(reversed);
    return status;
}

/* Ends each stack at its first match, so that a recursive function counts once. */
static flame_status decide_callers(const void *matches, const flame_tree *tree, uint8_t *fates)
{
    TRY(flm_decide_focus(matches, tree, fates));
    for (flame_node_id id = tree->node_count - 1; id > FLAME_ROOT; id--) {
        if (fates[tree->nodes[id].parent] == FATE_KEEP)
            fates[id] = FATE_SPLICE;
    }
    return FLAME_OK;
}

static flame_status callers(void *user, const flame_args *args, const flame_tree *tree,
                            flame_tree *into, flame_error *err)
{
    flame_tree *cut = NULL;
    TRY(flm_tree_new_like(
        tree, (tree_settings){.time_ordered = tree->time_ordered, .keeps = tree->keeps}, &cut));
    flame_status status = flm_reshape_matches(args, "callers", tree, cut, decide_callers, err);
    if (status == FLAME_OK)
        status = reverse(user, args, cut, into, err);
    flame_tree_free(cut);
    return status;
}

static const flame_option callers_options[] = {MATCH_OPTIONS, REVERSE_OPTIONS};

const flame_plugin flm_transform_callers = {
    PLUGIN(FLAME_TRANSFORM, "callers", "Root stacks at a matching frame, followed by its callers"),
    WITH_OPTIONS(callers_options),
    .transform = callers,
    .prepare = flm_prepare_match,
};
