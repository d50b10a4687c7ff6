/* Reading a list of inputs into one tree. */
#ifndef FLM_READ_MANY_H
#define FLM_READ_MANY_H

#include "read/listing.h"
#include "read/plan.h"

#include <pthread.h>

typedef struct reader_use {
    const flame_plugin *reader;
    size_t inputs;
    const char *first_names[3];
} reader_use;

/* What all the inputs of one public call share. */
typedef struct read_call {
    read_plan plan;
    pthread_mutex_t callbacks; /* held while one of the caller's runs */
    uint64_t bytes_done, bytes_in_all;
    VECTOR(reader_use) readers_used;
    bool is_rereading; /* all has been said of the inputs before */
} read_call;

/* Merges the inputs as they are read, and delivers their warnings in order. `err` is not NULL. */
flame_status flm_read_many(read_call *call, const input_listing *listing, bool as_runs,
                           flame_tree **out, flame_error *err);

/* The same as repeated runs. One that has next to nothing in common with the others is left out,
 * and so is one of which a selection leaves nothing. */
flame_status flm_read_runs(read_call *call, const input_listing *listing, flame_tree **out,
                           flame_error *err);

/* Warns through a source's callback of something that has no place in an input. */
flame_status flm_warn_of(const read_call *call, const flame_source *source,
                         const flame_error *warning, flame_error *err);

#endif
