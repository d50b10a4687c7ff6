/* Formats that are known but not read here, and what to do with them. */
#ifndef FLM_READ_HINTS_H
#define FLM_READ_HINTS_H

#include "base/str.h"

/* Advice for an input that starts with `head`, or NULL. */
const char *flm_format_hint(flame_str head);

#endif
