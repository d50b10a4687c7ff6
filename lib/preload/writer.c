/* Writing to the ring. A writer waits for a slow reader, but not for one that stands still. */
#include "native/clock.h"
#include "preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The reader also looks by itself, so it is called only when this much waits for it. */
enum { BYTES_WORTH_A_CALL = HEAP_RING_BYTES / 8 };
enum { CHECK_READER_EVERY = 50 * NANOSECONDS_PER_MILLISECOND };

static char ring_path[64];
static uint64_t ring_inode;

/* The path leads through the reader's process. One that has changed its user may not look. */
static bool is_reader_gone(void)
{
    struct stat info;
    if (stat(ring_path, &info) != 0)
        return errno == ENOENT;
    return info.st_ino != ring_inode || info.st_size != sizeof(heap_ring);
}

bool heap_open_ring(void)
{
    const char *value = secure_getenv(HEAP_RING_VARIABLE);
    char *path = NULL;
    if (value)
        ring_inode = strtoull(value, &path, 10);
    if (!path || *path != ':' || strlen(path) > sizeof ring_path)
        return false;
    snprintf(ring_path, sizeof ring_path, "%s", path + 1);
    int file = is_reader_gone() ? -1 : open(ring_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return false;
    heap_ring *ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (ring == MAP_FAILED)
        return false;
    heap_self.ring = ring;
    return ring->version == HEAP_RING_VERSION;
}

static void call_reader(heap_ring *ring)
{
    if (!atomic_exchange(&ring->bell, 1))
        heap_wake_all(&ring->bell);
}

/* Waits until the reader has come to a position. False if it does not. */
static bool wait_for_reader(heap_ring *ring, uint32_t position)
{
    uint32_t seen = ring->read_to;
    if ((int32_t)(seen - position) >= 0)
        return true;
    uint64_t moved_at = flm_nanoseconds(CLOCK_MONOTONIC);
    while (!ring->is_closed && !ring->is_stalled) {
        ring->has_waiters = true;
        call_reader(ring);
        heap_sleep_on(&ring->read_to, seen, CHECK_READER_EVERY);
        uint32_t read_to = ring->read_to;
        if ((int32_t)(read_to - position) >= 0)
            return true;
        uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
        if (read_to != seen)
            moved_at = now;
        else if (is_reader_gone())
            ring->is_closed = true;
        else if (now - moved_at > HEAP_PATIENCE)
            ring->is_stalled = true;
        seen = read_to;
    }
    return false;
}

/* A writer that was killed has published nothing half done. One that is stopped stalls the rest. */
static bool take_turn(heap_ring *ring)
{
    int code = pthread_mutex_trylock(&ring->turn);
    while (code == EBUSY && !ring->is_stalled) {
        uint32_t written_to = ring->written_to;
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec += (time_t)(HEAP_PATIENCE / NANOSECONDS_PER_SECOND);
        code = pthread_mutex_timedlock(&ring->turn, &limit);
        if (code != ETIMEDOUT)
            break;
        code = EBUSY;
        if (ring->written_to == written_to)
            ring->is_stalled = true;
    }
    if (code == EOWNERDEAD)
        code = pthread_mutex_consistent(&ring->turn);
    return code == 0;
}

static uint32_t put(heap_ring *ring, uint32_t position, body_part part)
{
    size_t first = heap_first_part(position, part.len);
    if (!part.len)
        return position;
    memcpy(ring->bytes + position % HEAP_RING_BYTES, part.data, first);
    memcpy(ring->bytes, (const char *)part.data + first, part.len - first);
    return position + (uint32_t)part.len;
}

bool heap_send(heap_record record, body_part first, body_part second)
{
    heap_ring *ring = heap_self.ring;
    record.body_len = (uint32_t)(first.len + second.len);
    record.pid = heap_self.pid;
    if (!record.time)
        record.time = flm_nanoseconds(CLOCK_MONOTONIC);
    if (!take_turn(ring))
        return false;
    uint32_t start = ring->written_to;
    uint32_t end = start + heap_record_len(record.body_len);
    bool has_room = wait_for_reader(ring, end - HEAP_RING_BYTES);
    if (ring->is_stalled)
        record.flags &= (uint16_t)~HEAP_WAITS;
    if (has_room) {
        uint32_t at = put(ring, start, (body_part){&record, sizeof record});
        at = put(ring, at, first);
        put(ring, at, second);
        atomic_store_explicit(&ring->written_to, end, memory_order_release);
    }
    pthread_mutex_unlock(&ring->turn);
    if (has_room && (record.flags & HEAP_WAITS))
        wait_for_reader(ring, end);
    else if (record.kind == HEAP_MAPPINGS || end - ring->read_to >= BYTES_WORTH_A_CALL)
        call_reader(ring);
    return has_room;
}
