/* Small blocks come in powers of two, and are used again. A large one is a mapping of its own. */
#include "sources/signal/pool.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_BLOCK = 16,
    LARGEST_BLOCK = SMALLEST_BLOCK << (POOL_CLASSES - 1),
    CHUNK_BYTES = 8 * LARGEST_BLOCK
};

typedef struct pool_link {
    struct pool_link *next;
} pool_link;

static void *map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void push(pool_link **list, void *block)
{
    pool_link *link = block;
    link->next = *list;
    *list = link;
}

static size_t class_of(size_t size)
{
    size_t index = 0;
    while ((size_t)SMALLEST_BLOCK << index < size)
        index++;
    return index;
}

static void *cut(memory_pool *self, size_t size)
{
    if (self->rest_bytes < size) {
        char *chunk = map(CHUNK_BYTES);
        if (!chunk)
            return NULL;
        push(&self->chunks, chunk);
        self->rest = chunk + SMALLEST_BLOCK;
        self->rest_bytes = CHUNK_BYTES - SMALLEST_BLOCK;
    }
    void *block = self->rest;
    self->rest += size;
    self->rest_bytes -= size;
    return block;
}

static void *take(memory_pool *self, size_t size)
{
    if (size > LARGEST_BLOCK)
        return map(size);
    size_t index = class_of(size);
    pool_link *block = self->unused[index];
    if (!block)
        return cut(self, (size_t)SMALLEST_BLOCK << index);
    self->unused[index] = block->next;
    return block;
}

static void give_back(memory_pool *self, void *block, size_t size)
{
    if (size > LARGEST_BLOCK)
        munmap(block, size);
    else
        push(&self->unused[class_of(size)], block);
}

void *flm_pool_alloc(void *user, void *block, size_t old_size, size_t new_size)
{
    void *moved = new_size ? take(user, new_size) : NULL;
    if (!block || (new_size && !moved))
        return moved;
    if (moved)
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
    give_back(user, block, old_size);
    return moved;
}

void flm_pool_free(memory_pool *self)
{
    while (self->chunks) {
        pool_link *chunk = self->chunks;
        self->chunks = chunk->next;
        munmap(chunk, CHUNK_BYTES);
    }
}
