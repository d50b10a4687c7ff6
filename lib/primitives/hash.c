#define FLM_DEFINES_HASH
#include "primitives/hash.h"

uint64_t flm_hash_out_of_line(const void *data, size_t len, uint64_t seed)
{
    return flm_hash(data, len, seed);
}
