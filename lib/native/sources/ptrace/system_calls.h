/* What a stop does to the system call that a thread is in, and undoing that. */
#ifndef FLM_NATIVE_SYSTEM_CALLS_H
#define FLM_NATIVE_SYSTEM_CALLS_H

#include "primitives/macros.h"

/* The kernel's ERESTARTNOHAND: it makes the call again, or gives EINTR if a handler runs. */
#define RESTART_UNLESS_HANDLED INT64_C(-514)

/* As it returns. */
typedef struct system_call {
    long number;
    uint64_t arguments[6];
    int64_t result;
} system_call;

/* Whether its purpose is to wait, so that a thread in it has most likely not been computing. */
bool flm_is_waiting_call(const system_call *call);

bool flm_was_interrupted(const system_call *call);

/* The result to give it in place of its own. This may finish its work. */
int64_t flm_undisturbed_result(int32_t tid, const system_call *call);

/* For a call that a stop may have cut short, as a long write to a pipe is: one that moves the next
 * of the bytes that are left. False for any other. */
bool flm_rest_of_transfer(int32_t tid, const system_call *call, system_call *rest);

#endif
