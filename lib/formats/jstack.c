/* Java thread dumps. Each thread that was running in a dump weighs 1, under its name. */
#include "formats/text/stack.h"
#include "formats/text/text.h"
#include "plugin/labels.h"
#include "primitives/sort.h"

#include <inttypes.h>

typedef struct java_thread {
    bool open;
    bool has_state; /* the VM's own threads have neither a state nor frames */
    bool runnable, idle;
    bool is_listed;        /* by Thread.dump_to_file, whose frames are spelled otherwise */
    size_t carrier_frames; /* they stand above those of a virtual thread that is mounted on it */
} java_thread;

typedef struct jstack_reader {
    text_stack stack;
    bool all_states, keeps_numbers;
    java_thread thread;
    byte_buffer name, id, state;
    uint64_t counted, left_out;
} jstack_reader;

/* The JVM calls these RUNNABLE even while they wait. */
static const char *const idle_threads[] = {"C1 CompilerThread",    "C2 CompilerThread",
                                           "Signal Dispatcher",    "Service Thread",
                                           "Attach Listener",      "Monitor Deflation Thread",
                                           "Notification Thread",  "Sweeper thread",
                                           "JVMCI CompilerThread", "JVMCI-native CompilerThread",
                                           "JFR Recorder Thread",  "JFR CPU Sampler Thread",
                                           "StringDedupThread"};
static const char *const idle_methods[] = {"epollWait", "EPoll.wait", "socketAccept", "accept0",
                                           "socketRead0"};
/* These count only at the leaf. The last ones tell of a thread whose state is not given. */
static const char *const waits[] = {
    "java.lang.ref.Reference.waitForReferencePendingList",
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock",
    "java.lang.ProcessHandleImpl.waitForProcessExit0",
    "sun.nio.ch.Net.accept",
    "sun.nio.ch.Net.poll",
    "sun.nio.ch.Net.pollConnect",
    "sun.nio.ch.Net.connect0",
    "sun.nio.ch.SocketDispatcher.read0",
    "sun.nio.ch.SocketDispatcher.readv0",
    "sun.nio.ch.DatagramChannelImpl.receive0",
    "sun.nio.ch.DatagramDispatcher.read0",
    "sun.nio.ch.KQueue.poll",
    "sun.nio.ch.PollSelectorImpl.poll",
    "sun.nio.ch.WEPoll.wait",
    "sun.nio.ch.WindowsSelectorImpl$SubSelector.poll0",
    "sun.nio.ch.Iocp.getQueuedCompletionStatus",
    "sun.nio.fs.LinuxWatchService.poll",
};
static const char *const stateless_waits[] = {"jdk.internal.misc.Unsafe.park",
                                              "java.lang.Object.wait0",
                                              "java.lang.Thread.sleep0",
                                              "java.lang.Thread.sleepNanos0",
                                              "java.lang.VirtualThread.park",
                                              "java.lang.VirtualThread.parkNanos",
                                              "java.lang.VirtualThread.yieldContinuation",
                                              "jdk.internal.vm.Continuation.yield"};

static bool contains_any(flame_str text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (flm_str_contains(text, parts[i]))
            return true;
    }
    return false;
}

typedef struct heading {
    flame_str id, name, details;
    bool is_listed;
} heading;

/* '"name" #1 details', or in Thread.dump_to_file '#1 "name" details'. The report of a deadlock
 * repeats stacks under '"name":' alone. */
static bool parse_heading(flame_str line, heading *out)
{
    flame_str rest = line;
    out->id = flm_first_word(&rest);
    out->is_listed = flm_take_prefix(&out->id, "#") && flm_all_digits(out->id);
    line = out->is_listed ? flm_str_trim_left(rest) : line;
    if (!flm_take_prefix(&line, "\""))
        return false;
    size_t quote = flm_str_find_last(line, '"');
    if (quote == NOT_FOUND)
        return false;
    out->name = flm_str_prefix(line, quote);
    out->details = flm_str_from(line, quote + 1);
    if (!out->is_listed) {
        out->id = flm_peek_first(out->details);
        out->id.len = flm_take_prefix(&out->id, "#") ? out->id.len : 0;
    }
    return true;
}

static flame_status set_text(jstack_reader *reader, byte_buffer *buffer, flame_str text)
{
    return BUFFER_JOIN(reader->stack.in->ctx, buffer, &text, text);
}

static flame_status set_state(jstack_reader *reader, flame_str state)
{
    reader->thread.has_state = true;
    reader->thread.runnable = flm_str_is(state, "RUNNABLE");
    return set_text(reader, &reader->state, state);
}

static bool is_idle(const jstack_reader *reader)
{
    const text_stack *stack = &reader->stack;
    flame_str leaf =
        stack->frames.count ? flm_frame_name(stack->tree, stack->frames.items[0]) : STR("");
    return reader->thread.idle || flm_str_is_any(leaf, waits, COUNT_OF(waits)) ||
           (!reader->thread.has_state &&
            flm_str_is_any(leaf, stateless_waits, COUNT_OF(stateless_waits)));
}

static flame_status add_thread(jstack_reader *reader)
{
    text_stack *stack = &reader->stack;
    flame_frame root = {.name = flm_buffer_str(&reader->name), .kind = FLAME_KIND_THREAD};
    flame_str state = reader->state.count        ? flm_buffer_str(&reader->state)
                      : !reader->thread.runnable ? STR("")
                      : is_idle(reader)          ? STR("WAITING")
                                                 : STR("RUNNABLE");
    TRY(INTERN_LABELS(stack->tree, &stack->context.labels, {"thread", root.name},
                      {"tid", flm_buffer_str(&reader->id)}, {"state", state}));
    if (!reader->keeps_numbers)
        flm_take_digits(&root.name, "-"); /* so that the threads of a pool merge */
    reader->counted++;
    TRY(flm_stack_push(stack, &root));
    return flm_stack_add(stack, 0, (decimal){.value = 1});
}

