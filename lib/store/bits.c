/*
 * Bits fill each byte from its low end. A number is a zero for each bit by which it is longer than
 * its order, a one, and then its bits, without the highest if that is known to be set.
 */
#include "bits.h"

#include "primitives/hash.h"

enum { CHECKSUM_BYTES = 4, LENGTH_ORDER = 4 };

void flm_bits_restart(bit_writer *to)
{
    *to = (bit_writer){.ctx = to->ctx, .bytes = to->bytes};
    to->bytes.count = 0;
}

static void append(bit_writer *to, const void *data, size_t len)
{
    if (to->status == FLAME_OK && len)
        to->status = flm_buffer_append(to->ctx, &to->bytes, data, len);
}

static void flush_bytes(bit_writer *to, unsigned count)
{
    uint8_t bytes[sizeof to->pending];
    for (unsigned i = 0; i < count; i++) {
        bytes[i] = (uint8_t)to->pending;
        to->pending >>= 8;
    }
    append(to, bytes, count);
}

static inline void put_few_bits(bit_writer *to, uint64_t value, unsigned count)
{
    to->pending |= (value & ((UINT64_C(1) << count) - 1)) << to->pending_bits;
    to->pending_bits += count;
    if (to->pending_bits >= HALF_WORD_BITS) {
        flush_bytes(to, HALF_WORD_BITS / 8);
        to->pending_bits -= HALF_WORD_BITS;
    }
}

static inline void put_bits(bit_writer *to, uint64_t value, unsigned count)
{
    if (UNLIKELY(count > HALF_WORD_BITS)) {
        put_few_bits(to, value, HALF_WORD_BITS);
        value >>= HALF_WORD_BITS;
        count -= HALF_WORD_BITS;
    }
    put_few_bits(to, value, count);
}

static void fill_byte(bit_writer *to)
{
    flush_bytes(to, (to->pending_bits + 7) / 8);
    to->pending_bits = 0;
}

void flm_bits_put_number(bit_writer *to, uint64_t value, unsigned order)
{
    unsigned length = flm_bit_length(value);
    unsigned excess = length > order ? length - order : 0;
    put_bits(to, 0, excess);
    put_few_bits(to, 1, 1);
    put_bits(to, value, excess ? length - 1 : order);
}

void flm_bits_put_string(bit_writer *to, flame_str text)
{
    flm_bits_put_number(to, text.len, LENGTH_ORDER);
    fill_byte(to);
    append(to, text.data, text.len);
}

flame_status flm_bits_seal(bit_writer *to, uint64_t seed, flame_str *out)
{
    fill_byte(to);
    flame_str content = flm_buffer_str(&to->bytes);
    put_few_bits(to, flm_hash(content.data, content.len, seed), CHECKSUM_BYTES * 8);
    *out = flm_buffer_str(&to->bytes);
    return to->status;
}

static uint64_t fail(bit_reader *from)
{
    *from = (bit_reader){.has_failed = true};
    return 0;
}

static uint64_t take_bits(bit_reader *from, unsigned count)
{
    if (from->at + count > (uint64_t)from->len * 8)
        return fail(from);
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++, from->at++)
        value |= (uint64_t)((from->data[from->at / 8] >> (from->at % 8)) & 1) << i;
    return value;
}

bit_reader flm_bits_unseal(flame_str blob, uint64_t seed)
{
    if (blob.len < CHECKSUM_BYTES)
        return (bit_reader){.has_failed = true};
    bit_reader content = {.data = (const uint8_t *)blob.data, .len = blob.len - CHECKSUM_BYTES};
    bit_reader checksum = {.data = content.data + content.len, .len = CHECKSUM_BYTES};
    if (take_bits(&checksum, CHECKSUM_BYTES * 8) !=
        (uint32_t)flm_hash(blob.data, content.len, seed))
        fail(&content);
    return content;
}

uint64_t flm_bits_take_long_number(bit_reader *from, unsigned order)
{
    unsigned excess = 0;
    while (!take_bits(from, 1)) {
        excess++;
        if (from->has_failed || order + excess > WORD_BITS)
            return fail(from);
    }
    if (!excess)
        return take_bits(from, order);
    unsigned told = order + excess - 1;
    uint64_t value = take_bits(from, told) | UINT64_C(1) << told;
    return from->has_failed ? 0 : value;
}

uint64_t flm_bits_take_below(bit_reader *from, uint64_t limit, unsigned order)
{
    uint64_t value = flm_bits_take_number(from, order);
    return value < limit ? value : fail(from);
}

size_t flm_bits_take_count(bit_reader *from)
{
    return (size_t)flm_bits_take_below(from, (uint64_t)from->len * 8 - from->at, 0);
}

flame_str flm_bits_take_string(bit_reader *from)
{
    uint64_t len = flm_bits_take_number(from, LENGTH_ORDER);
    size_t start = (size_t)((from->at + 7) / 8);
    if (from->has_failed || len > from->len - start) {
        fail(from);
        return (flame_str){"", 0};
    }
    from->at = (start + len) * 8;
    return (flame_str){(const char *)from->data + start, (size_t)len};
}
