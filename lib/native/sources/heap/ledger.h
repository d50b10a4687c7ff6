/*
 * The ledger of sampled blocks, from which the heap's metrics come.
 *
 * "allocated", "allocations" and "growth" are added as things happen. "live" and "peak" are known
 * only later, and are added with the time of each block's allocation, so that a range of time shows
 * what it allocated and left.
 */
#ifndef FLM_NATIVE_HEAP_LEDGER_H
#define FLM_NATIVE_HEAP_LEDGER_H

#include "assemble/assembler.h"

enum { HEAP_PEAK, HEAP_LIVE, HEAP_ALLOCATED, HEAP_ALLOCATIONS, HEAP_GROWTH, HEAP_METRICS };

typedef struct block_origin {
    size_t first_frame, depth; /* in `frames` */
    flame_labels_id labels;
} block_origin;

/* A "turn" counts the ledger's allocations, from 1. */
typedef struct heap_block {
    uint64_t number, turn, time;
    int64_t bytes;   /* that it stands for */
    double variance; /* of that estimate; 0 if it is exact */
    uint32_t origin;
} heap_block;

/* Those of one process. Zero-initialise it. */
typedef struct block_set {
    VECTOR(heap_block) live;
    id_map by_number;
    int64_t bytes;
    double variance;
    bool has_exited;
    uint64_t last_turn; /* before it exited */
} block_set;

/* Set `to`, and zero the rest. It serves one tree. */
typedef struct heap_ledger {
    assembler *to;
    uint32_t metrics[HEAP_METRICS];
    VECTOR(block_origin) origins;
    frame_list frames;
    id_map origins_by_hash;

    uint64_t turn, peak_turn;
    int64_t allocated, held, peak;
    double variance;  /* of `held` */
    double sure_peak; /* the most that it has been for certain */
    size_t block_count;
    VECTOR(heap_block) gone_since_peak; /* and live at it */
} heap_ledger;

void flm_ledger_free(heap_ledger *self);
void flm_block_set_free(const flame_context *ctx, block_set *set);

/* Call it at the start of each drain. */
flame_status flm_ledger_add_metrics(heap_ledger *self);

/* Notes a block whose stack is in `to->frames`, and which stands for `count` of them. It needs its
 * number, time, bytes and variance. FLAME_ERR_LIMIT if the ledger is full. */
flame_status flm_ledger_allocate(heap_ledger *self, block_set *set, heap_block block, int64_t count,
                                 flame_labels_id labels);

/* A block that is not known is passed over. */
flame_status flm_ledger_release(heap_ledger *self, block_set *set, uint64_t number, uint64_t time);

/* A process's blocks take no more memory. Without a time, "growth" keeps them. */
flame_status flm_ledger_exit(heap_ledger *self, block_set *set, uint64_t time);

/* Empties the set of a process that has exited. An exec leaks nothing. */
flame_status flm_ledger_close(heap_ledger *self, block_set *set, bool has_leaked);

/* Adds allocations that had no sample, as "[lost]". */
flame_status flm_ledger_add_lost(heap_ledger *self, int64_t bytes, int64_t count);

/* Adds "peak", once every set is closed. */
flame_status flm_ledger_finish(heap_ledger *self);

#endif
