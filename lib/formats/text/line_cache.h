/*
 * Remembers which frames raw lines of text stood for. Return addresses repeat endlessly, so most
 * lines of a profile are never parsed.
 *
 * Each entry holds a line's text right behind its frames, so that a hit touches one place in
 * memory. A table of slots leads from a cheap hash of three words of the line to the entry, and the
 * whole text is then compared, so a collision costs time but is never wrong. What is left of a
 * look-up is waiting for memory, which is why many lines are looked up together, in steps.
 *
 * Its memory is bounded: when it is full, it starts afresh.
 */
#ifndef FLM_TEXT_LINE_CACHE_H
#define FLM_TEXT_LINE_CACHE_H

#include "primitives/memory.h"
#include "primitives/str.h"

typedef struct cache_key {
    flame_str text;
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

/* Prefetching reaches less far than this past an entry's start. The words have room for that. */
enum { MAX_FETCH_BYTES = 256 };

/* Where an entry stands among the words. At 0 is one that matches nothing. */
typedef uint32_t cache_place;

/* Zero-initialise it. */
typedef struct line_cache {
    cache_place *slots;  /* open-addressed, and sparse enough that the first try mostly hits */
    unsigned hash_shift; /* leaves the index of a slot */
    size_t slot_count, entry_count;
    VECTOR(uint32_t) words; /* the entries, back to back */
} line_cache;

static inline uint64_t flm_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

uint32_t flm_hash_whole(flame_str text);

/* Hashes the places where addresses, names and offsets stand. Sampling them is safe, since a
 * collision costs only a miss. */
static inline uint32_t flm_hash_line(flame_str line)
{
    enum { WORD = sizeof(uint64_t), ADDRESS_END = 17 /* in perf's lines */ };
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    if (UNLIKELY(line.len < ADDRESS_END))
        return flm_hash_whole(line);
    uint64_t address = flm_load_word(line.data + ADDRESS_END - WORD);
    uint64_t middle = flm_load_word(line.data + line.len / 2);
    uint64_t end = flm_load_word(line.data + line.len - WORD);
    return (uint32_t)((((address * odd) ^ middle) * odd + end) * odd >> 32);
}

static inline const cache_entry *flm_cache_entry(const line_cache *cache, cache_place place)
{
    return (const void *)&cache->words.items[place];
}

/*
 * Looking up many lines, in a cache that has entries, takes three steps. Each starts loading what
 * the next needs, so take it for all the lines before going on: announce, guess, then compare.
 */

static inline uint32_t flm_cache_announce(const line_cache *cache, flame_str line)
{
    uint32_t slot = flm_hash_line(line) >> cache->hash_shift;
    __builtin_prefetch(&cache->slots[slot]);
    return slot;
}

/* Starts loading both ends of what would be the entry of a text of `len` bytes. */
static inline void flm_cache_fetch(const line_cache *cache, cache_place place, size_t len)
{
    const cache_entry *entry = flm_cache_entry(cache, place);
    __builtin_prefetch(entry);
    __builtin_prefetch((const char *)entry +
                       (sizeof *entry + sizeof(flame_frame_id) - 1 + len) % MAX_FETCH_BYTES);
}

static inline cache_place flm_cache_guess(const line_cache *cache, uint32_t slot, flame_str line)
{
    flm_cache_fetch(cache, cache->slots[slot], line.len);
    return cache->slots[slot];
}

/* Three blocks that overlap cover a line of any usual length, with no branch on that length. */
static inline bool flm_same_bytes(const char *a, const char *b, size_t len)
{
    typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));
    if (UNLIKELY(len < sizeof(block) || len > 3 * sizeof(block)))
        return memcmp(a, b, len) == 0;
    size_t last = len - sizeof(block);
    block differs = (*(const block *)a ^ *(const block *)b) |
                    (*(const block *)(a + last / 2) ^ *(const block *)(b + last / 2)) |
                    (*(const block *)(a + last) ^ *(const block *)(b + last));
    typedef uint64_t half __attribute__((vector_size(16)));
    half folded = (half){differs[0], differs[1]} | (half){differs[2], differs[3]};
    return !(folded[0] | folded[1]);
}

static inline bool flm_cache_matches(const cache_entry *entry, flame_str text, uint8_t variant)
{
    return entry->len == text.len && entry->variant == variant &&
           flm_same_bytes((const char *)(entry->frames + entry->count), text.data, text.len);
}

/* NULL if the key is unknown. The entry lasts until the next store. */
const cache_entry *flm_cache_find(const line_cache *cache, const cache_key *key);

/* The text must not be empty. Places last for as long as `entry_count` grows. */
flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, cache_key key,
                             const flame_frame_id *frames, size_t count);

void flm_cache_free(const flame_context *ctx, line_cache *cache);

#endif
