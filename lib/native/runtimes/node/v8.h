/*
 * Reading V8's heap from outside, by the layout that Node.js publishes for debuggers.
 *
 * The process runs on meanwhile, and its collector moves and frees objects. So nothing that is read
 * is trusted: each object's type is checked, and what fails a check has no name.
 */
#ifndef FLM_NATIVE_V8_H
#define FLM_NATIVE_V8_H

#include "assemble/assembler.h"

/* How optimised code lists the source of its instructions. */
typedef enum { POSITIONS_UNKNOWN, POSITIONS_SIGNED, POSITIONS_FLAGGED } position_format;

/* Offsets are in bytes, and indices in words. What a version lacks is 0. */
typedef struct v8_layout {
    int32_t major, minor, tagged_size;
    int32_t map_type;
    int32_t frame_context, frame_function, frame_bytecode;
    int32_t regexp_frame, wasm_frame;
    int32_t function_shared, function_context;
    int32_t shared_name, shared_script;
    int32_t script_name, script_source;
    int32_t scope_locals_index, scope_variables_index;
    int32_t stream_start, code_size, code_deopt, code_positions;
    int32_t deopt_shared_index, deopt_serial_index, deopt_literals_index, deopt_inlining_index;
    int32_t shared_type, wrapper_type, script_type, scope_type, debug_info_type;
    int32_t stream_type, code_type, array_type, protected_array_type;
    position_format positions;
} v8_layout;

/* False unless the file holds a V8 that can be read. */
bool flm_node_layout(elf_file *file, v8_layout *out);

/* ---- heap.c ---- */

enum { V8_WORD = 8, V8_HEAD_WORDS = 12, V8_FIRST_NON_STRING = 128, V8_NO_TYPE = 0xFFFF };

typedef struct v8_heap {
    const flame_context *ctx;
    v8_layout layout;
    int32_t tid; /* any thread of the process */
    bool is_refused;
    id_map types; /* by the address of a map */
} v8_heap;

/* The first words of an object. */
typedef struct v8_object {
    uint64_t pointer;
    int32_t type; /* or V8_NO_TYPE */
    uint64_t words[V8_HEAD_WORDS];
} v8_object;

typedef VECTOR(uint16_t) v8_text;

static inline bool flm_node_is_pointer(uint64_t word)
{
    const uint64_t tag_and_top = UINT64_C(0xFFFF000000000007);
    return (word & tag_and_top) == 1;
}

/* A small integer lies in the upper half of its word. */
static inline bool flm_node_is_integer(uint64_t word)
{
    return (uint32_t)word == 0;
}

static inline int32_t flm_node_integer(uint64_t word)
{
    return (int32_t)(word >> 32);
}

static inline uint64_t flm_node_field(const v8_object *object, int32_t offset)
{
    size_t index = (size_t)offset / V8_WORD;
    return index < V8_HEAD_WORDS ? object->words[index] : 0;
}

size_t flm_node_read(v8_heap *heap, uint64_t address, void *out, size_t len);

/* The word at an offset in an object, or 0. */
uint64_t flm_node_word(v8_heap *heap, uint64_t object, uint64_t offset);

/* The type of the objects that have this map. */
int32_t flm_node_type(v8_heap *heap, uint64_t map);
v8_object flm_node_object(v8_heap *heap, uint64_t pointer);

/* Replaces `out` by a string's UTF-16, up to `most` units. What cannot be read is left off. */
flame_status flm_node_string(v8_heap *heap, uint64_t string, size_t most, v8_text *out);

/* ---- functions.c ---- */

typedef struct v8_functions {
    id_map sites;   /* by the hash of a function's shared part */
    id_map scripts; /* by the hash of a script, an index of `newlines` */
    VECTOR(uint32_t) newlines;
    v8_text text;
    byte_buffer name, file;
} v8_functions;

void flm_node_functions_free(const flame_context *ctx, v8_functions *self);

/* Whether a function's shared part is that of one of V8's own, such as Array's sort. */
bool flm_node_is_builtin(v8_heap *heap, const v8_object *shared);

/* The site for a function's shared part; or FLAME_NONE. */
flame_status flm_node_function_site(v8_heap *heap, v8_functions *self, stack_namer *names,
                                    const v8_object *shared, site_id *out);

/* ---- frames.c ---- */

/* What a function's frame holds. Those that lie outside the sample are 0. */
typedef struct v8_slots {
    uint64_t closure, bytecode;
    uint64_t context;     /* or twice the type of a frame that is no function's */
    uint64_t feedback[2]; /* one of these, by the version and the tier */
} v8_slots;

typedef struct v8_frame {
    site_id site; /* or FLAME_NONE */
    bool is_builtin;
    uint64_t checked_at;
} v8_frame;

typedef struct v8_frames {
    VECTOR(v8_frame) all;
    id_map by_slots;        /* by the hash of a closure and bytecode, an index of `all` */
    id_map by_bytecode;     /* sites */
    id_map searched;        /* the bytecode that pages were searched for */
    VECTOR(uint64_t) pages; /* in which functions were found, the latest first */
} v8_frames;

void flm_node_frames_free(const flame_context *ctx, v8_frames *self);

/* The function of a frame in the current sample. */
flame_status flm_node_find_frame(v8_heap *heap, v8_functions *functions, v8_frames *self,
                                 assembler *to, const v8_slots *slots, v8_frame *out);

/* ---- code.c ---- */

typedef struct v8_inlined {
    site_id site;
    int32_t caller; /* an earlier one of these, or -1 for the function itself */
} v8_inlined;

typedef struct v8_stretch {
    uint32_t offset;
    int32_t inlined; /* or -1 */
} v8_stretch;

/* The machine code of one function. */
typedef struct v8_code {
    uint64_t start, end;
    uint64_t object, deopt_data;
    uint64_t serial; /* by which it is told from what takes its place */
    uint64_t checked_at;
    site_id site; /* FLAME_NONE unless it is optimised */
    VECTOR(v8_inlined) inlined;
    VECTOR(v8_stretch) stretches;
} v8_code;

typedef VECTOR(v8_code) v8_code_list; /* in order, and none overlap */

void flm_node_code_free(const flame_context *ctx, v8_code_list *list);

/* If an address of the current sample is in optimised code, appends the sites of its function and
 * of those inlined there to the stack. */
flame_status flm_node_push_optimised(v8_heap *heap, v8_functions *functions, v8_code_list *list,
                                     assembler *to, uint64_t address, bool *is_pushed);

#endif
