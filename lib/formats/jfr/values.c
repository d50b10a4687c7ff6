#include "formats/jfr/chunk.h"
#include "primitives/unicode.h"
#include "quantities/decimal.h"

#include <endian.h>

enum { STRING_CONSTANT = 2, STRING_UTF8 = 3, STRING_UTF16 = 4, STRING_LATIN1 = 5 };
enum { DEEPEST_VALUE = 16, NANOSECONDS = 1000000000 };

flame_status flm_jfr_fail(const jfr_chunk *chunk, const uint8_t *at, const char *what)
{
    input_place place = {.offset = chunk->file_offset + (uint64_t)(at - chunk->start) + 1};
    return flm_input_fail_at(chunk->in, place, FLAME_ERR_FORMAT, "the recording is damaged: %s",
                             what);
}

static void skip_bytes(jfr_cursor *from, size_t count)
{
    from->at = from->at && count <= (size_t)(from->end - from->at) ? from->at + count : NULL;
}

static void skip_string(jfr_cursor *from)
{
    uint8_t encoding = flm_jfr_byte(from);
    if (encoding == STRING_UTF8 || encoding == STRING_LATIN1) {
        skip_bytes(from, flm_jfr_count(from));
    } else if (encoding == STRING_CONSTANT || encoding == STRING_UTF16) {
        for (size_t count = encoding == STRING_UTF16 ? flm_jfr_count(from) : 1; count; count--)
            flm_jfr_number(from);
    } else if (encoding > STRING_LATIN1) {
        from->at = NULL;
    }
}

static inline uint64_t take_plain(uint8_t kind, jfr_cursor *from)
{
    if (LIKELY(kind == KIND_VARINT))
        return flm_jfr_number(from);
    if (kind == KIND_BYTE)
        return flm_jfr_byte(from);
    if (kind == KIND_STRING)
        skip_string(from);
    else
        skip_bytes(from, kind == KIND_FLOAT ? sizeof(float) : sizeof(double));
    return 0;
}

/* What is left of a struct, and how many more of its like follow. */
typedef struct open_value {
    const jfr_field *first, *next, *end;
    size_t more;
} open_value;

/* Types may refer to themselves, and one without fields would take time but no bytes. */
static void skip_field(const jfr_chunk *chunk, const jfr_field *field, jfr_cursor *from)
{
    open_value open[DEEPEST_VALUE], *top = open;
    *top = (open_value){field, field, field + 1, 0};
    while (from->at) {
        if (top->next == top->end) {
            if (top->more) {
                top->more--;
                top->next = top->first;
            } else if (top == open) {
                return;
            } else {
                top--;
            }
            continue;
        }
        field = top->next++;
        size_t count = field->is_array ? flm_jfr_count(from) : 1;
        for (; count && field->kind != KIND_STRUCT; count--)
            take_plain(field->kind, from);
        if (!count)
            continue;
        const jfr_type *type = field->type == FLAME_NONE ? NULL : &chunk->types.items[field->type];
        if (!type || !type->field_count || top == &open[DEEPEST_VALUE - 1])
            break;
        const jfr_field *first = &chunk->fields.items[type->first_field];
        *++top = (open_value){first, first, first + type->field_count, count - 1};
    }
    from->at = NULL;
}

enum { LONGEST_NUMBER = 9 };

/* Without a loop, whose length no processor could predict. There must be room for the longest. */
static inline const uint8_t *take_number(const uint8_t *at, uint64_t *out)
{
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes = le64toh(bytes);
    uint64_t last_bytes = ~bytes & 0x8080808080808080U;
    uint64_t bits = bytes & (last_bytes ^ (last_bytes - 1));
    bits = (bits & 0x007F007F007F007FU) | (bits & 0x7F007F007F007F00U) >> 1;
    bits = (bits & 0x00003FFF00003FFFU) | (bits & 0x3FFF00003FFF0000U) >> 2;
    bits = (bits & 0x000000000FFFFFFFU) | (bits & 0x0FFFFFFF00000000U) >> 4;
    if (UNLIKELY(!last_bytes)) {
        *out = bits | (uint64_t)at[sizeof bytes] << 56;
        return at + LONGEST_NUMBER;
    }
    *out = bits;
    return at + __builtin_ctzll(last_bytes) / 8 + 1;
}

