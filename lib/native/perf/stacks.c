/* From a sample to its places: by call chain, by the processor's record of calls, or by unwinding.
 */
#include "perf/session.h"

#include <stdlib.h>

enum { WORD = sizeof(uint64_t) };

void flm_stack_places_free(session *self)
{
    for (size_t i = 0; i < self->places.count; i++)
        free(self->places.items[i].general);
    VECTOR_FREE(self->modules.ctx, &self->places);
    flm_free(self->modules.ctx, self->cache, CACHED_ADDRESSES, sizeof *self->cache);
}

static flame_status look_up(session *self, const address_space *space, uint64_t address,
                            bool is_return, uint32_t *out)
{
    const perf_naming *naming = &self->namer.naming;
    code_place code = flm_space_find(&self->modules, space, address);
    code.is_return = is_return;
    /* A broken chain can hold any number, and all of those that are not shown look alike. */
    if (code.module->kind == MODULE_NO_CODE && !naming->names_addresses && !naming->keeps_addresses)
        code.offset = address >> 48 == 0xFFFF ? UINT64_MAX : 0;
    id_map *known = &code.module->places[is_return];
    if ((*out = flm_map_get(known, code.offset)) != FLAME_NONE)
        return FLAME_OK;
    *out = (uint32_t)self->places.count;
    TRY(VECTOR_PUSH(self->modules.ctx, &self->places, (known_place){.code = code}));
    return flm_map_put(self->modules.ctx, known, code.offset, *out);
}

static inline flame_status find_place(session *self, const address_space *space, uint64_t address,
                                      bool is_return, uint32_t *out)
{
    uint32_t version = 2 * space->version + is_return;
    uint64_t hash = (address + ((uint64_t)version << 32)) * 0x9E3779B97F4A7C15U;
    cached_address *slot = &self->cache[(hash >> 40) % CACHED_ADDRESSES];
    if (UNLIKELY(slot->address != address || slot->version != version)) {
        TRY(look_up(self, space, address, is_return, out));
        *slot = (cached_address){address, version, *out};
    }
    *out = slot->place;
    return FLAME_OK;
}

static inline flame_status append(session *self, const address_space *space, uint64_t address,
                                  bool is_return)
{
    uint32_t place;
    TRY(find_place(self, space, address, is_return, &place));
    return VECTOR_PUSH(self->modules.ctx, &self->stack, place);
}

flame_status flm_append_chain(session *self, thread_state *thread, flame_str chain)
{
    static const address_space unknown = {.version = UINT32_MAX / 2};
    const address_space *user = &thread->leader->space, *space = user;
    bool is_return = false;
    for (size_t i = 0; i < chain.len / WORD; i++) {
        uint64_t address = flm_word_at(chain, i);
        if (UNLIKELY(address >= (uint64_t)PERF_CONTEXT_MAX)) {
            if (address == CONTEXT_USER_DEFERRED)
                break;
            space = address == (uint64_t)PERF_CONTEXT_USER     ? user
                    : address == (uint64_t)PERF_CONTEXT_KERNEL ? &self->kernel
                                                               : &unknown;
            is_return = false;
            continue;
        }
        TRY(append(self, space, address, is_return));
        is_return = space == user; /* any of the kernel's may be where an interrupt came */
    }
    return FLAME_OK;
}

/* ---- Unwinding ---- */

static flame_status learn_rule(session *self, const architecture *arch, known_place *place)
{
    Dwarf_Frame *frame;
    TRY(flm_find_frame(&self->modules, place->code, &frame));
    place->rule = frame ? flm_simplify_frame(arch, frame) : (unwind_rule){.kind = RULE_NONE};
    if (place->rule.kind == RULE_GENERAL)
        place->general = frame;
    else
        free(frame);
    return FLAME_OK;
}

