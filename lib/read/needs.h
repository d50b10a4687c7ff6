/* What to keep of a profile, for the outputs and transforms that "keep-for" names. */
#ifndef FLM_READ_NEEDS_H
#define FLM_READ_NEEDS_H

#include "options/options.h"

/* Options of reading, which hold unless the user has set them. */
typedef struct implied_options {
    const char *words[2 * 5 + 1]; /* pairs, and a NULL */
    size_t count;
} implied_options;

flame_status flm_imply_options(const flame_context *ctx, const flame_args *args, bool makes_diff,
                               implied_options *out, flame_error *err);

#endif
