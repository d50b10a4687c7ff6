/* The internal layout of a table of functions. */
#ifndef FLM_VIEW_TABLE_H
#define FLM_VIEW_TABLE_H

#include "view/view.h"

#include <libflame/table.h>

/* The fewest runs a side from which change can be told from noise. */
enum { MIN_TESTED_RUNS = 3 };

typedef struct table_entry {
    flame_function function;
    double base_share; /* in a tested table, the share that `change` starts from */
} table_entry;

struct flame_table {
    const flame_context *ctx;
    const flame_tree *tree;
    uint32_t metric, baseline; /* columns of `tree`, or FLAME_NONE */
    double base_scale;         /* as a view's */
    bool tested;               /* the functions have verdicts */
    bool absolute;             /* they are about weights, not shares */
    size_t count, frame_count;
    table_entry *entries;
    uint32_t *function_of; /* per frame of `tree`: its entry, or FLAME_NONE if it has no weight */
};

extern const flame_plugin flm_table_options;

/* The options of the test, for the table of an emitter that shows verdicts. */
#define RUN_TEST_OPTIONS                                                                           \
    BOOL_OPTION("absolute", "Test repeated runs by weight, not by share of the whole"),            \
        REAL_OPTION("min-change", "0.5", "0..100",                                                 \
                    "Least change that is significant, in percent of the whole")

/* As flame_table_new(). Reads "metric", "normalize" and RUN_TEST_OPTIONS, which `args` must have
 * in its tables. Release with flame_table_free(). */
flame_status flm_table_new(const flame_tree *tree, const flame_args *args, flame_table **out,
                           flame_error *err);

/* As flm_table_new(), from a view that leaves nothing out. The table does not borrow it. */
flame_status flm_table_from_view(const flame_view *view, const flame_args *args, flame_table **out);

/* The view that flm_table_new() sums up. */
flame_status flm_table_view(const flame_tree *tree, const flame_args *args, flame_view **out,
                            flame_error *err);

/* Whether a table of this plain metric, which may be FLAME_NONE, would have verdicts. */
bool flm_can_test_runs(const flame_tree *tree, uint32_t metric);

/* The entry of any frame of the tree. NULL for FLAME_NONE and for a function without weight. */
static inline const flame_function *flm_table_find(const flame_table *table, flame_frame_id frame)
{
    if (frame == FLAME_NONE || table->function_of[frame] == FLAME_NONE)
        return NULL;
    return &table->entries[table->function_of[frame]].function;
}

/* A FLAME_VERDICT_ value. It speaks of the function's self weight, summed over all its callers. */
static inline uint32_t flm_table_verdict(const flame_table *table, flame_frame_id frame)
{
    const flame_function *function = flm_table_find(table, frame);
    return function ? function->verdict : FLAME_VERDICT_UNTESTED;
}

static inline bool flm_is_significant(uint32_t verdict)
{
    return verdict == FLAME_VERDICT_GREW || verdict == FLAME_VERDICT_SHRANK;
}

/* ---- Telling change from noise, by a diff's repeated runs ---- */

/* The runs of a plain metric that have any weight, on the side that `flags` names. */
uint32_t flm_count_usable_runs(const flame_tree *tree, uint32_t metric, uint32_t flags);

/* Sets each function's change, interval and verdict. `min_change` is a share, from 0 to 1. */
flame_status flm_table_test_runs(flame_table *table, double min_change);

/* ---- Student's t distribution, with any real number of degrees of freedom from 1 on ---- */

/* The chance of a value further from zero than `t`, on either side. */
double flm_student_tails(double t, double freedom);

/* The `t` whose tails have the given chance. */
double flm_student_critical(double tails, double freedom);

#endif
