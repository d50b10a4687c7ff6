/* The latest sets of labels, of which each new one overwrites the oldest. */
#ifndef FLM_RECORDER_LABEL_RING_H
#define FLM_RECORDER_LABEL_RING_H

#include "primitives/packed_labels.h"

#include <stdatomic.h>
#include <stdbool.h>

/* This bit is set in the ring's ids, and in no bank's. */
#define RECENT_LABELS (UINT32_C(1) << 31)

typedef struct label_ring {
    _Atomic uint64_t *words;
    uint32_t mask;
    _Atomic uint32_t next;
} label_ring;

/* The size of the largest ring that takes at most `wanted`. */
size_t flm_label_ring_bytes(size_t wanted);
void flm_label_ring_init(label_ring *ring, void *zeros, size_t bytes);

/* These two may run side by side and interrupt each other. A set that is larger than the ring gets
 * FLAME_NO_LABELS. */
uint32_t flm_label_ring_put(label_ring *ring, const packed_labels *labels);

/* False if the set has been overwritten. */
bool flm_label_ring_get(const label_ring *ring, uint32_t id, packed_labels *out);

#endif
