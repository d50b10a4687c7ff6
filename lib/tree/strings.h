/* Interned strings. Their bytes never move, and each is followed by a NUL. */
#ifndef FLM_TREE_STRINGS_H
#define FLM_TREE_STRINGS_H

#include "primitives/str.h"
#include "tree/index.h"

/* Equal ids are equal strings. */
typedef uint32_t string_id;
#define EMPTY_STRING 0U
#define LONGEST_STRING INT32_MAX

/* Whatever takes time by a string's length must not do so for each use of a longer one. */
enum { LONG_STRING = 4096 };

typedef struct string_entry {
    const char *data;
    uint32_t len;
    flame_frame_id bare_frame; /* the frame that is this name and nothing else, or FLAME_NONE */
} string_entry;

typedef struct string_pool {
    string_entry *entries;
    uint32_t count, capacity;
    id_index index;
    struct string_chunk *chunk; /* the newest */
    uint64_t seed;
} string_pool;

flame_status flm_strings_init(string_pool *pool, heap *from, uint64_t seed);
void flm_strings_free(string_pool *pool, heap *from);

static inline bool flm_entry_is(const string_entry *entry, flame_str text)
{
    return flm_str_equal((flame_str){entry->data, entry->len}, text);
}

/* Orders two strings of a pool by their bytes, as far as the shorter goes. Long ones that start
 * alike go by a hash instead, which stands behind their NUL. */
static inline int flm_compare_starts(flame_str a, flame_str b)
{
    size_t len = flm_min_size(a.len, b.len);
    if (LIKELY(len <= LONG_STRING))
        return memcmp(a.data, b.data, len);
    int order = memcmp(a.data, b.data, LONG_STRING + 1);
    return order ? order : memcmp(a.data + a.len + 1, b.data + b.len + 1, sizeof(uint64_t));
}

static inline flame_str flm_cut_if_long(flame_str text)
{
    return flm_str_prefix(text, flm_min_size(text.len, LONG_STRING));
}

/* FLAME_NONE if it is not there. */
string_id flm_strings_find(const string_pool *pool, flame_str text);

flame_status flm_strings_intern(string_pool *pool, heap *from, flame_str text, string_id *out);

/* Forgets the strings from `first` on. */
void flm_strings_truncate(string_pool *pool, heap *from, string_id first);

#endif
