/* Starting a thread inside someone else's process. */
#ifndef FLM_PRIMITIVES_THREAD_H
#define FLM_PRIMITIVES_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Signals go to the host's threads, never to this one. False if no thread can be had. */
static inline bool flm_start_thread(pthread_t *thread, void *(*run)(void *), void *user)
{
    /* musl's default of 128 kB is less than the library is tested with. */
    enum { STACK_BYTES = 1 << 20 };
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, &attributes, run, user) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

#endif
