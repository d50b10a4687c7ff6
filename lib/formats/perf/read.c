/* The text of `perf script`: a header for each sample, then its frames, leaf first. */
#include "formats/perf/recent.h"
#include "formats/perf/samples.h"
#include "formats/text/events.h"
#include "formats/text/text.h"
#include "reader_tools/memo.h"

typedef enum {
    NO_SAMPLE,
    AFTER_HEADER, /* any frame so far is the header's own, which a call chain replaces */
    IN_CHAIN,
    AFTER_CHAIN,
    SKIPPING, /* the frames of a sample that does not count */
} sample_state;

typedef struct perf_reader {
    perf_layout layout;
    event_choice events;
    text_stack stack;
    perf_frames frames;
    recent_headers recent;
    memo labels; /* by what stands ahead of a header's time */
    waiting_list waiting;

    sample_state state;
    bool spaced_out; /* an empty line follows even the header */
    bool completes;  /* it is no sample, but the rest of those that have its cookie */
    perf_sample sample;
} perf_reader;

static flame_status add_metrics(perf_reader *reader, const perf_header *header)
{
    flame_tree *tree = reader->stack.tree;
    char name[MAX_EVENT_BYTES];
    reader->stack.counts_samples = header->period.len > 0;
    if (header->period.len)
        TRY(flm_tree_add_metric(tree, flm_perf_metric(header->event, name), NULL));
    return flm_tree_add_metric(tree, (flame_metric){.name = "samples"}, NULL);
}

static perf_thread thread_of(const perf_header *header)
{
    return (perf_thread){header->comm, header->pid, header->tid, header->cpu};
}

/* Of "12.345678:", which is known to have that form. */
static int64_t parse_time(flame_str text)
{
    enum { MOST_WHOLE_DIGITS = 10 };
    uint64_t time = 0;
    size_t at = 0;
    for (; at < text.len && text.data[at] != '.'; at++)
        time = time * 10 + (uint64_t)(text.data[at] - '0');
    if (at == text.len || at > MOST_WHOLE_DIGITS)
        return FLAME_NO_TIME;
    size_t decimals = flm_min_size(text.len - at - 2, FLAME_MAX_DECIMALS);
    for (size_t i = 1; i <= decimals; i++)
        time = time * 10 + (uint64_t)(text.data[at + i] - '0');
    time *= (uint64_t)flm_power_of_ten((uint32_t)(FLAME_MAX_DECIMALS - decimals));
    return time <= INT64_MAX ? (int64_t)time : FLAME_NO_TIME;
}

/* The text has only the name of a thread, which stands for that of its process too. */
static flame_status find_context(perf_reader *reader, flame_str line, flame_str time)
{
    flame_tree *tree = reader->stack.tree;
    sample_context *context = &reader->sample.context;
    if (flm_tree_wants(tree, FLAME_KEEP_TIME))
        context->time = parse_time(time);
    if (!flm_tree_wants(tree, FLAME_KEEP_LABELS))
        return FLAME_OK;
    uint64_t *known;
    TRY(flm_memo_slot(reader->stack.in, &reader->labels, time.len ? flm_before(line, time) : line,
                      &known));
    if (*known == MEMO_EMPTY) {
        perf_header header = {0};
        flm_perf_classify(&reader->layout, line, &header);
        perf_thread thread = thread_of(&header);
        TRY(flm_perf_intern_labels(tree, &thread, thread.comm, &context->labels));
        *known = context->labels;
    }
    context->labels = (flame_labels_id)*known;
    return FLAME_OK;
}

static flame_status end_sample(perf_reader *reader, sample_state next)
{
    bool counts = reader->state != NO_SAMPLE && reader->state != SKIPPING;
    reader->state = next;
    if (!counts)
        return FLAME_OK;
    if (LIKELY(!reader->sample.cookie))
        return flm_perf_add_sample(&reader->frames, &reader->sample);
    return reader->completes
               ? flm_perf_complete(&reader->frames, &reader->waiting, reader->sample.cookie)
               : flm_perf_defer(&reader->frames, &reader->waiting, &reader->sample);
}

