/* Selecting, grouping and relabelling the samples of a tree. */
#ifndef FLM_SELECT_SELECT_H
#define FLM_SELECT_SELECT_H

#include "select/intake.h"

/* What there is to tell of a selection. Each is absent while its status is FLAME_OK. */
typedef struct selection_outcome {
    flame_error missing_key; /* no sample has a key that was asked for */
    flame_error nothing; /* why the result is empty: FLAME_ERR_MISMATCH if a time was asked for */
    /* How much weight lacks the label or time that was asked for, and why times are not exact. */
    flame_error unanswered;
} selection_outcome;

/*
 * Fills `into`, which has the metrics of `tree` and no frames. If `tree` was read through an
 * intake, that is still set on it.
 */
flame_status flm_select(const flame_tree *tree, selection *rules, flame_tree *into,
                        selection_outcome *outcome, flame_error *err);

/* The range that relative times refer to, with what an intake has dropped. */
time_range flm_whole_time(const flame_tree *tree);

/* The stretch of time that a selection asks for. */
time_range flm_asked_time(const flame_tree *tree, const selection *rules);

/* For a caller that has one tree: fails if the selection cannot be answered, and else leaves any
 * warnings with `into`. */
flame_status flm_select_or_fail(const flame_tree *tree, selection *rules, flame_tree *into,
                                flame_error *err);

/* ---- Between the files that make a selection ---- */

/* The weight in the default metric that a selection met, by what it lacked. */
typedef struct selection_tally {
    bool took_any, has_split_span;
    double without_time, without_label;
    const label_test *lacked; /* the first test whose key some weight lacked */
} selection_tally;

void flm_describe_selection(const flame_tree *tree, const selection *rules,
                            const selection_tally *tally, selection_outcome *out);

#endif
