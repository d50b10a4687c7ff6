/* Linux numbers the clocks of a thread by its id. */
#ifndef FLM_NATIVE_SIGNAL_CLOCKS_H
#define FLM_NATIVE_SIGNAL_CLOCKS_H

#include "clock.h"

#include <pthread.h>
#include <stdbool.h>

enum { CLOCKS_PER_THREAD = 8 };

typedef enum {
    BY_TICKS = 4,    /* a tick for each one at which the thread was running */
    BY_SCHEDULER = 6 /* exact */
} thread_clock_kind;

static inline clockid_t flm_clock_of(int32_t tid, thread_clock_kind kind)
{
    return (-tid - 1) * CLOCKS_PER_THREAD + (int)kind;
}

/* Unlike gettid(), it makes no system call. */
static inline int32_t flm_own_tid(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return -((clock - BY_SCHEDULER) / CLOCKS_PER_THREAD) - 1;
}

/* False if this process has no such thread. */
static inline bool flm_thread_cpu(int32_t tid, uint64_t *nanoseconds)
{
    struct timespec used;
    if (clock_gettime(flm_clock_of(tid, BY_SCHEDULER), &used) != 0)
        return false;
    *nanoseconds = (uint64_t)used.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)used.tv_nsec;
    return true;
}

#endif
