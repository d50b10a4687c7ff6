#include "read/line_cache.h"

enum { FIRST_BUCKET_BITS = 6, MAX_ENTRIES = 64 * 1024, MAX_WORDS = 1 << PLACE_BITS };

static size_t words_for(size_t len, size_t count)
{
    return count + (sizeof(cache_entry) + len + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

static cache_entry *entry_at(const line_cache *cache, size_t place)
{
    return (void *)&cache->words.items[place];
}

/* Takes the slot with the same low bits of a hash, else a free one, else any. */
static void insert(line_cache *cache, size_t place)
{
    uint32_t hash = entry_at(cache, place)->hash;
    uint32_t *slots = cache->buckets[hash >> cache->hash_shift].slots;
    size_t way = 0;
    while (way < CACHE_WAYS && slots[way] && (slots[way] ^ hash << PLACE_BITS) >= MAX_WORDS)
        way++;
    slots[way < CACHE_WAYS ? way : cache->entry_count % CACHE_WAYS] =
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
    for (size_t place = words_for(0, 0); place < cache->words.count;) {
        insert(cache, place);
        place += words_for(entry_at(cache, place)->len, entry_at(cache, place)->count);
    }
    return FLAME_OK;
}

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, cache_key key,
                             const flame_frame_id *frames, size_t count)
{
    if (key.text.len > UINT16_MAX || count > UINT8_MAX)
        return FLAME_OK;
    size_t words = words_for(key.text.len, count);
    if (cache->entry_count == MAX_ENTRIES || cache->words.count + words > MAX_WORDS) {
        memset(cache->buckets, 0, cache->bucket_count * sizeof *cache->buckets);
        cache->entry_count = cache->words.count = 0;
    }
    size_t place = flm_max_size(cache->words.count, words_for(0, 0));
    TRY(VECTOR_RESERVE(ctx, &cache->words, place + words));
    if (cache->entry_count == cache->bucket_count)
        TRY(grow_buckets(ctx, cache));

    *entry_at(cache, 0) = (cache_entry){0};
    cache_entry *entry = entry_at(cache, place);
    *entry = (cache_entry){key.hash, (uint16_t)key.text.len, key.variant, (uint8_t)count};
    memcpy(entry->frames, frames, count * sizeof *frames);
    memcpy(entry->frames + count, key.text.data, key.text.len);
    cache->words.count = place + words;
    cache->entry_count++;
    insert(cache, place);
    return FLAME_OK;
}

void flm_cache_free(const flame_context *ctx, line_cache *cache)
{
    flm_free(ctx, cache->buckets, cache->bucket_count, sizeof *cache->buckets);
    VECTOR_FREE(ctx, &cache->words);
}
