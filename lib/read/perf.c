/* The text of `perf script`: a header for each sample, then its frames, leaf first. */
#include "read/events.h"
#include "read/perf_lines.h"
#include "read/stack.h"
#include "read/weights.h"
#include "read/words.h"

typedef struct perf_settings {
    bool pid, tid, mark_kernel, mark_jit, source_lines, skips_callers;
    bool names_addresses, keeps_addresses;
} perf_settings;

typedef enum {
    NO_SAMPLE,
    AFTER_HEADER, /* any frame so far is the header's own, which a call chain replaces */
    IN_CHAIN,
    AFTER_CHAIN,
    SKIPPING, /* the frames of a sample that does not count */
} sample_state;

/* A line means other frames under a JVM, where a leading L opens a class name. */
enum { VARIANT_NATIVE, VARIANT_JVM };

typedef struct perf_reader {
    const flame_args *args;
    perf_settings settings;
    perf_layout layout;
    event_choice events;
    text_stack stack;
    byte_buffer scratch;

    sample_state state;
    bool spaced_out;     /* an empty line follows even the header */
    flame_frame_id root; /* or FLAME_NONE */
    decimal period;
    bool counts_periods; /* as metric 0; samples are then metric 1 */
} perf_reader;

/* Puts the parts together in the scratch buffer. */
static flame_status join(perf_reader *reader, const flame_str *parts, size_t count, flame_str *out)
{
    reader->scratch.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].len)
            TRY(flm_buffer_append(reader->stack.in->ctx, &reader->scratch, parts[i].data,
                                  parts[i].len));
    }
    *out = flm_buffer_str(&reader->scratch);
    return FLAME_OK;
}

#define JOIN(reader, out, ...)                                                                     \
    join((reader), (flame_str[]){__VA_ARGS__}, COUNT_OF(((flame_str[]){__VA_ARGS__})), (out))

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
    reader->counts_periods = header->period.len > 0;
    if (reader->counts_periods) {
        flame_str event = plain_event(header->event), name;
        bool is_usable =
            event.len && !memchr(event.data, 0, event.len) && !flm_str_is(event, "samples");
        TRY(JOIN(reader, &name, is_usable ? event : STR("period"), STR("\0")));
        const char *unit = is_usable ? unit_of(flm_str(name.data)) : "events";
        TRY(flm_tree_add_metric(tree, (flame_metric){.name = name.data, .unit = unit}, NULL));
    }
    return flm_tree_add_metric(tree, (flame_metric){.name = "samples"}, NULL);
}

/* ---- Frames ---- */

static bool is_kernel(const perf_reader *reader, const perf_frame *frame)
{
    flame_str module = frame->module;
    if (flm_str_starts(module, "[")) {
        /* Marks go where they always have: on [vdso] and [heap] too. */
        if (reader->settings.mark_kernel)
            return !flm_str_contains(module, "unknown");
        if (flm_str_starts(module, "[kernel"))
            return true;
    }
    return flm_str_ends(module, "vmlinux") ||
           (frame->address.len == 2 * sizeof(uint64_t) && flm_str_starts(frame->address, "ffff"));
}

static bool is_jit(flame_str module)
{
    flame_str file = module;
    if (flm_take_suffix(&file, ".map"))
        return flm_take_digits(&file, "/perf-").len > 0;
    return flm_take_suffix(&file, ".so") && flm_take_digits(&file, "-").len &&
           flm_take_digits(&file, "/jitted-").len;
}

static flame_frame describe(const perf_reader *reader, const perf_frame *parsed)
{
    flame_frame frame = {.name = parsed->symbol, .module = parsed->module};
    if (reader->settings.keeps_addresses)
        frame.address = flm_hex_value(parsed->address);
    bool marked = false;
    if (is_kernel(reader, parsed)) {
        frame.kind = FLAME_KIND_KERNEL;
        marked = reader->settings.mark_kernel;
    } else if (is_jit(parsed->module)) {
        frame.kind = FLAME_KIND_JIT;
        marked = reader->settings.mark_jit;
    } else {
        frame.kind = FLAME_KIND_NATIVE;
    }
    if (flm_str_is(parsed->module, "inlined")) {
        frame.module = STR("");
        frame.flags = FLAME_FRAME_INLINED;
    } else if (marked) {
        frame.flags = FLAME_FRAME_MARKED;
    }
    return frame;
}

/* "[libc.so.6]", or "[libc.so.6 <7f12>]" with --addrs. */
static flame_status name_unknown(perf_reader *reader, const perf_frame *frame, flame_str *name)
{
    if (!frame->has_symbol && !frame->module.len)
        return JOIN(reader, name, STR("0x"), frame->address);
    bool has_module = frame->module.len && !flm_str_is(frame->module, "[unknown]");
    flame_str module = has_module ? flm_base_name(frame->module) : STR("unknown");
    if (reader->settings.names_addresses)
        return JOIN(reader, name, STR("["), module, STR(" <"), frame->address, STR(">]"));
    return JOIN(reader, name, STR("["), module, STR("]"));
}

static flame_status push_frame(perf_reader *reader, flame_str text)
{
    perf_frame parsed = flm_perf_frame(text);
    flame_frame frame = describe(reader, &parsed);
    if (!parsed.has_symbol || flm_str_is(parsed.symbol, "[unknown]")) {
        TRY(name_unknown(reader, &parsed, &frame.name));
        return flm_stack_push(&reader->stack, &frame);
    }
    spelling how = {.jvm = reader->stack.variant == VARIANT_JVM, .unquoted = true};
    return flm_stack_push_symbol(&reader->stack, frame, how);
}

