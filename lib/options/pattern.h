/* Users' regular expressions, on PCRE2, with a bound on backtracking. */
#ifndef FLM_OPTIONS_PATTERN_H
#define FLM_OPTIONS_PATTERN_H

#include "primitives/memory.h"

/* Holds the state of a match, so each thread needs its own. */
typedef struct pattern pattern;

/* `option` names the pattern's origin in messages. Takes its limit from "max-backtrack" in
 * `args`, if PATTERN_OPTIONS are in its tables. UNSUPPORTED in a build without PCRE2. */
flame_status flm_pattern_new(const flame_context *ctx, const flame_args *args, const char *option,
                             const char *source, pattern **out, flame_error *err);
void flm_pattern_free(pattern *compiled);

/* Fails as flm_pattern_new() would. A NULL `source` is no fault. */
flame_status flm_pattern_check(const flame_context *ctx, const flame_args *args, const char *option,
                               const char *source, flame_error *err);

flame_status flm_pattern_matches(pattern *compiled, flame_str text, bool *matches,
                                 flame_error *err);

/* Sets `result` to `text` with every match replaced; $1 and ${name} refer to groups. */
flame_status flm_pattern_replace(pattern *compiled, flame_str text, flame_str replacement,
                                 byte_buffer *result, flame_error *err);

#define PATTERN_OPTIONS                                                                            \
    INT_OPTION("max-backtrack", "10000000", "1..4294967295",                                       \
               "Most steps that a pattern may take on one name")

#endif
