/* What can be told from the name of a function, in any language. */
#ifndef FLM_BASE_FUNCTION_NAMES_H
#define FLM_BASE_FUNCTION_NAMES_H

#include "common/memory.h"
#include "common/str.h"

/* Whether it is what a language calls all functions that have no name, as "<lambda>" is. */
bool flm_is_anonymous(flame_str name);

/* Whether a bracket after `before` opens arguments, unlike in "<module>" or "operator<". */
bool flm_opens_arguments(flame_str before, char open);

/* Sets `out` to the name without template arguments and without V8's mark of a tier. */
flame_status flm_shorten_name(const flame_context *ctx, flame_str name, byte_buffer *out);

#endif
