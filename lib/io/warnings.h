/* The warnings of one input: the first few of each kind, and a count of the rest. */
#ifndef FLM_IO_WARNINGS_H
#define FLM_IO_WARNINGS_H

#include "primitives/memory.h"

#include <libflame/read.h>

typedef struct kept_warning {
    flame_error text; /* not yet located */
    uint64_t kind;
    uint64_t unlisted; /* later ones of its kind, on the last that is kept */
    bool is_notice;    /* it tells of no fault in the input */
} kept_warning;

typedef VECTOR(kept_warning) warning_log;

/* Counts one more of a kind. `*text` is where to describe it, or NULL if enough are kept. */
flame_status flm_warnings_add(const flame_context *ctx, warning_log *log, uint64_t kind,
                              flame_error **text);

/* Adds the warnings of a later part of the same input. */
flame_status flm_warnings_append(const flame_context *ctx, warning_log *log,
                                 const warning_log *later, uint64_t lines_before);

/* The first warning that is no mere notice, or NULL. */
const flame_error *flm_warnings_first_fault(const warning_log *log);

/* What has been told of the inputs so far, so that a thousand like them do not say it again. */
typedef struct warning_tally {
    VECTOR(uint64_t) kinds;
    size_t told;
    uint64_t withheld; /* for the caller to sum up at the end */
} warning_tally;

/* Tells the source's callback, if it has one. */
flame_status flm_warnings_deliver(const flame_context *ctx, const warning_log *log,
                                  const flame_source *source, warning_tally *tally);

#endif
