/* Metadata: keys and values that describe a profile as a whole. */
#ifndef FLM_TREE_META_H
#define FLM_TREE_META_H

#include "tree/tree.h"

/*
 * Folds in the entries of another profile, all or none, by the rules in docs/comparing.md. They are
 * associative and commutative. A budget that has no room for new entries keeps the old ones.
 */
flame_status flm_meta_merge(flame_tree *tree, const flame_tree *other);

/* Records one more format that the tree was read from; empty is none. */
void flm_tree_note_format(flame_tree *tree, const char *format);

void flm_meta_clear(flame_tree *tree);

#endif
