/*
 * Remembers which frames raw lines of text stood for. Return addresses repeat endlessly, so most
 * lines of a profile are never parsed. Its memory is bounded: when it is full, it starts afresh.
 */
#ifndef FLM_READ_LINE_CACHE_H
#define FLM_READ_LINE_CACHE_H

#include "base/hash.h"
#include "base/memory.h"
#include "base/str.h"

typedef struct cache_key {
    flame_str text; /* one line or several */
    uint32_t hash;
    uint8_t variant; /* tells apart the meanings that one text can have */
} cache_key;

/* The text follows the frames. */
typedef struct cache_entry {
    uint32_t hash;
    uint16_t len;
    uint8_t variant, count;
    flame_frame_id frames[];
} cache_entry;

enum { CACHE_WAYS = 4, PLACE_BITS = 21 };

/* A slot has the low bits of a hash above a place in `words`, or is 0. A text that loses its slot
 * to a newer one is simply parsed again. */
typedef struct cache_bucket {
    uint32_t slots[CACHE_WAYS];
} cache_bucket;

/* Zero-initialise it. */
typedef struct line_cache {
    cache_bucket *buckets;
    unsigned hash_shift; /* leaves the index of a bucket */
    size_t bucket_count, entry_count;
    VECTOR(uint32_t) words; /* the entries, back to back, after an empty one */
} line_cache;

static inline uint64_t flm_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Adds a line to a hash, by the places where addresses, names and offsets stand. Sampling them is
 * safe, since a collision costs only a miss. */
static inline uint64_t flm_hash_line(uint64_t hash, flame_str line)
{
    enum { ADDRESS_END = 17 }; /* in perf's lines */
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    if (UNLIKELY(line.len < ADDRESS_END))
        return flm_hash(line.data, line.len, hash);
    hash = (hash + flm_load_word(line.data + ADDRESS_END - sizeof hash)) * odd;
    hash += flm_load_word(line.data + line.len / 2) * 3 +
            flm_load_word(line.data + line.len - sizeof hash);
    return hash ^ hash >> 32;
}

static inline cache_key flm_cache_key(flame_str text, uint64_t hash_of_lines, uint8_t variant)
{
    uint64_t hash = (hash_of_lines + text.len * 2 + variant) * 0x9E3779B97F4A7C15U;
    return (cache_key){text, (uint32_t)(hash >> 32), variant};
}

static inline cache_key flm_line_key(flame_str line, uint8_t variant)
{
    return flm_cache_key(line, flm_hash_line(0, line), variant);
}

/*
 * A look-up has three steps. Each mostly waits for memory, so a caller takes it for all the texts
 * of a stack before the next. They need a cache that has entries, and last until the next store.
 */

static inline void flm_cache_announce(const line_cache *cache, cache_key key)
{
    __builtin_prefetch(&cache->buckets[key.hash >> cache->hash_shift]);
}

/* The only entry that can be the key's. */
static inline const cache_entry *flm_cache_candidate(const line_cache *cache, cache_key key)
{
    enum { FETCH_WORDS = 16 };
    const cache_bucket *bucket = &cache->buckets[key.hash >> cache->hash_shift];
    size_t place = 0;
    for (size_t way = 0; way < CACHE_WAYS; way++) {
        uint32_t untagged = bucket->slots[way] ^ key.hash << PLACE_BITS;
        place |= untagged >> PLACE_BITS ? 0 : untagged;
    }
    const uint32_t *words = cache->words.items;
    size_t last = flm_min_size(place + 3 + key.text.len / sizeof *words, cache->words.count - 1);
    for (size_t at = place; at < last; at += FETCH_WORDS)
        __builtin_prefetch(&words[at]);
    __builtin_prefetch(&words[last]);
    return (const void *)&words[place];
}

static inline bool flm_cache_matches(const cache_entry *entry, cache_key key)
{
    return entry->len == key.text.len && entry->variant == key.variant && entry->count &&
           memcmp(entry->frames + entry->count, key.text.data, key.text.len) == 0;
}

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, cache_key key,
                             const flame_frame_id *frames, size_t count);

void flm_cache_free(const flame_context *ctx, line_cache *cache);

#endif
