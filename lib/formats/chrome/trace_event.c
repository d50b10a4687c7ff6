/* The Trace Event format of Chrome, clang -ftime-trace, VizTracer and many others. */
#include "formats/chrome/trace.h"

typedef struct event {
    input_place place;
    char phase;
    int64_t start, duration;
    bool has_start, has_duration, has_profile;
} event;

typedef struct event_parser {
    trace events;
    heap key_heap;
    string_pool keys; /* track i has the key i + 1 */
    /* Of the event at hand, whose phase may come last. */
    byte_buffer name, pid, tid, id, argument, scratch;
    v8_profile piece;
} event_parser;

/* ---- Tracks ---- */

static flame_status compose(event_parser *parser, const flame_str *parts, size_t count)
{
    parser->scratch.count = 0;
    for (size_t i = 0; i < count; i++)
        TRY(flm_buffer_append(parser->events.ctx, &parser->scratch, parts[i].data, parts[i].len));
    return FLAME_OK;
}

/* `prefix` and `id` tell the track from the others of its process, and name it for now. */
static flame_status find_track(event_parser *parser, trace_track track, flame_str prefix,
                               const byte_buffer *id, uint32_t *index)
{
    trace *events = &parser->events;
    flame_str parts[] = {prefix, id->count ? flm_buffer_str(id) : STR("0"), STR("\0"),
                         flm_buffer_str(&parser->pid)};
    TRY(compose(parser, parts, COUNT_OF(parts)));
    flame_str key = flm_buffer_str(&parser->scratch);
    TRY(flm_strings_intern(&parser->keys, &parser->key_heap, key, index));
    if (--*index < events->tracks.count)
        return FLAME_OK;
    TRY(flm_tree_intern_string(events->tree, flm_str_prefix(key, prefix.len + parts[1].len),
                               &track.name));
    return VECTOR_PUSH(events->ctx, &events->tracks, track);
}

static flame_status find_thread(event_parser *parser, uint32_t *index)
{
    trace_track process = {.role = TRACK_PROCESS},
                thread = {.role = TRACK_THREAD, .last_time = INT64_MIN};
    TRY(find_track(parser, process, STR("pid "), &parser->pid, &thread.owner));
    return find_track(parser, thread, STR("tid "), &parser->tid, index);
}

/* ---- What events mean ---- */

static bool is_named(const event_parser *parser, const char *name)
{
    return flm_str_is(flm_buffer_str(&parser->name), name);
}

static flame_status add_span(event_parser *parser, const event *found)
{
    trace *events = &parser->events;
    trace_span span = {.start = found->start, .duration = found->duration};
    int64_t end;
    if (found->phase != 'X')
        span.duration = found->phase == 'B' ? SPAN_BEGINS : SPAN_ENDS;
    else if (!found->has_duration || span.duration < 0 ||
             __builtin_add_overflow(span.start, span.duration, &end))
        return flm_input_warn_at(events->json->in, found->place,
                                 "expected a \"dur\" of 0 or more in the X event '%.*s%s'",
                                 EXCERPT(flm_buffer_str(&parser->name)));
    if (!found->has_start)
        return flm_input_warn_at(events->json->in, found->place,
                                 "expected a \"ts\" in the event '%.*s%s'",
                                 EXCERPT(flm_buffer_str(&parser->name)));
    if (events->spans.count == FLAME_NONE)
        return FLAME_ERR_MEMORY;
    flame_str name = parser->name.count ? flm_buffer_str(&parser->name) : STR("(unnamed)");
    TRY(flm_tree_intern_name(events->tree, name, &span.frame));
    TRY(find_thread(parser, &span.thread));
    return VECTOR_PUSH(events->ctx, &events->spans, span);
}

static flame_status add_name(event_parser *parser)
{
    bool of_process = is_named(parser, "process_name");
    if (!parser->argument.count || (!of_process && !is_named(parser, "thread_name")))
        return FLAME_OK;
    uint32_t thread;
    TRY(find_thread(parser, &thread));
    trace_track *tracks = parser->events.tracks.items;
    trace_track *track = &tracks[of_process ? tracks[thread].owner : thread];
    track->is_named = true;
    return flm_tree_intern_string(parser->events.tree, flm_buffer_str(&parser->argument),
                                  &track->name);
}

/* "Profile" comes from the thread that is profiled, but its chunks from the sampler's. */
static flame_status add_profile(event_parser *parser, const event *found)
{
    const flame_context *ctx = parser->events.ctx;
    flame_str prefix = STR("chunks ");
    if (!is_named(parser, "Profile") && !is_named(parser, "ProfileChunk")) {
        number_text offset = flm_format_decimal((int64_t)found->place.offset, 0);
        prefix = STR("whole ");
        TRY(flm_buffer_append(ctx, &parser->id, offset.text, offset.len));
    }
    trace_track fresh = {.role = TRACK_PROFILE};
    uint32_t index;
    TRY(find_thread(parser, &fresh.owner));
    TRY(find_track(parser, fresh, prefix, &parser->id, &index));

    trace_track *track = &parser->events.tracks.items[index];
    if (is_named(parser, "Profile"))
        track->owner = fresh.owner;
    if (!track->profile)
        track->profile = flm_alloc_zeroed(ctx, 1, sizeof *track->profile);
    return track->profile ? flm_v8_append(ctx, track->profile, &parser->piece) : FLAME_ERR_MEMORY;
}

