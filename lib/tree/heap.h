/* A tree's memory, counted against its bound. */
#ifndef FLM_TREE_HEAP_H
#define FLM_TREE_HEAP_H

#include "base/memory.h"

typedef struct heap {
    const flame_context *ctx;
    size_t used, limit;
} heap;

/* Resizes the block whose pointer is at `block_at`. LIMIT or MEMORY leave it as it was. */
flame_status flm_heap_resize(heap *from, void *block_at, size_t old_size, size_t new_size);
void flm_heap_free(heap *from, void *block, size_t size);

/* How many items of `size` bytes to grow an array to: double, or less near the bound. */
size_t flm_heap_next_capacity(const heap *from, size_t capacity, size_t size);

#endif
