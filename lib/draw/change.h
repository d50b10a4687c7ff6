/* How the rows of a diff look: their colours, and the cues that need no colour. */
#ifndef FLM_DRAW_CHANGE_H
#define FLM_DRAW_CHANGE_H

#include "draw/color.h"
#include "view/table.h"

typedef enum {
    CHANGE_NEW,
    CHANGE_GREW,
    CHANGE_NONE,
    CHANGE_SHRANK,
    CHANGE_GONE,
    CHANGE_KIND_COUNT
} change_kind;

enum { CUE_COLUMNS = 2 };

typedef struct change_look {
    rgb fill;
    const char *word; /* such as "grew"; NULL for a trivial change */
    const char *cue;  /* goes before the caption */
} change_look;

/* The change that a row is coloured by, with what is noise left out. */
typedef struct row_change {
    double self, total;
} row_change;

typedef struct view_changes {
    const flame_view *view;
    row_change *rows; /* NULL until they are measured */
    diff_color by;
    bool negate;
} view_changes;

/* `args` has DIFF_COLOR_OPTIONS. `tested` is the table of repeated runs, or NULL. Free the result
 * even if this fails, and before the view. */
flame_status flm_changes_measure(const flame_view *view, const flame_table *tested,
                                 const flame_args *args, view_changes *out);
void flm_changes_free(view_changes *self);

change_look flm_change_look(const view_changes *self, size_t row);

/* For a legend. */
change_look flm_change_sample(const view_changes *self, change_kind kind);

/* As flm_diff_strength(), for a change in a row. */
double flm_change_strength(const flame_view *view, const flame_row *row, double change);

/* Of a row's totals, as they compare. */
double flm_larger_side(const flame_view *view, const flame_row *row);

/* Only the sign of `change` counts. */
change_kind flm_change_kind(const flame_row *row, double change);

#endif
