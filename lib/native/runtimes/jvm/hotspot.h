/*
 * What is known of one running HotSpot JVM, and the calls among this folder's files.
 *
 * A sample is understood some time after it was taken. By then its code may have been replaced, and
 * the process may have ended. So what is read is kept, and is read again before it names a sample
 * that is younger than the last look. Nothing that is read is trusted.
 */
#ifndef FLM_NATIVE_JVM_HOTSPOT_H
#define FLM_NATIVE_JVM_HOTSPOT_H

#include "assemble/assembler.h"
#include "clock.h"
#include "runtimes/jvm/layout.h"

enum { WORD = sizeof(uint64_t), MOST_CODE_HEAPS = 8, JAVA_8 = 8 };

typedef struct sighting {
    uint64_t seen_at;       /* when it was last found in its place */
    uint64_t doubted_until; /* samples up to then may be of what had the place before */
} sighting;

typedef struct java_method {
    sighting sighting;
    uint64_t identity; /* a hash of where its parts are, and of its names */
    uint64_t bytecodes, bytecode_count;
    byte_buffer name, file, lines;
    id_map sites;
} java_method;

/* A piece of the code cache: a compiled method, or some of the JVM's own stubs. */
typedef struct code_blob {
    sighting sighting;
    uint64_t identity;
    uint64_t start, end, code_start;
    uint64_t frame_bytes; /* with the return address; 0 if it is not fixed */
    uint64_t prologue_end;
    site_id site;    /* for the whole of it */
    bool is_adapter; /* between the interpreter and compiled code */

    /* Only of a compiled method. */
    uint64_t method;
    byte_buffer code;
    uint64_t stubs_start;
    uint64_t original_pc_at; /* from the stack pointer, in a frame that awaits deoptimization */
    byte_buffer places;      /* in the order of their addresses, each with its scope */
    byte_buffer scopes;      /* each has its caller's scope, a method and a bytecode */
    byte_buffer scope_methods;
    id_map scope_sites;
} code_blob;

typedef struct code_heap {
    uint64_t start, end;
    uint64_t segment_map, segment_shift;
} code_heap;

typedef struct hotspot {
    const flame_context *ctx;
    assembler *to;
    int32_t pid;
    vm_layout layout;
    bool is_watched_from_start;
    flame_status failure; /* of a call that can only answer that it found nothing */

    bool has_started; /* so that all of the next group is known */
    uint64_t version;
    code_heap heaps[MOST_CODE_HEAPS];
    size_t heap_count;
    uint64_t interpreter_start, interpreter_end, interpreter_seen_at;
    uint64_t call_stub_return; /* where Java returns to the JVM's own code */

    struct {
        uint64_t counter, count, noticed_at;
    } unloading;

    VECTOR(code_blob *) blobs; /* in order, and none overlap */
    VECTOR(java_method *) methods;
    id_map methods_by_address;
    java_method last_read;

    struct {
        uint64_t frames, unknown;
        uint64_t before_start; /* frames that were met while it did not seem to have started */
    } tally;
} hotspot;

static inline bool flm_jvm_ok(hotspot *vm, flame_status status)
{
    if (status != FLAME_OK)
        vm->failure = status;
    return status == FLAME_OK;
}

/* Whether it was seen after the present sample was taken. */
static inline bool flm_jvm_is_confirmed(const hotspot *vm, sighting last)
{
    return vm->to->sampled_at <= last.seen_at;
}

/* Whether the present sample may well be of it, though it is no longer to be found. */
static inline bool flm_jvm_is_recent(const hotspot *vm, sighting last)
{
    const uint64_t long_ago = 2 * (uint64_t)NANOSECONDS_PER_SECOND;
    return vm->to->sampled_at <= last.seen_at + long_ago;
}

static inline bool flm_jvm_is_doubted(const hotspot *vm, sighting last)
{
    return last.doubted_until && vm->to->sampled_at <= last.doubted_until;
}

