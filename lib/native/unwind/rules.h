/*
 * One step of unwinding: from a frame's registers to its caller's.
 *
 * Nearly all call-frame information comes down to three offsets, which are worked out once for each
 * address, so that a step is two loads. The rest, such as stubs and signal frames, has expressions
 * that are evaluated each time, and may need any register.
 */
#ifndef FLM_NATIVE_RULES_H
#define FLM_NATIVE_RULES_H

#include "symbols/naming.h"

enum { MOST_REGISTERS = 32 };

/* Registers go by their numbers in DWARF. */
typedef struct architecture {
    uint8_t sp, fp, return_address, count;
    uint8_t perf_pc, perf_numbers[MOST_REGISTERS];
    uint8_t word_bytes;
    uint64_t word_mask;
    uint64_t address_mask; /* clears the signature of a return address */
} architecture;

/* By the registers that perf samples; NULL if it is none that can be unwound. */
const architecture *flm_architecture(uint64_t sampled_registers);

typedef struct machine_state {
    const architecture *arch;
    uint64_t pc, registers[MOST_REGISTERS];
    uint32_t known; /* a bit for each */
    flame_str stack;
    uint64_t stack_start;
    bool is_at_call; /* `pc` is a return address */
} machine_state;

/* Whether a 32-bit program can be unwound on this architecture, and its state as it sees it. */
bool flm_can_narrow(const architecture *arch);
machine_state flm_narrow_state(const machine_state *wide);

typedef enum {
    RULE_NOT_YET_KNOWN,
    RULE_FROM_SP,
    RULE_FROM_FP,
    RULE_GENERAL,
    RULE_LAST_FRAME,
    RULE_NONE,
    RULE_GO, /* by frame pointers; `frame_size` is 0 until the function has set up its own */
} rule_kind;

typedef struct unwind_rule {
    int32_t frame_size;            /* from that register to the caller's stack pointer */
    int16_t return_at, pointer_at; /* from there to the return address and frame pointer; 0: kept */
    uint8_t kind;
} unwind_rule;

typedef enum {
    STEP_TAKEN,
    STEP_AT_END,
    STEP_PAST_COPY, /* the sample has too little of the stack */
    STEP_LACKS_REGISTER,
    STEP_LOST,
} step_result;

/* `*frame` is NULL if the module says nothing of the place; else it is for free(). */
flame_status flm_find_frame(module_set *modules, code_place place, Dwarf_Frame **frame);
unwind_rule flm_simplify_frame(const architecture *arch, Dwarf_Frame *frame);
step_result flm_step_by_frame(machine_state *state, Dwarf_Frame *frame);

static inline bool flm_load_word(const machine_state *state, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - state->stack_start;
    if (offset > state->stack.len || state->stack.len - offset < sizeof *value)
        return false;
    memcpy(value, state->stack.data + offset, sizeof *value);
    return true;
}

/* For RULE_FROM_SP and RULE_FROM_FP. It forgets all registers but those two. */
static inline step_result flm_step_by_rule(machine_state *state, unwind_rule rule)
{
    const architecture *arch = state->arch;
    uint64_t *registers = state->registers;
    uint32_t base = rule.kind == RULE_FROM_SP ? arch->sp : arch->fp;
    if (UNLIKELY(!(state->known >> base & 1) ||
                 (!rule.return_at && !(state->known >> arch->return_address & 1))))
        return STEP_LACKS_REGISTER;
    uint64_t top = registers[base] + (uint64_t)(int64_t)rule.frame_size;
    uint64_t pc = registers[arch->return_address];
    if (UNLIKELY(top < registers[arch->sp] + (rule.return_at != 0)))
        return STEP_LOST;
    if (rule.return_at && UNLIKELY(!flm_load_word(state, top + (uint64_t)rule.return_at, &pc)))
        return STEP_PAST_COPY;
    state->known = (state->known & 1U << arch->fp) | 1U << arch->sp;
    /* In an epilogue the slot is above the stack's top, and the register has its value back. */
    uint64_t pointer;
    if (rule.pointer_at && flm_load_word(state, top + (uint64_t)rule.pointer_at, &pointer)) {
        registers[arch->fp] = pointer & arch->word_mask;
        state->known |= 1U << arch->fp;
    }
    registers[arch->sp] = top;
    state->pc = pc & arch->address_mask;
    state->is_at_call = true;
    return STEP_TAKEN;
}

#endif
