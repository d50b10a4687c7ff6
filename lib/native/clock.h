#ifndef FLM_NATIVE_CLOCK_H
#define FLM_NATIVE_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { NANOSECONDS_PER_SECOND = 1000000000, NANOSECONDS_PER_MILLISECOND = 1000000 };

static inline uint64_t flm_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec flm_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                             (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}

#endif