/* "DEFERRED CALLCHAIN [cookie: 300000009]" */
static void open_deferred(perf_reader *reader, flame_str record)
{
    flm_take_suffix(&record, "]");
    reader->sample.cookie = flm_hex_value(flm_take_hex_digits(&record, "[cookie: "));
    reader->completes = true;
    reader->state = reader->sample.cookie ? AFTER_HEADER : SKIPPING;
}

static flame_status open_sample(perf_reader *reader, flame_str line, flame_str time,
                                flame_str period)
{
    flame_input *in = reader->stack.in;
    reader->sample.period = (decimal){.value = 1};
    if (period.len)
        TRY(flm_read_number(in, period, &reader->sample.period));
    if (reader->stack.counts_samples != (period.len > 0))
        TRY(flm_input_warn(in, "only some samples have a period, so this one weighs 1; "
                               "print them all with the same perf script -F"));
    reader->state = AFTER_HEADER;
    reader->spaced_out = reader->completes = false;
    reader->sample.cookie = 0;
    return reader->stack.tree->keeps ? find_context(reader, line, time) : FLAME_OK;
}

static flame_status start_sample(perf_reader *reader, flame_str line, const perf_header *header)
{
    flame_input *in = reader->stack.in;
    TRY(end_sample(reader, SKIPPING));
    if (flm_str_starts(header->record, "PERF_RECORD_LOST"))
        return flm_input_warn(in, "perf lost events here (%.*s%s); record with a larger -m",
                              EXCERPT(header->record));
    perf_thread thread = thread_of(header);
    reader->stack.variant = flm_perf_is_jvm(&thread) ? VARIANT_JVM : VARIANT_NATIVE;
    if (flm_str_starts(header->record, "DEFERRED"))
        open_deferred(reader, header->record);
    if (header->record.len)
        return FLAME_OK;
    bool chosen;
    TRY(flm_event_choose(in, &reader->events, header->event, &chosen));
    if (!chosen)
        return FLAME_OK;

    if (reader->stack.tree->metric_count == 0)
        TRY(add_metrics(reader, header));
    TRY(open_sample(reader, line, header->time, header->period));
    return flm_perf_intern_root(&reader->frames.naming, &thread, &reader->sample.root);
}

static flame_status read_new_header(perf_reader *reader, flame_str line, const perf_header *header)
{
    const perf_naming *naming = &reader->frames.naming;
    TRY(start_sample(reader, line, header));
    if (reader->state == SKIPPING || reader->completes)
        return FLAME_OK;
    if (header->frame.len)
        return flm_perf_push_frame(&reader->frames, header->frame, flm_perf_frame(header->frame));
    recent_header *known =
        flm_recent_add(&reader->recent, line, header, naming->pid || naming->tid);
    if (known) {
        known->root = reader->sample.root;
        known->variant = reader->stack.variant;
    }
    return FLAME_OK;
}

static flame_status read_known_header(perf_reader *reader, flame_str line,
                                      const recent_header *known)
{
    TRY(end_sample(reader, SKIPPING));
    reader->sample.root = known->root;
    reader->stack.variant = known->variant;
    return open_sample(reader, line, (flame_str){line.data + known->time_at, known->time_len},
                       (flame_str){line.data + known->period_at, known->period_len});
}

