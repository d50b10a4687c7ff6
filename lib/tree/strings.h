/* Interned strings. Their bytes never move, and each is followed by a NUL. */
#ifndef FLM_TREE_STRINGS_H
#define FLM_TREE_STRINGS_H

#include "common/str.h"
#include "tree/index.h"

/* Equal ids are equal strings. */
typedef uint32_t string_id;
#define EMPTY_STRING 0U
#define LONGEST_STRING INT32_MAX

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

/* FLAME_NONE if it is not there. */
string_id flm_strings_find(const string_pool *pool, flame_str text);

flame_status flm_strings_intern(string_pool *pool, heap *from, flame_str text, string_id *out);

/* Forgets the strings from `first` on. */
void flm_strings_truncate(string_pool *pool, heap *from, string_id first);

#endif
