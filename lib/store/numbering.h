/* Giving stacks their numbers in a catalog. The catalogs last used stay in memory between adds. */
#ifndef FLM_STORE_NUMBERING_H
#define FLM_STORE_NUMBERING_H

#include "catalog.h"

typedef struct numbering {
    catalog catalog;
    /* Trees as hash tables. The frames of `strings` have only names. Both number as the catalog. */
    flame_tree *strings, *stacks;
    bool was_of_no_use; /* nearly all stacks of the last add were new */
    uint64_t last_use;
    struct numbering *older;
} numbering;

/* The most recently used comes first. */
typedef struct numbering_cache {
    numbering *newest;
    uint64_t uses;
} numbering_cache;

/* Brings a catalog up to date. It lasts until the next call. */
flame_status flm_numbering_open(database *db, numbering_cache *cache, int64_t id, numbering **out);

/* Call this when a transaction has failed, as the catalogs then have more than the file. */
void flm_numbering_forget(const flame_context *ctx, numbering_cache *cache);

/* Frees the catalog that was opened last. */
void flm_numbering_close(const flame_context *ctx, numbering_cache *cache);

/* These find or add. */
flame_status flm_number_frame(const flame_context *ctx, numbering *self, const flame_frame *frame,
                              uint32_t *out);
flame_status flm_number_node(const flame_context *ctx, numbering *self, catalog_node node,
                             uint32_t *out);

#endif
