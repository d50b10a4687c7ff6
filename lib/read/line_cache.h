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

enum { CACHE_WAYS = 4 };

/* The newest lines of those that hash alike. A line that finds no room is simply parsed again. */
typedef struct cache_bucket {
    uint32_t hashes[CACHE_WAYS]; /* 0 when free */
    uint32_t places[CACHE_WAYS]; /* in `words` */
} cache_bucket;

/* Zero-initialise it. */
typedef struct line_cache {
    cache_bucket *buckets;
    size_t bucket_count, line_count;
    VECTOR(uint32_t) words; /* the cached lines, back to back */
} line_cache;

/* NULL if the line is not there. Valid until the next store. */
const cached_line *flm_cache_find(const line_cache *cache, flame_str line, uint8_t variant);

flame_status flm_cache_store(const flame_context *ctx, line_cache *cache, flame_str line,
                             uint8_t variant, const flame_frame_id *frames, size_t count);

void flm_cache_free(const flame_context *ctx, line_cache *cache);

#endif
