/* One step through a frame of Java: which methods run in it, and on to its caller. */
#include "runtimes/jvm/processor.h"

/* For code that was gone or replaced before it could be read. */
#define UNKNOWN_CODE "[unknown Java]"

static void push(hotspot *vm, site_id site)
{
    if (site != FLAME_NONE)
        flm_jvm_ok(vm, VECTOR_PUSH(vm->ctx, &vm->to->unwinder.stack, site));
}

static void push_unknown(hotspot *vm)
{
    vm->tally.unknown++;
    push(vm, flm_jvm_named_site(vm, STR(UNKNOWN_CODE)));
}

/* ---- The interpreter ---- */

static uint64_t slot(const stack_walk *walk, uint64_t number)
{
    uint64_t value = 0;
    flm_load_word(walk->machine, walk->here.fp - number * WORD, &value);
    return value;
}

/* A native method has no bytecodes, and points to where they would be. */
static bool points_into(const java_method *method, uint64_t address)
{
    return method && address - method->bytecodes <= method->bytecode_count;
}

static uint64_t saved_bytecode(const stack_walk *walk)
{
    const processor *cpu = walk->processor;
    return slot(walk,
                walk->vm->version == JAVA_8 ? cpu->bytecode_slot_in_java_8 : cpu->bytecode_slot);
}

/* NULL unless the frame has a method, and is at one of its bytecodes. */
static java_method *method_of_frame(const stack_walk *walk)
{
    if (!flm_jvm_is_interpreted_frame(walk, walk->here))
        return NULL;
    java_method *method = flm_jvm_method(walk->vm, slot(walk, METHOD_SLOT));
    uint64_t bytecode = saved_bytecode(walk);
    bool is_unset = !bytecode || !walk->machine->is_at_call;
    return is_unset || points_into(method, bytecode) ? method : NULL;
}

/* Native code that leaves the frame pointer alone does not save it, so a waiting thread has none.
 */
static void search_for_frame(stack_walk *walk)
{
    enum { FARTHEST = 4096 };
    uint64_t given = walk->here.fp;
    for (uint64_t distance = 0; distance < FARTHEST; distance += WORD) {
        walk->here.fp = walk->here.sp + distance;
        if (method_of_frame(walk))
            return;
    }
    walk->here.fp = given;
}

static void push_interpreted(hotspot *vm, java_method *method, uint64_t bytecode)
{
    uint32_t index = points_into(method, bytecode) ? (uint32_t)(bytecode - method->bytecodes) : 0;
    push(vm, flm_jvm_method_site(vm, method, index, RUNS_INTERPRETED));
}

/* Until a method's frame is linked, and once it is not, the frame pointer is an older frame's. */
static bool step_between_frames(stack_walk *walk)
{
    if (!flm_jvm_leave_unbuilt(walk))
        return false;
    uint64_t address = flm_jvm_register(walk->machine, walk->processor->method_register);
    java_method *entered = flm_jvm_method(walk->vm, address);
    if (entered)
        push_interpreted(walk->vm, entered, 0);
    return true;
}

static bool step_interpreted(stack_walk *walk)
{
    hotspot *vm = walk->vm;
    if (!walk->machine->is_at_call) {
        uint64_t bytecode = flm_jvm_register(walk->machine, walk->processor->bytecode_register);
        java_method *method = method_of_frame(walk);
        if (points_into(method, bytecode)) {
            push_interpreted(vm, method, bytecode);
            return flm_jvm_leave_interpreted(walk);
        }
        if (step_between_frames(walk))
            return true;
    }
    if (!walk->here.fp)
        search_for_frame(walk);
    if (!flm_jvm_is_interpreted_frame(walk, walk->here)) {
        walk->is_past_copy = flm_jvm_is_cut_off(walk, walk->here);
        if (!walk->is_past_copy || !walk->machine->is_at_call)
            push(vm, flm_jvm_named_site(vm, STR("[Interpreter]")));
        return false;
    }
    java_method *method = method_of_frame(walk);
    if (method)
        push_interpreted(vm, method, saved_bytecode(walk));
    else
        push_unknown(vm);
    return flm_jvm_leave_interpreted(walk);
}

