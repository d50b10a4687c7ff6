/* The warnings of one input: the first few of each kind, and a count of the rest. */
#ifndef FLM_IO_WARNINGS_H
#define FLM_IO_WARNINGS_H

#include "common/memory.h"

#include <libflame/read.h>

typedef struct kept_warning {
    flame_error text; /* not yet located */
    uint64_t kind;
    uint64_t unlisted; /* later ones of its kind, on the last that is kept */
} kept_warning;

typedef VECTOR(kept_warning) warning_log;

/* Counts one more of a kind. `*text` is where to describe it, or NULL if enough are kept. */
flame_status flm_warnings_add(const flame_context *ctx, warning_log *log, uint64_t kind,
                              flame_error **text);

/* Makes the empty `log` that of a whole input, from those of its parts, which this uses up. Each
 * part began with the same lines, whose warnings are `shared`. */
flame_status flm_warnings_join(const flame_context *ctx, warning_log *log, warning_log *parts,
                               size_t count, const warning_log *shared);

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