/* Code that says nothing of its frames, as a JIT compiler's, may still link them. */
static step_result follow_frame_pointer(machine_state *state)
{
    enum { LARGEST_FRAME = 1 << 20 };
    uint64_t pointer = state->registers[state->arch->fp];
    if (!pointer && (state->known >> state->arch->fp & 1))
        return STEP_AT_END;
    if (pointer - state->registers[state->arch->sp] > LARGEST_FRAME)
        return STEP_LOST;
    return flm_step_by_rule(state, (unwind_rule){2 * WORD, -WORD, -2 * WORD, RULE_FROM_FP});
}

static flame_status step(session *self, known_place *place, machine_state *state, bool keeps_all,
                         step_result *outcome)
{
    if (UNLIKELY(place->rule.kind == RULE_NOT_YET_KNOWN))
        TRY(learn_rule(self, state->arch, place));
    if (LIKELY(place->rule.kind <= RULE_FROM_FP && !keeps_all)) {
        *outcome = flm_step_by_rule(state, place->rule);
    } else if (place->rule.kind >= RULE_LAST_FRAME) {
        *outcome = place->rule.kind == RULE_NONE ? follow_frame_pointer(state) : STEP_AT_END;
    } else {
        if (!place->general)
            TRY(flm_find_frame(&self->modules, place->code, &place->general));
        *outcome = flm_step_by_frame(state, place->general);
    }
    return FLAME_OK;
}

static flame_status unwind(session *self, const address_space *space, machine_state state,
                           bool keeps_all, step_result *outcome)
{
    /* Every frame but a few takes a word of the stack, which bounds a loop in bad information. */
    size_t first = self->stack.count, most = first + state.stack.len / WORD + 2;
    do {
        uint32_t index;
        TRY(find_place(self, space, state.pc - state.is_at_call, false, &index));
        known_place *place = &self->places.items[index];
        if (UNLIKELY(place->code.module->kind == MODULE_NO_CODE && self->stack.count > first) ||
            UNLIKELY(self->stack.count == most)) {
            *outcome = state.pc ? STEP_LOST : STEP_AT_END;
            return FLAME_OK;
        }
        TRY(VECTOR_PUSH(self->modules.ctx, &self->stack, index));
        TRY(step(self, place, &state, keeps_all, outcome));
    } while (*outcome == STEP_TAKEN);
    return FLAME_OK;
}

flame_status flm_append_unwound(session *self, thread_state *thread, const machine_state *start,
                                step_result *outcome)
{
    size_t first = self->stack.count;
    TRY(unwind(self, &thread->leader->space, *start, false, outcome));
    if (*outcome != STEP_LACKS_REGISTER)
        return FLAME_OK;
    self->stack.count = first;
    return unwind(self, &thread->leader->space, *start, true, outcome);
}

static uint64_t sampled_register(uint64_t sampled, flame_str values, uint32_t number)
{
    return flm_word_at(values,
                       (size_t)__builtin_popcountll(sampled & ((UINT64_C(1) << number) - 1)));
}

static void read_state(const architecture *arch, uint64_t sampled, const perf_sample *sample,
                       machine_state *state)
{
    *state = (machine_state){.arch = arch, .stack = sample->stack};
    for (uint32_t i = 0; i < arch->count; i++) {
        if (sampled >> arch->perf_numbers[i] & 1) {
            state->registers[i] =
                sampled_register(sampled, sample->registers, arch->perf_numbers[i]);
            state->known |= 1U << i;
        }
    }
    state->pc = sampled_register(sampled, sample->registers, arch->perf_pc);
    state->stack_start = state->registers[arch->sp];
}

/*
 * The kernel's chain of frame pointers is not bound to the copy of the stack. Where it passes
 * through the last frames that unwinding found, it gives the rest.
 */