static flame_status end_thread(jstack_reader *reader)
{
    frame_list *frames = &reader->stack.frames;
    const java_thread *thread = &reader->thread;
    if (thread->carrier_frames) { /* they trade places with their callees */
        size_t callees = frames->count - thread->carrier_frames;
        flm_reverse_ids(frames->items, frames->count);
        flm_reverse_ids(frames->items, callees);
        flm_reverse_ids(frames->items + callees, thread->carrier_frames);
    }
    bool is_java = thread->open && (thread->has_state || frames->count);
    if (is_java && (reader->all_states || (thread->runnable && !is_idle(reader))))
        TRY(add_thread(reader));
    else
        reader->left_out += is_java;
    reader->thread = (java_thread){0};
    frames->count = reader->state.count = 0;
    return FLAME_OK;
}

static flame_status start_thread(jstack_reader *reader, heading found)
{
    static const char *const states[] = {"NEW",     "RUNNABLE",      "BLOCKED",
                                         "WAITING", "TIMED_WAITING", "TERMINATED"};
    TRY(end_thread(reader));
    reader->thread = (java_thread){
        .open = !flm_str_is(found.details, ":"),
        .runnable = found.is_listed || flm_str_contains(found.details, " runnable") ||
                    flm_str_contains(found.details, " RUNNABLE"),
        .idle = contains_any(found.name, idle_threads, COUNT_OF(idle_threads)),
        .is_listed = found.is_listed,
    };
    for (flame_str word; found.is_listed && (word = flm_first_word(&found.details)).len;) {
        if (flm_str_is_any(word, states, COUNT_OF(states)))
            TRY(set_state(reader, word));
    }
    TRY(set_text(reader, &reader->id, found.id));
    return set_text(reader, &reader->name, found.name);
}

/* Of "loader/module@1/shop.Cart.add". In "shop.Cart$$Lambda/0x1f.run" the slash is the class's. */
static flame_str without_module(flame_str name)
{
    for (size_t at = name.len; at-- > 1;) {
        if (name.data[at - 1] == '/' && !flm_is_digit(name.data[at]))
            return flm_str_from(name, at);
    }
    return name;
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
    if (reader->thread.is_listed)
        frame.name = without_module(frame.name);
    reader->thread.idle |= contains_any(frame.name, idle_methods, COUNT_OF(idle_methods));
    return flm_stack_push(&reader->stack, &frame);
}

/* A dump opens with its time. jstack gives no zone, so that is taken as UTC. */
static flame_status note_time(jstack_reader *reader, flame_str text)
{
    char zoned[48];
    int64_t time;
    if (text.len >= sizeof zoned || !text.len || !flm_is_digit(text.data[0]))
        return FLAME_OK;
    *(char *)mempcpy(zoned, text.data, text.len) = 'Z';
    if (!flm_parse_clock(text, &time) && !flm_parse_clock((flame_str){zoned, text.len + 1}, &time))
        return FLAME_OK;
    TRY(end_thread(reader));
    reader->stack.context.time = time;
    return FLAME_OK;
}

/* Locks, heap summaries and the program's own output are passed over. */
static flame_status read_line(jstack_reader *reader, flame_str line)
{
    flame_str text = flm_str_trim(line);
    java_thread *thread = &reader->thread;
    heading found;
    if (parse_heading(text, &found))
        return start_thread(reader, found);
    TRY(note_time(reader, text));
    if (!thread->open)
        return FLAME_OK;
    if (flm_take_prefix(&text, "java.lang.Thread.State:"))
        return set_state(reader, flm_first_word(&text));
    thread->runnable |= flm_str_starts(text, "Carrying virtual thread");
    if (flm_str_starts(text, "Mounted virtual thread"))
        thread->carrier_frames = reader->stack.frames.count;
    if (flm_take_prefix(&text, "at ") ||
        (thread->is_listed && flm_str_ends(text, ")") && text.data[0] != '-'))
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
    TRY(flm_stack_flush(&reader->stack));
    if (reader->left_out)
        return flm_input_warn_at(in, (input_place){0},
                                 "waiting or idle threads left out: %" PRIu64
                                 "; `all-states` keeps them",
                                 reader->left_out);
    if (reader->counted == 0)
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
    VECTOR_FREE(in->ctx, &reader.id);
    VECTOR_FREE(in->ctx, &reader.state);
    return status;
}

static int32_t probe_jstack(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len);
    heading above;
    bool below_heading = false;
    if (!flm_str_contains(rest, "\"") && !flm_str_contains(rest, "Full thread dump"))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        flame_str text = flm_str_trim(line);
        if (flm_str_starts(line, "Full thread dump") ||
            (below_heading && flm_str_starts(text, "java.lang.Thread.State:")))
            return 90;
        if (below_heading && (above.is_listed || flm_str_starts(text, "at ")) &&
            flm_str_ends(text, ")"))
            return 60;
        below_heading = parse_heading(text, &above);
    }
    return 0;
}

static const flame_option options[] = {
    BOOL_OPTION("all-states", "Count waiting, blocked and idle threads too"),
    BOOL_OPTION("tid", "Keep threads apart, by their ids"),
};

const flame_plugin flm_read_jstack = {
    PLUGIN(FLAME_READER, "jstack", "Java: thread dumps from jstack, jcmd or kill -3"),
    WITH_OPTIONS(options),
    .probe = probe_jstack,
    .read = read_jstack,
};
