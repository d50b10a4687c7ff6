/* The signal handler, which copies what its thread was doing into a slot and does nothing else. */
#ifndef FLM_NATIVE_SIGNAL_HANDLER_H
#define FLM_NATIVE_SIGNAL_HANDLER_H

#include "runtimes/runtime.h"
#include "sources/ptrace/tracee.h"
#include "sources/signal/labels.h"
#include "sources/signal/pool.h"

typedef enum { SLOT_FREE, SLOT_TAKEN, SLOT_FULL } slot_state;

enum { KERNEL_NAME_SIZE = 16 };

typedef struct slot_content {
    int32_t tid;
    uint32_t cpu;
    uint64_t time, cpu_time; /* by CLOCK_MONOTONIC, and the thread's own clock */
    uint64_t periods;        /* that its timer has counted since the last signal */
    long sleeps;             /* of the thread so far */
    char name[KERNEL_NAME_SIZE];
    bool has_frames; /* in the slot's reader */
    packed_labels labels;
    snapshot stack;
} slot_content;

/* Whoever has changed the state to SLOT_TAKEN has the rest; when it is SLOT_FULL, the watcher. */
typedef struct sample_slot {
    _Atomic int state;
    slot_content *content;
    const runtime *runtime; /* whose `reader` this is, or NULL */
    void *reader;
    flame_context *reader_ctx; /* takes from `pool` */
    memory_pool pool;
} sample_slot;

typedef struct signal_handler {
    const flame_context *ctx;
    size_t stack_bytes;
    int signal; /* or 0 */
    _Atomic bool is_stopped;
    label_board labels;
    sample_slot *slots;
    size_t slot_count;
} signal_handler;

/* Set the first two fields. Free it whatever the outcome. */
flame_status flm_handler_init(signal_handler *self);
void flm_handler_free(signal_handler *self);

/* Takes the last real-time signal that has no handler. False if there is none. */
bool flm_handler_install(signal_handler *self);

/* Call it once no timer is left. In the child of a fork, it waits for no other thread. */
void flm_handler_remove(signal_handler *self, bool is_forked);

/* Gives a slot that has none a reader like `model`. */
flame_status flm_slot_learn(sample_slot *slot, const runtime *language, const void *model);

#endif
