#include "formats/text/line_cache.h"

#include "primitives/hash.h"

enum {
    FIRST_SLOT_BITS = 8,
    SLOTS_PER_ENTRY = 3, /* at least */
    MAX_TRIES = 8,       /* beyond them a text loses its slot, and is simply parsed again */
    MAX_ENTRIES = 64 * 1024,
    SPARE_WORDS = MAX_FETCH_BYTES / sizeof(uint32_t),
    MAX_WORDS = 2 * 1024 * 1024 - SPARE_WORDS,
};

uint32_t flm_hash_whole(flame_str text)
{
    return (uint32_t)flm_hash(text.data, text.len, 0);
}

static size_t words_for(size_t len, size_t count)
{
    return count + (sizeof(cache_entry) + len + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

static cache_place *slot_for(const line_cache *cache, uint32_t hash, size_t tries)
{
    return &cache->slots[((hash >> cache->hash_shift) + tries) & (cache->slot_count - 1)];
}

const cache_entry *flm_cache_find(const line_cache *cache, const cache_key *key)
{
    for (size_t tries = 0; cache->entry_count && tries < MAX_TRIES; tries++) {
        cache_place place = *slot_for(cache, key->hash, tries);
        if (!place)
            break;
        flm_cache_fetch(cache, place, key->text.len);
        const cache_entry *entry = flm_cache_entry(cache, place);
        if (entry->hash == key->hash && flm_cache_matches(entry, key->text, key->variant))
            return entry;
    }
    return NULL;
}

static void insert(line_cache *cache, size_t place)
{
    uint32_t hash = flm_cache_entry(cache, (cache_place)place)->hash;
    size_t tries = 0;
    while (tries < MAX_TRIES - 1 && *slot_for(cache, hash, tries))
        tries++;
    *slot_for(cache, hash, tries) = (cache_place)place;
}

static flame_status grow_slots(const flame_context *ctx, line_cache *cache)
{
    unsigned shift = cache->slots ? cache->hash_shift - 1 : 32 - FIRST_SLOT_BITS;
    size_t count = (size_t)1 << (32 - shift);
    cache_place *slots = flm_alloc_zeroed(ctx, count, sizeof *slots);
    if (!slots)
        return FLAME_ERR_MEMORY;
    flm_free(ctx, cache->slots, cache->slot_count, sizeof *slots);
    cache->slots = slots;
    cache->slot_count = count;
    cache->hash_shift = shift;
    for (size_t place = words_for(0, 0); place < cache->words.count;) {
        const cache_entry *entry = flm_cache_entry(cache, (cache_place)place);
        insert(cache, place);
        place += words_for(entry->len, entry->count);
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
        memset(cache->slots, 0, cache->slot_count * sizeof *cache->slots);
        cache->entry_count = cache->words.count = 0;
    }
    size_t place = flm_max_size(cache->words.count, words_for(0, 0));
    TRY(VECTOR_RESERVE(ctx, &cache->words, place + words + SPARE_WORDS));
    if (cache->entry_count * SLOTS_PER_ENTRY >= cache->slot_count)
        TRY(grow_slots(ctx, cache));

    memset(cache->words.items, 0, sizeof(cache_entry));
    cache_entry *entry = (void *)&cache->words.items[place];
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
    flm_free(ctx, cache->slots, cache->slot_count, sizeof *cache->slots);
    VECTOR_FREE(ctx, &cache->words);
}
