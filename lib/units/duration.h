/* Lengths of time as users write them. */
#ifndef FLM_UNITS_DURATION_H
#define FLM_UNITS_DURATION_H

#include "primitives/macros.h"

/* Parses "1.5s" or "500us" into nanoseconds. A bare number counts `bare_unit` nanoseconds; where
 * that is 0, only 0 may go without a unit. */
bool flm_parse_duration(flame_str text, int64_t bare_unit, int64_t *out);

/* The value of STEP_OPTION, or 0 if `text` is NULL. */
flame_status flm_parse_step(const char *text, int64_t *out, flame_error *err);

#endif
