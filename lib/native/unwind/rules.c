#include "unwind/rules.h"

#include <dwarf.h>
#include <stdlib.h>

static const architecture x86_64 = {
    .sp = 7,
    .fp = 6,
    .return_address = 16,
    .count = 16,
    .perf_pc = 8,
    .perf_numbers = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23},
    .word_bytes = 8,
    .word_mask = UINT64_MAX,
    .address_mask = UINT64_MAX};

static const architecture x86_32 = {.sp = 4,
                                    .fp = 5,
                                    .return_address = 8,
                                    .count = 8,
                                    .word_bytes = 4,
                                    .word_mask = UINT32_MAX,
                                    .address_mask = UINT32_MAX};

static const architecture arm64 = {.sp = 31,
                                   .fp = 29,
                                   .return_address = 30,
                                   .count = 32,
                                   .perf_pc = 32,
                                   .perf_numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                    22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
                                   .word_bytes = 8,
                                   .word_mask = UINT64_MAX,
                                   .address_mask = (UINT64_C(1) << 48) - 1};

const architecture *flm_architecture(uint64_t sampled_registers)
{
    const uint64_t arm64_all = (UINT64_C(1) << 33) - 1, vector_length = UINT64_C(1) << 46;
    const uint64_t x86_needed = 0xFF01C0; /* rbp, rsp, rip and r8 to r15 */
    if ((sampled_registers & ~vector_length) == arm64_all)
        return &arm64;
    return sampled_registers >> 24 == 0 && (sampled_registers & x86_needed) == x86_needed ? &x86_64
                                                                                          : NULL;
}

bool flm_can_narrow(const architecture *arch)
{
    return arch == &x86_64;
}

machine_state flm_narrow_state(const machine_state *wide)
{
    static const uint8_t wide_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    machine_state narrow = *wide;
    narrow.arch = &x86_32;
    narrow.known = 0;
    for (size_t i = 0; i < COUNT_OF(wide_numbers); i++) {
        narrow.registers[i] = wide->registers[wide_numbers[i]] & UINT32_MAX;
        narrow.known |= (wide->known >> wide_numbers[i] & 1) << i;
    }
    return narrow;
}

static int compare_entries(const void *a, const void *b)
{
    int32_t first, second;
    memcpy(&first, a, sizeof first);
    memcpy(&second, b, sizeof second);
    return COMPARE(first, second);
}

/* lld sorts code that lies before the index to its end, where a binary search misses it. */
static void mend_index(flame_str index)
{
    enum { HEAD_BYTES = 12, ENTRY_BYTES = 8 };
    static const uint8_t usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint32_t count;
    if (index.len < HEAD_BYTES || memcmp(index.data, usual_start, sizeof usual_start) != 0)
        return;
    memcpy(&count, index.data + HEAD_BYTES - sizeof count, sizeof count);
    char *entries = (char *)index.data + HEAD_BYTES; /* in our own copy of the file */
    if (count > 1 && count <= (index.len - HEAD_BYTES) / ENTRY_BYTES &&
        compare_entries(entries, entries + (size_t)(count - 1) * ENTRY_BYTES) > 0)
        qsort(entries, count, ENTRY_BYTES, compare_entries);
}

static Dwarf_CFI *open_eh_frames(elf_file *image)
{
    /* Without sections, libdw finds its own way through the file. */
    if (!flm_next_section(image, &(elf_section){0}))
        flm_elf_fetch(image, image->bytes, image->size);
    mend_index(flm_section_bytes(image, ".eh_frame_hdr"));
    flm_section_bytes(image, ".eh_frame");
    return image->is_incomplete ? NULL : dwarf_getcfi_elf(image->elf);
}

/* .debug_frame takes all of the debug information to be opened, so it is looked for first. */
static flame_status open_debug_frames(module_set *modules, code_module *module)
{
    const elf_file *file = flm_dwarf_file(module);
    Dwarf *dwarf = NULL;
    if (flm_has_section(file, ".debug_frame") || flm_has_section(file, ".zdebug_frame"))
        TRY(flm_module_dwarf(modules, module, &dwarf));
    module->frames[1] = dwarf_getcfi(dwarf);
    module->has_tried_frames = true;
    return FLAME_OK;
}

