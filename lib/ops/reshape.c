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

typedef struct rewriter {
    frame_map *map;
    rewriting how;
    string_id *names; /* in the result, per string of the source; FLAME_NONE until known */
    byte_buffer scratch;
} rewriter;

/* Leaves `*name` as it is if the budget has no room for the new one. */
static flame_status rename_once(rewriter *job, string_id id, flame_str *name)
{
    if (job->names[id] == FLAME_NONE) {
        flame_frame frame = {.name = *name};
        job->scratch.count = 0;
        TRY(job->how.rename(job->how.user, &frame, &job->scratch));
        TRY(flm_tree_intern_string(job->map->dst, frame.name, &job->names[id]));
    }
    if (job->names[id] != FLAME_NONE)
        *name = flm_tree_string(job->map->dst, job->names[id]);
    return FLAME_OK;
}

static bool is_same_slice(flame_str a, flame_str b)
{
    return a.data == b.data && a.len == b.len;
}

/* A text that the frame had before is not hashed again. */
static flame_status intern_text(rewriter *job, const tree_frame *old, flame_str text,
                                string_id *out)
{
    frame_map *map = job->map;
    const string_id had[] = {old->name, old->module, old->file, old->build_id};
    *out = job->names[old->name];
    if (*out != FLAME_NONE && is_same_slice(text, flm_tree_string(map->dst, *out)))
        return FLAME_OK;
    for (size_t i = 0; i < COUNT_OF(had); i++) {
        *out = had[i];
        if (is_same_slice(text, flm_tree_string(map->src, had[i])))
            return flm_frame_map_string(map, out);
    }
    return flm_tree_intern_string(map->dst, text, out);
}

static flame_status substitute_frame(rewriter *job, flame_frame_id id)
{
    frame_map *map = job->map;
    const tree_frame *old = &map->src->frames[id];
    flame_frame frame = flm_frame(map->src, id);
    if (frame.kind == FLAME_KIND_OTHER || frame.kind == FLAME_KIND_LOST)
        return FLAME_OK;
    if (job->how.rename)
        TRY(rename_once(job, old->name, &frame.name));
    if (job->how.rename && job->names[old->name] == FLAME_NONE)
        return flm_tree_intern_other(map->dst, &map->frames[id]);
    job->scratch.count = 0;
    if (job->how.rewrite)
        TRY(job->how.rewrite(job->how.user, &frame, &job->scratch));
    tree_frame parts = {.address = frame.address,
                        .line = frame.line,
                        .column = frame.column,
                        .kind = frame.kind,
                        .flags = frame.flags,
                        .start_line = frame.start_line};
    TRY(intern_text(job, old, frame.name, &parts.name));
    TRY(intern_text(job, old, frame.module, &parts.module));
    TRY(intern_text(job, old, frame.file, &parts.file));
    TRY(intern_text(job, old, frame.build_id, &parts.build_id));
    return flm_tree_intern_parts(map->dst, &parts, &map->frames[id]);
}

flame_status flm_rewrite_frames(const flame_tree *tree, flame_tree *into, rewriting how)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    reshaping job = {0};
    rewriter frames = {.map = &job.map,
                       .how = how,
                       .names = flm_alloc(ctx, tree->strings.count, sizeof(string_id))};
    if (!frames.names)
        return FLAME_ERR_MEMORY;
    memset(frames.names, 0xFF, tree->strings.count * sizeof(string_id));
    flame_status status = flm_frame_map_init(&job.map, tree, into);
    for (flame_frame_id id = 0; status == FLAME_OK && id < tree->frame_count; id++)
        status = substitute_frame(&frames, id);
    if (status == FLAME_OK)
        status = carry_over(&job);
    VECTOR_FREE(ctx, &frames.scratch);
    flm_free(ctx, frames.names, tree->strings.count, sizeof(string_id));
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
