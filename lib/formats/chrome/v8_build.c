#include "common/sort.h"
#include "formats/chrome/v8.h"
#include "reading/weights.h"

enum { MICROSECOND_DECIMALS = 6, ARRAYS = 6 };

typedef struct v8_builder {
    const json_parser *json;
    v8_profile *profile;
    flame_tree *tree;
    flame_node_id base;
    uint32_t count;
    uint32_t samples_metric, time_metric;

    /* One entry for each node. */
    uint32_t *by_id;       /* indexes, in the order of ids */
    uint32_t *ids;         /* their ids */
    uint32_t *depths;      /* from 1; 0 until known */
    uint32_t *trail;       /* a way from a node towards the root */
    uint32_t *open;        /* in time order: the last sample's stack */
    flame_node_id *places; /* in the tree; FLAME_NONE until it is there */
    uint32_t open_depth;
} v8_builder;

static int compare_by_id(const void *user, uint32_t a, uint32_t b)
{
    const v8_node *nodes = user;
    return COMPARE(nodes[a].id, nodes[b].id);
}

static flame_status fail_node(const v8_builder *builder, uint32_t index, const char *problem)
{
    const v8_node *node = &builder->profile->nodes.items[index];
    return flm_json_fail_at(builder->json, node->place, FLAME_ERR_FORMAT, "node %u %s", node->id,
                            problem);
}

static flame_status index_nodes(v8_builder *builder)
{
    const v8_node *nodes = builder->profile->nodes.items;
    for (uint32_t i = 0; i < builder->count; i++) {
        builder->by_id[i] = i;
        builder->places[i] = FLAME_NONE;
    }
    TRY(flm_sort_ids(builder->json->in->ctx, builder->by_id, builder->count, compare_by_id, nodes));
    for (uint32_t i = 0; i < builder->count; i++) {
        builder->ids[i] = nodes[builder->by_id[i]].id;
        if (i && builder->ids[i] == builder->ids[i - 1] && builder->ids[i] != FLAME_NONE)
            return fail_node(builder, builder->by_id[i], "is defined twice");
    }
    return FLAME_OK;
}

/* The index of the node that has `id`, or FLAME_NONE. */
static uint32_t find_node(const v8_builder *builder, uint32_t id)
{
    /* V8 numbers its nodes from 1 without gaps, so the first try usually hits. */
    uint32_t low = 0, high = builder->count;
    for (uint32_t at = id - 1 < high ? id - 1 : 0; low < high; at = low + (high - low) / 2) {
        if (builder->ids[at] == id)
            return builder->by_id[at];
        if (builder->ids[at] < id)
            low = at + 1;
        else
            high = at;
    }
    return FLAME_NONE;
}

static flame_status link_nodes(const v8_builder *builder)
{
    v8_node *nodes = builder->profile->nodes.items;
    for (size_t i = 0; i < builder->profile->links.count; i++) {
        v8_link link = builder->profile->links.items[i];
        uint32_t other = find_node(builder, link.other_id);
        if (other == FLAME_NONE)
            return flm_json_fail_at(builder->json, nodes[link.node].place, FLAME_ERR_FORMAT,
                                    "node %u refers to node %u, which is not defined",
                                    nodes[link.node].id, link.other_id);
        uint32_t child = link.other_is_parent ? link.node : other;
        uint32_t parent = link.other_is_parent ? other : link.node;
        if (nodes[child].parent != FLAME_NONE && nodes[child].parent != parent)
            return fail_node(builder, child, "has two parents, or is part of a cycle");
        nodes[child].parent = parent;
    }
    return FLAME_OK;
}

