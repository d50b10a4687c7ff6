#include "sampler/sampler.h"

#include "clock.h"
#include "plugins.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

static flame_status configure(void *user, const flame_context *ctx, const flame_args *args,
                              uint64_t *unused, flame_error *err)
{
    (void)unused;
    flame_sampler *self = user;
    session *replay = &self->session;
    TRY(flm_session_init(replay, ctx, args));
    replay->is_sampler = replay->modules.is_live = replay->modules.kernel.is_this_release = true;
    replay->weighs_waits = flame_args_int(args, "off-cpu");
    replay->clock_offset =
        (int64_t)(flm_nanoseconds(CLOCK_REALTIME) - flm_nanoseconds(CLOCK_MONOTONIC));
    self->frequency = (uint64_t)flame_args_int(args, "frequency");
    self->stack_bytes = (uint64_t)flame_args_int(args, "stack-bytes") / 8 * 8;
    TRY(flm_space_map_kernel(&replay->modules, &replay->kernel));
    return flm_sampler_attach(self, err);
}

flame_status flame_sampler_new(const flame_context *ctx, int32_t pid, flame_opts opts,
                               flame_sampler **out, flame_error *err)
{
    if (out)
        *out = NULL;
    if (!out || (pid < 0 && pid != FLAME_NEXT_PROGRAMS))
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_sampler *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    *self = (flame_sampler){.session.modules.ctx = ctx, .queue.ctx = ctx, .pid = pid, .poller = -1};
    flame_status status = flm_native_configure(ctx, NATIVE_SAMPLER, opts, configure, self, err);
    if (status == FLAME_OK)
        *out = self;
    else
        flame_sampler_free(self);
    return status;
}

void flame_sampler_free(flame_sampler *sampler)
{
    if (!sampler)
        return;
    const flame_context *ctx = sampler->queue.ctx;
    flm_sampler_detach(sampler);
    if (sampler->poller >= 0)
        close(sampler->poller);
    VECTOR_FREE(ctx, &sampler->descriptors);
    VECTOR_FREE(ctx, &sampler->rings);
    flm_queue_release_all(&sampler->queue);
    flm_session_free(&sampler->session);
    flm_free(ctx, sampler, 1, sizeof *sampler);
}

int32_t flame_sampler_fd(const flame_sampler *sampler)
{
    return sampler ? sampler->poller : -1;
}

void flame_sampler_stop(flame_sampler *sampler)
{
    if (!sampler || sampler->stopped_at)
        return;
    for (size_t i = 0; i < sampler->descriptors.count; i++)
        ioctl(sampler->descriptors.items[i], PERF_EVENT_IOC_DISABLE, 0);
    sampler->stopped_at = flm_nanoseconds(CLOCK_MONOTONIC);
}

static void copy_out(const ring *from, uint64_t position, void *to, size_t len)
{
    const char *data = (const char *)from->page + from->page->data_offset;
    size_t start = (size_t)(position % from->bytes), first = flm_min_size(len, from->bytes - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, len - first);
}

/* A sample ends with room for a stack, and how much of that is used. The rest is not copied. */
static void copy_record(const flame_sampler *self, const ring *from, uint64_t position,
                        struct perf_event_header header, char *to)
{
    uint64_t used = 0, room = 0;
    size_t last = header.size - sizeof used, wanted = (size_t)self->stack_bytes;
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

static flame_status empty_ring(flame_sampler *self, const ring *from)
{
    uint64_t head = __atomic_load_n(&from->page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = from->page->data_tail; tail < head;) {
        struct perf_event_header header;
        queued_record entry;
        char *room;
        TRY(flm_feed_room(&self->queue, &self->feed, &room, &(size_t){0}));
        copy_out(from, tail, &header, sizeof header);
        copy_record(self, from, tail, header, room);
        __atomic_store_n(&from->page->data_tail, tail += header.size, __ATOMIC_RELEASE);

        perf_record record = flm_record_at(room);
        const perf_event *event = flm_event_of(&self->session.events, record);
        self->feed.filled += record.header.size;
        TRY(flm_feed_next(&self->feed, &entry));
        entry.time = event ? flm_time_of(event, record) : 0;
        TRY(flm_queue_add(&self->queue, entry));
    }
    return FLAME_OK;
}

static flame_status drain(flame_sampler *self)
{
    session *replay = &self->session;
    struct epoll_event ready[64];
    while (epoll_wait(self->poller, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
        continue;
    TRY(flm_choose_metric(replay, replay->events.events.items));
    /* What is newer than this may have overtaken a record in a ring that is read earlier. */
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    for (size_t i = 0; i < self->rings.count; i++) {
        if (self->rings.items[i].page)
            TRY(empty_ring(self, &self->rings.items[i]));
    }
    TRY(flm_queue_until(&self->queue, now, flm_replay, replay));
    if (self->stopped_at)
        return flm_session_finish(replay, self->stopped_at);
    return self->looks_at_waits ? flm_sampler_look_at_waits(self) : FLAME_OK;
}

flame_status flame_sampler_drain(flame_sampler *sampler, flame_tree *into, flame_error *err)
{
    if (!sampler || !into)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flm_session_use(&sampler->session, into);
    flame_status status = drain(sampler);
    flm_session_use(&sampler->session, NULL);
    return status == FLAME_OK ? FLAME_OK : flame_error_set(err, status, NULL);
}

const char *flame_sampler_remark(flame_sampler *sampler, size_t index)
{
    return sampler ? flm_session_remark(&sampler->session, index) : NULL;
}