static flame_status read_frame_line(perf_reader *reader, flame_str line)
{
    text_stack *stack = &reader->stack;
    bool is_bare = reader->layout.kind == PERF_LAYOUT_BARE;
    if (is_bare && (reader->state == NO_SAMPLE || !reader->layout.has_chains))
        TRY(start_sample(reader, STR(""), &(perf_header){0}));
    if (reader->state == SKIPPING)
        return FLAME_OK;
    if (reader->state == NO_SAMPLE) {
        reader->state = SKIPPING;
        return flm_input_reject_line(stack->in, "frames with no sample's header above them");
    }
    perf_frame parsed = flm_perf_frame(line);
    if (reader->layout.has_modules && flm_input_ended_mid_line(stack->in) && !parsed.module.len &&
        !parsed.is_inlined) {
        reader->state = SKIPPING;
        return flm_input_warn(stack->in, "the input is cut short in the middle of a sample");
    }
    if (reader->state == AFTER_CHAIN && !reader->spaced_out)
        TRY(flm_input_warn(stack->in, "frames after an empty line count to the sample above; "
                                      "is a header missing?"));
    if (reader->state == AFTER_HEADER)
        stack->frames.count = 0;
    reader->state = IN_CHAIN;

    if (UNLIKELY(flm_str_is(parsed.symbol, "(cookie)"))) {
        reader->sample.cookie = flm_hex_value(parsed.address);
        return FLAME_OK;
    }
    size_t first = stack->frames.count;
    TRY(flm_perf_push_frame(&reader->frames, line, parsed));
    /* A leaf's address may be any instruction's, so its line would only crowd the cache. */
    return first ? flm_stack_remember_line(stack, first) : FLAME_OK;
}

static flame_status read_blank_line(perf_reader *reader)
{
    reader->stack.in->lines_without_content++;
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
    return flm_input_reject_line(reader->stack.in,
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
        reader->stack.in->lines_without_content++;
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
    TRY(flm_perf_give_up(&reader->frames, &reader->waiting));
    TRY(flm_stack_flush(&reader->stack));
    return flm_event_check_met(in, &reader->events);
}

static flame_status read_perf(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user;
    (void)err;
    perf_reader reader = {
        .sample.context = NO_CONTEXT,
        .events = flm_event_choice(args),
        .stack = flm_stack(args, in, into),
    };
    reader.frames = (perf_frames){.stack = &reader.stack, .naming = flm_perf_naming(args, into)};
    flame_status status = read_samples(&reader);
    flm_perf_frames_free(&reader.frames);
    flm_perf_waiting_free(in->ctx, &reader.waiting);
    flm_memo_free(&reader.labels);
    flm_stack_free(&reader.stack);
    flm_event_choice_free(in->ctx, &reader.events);
    return status;
}

/* With few fields, a line here and there of any text may read as one of perf's. */
static bool is_mostly_samples(const perf_layout *layout, flame_str text)
{
    enum { JUDGED_LINES = 200, TITLE_LINES = 3 };
    size_t known = 0, unknown = 0;
    for (flame_str line; known + unknown < JUDGED_LINES && flm_str_line(&text, &line);) {
        perf_header header;
        perf_line_kind kind = flm_perf_classify(layout, line, &header);
        known += kind == PERF_LINE_FRAME || kind == PERF_LINE_HEADER;
        unknown += kind == PERF_LINE_UNKNOWN;
    }
    return unknown <= TITLE_LINES + known / 8;
}

static int32_t probe_perf(void *user, const void *head, size_t len)
{
    (void)user;
    perf_layout layout = flm_perf_survey(flm_probed_text(head, len));
    if (layout.has_perf_comments ||
        (layout.kind == PERF_LAYOUT_ANCHORED && layout.has_modules && layout.has_times))
        return 70;
    if (layout.kind == PERF_LAYOUT_NONE || !is_mostly_samples(&layout, flm_probed_text(head, len)))
        return 0;
    if (layout.kind == PERF_LAYOUT_ANCHORED)
        return layout.has_frames ? 70 : 20;
    return layout.has_frames ? 50 : 0;
}

static const flame_option options[] = {PERF_OPTIONS};

const flame_plugin flm_read_perf = {
    PLUGIN(FLAME_READER, "perf", "Linux perf: the text of perf script"),
    WITH_OPTIONS(options),
    .probe = probe_perf,
    .read = read_perf,
    .boundary = flm_perf_boundary,
};
