/* The encoding of every blob: Exp-Golomb numbers and strings, with a checksum at the end. */
#ifndef FLM_STORE_BITS_H
#define FLM_STORE_BITS_H

#include "primitives/memory.h"

#include <string.h>

enum { WORD_BITS = 64, HALF_WORD_BITS = 32 };

/* Zero-initialise all but `ctx`. The first failure sticks, and sealing reports it. */
typedef struct bit_writer {
    const flame_context *ctx;
    byte_buffer bytes;
    uint64_t pending;
    unsigned pending_bits;
    flame_status status;
} bit_writer;

void flm_bits_restart(bit_writer *to);

/* Numbers below 2^`order` are the cheapest. */
void flm_bits_put_number(bit_writer *to, uint64_t value, unsigned order);
void flm_bits_put_string(bit_writer *to, flame_str text);

/* Ends the blob. `seed` stands for the row's other cells, which the checksum thus covers. */
flame_status flm_bits_seal(bit_writer *to, uint64_t seed, flame_str *out);

/* After a failure all numbers are 0 and all strings empty. */
typedef struct bit_reader {
    const uint8_t *data;
    size_t len;
    uint64_t at; /* in bits */
    bool has_failed;
} bit_reader;

/* It has failed already if the checksum is wrong. */
bit_reader flm_bits_unseal(flame_str blob, uint64_t seed);

uint64_t flm_bits_take_long_number(bit_reader *from, unsigned order);
flame_str flm_bits_take_string(bit_reader *from);

/* A number of items that take at least a bit each, so that a small blob cannot ask for much. */
size_t flm_bits_take_count(bit_reader *from);

/* A number that must be below `limit`. */
uint64_t flm_bits_take_below(bit_reader *from, uint64_t limit, unsigned order);

static inline uint64_t flm_bits_take_number(bit_reader *from, unsigned order)
{
    enum { SURE_BITS = WORD_BITS - 8 };
    uint64_t word = 0;
    if (UNLIKELY(from->at / 8 + sizeof word > from->len))
        return flm_bits_take_long_number(from, order);
    memcpy(&word, from->data + from->at / 8, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word >>= from->at % 8;
    unsigned excess = word ? (unsigned)__builtin_ctzll(word) : WORD_BITS;
    unsigned told = excess ? order + excess - 1 : order;
    if (UNLIKELY(excess >= SURE_BITS || told >= SURE_BITS - excess))
        return flm_bits_take_long_number(from, order);
    from->at += excess + 1 + told;
    uint64_t top = UINT64_C(1) << told;
    return ((word >> (excess + 1)) & (top - 1)) | (excess ? top : 0);
}

static inline unsigned flm_bit_length(uint64_t value)
{
    return value ? WORD_BITS - (unsigned)__builtin_clzll(value) : 0;
}

/* One more number in a checksum's seed, in any byte order. */
static inline uint64_t flm_bits_mix(uint64_t seed, int64_t number)
{
    uint64_t mixed = (seed ^ (uint64_t)number) * UINT64_C(0x9E3779B97F4A7C15);
    return mixed ^ (mixed >> HALF_WORD_BITS);
}

#endif
