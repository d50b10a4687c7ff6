/* Messages with a format, for the optional libraries: the public API takes only finished text. */
#ifndef FLM_PLUGIN_MESSAGES_H
#define FLM_PLUGIN_MESSAGES_H

#include "primitives/macros.h"

#include <libflame/plugin.h>

/* As flame_input_fail(), flame_input_warn() and flame_input_remark(). */
PRINTF_LIKE(3, 4)
flame_status flm_failf(flame_input *in, flame_status status, const char *format, ...);
PRINTF_LIKE(2, 3)
flame_status flm_warnf(flame_input *in, const char *format, ...);

PRINTF_LIKE(2, 3)
flame_status flm_remarkf(flame_input *in, const char *format, ...);

/* As flame_error_set(). */
PRINTF_LIKE(3, 4)
flame_status flm_errorf(flame_error *err, flame_status status, const char *format, ...);

#endif
