/*
 * Finishing a long write that a stop has cut short.
 *
 * Many programs do not ask again, as Python does not under -u. So the thread stays ours, and is set
 * back to make a call for the rest. Once that returns, it gets its registers back, with the sum.
 */
#ifndef FLM_NATIVE_TRANSFER_H
#define FLM_NATIVE_TRANSFER_H

#include "sources/ptrace/system_calls.h"

typedef struct cut_transfer {
    bool is_open;     /* the thread has our registers */
    bool is_inside;   /* the call for the rest */
    bool is_over;     /* that call has failed, or met the end */
    system_call call; /* the program's, with the bytes so far as its result */
    uint64_t returns_to;
} cut_transfer;

/* Sets a thread that stands going on the rest of its call. False if it should just be released. */
bool flm_resume_transfer(int32_t tid, cut_transfer *self, int signal);

/* For each stop while it is open. True if the thread now stands as if its own call had returned;
 * `*signal` is then one that it was about to get, or 0. */
bool flm_pause_transfer(int32_t tid, cut_transfer *self, int *signal);

#endif
