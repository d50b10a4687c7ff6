/* Pairing a trace's events into spans, and nesting those. */
#include "formats/chrome/trace.h"
#include "plugin/labels.h"
#include "primitives/sort.h"
#include "quantities/decimal.h"
#include "reader_tools/weights.h"

/* How far down the stack an E event looks for a B of its name. */
enum { MATCH_DEPTH = 32 };

typedef struct open_call {
    flame_node_id node;
    int64_t end;
} open_call;

typedef struct trace_builder {
    trace *events;
    flame_input *in;
    VECTOR(uint32_t) order; /* of spans */
    VECTOR(uint32_t) begun;
    VECTOR(open_call) calls;
    flame_labels_id labels; /* of the thread at hand */
    int64_t now;            /* weight has been given out up to here */
    size_t used[TRACK_PROFILE + 1];
} trace_builder;

static trace_span *span_at(const trace_builder *builder, size_t position)
{
    return &builder->events->spans.items[builder->order.items[position]];
}

static int compare_starts(const void *user, uint32_t a, uint32_t b)
{
    const trace *events = user;
    const trace_span *first = &events->spans.items[a], *second = &events->spans.items[b];
    if (first->thread == second->thread)
        return COMPARE(first->start, second->start);
    const trace_track *tracks = events->tracks.items;
    int by_process = COMPARE(tracks[first->thread].owner, tracks[second->thread].owner);
    return by_process ? by_process : COMPARE(first->thread, second->thread);
}

static int compare_nesting(const void *user, uint32_t a, uint32_t b)
{
    const trace_span *spans = ((const trace *)user)->spans.items;
    int by_start = compare_starts(user, a, b);
    return by_start ? by_start : COMPARE(spans[b].duration, spans[a].duration);
}

/* Sorts the events that are paired and whole, or else the B and E events that are not yet. */
static flame_status sort_spans(trace_builder *builder, bool whole)
{
    const trace *events = builder->events;
    builder->order.count = 0;
    for (uint32_t i = 0; i < events->spans.count; i++) {
        if ((events->spans.items[i].duration >= 0) == whole)
            TRY(VECTOR_PUSH(events->ctx, &builder->order, i));
    }
    return flm_sort_ids(events->ctx, builder->order.items, builder->order.count,
                        whole ? compare_nesting : compare_starts, events);
}

#define WARN_OF(builder, span, problem)                                                            \
    flm_input_warn((builder)->in, "the event '%.*s%s' at ts %s " problem,                          \
                   EXCERPT(flm_frame_name((builder)->events->tree, (span)->frame)),                \
                   flm_format_decimal((span)->start, TRACE_DECIMALS).text)

/* ---- Pairing ---- */

static flame_status end_span(const trace_builder *builder, trace_span *span, int64_t end)
{
    if (!__builtin_sub_overflow(end, span->start, &span->duration))
        return FLAME_OK;
    return flm_input_fail(builder->in, FLAME_ERR_OVERFLOW, "a span is too long for 64 bits");
}

/* An E ends the latest B, but its name settles the order of events that share a time. */
static flame_status pair_end(trace_builder *builder, const trace_span *end)
{
    trace_span *spans = builder->events->spans.items;
    uint32_t *begun = builder->begun.items;
    size_t count = builder->begun.count;
    if (count == 0)
        return WARN_OF(builder, end, "is an E without a B");
    size_t match = count - 1;
    for (size_t i = count; i-- > 0 && count - i <= MATCH_DEPTH;) {
        if (spans[begun[i]].frame == end->frame) {
            match = i;
            break;
        }
    }
    TRY(end_span(builder, &spans[begun[match]], end->start));
    memmove(begun + match, begun + match + 1, (--builder->begun.count - match) * sizeof *begun);
    return FLAME_OK;
}

static flame_status end_unpaired(trace_builder *builder, int64_t end)
{
    while (builder->begun.count) {
        trace_span *span =
            &builder->events->spans.items[builder->begun.items[--builder->begun.count]];
        TRY(WARN_OF(builder, span, "has no E, and lasts until its thread's last event"));
        TRY(end_span(builder, span, end));
    }
    return FLAME_OK;
}

static flame_status pair_events(trace_builder *builder)
{
    trace *events = builder->events;
    for (size_t i = 0; i < events->spans.count; i++) {
        const trace_span *span = &events->spans.items[i];
        trace_track *thread = &events->tracks.items[span->thread];
        int64_t end = span->start + (span->duration > 0 ? span->duration : 0);
        if (end > thread->last_time)
            thread->last_time = end;
    }
    TRY(sort_spans(builder, false));
    for (size_t i = 0; i < builder->order.count; i++) {
        const trace_span *span = span_at(builder, i);
        if (span->duration == SPAN_BEGINS)
            TRY(VECTOR_PUSH(events->ctx, &builder->begun, builder->order.items[i]));
        else
            TRY(pair_end(builder, span));
        if (i + 1 == builder->order.count || span_at(builder, i + 1)->thread != span->thread)
            TRY(end_unpaired(builder, events->tracks.items[span->thread].last_time));
    }
    return FLAME_OK;
}

