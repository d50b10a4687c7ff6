#ifndef FLM_SELECT_INTAKE_H
#define FLM_SELECT_INTAKE_H

#include "select/rules.h"

/*
 * A selection that is applied while a tree is read, so that memory follows the result. It only
 * drops samples that are sure to go, and strips the rest of what the result will not need. The
 * whole selection is then run on the tree, so both ways of selecting are one implementation.
 */
typedef struct intake {
    sample_gate gate;
    selection *rules;
    flame_error *err;
    uint32_t result_keeps;
    flame_labels_id refused; /* stands for every set that fails, or FLAME_NONE */

    /* Relative times need the range of the whole input, which is known only at its end. If it may
     * be read again, the first sample is taken for the start until that proves wrong. */
    bool cuts_time, has_cut, has_split_span;
    bool is_cut_by_reader; /* exactly, before it rounded any time */
    time_range assumed, wanted;
    int64_t stand_in_time; /* for all that lie in range, if the result keeps no times */
    VECTOR(int64_t) clipped;
} intake;

/* Sets an intake on an empty tree. Fill in `rules`, `err`, `result_keeps`, `cuts_time` and
 * `assumed` first. */
flame_status flm_intake_begin(intake *self, flame_tree *tree);
void flm_intake_end(intake *self, flame_tree *tree);

/* The intake that a tree is being read through, or NULL. */
static inline intake *flm_intake_of(const flame_tree *tree)
{
    return (intake *)tree->gate;
}

static inline bool flm_was_cut_on_reading(const flame_tree *tree)
{
    return tree->gate && flm_intake_of(tree)->has_cut;
}

#endif
