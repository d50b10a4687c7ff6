/* Sorting that passes on a user pointer and, unlike qsort, never calls malloc. */
#ifndef FLM_PRIMITIVES_SORT_H
#define FLM_PRIMITIVES_SORT_H

#include "primitives/macros.h"

typedef int (*compare_ids_fn)(const void *user, uint32_t a, uint32_t b);

/* Stable, in O(n log n). Takes scratch memory from `ctx` only for a long array. */
flame_status flm_sort_ids(const flame_context *ctx, uint32_t *ids, size_t count,
                          compare_ids_fn compare, const void *user);

static inline void flm_reverse_ids(uint32_t *ids, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t id = ids[i];
        ids[i] = ids[count - 1 - i];
        ids[count - 1 - i] = id;
    }
}

typedef uint64_t (*id_key_fn)(const void *user, uint32_t id);

/*
 * Stable, by ascending key, in linear time, asking for each key once. That pays on long arrays,
 * where every comparison would miss the cache. `compare`, if not NULL, orders ids of equal key.
 */
flame_status flm_sort_ids_by_key(const flame_context *ctx, uint32_t *ids, size_t count,
                                 id_key_fn key, compare_ids_fn compare, const void *user);

#endif
