/* The internal layout of a table of functions. */
#ifndef FLM_VIEW_TABLE_H
#define FLM_VIEW_TABLE_H

#include "view/view.h"

#include <libflame/table.h>

/* The fewest runs a side from which change can be told from noise. */
enum { MIN_TESTED_RUNS = 3 };

/* How the check takes a function. */
typedef enum {
    ROLE_USER,
    ROLE_LIBRARY, /* its weight is charged to its caller */
    ROLE_GATE     /* so is that of all that it calls: it enters the kernel */
} function_role;

typedef struct table_entry {
    flame_function function;
    flame_frame_id judged_as; /* of a function with the same name but for templates and suffixes */
    function_role role;
} table_entry;

enum { FINDING_PARTS = 3 };

/* A significant change, or one that was put down to moved code. */
typedef struct finding {
    flame_frame_id frame;
    flame_frame_id counterpart;  /* where moved weight was or is; FLAME_NONE if that is not known */
    int64_t weight, base_weight; /* what was tested, as stored */
    struct finding_part {
        flame_frame_id frame; /* a leaf under the function, or FLAME_NONE for no further part */
        double change;
    } parts[FINDING_PARTS];
} finding;

struct flame_table {
    const flame_context *ctx;
    const flame_tree *tree;
    uint32_t metric, baseline; /* columns of `tree`, or FLAME_NONE */
    double base_scale;         /* as a view's; if tested, it makes unchanged code weigh the same */
    bool tested;               /* the functions have verdicts */
    bool absolute;             /* they are about weights, not shares */
    size_t count, frame_count;
    table_entry *entries;
    uint32_t *function_of; /* per frame of `tree`: its entry, or FLAME_NONE if it has no weight */
    flame_function whole;
    VECTOR(finding) findings; /* the largest first */
    double least_change;      /* that the runs would likely show of a function with TYPICAL_SHARE */
};

#define TYPICAL_SHARE 0.1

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

/* The entry that has the verdict on a frame's function, or NULL. */
static inline const flame_function *flm_table_judged(const flame_table *table, flame_frame_id frame)
{
    return flm_table_find(table, frame)
               ? flm_table_find(table, table->entries[table->function_of[frame]].judged_as)
               : NULL;
}

/* A FLAME_VERDICT_ value. It speaks of the function under all its callers. */
static inline uint32_t flm_table_verdict(const flame_table *table, flame_frame_id frame)
{
    const flame_function *function = flm_table_judged(table, frame);
    return function ? function->verdict : FLAME_VERDICT_UNTESTED;
}

static inline bool flm_is_significant(uint32_t verdict)
{
    return verdict == FLAME_VERDICT_GREW || verdict == FLAME_VERDICT_SHRANK;
}

/* ---- Telling change from noise, by a diff's repeated runs ---- */

/* The runs of a plain metric that have any weight, on the side that `flags` names. */
uint32_t flm_count_usable_runs(const flame_tree *tree, uint32_t metric, uint32_t flags);

/* Gives verdicts, findings and `base_scale`. `min_change` is a share, from 0 to 1. */
flame_status flm_table_test_runs(flame_table *table, double min_change);

/* Sets `marks[row]` to whether the row's self weight is part of a significant change. */
void flm_mark_significant_rows(const flame_table *table, const flame_view *view, uint8_t *marks);

#endif
