#include "unwind/unwinder.h"

#include "symbols/go.h"

#include <stdlib.h>

enum {
    LARGEST_COPY = 60 * 1024,
    USUAL_LONGEST_CHAIN = 127, /* kernel.perf_event_max_stack */
};

static inline flame_status push(unwinder *self, site_id site)
{
    return VECTOR_PUSH(self->sites.modules->ctx, &self->stack, site);
}

static inline flame_status append(unwinder *self, const address_space *space, uint64_t address,
                                  bool is_return)
{
    site_id site;
    TRY(flm_find_site(&self->sites, space, address, is_return, &site));
    return push(self, site);
}

static const address_space *space_after_mark(const unwinder *self, const address_space *user,
                                             uint64_t mark)
{
    static const address_space of_a_guest = {.version = UINT32_MAX / 2};
    if (mark == CHAIN_USER)
        return user;
    return mark == CHAIN_KERNEL ? self->kernel : &of_a_guest;
}

static flame_status append_chain(unwinder *self, const address_space *user, flame_str chain)
{
    const address_space *space = user;
    bool is_return = false;
    for (size_t i = 0; i < flm_word_count(chain); i++) {
        uint64_t address = flm_word_at(chain, i);
        if (UNLIKELY(address >= CHAIN_LOWEST_MARK)) {
            space = space_after_mark(self, user, address);
            is_return = false;
            continue;
        }
        TRY(append(self, space, address, is_return));
        is_return = space == user; /* any of the kernel's may be where an interrupt came */
    }
    return FLAME_OK;
}

static flame_status learn_rule(unwinder *self, const architecture *arch, code_site *site)
{
    const code_module *module = site->code.module;
    Dwarf_Frame *frame;
    uint64_t address;
    int32_t size;
    TRY(flm_module_open(self->sites.modules, site->code.module));
    /* Go keeps frame pointers on 64-bit processors, and only they lead across its stacks. */
    if (module->go_table && arch->word_bytes == sizeof(uint64_t) &&
        flm_module_address(module, site->code.offset, &address) &&
        flm_go_frame_size(module, address, &size)) {
        site->rule = (unwind_rule){.frame_size = size, .kind = RULE_GO};
        return FLAME_OK;
    }
    TRY(flm_find_frame(self->sites.modules, site->code, &frame));
    site->rule = frame ? flm_simplify_frame(arch, frame) : (unwind_rule){.kind = RULE_NONE};
    if (site->rule.kind == RULE_GENERAL)
        site->general = frame;
    else
        free(frame);
    return FLAME_OK;
}

step_result flm_follow_frame_pointer(machine_state *state)
{
    enum { LARGEST_FRAME = 1 << 20 };
    uint64_t pointer = state->registers[state->arch->fp];
    if (!pointer && (state->known >> state->arch->fp & 1))
        return STEP_AT_END;
    if (pointer - state->registers[state->arch->sp] > LARGEST_FRAME)
        return STEP_LOST;
    int16_t word = state->arch->word_bytes;
    return flm_step_by_rule(
        state, (unwind_rule){2 * word, (int16_t)-word, (int16_t)(-2 * word), RULE_FROM_FP});
}

/* The caller's frame may lie on another stack, above or below. */
static step_result step_in_go(machine_state *state, unwind_rule rule)
{
    const architecture *arch = state->arch;
    bool is_pointer_known = state->known >> arch->fp & 1;
    bool pushes_return = arch->return_address == arch->count; /* it has no register for that */
    if (!rule.frame_size && !state->is_at_call) {
        unwind_rule frameless = {.kind = RULE_FROM_SP};
        if (pushes_return) {
            frameless.frame_size = arch->word_bytes;
            frameless.return_at = (int16_t)-arch->word_bytes;
        }
        return flm_step_by_rule(state, frameless);
    }
    /* /proc tells of a waiting thread's stack pointer alone. On x86-64 the frame ends with this. */
    if (!is_pointer_known && pushes_return && rule.frame_size)
        state->registers[arch->fp] =
            state->registers[arch->sp] + (uint64_t)rule.frame_size - arch->word_bytes;
    else if (!is_pointer_known)
        return STEP_LACKS_REGISTER;

    uint64_t pointer = state->registers[arch->fp], caller_pointer, caller_pc;
    if (!pointer)
        return STEP_AT_END;
    if (!flm_load_word(state, pointer, &caller_pointer) ||
        !flm_load_word(state, pointer + arch->word_bytes, &caller_pc))
        return STEP_PAST_COPY;
    state->registers[arch->fp] = caller_pointer;
    state->registers[arch->sp] = pointer + 2 * (uint64_t)arch->word_bytes;
    state->known = 1U << arch->fp | 1U << arch->sp;
    state->pc = caller_pc & arch->address_mask;
    state->is_at_call = true;
    return STEP_TAKEN;
}

