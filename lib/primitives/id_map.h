/* A hash table from 64-bit numbers to small ones. Zero-initialise it. */
#ifndef FLM_PRIMITIVES_ID_MAP_H
#define FLM_PRIMITIVES_ID_MAP_H

#include "primitives/memory.h"

typedef struct id_map {
    struct id_slot {
        uint64_t key;
        uint32_t value, is_used;
    } * slots;
    size_t count, capacity;
} id_map;

/* The value of a key, or FLAME_NONE. */
uint32_t flm_map_get(const id_map *map, uint64_t key);
flame_status flm_map_put(const flame_context *ctx, id_map *map, uint64_t key, uint32_t value);

/* These need no memory. A key that is not there is passed over. */
void flm_map_replace(id_map *map, uint64_t key, uint32_t value);
void flm_map_remove(id_map *map, uint64_t key);

/* It is then empty, and can be used again. */
void flm_map_free(const flame_context *ctx, id_map *map);

#endif