/* ---- Compiled code ---- */

/*
 * The rest of a loop belongs with the loop's own safepoint, and not with whatever follows it. The
 * bytes are not decoded, so a jump may be a false one, which picks another neighbour.
 */
static uint64_t follow_loop(const stack_walk *walk, const code_blob *blob, uint64_t pc)
{
    enum { LONGEST_REST = 256 };
    uint64_t next = flm_jvm_next_described(walk->vm, blob, pc);
    size_t offset = (size_t)(pc - blob->code_start);
    size_t end = flm_min_size(offset + flm_min_size(next - pc, LONGEST_REST), blob->code.count);
    for (; walk->processor->jump_back && offset < end; offset++) {
        uint64_t back =
            walk->processor->jump_back(flm_str_from(flm_buffer_str(&blob->code), offset));
        uint64_t target = blob->code_start + offset - back;
        if (back && back <= offset && flm_jvm_next_described(walk->vm, blob, target) < pc)
            return target;
    }
    return pc;
}

static bool step_compiled(stack_walk *walk, code_blob *blob)
{
    uint64_t pc = walk->here.pc;
    bool is_at_call = walk->machine->is_at_call;
    /* A method reaches the interpreter through a stub of its own, which is part of the call. */
    if (!is_at_call && pc >= blob->stubs_start)
        return flm_jvm_leave_compiled(walk, blob->frame_bytes, false);
    if (pc >= blob->stubs_start)
        flm_load_word(walk->machine, walk->here.sp + blob->original_pc_at, &pc);
    bool has_frame = is_at_call || walk->processor->has_frame(blob, pc);
    if (has_frame && pc >= blob->prologue_end && pc < blob->stubs_start)
        flm_jvm_ok(walk->vm, flm_jvm_push_scopes(walk->vm, blob,
                                                 is_at_call ? pc : follow_loop(walk, blob, pc)));
    else
        push(walk->vm, blob->site);
    return flm_jvm_leave_compiled(walk, blob->frame_bytes, has_frame);
}

static bool step_any(stack_walk *walk)
{
    hotspot *vm = walk->vm;
    if (flm_jvm_is_interpreter(vm, walk->here.pc))
        return step_interpreted(walk);
    if (walk->here.pc == vm->call_stub_return)
        return flm_jvm_leave_call_stub(walk);
    code_blob *blob = flm_jvm_blob_at(vm, walk->here.pc);
    if (!blob) {
        push_unknown(vm);
        return false;
    }
    if (blob->method)
        return step_compiled(walk, blob);
    push(vm, blob->site);
    uint64_t frame_bytes = blob->frame_bytes; /* the blob may not outlast the search */
    if (blob->is_adapter && !walk->machine->is_at_call && flm_jvm_leave_unbuilt(walk))
        return true;
    return flm_jvm_leave_stub(walk, frame_bytes);
}

flame_status flm_jvm_step(hotspot *vm, machine_state *machine, step_result *outcome)
{
    const architecture *arch = machine->arch;
    stack_walk walk = {
        .vm = vm,
        .machine = machine,
        .processor = flm_jvm_processor(arch),
        .here = {machine->pc, machine->registers[arch->sp], flm_jvm_register(machine, arch->fp)},
    };
    vm->failure = FLAME_OK;
    vm->tally.frames++;
    if (!step_any(&walk) && !flm_jvm_search_for_caller(&walk)) {
        *outcome = walk.is_past_copy ? STEP_PAST_COPY : STEP_LOST;
        /* The unwinder expects a leaf. */
        if (!vm->to->unwinder.stack.count)
            push_unknown(vm);
        return vm->failure;
    }
    machine->pc = walk.caller.pc;
    machine->registers[arch->sp] = walk.caller.sp;
    machine->registers[arch->fp] = walk.caller.fp;
    machine->known = 1U << arch->sp | 1U << arch->fp;
    machine->is_at_call = true;
    *outcome = STEP_TAKEN;
    return vm->failure;
}
