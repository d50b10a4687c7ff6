/* The protocol buffer wire format, without schemas. */
#ifndef FLM_CODEC_PROTOBUF_H
#define FLM_CODEC_PROTOBUF_H

#include "primitives/memory.h"

typedef enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 } wire_type;

enum { VARINT_MAX_BYTES = 10 };

/* ---- Reading ---- */

/* What is left of a message or of a packed array. A failed call leaves it where the fault is. */
typedef struct wire_reader {
    const uint8_t *at, *end;
} wire_reader;

typedef struct wire_field {
    uint32_t number;
    wire_type type;
    uint64_t value;    /* a varint, or how many bytes follow */
    wire_reader bytes; /* the content as it is encoded, so one varint reads like a packed array */
} wire_field;

static inline wire_reader flm_wire_reader(flame_str bytes)
{
    return (wire_reader){(const uint8_t *)bytes.data, (const uint8_t *)bytes.data + bytes.len};
}

static inline flame_str flm_wire_rest(wire_reader from)
{
    return (flame_str){(const char *)from.at, (size_t)(from.end - from.at)};
}

static inline bool flm_wire_done(wire_reader from)
{
    return from.at == from.end;
}

static inline bool flm_wire_varint(wire_reader *from, uint64_t *out)
{
    const uint8_t *at = from->at;
    if (at < from->end && *at < 0x80) {
        *out = *from->at++;
        return true;
    }
    if (LIKELY(from->end - at >= 2 && at[1] < 0x80)) {
        *out = (at[0] & 0x7FU) | (uint64_t)at[1] << 7;
        from->at += 2;
        return true;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && at < from->end; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            from->at = at;
            *out = value;
            return true;
        }
    }
    return false;
}

static inline uint64_t flm_wire_fixed64(const uint8_t *bytes)
{
    uint64_t value = 0;
    for (size_t i = sizeof value; i-- > 0;)
        value = value << 8 | bytes[i];
    return value;
}

typedef enum { WIRE_FIELD, WIRE_END, WIRE_CUT_SHORT, WIRE_MALFORMED } wire_step;

/* Takes the next field. After WIRE_CUT_SHORT, `number` is 0 if not even the tag is whole. */
__attribute__((always_inline)) static inline wire_step flm_wire_next(wire_reader *from,
                                                                     wire_field *field)
{
    wire_reader rest = *from;
    uint64_t tag = 0;
    field->number = 0;
    if (UNLIKELY(!flm_wire_varint(&rest, &tag)))
        return flm_wire_done(rest) ? WIRE_END : WIRE_CUT_SHORT;
    field->number = (uint32_t)(tag >> 3);
    field->type = (wire_type)(tag & 7);
    if (UNLIKELY(field->number == 0 || tag > UINT32_MAX))
        return WIRE_MALFORMED;

    field->bytes.at = rest.at;
    if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
        field->value = field->type == WIRE_FIXED64 ? 8 : 4;
    else if (UNLIKELY(field->type != WIRE_VARINT && field->type != WIRE_BYTES))
        return WIRE_MALFORMED;
    else if (UNLIKELY(!flm_wire_varint(&rest, &field->value)))
        return rest.end - rest.at < VARINT_MAX_BYTES ? WIRE_CUT_SHORT : WIRE_MALFORMED;

    if (field->type != WIRE_VARINT) {
        if (UNLIKELY(field->value > (uint64_t)(rest.end - rest.at)))
            return WIRE_CUT_SHORT;
        field->bytes.at = rest.at;
        rest.at += field->value;
    }
    from->at = field->bytes.end = rest.at;
    return WIRE_FIELD;
}

/*
 * Writers put fields in the order of their numbers, and expecting one is much quicker than finding
 * out which it is. These take the next field only if it is the one with this number, which is below
 * 16, and is whole. Whatever they leave is for flm_wire_next().
 */
static inline bool flm_wire_take_tagged(wire_reader *from, uint32_t tag, uint64_t *out)
{
    if (flm_wire_done(*from) || *from->at != tag)
        return false;
    wire_reader rest = {from->at + 1, from->end};
    if (UNLIKELY(!flm_wire_varint(&rest, out)))
        return false;
    *from = rest;
    return true;
}

static inline bool flm_wire_take_integer(wire_reader *from, uint32_t number, uint64_t *out)
{
    return flm_wire_take_tagged(from, number << 3 | WIRE_VARINT, out);
}

static inline bool flm_wire_take_bytes(wire_reader *from, uint32_t number, wire_reader *out)
{
    wire_reader rest = *from;
    uint64_t len = 0;
    if (!flm_wire_take_tagged(&rest, number << 3 | WIRE_BYTES, &len) ||
        UNLIKELY(len > flm_wire_rest(rest).len))
        return false;
    *out = (wire_reader){rest.at, rest.at + len};
    from->at = out->end;
    return true;
}

/*
 * Reads a message whose fields below `count`, at most 16, are all varints into `values`, by their
 * numbers. Those that are absent become 0, and higher ones are passed over.
 */
__attribute__((always_inline)) static inline bool flm_wire_integers(wire_reader *from,
                                                                    uint64_t *values, size_t count)
{
    values[0] = 0;
    for (uint32_t number = 1; number < count; number++) {
        if (!flm_wire_take_integer(from, number, &values[number]))
            values[number] = 0;
    }
    wire_field field;
    while (flm_wire_next(from, &field) == WIRE_FIELD) {
        if (field.number >= count)
            continue;
        if (UNLIKELY(field.type != WIRE_VARINT)) {
            from->at = field.bytes.at - 1;
            return false;
        }
        values[field.number] = field.value;
    }
    return flm_wire_done(*from);
}

/* ---- Writing ---- */

/* Zero-initialise all but `ctx`. The first failure sticks, so only the last step needs a check. */
typedef struct wire_writer {
    const flame_context *ctx;
    byte_buffer bytes;
    flame_status status;
} wire_writer;

/* Returns the number of bytes written. */
size_t flm_varint_encode(uint64_t value, char out[VARINT_MAX_BYTES]);

/* Without a tag, as in a packed array. */
void flm_wire_put_varint(wire_writer *to, uint64_t value);
void flm_wire_put_bare_fixed64(wire_writer *to, uint64_t value);
void flm_wire_put_raw(wire_writer *to, flame_str bytes);

/* Fields that are written even if they are 0. */
void flm_wire_put_present(wire_writer *to, uint32_t number, uint64_t value);
void flm_wire_put_fixed64(wire_writer *to, uint32_t number, uint64_t value);

/* A field, which is left out if it is 0. */
void flm_wire_put_integer(wire_writer *to, uint32_t number, uint64_t value);
void flm_wire_put_bytes(wire_writer *to, uint32_t number, flame_str bytes);

/* A message of `values` by their numbers, as flm_wire_integers() reads it. */
void flm_wire_put_integers(wire_writer *to, uint32_t number, const uint64_t *values, size_t count);

/* Enclose a message or a packed array. Closing takes what opening returned. */
size_t flm_wire_open(wire_writer *to, uint32_t number);
void flm_wire_close(wire_writer *to, size_t start);

#endif
