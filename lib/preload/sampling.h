/*
 * Choosing the allocations to sample.
 *
 * Each is taken with a chance of its size in an interval, and stands for 1 / chance of its like, so
 * estimates are unbiased however the interval changes. Allocations fall into "places" by caller and
 * size. A place's interval grows with the bytes that it has had, so a small program is recorded
 * nearly exactly, and so is a slow leak beside a busy loop.
 */
#ifndef FLM_PRELOAD_SAMPLING_H
#define FLM_PRELOAD_SAMPLING_H

#include "preload/preload.h"

#pragma GCC visibility push(hidden)

/* They begin as 0, so the first call always takes the slow path, which finds the allocator. */
extern _Atomic uint32_t heap_intervals[HEAP_PLACES];

/* A multiplicative generator. It stays 0, which is always due, until the slow path seeds it. */
extern _Thread_local uint64_t heap_random;

typedef struct chance {
    uint32_t place, interval;
} chance;

static inline chance heap_chance(const void *caller, size_t size)
{
    uint32_t size_class = 63 ^ (uint32_t)__builtin_clzll(size | 1);
    uint32_t place = ((uint32_t)(uintptr_t)caller + size_class) % HEAP_PLACES;
    return (chance){place, atomic_load_explicit(&heap_intervals[place], memory_order_relaxed)};
}

#define CHANCE_OF(size) heap_chance(__builtin_return_address(0), size)

static inline bool heap_is_due(chance odds, size_t size)
{
    heap_random *= UINT64_C(0xF1357AEA2E62A9C5);
    return RARELY((heap_random >> 32) * odds.interval >> 32 <= size);
}

/* Records an allocation that was due, and returns `block`, which may be NULL. The stack begins at
 * its caller, so as a tail call it leaves no frame of ours. */
void *heap_sample(void *block, size_t size, chance odds);

/* Takes a block off the sampled ones before the allocator can give its address to another. Returns
 * its number, or 0, for one of the two calls below. */
uint64_t heap_withdraw(const void *block);
void heap_tell_of_free(uint64_t number);
void heap_reinstate(const void *block, uint64_t number);

#pragma GCC visibility pop

#endif
