#include "primitives/id_map.h"

enum { FIRST_CAPACITY = 16 };

/* The table's address is the seed, so that no input can be made to collide. */
static struct id_slot *find(const id_map *map, uint64_t key)
{
    uint64_t hash = (key ^ (uintptr_t)map->slots) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93U;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct id_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->is_used || slot->key == key)
            return slot;
    }
}

uint32_t flm_map_get(const id_map *map, uint64_t key)
{
    const struct id_slot *slot = map->count ? find(map, key) : NULL;
    return slot && slot->is_used ? slot->value : FLAME_NONE;
}

static flame_status grow(const flame_context *ctx, id_map *map)
{
    id_map larger = {.count = map->count,
                     .capacity = flm_max_size(2 * map->capacity, FIRST_CAPACITY)};
    if (!(larger.slots = flm_alloc_zeroed(ctx, larger.capacity, sizeof *larger.slots)))
        return FLAME_ERR_MEMORY;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].is_used)
            *find(&larger, map->slots[i].key) = map->slots[i];
    }
    flm_map_free(ctx, map);
    *map = larger;
    return FLAME_OK;
}

flame_status flm_map_put(const flame_context *ctx, id_map *map, uint64_t key, uint32_t value)
{
    if (3 * map->count >= 2 * map->capacity)
        TRY(grow(ctx, map));
    struct id_slot *slot = find(map, key);
    map->count += !slot->is_used;
    *slot = (struct id_slot){key, value, true};
    return FLAME_OK;
}

void flm_map_replace(id_map *map, uint64_t key, uint32_t value)
{
    if (map->count)
        find(map, key)->value = value;
}

void flm_map_remove(id_map *map, uint64_t key)
{
    struct id_slot *slot = map->count ? find(map, key) : NULL;
    if (!slot || !slot->is_used)
        return;
    slot->is_used = false;
    map->count--;
    /* A search stops at a gap, so the keys that follow it are put in again. */
    for (size_t at = (size_t)(slot - map->slots) + 1;; at++) {
        struct id_slot *next = &map->slots[at & (map->capacity - 1)];
        if (!next->is_used)
            return;
        struct id_slot moved = *next;
        next->is_used = false;
        *find(map, moved.key) = moved;
    }
}

void flm_map_free(const flame_context *ctx, id_map *map)
{
    flm_free(ctx, map->slots, map->capacity, sizeof *map->slots);
    *map = (id_map){0};
}
