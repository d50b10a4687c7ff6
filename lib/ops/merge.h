/* Merging from within. */
#ifndef FLM_OPS_MERGE_H
#define FLM_OPS_MERGE_H

#include "tree/tree.h"

typedef enum {
    MERGE_SUM,
    MERGE_RUN,     /* add, and also keep `src` apart as the next run */
    MERGE_BASELINE /* `src` becomes the before side of the metrics that it shares with `dst` */
} merge_mode;

/* All zero is the default. */
typedef struct merge_request {
    merge_mode mode;
    const char *metric; /* merge only this metric of `src` */
    const char *under;  /* a root frame to put `src` below */
} merge_request;

extern const flame_plugin flm_merge_options;

/* As flame_tree_merge(). */
flame_status flm_tree_merge(flame_tree *dst, const flame_tree *src, merge_request request,
                            flame_error *err);

#endif
