/* gdb's backtraces: "#0  0xaddress in function (arguments) at file:line". Each weighs 1. */
#include "formats/text/stack.h"
#include "formats/text/text.h"
#include "plugin/labels.h"

/* Takes "#12" off a frame's line. `*is_leaf` tells whether a backtrace starts with it. */
static bool take_frame_number(flame_str *line, bool *is_leaf)
{
    flame_str rest = *line;
    while (flm_take_prefix(&rest, "(gdb) "))
        continue;
    flame_str number = flm_first_word(&rest);
    if (!flm_take_prefix(&number, "#") || !flm_all_digits(number) || !flm_str_trim(rest).len)
        return false;
    *is_leaf = flm_all_of(number, "0");
    *line = flm_str_trim(rest);
    return true;
}

static bool take_address(flame_str *text)
{
    flame_str rest = *text;
    flame_str address = flm_first_word(&rest);
    if (!flm_take_prefix(&address, "0x") || !flm_all_hex(address))
        return false;
    rest = flm_str_trim_left(rest);
    flm_take_prefix(&rest, "in ");
    *text = rest.len ? rest : STR("??");
    return true;
}

/* Whether `text`, which follows " (", is argument values rather than part of a C++ type. */
static bool holds_values(flame_str text)
{
    if (flm_take_prefix(&text, ")") || flm_take_prefix(&text, "...)"))
        return !text.len || flm_str_starts(text, " at ") || flm_str_starts(text, " from ");
    size_t at = 0;
    while (at < text.len && !flm_all_of((flame_str){text.data + at, 1}, "=()<>, *&"))
        at++;
    return at == text.len || text.data[at] == '='; /* a long line wraps after the parenthesis */
}

static size_t find_arguments(flame_str text)
{
    for (size_t at = 0; at + 1 < text.len; at++) {
        if (text.data[at] == ' ' && text.data[at + 1] == '(' &&
            holds_values(flm_str_from(text, at + 2)))
            return at;
    }
    return text.len;
}

/* What follows the last `mark` in `text`, or nothing. */
static flame_str after_last(flame_str text, const char *mark)
{
    flame_str found = STR("");
    for (size_t at; (at = flm_str_find(text, mark)) != NOT_FOUND;)
        found = text = flm_str_from(text, at + strlen(mark));
    return found;
}

/* eu-stack puts " - module" behind a name with -m, and "- 1" ahead of it with -a. */
static void split_eu_stack(flame_frame *frame)
{
    flm_take_prefix(&frame->name, "- 1 ");
    flame_str text = frame->name;
    frame->module = flm_take_prefix(&text, "- ") ? text : after_last(text, " - ");
    if (!frame->module.len)
        return;
    text = flm_before(frame->name, frame->module);
    frame->name = flm_take_suffix(&text, " - ") ? text : STR("??");
}

static flame_status push_frame(text_stack *stack, flame_str text)
{
    take_address(&text);
    flame_frame frame = {.name = flm_str_prefix(text, find_arguments(text))};
    flame_str rest = flm_after(text, frame.name);
    frame.module = after_last(rest, ") from ");
    if (!frame.module.len)
        frame.file = flm_split_place(after_last(rest, ") at "), &frame.line);
    if (!rest.len)
        split_eu_stack(&frame);
    flame_frame_id id;
    TRY(flm_tidier_intern(&stack->tidier, frame, &(spelling){0}, &id));
    return flm_stack_push_id(stack, id);
}

static flame_status end_backtrace(text_stack *stack)
{
    return stack->frames.count ? flm_stack_add(stack, 0, (decimal){.value = 1}) : FLAME_OK;
}

/* gdb's 'Thread 2 (Thread 0x7f3a (LWP 4101) "glaze"):', or eu-stack's "TID 4101:". */
static flame_status start_thread(text_stack *stack, flame_str line)
{
    TRY(end_backtrace(stack));
    flame_str tid = flm_take_prefix(&line, "TID ") ? line : after_last(line, "LWP ");
    flame_str rest = after_last(line, " \""), name = STR("");
    flm_str_split(&rest, '"', &name);
    size_t digits = 0;
    while (digits < tid.len && flm_is_digit(tid.data[digits]))
        digits++;
    return INTERN_LABELS(stack->tree, &stack->context.labels, {"tid", flm_str_prefix(tid, digits)},
                         {"thread", name});
}

