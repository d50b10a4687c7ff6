#include "tree/index.h"

#include <string.h>

enum { FIRST_SLOTS = 32 };

static flame_status make_empty(id_index *index, heap *from, size_t slots)
{
    *index = (id_index){.mask = (uint32_t)(slots - 1)};
    if (slots > flm_heap_room(from) / sizeof(index_slot))
        return FLAME_ERR_LIMIT;
    TRY(flm_heap_resize(from, &index->slots, slots, sizeof(index_slot)));
    memset(index->slots, 0xFF, slots * sizeof(index_slot));
    return FLAME_OK;
}

flame_status flm_index_init(id_index *index, heap *from)
{
    return make_empty(index, from, FIRST_SLOTS);
}

void flm_index_free(id_index *index, heap *from)
{
    flm_heap_free(from, index->slots);
}

flame_status flm_index_reserve_many(id_index *index, heap *from, size_t more)
{
    size_t slots = (size_t)index->mask + 1;
    if (index->count + more <= slots / 2)
        return FLAME_OK;
    while (index->count + more > slots / 2)
        slots *= 2;
    id_index larger;
    TRY(make_empty(&larger, from, slots));
    for (size_t at = 0; at <= index->mask; at++) {
        if (index->slots[at].id != FLAME_NONE)
            flm_index_insert(&larger, index->slots[at].hash, index->slots[at].id);
    }
    flm_index_free(index, from);
    *index = larger;
    return FLAME_OK;
}

void flm_index_insert(id_index *index, uint32_t hash, uint32_t id)
{
    uint32_t at = hash & index->mask;
    while (index->slots[at].id != FLAME_NONE)
        at = (at + 1) & index->mask;
    index->slots[at] = (index_slot){hash, id};
    index->count++;
}

void flm_index_truncate(id_index *index, uint32_t first)
{
    /* Starting at a free slot, each survivor moves back over any holes in its run. */
    uint32_t start = 0;
    while (index->slots[start].id != FLAME_NONE)
        start++;
    for (size_t step = 1; step <= index->mask; step++) {
        index_slot *slot = &index->slots[(start + step) & index->mask];
        index_slot entry = *slot;
        if (entry.id == FLAME_NONE)
            continue;
        slot->id = FLAME_NONE;
        index->count--;
        if (entry.id < first)
            flm_index_insert(index, entry.hash, entry.id);
    }
}
