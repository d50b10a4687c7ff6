/* Tables of functions whose changes are told from noise, by a diff's repeated runs. */
#ifndef FLM_CHECK_CHECK_H
#define FLM_CHECK_CHECK_H

#include "view/table.h"

/* The fewest runs a side from which change can be told from noise. */
enum { MIN_TESTED_RUNS = 3 };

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

/* Whether a table of this plain metric, which may be FLAME_NONE, would have verdicts. */
bool flm_can_test_runs(const flame_tree *tree, uint32_t metric);

/* The runs of a plain metric that have any weight, on the side that `flags` names. */
uint32_t flm_count_usable_runs(const flame_tree *tree, uint32_t metric, uint32_t flags);

/* Gives verdicts, findings and `base_scale`. `min_change` is a share, from 0 to 1. */
flame_status flm_table_test_runs(flame_table *table, double min_change);

/* Sets `marks[row]` to whether the row's self weight is part of a significant change. */
void flm_mark_significant_rows(const flame_table *table, const flame_view *view, uint8_t *marks);

#endif
