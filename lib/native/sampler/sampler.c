#include "sampler/sampler.h"

#include "clock.h"
#include "plugins.h"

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
    self->rings.stack_bytes = (size_t)flame_args_int(args, "stack-bytes") / 8 * 8;
    self->may_start_thread = flame_args_int(args, "threads") > 1;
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
    *self = (flame_sampler){
        .session.modules.ctx = ctx, .queue.ctx = ctx, .pid = pid, .rings = flm_no_rings(ctx)};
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
    flm_rings_free(&sampler->rings);
    flm_sampler_close_events(sampler);
    VECTOR_FREE(ctx, &sampler->descriptors);
    flm_queue_release_all(&sampler->queue);
    flm_session_free(&sampler->session);
    flm_free(ctx, sampler, 1, sizeof *sampler);
}

int32_t flame_sampler_fd(const flame_sampler *sampler)
{
    return sampler ? sampler->rings.due : -1;
}

void flame_sampler_stop(flame_sampler *sampler)
{
    if (!sampler || sampler->stopped_at)
        return;
    for (size_t i = 0; i < sampler->descriptors.count; i++)
        ioctl(sampler->descriptors.items[i], PERF_EVENT_IOC_DISABLE, 0);
    sampler->stopped_at = flm_nanoseconds(CLOCK_MONOTONIC);
}

static flame_status enqueue(void *user, perf_record record)
{
    flame_sampler *self = user;
    const perf_event *event = flm_event_of(&self->session.events, record);
    queued_record entry;
    char *room;
    TRY(flm_feed_room(&self->queue, &self->feed, &room, &(size_t){0}));
    memcpy(room, record.body.end - record.header.size, record.header.size);
    self->feed.filled += record.header.size;
    TRY(flm_feed_next(&self->feed, &entry));
    entry.time = event ? flm_time_of(event, record) : 0;
    return flm_queue_add(&self->queue, entry);
}

/* A ring tells of its losses with the next record that fits, and after a stop there is none. */
static flame_status add_last_losses(flame_sampler *self, uint64_t time)
{
    uint64_t lost = 0, told = self->session.tally.lost;
    for (size_t i = 0; i < self->descriptors.count; i++) {
        struct {
            uint64_t value, lost;
        } counts;
        if (read(self->descriptors.items[i], &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost > told ? flm_add_lost(&self->session, lost - told, time) : FLAME_OK;
}

static flame_status drain(flame_sampler *self)
{
    session *replay = &self->session;
    uint64_t stopped_at = self->stopped_at; /* a stop that comes later is for the next drain */
    TRY(flm_choose_metric(replay, replay->events.events.items));
    /* What is newer than this may have overtaken a record in a ring that is read earlier. */
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    TRY(flm_rings_empty(&self->rings, enqueue, self));
    TRY(flm_queue_until(&self->queue, now, flm_replay, replay));
    if (!stopped_at)
        return self->looks_at_waits ? flm_sampler_look_at_waits(self) : FLAME_OK;
    TRY(add_last_losses(self, stopped_at));
    return flm_session_finish(replay, stopped_at);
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
