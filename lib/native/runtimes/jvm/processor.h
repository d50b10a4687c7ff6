/* What HotSpot does differently on each processor. */
#ifndef FLM_NATIVE_JVM_PROCESSOR_H
#define FLM_NATIVE_JVM_PROCESSOR_H

#include "runtimes/jvm/hotspot.h"

/* The slots of an interpreter's frame, in words below its frame pointer. */
enum { CALLER_SP_SLOT = 1, METHOD_SLOT = 3 };

/* Registers go by their numbers in DWARF. */
typedef struct processor {
    uint8_t bytecode_slot, bytecode_slot_in_java_8;
    uint8_t bytecode_register, method_register;
    /* What the interpreter keeps these in while it builds a frame or takes one down. */
    uint8_t caller_sp_registers[2], return_registers[2];
    bool has_link_register; /* which is the first of those */

    /* Whether the code ends in a call. */
    bool (*ends_in_call)(flame_str code);
    /* Whether a compiled method has its whole frame at an address. */
    bool (*has_frame)(const code_blob *blob, uint64_t address);
    /* How far before its own start the code jumps, if it starts with a jump back; or 0. May be
     * NULL. */
    uint64_t (*jump_back)(flame_str code);
} processor;

const processor *flm_jvm_processor(const architecture *arch);

/* A compiled method's code before an address. Empty if that is outside it. */
flame_str flm_jvm_code_before(const code_blob *blob, uint64_t address);

/* 0 if it is not known. */
static inline uint64_t flm_jvm_register(const machine_state *machine, uint8_t number)
{
    return machine->known >> number & 1 ? machine->registers[number] : 0;
}

#endif