/* Most events and frames are numbers alone. The chunk has the room for them that a record lacks. */
static bool read_numbers(const jfr_chunk *chunk, const jfr_type *type, jfr_cursor *from,
                         uint64_t values[ROLES])
{
    const uint8_t *at = from->at;
    size_t count = type->field_count;
    if (!type->is_all_numbers || !at || (size_t)(chunk->end - at) < count * LONGEST_NUMBER)
        return false;
    const jfr_field *fields = &chunk->fields.items[type->first_field];
    for (size_t i = 0; i < count; i++)
        at = take_number(at, &values[fields[i].role]);
    from->at = at <= from->end ? at : NULL;
    return true;
}

void flm_jfr_read(const jfr_chunk *chunk, const jfr_type *type, jfr_cursor *from,
                  uint64_t values[ROLES])
{
    if (read_numbers(chunk, type, from, values))
        return;
    if (type->kind != KIND_STRUCT)
        take_plain((uint8_t)type->kind, from);
    else if (!type->field_count)
        from->at = NULL;
    for (uint32_t i = 0; type->kind == KIND_STRUCT && i < type->field_count && from->at; i++) {
        const jfr_field *field = &chunk->fields.items[type->first_field + i];
        if (LIKELY(!field->is_array && (field->kind == KIND_VARINT || field->kind == KIND_BYTE))) {
            values[field->role] = take_plain(field->kind, from);
        } else {
            values[field->role] = (uint64_t)(from->at - chunk->start);
            skip_field(chunk, field, from);
        }
    }
}

flame_status flm_jfr_index_pools(jfr_chunk *chunk, jfr_cursor from)
{
    const flame_context *ctx = chunk->in->ctx;
    const uint8_t *place = from.at;
    uint64_t values[ROLES];
    for (int i = 0; i < 3; i++) /* its start, its duration, and the way to the one before */
        flm_jfr_number(&from);
    flm_jfr_byte(&from);
    for (size_t pools = flm_jfr_count(&from); pools && from.at; pools--) {
        place = from.at;
        uint32_t index = flm_map_get(&chunk->type_index, flm_jfr_number(&from));
        if (index == FLAME_NONE)
            return flm_jfr_fail(chunk, place, "a pool has a type that the metadata lacks");
        jfr_type *type = &chunk->types.items[index];
        for (size_t count = flm_jfr_count(&from); count && from.at; count--) {
            place = from.at;
            uint64_t id = flm_jfr_number(&from);
            if (type->is_indexed && from.at) {
                jfr_constant added = {
                    index, (uint32_t)(from.at - chunk->start), {FLAME_NONE, FLAME_NONE}};
                TRY(flm_map_put(ctx, &type->constants, id, (uint32_t)chunk->constants.count));
                TRY(VECTOR_PUSH(ctx, &chunk->constants, added));
            }
            flm_jfr_read(chunk, type, &from, values);
        }
    }
    return from.at ? FLAME_OK : flm_jfr_fail(chunk, place, "a constant runs past its record");
}

static jfr_constant *find_constant(const jfr_chunk *chunk, uint32_t type, uint64_t id)
{
    uint32_t index =
        type == FLAME_NONE ? type : flm_map_get(&chunk->types.items[type].constants, id);
    return index == FLAME_NONE ? NULL : &chunk->constants.items[index];
}

jfr_constant *flm_jfr_constant(const jfr_chunk *chunk, const jfr_type *type, const uint64_t *values,
                               field_role role)
{
    const jfr_field *field = flm_jfr_field(chunk, type, role);
    return field && field->is_constant && !field->is_array
               ? find_constant(chunk, field->type, values[role])
               : NULL;
}

const jfr_type *flm_jfr_open(const jfr_chunk *chunk, const jfr_constant *constant,
                             uint64_t values[ROLES])
{
    const jfr_type *type = &chunk->types.items[constant->type];
    jfr_cursor from = flm_jfr_at(chunk, constant->offset);
    memset(values, 0, ROLES * sizeof *values);
    flm_jfr_read(chunk, type, &from, values);
    return type;
}

