/* Fractions of whole numbers. */
#ifndef FLM_PRIMITIVES_RATIO_H
#define FLM_PRIMITIVES_RATIO_H

#include "primitives/macros.h"

/* The greatest common divisor; that of 0 and `b` is `b`. */
static inline uint64_t flm_gcd(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
