/* What a command line asks for: the formats, and the options of each stage, all checked. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "outputs.h"

typedef struct step {
    const flame_plugin *transform;
    words options;
} step;

typedef struct plan {
    const arguments *args;
    const char *reader; /* NULL to detect */
    output_list outputs;
    store_output store;
    bool checks; /* --check */
    words read_options, check_options;
    step *steps;
    size_t step_count;
} plan;

/* Borrows `args`. Free `out` whatever the outcome. */
exit_status plan_make(const flame_context *ctx, const arguments *args, console *con, plan *out);
void plan_free(plan *self);

#endif
