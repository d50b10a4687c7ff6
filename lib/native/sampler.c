#include "sampler.h"

#include "clock.h"
#include "plugins.h"
#include "process/procfs.h"

#include <stdlib.h>
#include <unistd.h>

/* The kernel stamps its records with the clock that is outside any time namespace. */
static int64_t time_namespace_offset(void)
{
    char text[256];
    flame_str offsets = flm_read_small_file("/proc/self/timens_offsets", text, sizeof text);
    if (!flm_take_prefix(&offsets, "monotonic"))
        return 0;
    char *rest;
    int64_t seconds = strtoll(offsets.data, &rest, 10);
    return seconds * NANOSECONDS_PER_SECOND + strtoll(rest, NULL, 10);
}

static flame_status prepare_for_live(assembler *to, const flame_args *args)
{
    to->modules.is_live = true;
    to->modules.kernel.is_this_release = true;
    to->weighs_time = true;
    to->keeps_interpreter = flame_args_int(args, "keep-interpreter");
    to->weighs_waits = flame_args_int(args, "off-cpu");
    to->namespace_offset = time_namespace_offset();
    to->clock_offset = (int64_t)(flm_nanoseconds(CLOCK_REALTIME) - flm_now(to));
    flm_assembler_begin(to, flm_now(to));
    return flm_space_map_kernel(&to->modules, &to->threads.kernel);
}

static flame_status start(flame_sampler *self, const flame_context *ctx,
                          const source_request *request)
{
    TRY(flm_assembler_init(&self->assembler, ctx, request->args));
    if (self->type->is_live)
        TRY(prepare_for_live(&self->assembler, request->args));
    self->source = flm_alloc_zeroed(ctx, 1, self->type->size);
    if (!self->source)
        return FLAME_ERR_MEMORY;
    if (!self->type->start)
        return FLAME_OK;
    return self->type->start(self->source, &self->assembler, request);
}

flame_status flm_sampler_start(const flame_context *ctx, const source_type *type,
                               const source_request *request, flame_sampler **out)
{
    *out = NULL;
    flame_sampler *self = flm_alloc_zeroed(ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    self->ends_at = &self->own_end;
    self->type = type ? type : flm_choose_source(request);
    flame_status status = start(self, ctx, request);
    if (status == FLAME_OK)
        *out = self;
    else
        flame_sampler_free(self);
    return status;
}

typedef struct sampler_order {
    int32_t pid;
    flame_sampler **out;
} sampler_order;

static flame_status configure(void *user, const flame_context *ctx, const flame_args *args,
                              uint64_t *unused, flame_error *err)
{
    (void)unused;
    const sampler_order *order = user;
    int32_t pid = order->pid == FLAME_THIS_PROCESS ? getpid() : order->pid;
    source_request request = {
        .args = args, .pids = &pid, .pid_count = pid != FLAME_NEXT_PROGRAMS, .err = err};
    return flm_sampler_start(ctx, NULL, &request, order->out);
}

flame_status flame_sampler_new(const flame_context *ctx, int32_t pid, flame_opts opts,
                               flame_sampler **out, flame_error *err)
{
    if (out)
        *out = NULL;
    if (!out || (pid < 0 && pid != FLAME_NEXT_PROGRAMS))
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    sampler_order order = {pid, out};
    return flm_native_configure(ctx, NATIVE_SAMPLER, opts, configure, &order, err);
}

void flame_sampler_free(flame_sampler *sampler)
{
    if (!sampler)
        return;
    const flame_context *ctx = sampler->assembler.ctx;
    if (sampler->source && sampler->type->free)
        sampler->type->free(sampler->source);
    flm_free(ctx, sampler->source, 1, sampler->type->size);
    flm_assembler_free(&sampler->assembler);
    flm_free(ctx, sampler, 1, sizeof *sampler);
}

int32_t flame_sampler_fd(const flame_sampler *sampler)
{
    return sampler && sampler->type->descriptor ? sampler->type->descriptor(sampler->source) : -1;
}

flame_status flame_sampler_set_labels(flame_sampler *sampler, const flame_label *labels,
                                      size_t count)
{
    if (!sampler)
        return FLAME_ERR_ARGUMENT;
    if (!sampler->type->set_labels)
        return FLAME_ERR_UNSUPPORTED;
    return sampler->type->set_labels(sampler->source, labels, count);
}

void flm_sampler_follow(flame_sampler *self, int32_t child)
{
    self->assembler.threads.first_pid = child;
}

void flm_end_by(_Atomic uint64_t *end, uint64_t time)
{
    uint64_t before = *end;
    while ((!before || time < before) && !atomic_compare_exchange_weak(end, &before, time))
        continue;
}

void flame_sampler_stop(flame_sampler *sampler)
{
    if (!sampler || atomic_flag_test_and_set(&sampler->is_stopped))
        return;
    flm_end_by(sampler->ends_at, flm_nanoseconds(CLOCK_MONOTONIC));
    if (sampler->type->stop)
        sampler->type->stop(sampler->source);
}

static flame_status drain(flame_sampler *self)
{
    assembler *to = &self->assembler;
    uint64_t until = flm_nanoseconds(CLOCK_MONOTONIC);
    uint64_t end = *self->ends_at; /* a stop that comes later is for the next drain */
    bool has_ended = end && end <= until && !to->is_over;
    if (has_ended)
        until = end;
    until -= (uint64_t)to->namespace_offset;
    bool is_last = has_ended || !self->type->is_live;
    if (to->weighs_time)
        TRY(flm_add_clock_metrics(to));
    flm_read_process_clocks(to, until, is_last);
    TRY(self->type->drain(self->source, to, &until, is_last));
    return flm_assembler_catch_up(to, until, is_last);
}

flame_status flm_sampler_drain(flame_sampler *self, flame_tree *into)
{
    flm_assembler_use(&self->assembler, into);
    flame_status status = drain(self);
    flm_assembler_use(&self->assembler, NULL);
    return status;
}

flame_status flame_sampler_drain(flame_sampler *sampler, flame_tree *into, flame_error *err)
{
    flame_status status = sampler && into ? flm_sampler_drain(sampler, into) : FLAME_ERR_ARGUMENT;
    return status == FLAME_OK ? FLAME_OK : flame_error_set(err, status, NULL);
}

const char *flame_sampler_remark(flame_sampler *sampler, size_t index)
{
    if (!sampler)
        return NULL;
    remark_list *remarks = &sampler->remarks;
    remarks->count = 0;
    flm_assembler_remarks(&sampler->assembler, remarks);
    if (sampler->type->remarks)
        sampler->type->remarks(sampler->source, remarks);
    return index < remarks->count ? remarks->items[index].message : NULL;
}

flame_status flm_sampler_tell(flame_sampler *self, flame_input *in)
{
    flame_sampler_remark(self, 0);
    for (size_t i = 0; i < self->remarks.count; i++)
        TRY(flame_input_remark(in, self->remarks.items[i].message));
    return FLAME_OK;
}
