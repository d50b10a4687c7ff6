#include "read/line_cache.h"

enum { FIRST_BUCKET_BITS = 6, MAX_LINES = 128 * 1024, MAX_WORDS = 1 << PLACE_BITS };

static size_t words_for(size_t len, size_t count)
{
    return 1 + count + (len + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

/* Takes the slot of a line with the same low bits of its hash, else a free one, else any. */
static void insert(line_cache *cache, size_t place)
{
    const cached_line *entry = (const void *)&cache->words.items[place];
    flame_str line = {(const char *)(entry->frames + entry->count), entry->len};
    uint32_t hash = flm_cache_hash(line, entry->variant);
    uint32_t *slots = flm_cache_bucket(cache, hash)->slots;
    size_t way = 0;
    while (way < CACHE_WAYS && slots[way] && (slots[way] ^ hash << PLACE_BITS) >= MAX_WORDS)
        way++;
    slots[way < CACHE_WAYS ? way : cache->line_count % CACHE_WAYS] =
        hash << PLACE_BITS | (uint32_t)place;
}

static flame_status grow_buckets(const flame_context *ctx, line_cache *cache)
{
    unsigned shift = cache->buckets ? cache->hash_shift - 1 : 32 - FIRST_BUCKET_BITS;
    size_t count = (size_t)1 << (32 - shift);
    cache_bucket *buckets = flm_alloc_zeroed(ctx, count, sizeof *buckets);
    if (!buckets)
        return FLAME_ERR_MEMORY;
    flm_free(ctx, cache->buckets, cache->bucket_count, sizeof *buckets);
    cache->buckets = buckets;
    cache->bucket_count = count;
    cache->hash_shift = shift;
    for (size_t place = 1; place < cache->words.count;) {
        const cached_line *entry = (const void *)&cache->words.items[place];
        insert(cache, place);
        place += words_for(entry->len, entry->count);
    }
    return FLAME_OK;
}

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, flame_str line,
                             uint8_t variant, const flame_frame_id *frames, size_t count)
{
    if (line.len == 0 || line.len > UINT16_MAX || count == 0 || count > UINT8_MAX)
        return FLAME_OK;
    size_t words = words_for(line.len, count);
    if (cache->line_count == MAX_LINES || cache->words.count + words > MAX_WORDS) {
        memset(cache->buckets, 0, cache->bucket_count * sizeof *cache->buckets);
        cache->line_count = cache->words.count = 0;
    }
    if (cache->words.count == 0)
        TRY(VECTOR_PUSH(ctx, &cache->words, 0));
    if (cache->line_count == cache->bucket_count)
        TRY(grow_buckets(ctx, cache));
    size_t place = cache->words.count;
    TRY(VECTOR_RESERVE(ctx, &cache->words, place + words));

    cached_line *entry = (void *)&cache->words.items[place];
    *entry = (cached_line){.len = (uint16_t)line.len, .variant = variant, .count = (uint8_t)count};
    memcpy(entry->frames, frames, count * sizeof *frames);
    memcpy(entry->frames + count, line.data, line.len);
    cache->words.count += words;
    cache->line_count++;
    insert(cache, place);
    return FLAME_OK;
}

void flm_cache_free(const flame_context *ctx, line_cache *cache)
{
    flm_free(ctx, cache->buckets, cache->bucket_count, sizeof *cache->buckets);
    VECTOR_FREE(ctx, &cache->words);
}
