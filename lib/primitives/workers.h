/* Running one function on several threads. */
#ifndef FLM_PRIMITIVES_WORKERS_H
#define FLM_PRIMITIVES_WORKERS_H

#include "primitives/macros.h"

/* Each reading thread holds a tree of its own, so more would cost more memory than they gain. */
enum { MAX_WORKERS = 8 };

typedef void (*worker_fn)(void *job, size_t worker);

/*
 * Calls `work` with each number below `count`, side by side, and waits for all. Number 0 runs on
 * this thread, and so do those for which no thread can be had. Signals go to the host's threads.
 */
void flm_run_workers(worker_fn work, void *job, size_t count);

#endif
