/* Finding the thread states that belong to a thread of the system. */
#ifndef FLM_NATIVE_PYTHON_STATES_H
#define FLM_NATIVE_PYTHON_STATES_H

#include "frames.h"

enum { MOST_STATES = 4 }; /* a thread has one for each interpreter that it is in */

typedef struct python_thread {
    int32_t tid; /* as its own process knows it */
    uint64_t states[MOST_STATES];
    size_t state_count;
    bool has_had_several;
    uint64_t searched_stamp; /* of the lists of states, when they were last searched for it */
    uint64_t tries;          /* with that stamp */
    span_list needed;        /* by its last samples */
    byte_buffer name;
    uint64_t named_at;
} python_thread;

typedef struct state_finder {
    uint64_t runtime;     /* the address of _PyRuntime */
    uint32_t pthread_tid; /* where the C library keeps a thread's id */
    bool is_in_namespace;
    VECTOR(python_thread) threads;
    id_map by_inner_tid, by_outer_tid;
} state_finder;

void flm_states_free(const flame_context *ctx, state_finder *self);

/* Finds or adds a thread, by the id that we see. */
flame_status flm_python_thread(state_finder *self, python_heap *heap, int32_t tid, uint32_t *index);

bool flm_state_belongs_to(const state_finder *self, python_heap *heap, uint64_t state, int32_t tid);

/* Brings a thread's states up to date. Threads may move, but keep their indices. */
flame_status flm_find_states(state_finder *self, python_heap *heap, uint32_t index);

#endif
