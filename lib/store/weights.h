/* The weights of stacks: as a list, as a blob, and as a running sum. */
#ifndef FLM_STORE_WEIGHTS_H
#define FLM_STORE_WEIGHTS_H

#include "bits.h"

enum { MOST_METRICS = 1024 };

/* No catalog has more, which bounds what a file can make us allocate. */
enum { MOST_NODES = 1 << 26 };

/* Zero-initialise it. */
typedef struct weight_list {
    size_t metric_count;
    VECTOR(uint32_t) nodes; /* of a catalog, ascending */
    VECTOR(int64_t) values; /* `metric_count` for each node */
} weight_list;

void flm_weights_free(const flame_context *ctx, weight_list *list);

/* Adds to the last node, or appends a greater one. */
flame_status flm_weights_append(const flame_context *ctx, weight_list *list, uint32_t node,
                                const int64_t *values);

void flm_weights_encode(const weight_list *list, bit_writer *to);

/* FLAME_ERR_FORMAT if the blob is damaged. */
flame_status flm_weights_decode(const flame_context *ctx, bit_reader from, weight_list *out);

/* A sum of lists, with a cell for every node and metric. Zero-initialise it. */
typedef struct tally {
    size_t metric_count, list_count;
    VECTOR(int64_t) cells;
    VECTOR(uint64_t) used; /* a bit for each node */
} tally;

/* FLAME_ERR_FORMAT if its metrics are not those of the lists before; FLAME_ERR_OVERFLOW. */
flame_status flm_tally_add(const flame_context *ctx, tally *sum, const weight_list *list);

/* Moves the sum into `out`, and leaves the tally empty. */
flame_status flm_tally_take(const flame_context *ctx, tally *sum, weight_list *out);

/* It is then empty, and can be used again. */
void flm_tally_free(const flame_context *ctx, tally *sum);

#endif
