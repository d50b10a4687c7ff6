#include "primitives/memory.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

void *flm_alloc(const flame_context *ctx, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    return flame_realloc(ctx, NULL, 0, flm_max_size(bytes, 1));
}

void *flm_alloc_zeroed(const flame_context *ctx, size_t count, size_t size)
{
    void *items = flm_alloc(ctx, count, size);
    return items ? memset(items, 0, count * size) : NULL;
}

void flm_free(const flame_context *ctx, void *items, size_t count, size_t size)
{
    flame_realloc(ctx, items, flm_max_size(count * size, 1), 0);
}

flame_status flm_grow(const flame_context *ctx, void *items_at, size_t *capacity, size_t needed,
                      size_t size)
{
    size_t count = flm_max_size(needed, flm_max_size(*capacity * 2, FIRST_CAPACITY));
    if (count > PTRDIFF_MAX / size)
        return FLAME_ERR_MEMORY;

    void *items;
    memcpy(&items, items_at, sizeof items);
    items = flame_realloc(ctx, items, *capacity * size, count * size);
    if (!items)
        return FLAME_ERR_MEMORY;
    memcpy(items_at, &items, sizeof items);
    *capacity = count;
    return FLAME_OK;
}

flame_status flm_buffer_append(const flame_context *ctx, byte_buffer *buffer, const void *data,
                               size_t len)
{
    if (len == 0)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(ctx, buffer, buffer->count + len));
    memcpy(buffer->items + buffer->count, data, len);
    buffer->count += len;
    return FLAME_OK;
}

flame_status flm_buffer_join(const flame_context *ctx, byte_buffer *buffer, const flame_str *parts,
                             size_t count, flame_str *out)
{
    buffer->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].len)
            TRY(flm_buffer_append(ctx, buffer, parts[i].data, parts[i].len));
    }
    *out = flm_buffer_str(buffer);
    return FLAME_OK;
}
