/* Numbers as people like to read them. */
#ifndef FLM_DRAW_HUMAN_H
#define FLM_DRAW_HUMAN_H

#include "quantities/decimal.h"
#include "tree/tree.h"

#include <libflame/table.h>

/* A stored weight as "1.24 s", "380 MiB" or, in a unit that is neither time nor bytes, "12,345". */
number_text flm_human_weight(const tree_metric *metric, double stored);

/* Whether flm_human_weight() names the unit. */
bool flm_human_names_unit(const tree_metric *metric);

/* A share, where 1 is the whole, as a percentage followed by `suffix`. */
number_text flm_human_share(double share, uint32_t places, const char *suffix);

/* With "+" in front, if the number is above zero. */
number_text flm_human_signed(number_text number);

/* How a weight changed: "+20%", "-3.5%", "x12", "new" or "gone"; empty if it did not. */
number_text flm_human_growth(double before, double after);

/* The same for what was tested of a function. One that only lost or gained that is not gone or new.
 */
number_text flm_human_finding(const flame_function *function, double before, double after);

/* The totals of a diff: "1.20 s before, 1.32 s after (+10%), means of 5 and 5 runs". */
typedef struct sides_text {
    char text[200];
} sides_text;
sides_text flm_human_sides(const flame_tree *tree, uint32_t metric);

/* Joins two short texts. */
number_text flm_human_join(const char *first, const char *second);

#endif