static flame_status measure_depths(const v8_builder *builder)
{
    const v8_node *nodes = builder->profile->nodes.items;
    for (uint32_t i = 0; i < builder->count; i++) {
        uint32_t len = 0, at = i;
        for (; at != FLAME_NONE && builder->depths[at] == 0; at = nodes[at].parent) {
            if (len == builder->count)
                return fail_node(builder, at, "is part of a cycle");
            builder->trail[len++] = at;
        }
        uint32_t depth = at == FLAME_NONE ? 0 : builder->depths[at];
        while (len)
            builder->depths[builder->trail[--len]] = ++depth;
        TRY(flm_input_check_depth(builder->json->in, depth - 1));
    }
    return FLAME_OK;
}

static flame_status fail_times(const v8_builder *builder)
{
    return flm_json_fail_at(builder->json, builder->profile->samples_place, FLAME_ERR_OVERFLOW,
                            "the times of the samples do not fit in 64 bits");
}

/* Turns the times into how long each sample lasted: until the next one, or the profile's end. */
static flame_status find_durations(const v8_builder *builder)
{
    v8_profile *profile = builder->profile;
    int64_t *times = profile->times.items;
    uint32_t decimals = profile->is_nested ? MICROSECOND_DECIMALS : 0;
    int64_t now = 0, end = 0;
    bool fits = flm_decimal_rescale(profile->start, decimals, &now) &&
                flm_decimal_rescale(profile->end, decimals, &end);

    /* The clock is held while it would run backwards, so a negative delta adds no time. */
    int64_t latest = 0;
    for (size_t i = 0; fits && i <= profile->times.count; i++) {
        if (i == profile->times.count)
            now = profile->end.value ? end : latest;
        else
            fits = !__builtin_add_overflow(profile->has_timestamps ? 0 : now, times[i], &now);
        int64_t next = i == 0 || now > latest ? now : latest;
        if (i && __builtin_sub_overflow(next, latest, &times[i - 1]))
            fits = false;
        latest = next;
    }
    if (!fits)
        return fail_times(builder);
    if (profile->times.count >= profile->samples.count)
        return FLAME_OK;
    return flm_input_warn_at(builder->json->in, profile->samples_place,
                             "only %zu of %zu samples have a time", profile->times.count,
                             profile->samples.count);
}

static bool is_placed(const v8_builder *builder, uint32_t index)
{
    if (!builder->tree->time_ordered)
        return builder->places[index] != FLAME_NONE;
    uint32_t depth = builder->depths[index];
    return depth <= builder->open_depth && builder->open[depth - 1] == index;
}

static flame_status start_call(const v8_builder *builder, uint32_t index)
{
    flame_tree *tree = builder->tree;
    const v8_node *node = &builder->profile->nodes.items[index];
    tree_frame frame = node->frame;
    bool is_top = node->parent == FLAME_NONE;
    builder->open[builder->depths[index] - 1] = index;
    builder->places[index] = builder->base;
    if (is_top &&
        (frame.name == FLAME_NONE || flm_str_is(flm_tree_string(tree, frame.name), "(root)")))
        return FLAME_OK;

    flame_frame_id id;
    if (frame.name == EMPTY_STRING)
        TRY(flm_tree_intern_string(tree, STR("(anonymous)"), &frame.name));
    TRY(flm_tree_intern_parts(tree, &frame, &id));
    return flm_tree_start_call(tree, is_top ? builder->base : builder->places[node->parent], id,
                               &builder->places[index]);
}

static flame_status add_stack(v8_builder *builder, uint32_t index, int64_t samples, int64_t time)
{
    const v8_node *nodes = builder->profile->nodes.items;
    uint32_t len = 0;
    for (uint32_t at = index; at != FLAME_NONE && !is_placed(builder, at); at = nodes[at].parent)
        builder->trail[len++] = at;
    while (len)
        TRY(start_call(builder, builder->trail[--len]));
    builder->open_depth = builder->depths[index];

    flame_input *in = builder->json->in;
    flame_node_id place = builder->places[index];
    TRY(flm_add_weight(in, builder->tree, place, builder->samples_metric,
                       (decimal){.value = samples}));
    if (time == 0)
        return FLAME_OK;
    return flm_add_weight(in, builder->tree, place, builder->time_metric, (decimal){.value = time});
}

