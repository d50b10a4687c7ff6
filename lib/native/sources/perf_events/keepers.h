/*
 * Holding more descriptors than a process may.
 *
 * An event ends with its descriptor, and a process of 600 threads needs thousands. The limit is on
 * each table of descriptors, so a keeper is a sleeping thread that has a table of its own.
 */
#ifndef FLM_NATIVE_KEEPERS_H
#define FLM_NATIVE_KEEPERS_H

#include "primitives/memory.h"

#include <pthread.h>
#include <semaphore.h>

typedef VECTOR(int) descriptor_list;

/* Zero-initialise it. */
typedef struct keeper_set {
    VECTOR(pthread_t) threads;
    sem_t taken, released;
    descriptor_list *handed; /* during a handover; a keeper that fails sets it to NULL */
} keeper_set;

/* Moves the descriptors to a new keeper, and empties the list. If none can be had, they stay. */
void flm_hand_to_keeper(const flame_context *ctx, keeper_set *self, descriptor_list *descriptors);

/* Has all keepers close theirs. It is safe in a signal handler. */
void flm_release_keepers(keeper_set *self);

/* The set can then be used again. */
void flm_keepers_free(const flame_context *ctx, keeper_set *self);

#endif
