#include "codec/protobuf.h"

#include <string.h>

size_t flm_varint_encode(uint64_t value, char out[VARINT_MAX_BYTES])
{
    size_t len = 0;
    for (; value >= 0x80; value >>= 7)
        out[len++] = (char)(value | 0x80);
    out[len++] = (char)value;
    return len;
}

static void append(wire_writer *to, const void *data, size_t len)
{
    if (to->status == FLAME_OK)
        to->status = flm_buffer_append(to->ctx, &to->bytes, data, len);
}

void flm_wire_put_varint(wire_writer *to, uint64_t value)
{
    char encoded[VARINT_MAX_BYTES];
    append(to, encoded, flm_varint_encode(value, encoded));
}

static void put_tag(wire_writer *to, uint32_t number, wire_type type)
{
    flm_wire_put_varint(to, (uint64_t)number << 3 | type);
}

void flm_wire_put_raw(wire_writer *to, flame_str bytes)
{
    append(to, bytes.data, bytes.len);
}

void flm_wire_put_bare_fixed64(wire_writer *to, uint64_t value)
{
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    append(to, bytes, sizeof bytes);
}

void flm_wire_put_fixed64(wire_writer *to, uint32_t number, uint64_t value)
{
    put_tag(to, number, WIRE_FIXED64);
    flm_wire_put_bare_fixed64(to, value);
}

void flm_wire_put_present(wire_writer *to, uint32_t number, uint64_t value)
{
    put_tag(to, number, WIRE_VARINT);
    flm_wire_put_varint(to, value);
}

void flm_wire_put_integer(wire_writer *to, uint32_t number, uint64_t value)
{
    if (value)
        flm_wire_put_present(to, number, value);
}

void flm_wire_put_bytes(wire_writer *to, uint32_t number, flame_str bytes)
{
    put_tag(to, number, WIRE_BYTES);
    flm_wire_put_varint(to, bytes.len);
    append(to, bytes.data, bytes.len);
}

void flm_wire_put_integers(wire_writer *to, uint32_t number, const uint64_t *values, size_t count)
{
    size_t start = flm_wire_open(to, number);
    for (uint32_t i = 1; i < count; i++)
        flm_wire_put_integer(to, i, values[i]);
    flm_wire_close(to, start);
}

size_t flm_wire_open(wire_writer *to, uint32_t number)
{
    put_tag(to, number, WIRE_BYTES);
    return to->bytes.count;
}

/* The length goes ahead of the content, which moves up to make room. */
void flm_wire_close(wire_writer *to, size_t start)
{
    char encoded[VARINT_MAX_BYTES];
    size_t content_len = to->bytes.count - start;
    size_t len = flm_varint_encode(content_len, encoded);
    append(to, encoded, len);
    if (to->status != FLAME_OK)
        return;
    char *content = to->bytes.items + start;
    memmove(content + len, content, content_len);
    memcpy(content, encoded, len);
}
