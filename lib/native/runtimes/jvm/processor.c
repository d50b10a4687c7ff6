#include "runtimes/jvm/processor.h"

flame_str flm_jvm_code_before(const code_blob *blob, uint64_t address)
{
    uint64_t offset = address - blob->code_start;
    return offset <= blob->code.count ? flm_str_prefix(flm_buffer_str(&blob->code), (size_t)offset)
                                      : STR("");
}

/* ---- x86-64 ---- */

static bool has_before_end(flame_str code, size_t distance, const char *bytes)
{
    return distance <= code.len && flm_str_starts(flm_str_from(code, code.len - distance), bytes);
}

static bool x86_ends_in_call(flame_str code)
{
    enum { DIRECT = 5, BY_REGISTER = 2, REGISTER_BITS = 7, CALL_REGISTER = 0xD0 };
    if (has_before_end(code, DIRECT, "\xE8"))
        return true;
    return has_before_end(code, BY_REGISTER, "\xFF") &&
           ((uint8_t)code.data[code.len - 1] & ~REGISTER_BITS) == CALL_REGISTER;
}

/* Whether the code ends in an addition to rsp or a subtraction, and then `skipped` more bytes. */
static bool ends_in_moving_sp(flame_str code, size_t skipped, bool is_adding)
{
    enum { SHORT_FORM = 4, LONG_FORM = 7 };
    return has_before_end(code, skipped + SHORT_FORM,
                          is_adding ? "\x48\x83\xC4" : "\x48\x83\xEC") ||
           has_before_end(code, skipped + LONG_FORM, is_adding ? "\x48\x81\xC4" : "\x48\x81\xEC");
}

/* A prologue may go on after it has made room for the frame. */
static bool has_made_room(flame_str code)
{
    enum { LONGEST_REST = 48 };
    for (size_t skipped = 0; skipped < LONGEST_REST; skipped++) {
        if (ends_in_moving_sp(code, skipped, false))
            return true;
    }
    return false;
}

/* An epilogue is "add rsp", "pop rbp", a poll for a safepoint, and "ret". */
static bool is_in_epilogue(flame_str code)
{
    enum { LONGEST_POLL = 16 };
    const char *const pop_rbp = "\x5D";
    const char *const ret = "\xC3";
    for (size_t skipped = 1; skipped <= LONGEST_POLL; skipped++) {
        if (has_before_end(code, skipped, ret))
            return false;
        if (has_before_end(code, skipped, pop_rbp) && ends_in_moving_sp(code, skipped, true))
            return true;
    }
    return false;
}

static bool x86_has_frame(const code_blob *blob, uint64_t address)
{
    flame_str code = flm_jvm_code_before(blob, address);
    if (address < blob->prologue_end)
        return has_made_room(code);
    bool is_at_pop = code.len < blob->code.count && blob->code.items[code.len] == '\x5D';
    return !is_at_pop && !is_in_epilogue(code);
}

static uint64_t x86_jump_back(flame_str code)
{
    enum {
        SHORT_FORM = 2,
        LONG_FORM = 6,
        CONDITION_BITS = 0xF,
        SHORT_JUMP = 0x70,
        LONG_JUMP = 0x80
    };
    if (code.len < LONG_FORM)
        return 0;
    int64_t distance = 0;
    if (((uint8_t)code.data[0] & ~CONDITION_BITS) == SHORT_JUMP || code.data[0] == '\xEB')
        distance = SHORT_FORM + (int8_t)code.data[1];
    if (code.data[0] == '\x0F' && ((uint8_t)code.data[1] & ~CONDITION_BITS) == LONG_JUMP) {
        int32_t from_end;
        memcpy(&from_end, code.data + SHORT_FORM, sizeof from_end);
        distance = LONG_FORM + (int64_t)from_end;
    }
    return distance < 0 ? flm_magnitude(distance) : 0;
}

enum { RAX = 0, RBX = 3, R13 = 13 };

static const processor x86_64 = {.bytecode_slot = 8,
                                 .bytecode_slot_in_java_8 = 7,
                                 .bytecode_register = R13,
                                 .method_register = RBX,
                                 .caller_sp_registers = {R13, RBX},
                                 .return_registers = {RAX, R13},
                                 .ends_in_call = x86_ends_in_call,
                                 .has_frame = x86_has_frame,
                                 .jump_back = x86_jump_back};

/* ---- aarch64 ---- */

static bool arm_ends_in_call(flame_str code)
{
    const uint32_t bl_mask = 0xFC000000, bl = 0x94000000;
    const uint32_t blr_mask = 0xFFFFFC1F, blr = 0xD63F0000;
    uint32_t last;
    if (code.len < sizeof last)
        return false;
    memcpy(&last, code.data + code.len - sizeof last, sizeof last);
    return (last & bl_mask) == bl || (last & blr_mask) == blr;
}

static bool arm_has_frame(const code_blob *blob, uint64_t address)
{
    return address >= blob->prologue_end;
}

enum { LINK_REGISTER = 30 };

static const processor arm64 = {.bytecode_slot = 9,
                                .bytecode_slot_in_java_8 = 7,
                                .bytecode_register = 22,
                                .method_register = 12,
                                .caller_sp_registers = {13, 19},
                                .return_registers = {LINK_REGISTER, LINK_REGISTER},
                                .has_link_register = true,
                                .ends_in_call = arm_ends_in_call,
                                .has_frame = arm_has_frame};

const processor *flm_jvm_processor(const architecture *arch)
{
    return arch->return_address == LINK_REGISTER ? &arm64 : &x86_64;
}