flame_status flm_find_frame(module_set *modules, code_place place, Dwarf_Frame **frame)
{
    code_module *module = place.module;
    uint64_t address;
    *frame = NULL;
    TRY(flm_module_open(modules, module));
    if (!flm_module_address(module, place.offset, &address))
        return FLAME_OK;
    if (module->image && !module->frames[0] && !module->has_tried_frames)
        module->frames[0] = open_eh_frames(module->image);
    if (dwarf_cfi_addrframe(module->frames[0], address, frame) == 0)
        return FLAME_OK;
    if (!module->has_tried_frames)
        TRY(open_debug_frames(modules, module));
    if (dwarf_cfi_addrframe(module->frames[1], address, frame) != 0)
        *frame = NULL;
    return FLAME_OK;
}

/* Where the caller's value of a register is. With no operations it is as it was, or undefined. */
typedef struct location {
    Dwarf_Op room[3], *operations;
    size_t count;
} location;

static bool locate(Dwarf_Frame *frame, int number, location *out)
{
    return dwarf_frame_register(frame, number, out->room, &out->operations, &out->count) == 0;
}

/* True if the register is kept, or is in a slot of the frame. */
static bool find_slot(const location *place, int16_t *offset)
{
    const Dwarf_Op *operations = place->operations;
    *offset = 0;
    if (place->count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
        operations[1].atom != DW_OP_plus_uconst)
        return place->count == 0;
    *offset = (int16_t)operations[1].number;
    return *offset == (int64_t)operations[1].number;
}

unwind_rule flm_simplify_frame(const architecture *arch, Dwarf_Frame *frame)
{
    unwind_rule rule = {.kind = RULE_GENERAL};
    location return_address, pointer;
    Dwarf_Op *top;
    size_t count;
    bool is_signal;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (column < 0 || !locate(frame, column, &return_address) ||
        !locate(frame, arch->fp, &pointer) || dwarf_frame_cfa(frame, &top, &count) != 0)
        return (unwind_rule){.kind = RULE_NONE};
    if (!return_address.count && return_address.operations)
        return (unwind_rule){.kind = RULE_LAST_FRAME};
    if (is_signal || column != arch->return_address || count != 1 || top->atom != DW_OP_bregx ||
        (top->number != arch->sp && top->number != arch->fp) || top->number2 > INT32_MAX ||
        !find_slot(&return_address, &rule.return_at) || !find_slot(&pointer, &rule.pointer_at))
        return rule;
    rule.kind = top->number == arch->sp ? RULE_FROM_SP : RULE_FROM_FP;
    rule.frame_size = (int32_t)top->number2;
    return rule;
}

/* ---- Expressions ---- */

enum { DEEPEST = 16 };

typedef struct evaluation {
    const machine_state *state;
    uint64_t top; /* the caller's stack pointer, once known */
    uint64_t values[DEEPEST];
    size_t depth;
    bool is_value; /* and not the address of one */
} evaluation;

static step_result load(const machine_state *state, uint64_t address, uint64_t *value)
{
    if (!flm_load_word(state, address, value))
        return STEP_PAST_COPY;
    *value &= state->arch->word_mask;
    return STEP_TAKEN;
}

static bool calculate(uint8_t operation, uint64_t a, uint64_t b, uint64_t *result)
{
    const struct {
        uint8_t operation;
        uint64_t result;
    } all[] = {{DW_OP_plus, a + b},
               {DW_OP_minus, a - b},
               {DW_OP_mul, a * b},
               {DW_OP_and, a & b},
               {DW_OP_or, a | b},
               {DW_OP_xor, a ^ b},
               {DW_OP_shl, a << (b % 64)},
               {DW_OP_shr, a >> (b % 64)},
               {DW_OP_eq, a == b},
               {DW_OP_ne, a != b},
               {DW_OP_ge, (int64_t)a >= (int64_t)b},
               {DW_OP_gt, (int64_t)a > (int64_t)b},
               {DW_OP_le, (int64_t)a <= (int64_t)b},
               {DW_OP_lt, (int64_t)a < (int64_t)b},
               {DW_OP_drop, a}};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        *result = all[i].result;
        if (all[i].operation == operation)
            return true;
    }
    return false;
}

