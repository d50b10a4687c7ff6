/* Hashing. No output may depend on a seeded hash. */
#ifndef FLM_COMMON_HASH_H
#define FLM_COMMON_HASH_H

#include "common/macros.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t flm_hash(const void *data, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, len, seed);
}

#endif
