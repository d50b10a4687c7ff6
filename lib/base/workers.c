#include "base/workers.h"

#include <pthread.h>
#include <signal.h>

/* musl's default of 128 kB is less than the library is tested with. */
enum { WORKER_STACK_BYTES = 1 << 20 };

typedef struct worker {
    worker_fn work;
    void *job;
    size_t number;
    pthread_t thread;
    bool started;
} worker;

static void *run(void *user)
{
    const worker *self = user;
    self->work(self->job, self->number);
    return NULL;
}

static void start_threads(worker *workers, size_t count)
{
    pthread_attr_t attributes;
    if (count < 2 || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (size_t i = 1; i < count; i++)
        workers[i].started = pthread_create(&workers[i].thread, &attributes, run, &workers[i]) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void flm_run_workers(worker_fn work, void *job, size_t count)
{
    worker workers[MAX_WORKERS];
    for (size_t i = 0; i < count; i++)
        workers[i] = (worker){.work = work, .job = job, .number = i};
    start_threads(workers, count);
    for (size_t i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        else
            run(&workers[i]);
    }
}
