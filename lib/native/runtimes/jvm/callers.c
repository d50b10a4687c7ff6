/*
 * Finding the caller of a frame in the code cache.
 *
 * A compiled method's frame has a fixed size, and the interpreter links its frames by the frame
 * pointer. Both end in the caller's frame pointer and the return address. But a sample may fall
 * where a frame is half built, or in a stub that tells nothing of its own. Then the few places
 * where the return address can be are tried in turn. A stack is full of old return addresses, so
 * such a guess counts only if the frame that it leads to has a caller too.
 */
#include "runtimes/jvm/processor.h"

enum { LINK_BYTES = 2 * WORD, LARGEST_FRAME = 1 << 20, LARGEST_STUB_FRAME = 4096 };

/* 0 outside the copy. */
static uint64_t word_at(const stack_walk *walk, uint64_t address)
{
    uint64_t value = 0;
    flm_load_word(walk->machine, address, &value);
    return value;
}

static bool is_past_copy(const stack_walk *walk, uint64_t top)
{
    return top > walk->machine->stack_start + walk->machine->stack.len;
}

/* ---- Where a caller may be ---- */

/* The frame ends at `top`, with the caller's frame pointer and the return address. */
static frame_link saved_below(const stack_walk *walk, uint64_t top)
{
    uint64_t pc = word_at(walk, top - WORD) & walk->machine->arch->address_mask;
    return (frame_link){pc, top, word_at(walk, top - LINK_BYTES)};
}

/* The same, but the frame pointer is still the caller's. */
static frame_link returning_below(const stack_walk *walk, uint64_t top)
{
    return (frame_link){saved_below(walk, top).pc, top, walk->here.fp};
}

static frame_link without_frame(const stack_walk *walk)
{
    if (!walk->processor->has_link_register)
        return returning_below(walk, walk->here.sp + WORD);
    uint64_t pc = flm_jvm_register(walk->machine, walk->processor->return_registers[0]);
    return (frame_link){pc & walk->machine->arch->address_mask, walk->here.sp, walk->here.fp};
}

static frame_link by_frame_pointer(const stack_walk *walk)
{
    bool is_near = walk->here.fp - walk->here.sp < LARGEST_STUB_FRAME;
    if (!is_near || flm_jvm_is_interpreted_frame(walk, walk->here))
        return (frame_link){0};
    return saved_below(walk, walk->here.fp + LINK_BYTES);
}

/* ---- Whether it is there ---- */

bool flm_jvm_is_interpreted_frame(const stack_walk *walk, frame_link frame)
{
    uint64_t above_sp = frame.fp - frame.sp;
    if (frame.fp % WORD || above_sp < METHOD_SLOT * WORD || above_sp > LARGEST_FRAME)
        return false;
    uint64_t to_caller = word_at(walk, frame.fp - CALLER_SP_SLOT * WORD) - frame.fp;
    /* A method handle drops its last argument, so the link may end a word into the caller. */
    return to_caller >= WORD && to_caller <= LARGEST_FRAME &&
           flm_jvm_heap_at(walk->vm, saved_below(walk, frame.fp + LINK_BYTES).pc);
}

bool flm_jvm_is_cut_off(const stack_walk *walk, frame_link frame)
{
    return frame.fp - frame.sp <= LARGEST_FRAME && is_past_copy(walk, frame.fp + LINK_BYTES);
}

static bool is_in_binary(const stack_walk *walk, uint64_t address)
{
    assembler *to = walk->vm->to;
    const address_space *space = &to->sampled->process->space;
    return flm_space_find(&to->modules, space, address).module->kind == MODULE_FILE;
}

/* A frame that awaits deoptimization returns into the method's stubs, and a safepoint is no call.
 */
static bool is_return_into(const stack_walk *walk, const code_blob *blob, uint64_t address)
{
    return !blob->method || walk->processor->ends_in_call(flm_jvm_code_before(blob, address)) ||
           address >= blob->stubs_start ||
           flm_jvm_next_described(walk->vm, blob, address) == address;
}

/* Whether nothing speaks against it. */
static bool may_be_caller(const stack_walk *walk, frame_link caller)
{
    if (flm_jvm_is_interpreter(walk->vm, caller.pc))
        return flm_jvm_is_cut_off(walk, caller) || flm_jvm_is_interpreted_frame(walk, caller);
    if (!flm_jvm_heap_at(walk->vm, caller.pc))
        return false;
    const code_blob *blob = flm_jvm_blob_at(walk->vm, caller.pc);
    return !blob || is_return_into(walk, blob, caller.pc);
}

static bool is_surely_caller(const stack_walk *walk, frame_link caller)
{
    if (!may_be_caller(walk, caller))
        return false;
    if (flm_jvm_is_interpreter(walk->vm, caller.pc))
        return flm_jvm_is_interpreted_frame(walk, caller);
    if (caller.pc == walk->vm->call_stub_return)
        return caller.fp - caller.sp < LARGEST_STUB_FRAME &&
               is_in_binary(walk, saved_below(walk, caller.fp + LINK_BYTES).pc);
    const code_blob *blob = flm_jvm_blob_at(walk->vm, caller.pc);
    if (!blob || !blob->frame_bytes)
        return false;
    uint64_t top = caller.sp + blob->frame_bytes;
    return is_past_copy(walk, top) || may_be_caller(walk, saved_below(walk, top));
}

