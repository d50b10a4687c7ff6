/* A tree as the store sees it: samples that all have a time of the clock, in the order of rows. */
#ifndef FLM_STORE_UPLOAD_H
#define FLM_STORE_UPLOAD_H

#include "description.h"
#include "history.h"

typedef struct upload_sample {
    int64_t time, duration;
    flame_node_id node;
    flame_labels_id labels;
} upload_sample;

typedef struct upload {
    const flame_tree *tree;
    description description; /* the plain metrics; the labels are for the caller's use */
    VECTOR(upload_sample) samples;
    VECTOR(int64_t) values;          /* of each sample, one for each metric */
    VECTOR(uint32_t) order;          /* of the samples with any weight: by day, labels and time */
    VECTOR(int64_t) parents, frames; /* of each node */
} upload;

/* Free it even if this fails. */
flame_status flm_upload_make(const flame_context *ctx, const flame_tree *tree, int64_t now,
                             upload *out, flame_error *err);
void flm_upload_free(const flame_context *ctx, upload *self);

static inline const upload_sample *flm_upload_sample(const upload *self, size_t position)
{
    return &self->samples.items[self->order.items[position]];
}

/* Whether two samples belong in one row: they start in one second, or are the same long span. */
bool flm_share_a_row(const upload_sample *a, const upload_sample *b);

#endif
