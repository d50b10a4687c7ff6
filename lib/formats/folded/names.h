/* Turning the names of folded text into frames, which is most of the work of reading it. */
#ifndef FLM_FOLDED_NAMES_H
#define FLM_FOLDED_NAMES_H

#include "tree/batch.h"

/*
 * A cache ahead of the tree's own tables. Each short name and its frame share one line of the
 * processor's cache, and are hashed and compared without a branch on their length.
 * Zero-initialise it and set `tree`.
 */
typedef struct folded_names {
    flame_tree *tree;
    void *memory;
    union padded_name *slots; /* in `memory`, aligned */
    unsigned slot_bits;
} folded_names;

/* Takes up to BATCH_SIZE names, marks included, from text that may be read up to `text_end`. */
flame_status flm_folded_names_intern(folded_names *cache, const flame_str *names, size_t count,
                                     const char *text_end, flame_frame_id *out);

void flm_folded_names_free(folded_names *cache);

#endif
