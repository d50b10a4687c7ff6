/*
 * The kernel's buffers of records, one for each processor.
 *
 * A ring holds a quarter of a second at best, and reading a binary's symbols can take much longer.
 * So a helper thread, if one is allowed, copies the rings out as they fill. It then tells the
 * caller that a drain is due.
 */
#ifndef FLM_NATIVE_RINGS_H
#define FLM_NATIVE_RINGS_H

#include "process/compilers.h"
#include "sources/perf/queue.h"
#include "sources/source.h"

#include <pthread.h>

/* Records of our own, each of which belongs to the time of the record before it. */
enum { RECORD_RING_FULL = 1 << 16, RECORD_SOURCE_FILE };

typedef struct source_file_record {
    int32_t pid;
    char path[SOURCE_FILE_SIZE];
} source_file_record;

typedef struct ring {
    struct perf_event_mmap_page *page; /* NULL until an event has this processor */
    size_t bytes;                      /* of data, which follows the page */
    int descriptor;
    int cpu;
} ring;

typedef struct ring_set {
    const flame_context *ctx;
    struct module_set *modules; /* which hears early of unlinked files */
    VECTOR(ring) by_cpu;
    process_listener listener;
    size_t stack_bytes; /* that each sample has room for */
    int poller;         /* of the rings */
    int due;            /* what the caller polls: the poller, or an eventfd of the helper's */

    pthread_t helper;
    pthread_mutex_t lock; /* of the rings' tails, and of these two */
    byte_buffer copied;
    size_t taken;
} ring_set;

static inline ring_set flm_no_rings(const flame_context *ctx)
{
    return (ring_set){.ctx = ctx, .poller = -1, .due = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* Makes a place for each processor's ring. FLAME_ERR_IO leaves its cause in errno. */
flame_status flm_rings_prepare(ring_set *self);
void flm_rings_free(ring_set *self);

/* A ring that is mapped owns its descriptor. */
bool flm_ring_map(ring_set *self, ring *target, int descriptor, size_t bytes);
void flm_rings_unmap(ring_set *self);

/* Call it once all rings are mapped. If no thread can be had, the set works without. */
void flm_rings_start_helper(ring_set *self);

/* Hands on the records so far, each ring's in order. After a failure the rest is kept. */
flame_status flm_rings_empty(ring_set *self, record_fn take, void *user);

#endif
