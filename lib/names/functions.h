/* What can be told from the name of a function, in any language. */
#ifndef FLM_NAMES_FUNCTIONS_H
#define FLM_NAMES_FUNCTIONS_H

#include "primitives/memory.h"
#include "primitives/str.h"

/* The leaf under which a thread that only slept has its time. */
#define IDLE_FRAME_NAME "[idle]"

/* Whether it is what a language calls all functions that have no name, as "<lambda>" is. */
bool flm_is_anonymous(flame_str name);

/* Whether a bracket after `before` opens arguments, unlike in "<module>" or "operator<". */
bool flm_opens_arguments(flame_str before, char open);

/* Whether `rest`, which starts with '<', is the arguments of a template or of a Rust generic. */
bool flm_opens_template(flame_str before, flame_str rest);

/* Sets `out` to the name without template arguments and without V8's mark of a tier. */
flame_status flm_shorten_name(const flame_context *ctx, flame_str name, byte_buffer *out);

/* The part of a name that is a pid, as in "[perf-3619.map]"; empty if none is. In
 * "jitted-3619-7.so" it includes the serial number, which differs between runs too. */
flame_str flm_pid_in(flame_str name);

/* The part of a name that is a path with folders, as in "f (/ci/src/a.py:3)"; empty if none is. */
flame_str flm_path_in(flame_str name);

#endif
