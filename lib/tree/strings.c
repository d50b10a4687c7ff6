#include "tree/strings.h"

#include "primitives/hash.h"

#include <endian.h>

enum { FIRST_CHUNK_BYTES = 512, LARGEST_CHUNK_BYTES = 256 * 1024 };

struct string_chunk {
    struct string_chunk *older;
    size_t size, used;
    char bytes[];
};

static flame_status add_chunk(string_pool *pool, heap *from, size_t needed)
{
    size_t size = pool->chunk ? 2 * pool->chunk->size : FIRST_CHUNK_BYTES;
    size = flm_min_size(flm_min_size(size, LARGEST_CHUNK_BYTES), flm_heap_room(from) / 4);
    size = flm_max_size(size, needed);
    if (size > flm_heap_room(from) / 2)
        return FLAME_ERR_LIMIT;

    struct string_chunk *chunk = NULL;
    TRY(flm_heap_resize(from, &chunk, sizeof *chunk + size, 1));
    *chunk = (struct string_chunk){.older = pool->chunk, .size = size};
    pool->chunk = chunk;
    return FLAME_OK;
}

static void drop_chunk(string_pool *pool, heap *from)
{
    struct string_chunk *chunk = pool->chunk;
    pool->chunk = chunk->older;
    flm_heap_free(from, chunk);
}

flame_status flm_strings_init(string_pool *pool, heap *from, uint64_t seed)
{
    *pool = (string_pool){.seed = seed};
    TRY(flm_index_init(&pool->index, from));
    TRY(flm_heap_grow(from, &pool->entries, &pool->capacity, sizeof(string_entry)));
    pool->entries[pool->count++] = (string_entry){"", 0, FLAME_NONE};
    return FLAME_OK;
}

void flm_strings_free(string_pool *pool, heap *from)
{
    while (pool->chunk)
        drop_chunk(pool, from);
    flm_index_free(&pool->index, from);
    flm_heap_free(from, pool->entries);
}

static flame_status append(string_pool *pool, heap *from, flame_str text, uint32_t hash)
{
    TRY(flm_index_reserve(&pool->index, from));
    if (pool->count == pool->capacity)
        TRY(flm_heap_grow(from, &pool->entries, &pool->capacity, sizeof(string_entry)));
    size_t bytes = text.len + 1 + (text.len > LONG_STRING ? sizeof(uint64_t) : 0);
    if (!pool->chunk || pool->chunk->size - pool->chunk->used < bytes)
        TRY(add_chunk(pool, from, bytes));

    char *copy = pool->chunk->bytes + pool->chunk->used;
    memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    if (UNLIKELY(text.len > LONG_STRING))
        memcpy(copy + text.len + 1,
               &(uint64_t){htobe64(flm_hash_out_of_line(text.data, text.len, 0))},
               sizeof(uint64_t));
    pool->chunk->used += bytes;
    flm_index_insert(&pool->index, hash, pool->count);
    pool->entries[pool->count++] = (string_entry){copy, (uint32_t)text.len, FLAME_NONE};
    return FLAME_OK;
}

static inline string_id find(const string_pool *pool, flame_str text, uint32_t hash)
{
    if (text.len == 0)
        return EMPTY_STRING;
    FOR_EACH_SLOT (slot, &pool->index, hash) {
        if (slot->hash == hash && flm_entry_is(&pool->entries[slot->id], text))
            return slot->id;
    }
    return FLAME_NONE;
}

string_id flm_strings_find(const string_pool *pool, flame_str text)
{
    return find(pool, text, (uint32_t)flm_hash(text.data, text.len, pool->seed));
}

flame_status flm_strings_intern(string_pool *pool, heap *from, flame_str text, string_id *out)
{
    uint32_t hash = text.len ? (uint32_t)flm_hash(text.data, text.len, pool->seed) : 0;
    if ((*out = find(pool, text, hash)) != FLAME_NONE)
        return FLAME_OK;
    *out = pool->count;
    return append(pool, from, text, hash);
}

void flm_strings_truncate(string_pool *pool, heap *from, string_id first)
{
    if (first >= pool->count)
        return;
    uintptr_t cut = (uintptr_t)pool->entries[first].data;
    while (cut - (uintptr_t)pool->chunk->bytes >= pool->chunk->size)
        drop_chunk(pool, from);
    pool->chunk->used = cut - (uintptr_t)pool->chunk->bytes;
    pool->count = first;
    flm_index_truncate(&pool->index, first);
}
