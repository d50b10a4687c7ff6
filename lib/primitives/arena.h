/* Texts that are all freed at once. Zero-initialise it. */
#ifndef FLM_PRIMITIVES_ARENA_H
#define FLM_PRIMITIVES_ARENA_H

#include "primitives/memory.h"

typedef struct arena {
    struct arena_block *newest;
} arena;

/* A copy that ends in a NUL and never moves, or NULL without memory. */
const char *flm_arena_keep(const flame_context *ctx, arena *self, flame_str text);
void flm_arena_free(const flame_context *ctx, arena *self);

#endif
