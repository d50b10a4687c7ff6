/* The metrics of an answer: those of all its series, each in the finest unit that any has. */
#ifndef FLM_STORE_METRICS_H
#define FLM_STORE_METRICS_H

#include "description.h"
#include "primitives/arena.h"

typedef struct common_metric {
    flame_metric metric;
    size_t series_count;
} common_metric;

/* Where the values of a series' metric go. */
typedef struct conversion {
    size_t target;
    int64_t factor;
} conversion;

/* Zero-initialise it. */
typedef struct metric_union {
    arena text;
    VECTOR(common_metric) all;
    size_t series_count;
    VECTOR(conversion) conversions; /* for the series last prepared */
} metric_union;

void flm_union_free(const flame_context *ctx, metric_union *self);

flame_status flm_union_include(const flame_context *ctx, metric_union *self,
                               const description *series);

/* Gives `into` the metrics, and tells the user if the one that will be shown leaves series out. */
flame_status flm_union_declare(metric_union *self, const char *chosen, flame_input *in,
                               flame_tree *into);

flame_status flm_union_prepare(const flame_context *ctx, metric_union *self,
                               const description *series);

/* From a value for each of that series' metrics to one for each of all. */
flame_status flm_union_convert(const metric_union *self, const int64_t *values, int64_t *out);

#endif
