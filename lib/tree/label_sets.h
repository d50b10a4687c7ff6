/* Between the files that intern sets of labels. */
#ifndef FLM_TREE_LABEL_SETS_H
#define FLM_TREE_LABEL_SETS_H

#include "tree/samples.h"

/* One set on its way in. */
typedef struct new_set {
    flame_tree *tree;
    const flame_label *labels;
    size_t count;
    uint32_t *order;      /* of `labels`, by key */
    stored_label *stored; /* in that order */
    bool *is_folded;      /* in that order: the value is to be "[other]" */
} new_set;

/* Without `may_add`, a set that is not there yet is FLAME_ERR_LIMIT. */
flame_status flm_store_set(new_set *set, bool may_add, flame_labels_id *out);

/* Stores as much of a set as the budget allows. */
flame_status flm_store_set_within_budget(new_set *set, flame_labels_id *out);

#endif
