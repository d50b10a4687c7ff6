/*
 * One chunk of a Java Flight Recorder file.
 *
 * A chunk describes its own types, so nothing here assumes a layout. The fields that matter are
 * known by their names, each of which has a "role", and one decoder reads any value into an array
 * by role. Constants are only indexed as their pools go by, and decoded when an event needs them.
 */
#ifndef FLM_JFR_CHUNK_H
#define FLM_JFR_CHUNK_H

#include "io/input.h"
#include "primitives/arena.h"
#include "primitives/id_map.h"

#define JFR_ROLES(X)                                                                               \
    X(START, "startTime")                                                                          \
    X(DURATION, "duration")                                                                        \
    X(STACK, "stackTrace")                                                                         \
    X(THREAD, "eventThread")                                                                       \
    X(SAMPLED_THREAD, "sampledThread")                                                             \
    X(STATE, "state")                                                                              \
    X(WEIGHT, "weight")                                                                            \
    X(TLAB_SIZE, "tlabSize")                                                                       \
    X(ALLOCATION_SIZE, "allocationSize")                                                           \
    X(SIZE, "size")                                                                                \
    X(SAMPLES, "samples")                                                                          \
    X(TIME_SPAN, "timeSpan")                                                                       \
    X(PERIOD, "samplingPeriod")                                                                    \
    X(LOST, "lostSamples")                                                                         \
    X(OBJECT_CLASS, "objectClass")                                                                 \
    X(MONITOR_CLASS, "monitorClass")                                                               \
    X(THROWN_CLASS, "thrownClass")                                                                 \
    X(PARKED_CLASS, "parkedClass")                                                                 \
    X(TRUNCATED, "truncated")                                                                      \
    X(FRAMES, "frames")                                                                            \
    X(METHOD, "method")                                                                            \
    X(LINE, "lineNumber")                                                                          \
    X(TYPE, "type")                                                                                \
    X(NAME, "name")                                                                                \
    X(VALUE, "value")                                                                              \
    X(STRING, "string")                                                                            \
    X(DESCRIPTION, "description")                                                                  \
    X(JAVA_NAME, "javaName")                                                                       \
    X(OS_NAME, "osName")                                                                           \
    X(JAVA_THREAD, "javaThreadId")                                                                 \
    X(OS_THREAD, "osThreadId")

#define ROLE_CONSTANT(role, name) ROLE_##role,
typedef enum { ROLE_NONE, JFR_ROLES(ROLE_CONSTANT) ROLES } field_role;

typedef enum {
    KIND_STRUCT,
    KIND_VARINT,
    KIND_BYTE,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_STRING
} value_kind;

typedef struct jfr_field {
    uint64_t type_id;
    uint32_t type;       /* an index, or FLAME_NONE if the metadata lacks it */
    uint32_t time_scale; /* nanoseconds in one; 0 for ticks */
    uint8_t role, kind;  /* the kind of a constant's id is KIND_VARINT */
    bool is_constant, is_array;
} jfr_field;

typedef struct jfr_type {
    flame_str name;
    value_kind kind;
    uint32_t first_field, field_count;
    uint32_t by_role[ROLES]; /* the index of a field, plus 1 */
    bool is_indexed;         /* a field with a role refers to its constants */
    bool is_all_numbers;
    id_map constants; /* indexes of the chunk's */
} jfr_type;

typedef struct jfr_constant {
    uint32_t type, offset;
    uint32_t memo[2]; /* what was made of it; FLAME_NONE until then */
} jfr_constant;

typedef struct jfr_chunk {
    flame_input *in;
    const uint8_t *start, *end;
    uint64_t file_offset;
    int64_t start_ns, end_ns;
    uint64_t start_ticks, ticks_per_second;

    arena texts;
    VECTOR(flame_str) words; /* of the metadata */
    VECTOR(jfr_type) types;
    VECTOR(jfr_field) fields;
    id_map type_index;
    uint32_t string_type;
    VECTOR(jfr_constant) constants;
} jfr_chunk;

/* Past the end it gives zeros, and `at` becomes NULL. */
typedef struct jfr_cursor {
    const uint8_t *at, *end;
} jfr_cursor;

/* Seven bits a byte, but the ninth byte gives all eight. */
static inline uint64_t flm_jfr_number(jfr_cursor *from)
{
    const uint8_t *at = from->at;
    if (LIKELY(at && at < from->end && *at < 0x80))
        return *from->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; LIKELY(at && at < from->end); shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(shift == 56 ? byte : byte & 0x7F) << shift;
        if (byte < 0x80 || shift == 56) {
            from->at = at;
            return value;
        }
    }
    from->at = NULL;
    return 0;
}

/* A count of things that take a byte or more each; 0 if there cannot be so many. */
static inline size_t flm_jfr_count(jfr_cursor *from)
{
    uint64_t count = flm_jfr_number(from);
    if (from->at && count <= (size_t)(from->end - from->at))
        return (size_t)count;
    from->at = NULL;
    return 0;
}

static inline uint8_t flm_jfr_byte(jfr_cursor *from)
{
    from->at = from->at == from->end ? NULL : from->at;
    return from->at ? *from->at++ : 0;
}

static inline jfr_cursor flm_jfr_at(const jfr_chunk *chunk, uint64_t offset)
{
    return (jfr_cursor){chunk->start + offset, chunk->end};
}

/* ---- values.c ---- */

flame_status flm_jfr_fail(const jfr_chunk *chunk, const uint8_t *at, const char *what);

/* Reads a value. By role, `values` gets each number and id, and the offset of anything else. */
void flm_jfr_read(const jfr_chunk *chunk, const jfr_type *type, jfr_cursor *from,
                  uint64_t values[ROLES]);

/* Appends a string as UTF-8. */
flame_status flm_jfr_append_string(const jfr_chunk *chunk, jfr_cursor *from, byte_buffer *out);

/* Indexes the constants of a checkpoint, whose size and type have been taken. */
flame_status flm_jfr_index_pools(jfr_chunk *chunk, jfr_cursor from);

static inline const jfr_field *flm_jfr_field(const jfr_chunk *chunk, const jfr_type *type,
                                             field_role role)
{
    return type->by_role[role] ? &chunk->fields.items[type->by_role[role] - 1] : NULL;
}

/* The constant that a field of a value refers to, or NULL. */
jfr_constant *flm_jfr_constant(const jfr_chunk *chunk, const jfr_type *type, const uint64_t *values,
                               field_role role);

/* Reads a constant, and returns its type. */
const jfr_type *flm_jfr_open(const jfr_chunk *chunk, const jfr_constant *constant,
                             uint64_t values[ROLES]);

/* Appends the text of a field: a string, or a constant that has a name, a symbol or a description.
 */
flame_status flm_jfr_append_text(const jfr_chunk *chunk, const jfr_type *type,
                                 const uint64_t *values, field_role role, byte_buffer *out);

/* A field's length of time in nanoseconds, rounded down; 0 if the type has no such field. */
int64_t flm_jfr_duration(const jfr_chunk *chunk, const jfr_type *type, field_role role,
                         uint64_t value);

/* ---- metadata.c ---- */

flame_status flm_jfr_read_metadata(jfr_chunk *chunk, jfr_cursor from);

/* Empties it for the next chunk, or for good. */
void flm_jfr_clear(jfr_chunk *chunk);
void flm_jfr_free(jfr_chunk *chunk);

#endif
