/* A tree's memory, counted against its bound. */
#ifndef FLM_TREE_HEAP_H
#define FLM_TREE_HEAP_H

#include "primitives/memory.h"

typedef struct heap {
    const flame_context *ctx;
    size_t used, limit;
    size_t reserve; /* the part of the limit that stacks leave for metrics and metadata */
    /* Whoever uses the room that this heap does not. It is called ahead of any growth. */
    struct {
        flame_status (*give_back)(void *user, size_t bytes);
        void *user;
    } borrower;
} heap;

/* Resizes the block, or NULL, whose pointer is at `block_at`. LIMIT or MEMORY leave it alone. */
flame_status flm_heap_resize(heap *from, void *block_at, size_t count, size_t size);
void flm_heap_free(heap *from, const void *block);

/* The bytes that stacks may still take. */
size_t flm_heap_room(const heap *from);

/* Chooses a larger capacity for items of `size` bytes: double, or less near the bound. */
flame_status flm_heap_next_capacity(const heap *from, uint32_t capacity, size_t size,
                                    uint32_t *out);

/* Grows a full array to its next capacity. */
flame_status flm_heap_grow(heap *from, void *block_at, uint32_t *capacity, size_t size);

#endif
