/*
 * The regression check, which tells change from noise by a diff's repeated runs. In order:
 *
 *   owners.c      charges each stack to the innermost function that is the user's
 *   series.c      takes the share of each such function in each run, alone and with its callees
 *   statistics.c  tests these series
 *   findings.c    keeps those that are causes, and sets aside code that only moved
 *
 * docs/comparing.md has the method in words, and the measured rates. A "function" here is the index
 * of an entry of the table.
 */
#ifndef FLM_CHECK_TRIAL_H
#define FLM_CHECK_TRIAL_H

#include "check/check.h"

enum { BEFORE, AFTER, SIDES };

typedef struct trial_run {
    uint32_t column;
    int side;
    double total; /* as stored */
} trial_run;

/* One function across the runs. */
typedef struct series {
    uint32_t function;
    bool with_callees;
    double *shares;     /* per run */
    double mean[SIDES]; /* of those */

    /* On the scale of square roots: */
    double difference, level;  /* between the sides; half the mean of both */
    double slope, slope_doubt; /* against the log of a run's total; its variance, over `noise` */
    double noise, freedom;     /* the variance of one run, and how well that is known */
    double variance;           /* of `difference` */

    /* As shares of the whole before: */
    double change, error, margin; /* with its standard error, and half its 95% interval */
    double p_value;               /* one-sided, in the direction of the change */
    bool is_significant;
} series;

typedef struct trial_function {
    uint32_t series[2];        /* alone and with callees; FLAME_NONE if there is none */
    int64_t weights[2][SIDES]; /* the same, summed over the runs of each side */
    uint64_t visit;            /* the latest stack that has counted it */
    double sums[2];            /* scratch */
} trial_function;

typedef struct trial_node {
    uint32_t owner;     /* the function that its self weight is charged to, or FLAME_NONE */
    uint32_t leaf;      /* the function that really has it, or the last before the kernel */
    flame_node_id user; /* the nearest node of the user's, from this one up; or FLAME_ROOT */
    bool is_in_kernel, is_inside, is_explained;
} trial_node;

typedef struct trial {
    flame_table *table;
    double min_change;
    uint32_t columns[SIDES]; /* the sums of the runs */
    trial_function *functions;
    trial_node *nodes;
    VECTOR(trial_run) runs;
    double run_counts[SIDES];
    double weight_of_sample[SIDES];
    VECTOR(series) series;
    VECTOR(double) shares;
    uint64_t visits;
} trial;

flame_status flm_find_owners(trial *test);
flame_status flm_test_series(trial *test); /* also sets the table's scale and its total's verdict */
flame_status flm_make_findings(trial *test);

/* Goes from a node to the root, through each of the user's functions once. Very deep stacks count
 * by their innermost part, which keeps the cost linear. */
typedef struct user_walk {
    flame_node_id node;
    uint32_t steps, function;
} user_walk;
user_walk flm_walk_from(trial *test, flame_node_id node);
bool flm_walk_on(trial *test, user_walk *walk);

/* Whether a function is part of a system, a runtime or a standard library. `name` is plain. */
function_role flm_role_of(const flame_frame *frame, flame_str name);

/* ---- Student's t distribution, with any real number of degrees of freedom from 1 on ---- */

/* The chance of a value further from zero than `t`, on either side. */
double flm_student_tails(double t, double freedom);

/* The `t` whose tails have the given chance. */
double flm_student_critical(double tails, double freedom);

#endif
