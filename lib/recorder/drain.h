/* Turning a bank's raw stacks into the frames and nodes of a tree. */
#ifndef FLM_RECORDER_DRAIN_H
#define FLM_RECORDER_DRAIN_H

#include "recorder/bank.h"
#include "tree/index.h"

#include <libflame/recorder.h>

/* What the symbolizer said about one address: a run of `frames`. */
typedef struct known_address {
    uint64_t address;
    int32_t role;
    uint32_t first, count;
} known_address;

typedef struct bank_drain {
    flame_tree *tree;
    flame_symbolize_fn symbolize;
    void *user;
    flame_error *err;
    sample_bank *lasting; /* which has the labels */

    heap heap;
    id_index index; /* into `known` */
    VECTOR(known_address) known;
    VECTOR(flame_frame_id) frames;
} bank_drain;

/* `symbolize` may be NULL. Free the drain even after a failure. */
flame_status flm_drain_init(bank_drain *drain, flame_tree *tree, flame_symbolize_fn symbolize,
                            void *user, flame_error *err);
void flm_drain_free(bank_drain *drain);

/* Empties a bank into the tree. After a failure, the bank holds just what did not arrive. */
flame_status flm_drain_bank(bank_drain *drain, sample_bank *bank);

/* Moves the values of the lasting bank into the tree, while adds go on. */
flame_status flm_drain_lasting(bank_drain *drain);

#endif
