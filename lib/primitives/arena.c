#include "primitives/arena.h"

#include <string.h>

enum { BLOCK_BYTES = 16 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    char bytes[];
};

const char *flm_arena_keep(const flame_context *ctx, arena *self, flame_str text)
{
    struct arena_block *block = self->newest;
    if (!block || block->capacity - block->used <= text.len) {
        size_t capacity = flm_max_size(text.len + 1, BLOCK_BYTES);
        if (!(block = flm_alloc(ctx, 1, sizeof *block + capacity)))
            return NULL;
        *block = (struct arena_block){self->newest, 0, capacity};
        self->newest = block;
    }
    char *copy = block->bytes + block->used;
    if (text.len)
        memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    block->used += text.len + 1;
    return copy;
}

void flm_arena_free(const flame_context *ctx, arena *self)
{
    while (self->newest) {
        struct arena_block *block = self->newest;
        self->newest = block->older;
        flm_free(ctx, block, 1, sizeof *block + block->capacity);
    }
}
