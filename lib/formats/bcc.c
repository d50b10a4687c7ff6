/* bcc's tools. Their -f output is each record read from bottom to top, and so is the result here.
 */
#include "formats/text/counted.h"

enum { ADDRESS_DIGITS = 16 };

/* From "waker:" to the divider, lines are the frames of the thread that did the waking. */
enum { VARIANT_TARGET, VARIANT_WAKER };

static const flame_metric time_metric = {.name = "time", .unit = "microseconds"};

/* The metric that a banner announces. Its name is NULL if the line is none. */
static flame_metric metric_of_banner(flame_str line)
{
    if (flm_str_starts(line, "Sampling "))
        return (flame_metric){.name = "samples"};
    if (!flm_str_starts(line, "Tracing "))
        return (flame_metric){0};
    return flm_str_contains(line, "time (us)") ? time_metric : (flame_metric){.name = "events"};
}

static flame_status read_unindented(counted_reader *reader, flame_str line)
{
    flame_input *in = reader->stack.in;
    flame_tree *tree = reader->stack.tree;
    if (!line.len || flm_str_is(line, "Detaching..."))
        return FLAME_OK;
    flame_metric metric = metric_of_banner(line);
    if (!metric.name)
        return flm_input_reject_line(in, "expected an indented frame or count, not \"%.*s%s\"",
                                     EXCERPT(line));
    if (tree->metric_count && strcmp(tree->metrics[0].name, metric.name) != 0)
        return flm_input_fail(in, FLAME_ERR_MISMATCH,
                              "this tool measures %s, the one above %s; keep their output apart",
                              metric.name, tree->metrics[0].name);
    return flm_use_metric(tree, metric, NULL);
}

/* Under Python 3, some versions print names as b'name'. */
static flame_str without_python_quotes(flame_str name)
{
    flame_str inside = name;
    return flm_take_prefix(&inside, "b'") && flm_take_suffix(&inside, "'") ? inside : name;
}

/* Finds the name in "-  comm (pid)", "comm [pid]", "waker: comm pid" or "target: comm pid". */
static bool take_process(flame_str text, flame_str *comm, flame_str *pid)
{
    flame_str rest = text;
    *pid = STR("");
    flame_str word = flm_first_word(&rest);
    if (flm_str_is(word, "waker:") || flm_str_is(word, "target:")) {
        rest = flm_str_trim_left(rest);
        *pid = flm_take_digits(&rest, " ");
    } else if (flm_str_is(word, "-") && rest.len) {
        flm_take_group(&rest, "()", pid);
    } else if (flm_take_group(&text, "[]", pid) && flm_all_digits(*pid)) {
        rest = text;
    } else {
        return false;
    }
    *comm = without_python_quotes(flm_str_trim(rest));
    return true;
}

static flame_status push_process(counted_reader *reader, flame_str text, flame_str comm,
                                 flame_str pid)
{
    text_stack *stack = &reader->stack;
    flame_frame frame = {.name = comm, .kind = FLAME_KIND_PROCESS};
    bool is_waker = flm_str_starts(text, "waker:");
    if (stack->tree->metric_count == 0 && (is_waker || flm_str_starts(text, "target:")))
        TRY(flm_use_metric(stack->tree, time_metric, NULL));
    if (stack->frames.count == 0 && (is_waker || flm_str_starts(text, "target:")))
        frame.kind = FLAME_KIND_UNKNOWN; /* it ends up as the leaf, so it groups nothing */
    if (stack->frames.count == 0 && is_waker) {
        stack->variant = VARIANT_WAKER;
        frame.flags = FLAME_FRAME_WAKER;
    }
    if (flm_tree_wants(stack->tree, FLAME_KEEP_LABELS)) { /* the last one is the root */
        TRY(BUFFER_JOIN(stack->in->ctx, &reader->process, &comm, comm));
        TRY(BUFFER_JOIN(stack->in->ctx, &reader->pid, &pid, pid));
    }
    return flm_stack_push(stack, &frame);
}

