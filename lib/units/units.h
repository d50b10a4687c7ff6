/* Units of metrics, and which convert to which. */
#ifndef FLM_UNITS_UNITS_H
#define FLM_UNITS_UNITS_H

#include "primitives/macros.h"

typedef enum { DIMENSION_OTHER, DIMENSION_TIME, DIMENSION_BYTES } unit_dimension;

typedef struct unit_info {
    const char *name; /* the usual spelling, such as "microseconds" for "us" */
    unit_dimension dimension;
    int64_t factor; /* nanoseconds or bytes in one; 1 for any other unit */
} unit_info;

unit_info flm_unit(const char *spelling);

/* The coarsest unit in which both are whole numbers, or NULL if they do not convert. */
const char *flm_unit_common(const char *a, const char *b);

#endif
