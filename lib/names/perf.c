#include "names/perf.h"

#include "plugin/labels.h"
#include "primitives/words.h"

perf_naming flm_perf_naming(const flame_args *args, flame_tree *tree)
{
    bool mark_all = flame_args_int(args, "all");
    return (perf_naming){.args = args,
                         .tree = tree,
                         .pid = flame_args_int(args, "pid"),
                         .tid = flame_args_int(args, "tid"),
                         .mark_kernel = mark_all || flame_args_int(args, "kernel"),
                         .mark_jit = mark_all || flame_args_int(args, "jit"),
                         .names_addresses = flame_args_int(args, "addrs"),
                         .keeps_addresses = flame_args_int(args, "keep-addresses"),
                         .source_lines = flame_args_int(args, "srcline"),
                         .skips_callers = flame_args_string(args, "skip-after", 0) != NULL};
}

void flm_perf_naming_free(perf_naming *naming)
{
    VECTOR_FREE(flame_tree_context(naming->tree), &naming->scratch);
}

/* Puts the parts together in the scratch buffer. */
#define JOIN(naming, out, ...)                                                                     \
    BUFFER_JOIN(flame_tree_context((naming)->tree), &(naming)->scratch, (out), __VA_ARGS__)

/* ---- Frames ---- */

static bool is_kernel(const perf_frame *frame)
{
    return flm_str_starts(frame->module, "[kernel") || flm_str_ends(frame->module, "vmlinux") ||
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

/* The kernel's mark goes where flame graphs have always had it: on [vdso] and [heap] too. */
static bool has_kernel_mark(const perf_naming *naming, const perf_frame *frame)
{
    if (!naming->mark_kernel || frame->is_inlined)
        return false;
    return flm_str_starts(frame->module, "[") ? !flm_str_contains(frame->module, "unknown")
                                              : is_kernel(frame);
}

/* "[libc.so.6]", or "[libc.so.6 <7f12>]" with "addrs". */
static flame_status name_unknown(perf_naming *naming, const perf_frame *frame, flame_str suffix,
                                 flame_str *name)
{
    if (!frame->has_symbol && !frame->module.len)
        return JOIN(naming, name, STR("0x"), frame->address, suffix);
    bool has_module = frame->module.len && !flm_str_is(frame->module, "[unknown]");
    flame_str module = has_module ? flm_base_name(frame->module) : STR("unknown");
    if (naming->names_addresses)
        return JOIN(naming, name, STR("["), module, STR(" <"), frame->address, STR(">]"), suffix);
    return JOIN(naming, name, STR("["), module, STR("]"), suffix);
}

flame_status flm_perf_describe(perf_naming *naming, const perf_frame *printed, flame_frame *frame,
                               spelling *how, bool *is_symbol)
{
    *frame =
        (flame_frame){.size = sizeof *frame, .name = printed->symbol, .module = printed->module};
    *how = (spelling){.unquoted = true};
    if (naming->keeps_addresses)
        frame->address = flm_hex_value(printed->address);
    frame->kind = is_kernel(printed)        ? FLAME_KIND_KERNEL
                  : is_jit(printed->module) ? FLAME_KIND_JIT
                                            : FLAME_KIND_NATIVE;
    bool is_marked =
        frame->kind == FLAME_KIND_JIT ? naming->mark_jit : has_kernel_mark(naming, printed);
    if (printed->is_inlined)
        frame->flags = FLAME_FRAME_INLINED;
    else if (is_marked && frame->kind == FLAME_KIND_NATIVE)
        how->suffix = STR("_[k]");
    else if (is_marked)
        frame->flags = FLAME_FRAME_MARKED;
    *is_symbol = printed->has_symbol && !flm_str_is(printed->symbol, "[unknown]");
    return *is_symbol ? FLAME_OK : name_unknown(naming, printed, how->suffix, &frame->name);
}

flame_status flm_perf_add_place(perf_naming *naming, flame_str place, flame_frame_id *frame)
{
    flame_frame placed = {.size = sizeof placed};
    TRY(flame_tree_frame(naming->tree, *frame, &placed));
    if (flm_take_suffix(&place, "]"))
        flm_take_hex_digits(&place, "["); /* of "libc.so.6[27305]", the module is left */
    else
        placed.file = flm_split_place(place, &placed.line);
    TRY(JOIN(naming, &placed.name, placed.name, STR(":"), place));
    return flame_tree_intern(naming->tree, &placed, frame);
}

bool flm_perf_skip_callers(const perf_naming *naming, frame_list *stack)
{
    bool found = false;
    const char *name;
    for (size_t nth = 0; (name = flame_args_string(naming->args, "skip-after", nth)); nth++) {
        for (size_t i = 0; i < stack->count; i++) {
            flame_frame frame = {.size = sizeof frame};
            flame_tree_frame(naming->tree, stack->items[i], &frame);
            if (flm_str_is(frame.name, name)) {
                stack->count = i + 1;
                found = true;
            }
        }
    }
    return found;
}

/* ---- Threads ---- */

flame_status flm_perf_intern_root(perf_naming *naming, const perf_thread *thread,
                                  flame_frame_id *out)
{
    flame_frame frame = {.size = sizeof frame,
                         .kind = naming->tid ? FLAME_KIND_THREAD : FLAME_KIND_PROCESS};
    flame_str dash = thread->comm.len ? STR("-") : STR("");
    flame_str pid = thread->pid.len ? thread->pid : STR("?");
    flame_str tid = thread->tid.len ? thread->tid : STR("?");
    if (naming->tid)
        TRY(JOIN(naming, &frame.name, thread->comm, dash, pid, STR("/"), tid));
    else if (naming->pid)
        TRY(JOIN(naming, &frame.name, thread->comm, dash, pid));
    else
        TRY(JOIN(naming, &frame.name, thread->comm));

    *out = FLAME_NONE;
    for (size_t at = 0; at < frame.name.len; at++) {
        if (naming->scratch.items[at] == ' ')
            naming->scratch.items[at] = '_';
    }
    return frame.name.len ? flame_tree_intern(naming->tree, &frame, out) : FLAME_OK;
}

flame_status flm_perf_intern_labels(flame_tree *tree, const perf_thread *thread, flame_str process,
                                    flame_labels_id *out)
{
    flame_str cpu = thread->cpu;
    while (cpu.len > 1 && cpu.data[0] == '0')
        cpu = flm_str_from(cpu, 1);
    return INTERN_LABELS(tree, out, {"process", process}, {"thread", thread->comm},
                         {"pid", thread->pid}, {"tid", thread->tid}, {"cpu", cpu});
}

bool flm_perf_is_jvm(const perf_thread *thread)
{
    return flm_str_starts(thread->comm, "java");
}

/* ---- Events ---- */

/* "unit/terms/modifiers" or "name:modifiers". */
typedef struct event_parts {
    flame_str unit, name, modifiers;
} event_parts;

/* Whether a term says how to sample, as in "cpu-clock/freq=199/", and not what. */
static bool is_setting(flame_str term)
{
    static const char *const keys[] = {
        "",           "period",     "freq",         "time",
        "call-graph", "stack-size", "max-stack",    "inherit",
        "no-inherit", "overwrite",  "no-overwrite", "branch_type",
        "nr",         "percore",    "aux-output",   "aux-sample-size",
        "aux-action", "cpu"};
    flame_str key = STR("");
    flm_str_split(&term, '=', &key);
    return flm_str_is_any(key, keys, COUNT_OF(keys));
}

static event_parts split_event(flame_str event)
{
    event_parts parts = {STR(""), event, STR("")};
    size_t close = flm_str_find_last(event, '/');
    if (close != NOT_FOUND && close > 0) {
        flame_str terms = flm_base_name(flm_str_prefix(event, close)), term = STR("");
        parts = (event_parts){flm_before(event, terms), terms, flm_str_from(event, close + 1)};
        flm_take_suffix(&parts.unit, "/");
        for (flame_str rest = terms;
             flm_str_split(&rest, ',', &term) && parts.name.len == terms.len;) {
            if (is_setting(term))
                parts.name = flm_before(terms, term);
        }
        flm_take_suffix(&parts.name, ",");
        if (!parts.name.len)
            parts = (event_parts){STR(""), parts.unit, parts.modifiers};
    }
    size_t colon = flm_str_find_last(parts.name, ':');
    if (colon != NOT_FOUND && flm_all_of(flm_str_from(parts.name, colon + 1), "ukhIGHpPSDWebR")) {
        parts.modifiers = flm_str_from(parts.name, colon + 1);
        parts.name.len = colon;
    }
    return parts;
}

bool flm_perf_is_kind_of_core(flame_str unit)
{
    return flm_str_starts(unit, "cpu_") || flm_str_starts(unit, "armv") ||
           flm_str_starts(unit, "apple_");
}

bool flm_perf_same_event(flame_str a, flame_str b)
{
    if (flm_str_equal(a, b))
        return true;
    event_parts first = split_event(a), second = split_event(b);
    /* The kinds of core may differ in how precise they can be. */
    while (flm_take_suffix(&first.modifiers, "p") || flm_take_suffix(&second.modifiers, "p"))
        continue;
    return flm_perf_is_kind_of_core(first.unit) && flm_perf_is_kind_of_core(second.unit) &&
           flm_str_equal(first.name, second.name) &&
           flm_str_equal(first.modifiers, second.modifiers);
}

bool flm_perf_event_passes(flame_str event, flame_str filter)
{
    if (flm_str_equal(event, filter))
        return true;
    event_parts has = split_event(event), wants = split_event(filter);
    return flm_str_contains(event, "/") && !flm_str_contains(filter, "/") &&
           flm_str_equal(has.name, wants.name) &&
           (!wants.modifiers.len || flm_str_equal(has.modifiers, wants.modifiers));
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

/* "cycles" for "cycles:ppp" and "cpu_core/cycles/u", so that such recordings can be compared. */
flame_metric flm_perf_metric(flame_str event, char name[MAX_EVENT_BYTES])
{
    flame_str plain = split_event(event).name;
    if (!plain.len || plain.len >= MAX_EVENT_BYTES || flm_str_is(plain, "samples"))
        return (flame_metric){.size = sizeof(flame_metric), .name = "period", .unit = "events"};
    *(char *)mempcpy(name, plain.data, plain.len) = '\0';
    return (flame_metric){
        .size = sizeof(flame_metric), .name = name, .unit = unit_of(flm_str(name))};
}
