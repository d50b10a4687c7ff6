#include "formats/chrome/v8.h"

typedef struct v8_parser {
    json_parser *json;
    flame_tree *tree;
    v8_profile *profile;
} v8_parser;

/* Lines and columns count from 0 in a "callFrame", and from 1 in the old layout. */
static flame_status read_frame_member(const v8_parser *parser, uint32_t shift, tree_frame *frame)
{
    const json_parser *json = parser->json;
    if (flm_json_key_is(json, "functionName"))
        return flm_json_intern(json, parser->tree, &frame->name);
    if (flm_json_key_is(json, "url"))
        return flm_json_intern(json, parser->tree, &frame->file);
    if (flm_json_key_is(json, "lineNumber"))
        return flm_json_position(json, shift, &frame->line);
    if (flm_json_key_is(json, "columnNumber"))
        return flm_json_position(json, shift, &frame->column);
    return FLAME_OK;
}

static flame_status read_link(const v8_parser *parser, uint32_t node, bool other_is_parent)
{
    v8_link link = {.node = node, .other_is_parent = other_is_parent};
    TRY(flm_json_uint32(parser->json, &link.other_id));
    return VECTOR_PUSH(parser->json->in->ctx, &parser->profile->links, link);
}

static flame_status read_hits(const json_parser *json, v8_node *node)
{
    uint32_t hits = 0;
    flame_status status = flm_json_uint32(json, &hits);
    node->hits = hits;
    return status;
}

static flame_status read_lines(json_parser *json, v8_profile *profile, v8_node *node)
{
    node->first_line = (uint32_t)profile->lines.count;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        v8_line next = {0};
        TRY(flm_json_enter(json, JSON_OBJECT));
        while (flm_json_member(json)) {
            if (flm_json_key_is(json, "line") || flm_json_key_is(json, "ticks"))
                TRY(flm_json_position(json, 0,
                                      flm_json_key_is(json, "line") ? &next.line : &next.ticks));
        }
        TRY(next.ticks ? VECTOR_PUSH(json->in->ctx, &profile->lines, next) : FLAME_OK);
    }
    node->line_count = (uint32_t)profile->lines.count - node->first_line;
    return flm_json_status(json);
}

static flame_status read_node_member(const v8_parser *parser, uint32_t index)
{
    json_parser *json = parser->json;
    v8_node *node = &parser->profile->nodes.items[index];
    if (flm_json_key_is(json, "id"))
        return flm_json_uint32(json, &node->id);
    if (flm_json_key_is(json, "hitCount"))
        return read_hits(json, node);
    if (flm_json_key_is(json, "parent"))
        return read_link(parser, index, true);
    if (flm_json_key_is(json, "selfSize"))
        return parser->profile->is_heap
                   ? flm_json_scaled(json, 0, &node->hits)
                   : JSON_FAIL(json, "this is a V8 heap profile; read it as heapprofile");
    if (flm_json_key_is(json, "positionTicks") && parser->profile->keeps_lines)
        return read_lines(json, parser->profile, node);
    if (!flm_json_key_is(json, "callFrame"))
        return read_frame_member(parser, 0, &node->frame);
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json))
        TRY(read_frame_member(parser, 1, &node->frame));
    return flm_json_status(json);
}

static flame_status open_node(const v8_parser *parser, uint32_t *current)
{
    v8_node node = {.id = FLAME_NONE, .parent = *current, .place = parser->json->place};
    if (parser->profile->nodes.count == FLAME_NONE)
        return FLAME_ERR_MEMORY;
    *current = (uint32_t)parser->profile->nodes.count;
    TRY(VECTOR_PUSH(parser->json->in->ctx, &parser->profile->nodes, node));
    return flm_json_enter(parser->json, JSON_OBJECT);
}

