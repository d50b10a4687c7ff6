/*
 * Putting records in the order of time.
 *
 * Each processor has a buffer of its own, so a sample may come before the record that maps its
 * code. Bytes are read into blocks and stay there; only small entries that point to them are
 * sorted. A block is used again once its last record has been handed on.
 *
 * A record with a copy of the stack is better left in its file, and read again at its turn. To keep
 * megabytes of them takes them out of the processor's caches, which costs more than a second copy.
 */
#ifndef FLM_NATIVE_QUEUE_H
#define FLM_NATIVE_QUEUE_H

#include "sources/perf/records.h"

enum { BLOCK_BYTES = 256 * 1024 };

typedef struct record_block {
    struct record_block *next_free;
    size_t users;
    char bytes[BLOCK_BYTES];
} record_block;

/* One stream of records, which may end anywhere in one. Zero-initialise it. */
typedef struct record_feed {
    record_block *block;
    size_t filled, taken;
    uint64_t offset;  /* of `taken` in the stream */
    uint64_t to_skip; /* bytes that follow a record without being one */
} record_feed;

typedef struct queued_record {
    uint64_t time, offset;
    const char *bytes; /* NULL in the queue for one that was left in its file */
    record_block *block;
    uint16_t size;
} queued_record;

typedef VECTOR(queued_record) record_list;

typedef struct record_queue {
    const flame_context *ctx;
    record_list waiting, merged;
    VECTOR(record_block *) blocks;
    record_block *free;
    size_t blocks_in_use;
    /* For records that were left in their file. The bytes last until the next call. */
    flame_status (*read_again)(void *file, uint64_t offset, uint16_t size, const char **bytes);
    void *file;
    uint64_t failed_at; /* the offset of the record that could not be handed on */
} record_queue;

void flm_queue_release_all(record_queue *queue);

/* Room for at least one whole record. Add what is put there to `filled`. */
flame_status flm_feed_room(record_queue *queue, record_feed *feed, char **room, size_t *capacity);

/* Takes the next whole record; its `bytes` are NULL if there is none. FLAME_ERR_FORMAT if its size
 * cannot be. */
flame_status flm_feed_next(record_feed *feed, queued_record *out);

/* Moves a record into a feed that holds only such copies. */
flame_status flm_feed_copy(record_queue *queue, record_feed *feed, queued_record *record);

flame_status flm_queue_add(record_queue *queue, queued_record record);

/* Hands on, in order, the records up to a time; or the older half. */
typedef flame_status (*record_fn)(void *user, perf_record record);
flame_status flm_queue_until(record_queue *queue, uint64_t time, record_fn take, void *user);
flame_status flm_queue_halve(record_queue *queue, record_fn take, void *user);

#endif
