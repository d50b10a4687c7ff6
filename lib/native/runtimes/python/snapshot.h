/*
 * The parts of another process's memory that one sample has read.
 *
 * Following pointers one system call at a time would stall the program. So what is likely to be
 * needed is asked for first and fetched in one call, and only a wrong guess costs another.
 */
#ifndef FLM_NATIVE_PYTHON_SNAPSHOT_H
#define FLM_NATIVE_PYTHON_SNAPSHOT_H

#include "primitives/id_map.h"
#include "primitives/str.h"

/* It lies within one page. */
typedef struct memory_span {
    uint64_t start, end;
    uint32_t idle_samples; /* since it was last needed */
} memory_span;
typedef VECTOR(memory_span) span_list;

typedef struct memory_piece {
    memory_span span;
    uint64_t used_start, used_end;
    size_t at;     /* in `bytes` */
    uint32_t next; /* of the same page, or FLAME_NONE */
    bool is_there, was_guessed;
} memory_piece;

typedef struct snapshot {
    const flame_context *ctx;
    int32_t pid, tid;
    flame_str stack; /* a copy that the caller has made already */
    uint64_t stack_start;
    VECTOR(memory_piece) pieces;
    size_t fetched; /* the pieces from here on are only wanted */
    id_map by_page;
    byte_buffer bytes;
    flame_status status; /* reads just fail without memory, and this tells why */
} snapshot;

void flm_snapshot_free(snapshot *self);

/* Forgets all that was read. */
void flm_snapshot_begin(snapshot *self, int32_t tid);

void flm_want(snapshot *self, uint64_t address, size_t len);
void flm_want_spans(snapshot *self, const span_list *spans);
void flm_fetch_wanted(snapshot *self);

/* Replaces `out` by what was needed lately, which is the best guess for the next sample. */
void flm_needed_spans(snapshot *self, span_list *out);

/* Bytes that were fetched earlier are not read again. False if some are not there. */
bool flm_peek(snapshot *self, uint64_t address, void *out, size_t len);

/* An unsigned number of up to 8 bytes, or 0. */
static inline uint64_t flm_peek_number(snapshot *self, uint64_t address, size_t len)
{
    uint64_t value = 0;
    return flm_peek(self, address, &value, len) ? value : 0;
}

static inline uint64_t flm_peek_word(snapshot *self, uint64_t address)
{
    return flm_peek_number(self, address, sizeof(uint64_t));
}

#endif
