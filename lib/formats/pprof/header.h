/* What a pprof profile says about itself: its metrics and metadata. */
#ifndef FLM_PPROF_HEADER_H
#define FLM_PPROF_HEADER_H

#include "formats/pprof/file.h"
#include "tree/tree.h"

/* Where one of a sample's values goes. */
typedef struct value_column {
    uint32_t metric;
    int64_t scale; /* to divide it by */
} value_column;

/* Adds the metrics to a tree that has none, the default first. One column per sample type. */
flame_status flm_pprof_read_metrics(const pprof_file *file, flame_tree *tree,
                                    value_column *columns);

flame_status flm_pprof_read_meta(const pprof_file *file, flame_tree *tree);

#endif