/* ---- Processes and threads ---- */

static void use_thread(trace_builder *builder, uint32_t thread)
{
    trace_track *tracks = builder->events->tracks.items;
    trace_track *process = &tracks[tracks[thread].owner];
    builder->used[TRACK_THREAD] += !tracks[thread].is_used;
    builder->used[TRACK_PROCESS] += !process->is_used;
    tracks[thread].is_used = process->is_used = true;
}

/* A track that is the only one of its role and has no name would only add noise. */
static flame_status enter_track(const trace_builder *builder, const trace_track *track,
                                flame_node_id *node)
{
    if (!track->is_named && builder->used[track->role] < 2)
        return FLAME_OK;
    uint32_t kind = track->role == TRACK_THREAD ? FLAME_KIND_THREAD : FLAME_KIND_PROCESS;
    flame_tree *tree = builder->events->tree;
    flame_frame_id frame;
    TRY(flm_tree_intern_parts(tree, &(tree_frame){.name = track->name, .kind = kind}, &frame));
    return kind == FLAME_KIND_THREAD ? flm_tree_start_call(tree, *node, frame, node)
                                     : flm_tree_descend(tree, *node, frame, node);
}

static flame_str id_of(const trace *events, uint32_t track)
{
    return flm_str(events->keys.entries[track + 1].data + strlen("tid "));
}

static flame_str name_of(const trace *events, uint32_t track)
{
    const trace_track *named = &events->tracks.items[track];
    return named->is_named && named->name != FLAME_NONE ? flm_tree_string(events->tree, named->name)
                                                        : STR("");
}

static flame_status enter_thread(trace_builder *builder, uint32_t thread, flame_node_id *node)
{
    const trace *events = builder->events;
    uint32_t process = events->tracks.items[thread].owner;
    TRY(INTERN_LABELS(events->tree, &builder->labels, {"process", name_of(events, process)},
                      {"pid", id_of(events, process)}, {"thread", name_of(events, thread)},
                      {"tid", id_of(events, thread)}));
    *node = FLAME_ROOT;
    TRY(enter_track(builder, &events->tracks.items[process], node));
    return enter_track(builder, &events->tracks.items[thread], node);
}

/* ---- Nesting ---- */

static open_call *innermost(const trace_builder *builder)
{
    return builder->calls.count ? &builder->calls.items[builder->calls.count - 1] : NULL;
}

/* Gives the time up to `time` to the innermost call, if there is one. */
static flame_status pass_time(trace_builder *builder, int64_t time)
{
    const open_call *call = innermost(builder);
    int64_t since = builder->now;
    builder->now = time;
    if (!call || time == since)
        return FLAME_OK;
    decimal weight =
        flm_decimal_shortest((decimal){.value = time - since, .decimals = TRACE_DECIMALS});
    sample_context context = {since, time - since, builder->labels};
    return flm_add_sample(builder->in, builder->events->tree, call->node, context, 0, &weight, 1);
}

static flame_status close_calls(trace_builder *builder, int64_t time)
{
    for (const open_call *call; (call = innermost(builder)) && call->end <= time;) {
        TRY(pass_time(builder, call->end));
        builder->calls.count--;
    }
    return FLAME_OK;
}

/*
 * A span that outlasts an open one is cut to fit inside it, unless it lies mostly outside. Then it
 * is the next call, and the open one ends early. Rounded timestamps cause both.
 */
static flame_status add_span(trace_builder *builder, const trace_span *span, flame_node_id base)
{
    open_call fresh = {.end = span->start + span->duration};
    TRY(close_calls(builder, span->start));
    TRY(pass_time(builder, span->start));
    for (const open_call *call; (call = innermost(builder)) && call->end < fresh.end;) {
        TRY(WARN_OF(builder, span, "partly overlaps another; one of them is cut short"));
        if (fresh.end - call->end > call->end - span->start)
            builder->calls.count--;
        else
            fresh.end = call->end;
    }
    TRY(flm_input_check_depth(builder->in, builder->calls.count + 1));
    flame_node_id parent = builder->calls.count ? innermost(builder)->node : base;
    TRY(flm_tree_start_call(builder->events->tree, parent, span->frame, &fresh.node));
    return VECTOR_PUSH(builder->events->ctx, &builder->calls, fresh);
}

