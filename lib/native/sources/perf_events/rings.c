#include "sources/perf_events/rings.h"

#include "primitives/thread.h"
#include "process/compilers.h"
#include "process/procfs.h"
#include "sources/perf/translator.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

/* Past this the helper leaves the rings alone, and the kernel counts what it loses. */
enum { MOST_COPIED_BYTES = 128 << 20 };
enum { A_RING_FILLS, THE_SET_CLOSES };

flame_status flm_rings_prepare(ring_set *self)
{
    if ((self->due = self->poller = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return FLAME_ERR_IO;
    char text[4096];
    flame_str online = flm_read_small_file("/sys/devices/system/cpu/online", text, sizeof text);
    if (!online.len) /* without /sys, ids that the machine lacks are refused one by one */
        online = STR("0-255");
    for (flame_str range; flm_str_split(&online, ',', &range);) {
        char *rest;
        long first = strtol(range.data, &rest, 10);
        long last = *rest == '-' ? strtol(rest + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last; cpu++)
            TRY(VECTOR_PUSH(self->ctx, &self->by_cpu, (ring){.cpu = (int)cpu}));
    }
    return FLAME_OK;
}

void flm_rings_free(ring_set *self)
{
    if (self->due != self->poller) {
        /* An eventfd can always be written to, so this wakes the helper. */
        epoll_ctl(self->poller, EPOLL_CTL_MOD, self->due,
                  &(struct epoll_event){EPOLLOUT, {.u32 = THE_SET_CLOSES}});
        pthread_join(self->helper, NULL);
        close(self->due);
    }
    flm_rings_unmap(self);
    if (self->poller >= 0)
        close(self->poller);
    VECTOR_FREE(self->ctx, &self->by_cpu);
    self->by_cpu.count = 0;
    VECTOR_FREE(self->ctx, &self->copied);
}

bool flm_ring_map(ring_set *self, ring *target, int descriptor, size_t bytes)
{
    void *page = mmap(NULL, (size_t)getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                      descriptor, 0);
    if (page == MAP_FAILED)
        return false;
    *target = (ring){page, bytes, descriptor, target->cpu};
    /* By edge, as the descriptor stays ready for good once its thread has ended. */
    epoll_ctl(self->poller, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = A_RING_FILLS}});
    return true;
}

void flm_rings_unmap(ring_set *self)
{
    for (size_t i = 0; i < self->by_cpu.count; i++) {
        ring *each = &self->by_cpu.items[i];
        if (!each->page)
            continue;
        munmap(each->page, (size_t)getpagesize() + each->bytes);
        close(each->descriptor);
        each->page = NULL;
    }
}

static void copy_out(const ring *from, uint64_t position, void *to, size_t len)
{
    const char *data = (const char *)from->page + from->page->data_offset;
    size_t start = (size_t)(position % from->bytes), first = flm_min_size(len, from->bytes - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, len - first);
}

/* A sample ends with room for a stack, and how much of that is used. The rest is not copied. */
static void copy_record(const ring_set *self, const ring *from, uint64_t position,
                        struct perf_event_header header, char *to)
{
    uint64_t used = 0, room = 0;
    size_t last = header.size - sizeof used, wanted = self->stack_bytes;
    if (header.type == PERF_RECORD_SAMPLE && wanted && last > wanted + sizeof room) {
        copy_out(from, position + last - wanted - sizeof room, &room, sizeof room);
        copy_out(from, position + last, &used, sizeof used);
    }
    if (!room || room != wanted || used > room) {
        copy_out(from, position, to, header.size);
        return;
    }
    size_t start = last - wanted;
    used = used ? used : sizeof used;
    copy_out(from, position, to, start + (size_t)used);
    memcpy(to + start - sizeof used, &used, sizeof used);
    copy_out(from, position + last, to + start + used, sizeof used);
    header.size = (uint16_t)(start + used + sizeof used);
    memcpy(to, &header, sizeof header);
}

static flame_status add_own_record(ring_set *self, uint32_t type, const void *body, size_t len)
{
    struct perf_event_header header = {type, 0, (uint16_t)(sizeof header + len)};
    TRY(VECTOR_RESERVE(self->ctx, &self->copied, self->copied.count + header.size));
    TRY(flm_buffer_append(self->ctx, &self->copied, &header, sizeof header));
    return flm_buffer_append(self->ctx, &self->copied, body, len);
}

/* A command line must be read now, as the compiler may be gone by the time of the drain. */
static flame_status look_at_exec(ring_set *self, perf_record record)
{
    source_file_record found = {.pid = (int32_t)flm_take_u32(&record.body)};
    flm_take_u32(&record.body);
    if (!flm_find_source_file(found.pid, flm_text_at(&record.body), found.path))
        return FLAME_OK;
    return add_own_record(self, RECORD_SOURCE_FILE, &found, sizeof found);
}

