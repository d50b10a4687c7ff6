/* The internal layout of a table of functions. */
#ifndef FLM_VIEW_TABLE_H
#define FLM_VIEW_TABLE_H

#include "view/view.h"

#include <libflame/table.h>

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
    bool is_idle;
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
    bool sizes_differ; /* the sides are normalized, so their totals are not of the same work */
    size_t count, frame_count;
    table_entry *entries;
    uint32_t *function_of; /* per frame of `tree`: its entry, or FLAME_NONE if it has no weight */
    flame_function whole;
    VECTOR(finding) findings; /* the largest first */
    double least_change;      /* that the runs would likely show of a function with TYPICAL_SHARE */
};

#define TYPICAL_SHARE 0.1

/* Gives verdicts, findings and `base_scale`. `min_change` is a share, from 0 to 1. */
typedef flame_status (*table_test_fn)(flame_table *table, double min_change);

/* Sums up a view that leaves nothing out, and runs `test` on the sums unless it is NULL. */
flame_status flm_table_sum(const flame_view *view, const flame_args *args, table_test_fn test,
                           flame_table **out);

/* The view that a table sums up. */
flame_status flm_table_view(const flame_tree *tree, const flame_args *args, flame_view **out,
                            flame_error *err);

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

#endif
