/* The internal layout of a context. */
#ifndef FLM_API_CONTEXT_H
#define FLM_API_CONTEXT_H

#include "primitives/memory.h"

struct registered_plugin;

struct flame_context {
    flame_alloc_fn alloc; /* NULL for malloc */
    void *user;
    struct registered_plugin *plugins; /* newest first */
};

#endif
