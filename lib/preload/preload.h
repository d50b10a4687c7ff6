/*
 * The library that `flame record --heap` preloads. It stands before the program's allocator, and
 * copies the stacks of a few allocations to a ring. All else is done outside the program.
 */
#ifndef FLM_PRELOAD_H
#define FLM_PRELOAD_H

#include "native/sources/heap/ring.h"

#pragma GCC visibility push(hidden)

#define EXPORT __attribute__((visibility("default")))
#define RARELY(condition) __builtin_expect(condition, 0)

/* ---- malloc.c ---- */

/* The allocator that the program would have had. */
typedef struct allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **out, size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    void (*exit_at_once)(int status);
} allocator;
extern allocator heap_next;

/* Stores at `function` the definition that ours hides, or NULL, and returns it too. */
void *heap_find_next(const char *name, void *function);
void heap_find_allocator(void);

/* ---- operators.c ---- */

void heap_find_operators(void);

/* ---- process.c ---- */

typedef struct heap_process {
    heap_ring *ring;
    _Atomic bool is_recorded;
    _Atomic bool runs_python;
    bool has_own_malloc; /* in the program's binary, which comes before ours */
    int32_t pid;         /* 0 until the ring has been looked for */
} heap_process;
extern heap_process heap_self;

/* Whether this thread is in our own code, whose allocations do not count. */
extern _Thread_local bool heap_is_inside;

/* While it is inside, this counts the allocations that came to us. */
extern _Thread_local unsigned heap_inner_calls;

/* Finds the allocator and the ring, unless that is done. */
void heap_start(void);

/* Begins work that the program must not notice. False if none is to be done now. */
typedef struct visit {
    int error, cancel_state;
} visit;
bool heap_enter(visit *out);
void heap_leave(const visit *entered);

void heap_tell_of_exit(void);

/* ---- writer.c ---- */

typedef struct body_part {
    const void *data;
    size_t len;
} body_part;

/* Sets `heap_self.ring`, or returns false. */
bool heap_open_ring(void);

/* Writes a record, with the process's id, and the time if it has none. False if it is lost. */
bool heap_send(heap_record record, body_part first, body_part second);

/* ---- mappings.c ---- */

/* Sends the mappings, if libraries have come or gone. */
void heap_update_mappings(void);

/* A fork must not fall into such an update. */
void heap_hold_mappings(void);
void heap_release_mappings(void);
void heap_reset_mappings(void);

/* ---- stack.c ---- */

/* The part of this thread's stack from `sp` on that may be read, up to `most` bytes. */
body_part heap_readable_stack(const char *sp, size_t most);

/* ---- blocks.c ---- */

/* A bit for each hash of a sampled block's address, so that most frees need one load. */
enum { FILTER_BITS = 1 << 18 };
extern _Atomic uint64_t heap_filter[FILTER_BITS / 64];

/* Blocks that are close together share cache lines of the filter too. */
static inline size_t heap_bit_of(const void *block)
{
    return ((uintptr_t)block >> 4) % FILTER_BITS;
}

static inline bool heap_may_be_sampled(const void *block)
{
    size_t bit = heap_bit_of(block);
    uint64_t word = atomic_load_explicit(&heap_filter[bit / 64], memory_order_relaxed);
    return RARELY(word >> bit % 64 & 1);
}

/* Notes the number of a sampled block that is not in the table. False without memory. */
bool heap_put_block(const void *block, uint64_t number);

/* Takes a block out of the table. Returns its number, or 0 if it was not there. */
uint64_t heap_take_block(const void *block);

/* For the child of a fork: what it inherits is its parent's. */
void heap_forget_blocks(void);

#pragma GCC visibility pop

#endif
