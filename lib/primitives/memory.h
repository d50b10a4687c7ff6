/* Allocation through the caller's context. */
#ifndef FLM_PRIMITIVES_MEMORY_H
#define FLM_PRIMITIVES_MEMORY_H

#include "primitives/macros.h"

#include <libflame/plugin.h>

/* Room for `count` items, or NULL. A count of 0 succeeds. Free it with the same two numbers. */
void *flm_alloc(const flame_context *ctx, size_t count, size_t size);
void *flm_alloc_zeroed(const flame_context *ctx, size_t count, size_t size);
void flm_free(const flame_context *ctx, void *items, size_t count, size_t size);

/* A growing array of anything. Zero-initialise it, and touch `capacity` only through these. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
/* Makes room for `total` items in all. */
#define VECTOR_RESERVE(ctx, vector, total)                                                         \
    ((total) <= (vector)->capacity ? FLAME_OK                                                      \
                                   : flm_grow((ctx), &(vector)->items, &(vector)->capacity,        \
                                              (total), sizeof *(vector)->items))
#define VECTOR_PUSH(ctx, vector, ...)                                                              \
    (VECTOR_RESERVE(ctx, vector, (vector)->count + 1) == FLAME_OK                                  \
         ? ((vector)->items[(vector)->count++] = (__VA_ARGS__), FLAME_OK)                          \
         : FLAME_ERR_MEMORY)
#define VECTOR_FREE(ctx, vector)                                                                   \
    flm_free((ctx), (vector)->items, (vector)->capacity, sizeof *(vector)->items)

/* Grows the array whose pointer is at `items_at` to at least `needed` items. */
flame_status flm_grow(const flame_context *ctx, void *items_at, size_t *capacity, size_t needed,
                      size_t size);

typedef VECTOR(char) byte_buffer;
flame_status flm_buffer_append(const flame_context *ctx, byte_buffer *buffer, const void *data,
                               size_t len);

/* Replaces the buffer's content by the parts, none of which may lie in it. */
flame_status flm_buffer_join(const flame_context *ctx, byte_buffer *buffer, const flame_str *parts,
                             size_t count, flame_str *out);
#define BUFFER_JOIN(ctx, buffer, out, ...)                                                         \
    flm_buffer_join((ctx), (buffer), (flame_str[]){__VA_ARGS__},                                   \
                    COUNT_OF(((flame_str[]){__VA_ARGS__})), (out))

static inline flame_str flm_buffer_str(const byte_buffer *buffer)
{
    return (flame_str){buffer->items ? buffer->items : "", buffer->count};
}

#endif
