/* What is to be read of a store: which series, and how finely. */
#ifndef FLM_STORE_QUERY_H
#define FLM_STORE_QUERY_H

#include "history.h"
#include "metrics.h"

typedef struct chosen_series {
    int64_t id, catalog;
    period day;
    int64_t end, longest; /* of the uploads in its catalog */
    flame_str description;
    bool has_rare_label;
    bool needs_rare_values; /* so its sums are of no use */
} chosen_series;

#define EXACT_TIMES 1
#define NO_STEP INT64_MAX

/* Set the first four fields, and zero the rest. */
typedef struct store_query {
    database *db;
    const flame_args *args;
    flame_input *in;
    flame_tree *into;

    period whole;
    flame_selection selection;
    VECTOR(chosen_series) series; /* those of one catalog stand together */
    metric_union metrics;
    int64_t step; /* to round times to; or EXACT_TIMES, or NO_STEP if the result has none */

    arena descriptions;
    description current;
    VECTOR(flame_label) labels;
} store_query;

/* Also gives `into` its metrics and metadata. */
flame_status flm_query_plan(store_query *self, flame_error *err);
void flm_query_free(store_query *self);

/* Sets `current`. */
flame_status flm_query_describe(store_query *self, flame_str blob);

/* Those of `current`. */
flame_status flm_query_intern_labels(store_query *self, flame_labels_id *out);

/* The coarsest whose sums do not cross a step. */
level flm_level_for(int64_t step);

#endif
