/*
 * Where a HotSpot JVM keeps things.
 *
 * It exports tables of its structs' fields for debuggers, so no offset is built in here. Versions
 * differ in which fields they have.
 */
#ifndef FLM_NATIVE_JVM_LAYOUT_H
#define FLM_NATIVE_JVM_LAYOUT_H

#include "process/procfs.h"
#include "process/space.h"

typedef struct vm_field {
    uint64_t offset; /* of a static field, its address; of a whole type, its size */
    uint8_t bytes;   /* 0 if this JVM has no such field */
} vm_field;

typedef struct vm_layout {
    struct {
        vm_field version, heaps, only_heap, interpreter, call_stub_return;
        vm_field counters_start, counters_end;
    } statics;
    struct {
        vm_field length, items;
    } array;
    struct {
        vm_field memory, segment_map, segment_shift, low, low_limit, high_limit;
    } heap;
    struct {
        vm_field size, is_used;
    } block;
    struct {
        vm_field start, length;
    } interpreter;
    struct {
        vm_field name, size, frame_words, frame_complete, code_address, code_offset, data_offset;
        vm_field mutable_data, relocation_size, mutable_size;
    } blob;
    struct {
        vm_field method, compile_id, stubs, original_pc, metadata, places, dependencies;
        vm_field scopes_address, scopes_offset, immutable_data, immutable_size;
    } compiled;
    struct {
        vm_field size, pc, scope;
    } place;
    struct {
        vm_field body;
    } method;
    struct {
        vm_field size, pool, words, flags, code_size, name;
    } body;
    struct {
        vm_field size, holder, file;
    } pool;
    struct {
        vm_field name, file;
    } klass;
    struct {
        vm_field length, text;
    } symbol;
} vm_layout;

typedef enum {
    LAYOUT_IS_READ,
    LAYOUT_IS_NOT_THERE, /* the library is not set up yet, or the process runs another program */
    LAYOUT_IS_GONE,
    LAYOUT_IS_FORBIDDEN,
    LAYOUT_IS_UNKNOWN,
} layout_outcome;

/* `library` is a mapping of libjvm.so, whose module has been opened. */
layout_outcome flm_jvm_read_layout(int32_t pid, const mapped_range *library, vm_layout *out);

/* A field of a struct that has been copied. 0 if it lies outside the copy. */
static inline uint64_t flm_jvm_field(flame_str copy, vm_field field)
{
    uint64_t value = 0;
    if (field.offset <= copy.len && field.bytes <= copy.len - field.offset)
        memcpy(&value, copy.data + field.offset, field.bytes);
    return value;
}

/* A field of the struct at `address`, or a static one if that is 0. 0 if it cannot be read. */
static inline uint64_t flm_jvm_peek(int32_t pid, uint64_t address, vm_field field)
{
    uint64_t value = 0;
    size_t got = flm_read_memory(pid, address + field.offset, &value, field.bytes);
    return got == field.bytes ? value : 0;
}

static inline uint64_t flm_jvm_peek_word(int32_t pid, uint64_t address)
{
    return flm_jvm_peek(pid, address, (vm_field){.bytes = sizeof(uint64_t)});
}

/* The start of a C string. Empty if it cannot be read. */
static inline flame_str flm_jvm_peek_text(int32_t pid, uint64_t address, char *room, size_t size)
{
    size_t got = flm_read_memory(pid, address, room, size);
    return (flame_str){room, strnlen(room, got)};
}

#endif
