/* Hashing. No output may depend on a seeded hash. */
#ifndef FLM_PRIMITIVES_HASH_H
#define FLM_PRIMITIVES_HASH_H

#include "primitives/macros.h"

/* Unoptimised, every file that inlined it would carry all of xxHash. */
#if defined(__OPTIMIZE__) || defined(FLM_DEFINES_HASH)
#define XXH_INLINE_ALL
#include <xxhash.h>
#define flm_hash(data, len, seed) XXH3_64bits_withSeed((data), (len), (seed))
#else
#define flm_hash flm_hash_out_of_line
#endif

uint64_t flm_hash_out_of_line(const void *data, size_t len, uint64_t seed);

#endif
