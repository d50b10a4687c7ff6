#include "ops/reshape.h"

const flame_option flm_match_options[MATCH_OPTION_COUNT] = {MATCH_OPTIONS};

typedef struct reshaping {
    frame_map map;
    const uint8_t *fates;      /* NULL keeps every node */
    flame_node_id *positions;  /* per node: where its children go */
    flame_frame_id *last_call; /* per node, in time order: the frame of its latest child so far */
} reshaping;

static flame_status enter_frame(reshaping *job, const tree_node *node, flame_node_id *position)
{
    flame_frame_id frame = FLAME_NONE;
    TRY(flm_frame_map_get(&job->map, node->frame, &frame));
    /* Two calls in a row that the source tells apart stay apart. */
    if (job->last_call && job->last_call[node->parent] == node->frame)
        return flm_tree_start_call(job->map.dst, *position, frame, position);
    return flm_tree_descend(job->map.dst, *position, frame, position);
}

static flame_status enter_other(flame_tree *into, flame_node_id *position)
{
    flame_frame_id other = FLAME_NONE;
    TRY(flm_tree_intern_other(into, &other));
    /* One node takes a whole run of calls, even with gaps between them, or nothing would shrink. */
    flame_node_id last = into->time_ordered ? into->last_child[*position] : FLAME_NONE;
    if (last != FLAME_NONE && into->nodes[last].frame == other) {
        *position = last;
        return FLAME_OK;
    }
    return flm_tree_descend(into, *position, other, position);
}

static flame_status place_node(void *user, flame_node_id id, flame_node_id parent_place,
                               flame_node_id *place)
{
    (void)parent_place;
    reshaping *job = user;
    node_fate fate = job->fates ? (node_fate)job->fates[id] : FATE_KEEP;
    flame_node_id position = FLAME_ROOT;
    if (id != FLAME_ROOT) {
        const tree_node *node = &job->map.src->nodes[id];
        position = job->positions[node->parent];
        if (fate == FATE_KEEP || fate == FATE_PATH)
            TRY(enter_frame(job, node, &position));
        else if (fate == FATE_OTHER)
            TRY(enter_other(job->map.dst, &position));
        if (job->last_call)
            job->last_call[node->parent] = node->frame;
    }
    if (job->last_call)
        job->last_call[id] = FLAME_NONE;
    job->positions[id] = position;
    *place = fate == FATE_DROP || fate == FATE_PATH ? FLAME_NONE : position;
    return FLAME_OK;
}

static flame_status carry_over(reshaping *job)
{
    const flame_tree *tree = job->map.src;
    const flame_context *ctx = flm_tree_ctx(tree);
    bool in_time = job->map.dst->time_ordered;
    size_t slots = (size_t)tree->node_count * (in_time ? 2 : 1);
    job->positions = flm_alloc(ctx, slots, sizeof *job->positions);
    if (!job->positions)
        return FLAME_ERR_MEMORY;
    job->last_call = in_time ? job->positions + tree->node_count : NULL;
    flame_status status = flm_tree_rebuild(tree, job->map.dst, NULL, place_node, job);
    flm_free(ctx, job->positions, slots, sizeof *job->positions);
    return status;
}

flame_status flm_reshape(const flame_tree *tree, flame_tree *into, decide_fn decide,
                         const void *user)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    uint8_t *fates = flm_alloc(ctx, tree->node_count, 1);
    if (!fates)
        return FLAME_ERR_MEMORY;
    memset(fates, FATE_KEEP, tree->node_count);

    reshaping job = {.fates = fates};
    flame_status status = flm_frame_map_init(&job.map, tree, into);
    if (status == FLAME_OK)
        status = decide(user, tree, fates);
    if (status == FLAME_OK)
        status = carry_over(&job);
    flm_frame_map_free(&job.map);
    flm_free(ctx, fates, tree->node_count, 1);
    return status;
}

flame_status flm_prepare_match(void *user, const flame_context *ctx, const flame_args *args,
                               uint64_t *needs, flame_error *err)
{
    (void)user, (void)needs;
    return flm_pattern_check(ctx, args, args->tables[0]->name, flm_args_text(args, "pattern"), err);
}

flame_status flm_reshape_matches(const flame_args *args, const char *transform,
                                 const flame_tree *tree, flame_tree *into, decide_fn decide,
                                 flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    pattern *wanted = NULL;
    TRY(flm_pattern_new(ctx, args, transform, flm_args_text(args, "pattern"), &wanted, err));

    bool *matches = flm_alloc(ctx, tree->frame_count, sizeof *matches);
    flame_status status = matches ? FLAME_OK : FLAME_ERR_MEMORY;
    for (flame_frame_id frame = 0; status == FLAME_OK && frame < tree->frame_count; frame++)
        status = flm_pattern_matches(wanted, flm_frame_name(tree, frame), &matches[frame], err);
    if (status == FLAME_OK)
        status = flm_reshape(tree, into, decide, matches);
    flm_free(ctx, matches, tree->frame_count, sizeof *matches);
    flm_pattern_free(wanted);
    return status;
}

static flame_status substitute_frames(frame_map *map, rewrite_fn rewrite, void *user,
                                      byte_buffer *scratch)
{
    for (flame_frame_id id = 0; id < map->src->frame_count; id++) {
        flame_frame frame = flm_frame(map->src, id);
        if (frame.kind == FLAME_KIND_OTHER || frame.kind == FLAME_KIND_LOST)
            continue;
        scratch->count = 0;
        TRY(rewrite(user, &frame, scratch));
        TRY(flm_tree_intern(map->dst, &frame, &map->frames[id]));
    }
    return FLAME_OK;
}

flame_status flm_rewrite_frames(const flame_tree *tree, flame_tree *into, rewrite_fn rewrite,
                                void *user)
{
    reshaping job = {0};
    byte_buffer scratch = {0};
    flame_status status = flm_frame_map_init(&job.map, tree, into);
    if (status == FLAME_OK)
        status = substitute_frames(&job.map, rewrite, user, &scratch);
    if (status == FLAME_OK)
        status = carry_over(&job);
    VECTOR_FREE(flm_tree_ctx(tree), &scratch);
    flm_frame_map_free(&job.map);
    return status;
}

flame_status flm_chosen_metric_name(const flame_args *args, const flame_tree *tree,
                                    const char **name, flame_error *err)
{
    const char *choice = flm_args_text(args, "metric");
    uint32_t metric = FLAME_NONE;
    if (choice)
        TRY(flm_tree_choose_metric(tree, choice, &metric, err));
    *name = metric == FLAME_NONE ? NULL : tree->metrics[metric].name;
    return FLAME_OK;
}
