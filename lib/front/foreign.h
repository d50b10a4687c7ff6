/* Formats that are known but not read here, and what to do with them. */
#ifndef FLM_FRONT_FOREIGN_H
#define FLM_FRONT_FOREIGN_H

#include "common/str.h"

/* Advice for an input that starts with `head`, or NULL. */
const char *flm_format_hint(flame_str head);

#endif