static flame_status step(unwinder *self, code_site *site, machine_state *state,
                         bool keeps_all_registers, step_result *outcome)
{
    if (UNLIKELY(site->rule.kind == RULE_NOT_YET_KNOWN))
        TRY(learn_rule(self, state->arch, site));
    if (LIKELY(site->rule.kind <= RULE_FROM_FP && !keeps_all_registers)) {
        *outcome = flm_step_by_rule(state, site->rule);
    } else if (site->rule.kind == RULE_GO) {
        *outcome = step_in_go(state, site->rule);
    } else if (site->rule.kind >= RULE_LAST_FRAME) {
        *outcome = site->rule.kind == RULE_NONE ? flm_follow_frame_pointer(state) : STEP_AT_END;
    } else {
        if (!site->general)
            TRY(flm_find_frame(self->sites.modules, site->code, &site->general));
        *outcome = flm_step_by_frame(state, site->general);
    }
    return FLAME_OK;
}

static flame_status ask_runtime(unwinder *self, code_site *site, machine_state *state,
                                bool *is_known, step_result *outcome)
{
    if (self->steps_in_binaries && site->rule.kind == RULE_NOT_YET_KNOWN)
        TRY(learn_rule(self, state->arch, site));
    bool is_without_rule = self->steps_in_binaries && site->rule.kind == RULE_NONE;
    if (site->code.module->kind != MODULE_JIT && !is_without_rule)
        return FLAME_OK;
    return self->step_elsewhere(self->user, state, is_known, outcome);
}

static flame_status walk(unwinder *self, const address_space *space, machine_state state,
                         bool keeps_all_registers)
{
    size_t first = self->stack.count;
    /* Every frame but a few takes a word of the stack, which bounds a loop in bad information. */
    size_t most = first + state.stack.len / state.arch->word_bytes + 2;
    step_result outcome = STEP_TAKEN;
    while (outcome == STEP_TAKEN) {
        site_id site;
        TRY(flm_find_site(&self->sites, space, state.pc - state.is_at_call, false, &site));
        if (UNLIKELY(self->step_elsewhere) && self->stack.count < most) {
            bool is_known = false;
            TRY(ask_runtime(self, &self->sites.all.items[site], &state, &is_known, &outcome));
            if (is_known)
                continue;
        }
        bool is_stray = !flm_site_has_code(&self->sites, site) && self->stack.count > first;
        if (UNLIKELY(is_stray || self->stack.count >= most)) {
            outcome = state.pc ? STEP_LOST : STEP_AT_END;
            break;
        }
        TRY(push(self, site));
        if (UNLIKELY(keeps_all_registers))
            TRY(flm_find_lost_pointer(self->sites.modules, space, &self->sites.all.items[site],
                                      &state));
        TRY(step(self, &self->sites.all.items[site], &state, keeps_all_registers, &outcome));
    }
    self->outcome = outcome;
    self->last_pointer = state.registers[state.arch->fp];
    return FLAME_OK;
}

/* ---- Beyond the copy of the stack ---- */

static const code_site *last_site(const unwinder *self)
{
    return &self->sites.all.items[self->stack.items[self->stack.count - 1]];
}

static bool goes_by_pointer(unwind_rule rule, const architecture *arch)
{
    return rule.kind == RULE_GO || rule.kind == RULE_NONE ||
           (rule.kind == RULE_FROM_FP && rule.frame_size + rule.return_at == arch->word_bytes);
}

/* The index in the kernel's chain of the caller that `wanted` points to, or 0. */
static size_t index_of_pointer(const machine_state *start, uint64_t wanted, size_t count)
{
    uint64_t pointer = start->registers[start->arch->fp];
    for (size_t i = 1; i < count; i++) {
        if (pointer == wanted)
            return i;
        if (!flm_load_word(start, pointer, &pointer))
            break;
        pointer &= start->arch->word_mask;
    }
    return 0;
}

/* The index after the last frame that unwinding found, or 0. */
static flame_status index_after_last(unwinder *self, const address_space *space, flame_str chain,
                                     size_t depth, size_t *out)
{
    site_id last = self->stack.items[self->stack.count - 1];
    *out = 0;
    /* A frame that has set up no pointer is missing from the chain, so this is the latest match. */
    for (size_t i = 1; i < flm_word_count(chain) && i < depth; i++) {
        site_id site;
        TRY(flm_find_site(&self->sites, space, flm_word_at(chain, i) - 1, false, &site));
        if (site == last)
            *out = i + 1;
    }
    return FLAME_OK;
}