static flame_status go_on_by_chain(session *self, thread_state *thread, flame_str chain,
                                   size_t first, bool *has_gone_on)
{
    const address_space *space = &thread->leader->space;
    size_t count = chain.len / WORD, depth = self->stack.count - first, best = 0;
    uint32_t last = self->stack.items[self->stack.count - 1], place;
    /* A frame that has set up no pointer is missing from the chain, so this is the latest match. */
    for (size_t i = 1; i < count && i < depth; i++) {
        TRY(find_place(self, space, flm_word_at(chain, i) - 1, false, &place));
        best = place == last ? i : best;
    }
    *has_gone_on = best && best + 1 < count;
    for (size_t i = best + 1; *has_gone_on && i < count; i++) {
        TRY(find_place(self, space, flm_word_at(chain, i) - 1, false, &place));
        if (self->places.items[place].code.module->kind == MODULE_NO_CODE)
            break;
        TRY(VECTOR_PUSH(self->modules.ctx, &self->stack, place));
    }
    return FLAME_OK;
}

static flame_status unwind_sample(session *self, const perf_event *event, thread_state *thread,
                                  const perf_sample *sample, flame_str user_chain)
{
    uint64_t sampled = event->attr.sample_regs_user;
    machine_state state;
    step_result outcome;
    read_state(flm_architecture(sampled), sampled, sample, &state);
    if (sample->has_32_bit_registers)
        state.stack.len = 0;
    size_t first = self->stack.count;
    bool has_gone_on = false;
    TRY(flm_append_unwound(self, thread, &state, &outcome));
    if (outcome == STEP_PAST_COPY && user_chain.len)
        TRY(go_on_by_chain(self, thread, user_chain, first, &has_gone_on));
    bool is_cut = outcome == STEP_PAST_COPY && !has_gone_on && state.stack.len;
    self->tally.unwound++;
    self->tally.past_copy += is_cut;
    self->tally.strayed += outcome > STEP_PAST_COPY && state.stack.len;
    /* During an exec the registers are still those of a program that is gone. */
    if (!state.stack.len &&
        self->places.items[self->stack.items[first]].code.module->kind == MODULE_NO_CODE)
        self->stack.count = first;
    /* As in perf, "[unknown]" stands for the callers that are missing. */
    return is_cut ? append(self, &thread->leader->space, 0, false) : FLAME_OK;
}

/* Cuts `chain` down to the kernel's part, and returns the addresses of the program's. */
static flame_str take_user_part(flame_str *chain)
{
    for (size_t i = 0; i < chain->len / WORD; i++) {
        if (flm_word_at(*chain, i) == (uint64_t)PERF_CONTEXT_USER) {
            flame_str rest = flm_str_from(*chain, (i + 1) * WORD);
            chain->len = i * WORD;
            return rest;
        }
    }
    return STR("");
}

flame_status flm_find_stack(session *self, const perf_event *event, thread_state *thread,
                            const perf_sample *sample)
{
    const struct perf_event_attr *attr = &event->attr;
    const address_space *user = &thread->leader->space;
    bool unwinds = sample->registers.len && (attr->sample_type & PERF_SAMPLE_STACK_USER);
    bool has_calls =
        sample->branches.len && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
    flame_str chain = sample->chain;
    flame_str user_chain = unwinds || has_calls ? take_user_part(&chain) : STR("");
    self->stack.count = 0;
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !unwinds)
        return attr->type == PERF_TYPE_TRACEPOINT || !(attr->sample_type & PERF_SAMPLE_IP)
                   ? FLAME_OK
                   : append(self, sample->is_in_kernel ? &self->kernel : user, sample->ip, false);
    TRY(flm_append_chain(self, thread, chain));
    if (unwinds)
        return unwind_sample(self, event, thread, sample, user_chain);
    if (!has_calls)
        return FLAME_OK;
    const size_t stride = sizeof(struct perf_branch_entry) / WORD;
    TRY(append(self, user,
               user_chain.len ? flm_word_at(user_chain, 0) : flm_word_at(sample->branches, 1),
               false));
    for (size_t i = 0; i < sample->branches.len / WORD; i += stride)
        TRY(append(self, user, flm_word_at(sample->branches, i), false));
    return FLAME_OK;
}