/* Turns the frame above into "function:file:line". */
static flame_status read_source_line(perf_reader *reader, flame_str line)
{
    text_stack *stack = &reader->stack;
    if (!reader->settings.source_lines || stack->frames.count == 0)
        return FLAME_OK;
    flame_frame_id *last = &stack->frames.items[stack->frames.count - 1];
    flame_frame frame = flm_frame(stack->tree, *last);
    flame_str place = flm_str_trim(line), remark;
    while (flm_take_group(&place, "()", &remark))
        continue;
    if (flm_take_suffix(&place, "]"))
        flm_take_hex_digits(&place, "["); /* of "libc.so.6[27305]", the module is left */
    else
        frame.file = flm_split_place(place, &frame.line);
    TRY(JOIN(reader, &frame.name, frame.name, STR(":"), place));
    return flm_tree_intern(stack->tree, &frame, last);
}

/* ---- Samples ---- */

/* "comm", "comm-pid" or "comm-pid/tid". */
static flame_status intern_root(perf_reader *reader, const perf_header *header)
{
    const perf_settings *settings = &reader->settings;
    flame_frame frame = {.kind = settings->tid ? FLAME_KIND_THREAD : FLAME_KIND_PROCESS};
    flame_str dash = header->comm.len ? STR("-") : STR("");
    flame_str pid = header->pid.len ? header->pid : STR("?");
    flame_str tid = header->tid.len ? header->tid : STR("?");
    if (settings->tid)
        TRY(JOIN(reader, &frame.name, header->comm, dash, pid, STR("/"), tid));
    else if (settings->pid)
        TRY(JOIN(reader, &frame.name, header->comm, dash, pid));
    else
        TRY(JOIN(reader, &frame.name, header->comm));

    reader->root = FLAME_NONE;
    if (!frame.name.len)
        return FLAME_OK;
    for (size_t at = 0; at < frame.name.len; at++) {
        if (reader->scratch.items[at] == ' ')
            reader->scratch.items[at] = '_';
    }
    return flm_tree_intern(reader->stack.tree, &frame, &reader->root);
}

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

    bool rooted_anew = reader->settings.skips_callers && skip_callers(reader);
    if (reader->root != FLAME_NONE && !rooted_anew)
        TRY(flm_stack_push_id(stack, reader->root));
    flame_node_id node;
    TRY(flm_stack_finish(stack, &node));
    if (reader->counts_periods)
        TRY(flm_add_weight(stack->in, stack->tree, node, 0, reader->period));
    return flm_tree_add(stack->tree, node, reader->counts_periods ? 1 : 0, 1);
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
    reader->period = (decimal){.value = 1};
    if (header->period.len)
        TRY(flm_read_number(in, header->period, &reader->period));
    if (reader->counts_periods != (header->period.len > 0))
        TRY(flm_input_warn(in, "only some samples have a period, so this one weighs 1; "
                               "print them all with the same perf script -F"));
    TRY(intern_root(reader, header));
    reader->stack.variant = flm_str_starts(header->comm, "java") ? VARIANT_JVM : VARIANT_NATIVE;
    reader->state = AFTER_HEADER;
    reader->spaced_out = false;
    return header->frame.len ? push_frame(reader, header->frame) : FLAME_OK;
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
    TRY(push_frame(reader, line));
    /* A leaf's address may be any instruction's, so its line would only crowd the cache. */
    return first ? flm_stack_remember(stack, flm_line_key(line, stack->variant), first) : FLAME_OK;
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
    perf_header header;
    switch (flm_perf_classify(&reader->layout, line, &header)) {
    case PERF_LINE_BLANK:
        return read_blank_line(reader);
    case PERF_LINE_HEADER:
        return start_sample(reader, &header);
    case PERF_LINE_FRAME:
        return read_frame_line(reader, line);
    case PERF_LINE_SOURCE:
        return reader->state == SKIPPING ? FLAME_OK : read_source_line(reader, line);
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

static flame_status read_samples(perf_reader *reader)
{
    flame_input *in = reader->stack.in;
    flame_str head, line;
    TRY(flm_window_peek(&reader->stack.lines, INPUT_HEAD_BYTES, &head));
    reader->layout = flm_perf_survey(head);

    while (take_line(reader, &line))
        TRY(read_line(reader, line));
    TRY(in->status);
    TRY(end_sample(reader, NO_SAMPLE));
    return flm_event_check_met(in, &reader->events);
}

static flame_status read_perf(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user;
    (void)err;
    bool mark_all = flm_args_bool(args, "all");
    perf_reader reader = {
        .args = args,
        .settings = {.pid = flm_args_bool(args, "pid"),
                     .tid = flm_args_bool(args, "tid"),
                     .mark_kernel = mark_all || flm_args_bool(args, "kernel"),
                     .mark_jit = mark_all || flm_args_bool(args, "jit"),
                     .names_addresses = flm_args_bool(args, "addrs"),
                     .keeps_addresses = flm_args_bool(args, "addresses"),
                     .source_lines = flm_args_bool(args, "srcline"),
                     .skips_callers = flm_args_given(args, "skip-after")},
        .events = flm_event_choice(args),
        .stack = flm_stack(args, in, into),
    };
    flame_status status = read_samples(&reader);
    flm_stack_free(&reader.stack);
    flm_event_choice_free(in->ctx, &reader.events);
    VECTOR_FREE(in->ctx, &reader.scratch);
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
    BOOL_OPTION("addresses", "Keep each frame's address, for the formats that store one"),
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
};
