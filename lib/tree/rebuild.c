#include "tree/rebuild.h"

typedef struct rebuild {
    const flame_tree *src;
    flame_tree *dst;
    const uint32_t *sources;
    place_fn place;
    void *user;
    flame_node_id *places;
} rebuild;

static flame_status find_place(const rebuild *job, flame_node_id node)
{
    flame_node_id parent_place =
        node == FLAME_ROOT ? FLAME_ROOT : job->places[job->src->nodes[node].parent];
    return job->place(job->user, node, parent_place, &job->places[node]);
}

/* Adds the part of a node's self weight that lies between two of its children, where FLAME_NONE
 * stands for the node's own start or end. */
static flame_status add_between(const rebuild *job, flame_node_id node, flame_node_id from,
                                flame_node_id to)
{
    flame_node_id place = job->places[node];
    for (uint32_t metric = 0; place != FLAME_NONE && metric < job->dst->metric_count; metric++) {
        uint32_t source = job->sources ? job->sources[metric] : metric;
        if (flm_is_sparse(job->src, source)) /* those go column by column */
            continue;
        const int64_t *before = job->src->metrics[source].self_before;
        int64_t end = to == FLAME_NONE ? flm_tree_self(job->src, node, source) : before[to];
        int64_t weight;
        if (__builtin_sub_overflow(end, from == FLAME_NONE ? 0 : before[from], &weight))
            return FLAME_ERR_OVERFLOW;
        if (weight)
            TRY(flm_tree_add(job->dst, place, metric, weight));
    }
    return FLAME_OK;
}

static flame_status rebuild_by_id(const rebuild *job)
{
    for (flame_node_id node = 0; node < job->src->node_count; node++) {
        TRY(find_place(job, node));
        TRY(add_between(job, node, FLAME_NONE, FLAME_NONE));
    }
    for (uint32_t metric = 0; metric < job->dst->metric_count; metric++) {
        uint32_t source = job->sources ? job->sources[metric] : metric;
        if (!flm_is_sparse(job->src, source))
            continue;
        FOR_EACH_WEIGHED (node, job->src, source) {
            if (job->places[node] != FLAME_NONE)
                TRY(flm_tree_add(job->dst, job->places[node], metric,
                                 flm_tree_self(job->src, node, source)));
        }
    }
    return FLAME_OK;
}

typedef struct node_links {
    flame_node_id first_child, next_sibling;
} node_links;

static flame_status walk_in_time(const rebuild *job, const node_links *links)
{
    TRY(find_place(job, FLAME_ROOT));
    flame_node_id finished = FLAME_NONE; /* the child of `node` that was last left */
    for (flame_node_id node = FLAME_ROOT; node != FLAME_NONE;) {
        flame_node_id next =
            finished == FLAME_NONE ? links[node].first_child : links[finished].next_sibling;
        TRY(add_between(job, node, finished, next));
        if (next == FLAME_NONE) {
            finished = node;
            node = job->src->nodes[node].parent;
        } else {
            TRY(find_place(job, next));
            finished = FLAME_NONE;
            node = next;
        }
    }
    return FLAME_OK;
}

static flame_status rebuild_in_time(const rebuild *job)
{
    const flame_tree *src = job->src;
    node_links *links = flm_alloc(flm_tree_ctx(job->dst), src->node_count, sizeof *links);
    if (!links)
        return FLAME_ERR_MEMORY;
    memset(links, 0xFF, src->node_count * sizeof *links);
    for (flame_node_id node = src->node_count - 1; node != FLAME_ROOT; node--) {
        node_links *parent = &links[src->nodes[node].parent];
        links[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
    flame_status status = walk_in_time(job, links);
    flm_free(flm_tree_ctx(job->dst), links, src->node_count, sizeof *links);
    return status;
}

flame_status flm_tree_rebuild_stacks(const flame_tree *src, flame_tree *dst,
                                     const uint32_t *sources, place_fn place, void *user,
                                     flame_node_id *places)
{
    rebuild job = {src, dst, sources, place, user, places};
    return src->time_ordered && dst->time_ordered ? rebuild_in_time(&job) : rebuild_by_id(&job);
}

flame_status flm_tree_rebuild(const flame_tree *src, flame_tree *dst, const uint32_t *sources,
                              place_fn place, void *user)
{
    flame_node_id *places = flm_alloc(flm_tree_ctx(dst), src->node_count, sizeof *places);
    if (!places)
        return FLAME_ERR_MEMORY;
    flame_status status = flm_tree_rebuild_stacks(src, dst, sources, place, user, places);
    if (status == FLAME_OK)
        status = flm_carry_samples(src, dst, places);
    flm_free(flm_tree_ctx(dst), places, src->node_count, sizeof *places);
    return status;
}

static uint32_t *unknown_ids(const flame_context *ctx, size_t count)
{
    uint32_t *ids = flm_alloc(ctx, count, sizeof *ids);
    return ids ? memset(ids, 0xFF, count * sizeof *ids) : NULL;
}

flame_status flm_frame_map_init(frame_map *map, const flame_tree *src, flame_tree *dst)
{
    const flame_context *ctx = flm_tree_ctx(dst);
    *map = (frame_map){src, dst, unknown_ids(ctx, src->frame_count), NULL};
    if (map->frames)
        map->strings = unknown_ids(ctx, src->strings.count);
    return map->strings ? FLAME_OK : FLAME_ERR_MEMORY;
}

void flm_frame_map_free(frame_map *map)
{
    if (!map->frames)
        return;
    flm_free(flm_tree_ctx(map->dst), map->strings, map->src->strings.count, sizeof(string_id));
    flm_free(flm_tree_ctx(map->dst), map->frames, map->src->frame_count, sizeof(flame_frame_id));
}

flame_status flm_frame_map_string(frame_map *map, string_id *id)
{
    if (map->strings[*id] == FLAME_NONE)
        TRY(flm_tree_intern_string(map->dst, flm_tree_string(map->src, *id), &map->strings[*id]));
    *id = map->strings[*id];
    return FLAME_OK;
}

flame_status flm_frame_map_intern(frame_map *map, flame_frame_id frame)
{
    tree_frame parts = map->src->frames[frame];
    TRY(flm_frame_map_string(map, &parts.name));
    TRY(flm_frame_map_string(map, &parts.module));
    TRY(flm_frame_map_string(map, &parts.file));
    TRY(flm_frame_map_string(map, &parts.build_id));
    return flm_tree_intern_parts(map->dst, &parts, &map->frames[frame]);
}

flame_status flm_place_same(void *user, flame_node_id node, flame_node_id parent_place,
                            flame_node_id *place)
{
    frame_map *map = user;
    *place = parent_place;
    if (node == FLAME_ROOT || parent_place == FLAME_NONE)
        return FLAME_OK;
    flame_frame_id frame;
    TRY(flm_frame_map_get(map, map->src->nodes[node].frame, &frame));
    if (map->dst->time_ordered)
        return flm_tree_start_call(map->dst, parent_place, frame, place);
    return flm_tree_descend(map->dst, parent_place, frame, place);
}

flame_status flm_tree_copy_into(const flame_tree *src, flame_tree *dst, const uint32_t *sources)
{
    frame_map map;
    flame_status status = flm_frame_map_init(&map, src, dst);
    if (status == FLAME_OK)
        status = flm_tree_rebuild(src, dst, sources, flm_place_same, &map);
    flm_frame_map_free(&map);
    return status;
}