static bool take_if(stack_walk *walk, frame_link caller, bool is_right)
{
    /* Every step but the first must go up the stack, so that a walk ends. */
    if (!is_right || caller.sp < walk->here.sp + walk->machine->is_at_call)
        return false;
    walk->caller = caller;
    return true;
}

static bool expect(stack_walk *walk, frame_link caller)
{
    walk->is_past_copy = is_past_copy(walk, caller.sp) && !caller.pc;
    return take_if(walk, caller, may_be_caller(walk, caller));
}

static bool guess(stack_walk *walk, frame_link caller)
{
    return take_if(walk, caller, is_surely_caller(walk, caller));
}

static bool guess_native(stack_walk *walk, frame_link caller)
{
    return take_if(walk, caller, is_in_binary(walk, caller.pc));
}

/* ---- Each kind of frame ---- */

bool flm_jvm_search_for_caller(stack_walk *walk)
{
    for (uint64_t size = WORD; size <= LARGEST_STUB_FRAME && !walk->is_past_copy; size += WORD) {
        uint64_t top = walk->here.sp + size;
        if (guess(walk, saved_below(walk, top)) || guess(walk, returning_below(walk, top)))
            return true;
    }
    return false;
}

bool flm_jvm_leave_interpreted(stack_walk *walk)
{
    /* An adapter and the local variables lie between the link and the caller's own frame. */
    frame_link caller = saved_below(walk, walk->here.fp + LINK_BYTES);
    caller.sp = word_at(walk, walk->here.fp - CALLER_SP_SLOT * WORD);
    return expect(walk, caller);
}

static bool guess_with_sp(stack_walk *walk, frame_link caller, uint64_t sp)
{
    caller.sp = sp;
    return guess(walk, caller);
}

bool flm_jvm_leave_unbuilt(stack_walk *walk)
{
    const processor *cpu = walk->processor;
    frame_link here = walk->here;
    frame_link linked = saved_below(walk, here.fp + LINK_BYTES);
    bool is_just_linked = here.fp - here.sp < METHOD_SLOT * WORD;
    if (is_just_linked && here.fp != here.sp &&
        guess_with_sp(walk, linked, word_at(walk, here.fp - CALLER_SP_SLOT * WORD)))
        return true;
    for (size_t i = 0; i < COUNT_OF(cpu->caller_sp_registers); i++) {
        uint64_t sp = flm_jvm_register(walk->machine, cpu->caller_sp_registers[i]);
        if (sp - here.sp > LARGEST_FRAME)
            continue;
        for (size_t k = 0; k < COUNT_OF(cpu->return_registers); k++) {
            uint64_t pc = flm_jvm_register(walk->machine, cpu->return_registers[k]);
            if (guess(walk, (frame_link){pc, sp, here.fp}))
                return true;
        }
        if (guess_with_sp(walk, without_frame(walk), sp) ||
            guess_with_sp(walk, saved_below(walk, here.sp + LINK_BYTES), sp) ||
            (is_just_linked && guess_with_sp(walk, linked, sp)))
            return true;
    }
    return false;
}

static bool leave_half_built(stack_walk *walk)
{
    return !walk->machine->is_at_call &&
           (guess(walk, without_frame(walk)) ||
            guess(walk, saved_below(walk, walk->here.sp + LINK_BYTES)));
}

bool flm_jvm_leave_compiled(stack_walk *walk, uint64_t frame_bytes, bool has_frame)
{
    uint64_t top = walk->here.sp + frame_bytes;
    if (walk->machine->is_at_call)
        return expect(walk, saved_below(walk, top));
    if (has_frame &&
        (guess(walk, saved_below(walk, top)) || guess(walk, returning_below(walk, top))))
        return true;
    if (leave_half_built(walk))
        return true;
    if (has_frame)
        return expect(walk, saved_below(walk, top));
    return expect(walk, without_frame(walk)) ||
           expect(walk, saved_below(walk, walk->here.sp + LINK_BYTES));
}

/* The JVM's own code calls some stubs too. */
bool flm_jvm_leave_stub(stack_walk *walk, uint64_t frame_bytes)
{
    bool is_leaf = !walk->machine->is_at_call;
    frame_link linked = by_frame_pointer(walk);
    if (leave_half_built(walk))
        return true;
    if (frame_bytes && guess(walk, saved_below(walk, walk->here.sp + frame_bytes)))
        return true;
    if (take_if(walk, linked, may_be_caller(walk, linked)))
        return true;
    frame_link direct = without_frame(walk);
    if (is_leaf &&
        (take_if(walk, direct, may_be_caller(walk, direct)) || guess_native(walk, direct)))
        return true;
    return guess_native(walk, linked);
}

bool flm_jvm_leave_call_stub(stack_walk *walk)
{
    if (walk->here.fp - walk->here.sp > LARGEST_FRAME)
        return false;
    uint64_t top = walk->here.fp + LINK_BYTES;
    walk->is_past_copy = is_past_copy(walk, top);
    return guess_native(walk, saved_below(walk, top));
}
