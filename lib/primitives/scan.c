#include "primitives/scan.h"

#include <string.h>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include <arm_neon.h>
#define HAS_NEON 1
#endif

static size_t scan_portable(const char *data, size_t len, char byte, uint16_t *offsets)
{
    size_t count = 0;
    for (const char *at = data; (at = memchr(at, byte, len - (size_t)(at - data))); at++)
        offsets[count++] = (uint16_t)(at - data);
    return count;
}

#if defined(__SSE2__) || defined(HAS_NEON)

enum { STEP = 64, UNROLLED = 4 };

/* One bit for each of STEP bytes that equals `byte`, the first in the lowest. */
typedef uint64_t (*match_fn)(const char *data, char byte);

#define INLINED __attribute__((always_inline)) static inline

INLINED size_t write_offsets(uint64_t matches, size_t base, uint16_t *offsets)
{
    size_t count = (size_t)__builtin_popcountll(matches);
    /* Writing a few too many is cheaper than a branch that cannot be predicted. */
#pragma GCC unroll 4
    for (size_t i = 0; i < UNROLLED; i++, matches &= matches - 1)
        offsets[i] = (uint16_t)(base + (size_t)__builtin_ctzll(matches | 1ULL << 63));
    for (size_t i = UNROLLED; i < count; i++, matches &= matches - 1)
        offsets[i] = (uint16_t)(base + (size_t)__builtin_ctzll(matches));
    return count;
}

INLINED size_t scan_with(match_fn match, const char *data, size_t len, char byte, uint16_t *offsets)
{
    size_t count = 0;
    size_t at = 0;
    for (; at + STEP <= len; at += STEP)
        count += write_offsets(match(data + at, byte), at, offsets + count);
    if (at == len)
        return count;
    if (at > 0)
        return count + write_offsets(match(data + len - STEP, byte) >> (STEP - (len - at)), at,
                                     offsets + count);

    char padded[STEP];
    memset(padded, ~byte, STEP);
    memcpy(padded, data, len);
    return write_offsets(match(padded, byte), 0, offsets);
}

#endif

#if defined(__SSE2__)

INLINED uint64_t match_sse2(const char *data, char byte)
{
    uint64_t matches = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < STEP; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const void *)(data + at));
        matches |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))) << at;
    }
    return matches;
}

static size_t scan_sse2(const char *data, size_t len, char byte, uint16_t *offsets)
{
    return scan_with(match_sse2, data, len, byte, offsets);
}

WITH_AVX2 INLINED uint64_t match_avx2(const char *data, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)data), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(data + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

WITH_AVX2 static size_t scan_avx2(const char *data, size_t len, char byte, uint16_t *offsets)
{
    return scan_with(match_avx2, data, len, byte, offsets);
}

#define WITH_AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,popcnt")))

/* Packs the indices of the matches with one instruction, where write_offsets() needs a loop. */
WITH_AVX512 static size_t scan_avx512(const char *data, size_t len, char byte, uint16_t *offsets)
{
    const __m512i indices = _mm512_setr_epi64(
        0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110, 0x1F1E1D1C1B1A1918,
        0x2726252423222120, 0x2F2E2D2C2B2A2928, 0x3736353433323130, 0x3F3E3D3C3B3A3938);
    const __m512i wanted = _mm512_set1_epi8(byte);
    __m128i base = _mm_setzero_si128();
    size_t count = 0;
    size_t at = 0;
    for (; at + STEP <= len; at += STEP, base = _mm_add_epi16(base, _mm_set1_epi16(STEP))) {
        uint64_t matches = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(data + at), wanted);
        __m128i packed = _mm512_castsi512_si128(_mm512_maskz_compress_epi8(matches, indices));
        _mm_storeu_si128((void *)(offsets + count), _mm_add_epi16(_mm_cvtepu8_epi16(packed), base));
        size_t found = (size_t)__builtin_popcountll(matches);
        if (UNLIKELY(found > sizeof base / sizeof *offsets))
            write_offsets(matches, at, offsets + count);
        count += found;
    }
    uint64_t inside = (1ULL << (len - at)) - 1;
    if (!inside)
        return count;
    __m512i rest = _mm512_maskz_loadu_epi8(inside, data + at);
    return count +
           write_offsets(inside & _mm512_cmpeq_epi8_mask(rest, wanted), at, offsets + count);
}

#elif defined(HAS_NEON)

INLINED uint64_t match_neon(const char *data, char byte)
{
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t parts[4];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint8x16_t bytes = vld1q_u8((const uint8_t *)data + i * sizeof bytes);
        parts[i] = vandq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)byte)), bits);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static size_t scan_neon(const char *data, size_t len, char byte, uint16_t *offsets)
{
    return scan_with(match_neon, data, len, byte, offsets);
}

#endif

scan_fn flm_scanner(size_t rank)
{
    scan_fn usable[4];
    size_t count = 0;
#if defined(__SSE2__)
    if (flm_has_avx2() && __builtin_cpu_supports("avx512vbmi2") &&
        __builtin_cpu_supports("avx512bw"))
        usable[count++] = scan_avx512;
    if (flm_has_avx2())
        usable[count++] = scan_avx2;
    usable[count++] = scan_sse2;
#elif defined(HAS_NEON)
    usable[count++] = scan_neon;
#endif
    usable[count++] = scan_portable;
    return rank < count ? usable[rank] : NULL;
}
