/* Metadata: keys and values that describe a profile as a whole. */
#ifndef FLM_TREE_META_H
#define FLM_TREE_META_H

#include "quantities/decimal.h"
#include "tree/tree.h"

/* docs/labels.md says what these mean. */
#define START_KEY "start-ns"
#define LENGTH_KEY "duration-ns"
#define FIRST_SAMPLE_KEY "samples-from-ns"
#define LAST_SAMPLE_KEY "samples-to-ns"
#define TIME_STEP_KEY "time-step-ns"
#define SPREAD_KEY "time-spread"

/* False if the key is absent, or its value no integer. */
bool flm_meta_integer(const flame_tree *tree, const char *key, int64_t *value);

/* As flame_tree_set_meta(). A budget that has no room for the entry goes without it. */
flame_status flm_meta_note(flame_tree *tree, const char *key, const char *value);

/* Set `tree` and zero the rest. */
typedef struct meta_walk {
    const flame_tree *tree;
    tree_meta entry;
    uint32_t index;
    number_text step;
} meta_walk;

/* Takes the next entry that a stored profile must have: the tree's own, and the step to which its
 * budget has rounded times, since rounding cannot take memory to note that. */
bool flm_meta_to_store(meta_walk *walk);

/*
 * Folds in the entries of another profile, all or none, by the rules in docs/comparing.md. They are
 * associative and commutative. A budget that has no room for new entries keeps the old ones.
 */
flame_status flm_meta_merge(flame_tree *tree, const flame_tree *other);

/* Records one more format that the tree was read from; empty is none. */
void flm_tree_note_format(flame_tree *tree, const char *format);

void flm_meta_clear(flame_tree *tree);

#endif