/* libbpf's -v prints "#1  0xaddress symbol+0x1f (module+0x2f)", in some tools without the index. */
static flame_status push_frame(counted_reader *reader, flame_str text)
{
    flame_frame frame = {.name = text};
    flame_str rest = text;
    flame_str address = flm_first_word(&rest);
    bool is_verbose = flm_take_prefix(&address, "#") && flm_all_digits(address);
    address = is_verbose ? flm_first_word(&rest) : flm_peek_first(text);
    bool has_prefix = flm_take_prefix(&address, "0x");
    is_verbose |= has_prefix && flm_all_hex(address) && (rest.len || address.len == ADDRESS_DIGITS);
    if ((has_prefix || address.len == ADDRESS_DIGITS) && flm_all_hex(address) &&
        (rest.len || is_verbose)) {
        frame.name = rest.len ? flm_str_trim_left(rest) : STR("[unknown]");
        frame.kind = address.len == ADDRESS_DIGITS && flm_str_starts(address, "ffff")
                         ? FLAME_KIND_KERNEL
                         : FLAME_KIND_UNKNOWN;
    }
    if (is_verbose && flm_take_group(&frame.name, "()", &frame.module))
        flm_take_offset(&frame.module);
    if (!frame.name.len)
        frame.name = STR("[unknown]");
    frame.name = without_python_quotes(frame.name);
    flame_str symbol = frame.name, module;
    if (flm_take_group(&symbol, "[]", &module) && symbol.len && !flm_str_starts(module, "clone ")) {
        frame.name = symbol;
        frame.module = module;
    }
    if (reader->stack.variant == VARIANT_WAKER)
        frame.flags = FLAME_FRAME_WAKER;
    flame_str offset = flm_take_offset(&frame.name);
    return flm_counted_push(reader, frame, (spelling){0}, offset);
}

static flame_status read_line(counted_reader *reader, flame_str line)
{
    text_stack *stack = &reader->stack;
    flm_take_prefix(&line, "^C");
    flame_str text = flm_str_trim(line), comm, pid;
    if (!line.len || !flm_is_blank(line.data[0]))
        return read_unindented(reader, line);
    if (flm_is_count(text)) {
        stack->variant = VARIANT_TARGET;
        return flm_counted_finish(reader, text);
    }
    if (flm_str_is(text, "--")) /* between user and kernel frames */
        return flm_stack_push(stack, &(flame_frame){.name = STR("-")});
    if (flm_all_of(text, "- \t")) { /* between the waker's frames and the target's */
        stack->variant = VARIANT_TARGET;
        return flm_stack_push(stack, &(flame_frame){.name = STR("--")});
    }
    return take_process(text, &comm, &pid) ? push_process(reader, text, comm, pid)
                                           : push_frame(reader, text);
}

static bool ends_record(flame_str above, flame_str line)
{
    return flm_indent(line) > 0 && flm_is_count_below_frame(above, line);
}

static int32_t probe_bcc(void *user, const void *head, size_t len)
{
    (void)user;
    enum { TITLE_LINES = 3 };
    bool has_banner = false;
    size_t other_lines = 0;
    flame_str rest = flm_probed_text(head, len), above = STR(""), comm, pid;
    for (flame_str line; flm_str_line(&rest, &line);) {
        has_banner |= metric_of_banner(line).name != NULL;
        size_t indent = flm_indent(line), indent_above = flm_indent(above);
        bool may_end = (indent == 4 || indent == 8) && indent_above > 0 && ends_record(above, line);
        if (may_end && take_process(flm_str_trim(above), &comm, &pid))
            return 75;
        /* With neither a process nor a banner, only a first record of bare symbols will do. */
        if (may_end && indent_above <= indent && (has_banner || other_lines <= TITLE_LINES))
            return has_banner ? 60 : 45;
        flame_str text = flm_str_trim(line);
        other_lines += text.len && (indent == 0 || flm_str_contains(text, " "));
        if (flm_str_trim(line).len)
            above = line;
    }
    return 0;
}

static const counted_line_fn line_reader = read_line;
static const flame_option options[] = {INCLUDE_OFFSET_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_bcc = {
    PLUGIN(FLAME_READER, "bcc", "bcc: offcputime, profile, stackcount, offwaketime and wakeuptime"),
    WITH_OPTIONS(options),
    .user = (void *)&line_reader,
    .probe = probe_bcc,
    .read = flm_read_counted,
};
