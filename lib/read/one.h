/* Reading one input: choosing its reader, running it, and checking the result. */
#ifndef FLM_READ_ONE_H
#define FLM_READ_ONE_H

#include "read/listing.h"
#include "read/plan.h"
#include "select/select.h"

/* What there is to tell about an input once it has been read. */
typedef struct read_report {
    const flame_plugin *reader; /* NULL if it was empty */
    warning_log warnings;
    selection_outcome *selected; /* owned; NULL without a selection */
} read_report;

/* Leaves it all zero. */
void flm_report_free(const flame_context *ctx, read_report *report);

/*
 * Reads a source into a new tree. A reader that can add straight to `sum`, which may be NULL,
 * does so instead and leaves `*out` NULL; then a failure spoils `sum`. An empty source leaves
 * `*out` NULL too. `err` is not NULL, and its message names the source.
 */
flame_status flm_read_one(const read_plan *plan, const listed_input *input, flame_tree *sum,
                          flame_tree **out, read_report *report, flame_error *err);

/*
 * Reads one long input on several threads, and gives the tree and warnings that one thread would.
 * If that does not suit the reader or the input, nothing is consumed and `*out` stays NULL.
 */
flame_status flm_read_in_parts(const read_plan *plan, const flame_args *args, flame_input *in,
                               flame_tree **out);

#endif