/* Java writes a character beyond U+FFFF as two surrogates, also in what it calls UTF-8. */
static void join_surrogates(byte_buffer *text, size_t start)
{
    enum { HALF = 3 };
    uint8_t *bytes = (uint8_t *)text->items;
    size_t kept = start;
    for (size_t at = start; at < text->count;) {
        const uint8_t *next = bytes + at;
        if (*next != 0xED || text->count - at < 2 * HALF || next[1] >> 4 != 0xA ||
            next[3] != 0xED || next[4] >> 4 != 0xB) {
            bytes[kept++] = bytes[at++];
            continue;
        }
        uint32_t high = (next[1] & 0xFU) << 6 | (next[2] & 0x3FU),
                 low = (next[4] & 0xFU) << 6 | (next[5] & 0x3FU);
        kept += flm_utf8_encode(0x10000 + (high << 10 | low), text->items + kept);
        at += 2 * HALF;
    }
    text->count = kept;
}

flame_status flm_jfr_append_string(const jfr_chunk *chunk, jfr_cursor *from, byte_buffer *out)
{
    jfr_cursor pooled;
    uint8_t encoding = flm_jfr_byte(from);
    if (encoding == STRING_CONSTANT) {
        const jfr_constant *constant =
            find_constant(chunk, chunk->string_type, flm_jfr_number(from));
        if (!constant)
            return FLAME_OK;
        *(from = &pooled) = flm_jfr_at(chunk, constant->offset);
        encoding = flm_jfr_byte(from);
    }
    size_t start = out->count, count = encoding >= STRING_UTF8 ? flm_jfr_count(from) : 0;
    TRY(flm_input_work(chunk->in, count));
    TRY(VECTOR_RESERVE(chunk->in->ctx, out, start + 3 * count + UTF8_MAX_BYTES));
    for (; count && from->at; count--) {
        uint32_t unit =
            encoding == STRING_UTF16 ? (uint16_t)flm_jfr_number(from) : flm_jfr_byte(from);
        if (unit < 0x80 || encoding == STRING_UTF8)
            out->items[out->count++] = (char)unit;
        else
            out->count += flm_utf8_encode(unit, out->items + out->count);
    }
    join_surrogates(out, start);
    return FLAME_OK;
}

flame_status flm_jfr_append_text(const jfr_chunk *chunk, const jfr_type *type,
                                 const uint64_t *values, field_role role, byte_buffer *out)
{
    uint64_t inner[ROLES];
    for (int depth = 0; depth < DEEPEST_VALUE; depth++) {
        const jfr_field *field = flm_jfr_field(chunk, type, role);
        const jfr_constant *constant = flm_jfr_constant(chunk, type, values, role);
        if (!constant && (!field || field->kind != KIND_STRING || field->is_array))
            break;
        if (!constant || chunk->types.items[constant->type].kind == KIND_STRING) {
            jfr_cursor text = flm_jfr_at(chunk, constant ? constant->offset : values[role]);
            return flm_jfr_append_string(chunk, &text, out);
        }
        type = flm_jfr_open(chunk, constant, inner);
        values = inner;
        role = type->by_role[ROLE_NAME]     ? ROLE_NAME
               : type->by_role[ROLE_STRING] ? ROLE_STRING
                                            : ROLE_DESCRIPTION;
    }
    return FLAME_OK;
}

/* The product of ticks and a billion would overflow within seconds. */
int64_t flm_jfr_duration(const jfr_chunk *chunk, const jfr_type *type, field_role role,
                         uint64_t value)
{
    const jfr_field *field = flm_jfr_field(chunk, type, role);
    if (!field)
        return 0;
    if (field->time_scale)
        return (int64_t)(value * field->time_scale);
    uint64_t ticks = flm_magnitude((int64_t)value), rate = chunk->ticks_per_second;
    uint64_t result = ticks / rate * NANOSECONDS + ticks % rate * NANOSECONDS / rate;
    return (int64_t)((int64_t)value < 0 ? 0 - result : result);
}
