/* A tree's samples and label sets in an order that does not depend on ids, for emitters. */
#ifndef FLM_VIEW_SAMPLES_H
#define FLM_VIEW_SAMPLES_H

#include "tree/samples.h"
#include "view/view.h"

typedef struct sample_listing {
    const flame_tree *tree;
    /* Those with any weight: by time (none first), then row, set number and duration. */
    uint32_t *samples;
    uint32_t count;
    uint32_t *rows; /* per node: its row in the view */
    /* The sets in use, by content. Number 0 is the empty set, whether in use or not,
     * unless the tree has no samples at all. */
    flame_labels_id *sets;
    uint32_t set_count;
    uint32_t *set_numbers; /* per id: the index in `sets` */
} sample_listing;

/* `view` is lossless. Free the listing even if this fails. Without samples it costs nothing. */
flame_status flm_list_samples(const flame_view *view, sample_listing *out);
void flm_sample_listing_free(sample_listing *listing);

/* The order of two samples of one time. `user` is the listing. */
int flm_compare_but_for_time(const void *user, uint32_t a, uint32_t b);

#endif