static step_result push_register(evaluation *self, uint64_t number, uint64_t offset)
{
    const machine_state *state = self->state;
    bool is_pc = number == state->arch->count;
    if (!is_pc && (number > state->arch->count || !(state->known >> number & 1)))
        return STEP_LACKS_REGISTER;
    self->values[self->depth++] = (is_pc ? state->pc : state->registers[number]) + offset;
    return STEP_TAKEN;
}

static step_result operate(evaluation *self, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    uint64_t *next = &self->values[self->depth];
    self->is_value = atom == DW_OP_stack_value || atom == DW_OP_regx;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(self, (uint64_t)(atom - DW_OP_breg0), operation->number);
    if (atom == DW_OP_bregx || atom == DW_OP_regx)
        return push_register(self, operation->number, atom == DW_OP_regx ? 0 : operation->number2);
    bool is_literal = atom >= DW_OP_lit0 && atom <= DW_OP_lit31;
    if (is_literal || atom == DW_OP_call_frame_cfa ||
        (atom >= DW_OP_const1u && atom <= DW_OP_consts)) {
        *next = is_literal                     ? (uint64_t)(atom - DW_OP_lit0)
                : atom == DW_OP_call_frame_cfa ? self->top
                                               : operation->number;
        self->depth++;
        return STEP_TAKEN;
    }
    if (!self->depth)
        return STEP_LOST;
    if (atom == DW_OP_deref)
        return load(self->state, next[-1], &next[-1]);
    if (atom == DW_OP_plus_uconst)
        next[-1] += operation->number;
    else if (atom == DW_OP_dup)
        self->values[self->depth++] = next[-1];
    else if (atom != DW_OP_stack_value &&
             (self->depth-- < 2 || !calculate(atom, next[-2], next[-1], &next[-2])))
        return STEP_LOST;
    return STEP_TAKEN;
}

static step_result evaluate(evaluation *self, const Dwarf_Op *operations, size_t count,
                            uint64_t *result)
{
    self->depth = 0;
    for (size_t i = 0; i < count; i++) {
        step_result outcome = self->depth < DEEPEST ? operate(self, &operations[i]) : STEP_LOST;
        if (outcome != STEP_TAKEN)
            return outcome;
    }
    *result = self->depth ? self->values[self->depth - 1] : 0;
    return self->depth ? STEP_TAKEN : STEP_LOST;
}

static step_result restore(evaluation *self, Dwarf_Frame *frame, int number, uint64_t *value)
{
    const machine_state *state = self->state;
    location place;
    uint64_t address;
    if (!locate(frame, number, &place))
        return STEP_LOST;
    step_result outcome =
        place.count ? evaluate(self, place.operations, place.count, &address) : STEP_TAKEN;
    if (outcome != STEP_TAKEN)
        return outcome;
    if (place.count && self->is_value) {
        *value = address;
        return STEP_TAKEN;
    }
    if (place.count && address >= state->stack_start)
        return load(state, address, value);
    if (number >= state->arch->count || !(state->known >> number & 1))
        return STEP_LACKS_REGISTER;
    *value = state->registers[number];
    return STEP_TAKEN;
}

step_result flm_step_by_frame(machine_state *state, Dwarf_Frame *frame)
{
    const architecture *arch = state->arch;
    evaluation self = {.state = state};
    machine_state caller = *state;
    Dwarf_Op *top;
    size_t count;
    bool is_signal;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (column < 0 || dwarf_frame_cfa(frame, &top, &count) != 0)
        return STEP_LOST;
    step_result outcome = evaluate(&self, top, count, &self.top);
    if (outcome == STEP_TAKEN)
        outcome = restore(&self, frame, column, &caller.pc);
    if (outcome != STEP_TAKEN)
        return outcome;
    caller.known = 1U << arch->sp;
    for (int number = 0; number < arch->count; number++) {
        if ((number != column || is_signal) &&
            restore(&self, frame, number, &caller.registers[number]) == STEP_TAKEN)
            caller.known |= 1U << number;
    }
    caller.registers[arch->sp] = self.top;
    caller.pc &= arch->address_mask;
    caller.is_at_call = !is_signal;
    if (self.top < state->registers[arch->sp] + (caller.pc == state->pc))
        return is_signal ? STEP_PAST_COPY : STEP_LOST; /* a handler may have a stack of its own */
    *state = caller;
    return STEP_TAKEN;
}
