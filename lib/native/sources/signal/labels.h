/* Each thread's current labels, where its signal handler and the watcher can read them. */
#ifndef FLM_NATIVE_SIGNAL_LABELS_H
#define FLM_NATIVE_SIGNAL_LABELS_H

#include "primitives/memory.h"
#include "primitives/packed_labels.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct label_board {
    const flame_context *ctx;
    pthread_key_t key; /* unlike a thread-local variable, it is never allocated in a handler */
    bool has_key;
    _Atomic(struct thread_labels *) first;
} label_board;

/* Free it whatever the outcome. */
flame_status flm_board_init(label_board *self, const flame_context *ctx);
void flm_board_free(label_board *self);

/* These two are for the calling thread. The second is async-signal-safe. */
flame_status flm_board_set(label_board *self, const flame_label *labels, size_t count);
void flm_board_read_own(const label_board *self, packed_labels *out);

/* The copy is whole only if the thread has not run meanwhile. */
void flm_board_read(const label_board *self, int32_t tid, packed_labels *out);

/* Lets new threads have the room of those that have ended. */
void flm_board_sweep(label_board *self, bool (*is_alive)(void *user, int32_t tid), void *user);

#endif
