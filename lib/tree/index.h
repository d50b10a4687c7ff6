/* An open-addressed table from hashes to ids. Its owner keeps the keys. */
#ifndef FLM_TREE_INDEX_H
#define FLM_TREE_INDEX_H

#include "tree/heap.h"

typedef struct index_slot {
    uint32_t hash;
    uint32_t id; /* FLAME_NONE when free */
} index_slot;

typedef struct id_index {
    index_slot *slots;
    uint32_t mask;
    uint32_t count;
} id_index;

flame_status flm_index_init(id_index *index, heap *from);
void flm_index_free(id_index *index, heap *from);

/* Makes room for more entries, which moves the slots. */
flame_status flm_index_reserve_many(id_index *index, heap *from, size_t more);

static inline flame_status flm_index_reserve(id_index *index, heap *from)
{
    return flm_index_reserve_many(index, from, 1);
}

/* Adds an entry for which there is room. */
void flm_index_insert(id_index *index, uint32_t hash, uint32_t id);

/* Removes the entries whose id is `first` or above. */
void flm_index_truncate(id_index *index, uint32_t first);

/* Visits the slots in which a hash may stand. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a name that it declares */
#define FOR_EACH_SLOT(slot, index, hash_)                                                          \
    for (const index_slot *slot = &(index)->slots[(hash_) & (index)->mask];                        \
         slot->id != FLAME_NONE;                                                                   \
         slot = &(index)->slots[(size_t)(slot - (index)->slots + 1) & (index)->mask])
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
