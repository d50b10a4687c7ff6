/* The text of `perf script`: a header for each sample, then its frames, leaf first. */
#include "formats/perf/frames.h"
#include "formats/perf/lines.h"
#include "formats/perf/recent.h"
#include "formats/text/events.h"
#include "formats/text/words.h"

enum { MAX_EVENT_BYTES = 256 };

typedef enum {
    NO_SAMPLE,
    AFTER_HEADER, /* any frame so far is the header's own, which a call chain replaces */
    IN_CHAIN,
    AFTER_CHAIN,
    SKIPPING, /* the frames of a sample that does not count */
} sample_state;

typedef struct perf_reader {
    const flame_args *args;
    bool skips_callers;
    perf_layout layout;
    event_choice events;
    text_stack stack;
    perf_frames frames;
    recent_headers recent;

    sample_state state;
    bool spaced_out;     /* an empty line follows even the header */
    flame_frame_id root; /* or FLAME_NONE */
    decimal period;
} perf_reader;

/* ---- Metrics ---- */

/* "cycles" for "cycles:ppp" and "cpu_core/cycles/u", so that such recordings can be compared. */
static flame_str plain_event(flame_str event)
{
    size_t close = flm_str_find_last(event, '/');
    if (close != NOT_FOUND && close > 0)
        event = flm_base_name(flm_str_prefix(event, close));
    size_t colon = flm_str_find_last(event, ':');
    if (colon != NOT_FOUND && flm_all_of(flm_str_from(event, colon + 1), "ukhIGHpPSDWebR"))
        event.len = colon;
    return event;
}

static const char *unit_of(flame_str event)
{
    if (flm_str_starts(event, "cpu-clock") || flm_str_starts(event, "task-clock") ||
        flm_str_is(event, "offcpu-time"))
        return "nanoseconds";
    if (flm_str_is(event, "cpu-cycles"))
        return "cycles";
    /* Only a plain word reads well after a number. */
    return flm_all_of(event, "abcdefghijklmnopqrstuvwxyz-") ? event.data : "events";
}

static flame_status add_metrics(perf_reader *reader, const perf_header *header)
{
    flame_tree *tree = reader->stack.tree;
    reader->stack.counts_samples = header->period.len > 0;
    if (header->period.len) {
        char name[MAX_EVENT_BYTES] = "";
        flame_str event = plain_event(header->event);
        if (event.len && event.len < sizeof name)
            memcpy(name, event.data, event.len);
        flame_metric metric = {.name = "period", .unit = "events"};
        if (name[0] && strcmp(name, "samples") != 0)
            metric = (flame_metric){.name = name, .unit = unit_of(flm_str(name))};
        TRY(flm_tree_add_metric(tree, metric, NULL));
    }
    return flm_tree_add_metric(tree, (flame_metric){.name = "samples"}, NULL);
}

/* ---- Samples ---- */

/* Drops the callers of the innermost frame that --skip-after names. False if there is none. */
static bool skip_callers(perf_reader *reader)
{
    text_stack *stack = &reader->stack;
    bool found = false;
    const char *name;
    for (size_t nth = 0; (name = flame_args_string(reader->args, "skip-after", nth)); nth++) {
        for (size_t i = 0; i < stack->frames.count; i++) {
            if (flm_str_is(flm_frame_name(stack->tree, stack->frames.items[i]), name)) {
                stack->frames.count = i + 1;
                found = true;
            }
        }
    }
    return found;
}

static flame_status end_sample(perf_reader *reader, sample_state next)
{
    text_stack *stack = &reader->stack;
    bool counts = reader->state != NO_SAMPLE && reader->state != SKIPPING;
    reader->state = next;
    if (!counts)
        return FLAME_OK;

    bool rooted_anew = reader->skips_callers && skip_callers(reader);
    if (reader->root != FLAME_NONE && !rooted_anew)
        TRY(flm_stack_push_id(stack, reader->root));
    return flm_stack_add(stack, 0, stack->counts_samples ? reader->period : (decimal){.value = 1});
}

