/* Traced methods. The duration of one includes those that it calls, which must not count twice. */
#include "formats/jfr/reader.h"
#include "primitives/sort.h"

/* A thread's calls in the order in which they return. */
static int compare_returns(const void *user, uint32_t a, uint32_t b)
{
    const traced_call *calls = user;
    if (calls[a].thread != calls[b].thread)
        return COMPARE(calls[a].thread, calls[b].thread);
    if (calls[a].time.end != calls[b].time.end)
        return COMPARE(calls[a].time.end, calls[b].time.end);
    return COMPARE(calls[b].time.start, calls[a].time.start);
}

static flame_status add_stretch(jfr_reader *self, const traced_call *call, time_range stretch)
{
    stack_sample sample = call->sample;
    if (call->is_added || flm_range_is_empty(stretch))
        return FLAME_OK;
    sample.weight.value = stretch.end - stretch.start;
    if (sample.context.time != FLAME_NO_TIME) {
        sample.context.time = stretch.start;
        sample.context.duration = sample.weight.value;
    }
    return flm_sorter_add(&self->sorter, sample);
}

/* Leaves in `outermost` the calls that lie within no other. */
static flame_status add_in_order(jfr_reader *self, const uint32_t *order, traced_call *outermost,
                                 size_t *count)
{
    for (size_t i = 0; i < self->calls.count; i++) {
        traced_call call = self->calls.items[order[i]];
        int64_t end = call.time.end;
        for (; *count; --*count) {
            const traced_call *callee = &outermost[*count - 1];
            if (callee->thread != call.thread || callee->time.start < call.time.start)
                break;
            TRY(add_stretch(self, &call, (time_range){callee->time.end, end}));
            end = callee->time.start;
        }
        TRY(add_stretch(self, &call, (time_range){call.time.start, end}));
        call.is_added = true;
        outermost[(*count)++] = call;
    }
    return flm_input_work(self->chunk.in, self->calls.count);
}

flame_status flm_jfr_add_calls(jfr_reader *self)
{
    const flame_context *ctx = self->chunk.in->ctx;
    size_t count = self->calls.count, kept = 0;
    if (!count || self->calls.items[count - 1].is_added)
        return FLAME_OK;
    uint32_t *order = count < UINT32_MAX ? flm_alloc(ctx, count, sizeof *order) : NULL;
    traced_call *outermost = flm_alloc(ctx, count, sizeof *outermost);
    flame_status status = FLAME_ERR_MEMORY;
    if (order && outermost) {
        for (uint32_t i = 0; i < count; i++)
            order[i] = i;
        status = flm_sort_ids(ctx, order, count, compare_returns, self->calls.items);
        if (status == FLAME_OK)
            status = add_in_order(self, order, outermost, &kept);
        memcpy(self->calls.items, outermost, kept * sizeof *outermost);
        self->calls.count = kept;
    }
    flm_free(ctx, order, count, sizeof *order);
    flm_free(ctx, outermost, count, sizeof *outermost);
    return status;
}
