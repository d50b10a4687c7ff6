#include "formats/perf/frames.h"

#include "formats/perf/lines.h"
#include "formats/text/words.h"

/* A line means other frames under a JVM, where a leading L opens a class name. */
enum { VARIANT_NATIVE, VARIANT_JVM };

perf_frames flm_perf_frames(const flame_args *args, text_stack *stack)
{
    bool mark_all = flm_args_bool(args, "all");
    return (perf_frames){.stack = stack,
                         .pid = flm_args_bool(args, "pid"),
                         .tid = flm_args_bool(args, "tid"),
                         .mark_kernel = mark_all || flm_args_bool(args, "kernel"),
                         .mark_jit = mark_all || flm_args_bool(args, "jit"),
                         .names_addresses = flm_args_bool(args, "addrs"),
                         .keeps_addresses = flm_args_bool(args, "keep-addresses"),
                         .source_lines = flm_args_bool(args, "srcline")};
}

void flm_perf_frames_free(perf_frames *frames)
{
    VECTOR_FREE(frames->stack->in->ctx, &frames->scratch);
}

/* Puts the parts together in the scratch buffer. */
static flame_status join(perf_frames *frames, const flame_str *parts, size_t count, flame_str *out)
{
    frames->scratch.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].len)
            TRY(flm_buffer_append(frames->stack->in->ctx, &frames->scratch, parts[i].data,
                                  parts[i].len));
    }
    *out = flm_buffer_str(&frames->scratch);
    return FLAME_OK;
}

#define JOIN(frames, out, ...)                                                                     \
    join((frames), (flame_str[]){__VA_ARGS__}, COUNT_OF(((flame_str[]){__VA_ARGS__})), (out))

static bool is_kernel(const perf_frames *frames, const perf_frame *frame)
{
    flame_str module = frame->module;
    if (flm_str_starts(module, "[")) {
        /* Marks go where they always have: on [vdso] and [heap] too. */
        if (frames->mark_kernel)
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

static flame_frame describe(const perf_frames *frames, const perf_frame *parsed)
{
    flame_frame frame = {.name = parsed->symbol, .module = parsed->module};
    if (frames->keeps_addresses)
        frame.address = flm_hex_value(parsed->address);
    bool marked = false;
    if (is_kernel(frames, parsed)) {
        frame.kind = FLAME_KIND_KERNEL;
        marked = frames->mark_kernel;
    } else if (is_jit(parsed->module)) {
        frame.kind = FLAME_KIND_JIT;
        marked = frames->mark_jit;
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
static flame_status name_unknown(perf_frames *frames, const perf_frame *frame, flame_str *name)
{
    if (!frame->has_symbol && !frame->module.len)
        return JOIN(frames, name, STR("0x"), frame->address);
    bool has_module = frame->module.len && !flm_str_is(frame->module, "[unknown]");
    flame_str module = has_module ? flm_base_name(frame->module) : STR("unknown");
    if (frames->names_addresses)
        return JOIN(frames, name, STR("["), module, STR(" <"), frame->address, STR(">]"));
    return JOIN(frames, name, STR("["), module, STR("]"));
}

flame_status flm_perf_push_frame(perf_frames *frames, flame_str text)
{
    perf_frame parsed = flm_perf_frame(text);
    flame_frame frame = describe(frames, &parsed);
    if (!parsed.has_symbol || flm_str_is(parsed.symbol, "[unknown]")) {
        TRY(name_unknown(frames, &parsed, &frame.name));
        return flm_stack_push(frames->stack, &frame);
    }
    spelling how = {.jvm = frames->stack->variant == VARIANT_JVM, .unquoted = true};
    return flm_stack_push_symbol(frames->stack, frame, how);
}

flame_status flm_perf_add_source(perf_frames *frames, flame_str line)
{
    text_stack *stack = frames->stack;
    if (!frames->source_lines || stack->frames.count == 0)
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
    TRY(JOIN(frames, &frame.name, frame.name, STR(":"), place));
    return flm_tree_intern(stack->tree, &frame, last);
}

flame_status flm_perf_intern_root(perf_frames *frames, const perf_header *header,
                                  flame_frame_id *out)
{
    flame_frame frame = {.kind = frames->tid ? FLAME_KIND_THREAD : FLAME_KIND_PROCESS};
    flame_str dash = header->comm.len ? STR("-") : STR("");
    flame_str pid = header->pid.len ? header->pid : STR("?");
    flame_str tid = header->tid.len ? header->tid : STR("?");
    if (frames->tid)
        TRY(JOIN(frames, &frame.name, header->comm, dash, pid, STR("/"), tid));
    else if (frames->pid)
        TRY(JOIN(frames, &frame.name, header->comm, dash, pid));
    else
        TRY(JOIN(frames, &frame.name, header->comm));

    frames->stack->variant = flm_str_starts(header->comm, "java") ? VARIANT_JVM : VARIANT_NATIVE;
    *out = FLAME_NONE;
    if (!frame.name.len)
        return FLAME_OK;
    for (size_t at = 0; at < frame.name.len; at++) {
        if (frames->scratch.items[at] == ' ')
            frames->scratch.items[at] = '_';
    }
    return flm_tree_intern(frames->stack->tree, &frame, out);
}