static flame_status open_sample(perf_reader *reader, flame_str period)
{
    flame_input *in = reader->stack.in;
    reader->period = (decimal){.value = 1};
    if (period.len)
        TRY(flm_read_number(in, period, &reader->period));
    if (reader->stack.counts_samples != (period.len > 0))
        TRY(flm_input_warn(in, "only some samples have a period, so this one weighs 1; "
                               "print them all with the same perf script -F"));
    reader->state = AFTER_HEADER;
    reader->spaced_out = false;
    return FLAME_OK;
}

static flame_status start_sample(perf_reader *reader, const perf_header *header)
{
    flame_input *in = reader->stack.in;
    TRY(end_sample(reader, SKIPPING));
    if (flm_str_starts(header->record, "PERF_RECORD_LOST"))
        return flm_input_warn(in, "perf lost events here (%.*s%s); record with a larger -m",
                              EXCERPT(header->record));
    if (header->record.len)
        return FLAME_OK;
    bool chosen;
    TRY(flm_event_choose(in, &reader->events, header->event, &chosen));
    if (!chosen)
        return FLAME_OK;

    if (reader->stack.tree->metric_count == 0)
        TRY(add_metrics(reader, header));
    TRY(open_sample(reader, header->period));
    TRY(flm_perf_intern_root(&reader->frames, header, &reader->root));
    return header->frame.len ? flm_perf_push_frame(&reader->frames, header->frame) : FLAME_OK;
}

static flame_status read_new_header(perf_reader *reader, flame_str line, const perf_header *header)
{
    TRY(start_sample(reader, header));
    if (reader->state == SKIPPING)
        return FLAME_OK;
    recent_header *known =
        flm_recent_add(&reader->recent, line, header, reader->frames.pid || reader->frames.tid);
    if (known) {
        known->root = reader->root;
        known->variant = reader->stack.variant;
    }
    return FLAME_OK;
}

static flame_status read_known_header(perf_reader *reader, flame_str line,
                                      const recent_header *known)
{
    TRY(end_sample(reader, SKIPPING));
    reader->root = known->root;
    reader->stack.variant = known->variant;
    return open_sample(reader, (flame_str){line.data + known->period_at, known->period_len});
}

static flame_status read_frame_line(perf_reader *reader, flame_str line)
{
    text_stack *stack = &reader->stack;
    bool is_bare = reader->layout.kind == PERF_LAYOUT_BARE;
    if (is_bare && (reader->state == NO_SAMPLE || !reader->layout.has_chains))
        TRY(start_sample(reader, &(perf_header){0}));
    if (reader->state == SKIPPING)
        return FLAME_OK;
    if (reader->state == NO_SAMPLE) {
        reader->state = SKIPPING;
        return flm_input_warn(stack->in, "frames with no sample's header above them");
    }
    if (reader->layout.has_modules && flm_input_ended_mid_line(stack->in) &&
        !flm_perf_frame(line).module.len) {
        reader->state = SKIPPING;
        return flm_input_warn(stack->in, "the input is cut short in the middle of a sample");
    }
    if (reader->state == AFTER_CHAIN && !reader->spaced_out)
        TRY(flm_input_warn(stack->in, "frames after an empty line count to the sample above; "
                                      "is a header missing?"));
    if (reader->state == AFTER_HEADER)
        stack->frames.count = 0;
    reader->state = IN_CHAIN;

    size_t first = stack->frames.count;
    TRY(flm_perf_push_frame(&reader->frames, line));
    /* A leaf's address may be any instruction's, so its line would only crowd the cache. */
    return first ? flm_stack_remember_line(stack, first) : FLAME_OK;
}

static flame_status read_blank_line(perf_reader *reader)
{
    if (reader->layout.kind == PERF_LAYOUT_BARE)
        return end_sample(reader, NO_SAMPLE);
    if (reader->state == AFTER_HEADER)
        reader->spaced_out = true;
    else if (reader->state == IN_CHAIN)
        reader->state = AFTER_CHAIN;
    return FLAME_OK;
}

static flame_status read_unknown_line(perf_reader *reader, flame_str line)
{
    /* Between samples it may be a spoilt header, whose frames must not join the sample above. */
    if (reader->state == AFTER_CHAIN)
        TRY(end_sample(reader, NO_SAMPLE));
    flame_str text = flm_str_trim(line);
    return flm_input_warn(reader->stack.in,
                          "expected a sample or a frame of perf script, not \"%.*s%s\"",
                          EXCERPT(text));
}

