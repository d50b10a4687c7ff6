/* The internal layout of a context. */
#ifndef FLM_BASE_CONTEXT_H
#define FLM_BASE_CONTEXT_H

#include "common/memory.h"

struct registered_plugin;

struct flame_context {
    flame_alloc_fn alloc; /* NULL for malloc */
    void *user;
    struct registered_plugin *plugins; /* newest first */
};

#endif
