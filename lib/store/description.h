/*
 * What a series is: its metrics and its labels.
 *
 * A key may have only so many values a day in series. A further one, such as a trace id, is rare:
 * the series has a blank in its place, and each upload's row holds the values for the blanks.
 */
#ifndef FLM_STORE_DESCRIPTION_H
#define FLM_STORE_DESCRIPTION_H

#include "bits.h"

#include <libflame/samples.h>

typedef struct series_metric {
    flame_str name, unit; /* each ends in a NUL */
    uint32_t decimals;
} series_metric;

typedef struct series_label {
    flame_label label;
    bool is_rare;
} series_label;

/* Zero-initialise it. Its strings are borrowed. */
typedef struct description {
    VECTOR(series_metric) metrics;
    VECTOR(series_label) labels;
} description;

void flm_description_free(const flame_context *ctx, description *self);

flame_status flm_description_encode(const description *self, bit_writer *to, flame_str *out);

/* FLAME_ERR_FORMAT if the blob is damaged. Rare labels get the value "[other]". */
flame_status flm_description_decode(const flame_context *ctx, flame_str blob, description *out);

/* Empty if no label is rare. */
flame_status flm_rare_values_encode(const description *self, bit_writer *to, flame_str *out);

/* Gives the rare labels their values. FLAME_ERR_FORMAT if the blob is damaged. */
flame_status flm_rare_values_decode(flame_str blob, description *self);

bool flm_has_rare_label(const description *self);

#endif