static flame_status read_line(perf_reader *reader, flame_str line)
{
    const recent_header *known = flm_recent_find(&reader->recent, line);
    if (known)
        return read_known_header(reader, line, known);
    perf_header header;
    switch (flm_perf_classify(&reader->layout, line, &header)) {
    case PERF_LINE_BLANK:
        return read_blank_line(reader);
    case PERF_LINE_HEADER:
        return read_new_header(reader, line, &header);
    case PERF_LINE_FRAME:
        return read_frame_line(reader, line);
    case PERF_LINE_SOURCE:
        return reader->state == SKIPPING ? FLAME_OK : flm_perf_add_source(&reader->frames, line);
    case PERF_LINE_REMARK:
        return FLAME_OK;
    default:
        return read_unknown_line(reader, line);
    }
}

/* Within a call chain, the lines that the cache knows need no further look. */
static bool take_line(perf_reader *reader, flame_str *line)
{
    if (reader->state == IN_CHAIN && reader->layout.has_chains)
        return flm_stack_next_line(&reader->stack, line);
    return flm_window_line(&reader->stack.lines, line);
}

/* A later part of an input goes by the event that came first in the whole. */
static flame_status take_first_event(perf_reader *reader, flame_str head)
{
    perf_header header;
    for (flame_str line; flm_str_line(&head, &line) && head.len;) {
        if (flm_perf_classify(&reader->layout, line, &header) == PERF_LINE_HEADER &&
            !header.record.len)
            return flm_event_set_first(reader->stack.in->ctx, &reader->events, header.event);
    }
    return FLAME_ERR_UNSUPPORTED; /* which leaves the input to one thread */
}

static flame_status read_samples(perf_reader *reader)
{
    flame_input *in = reader->stack.in;
    flame_str head, line;
    TRY(flm_input_head(in, &head));
    reader->layout = flm_perf_survey(head);
    if (in->whole)
        TRY(take_first_event(reader, head));

    while (take_line(reader, &line))
        TRY(read_line(reader, line));
    TRY(in->status);
    TRY(end_sample(reader, NO_SAMPLE));
    TRY(flm_stack_flush(&reader->stack));
    return flm_event_check_met(in, &reader->events);
}

static flame_status read_perf(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user;
    (void)err;
    perf_reader reader = {
        .args = args,
        .skips_callers = flm_args_given(args, "skip-after"),
        .events = flm_event_choice(args),
        .stack = flm_stack(args, in, into),
    };
    reader.frames = flm_perf_frames(args, &reader.stack);
    flame_status status = read_samples(&reader);
    flm_perf_frames_free(&reader.frames);
    flm_stack_free(&reader.stack);
    flm_event_choice_free(in->ctx, &reader.events);
    return status;
}

static int32_t probe_perf(void *user, const void *head, size_t len)
{
    (void)user;
    perf_layout layout = flm_perf_survey(flm_probed_text(head, len));
    if (layout.has_perf_comments || (layout.kind == PERF_LAYOUT_ANCHORED && layout.has_frames))
        return 70;
    if (layout.has_frames)
        return 50;
    return layout.kind == PERF_LAYOUT_ANCHORED ? 20 : 0;
}

static const flame_option options[] = {
    BOOL_OPTION("pid", "Keep processes apart, by their ids"),
    BOOL_OPTION("tid", "Keep threads apart, by their ids"),
    BOOL_OPTION("kernel", "Mark kernel frames with _[k]"),
    BOOL_OPTION("jit", "Mark JIT-compiled frames with _[j]"),
    BOOL_OPTION("all", "Mark both kernel and JIT-compiled frames"),
    BOOL_OPTION("addrs", "Name frames that have no symbol by their addresses"),
    BOOL_OPTION("keep-addresses", "Keep each frame's address, for the formats that store one"),
    BOOL_OPTION("srcline", "Add to names the positions from perf script -F +srcline"),
    EVENT_FILTER_OPTION,
    LIST_OPTION("skip-after", "Drop the callers of the function of this name"),
    TIDY_RUST_OPTION,
};

const flame_plugin flm_read_perf = {
    PLUGIN(FLAME_READER, "perf", "Linux perf: the text of perf script"),
    WITH_OPTIONS(options),
    .probe = probe_perf,
    .read = read_perf,
    .boundary = flm_perf_boundary,
};
