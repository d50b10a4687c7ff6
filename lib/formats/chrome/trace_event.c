/* The Trace Event format of Chrome, clang -ftime-trace, VizTracer and many others. */
#include "formats/chrome/trace.h"

typedef struct event {
    input_place place;
    char phase;
    int64_t start, duration;
    bool has_start, has_duration, has_profile;
    bool is_header;   /* clang's time in one */
    bool has_average; /* as clang's sums have */
} event;

typedef struct event_parser {
    trace events;
    size_t passed_over;
    /* Of the event at hand, whose phase may come last. */
    byte_buffer name, pid, tid, id, argument, scratch;
    v8_profile piece;
} event_parser;

/* ---- Tracks ---- */

/* `prefix` and `id` tell the track from the others of its process, and name it for now. */
static flame_status find_track(event_parser *parser, trace_track track, flame_str prefix,
                               const byte_buffer *id, uint32_t *index)
{
    trace *events = &parser->events;
    flame_str key, own = id->count ? flm_buffer_str(id) : STR("0");
    TRY(BUFFER_JOIN(events->ctx, &parser->scratch, &key, prefix, own, STR("\0"),
                    flm_buffer_str(&parser->pid)));
    TRY(flm_strings_intern(&parser->events.keys, &parser->events.key_heap, key, index));
    if (--*index < events->tracks.count)
        return FLAME_OK;
    TRY(flm_tree_intern_string(events->tree, flm_str_prefix(key, prefix.len + own.len),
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
    track->has_start |= !is_named(parser, "ProfileChunk");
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
        } else if (flm_json_key_is(json, "timeDeltas") ||
                   (flm_json_key_is(json, "startTime") && json->is_integer)) {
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
        else if (flm_json_key_is(json, "avg ms"))
            found->has_average = true;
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
    } else if (flm_json_key_is(json, "cat")) {
        found->is_header = json->type == JSON_STRING && flm_str_is(json->text, "Source");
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
    parser->piece.start = (decimal){0};
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json))
        TRY(read_member(parser, &found));
    TRY(flm_json_status(json));

    /* LLVM sums up the spans of each name again, on threads that never ran. */
    if (found.has_average && flm_str_starts(flm_buffer_str(&parser->name), "Total "))
        return FLAME_OK;
    /* Other asynchronous events overlap at will, and so are no calls. */
    if (found.is_header && (found.phase == 'b' || found.phase == 'e'))
        found.phase = found.phase == 'b' ? 'B' : 'E';
    bool is_profile = found.has_profile || (found.phase == 'P' && is_named(parser, "Profile"));
    if (is_profile)
        TRY(add_profile(parser, &found));
    if (found.phase == 'B' || found.phase == 'E' || found.phase == 'X')
        return add_span(parser, &found);
    if (found.phase == 'M')
        return add_name(parser);
    parser->passed_over += found.phase && found.phase != 'P' && !is_profile;
    return FLAME_OK;
}

static flame_status read_sample(event_parser *parser)
{
    trace *events = &parser->events;
    json_parser *json = events->json;
    trace_sample sample = {.time = FLAME_NO_TIME, .weight = 1, .stack = FLAME_NONE};
    parser->pid.count = parser->tid.count = parser->id.count = 0;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "ts"))
            TRY(flm_json_scaled(json, TRACE_DECIMALS, &sample.time));
        else if (flm_json_key_is(json, "weight"))
            TRY(flm_json_scaled(json, 0, &sample.weight));
        else if (flm_json_key_is(json, "sf"))
            TRY(copy_scalar(json, &parser->id));
        else if (flm_json_key_is(json, "pid") || flm_json_key_is(json, "tid"))
            TRY(copy_scalar(json, flm_json_key_is(json, "pid") ? &parser->pid : &parser->tid));
    }
    TRY(flm_json_status(json));
    TRY(flm_trace_find_stack(events, flm_buffer_str(&parser->id), &sample.stack));
    TRY(find_thread(parser, &sample.thread));
    return events->samples.count < FLAME_NONE ? VECTOR_PUSH(events->ctx, &events->samples, sample)
                                              : FLAME_ERR_MEMORY;
}

static flame_status read_each(event_parser *parser, flame_status (*read_item)(event_parser *))
{
    TRY(flm_json_enter(parser->events.json, JSON_ARRAY));
    while (flm_json_next(parser->events.json))
        TRY(read_item(parser));
    return flm_json_status(parser->events.json);
}

static flame_status parse(event_parser *parser)
{
    trace *events = &parser->events;
    json_parser *json = events->json;
    TRY(flm_strings_init(&events->keys, &events->key_heap, events->tree->seed));
    TRY(flm_strings_init(&events->stack_ids, &events->key_heap, events->tree->seed));
    if (json->type == JSON_ARRAY) {
        json->open_ended = true;
        return read_each(parser, read_event);
    }
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "traceEvents"))
            TRY(read_each(parser, read_event));
        else if (flm_json_key_is(json, "samples") && json->type == JSON_ARRAY)
            TRY(read_each(parser, read_sample));
        else if (flm_json_key_is(json, "stackFrames") && json->type == JSON_OBJECT)
            TRY(flm_trace_read_stacks(events));
    }
    TRY(flm_json_status(json));
    return events->samples.count ? flm_trace_check_stacks(events) : FLAME_OK;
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
    VECTOR_FREE(ctx, &parser->events.samples);
    flm_stack_table_free(&parser->events.stacks);
    flm_strings_free(&parser->events.stack_ids, &parser->events.key_heap);
    flm_strings_free(&parser->events.keys, &parser->events.key_heap);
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
        .events = {.json = json,
                   .tree = tree,
                   .ctx = json->in->ctx,
                   .key_heap = {.ctx = json->in->ctx, .limit = SIZE_MAX},
                   .stacks = {.in = json->in, .tree = tree}},
    };
    flame_status status = parse(&parser);
    if (status == FLAME_OK)
        status = flm_trace_build(&parser.events);
    if (status == FLAME_OK && parser.passed_over)
        status = flm_input_notice(json->in,
                                  "events that are no calls, such as instants, counters and "
                                  "asynchronous spans, are passed over: %zu",
                                  parser.passed_over);
    free_parser(&parser);
    return status;
}

static const json_sign signs[] = {
    {"traceEvents", NULL}, {"stackFrames", NULL}, {"samples", "sf"}, {"", "ph"}, {0}};
static const json_format format = {.read_document = read_trace, .signs = signs};

const flame_plugin flm_read_trace_event = {
    PLUGIN(FLAME_READER, "trace-event", "Trace events, from Chrome, clang -ftime-trace and others"),
    JSON_HOOKS(&format),
};
