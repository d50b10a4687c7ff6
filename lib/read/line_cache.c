#include "read/line_cache.h"

#include "base/hash.h"

enum {
    FIRST_BUCKETS = 64,
    LINES_PER_BUCKET = 1, /* on average at most, so that few buckets overflow */
    MAX_LINES = 64 * 1024,
    MAX_WORDS = 2 * 1024 * 1024,
};

static uint32_t hash_line(flame_str line, uint8_t variant)
{
    return ((uint32_t)flm_hash(line.data, line.len, 0) + variant) | 0x80000000U;
}

const cached_line *flm_cache_find(const line_cache *cache, flame_str line, uint8_t variant)
{
    if (!cache->buckets)
        return NULL;
    uint32_t hash = hash_line(line, variant);
    const cache_bucket *bucket = &cache->buckets[hash & (cache->bucket_count - 1)];
    for (size_t way = 0; way < CACHE_WAYS; way++) {
        if (bucket->hashes[way] != hash)
            continue;
        const cached_line *entry = (const void *)&cache->words.items[bucket->places[way]];
        if (entry->len == line.len && entry->variant == variant &&
            memcmp(entry->frames + entry->count, line.data, line.len) == 0)
            return entry;
    }
    return NULL;
}

static void insert(line_cache *cache, uint32_t hash, uint32_t place)
{
    cache_bucket *bucket = &cache->buckets[hash & (cache->bucket_count - 1)];
    size_t way = 0;
    while (way < CACHE_WAYS - 1 && bucket->hashes[way])
        way++;
    bucket->hashes[way] = hash;
    bucket->places[way] = place;
}

static flame_status grow_buckets(const flame_context *ctx, line_cache *cache)
{
    cache_bucket *old = cache->buckets;
    size_t old_count = cache->bucket_count;
    size_t count = old ? old_count * 2 : FIRST_BUCKETS;
    cache_bucket *buckets = flm_alloc_zeroed(ctx, count, sizeof *buckets);
    if (!buckets)
        return FLAME_ERR_MEMORY;
    cache->buckets = buckets;
    cache->bucket_count = count;
    for (size_t i = 0; old && i < old_count; i++) {
        for (size_t way = 0; way < CACHE_WAYS && old[i].hashes[way]; way++)
            insert(cache, old[i].hashes[way], old[i].places[way]);
    }
    flm_free(ctx, old, old_count, sizeof *old);
    return FLAME_OK;
}

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, flame_str line,
                             uint8_t variant, const flame_frame_id *frames, size_t count)
{
    if (line.len == 0 || line.len > UINT16_MAX || count == 0 || count > UINT8_MAX)
        return FLAME_OK;
    size_t words = 1 + count + (line.len + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    if (cache->line_count == MAX_LINES || cache->words.count + words > MAX_WORDS) {
        memset(cache->buckets, 0, cache->bucket_count * sizeof *cache->buckets);
        cache->line_count = cache->words.count = 0;
    }
    if (cache->line_count >= cache->bucket_count * LINES_PER_BUCKET)
        TRY(grow_buckets(ctx, cache));
    size_t place = cache->words.count;
    TRY(VECTOR_RESERVE(ctx, &cache->words, place + words));

    cached_line *entry = (void *)&cache->words.items[place];
    *entry = (cached_line){.len = (uint16_t)line.len, .variant = variant, .count = (uint8_t)count};
    memcpy(entry->frames, frames, count * sizeof *frames);
    memcpy(entry->frames + count, line.data, line.len);
    cache->words.count += words;
    cache->line_count++;
    insert(cache, hash_line(line, variant), (uint32_t)place);
    return FLAME_OK;
}

void flm_cache_free(const flame_context *ctx, line_cache *cache)
{
    flm_free(ctx, cache->buckets, cache->bucket_count, sizeof *cache->buckets);
    VECTOR_FREE(ctx, &cache->words);
}
