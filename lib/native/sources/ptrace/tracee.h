/*
 * Stopping a thread for a moment, in a way that its program does not notice.
 *
 * A thread is seized for each sample and let go at once. That costs no more than staying attached,
 * leaves signals and job control alone, and does no harm if we are killed.
 */
#ifndef FLM_NATIVE_TRACEE_H
#define FLM_NATIVE_TRACEE_H

#include "process/sleeper.h"

enum { MOST_FRAME_POINTERS = 128, CODE_SEGMENT_OF_32_BITS = 0x23 };

typedef enum { TRACEE_RUNS, TRACEE_STANDS, TRACEE_IS_GONE, TRACEE_HAS_NEW_ID } tracee_state;

typedef struct frame_start {
    uint64_t pc, sp, fp;
    size_t word; /* the size of an address */
} frame_start;

typedef struct snapshot {
    machine_state machine; /* `arch` is NULL where only frame pointers can be followed */
    uint64_t chain[MOST_FRAME_POINTERS];
    size_t depth;
    bool is_in_kernel;
    bool is_in_wait; /* in a system call that is there to wait */
    bool was_woken;  /* from that, by our stop */
    char bytes[MOST_STACK_BYTES];
    char further[4096]; /* scratch, for which a signal handler has no stack to spare */
} snapshot;

/* ptrace(), whose wrapper differs from one C library to the next. */
long flm_trace(long request, int32_t tid, uintptr_t address, uintptr_t data);

/* 0, or the errno with which the system refuses to trace anything. */
int flm_ptrace_refusal(void);

/* Asks a thread to stop. Returns 0 or an errno. The calls below must come from the same thread. */
int flm_interrupt_tracee(int32_t tid);

/* Does not wait. `*signal` is one that the thread was about to get, or 0. A process that has
 * ended is left to be waited for if it is our own child. */
tracee_state flm_check_tracee(int32_t tid, int32_t pid, int *signal);

/* An exec gives its thread the main thread's id, and ends the others without a word. This tells
 * whether we still trace the thread of this id, and if so asks it to stop again. */
bool flm_is_still_traced(int32_t tid);

/* Waits for the traced threads that an exec has ended. Any of our threads may call it. */
void flm_reap_ended_tracees(const flame_context *ctx, int32_t pid);

/* Also undoes what the stop did to a system call. False if the thread is gone. Frame pointers are
 * followed unless the thread `has_one_stack`, unlike Go's, and all of that has been copied. */
bool flm_take_snapshot(int32_t tid, size_t stack_bytes, bool has_one_stack, snapshot *out);

/* These two are async-signal-safe, and work on the calling thread too. */
void flm_copy_stack(int32_t tid, const frame_start *start, size_t stack_bytes, snapshot *out);
void flm_follow_frame_pointers(int32_t tid, const frame_start *start, snapshot *out);

/* False if it was killed meanwhile. It is then still ours, and must be reaped. */
bool flm_release_tracee(int32_t tid, int signal);

#endif