/* ---- memory.c ---- */

/* Appends `len` bytes of the process, or else nothing. */
bool flm_jvm_copy(hotspot *vm, uint64_t address, uint64_t len, byte_buffer *to);

/* Takes a number in HotSpot's packed form off the front. False if it is cut off. */
bool flm_jvm_take_number(const hotspot *vm, flame_str *packed, uint32_t *out);

/* Whether it may be a name: it is not empty, and has no control characters. */
bool flm_jvm_is_name(flame_str text);

/* ---- unloading.c ---- */

/* Call it once the JVM has started. */
void flm_jvm_watch_unloading(hotspot *vm);

/* A time by which all unloading so far was done; or 0. */
uint64_t flm_jvm_last_unloading(hotspot *vm);

/* ---- methods.c ---- */

#define NO_BYTECODE UINT32_MAX

typedef enum { RUNS_INTERPRETED, RUNS_COMPILED, RUNS_INLINED } method_mode;

/* NULL unless a method was surely there at the present sample. It lasts until the next call. */
java_method *flm_jvm_method(hotspot *vm, uint64_t address);

/* These give FLAME_NONE after a failure. */
site_id flm_jvm_method_site(hotspot *vm, java_method *method, uint32_t bytecode, method_mode mode);
site_id flm_jvm_named_site(hotspot *vm, flame_str name);

void flm_jvm_free_methods(hotspot *vm);

/* ---- code_cache.c ---- */

/* Finds the code cache and the interpreter, once the JVM has made them. */
bool flm_jvm_has_started(hotspot *vm);

/* NULL outside the code cache. */
const code_heap *flm_jvm_heap_at(const hotspot *vm, uint64_t address);

/* NULL unless it was surely there at the present sample. It lasts until the next call. */
code_blob *flm_jvm_blob_at(hotspot *vm, uint64_t address);

void flm_jvm_free_blobs(hotspot *vm);

static inline bool flm_jvm_is_interpreter(const hotspot *vm, uint64_t address)
{
    return address >= vm->interpreter_start && address < vm->interpreter_end;
}

/* ---- scopes.c ---- */

/* The first address from this one on that the compiler described; or 0. */
uint64_t flm_jvm_next_described(const hotspot *vm, const code_blob *blob, uint64_t address);

/* Appends the methods that run at an address to the stack, innermost first. */
flame_status flm_jvm_push_scopes(hotspot *vm, code_blob *blob, uint64_t address);

/* ---- callers.c ---- */

/* The registers that lead from one frame to the next. */
typedef struct frame_link {
    uint64_t pc, sp;
    uint64_t fp; /* 0 if it is not known */
} frame_link;

typedef struct stack_walk {
    hotspot *vm;
    const machine_state *machine;
    const struct processor *processor;
    frame_link here, caller;
    bool is_past_copy; /* the caller's place is known, but was not copied */
} stack_walk;

/* Whether the frame pointer leads to what looks like a frame of the interpreter. */
bool flm_jvm_is_interpreted_frame(const stack_walk *walk, frame_link frame);

/* Whether such a frame would end past the copy of the stack. */
bool flm_jvm_is_cut_off(const stack_walk *walk, frame_link frame);

/* These set `walk->caller`, if they find it. */
bool flm_jvm_leave_interpreted(stack_walk *walk);
bool flm_jvm_leave_unbuilt(stack_walk *walk); /* the interpreter or an adapter is between frames */
bool flm_jvm_leave_compiled(stack_walk *walk, uint64_t frame_bytes, bool has_frame);
bool flm_jvm_leave_stub(stack_walk *walk, uint64_t frame_bytes);
bool flm_jvm_leave_call_stub(stack_walk *walk);
bool flm_jvm_search_for_caller(stack_walk *walk);

/* ---- frames.c ---- */

/* As a runtime's `step`, for an address in the code cache. */
flame_status flm_jvm_step(hotspot *vm, machine_state *machine, step_result *outcome);

#endif
