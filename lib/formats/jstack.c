/* Java thread dumps. Each thread that was running in a dump weighs 1, under its name. */
#include "formats/text/stack.h"
#include "formats/text/words.h"

#include <inttypes.h>

typedef struct java_thread {
    bool open;
    bool has_state; /* the VM's own threads have neither a state nor frames */
    bool runnable, idle;
} java_thread;

typedef struct jstack_reader {
    text_stack stack;
    bool all_states, keeps_numbers;
    java_thread thread;
    byte_buffer name;
    uint64_t left_out;
} jstack_reader;

/* The JVM calls these RUNNABLE even while they wait. */
static const char *const idle_threads[] = {"C1 CompilerThread", "C2 CompilerThread",
                                           "Signal Dispatcher", "Service Thread",
                                           "Attach Listener"};
static const char *const idle_methods[] = {"epollWait", "EPoll.wait", "socketAccept", "accept0",
                                           "socketRead0"};

static bool contains_any(flame_str text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (flm_str_contains(text, parts[i]))
            return true;
    }
    return false;
}

/* "name" and then details. The report of a deadlock repeats stacks under "name": alone. */
static bool parse_heading(flame_str line, flame_str *name, flame_str *details)
{
    if (!flm_take_prefix(&line, "\""))
        return false;
    size_t quote = flm_str_find_last(line, '"');
    if (quote == NOT_FOUND)
        return false;
    *name = flm_str_prefix(line, quote);
    *details = flm_str_from(line, quote + 1);
    return true;
}

static flame_status end_thread(jstack_reader *reader)
{
    text_stack *stack = &reader->stack;
    java_thread thread = reader->thread;
    reader->thread = (java_thread){0};
    bool is_java = thread.open && (thread.has_state || stack->frames.count);
    bool counts = is_java && (reader->all_states || (thread.runnable && !thread.idle));
    if (!counts) {
        reader->left_out += is_java;
        stack->frames.count = 0;
        return FLAME_OK;
    }
    flame_node_id node;
    flame_frame root = {.name = flm_buffer_str(&reader->name), .kind = FLAME_KIND_THREAD};
    TRY(flm_stack_push(stack, &root));
    TRY(flm_stack_finish(stack, &node));
    return flm_tree_add(stack->tree, node, 0, 1);
}

static flame_status start_thread(jstack_reader *reader, flame_str name, flame_str details)
{
    TRY(end_thread(reader));
    if (!reader->keeps_numbers)
        flm_take_digits(&name, "-"); /* so that the threads of a pool merge */
    reader->thread = (java_thread){
        .open = !flm_str_is(details, ":"),
        .runnable =
            flm_str_contains(details, " runnable") || flm_str_contains(details, " RUNNABLE"),
        .idle = contains_any(name, idle_threads, COUNT_OF(idle_threads)),
    };
    reader->name.count = 0;
    return flm_buffer_append(reader->stack.in->ctx, &reader->name, name.data, name.len);
}

/* "shop.Cart.add(module@1/Cart.java:31)" */
static flame_status push_frame(jstack_reader *reader, flame_str text)
{
    flame_input *in = reader->stack.in;
    size_t open = flm_group_start(text, "()");
    if (open == NOT_FOUND && flm_input_ended_mid_line(in)) {
        reader->thread.open = false;
        return flm_input_warn(in, "the input is cut short in the middle of a thread");
    }
    flame_frame frame = {.name = text, .kind = FLAME_KIND_JIT};
    if (open != NOT_FOUND) {
        flame_str place = {text.data + open + 1, text.len - open - 2};
        flame_str file = flm_split_place(flm_base_name(place), &frame.line);
        frame.name.len = open;
        frame.file = flm_str_contains(file, ".") ? file : STR(""); /* not "Native Method" */
    }
    reader->thread.idle |= contains_any(frame.name, idle_methods, COUNT_OF(idle_methods));
    return flm_stack_push(&reader->stack, &frame);
}

/* Locks, heap summaries and the program's own output are passed over. */
static flame_status read_line(jstack_reader *reader, flame_str line)
{
    flame_str text = flm_str_trim(line), name, details;
    java_thread *thread = &reader->thread;
    if (parse_heading(text, &name, &details))
        return start_thread(reader, name, details);
    if (!thread->open)
        return FLAME_OK;
    if (flm_take_prefix(&text, "java.lang.Thread.State:")) {
        thread->has_state = true;
        thread->runnable = flm_str_is(flm_first_word(&text), "RUNNABLE");
        return FLAME_OK;
    }
    if (flm_take_prefix(&text, "at "))
        return push_frame(reader, flm_str_trim_left(text));
    return text.len && flm_indent(line) == 0 && text.data[0] != '-' ? end_thread(reader) : FLAME_OK;
}

static flame_status read_dumps(jstack_reader *reader)
{
    flame_input *in = reader->stack.in;
    TRY(flm_tree_add_metric(reader->stack.tree, (flame_metric){.name = "samples"}, NULL));
    for (flame_str line; flm_input_line(in, &line);)
        TRY(read_line(reader, line));
    TRY(in->status);
    TRY(end_thread(reader));
    if (reader->left_out)
        return flm_input_warn_at(in, (input_place){0},
                                 "waiting or idle threads left out: %" PRIu64
                                 "; --all-states keeps them",
                                 reader->left_out);
    if (flame_tree_total(reader->stack.tree, 0) == 0)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "expected a thread such as '\"main\" #1 runnable' before the end");
    return FLAME_OK;
}

static flame_status read_jstack(void *user, const flame_args *args, flame_input *in,
                                flame_tree *into, flame_error *err)
{
    (void)user;
    (void)err;
    jstack_reader reader = {.stack = flm_stack(args, in, into),
                            .all_states = flm_args_bool(args, "all-states"),
                            .keeps_numbers = flm_args_bool(args, "tid")};
    flame_status status = read_dumps(&reader);
    flm_stack_free(&reader.stack);
    VECTOR_FREE(in->ctx, &reader.name);
    return status;
}

static int32_t probe_jstack(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len), name, details;
    bool below_heading = false;
    if (!flm_str_contains(rest, "\"") && !flm_str_contains(rest, "Full thread dump"))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        flame_str text = flm_str_trim(line);
        if (flm_str_starts(text, "Full thread dump") ||
            flm_str_starts(text, "java.lang.Thread.State:"))
            return 90;
        if (below_heading && flm_str_starts(text, "at ") && flm_str_ends(text, ")"))
            return 60;
        below_heading = parse_heading(text, &name, &details);
    }
    return 0;
}

static const flame_option options[] = {
    BOOL_OPTION("all-states", "Count waiting, blocked and idle threads too"),
    BOOL_OPTION("tid", "Keep threads apart, by their ids"),
};

const flame_plugin flm_read_jstack = {
    PLUGIN(FLAME_READER, "jstack", "Java: thread dumps from jstack, jcmd Thread.print or kill -3"),
    WITH_OPTIONS(options),
    .probe = probe_jstack,
    .read = read_jstack,
};
