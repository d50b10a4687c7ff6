/* The insides of JSON's strings. */
#ifndef FLM_CODEC_JSON_STRING_H
#define FLM_CODEC_JSON_STRING_H

#include "common/str.h"

/* The first quote, backslash or control character from `at` on, or `end`. */
static inline const char *flm_json_string_stop(const char *at, const char *end)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        /* A byte borrows if it is below 0x20, or is zero once the wanted one is taken out. */
        uint64_t borrows =
            (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        uint64_t stops = borrows & ~word & ones * 0x80;
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
#endif
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= 0x20)
        at++;
    return at;
}

/*
 * Undoes the escapes of `text` into `out`, which has room for as many bytes. Half of a surrogate
 * pair becomes U+FFFD. Returns NULL, or the first escape that is wrong.
 */
const char *flm_json_unescape(flame_str text, char *out, size_t *len);

#endif
