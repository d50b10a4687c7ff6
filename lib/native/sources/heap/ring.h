/*
 * The memory that a recording shares with the preloaded library in each of its processes.
 *
 * Writers take turns, and publish a record only when it is whole. The one reader takes no lock and
 * trusts nothing here, as any of those processes can write all of it.
 */
#ifndef FLM_NATIVE_HEAP_RING_H
#define FLM_NATIVE_HEAP_RING_H

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* It holds the ring's inode, a colon and its path. The inode tells if the path's process is gone.
 */
#define HEAP_RING_VARIABLE "FLAME_HEAP_RING"
#define HEAP_RING_NAME "flame-heap-ring"
#define HEAP_LIBRARY_STEM "libflamegraph-heap"

enum {
    HEAP_RING_VERSION = 1,
    HEAP_RING_BYTES = 4 << 20,
    HEAP_LONGEST_BODY = 256 << 10,
    HEAP_PLACES = 256, /* see preload/sampling.h */
    HEAP_NAME_SIZE = 16,
};

/* The longest that a program waits for a reader that does nothing, in nanoseconds. */
#define HEAP_PATIENCE UINT64_C(5000000000)

typedef enum {
    HEAP_START,    /* of a program, or the child of a fork, which begins with no blocks */
    HEAP_MAPPINGS, /* the body is the lines of /proc/self/maps that are code */
    HEAP_ALLOCATE, /* the body is the stack */
    HEAP_FREE,
    HEAP_EXIT, /* the frees of later destructors may follow */
} heap_record_kind;

enum {
    HEAP_HAS_OWN_MALLOC = 1, /* of a start: the program's binary defines it, so we are not called */
    HEAP_WAITS = 2,          /* the thread stands still until this is read, or its patience ends */
};

/* Each is followed by its body, padded to 8 bytes. Both may wrap around the end of the ring. */
typedef struct heap_record {
    uint16_t kind, flags;
    uint32_t body_len;
    int32_t pid, tid;
    uint64_t time;  /* by CLOCK_MONOTONIC */
    uint64_t block; /* a number that no other block of the recording has */
} heap_record;

/* The start of the body of all but mappings and frees. */
typedef struct heap_thread {
    char name[HEAP_NAME_SIZE];
    uint64_t pc, sp, fp; /* of the allocator's caller */
    uint64_t size;
    uint64_t interval; /* the block's chance was its size plus 1 in this */
} heap_thread;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side has its own cache line */
typedef struct heap_ring {
    uint32_t version, longest_interval, stack_bytes;
    _Atomic uint32_t is_closed;

    /* For the writers alone. */
    pthread_mutex_t turn;
    _Atomic uint64_t last_block, early_cost, bytes_at[HEAP_PLACES];
    _Atomic uint32_t is_stalled; /* patience has run out, and nothing has been read since */

    _Atomic uint32_t forks_under_way;
    _Atomic uint64_t lost_bytes, lost_allocations, lost_frees;

    /* Positions count bytes, modulo 2^32. `bell` and `read_to` are futexes. */
    _Alignas(64) _Atomic uint32_t written_to;
    _Atomic uint32_t bell; /* 1 when the reader is wanted; it sleeps only while this is 0 */
    _Alignas(64) _Atomic uint32_t read_to;
    _Atomic uint32_t has_waiters;

    _Alignas(64) char bytes[HEAP_RING_BYTES];
} heap_ring;

static inline uint32_t heap_record_len(uint32_t body_len)
{
    return (uint32_t)sizeof(heap_record) + (body_len + 7) / 8 * 8;
}

/* How many of `len` bytes lie between a position and the end of the ring. */
static inline size_t heap_first_part(uint32_t position, size_t len)
{
    size_t room = HEAP_RING_BYTES - position % HEAP_RING_BYTES;
    return len < room ? len : room;
}

/* What a sampled block stands for. */
static inline double heap_blocks_meant(uint64_t size, uint64_t interval)
{
    return size < interval ? (double)interval / (double)(size + 1) : 1;
}

/* Sleeps while the word has that value, for under a second. */
static inline void heap_sleep_on(_Atomic uint32_t *word, uint32_t value, long nanoseconds)
{
    syscall(SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){0, nanoseconds}, NULL, 0);
}

static inline void heap_wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

#endif
