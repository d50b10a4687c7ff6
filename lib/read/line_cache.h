/*
 * Remembers which frames a raw line of text stood for. Return addresses repeat endlessly, so most
 * lines of a profile are never parsed. Its memory is bounded: when it is full, it starts afresh.
 */
#ifndef FLM_READ_LINE_CACHE_H
#define FLM_READ_LINE_CACHE_H

#include "base/memory.h"
#include "base/str.h"

/* The line's bytes follow its frames. */
typedef struct cached_line {
    uint16_t len;
    uint8_t variant; /* tells apart the meanings that one line can have */
    uint8_t count;
    flame_frame_id frames[];
} cached_line;

enum { CACHE_WAYS = 4, PLACE_BITS = 21 };

/* Lines that hash alike. A slot has the low bits of a hash above a place in `words`, or is 0. A
 * line that loses its slot to a newer one is simply parsed again. */
typedef struct cache_bucket {
    uint32_t slots[CACHE_WAYS];
} cache_bucket;

/* Zero-initialise it. */
typedef struct line_cache {
    cache_bucket *buckets;
    unsigned hash_shift; /* leaves the index of a bucket */
    size_t bucket_count, line_count;
    VECTOR(uint32_t) words; /* the cached lines, back to back, after one of no bytes */
} line_cache;

/*
 * A look-up has three steps: hash, candidate and match. A caller takes each for many lines at once,
 * so as not to wait for memory. They need a cache that holds a line, and last until the next store.
 * They avoid branching on a line's length or slot, which no processor could predict.
 */

typedef uint32_t lanes __attribute__((vector_size(sizeof(cache_bucket))));

static inline lanes flm_load_lanes(const void *bytes)
{
    lanes loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

static inline uint32_t flm_any_lane(lanes bits)
{
    uint64_t halves[2];
    memcpy(halves, &bits, sizeof bits);
    uint64_t folded = halves[0] | halves[1];
    return (uint32_t)(folded | folded >> 32);
}

static inline uint64_t flm_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Samples the places where addresses, names and offsets stand. A collision costs only a miss. */
static inline uint32_t flm_cache_hash(flame_str line, uint8_t variant)
{
    enum { ADDRESS_END = 17 }; /* in perf's lines */
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = line.len * 2 + variant;
    if (LIKELY(line.len >= ADDRESS_END)) {
        hash = (hash + flm_load_word(line.data + ADDRESS_END - sizeof hash)) * odd;
        hash = (hash + flm_load_word(line.data + line.len / 2)) * odd;
        hash += flm_load_word(line.data + line.len - sizeof hash);
    } else {
        for (size_t at = 0; at < line.len; at++)
            hash = hash * odd + (unsigned char)line.data[at];
    }
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

static inline cache_bucket *flm_cache_bucket(const line_cache *cache, uint32_t hash)
{
    return &cache->buckets[hash >> cache->hash_shift];
}

/* The only entry that can be the line with this hash. */
static inline const cached_line *flm_cache_candidate(const line_cache *cache, uint32_t hash)
{
    lanes places = flm_load_lanes(flm_cache_bucket(cache, hash)) ^ hash << PLACE_BITS;
    uint32_t place = flm_any_lane(places & (lanes)(places >> PLACE_BITS == 0));
    return (const void *)&cache->words.items[place];
}

static inline lanes flm_lanes_differ(const char *a, const char *b, size_t at)
{
    return (flm_load_lanes(a + at) ^ flm_load_lanes(b + at)) |
           (flm_load_lanes(a + at + sizeof(lanes)) ^ flm_load_lanes(b + at + sizeof(lanes)));
}

static inline bool flm_cache_matches(const cached_line *entry, flame_str line, uint8_t variant)
{
    enum { STRETCH = 2 * sizeof(lanes) };
    const char *bytes = (const char *)(entry->frames + entry->count);
    if (entry->len != line.len || entry->variant != variant)
        return false;
    if (UNLIKELY(line.len < STRETCH || line.len > 3 * STRETCH))
        return memcmp(bytes, line.data, line.len) == 0;
    size_t last = line.len - STRETCH;
    return !flm_any_lane(flm_lanes_differ(bytes, line.data, 0) |
                         flm_lanes_differ(bytes, line.data, last / 2) |
                         flm_lanes_differ(bytes, line.data, last));
}

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, flame_str line,
                             uint8_t variant, const flame_frame_id *frames, size_t count);

void flm_cache_free(const flame_context *ctx, line_cache *cache);

#endif
