/* Dealing the records of one input out to several streams. */
#ifndef FLM_FRONT_SPLITTER_H
#define FLM_FRONT_SPLITTER_H

#include "io/input.h"

#include <pthread.h>
#include <stdatomic.h>

/* The offset just after the last whole record in `text`, which starts at a line; or 0. */
typedef size_t (*boundary_fn)(flame_str text);

/* Consecutive bytes that went to one share. */
typedef struct dealt_block {
    size_t share;
    uint64_t lines;
} dealt_block;

typedef struct splitter {
    flame_input *in;
    boundary_fn boundary;
    flame_str head; /* the first records, with which every share begins */
    uint64_t head_lines;
    atomic_bool stopped; /* set it to end every share at its next record */

    pthread_mutex_t lock; /* over the input and the rest of these */
    byte_buffer carried;  /* the start of a record that the last block cut */
    VECTOR(dealt_block) blocks;
} splitter;

/* Takes `head_len` peeked bytes off the input, which nobody else may read from here on. */
void flm_splitter_init(splitter *self, flame_input *in, boundary_fn boundary, size_t head_len);
void flm_splitter_free(splitter *self);

/* A stream of the head and then of whichever records come next when it is read. Failures of the
 * input stay with the input, and just end the stream. Read and close it on one thread, through
 * an input that counts its lines and is `*reader` by the first read. */
flame_status flm_splitter_share(splitter *self, size_t share, flame_input *const *reader,
                                byte_stream **out);

/* Once all shares are closed: the line of the input that is line `line` of a share. */
uint64_t flm_splitter_line(const splitter *self, size_t share, uint64_t line);

#endif
