/* Parsing the value of one option by its type. */
#ifndef FLM_BASE_OPTION_VALUE_H
#define FLM_BASE_OPTION_VALUE_H

#include "base/decimal.h"

#include <libflame/plugin.h>

/* A bool is 0 or 1, a choice its index and a string 0. OPTION says what was expected instead. */
flame_status flm_option_parse(const flame_option *option, const char *text, decimal *out,
                              flame_error *err);

#endif
