#include "sources/perf/queue.h"

void flm_queue_release_all(record_queue *queue)
{
    for (size_t i = 0; i < queue->blocks.count; i++)
        flm_free(queue->ctx, queue->blocks.items[i], 1, sizeof(record_block));
    VECTOR_FREE(queue->ctx, &queue->blocks);
    VECTOR_FREE(queue->ctx, &queue->waiting);
    VECTOR_FREE(queue->ctx, &queue->merged);
}

static void release(record_queue *queue, record_block *block)
{
    if (!block || --block->users)
        return;
    block->next_free = queue->free;
    queue->free = block;
    queue->blocks_in_use--;
}

static flame_status acquire(record_queue *queue, record_block **out)
{
    if (!queue->free) {
        TRY(VECTOR_RESERVE(queue->ctx, &queue->blocks, queue->blocks.count + 1));
        if (!(queue->free = flm_alloc(queue->ctx, 1, sizeof(record_block))))
            return FLAME_ERR_MEMORY;
        queue->free->next_free = NULL;
        queue->blocks.items[queue->blocks.count++] = queue->free;
    }
    *out = queue->free;
    queue->free = queue->free->next_free;
    (*out)->users = 1;
    queue->blocks_in_use++;
    return FLAME_OK;
}

flame_status flm_feed_room(record_queue *queue, record_feed *feed, char **room, size_t *capacity)
{
    if (!feed->block || BLOCK_BYTES - feed->filled < UINT16_MAX) {
        record_block *block;
        TRY(acquire(queue, &block));
        feed->filled -= feed->taken;
        if (feed->block)
            memcpy(block->bytes, feed->block->bytes + feed->taken, feed->filled);
        release(queue, feed->block);
        feed->block = block;
        feed->taken = 0;
    }
    *room = feed->block->bytes + feed->filled;
    *capacity = BLOCK_BYTES - feed->filled;
    return FLAME_OK;
}

static void advance(record_feed *feed, size_t len)
{
    feed->taken += len;
    feed->offset += len;
}

flame_status flm_feed_next(record_feed *feed, queued_record *out)
{
    struct perf_event_header header;
    if (UNLIKELY(feed->to_skip)) {
        size_t left = feed->filled - feed->taken;
        size_t skipped = feed->to_skip < left ? (size_t)feed->to_skip : left;
        feed->to_skip -= skipped;
        advance(feed, skipped);
    }
    *out = (queued_record){.offset = feed->offset, .block = feed->block};
    if (feed->filled - feed->taken < sizeof header)
        return FLAME_OK;
    memcpy(&header, feed->block->bytes + feed->taken, sizeof header);
    if (header.size < sizeof header)
        return FLAME_ERR_FORMAT;
    if (header.size <= feed->filled - feed->taken) {
        out->bytes = feed->block->bytes + feed->taken;
        out->size = header.size;
        advance(feed, header.size);
    }
    return FLAME_OK;
}

flame_status flm_queue_add(record_queue *queue, queued_record record)
{
    TRY(VECTOR_PUSH(queue->ctx, &queue->waiting, record));
    if (record.block)
        record.block->users++;
    return FLAME_OK;
}

flame_status flm_feed_copy(record_queue *queue, record_feed *feed, queued_record *record)
{
    char *room;
    TRY(flm_feed_room(queue, feed, &room, &(size_t){0}));
    record->bytes = memcpy(room, record->bytes, record->size);
    record->block = feed->block;
    feed->filled += record->size;
    advance(feed, record->size);
    return FLAME_OK;
}

static size_t end_of_run(const queued_record *records, size_t start, size_t count)
{
    size_t end = flm_min_size(start + 1, count);
    while (end < count && records[end - 1].time <= records[end].time)
        end++;
    return end;
}

static void merge(const queued_record *left, const queued_record *right, const queued_record *end,
                  queued_record *out)
{
    const queued_record *left_end = right;
    while (left < left_end && right < end)
        *out++ = right->time < left->time ? *right++ : *left++;
    out = mempcpy(out, left, (size_t)(left_end - left) * sizeof *out);
    memcpy(out, right, (size_t)(end - right) * sizeof *out);
}

/* Each processor's records are in order already, so a few passes merge them all. */
static flame_status sort_waiting(record_queue *queue)
{
    size_t count = queue->waiting.count;
    while (end_of_run(queue->waiting.items, 0, count) < count) {
        TRY(VECTOR_RESERVE(queue->ctx, &queue->merged, count));
        record_list from = queue->waiting;
        for (size_t start = 0; start < count;) {
            size_t middle = end_of_run(from.items, start, count);
            size_t end = end_of_run(from.items, middle, count);
            merge(from.items + start, from.items + middle, from.items + end,
                  queue->merged.items + start);
            start = end;
        }
        queue->waiting = queue->merged;
        queue->waiting.count = count;
        queue->merged = from;
    }
    return FLAME_OK;
}

static flame_status hand_on(record_queue *queue, uint64_t time, size_t most, record_fn take,
                            void *user)
{
    TRY(sort_waiting(queue));
    queued_record *waiting = queue->waiting.items;
    size_t count = queue->waiting.count;
    size_t done = 0;
    flame_status status = FLAME_OK;
    while (status == FLAME_OK && done < most && waiting[done].time <= time) {
        const queued_record *next = &waiting[done++];
        if (done < count && waiting[done].bytes)
            __builtin_prefetch(waiting[done].bytes);
        queue->failed_at = next->offset;
        const char *bytes = next->bytes;
        if (!bytes)
            status = queue->read_again(queue->file, next->offset, next->size, &bytes);
        if (status == FLAME_OK)
            status = take(user, flm_record_at(bytes));
        release(queue, next->block);
    }
    queue->waiting.count = count - done;
    if (done)
        memmove(waiting, waiting + done, (count - done) * sizeof *waiting);
    return status;
}

flame_status flm_queue_until(record_queue *queue, uint64_t time, record_fn take, void *user)
{
    return hand_on(queue, time, queue->waiting.count, take, user);
}

flame_status flm_queue_halve(record_queue *queue, record_fn take, void *user)
{
    return hand_on(queue, UINT64_MAX, (queue->waiting.count + 1) / 2, take, user);
}
