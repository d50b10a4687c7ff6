#include "tree/heap.h"

#include "api/untracked.h"

#include <string.h>

/* Ids are 32 bits wide, and an index needs two slots for each. */
enum { LEAST_GROWTH = 16, MAX_CAPACITY = INT32_MAX / 2 };

flame_status flm_heap_resize(heap *from, void *block_at, size_t count, size_t size)
{
    void *block;
    memcpy(&block, block_at, sizeof block);
    size_t others = from->used - flm_untracked_footprint(block);
    size_t room = from->limit - flm_min_size(others, from->limit);
    if (room < UNTRACKED_HEADER_BYTES || count > (room - UNTRACKED_HEADER_BYTES) / size)
        return FLAME_ERR_LIMIT;
    size_t wanted = others + UNTRACKED_HEADER_BYTES + count * size;
    if (from->borrower.give_back && wanted > from->used)
        TRY(from->borrower.give_back(from->borrower.user, wanted - from->used));

    block = flm_untracked_resize(from->ctx, block, count * size);
    if (!block)
        return FLAME_ERR_MEMORY;
    from->used = others + flm_untracked_footprint(block);
    memcpy(block_at, &block, sizeof block);
    return FLAME_OK;
}

void flm_heap_free(heap *from, const void *block)
{
    from->used -= flm_untracked_footprint(block);
    flm_untracked_free((void *)block);
}

size_t flm_heap_room(const heap *from)
{
    size_t unused = from->limit - from->used;
    return unused > from->reserve ? unused - from->reserve : 0;
}

flame_status flm_heap_next_capacity(const heap *from, uint32_t capacity, size_t size, uint32_t *out)
{
    /* Taking only a part of what is left keeps one array from starving the others. */
    size_t affordable = flm_min_size(flm_heap_room(from) / 4 / size, MAX_CAPACITY - capacity);
    if (affordable < LEAST_GROWTH)
        return FLAME_ERR_LIMIT;
    *out = capacity + (uint32_t)flm_min_size(flm_max_size(capacity, LEAST_GROWTH), affordable);
    return FLAME_OK;
}

flame_status flm_heap_grow(heap *from, void *block_at, uint32_t *capacity, size_t size)
{
    uint32_t next;
    TRY(flm_heap_next_capacity(from, *capacity, size, &next));
    TRY(flm_heap_resize(from, block_at, next, size));
    *capacity = next;
    return FLAME_OK;
}