static void look_at_mapping(const ring_set *self, perf_record record)
{
    char build_id[BUILD_ID_SIZE];
    mapped_file mapping;
    if (flm_parse_mapping(record, true, build_id, &mapping))
        flm_rescue_file(self->modules, &mapping);
}

static void tell_listener(const ring_set *self, perf_record record)
{
    int32_t pid = (int32_t)flm_take_u32(&record.body);
    int32_t parent = (int32_t)flm_take_u32(&record.body);
    bool is_new_thread = record.header.type == PERF_RECORD_FORK && pid == parent;
    if (self->listener.hear && !is_new_thread)
        self->listener.hear(self->listener.user, pid);
}

static uint64_t head_of(const ring *from)
{
    return __atomic_load_n(&from->page->data_head, __ATOMIC_ACQUIRE);
}

static flame_status copy_ring(ring_set *self, const ring *from)
{
    enum { ROOM_BESIDE_STACK = 2048 };
    byte_buffer *to = &self->copied;
    uint64_t head = head_of(from);
    uint64_t tail = from->page->data_tail;
    bool is_full = false;
    while (tail < head) {
        /* The kernel tells of a loss only with the next record that fits, which may never come. The
         * ring can also fill while we are held up in this loop. */
        if (!is_full &&
            head_of(from) - tail + self->stack_bytes + ROOM_BESIDE_STACK > from->bytes) {
            is_full = true;
            head = head_of(from);
        }
        struct perf_event_header header;
        copy_out(from, tail, &header, sizeof header);
        TRY(VECTOR_RESERVE(self->ctx, to, to->count + header.size));
        copy_record(self, from, tail, header, to->items + to->count);
        perf_record copied = flm_record_at(to->items + to->count);
        to->count += copied.header.size;
        tail += header.size;
        __atomic_store_n(&from->page->data_tail, tail, __ATOMIC_RELEASE);
        if (header.type == PERF_RECORD_MMAP2)
            look_at_mapping(self, copied);
        bool is_exec =
            header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
        if (is_exec || header.type == PERF_RECORD_FORK)
            tell_listener(self, copied);
        if (is_exec)
            TRY(look_at_exec(self, copied));
    }
    return is_full ? add_own_record(self, RECORD_RING_FULL, &head, sizeof head) : FLAME_OK;
}

static flame_status copy_rings(ring_set *self)
{
    for (size_t i = 0; i < self->by_cpu.count; i++) {
        if (self->by_cpu.items[i].page)
            TRY(copy_ring(self, &self->by_cpu.items[i]));
    }
    return FLAME_OK;
}

static void *keep_copying(void *user)
{
    ring_set *self = user;
    struct epoll_event ready;
    while (epoll_wait(self->poller, &ready, 1, -1) != 1 || ready.data.u32 != THE_SET_CLOSES) {
        pthread_mutex_lock(&self->lock);
        if (self->copied.count < MOST_COPIED_BYTES)
            (void)copy_rings(self); /* what finds no memory stays for the drain to fail on */
        pthread_mutex_unlock(&self->lock);
        eventfd_write(self->due, 1);
    }
    return NULL;
}

void flm_rings_start_helper(ring_set *self)
{
    if ((self->due = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0) {
        if (epoll_ctl(self->poller, EPOLL_CTL_ADD, self->due, &(struct epoll_event){0}) == 0 &&
            flm_start_thread(&self->helper, keep_copying, self))
            return;
        close(self->due);
    }
    self->due = self->poller;
}

static void reset_due(const ring_set *self)
{
    struct epoll_event ready[64];
    if (self->due != self->poller)
        eventfd_read(self->due, &(eventfd_t){0});
    else
        while (epoll_wait(self->poller, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
            continue;
}

static flame_status hand_on_copied(ring_set *self, record_fn take, void *user)
{
    while (self->taken < self->copied.count) {
        perf_record record = flm_record_at(self->copied.items + self->taken);
        TRY(take(user, record));
        self->taken += record.header.size;
    }
    self->taken = self->copied.count = 0;
    return FLAME_OK;
}

flame_status flm_rings_empty(ring_set *self, record_fn take, void *user)
{
    reset_due(self);
    pthread_mutex_lock(&self->lock);
    flame_status status = copy_rings(self);
    if (status == FLAME_OK)
        status = hand_on_copied(self, take, user);
    pthread_mutex_unlock(&self->lock);
    return status;
}