static bool is_chain_full(const raw_stack *raw)
{
    size_t count = flm_word_count(raw->frame_pointers);
    for (size_t i = 0; i < flm_word_count(raw->chain); i++)
        count += flm_word_at(raw->chain, i) < CHAIN_LOWEST_MARK;
    return count == USUAL_LONGEST_CHAIN;
}

/*
 * The kernel's chain of frame pointers is not bound to the copy of the stack. Where it passes
 * through the last frames that unwinding found, it gives the rest.
 */
static flame_status go_on_by_chain(unwinder *self, const address_space *space, const raw_stack *raw,
                                   const machine_state *start, size_t depth)
{
    flame_str chain = raw->frame_pointers;
    size_t count = flm_word_count(chain), next = 0;
    if (goes_by_pointer(last_site(self)->rule, start->arch))
        next = index_of_pointer(start, self->last_pointer, count);
    if (!next)
        TRY(index_after_last(self, space, chain, depth, &next));
    if (!next || next == count)
        return FLAME_OK;
    for (; next < count; next++) {
        site_id site;
        TRY(flm_find_site(&self->sites, space, flm_word_at(chain, next) - 1, false, &site));
        if (!flm_site_has_code(&self->sites, site))
            break;
        TRY(push(self, site));
    }
    if (next < count || !is_chain_full(raw))
        self->outcome = STEP_AT_END;
    return FLAME_OK;
}

/* ---- Whole stacks ---- */

/* Sources give the registers of a 32-bit program as the 64-bit kernel has them. */
static flame_status is_narrow(unwinder *self, const address_space *space, bool *out)
{
    for (size_t i = 0; i < space->mappings.count; i++) {
        code_module *module = space->mappings.items[i].module;
        if (module->kind != MODULE_FILE)
            continue;
        TRY(flm_module_open(self->sites.modules, module));
        if (module->image) {
            *out = gelf_getclass(module->image->elf) == ELFCLASS32;
            break;
        }
    }
    return FLAME_OK;
}

static void count_stray(unwinder *self)
{
    const code_site *last = last_site(self);
    self->tally.strayed++;
    last->code.module->strays.all++;
    last->code.module->strays.without_rule += last->rule.kind == RULE_NONE;
}

static void count_cut(unwinder *self, const raw_stack *raw, bool has_pointers)
{
    self->tally.cut_short++;
    self->tally.cut_with_small_copy += raw->machine->stack.len < LARGEST_COPY;
    if (is_chain_full(raw))
        self->tally.cut_by_pointers[POINTERS_EXHAUSTED]++;
    else
        self->tally.cut_by_pointers[has_pointers ? POINTERS_BROKEN : POINTERS_ABSENT]++;
}

static flame_status append_unwound(unwinder *self, const address_space *space, const raw_stack *raw)
{
    const machine_state *start = raw->machine;
    machine_state narrow;
    if (UNLIKELY(start->stack_start <= UINT32_MAX) && flm_can_narrow(start->arch)) {
        bool is_32_bit = false;
        TRY(is_narrow(self, space, &is_32_bit));
        narrow = flm_narrow_state(start);
        start = is_32_bit ? &narrow : start;
    }
    size_t first = self->stack.count;
    TRY(walk(self, space, *start, false));
    if (self->outcome == STEP_LACKS_REGISTER) {
        self->stack.count = first;
        TRY(walk(self, space, *start, true));
    }
    self->tally.unwound++;
    /* During an exec the registers are still those of a program that is gone. */
    if (!start->stack.len && self->stack.count > first &&
        !flm_site_has_code(&self->sites, self->stack.items[first]))
        self->stack.count = first;
    if (self->outcome == STEP_AT_END || self->stack.count == first)
        return FLAME_OK;

    bool is_in_go = last_site(self)->rule.kind == RULE_GO;
    bool has_pointers = goes_by_pointer(last_site(self)->rule, start->arch);
    if (self->outcome == STEP_PAST_COPY && raw->frame_pointers.len)
        TRY(go_on_by_chain(self, space, raw, start, self->stack.count - first));
    if (!start->stack.len)
        return FLAME_OK;
    /* No larger copy would hold another of Go's stacks. */
    if (self->outcome == STEP_PAST_COPY && is_in_go && !is_chain_full(raw) &&
        self->last_pointer - start->stack_start > LARGEST_COPY)
        self->outcome = STEP_LOST;
    if (self->outcome > STEP_PAST_COPY)
        count_stray(self);
    if (self->outcome != STEP_PAST_COPY)
        return FLAME_OK;
    count_cut(self, raw, has_pointers);
    /* As in perf, "[unknown]" stands for the callers that are missing. */
    return append(self, space, 0, false);
}

flame_status flm_unwind(unwinder *self, const address_space *space, const raw_stack *raw)
{
    TRY(append_chain(self, space, raw->chain));
    return raw->machine ? append_unwound(self, space, raw) : FLAME_OK;
}
