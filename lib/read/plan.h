/* What a call to read was asked to do, checked once for all of its inputs. */
#ifndef FLM_READ_PLAN_H
#define FLM_READ_PLAN_H

#include "io/input.h"
#include "read/needs.h"
#include "tree/tree.h"

#define INPUT_KEY "input"

typedef struct read_plan {
    const flame_context *ctx;
    const flame_plugin *reader; /* NULL to detect one for each input */
    flame_args args;            /* with the tables that hold whichever reader is used */
    implied_options implied;    /* `args` points here, also in a copy of the plan */
    input_settings input;
    tree_settings tree;
    size_t max_name, max_tree, threads;
    const char *metric;
    bool by_input, as_runs;
    uint32_t selects; /* the FLAME_KEEP_ bits that a selection depends on; 0 if there is none */
    bool labels_input;
} read_plan;

/* `extra` is one more table of options that the call takes, or NULL. */
flame_status flm_read_plan(read_plan *plan, const flame_context *ctx, const char *format,
                           flame_opts opts, const flame_plugin *extra, flame_error *err);

/* An empty tree under the limits of reading. */
flame_status flm_plan_new_tree(const read_plan *plan, flame_tree **out);

/* Frees a tree that has been read of those limits. */
void flm_lift_read_limits(flame_tree *tree);

/* Puts the cause in `err` if a tree's FLAME_ERR_LIMIT was all that was known. */
void flm_explain_failure(const read_plan *plan, const flame_tree *tree, flame_status status,
                         flame_error *err);

/* Gives a failure that a hook only returned, or only described, its message and its place. */
flame_status flm_locate_failure(const read_plan *plan, flame_input *in, const flame_tree *tree,
                                flame_status status);

#endif