/* On a terminal, gdb colours addresses and names. */
static flame_status strip_colors(const flame_context *ctx, byte_buffer *plain, flame_str *line)
{
    if (!flm_str_contains(*line, "\033["))
        return FLAME_OK;
    plain->count = 0;
    for (flame_str rest = *line, code; rest.len;) {
        size_t len = flm_min_size(flm_str_find(rest, "\033["), rest.len);
        TRY(flm_buffer_append(ctx, plain, rest.data, len));
        rest = flm_str_from(rest, len);
        flm_str_split(&rest, 'm', &code);
    }
    *line = flm_buffer_str(plain);
    return FLAME_OK;
}

/* gdb says much besides, from new threads to local variables, and all that is passed over. */
static flame_status read_line(text_stack *stack, flame_str line)
{
    flame_input *in = stack->in;
    bool is_leaf;
    if (flm_str_starts(line, "Thread ") || flm_str_starts(line, "TID "))
        return start_thread(stack, line);
    if (!take_frame_number(&line, &is_leaf)) {
        bool is_spoilt = line.len > 1 && line.data[0] == '#' && flm_is_digit(line.data[1]);
        return is_spoilt ? flm_input_warn(in, "expected a frame after its number, not \"%.*s%s\"",
                                          EXCERPT(line))
                         : FLAME_OK;
    }
    if (is_leaf)
        TRY(end_backtrace(stack));
    if (flm_input_ended_mid_line(in) && !flm_str_contains(line, ")")) {
        stack->frames.count = 0;
        return flm_input_warn(in, "the input is cut short in the middle of a backtrace");
    }
    if (!is_leaf && stack->frames.count == 0)
        return flm_input_warn(in, "expected a backtrace to start with frame #0");
    return push_frame(stack, line);
}

static flame_status read_backtraces(text_stack *stack, byte_buffer *plain)
{
    flame_input *in = stack->in;
    TRY(flm_tree_add_metric(stack->tree, (flame_metric){.name = "samples"}, NULL));
    for (flame_str line; flm_input_line(in, &line);) {
        TRY(strip_colors(in->ctx, plain, &line));
        TRY(read_line(stack, line));
    }
    TRY(in->status);
    TRY(end_backtrace(stack));
    TRY(flm_stack_flush(stack));
    if (stack->queue.weight_count == 0) /* not one was added, or refused by a selection */
        return flm_input_fail(
            in, FLAME_ERR_FORMAT,
            "expected a backtrace such as \"#0  main () at app.c:9\" before the end");
    return FLAME_OK;
}

static flame_status read_gdb(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                             flame_error *err)
{
    (void)user;
    (void)err;
    text_stack stack = flm_stack(args, in, into);
    byte_buffer plain = {0};
    flame_status status = read_backtraces(&stack, &plain);
    VECTOR_FREE(in->ctx, &plain);
    flm_stack_free(&stack);
    return status;
}

static int32_t probe_gdb(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len);
    if (!flm_str_contains(rest, "#0") && !flm_str_contains(rest, "[New "))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        bool is_leaf;
        /* With thousands of threads, their announcements alone fill the head. */
        if (flm_str_starts(line, "[New LWP ") || flm_str_starts(line, "[New Thread 0x"))
            return 60;
        if (take_frame_number(&line, &is_leaf) && is_leaf &&
            (take_address(&line) || flm_str_starts(line, "\033[") ||
             find_arguments(line) < line.len))
            return 75;
    }
    return 0;
}

static const flame_option options[] = {TIDY_RUST_OPTION};

const flame_plugin flm_read_gdb = {
    PLUGIN(FLAME_READER, "gdb", "gdb or pstack: backtraces, as from thread apply all bt"),
    WITH_OPTIONS(options),
    .probe = probe_gdb,
    .read = read_gdb,
};
