/* Small things that every part of the library uses. */
#ifndef FLM_PRIMITIVES_MACROS_H
#define FLM_PRIMITIVES_MACROS_H

#include <libflame/base.h>

#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Returns a failure to the caller. Only for functions that have nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        flame_status try_status = (call);                                                          \
        if (UNLIKELY(try_status != FLAME_OK))                                                      \
            return try_status;                                                                     \
    } while (0)

/* -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t flm_min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t flm_max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The first may be a length from a file or another process, which need not fit. */
static inline size_t flm_min_size(uint64_t a, size_t b)
{
    return a < b ? (size_t)a : b;
}

static inline size_t flm_max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline uint64_t flm_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

#endif
