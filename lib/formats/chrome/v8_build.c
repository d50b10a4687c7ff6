#include "formats/chrome/v8.h"
#include "primitives/sort.h"
#include "reader_tools/stack_table.h"
#include "reader_tools/weights.h"

enum { MICROSECOND_DECIMALS = 6, MICROSECOND = 1000 };

typedef struct v8_builder {
    const json_parser *json;
    v8_profile *profile;
    flame_tree *tree;
    flame_node_id base;
    uint32_t count;
    uint32_t samples_metric; /* "time" is the next */
    flame_labels_id labels;
    int64_t first_time;

    /* One entry for each node. */
    uint32_t *by_id; /* indexes, in the order of ids */
    uint32_t *ids;   /* their ids */
    stack_table stacks;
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
    for (uint32_t i = 0; i < builder->count; i++)
        builder->by_id[i] = i;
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

static flame_status make_stacks(v8_builder *builder)
{
    flame_tree *tree = builder->tree;
    for (uint32_t i = 0; i < builder->count; i++) {
        const v8_node *node = &builder->profile->nodes.items[i];
        tree_frame frame = node->frame;
        stack_entry entry = {.parent = node->parent, .frame = FLAME_NONE};
        if (frame.name == EMPTY_STRING)
            TRY(flm_tree_intern_string(tree, STR("(anonymous)"), &frame.name));
        if (node->parent != FLAME_NONE ||
            (frame.name != FLAME_NONE && !flm_str_is(flm_tree_string(tree, frame.name), "(root)")))
            TRY(flm_tree_intern_parts(tree, &frame, &entry.frame));
        TRY(VECTOR_PUSH(builder->json->in->ctx, &builder->stacks.entries, entry));
    }
    uint32_t cyclic;
    TRY(flm_stack_table_check(&builder->stacks, &cyclic));
    return cyclic == FLAME_NONE ? FLAME_OK : fail_node(builder, cyclic, "is part of a cycle");
}

static flame_status fail_times(const v8_builder *builder)
{
    return flm_json_fail_at(builder->json, builder->profile->samples_place, FLAME_ERR_OVERFLOW,
                            "the times of the samples do not fit in 64 bits");
}

/* Turns the times into how long each sample lasted: until the next one, or the profile's end. */
static flame_status find_durations(v8_builder *builder)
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
        builder->first_time = i ? builder->first_time : next;
    }
    if (!fits)
        return fail_times(builder);
    if (profile->times.count >= profile->samples.count)
        return FLAME_OK;
    return flm_input_warn_at(builder->json->in, profile->samples_place,
                             "only %zu of %zu samples have a time", profile->times.count,
                             profile->samples.count);
}

/* `start` is in microseconds, or FLAME_NO_TIME. */
static flame_status add_stack(v8_builder *builder, uint32_t index, int64_t samples, int64_t start,
                              int64_t duration)
{
    sample_context context = {.labels = builder->labels};
    if (__builtin_mul_overflow(start, MICROSECOND, &context.time) ||
        __builtin_mul_overflow(duration, MICROSECOND, &context.duration))
        context = (sample_context){.time = FLAME_NO_TIME, .labels = builder->labels};
    flame_node_id place;
    TRY(flm_stack_table_place(&builder->stacks, builder->base, index, &place));
    return flm_add_sample(builder->json->in, builder->tree, place, context, builder->samples_metric,
                          (decimal[]){{.value = samples}, {.value = duration}}, duration ? 2 : 1);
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
    int64_t now = builder->first_time;
    for (size_t i = 0; i < profile->samples.count; now += duration_of(profile, i++))
        TRY(add_stack(builder, profile->samples.items[i], 1,
                      i < profile->times.count ? now : FLAME_NO_TIME, duration_of(profile, i)));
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
            status =
                add_stack(builder, index, sums[index].samples, FLAME_NO_TIME, sums[index].time);
    }
    flm_free(builder->json->in->ctx, sums, builder->count, sizeof *sums);
    return status;
}

static flame_status add_samples(v8_builder *builder)
{
    if (builder->profile->times.count) {
        flame_metric time = {.name = "time", .unit = "microseconds"};
        TRY(flm_use_metric(builder->tree, time, NULL));
        TRY(find_durations(builder));
    }
    return builder->tree->time_ordered || flm_tree_wants(builder->tree, FLAME_KEEP_TIME)
               ? add_in_turn(builder)
               : add_summed(builder);
}

static flame_status build(v8_builder *builder)
{
    TRY(index_nodes(builder));
    TRY(link_nodes(builder));
    TRY(find_sampled_nodes(builder));
    if (builder->profile->lines.count)
        TRY(flm_v8_split_by_line(builder->json->in->ctx, builder->profile));
    builder->count = (uint32_t)builder->profile->nodes.count;
    TRY(make_stacks(builder));
    flame_metric metric = builder->profile->is_heap
                              ? (flame_metric){.name = "inuse_space", .unit = "bytes"}
                              : (flame_metric){.name = "samples"};
    TRY(flm_use_metric(builder->tree, metric, &builder->samples_metric));
    /* Hit counts often disagree with the samples, so they only stand in for them. */
    if (builder->profile->samples.count)
        return add_samples(builder);
    for (uint32_t i = 0; i < builder->count; i++) {
        if (builder->profile->nodes.items[i].hits)
            TRY(add_stack(builder, i, builder->profile->nodes.items[i].hits, FLAME_NO_TIME, 0));
    }
    return FLAME_OK;
}

flame_status flm_v8_build(const json_parser *json, v8_profile *profile, flame_tree *tree,
                          flame_node_id base, flame_labels_id labels)
{
    size_t count = profile->nodes.count;
    uint32_t *arrays = flm_alloc_zeroed(json->in->ctx, count, 2 * sizeof *arrays);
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
        .labels = labels,
        .stacks = {.in = json->in, .tree = tree},
    };
    flame_status status = build(&builder);
    flm_stack_table_free(&builder.stacks);
    flm_free(json->in->ctx, arrays, count, 2 * sizeof *arrays);
    return status;
}
