/* Memory for code that runs in a signal handler, which may have interrupted malloc. */
#ifndef FLM_NATIVE_SIGNAL_POOL_H
#define FLM_NATIVE_SIGNAL_POOL_H

#include <stddef.h>

enum { POOL_CLASSES = 12 };

/* It begins as zeros, and is for one user at a time. */
typedef struct memory_pool {
    struct pool_link *chunks, *unused[POOL_CLASSES];
    char *rest;
    size_t rest_bytes;
} memory_pool;

/* A flame_alloc_fn, whose `user` is a pool. */
void *flm_pool_alloc(void *user, void *block, size_t old_size, size_t new_size);

/* Large blocks must have been freed before. */
void flm_pool_free(memory_pool *self);

#endif
