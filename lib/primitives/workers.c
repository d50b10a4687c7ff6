#include "primitives/workers.h"

#include "primitives/thread.h"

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

void flm_run_workers(worker_fn work, void *job, size_t count)
{
    worker workers[MAX_WORKERS];
    for (size_t i = 0; i < count; i++)
        workers[i] = (worker){.work = work, .job = job, .number = i};
    for (size_t i = 1; i < count; i++)
        workers[i].started = flm_start_thread(&workers[i].thread, run, &workers[i]);
    for (size_t i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        else
            run(&workers[i]);
    }
}
