/* Sizes in bytes as users write them. */
#ifndef FLM_UNITS_SIZE_H
#define FLM_UNITS_SIZE_H

#include "primitives/macros.h"

/* Parses "4096", "64k", "1.5G", "16MiB" or "2MB". */
bool flm_parse_size(flame_str text, int64_t *out);

#endif