static flame_status add_spans(trace_builder *builder)
{
    uint32_t metric;
    flame_metric duration = {.name = "duration", .unit = "microseconds"};
    TRY(flm_tree_add_metric(builder->events->tree, duration, &metric));
    flame_node_id base = FLAME_ROOT;
    for (size_t i = 0; i < builder->order.count; i++) {
        const trace_span *span = span_at(builder, i);
        if (i == 0 || span_at(builder, i - 1)->thread != span->thread) {
            TRY(close_calls(builder, INT64_MAX));
            TRY(enter_thread(builder, span->thread, &base));
        }
        TRY(add_span(builder, span, base));
        TRY(flm_input_work(builder->in, 1));
    }
    return close_calls(builder, INT64_MAX);
}

static int compare_samples(const void *user, uint32_t a, uint32_t b)
{
    const trace_sample *samples = user;
    int by_thread = COMPARE(samples[a].thread, samples[b].thread);
    return by_thread ? by_thread : COMPARE(samples[a].time, samples[b].time);
}

static flame_status add_samples(trace_builder *builder)
{
    trace *events = builder->events;
    const trace_sample *samples = events->samples.items;
    uint32_t metric, thread = FLAME_NONE;
    TRY(flm_use_metric(events->tree, (flame_metric){.name = "samples"}, &metric));
    for (builder->order.count = 0; builder->order.count < events->samples.count;) {
        uint32_t next = (uint32_t)builder->order.count;
        TRY(VECTOR_PUSH(events->ctx, &builder->order, next));
    }
    TRY(flm_sort_ids(events->ctx, builder->order.items, builder->order.count, compare_samples,
                     samples));
    flame_node_id base = FLAME_ROOT, leaf;
    for (size_t i = 0; i < builder->order.count; i++) {
        const trace_sample *sample = &samples[builder->order.items[i]];
        if (sample->thread != thread)
            TRY(enter_thread(builder, thread = sample->thread, &base));
        TRY(flm_stack_table_place(&events->stacks, base, sample->stack, &leaf));
        sample_context context = {.time = sample->time, .labels = builder->labels};
        TRY(flm_add_sample(builder->in, events->tree, leaf, context, metric,
                           &(decimal){.value = sample->weight}, 1));
    }
    return FLAME_OK;
}

/* A recording may open with the last chunks of an earlier profile, whose first node is lost. */
static bool is_leftover(const trace_track *track)
{
    const v8_profile *profile = track->profile;
    return profile && !track->has_start &&
           !(profile->nodes.count && profile->nodes.items[0].id == 1);
}

static bool has_profile(const trace_track *track)
{
    return track->profile && !is_leftover(track) &&
           (track->profile->nodes.count || track->profile->samples.count);
}

static flame_status build(trace_builder *builder)
{
    const trace *events = builder->events;
    const trace_track *tracks = events->tracks.items;
    bool has_spans = events->samples.count == 0;
    TRY(pair_events(builder));
    TRY(sort_spans(builder, true));
    for (size_t i = 0; i < builder->order.count; i++)
        has_spans |= span_at(builder, i)->duration > 0;
    builder->order.count = has_spans ? builder->order.count : 0;
    for (size_t i = 0; i < builder->order.count; i++)
        use_thread(builder, span_at(builder, i)->thread);
    for (size_t i = 0; i < events->samples.count; i++)
        use_thread(builder, events->samples.items[i].thread);
    for (size_t i = 0; i < events->tracks.count; i++) {
        if (is_leftover(&tracks[i]) && tracks[i].profile->samples.count)
            TRY(flm_input_warn_at(builder->in, tracks[i].profile->samples_place,
                                  "%zu samples are left over from a profile whose start is not in "
                                  "the trace, and are passed over",
                                  tracks[i].profile->samples.count));
        if (has_profile(&tracks[i]))
            use_thread(builder, tracks[i].owner);
    }
    if (builder->used[TRACK_THREAD] == 0)
        return flm_input_fail(
            builder->in, FLAME_ERR_FORMAT,
            "the trace has no whole B/E or X event, no samples and no V8 profile");
    if (builder->order.count)
        TRY(add_spans(builder));
    for (size_t i = 0; i < events->tracks.count; i++) {
        if (!has_profile(&tracks[i]))
            continue;
        flame_node_id base;
        TRY(enter_thread(builder, tracks[i].owner, &base));
        TRY(flm_v8_build(events->json, tracks[i].profile, events->tree, base, builder->labels));
    }
    return events->samples.count ? add_samples(builder) : FLAME_OK;
}

flame_status flm_trace_build(trace *events)
{
    trace_builder builder = {.events = events, .in = events->json->in};
    flame_status status = build(&builder);
    VECTOR_FREE(events->ctx, &builder.order);
    VECTOR_FREE(events->ctx, &builder.begun);
    VECTOR_FREE(events->ctx, &builder.calls);
    return status;
}