/* Reads one node, whose children are ids or, in the old layout, further nodes. */
static flame_status read_node(const v8_parser *parser)
{
    json_parser *json = parser->json;
    uint32_t current = FLAME_NONE;
    bool among_children = false;
    TRY(open_node(parser, &current));
    while (current != FLAME_NONE) {
        if (among_children) {
            bool has_child = flm_json_next(json);
            among_children = has_child && json->type != JSON_OBJECT;
            if (has_child)
                TRY(among_children ? read_link(parser, current, false)
                                   : open_node(parser, &current));
        } else if (!flm_json_member(json)) {
            current = parser->profile->nodes.items[current].parent;
            among_children = true;
        } else if (flm_json_key_is(json, "children")) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            among_children = true;
        } else {
            TRY(read_node_member(parser, current));
        }
    }
    return flm_json_status(json);
}

static flame_status read_samples(json_parser *json, v8_profile *profile)
{
    profile->samples_place = json->place;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        uint32_t id;
        TRY(flm_json_uint32(json, &id));
        TRY(VECTOR_PUSH(json->in->ctx, &profile->samples, id));
    }
    return flm_json_status(json);
}

static flame_status read_times(json_parser *json, v8_profile *profile)
{
    profile->has_timestamps = flm_json_key_is(json, "timestamps");
    profile->times.count = 0;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        int64_t time;
        TRY(flm_json_scaled(json, 0, &time));
        TRY(VECTOR_PUSH(json->in->ctx, &profile->times, time));
    }
    return flm_json_status(json);
}

flame_status flm_v8_read_member(json_parser *json, flame_tree *tree, v8_profile *profile)
{
    v8_parser parser = {json, tree, profile};
    if (flm_json_key_is(json, "samples") && !profile->is_heap)
        return read_samples(json, profile);
    if (flm_json_key_is(json, "timeDeltas") || flm_json_key_is(json, "timestamps"))
        return read_times(json, profile);
    if (flm_json_key_is(json, "startTime"))
        return flm_json_decimal(json, &profile->start);
    if (flm_json_key_is(json, "endTime"))
        return flm_json_decimal(json, &profile->end);
    if (flm_json_key_is(json, "head")) {
        profile->is_nested = true;
        return read_node(&parser);
    }
    if (flm_json_key_is(json, "nodes")) {
        TRY(flm_json_enter(json, JSON_ARRAY));
        while (flm_json_next(json))
            TRY(read_node(&parser));
    }
    return flm_json_status(json);
}

flame_status flm_v8_read(json_parser *json, flame_tree *tree, v8_profile *profile)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json))
        TRY(flm_v8_read_member(json, tree, profile));
    return flm_json_status(json);
}

flame_status flm_v8_append(const flame_context *ctx, v8_profile *profile, v8_profile *piece)
{
    uint32_t first = (uint32_t)profile->nodes.count;
    if (first == 0 && profile->samples.count == 0) {
        piece->start = piece->start.value ? piece->start : profile->start;
        flm_v8_free(ctx, profile);
        *profile = *piece;
        *piece = (v8_profile){0};
    }
    for (size_t i = 0; i < piece->nodes.count; i++) {
        v8_node node = piece->nodes.items[i];
        node.parent += node.parent == FLAME_NONE ? 0 : first;
        TRY(VECTOR_PUSH(ctx, &profile->nodes, node));
    }
    for (size_t i = 0; i < piece->links.count; i++) {
        piece->links.items[i].node += first;
        TRY(VECTOR_PUSH(ctx, &profile->links, piece->links.items[i]));
    }
    for (size_t i = 0; i < piece->samples.count; i++)
        TRY(VECTOR_PUSH(ctx, &profile->samples, piece->samples.items[i]));
    for (size_t i = 0; i < piece->times.count; i++)
        TRY(VECTOR_PUSH(ctx, &profile->times, piece->times.items[i]));
    if (profile->samples_place.offset == 0)
        profile->samples_place = piece->samples_place;
    flm_v8_free(ctx, piece);
    return FLAME_OK;
}

void flm_v8_free(const flame_context *ctx, v8_profile *profile)
{
    VECTOR_FREE(ctx, &profile->nodes);
    VECTOR_FREE(ctx, &profile->links);
    VECTOR_FREE(ctx, &profile->lines);
    VECTOR_FREE(ctx, &profile->samples);
    VECTOR_FREE(ctx, &profile->times);
    *profile = (v8_profile){0};
}