/* Turns the ids of the samples into indexes. */
static flame_status find_sampled_nodes(const v8_builder *builder)
{
    v8_profile *profile = builder->profile;
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint32_t index = find_node(builder, profile->samples.items[i]);
        if (index == FLAME_NONE)
            return flm_json_fail_at(builder->json, profile->samples_place, FLAME_ERR_FORMAT,
                                    "sample %zu refers to node %u, which is not defined", i + 1,
                                    profile->samples.items[i]);
        profile->samples.items[i] = index;
    }
    return FLAME_OK;
}

static int64_t duration_of(const v8_profile *profile, size_t sample)
{
    return sample < profile->times.count ? profile->times.items[sample] : 0;
}

static flame_status add_in_turn(v8_builder *builder)
{
    const v8_profile *profile = builder->profile;
    for (size_t i = 0; i < profile->samples.count; i++)
        TRY(add_stack(builder, profile->samples.items[i], 1, duration_of(profile, i)));
    return FLAME_OK;
}

/* Summing first visits the tree once for each node, and not at random for each sample. */
static flame_status add_summed(v8_builder *builder)
{
    const v8_profile *profile = builder->profile;
    struct {
        int64_t samples, time;
    } *sums = flm_alloc_zeroed(builder->json->in->ctx, builder->count, sizeof *sums);
    if (!sums)
        return FLAME_ERR_MEMORY;
    bool overflows = false;
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint32_t index = profile->samples.items[i];
        sums[index].samples++;
        overflows |=
            __builtin_add_overflow(sums[index].time, duration_of(profile, i), &sums[index].time);
    }
    flame_status status = overflows ? fail_times(builder) : FLAME_OK;
    for (uint32_t index = 0; status == FLAME_OK && index < builder->count; index++) {
        if (sums[index].samples)
            status = add_stack(builder, index, sums[index].samples, sums[index].time);
    }
    flm_free(builder->json->in->ctx, sums, builder->count, sizeof *sums);
    return status;
}

static flame_status add_samples(v8_builder *builder)
{
    if (builder->profile->times.count) {
        flame_metric time = {.name = "time", .unit = "microseconds"};
        TRY(flm_tree_add_metric(builder->tree, time, &builder->time_metric));
        TRY(find_durations(builder));
    }
    TRY(find_sampled_nodes(builder));
    return builder->tree->time_ordered ? add_in_turn(builder) : add_summed(builder);
}

static flame_status build(v8_builder *builder)
{
    TRY(index_nodes(builder));
    TRY(link_nodes(builder));
    TRY(measure_depths(builder));
    TRY(flm_tree_add_metric(builder->tree, (flame_metric){.name = "samples"},
                            &builder->samples_metric));
    /* Hit counts often disagree with the samples, so they only stand in for them. */
    if (builder->profile->samples.count)
        return add_samples(builder);
    for (uint32_t i = 0; i < builder->count; i++) {
        if (builder->profile->nodes.items[i].hits)
            TRY(add_stack(builder, i, builder->profile->nodes.items[i].hits, 0));
    }
    return FLAME_OK;
}

flame_status flm_v8_build(const json_parser *json, v8_profile *profile, flame_tree *tree,
                          flame_node_id base)
{
    size_t count = profile->nodes.count;
    uint32_t *arrays = flm_alloc_zeroed(json->in->ctx, count, ARRAYS * sizeof *arrays);
    if (!arrays)
        return FLAME_ERR_MEMORY;
    v8_builder builder = {
        .json = json,
        .profile = profile,
        .tree = tree,
        .base = base,
        .count = (uint32_t)count,
        .by_id = arrays,
        .ids = arrays + count,
        .depths = arrays + 2 * count,
        .trail = arrays + 3 * count,
        .open = arrays + 4 * count,
        .places = arrays + 5 * count,
    };
    flame_status status = build(&builder);
    flm_free(json->in->ctx, arrays, count, ARRAYS * sizeof *arrays);
    return status;
}
