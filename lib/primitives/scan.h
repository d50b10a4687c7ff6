/* Finding every occurrence of a byte, with vector instructions where there are any. */
#ifndef FLM_PRIMITIVES_SCAN_H
#define FLM_PRIMITIVES_SCAN_H

#include "primitives/macros.h"

enum {
    SCAN_SLACK = 64,   /* `offsets` needs room for so many entries more than there are bytes */
    SCAN_BYTES = 2048, /* a handy length for one call, which takes up to 64 kB */
    SCAN_ROOM = SCAN_BYTES + SCAN_SLACK,
};

/* Writes the offsets at which `byte` stands, in order, and returns their number. */
typedef size_t (*scan_fn)(const char *data, size_t len, char byte, uint16_t *offsets);

/* The scanners that this processor can run, fastest first and the portable one last; then NULL. */
scan_fn flm_scanner(size_t rank);

/* Compiles a function for processors on which flm_has_avx2() holds. */
#if defined(__SSE2__)
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define WITH_AVX2
#endif

static inline bool flm_has_avx2(void)
{
#if defined(__SSE2__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

#endif