/* ---- Parsing ---- */

/* Ids and names are numbers for some producers and strings for others. */
static flame_status copy_scalar(const json_parser *json, byte_buffer *buffer)
{
    buffer->count = 0;
    if (json->type != JSON_STRING && json->type != JSON_NUMBER)
        return FLAME_OK;
    return flm_buffer_append(json->in->ctx, buffer, json->text.data, json->text.len);
}

static flame_status read_data(event_parser *parser, event *found)
{
    json_parser *json = parser->events.json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "cpuProfile")) {
            found->has_profile = true;
            TRY(flm_v8_read(json, parser->events.tree, &parser->piece));
        } else if (flm_json_key_is(json, "timeDeltas")) {
            TRY(flm_v8_read_member(json, parser->events.tree, &parser->piece));
        }
    }
    return flm_json_status(json);
}

static flame_status read_arguments(event_parser *parser, event *found)
{
    json_parser *json = parser->events.json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "name"))
            TRY(copy_scalar(json, &parser->argument));
        else if (flm_json_key_is(json, "data") && json->type == JSON_OBJECT)
            TRY(read_data(parser, found));
    }
    return flm_json_status(json);
}

static flame_status read_member(event_parser *parser, event *found)
{
    const json_parser *json = parser->events.json;
    if (flm_json_key_is(json, "ph")) {
        flame_str phase;
        TRY(flm_json_string(json, &phase));
        if (phase.len == 1)
            found->phase = phase.data[0];
    } else if (flm_json_key_is(json, "ts")) {
        found->has_start = true;
        return flm_json_scaled(json, TRACE_DECIMALS, &found->start);
    } else if (flm_json_key_is(json, "dur") ||
               (flm_json_key_is(json, "tdur") && !found->has_duration)) {
        found->has_duration = true;
        return flm_json_scaled(json, TRACE_DECIMALS, &found->duration);
    } else if (flm_json_key_is(json, "name")) {
        return copy_scalar(json, &parser->name);
    } else if (flm_json_key_is(json, "pid")) {
        return copy_scalar(json, &parser->pid);
    } else if (flm_json_key_is(json, "tid")) {
        return copy_scalar(json, &parser->tid);
    } else if (flm_json_key_is(json, "id")) {
        return copy_scalar(json, &parser->id);
    } else if (flm_json_key_is(json, "args") && json->type == JSON_OBJECT) {
        return read_arguments(parser, found);
    }
    return FLAME_OK;
}

static flame_status read_event(event_parser *parser)
{
    json_parser *json = parser->events.json;
    event found = {.place = json->place};
    parser->name.count = parser->pid.count = parser->tid.count = 0;
    parser->id.count = parser->argument.count = parser->piece.times.count = 0;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json))
        TRY(read_member(parser, &found));
    TRY(flm_json_status(json));

    if (found.has_profile || (found.phase == 'P' && is_named(parser, "Profile")))
        TRY(add_profile(parser, &found));
    if (found.phase == 'B' || found.phase == 'E' || found.phase == 'X')
        return add_span(parser, &found);
    return found.phase == 'M' ? add_name(parser) : FLAME_OK;
}

static flame_status read_events(event_parser *parser)
{
    TRY(flm_json_enter(parser->events.json, JSON_ARRAY));
    while (flm_json_next(parser->events.json))
        TRY(read_event(parser));
    return flm_json_status(parser->events.json);
}

static flame_status parse(event_parser *parser)
{
    json_parser *json = parser->events.json;
    TRY(flm_strings_init(&parser->keys, &parser->key_heap, parser->events.tree->seed));
    if (json->type == JSON_ARRAY) {
        json->open_ended = true;
        return read_events(parser);
    }
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "traceEvents"))
            TRY(read_events(parser));
    }
    return flm_json_status(json);
}

static void free_parser(event_parser *parser)
{
    const flame_context *ctx = parser->events.ctx;
    for (size_t i = 0; i < parser->events.tracks.count; i++) {
        v8_profile *profile = parser->events.tracks.items[i].profile;
        if (profile)
            flm_v8_free(ctx, profile);
        flm_free(ctx, profile, 1, sizeof *profile);
    }
    VECTOR_FREE(ctx, &parser->events.tracks);
    VECTOR_FREE(ctx, &parser->events.spans);
    flm_strings_free(&parser->keys, &parser->key_heap);
    byte_buffer *buffers[] = {&parser->name, &parser->pid,      &parser->tid,
                              &parser->id,   &parser->argument, &parser->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        VECTOR_FREE(ctx, buffers[i]);
    flm_v8_free(ctx, &parser->piece);
}

static flame_status read_trace(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    event_parser parser = {
        .events = {.json = json, .tree = tree, .ctx = json->in->ctx},
        .key_heap = {.ctx = json->in->ctx, .limit = SIZE_MAX},
    };
    flame_status status = parse(&parser);
    if (status == FLAME_OK)
        status = flm_trace_build(&parser.events);
    free_parser(&parser);
    return status;
}

static const json_sign signs[] = {{"traceEvents", NULL}, {"", "ph"}, {0}};
static const json_format format = {.read_document = read_trace, .signs = signs};

const flame_plugin flm_read_trace_event = {
    PLUGIN(FLAME_READER, "trace-event", "Trace events, from Chrome, clang -ftime-trace and others"),
    JSON_HOOKS(&format),
};
