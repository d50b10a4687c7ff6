#include "formats/perf/samples.h"

enum { MOST_WAITING = 1024 };

flame_status flm_perf_add_sample(perf_frames *frames, const perf_sample *sample)
{
    text_stack *stack = frames->stack;
    bool is_rooted_anew =
        frames->naming.skips_callers && flm_perf_skip_callers(&frames->naming, &stack->frames);
    if (sample->root != FLAME_NONE && !is_rooted_anew)
        TRY(flm_stack_push_id(stack, sample->root));
    stack->context = sample->context;
    return flm_stack_add(stack, 0, stack->counts_samples ? sample->period : (decimal){.value = 1});
}

static void swap_frames(frame_list *a, frame_list *b)
{
    frame_list first = *a;
    *a = *b;
    *b = first;
}

/* Adds a waiting sample with the stack's frames as its callers, and leaves those as they are. */
static flame_status add_waiting(perf_frames *frames, waiting_list *waiting, size_t index)
{
    text_stack *stack = frames->stack;
    waiting_sample *each = &waiting->items[index];
    for (size_t i = 0; i < stack->frames.count; i++)
        TRY(VECTOR_PUSH(stack->in->ctx, &each->frames, stack->frames.items[i]));
    swap_frames(&stack->frames, &each->frames);
    flame_status status = flm_perf_add_sample(frames, &each->sample);
    swap_frames(&stack->frames, &each->frames);
    VECTOR_FREE(stack->in->ctx, &each->frames);
    memmove(each, each + 1, (--waiting->count - index) * sizeof *each);
    return status;
}

flame_status flm_perf_defer(perf_frames *frames, waiting_list *waiting, const perf_sample *sample)
{
    text_stack *stack = frames->stack;
    if (stack->in->whole) /* its record may be in another part, so one thread must read all */
        return FLAME_ERR_UNSUPPORTED;
    TRY(VECTOR_PUSH(stack->in->ctx, waiting, (waiting_sample){.sample = *sample}));
    swap_frames(&stack->frames, &waiting->items[waiting->count - 1].frames);
    return waiting->count > MOST_WAITING ? add_waiting(frames, waiting, 0) : FLAME_OK;
}

flame_status flm_perf_complete(perf_frames *frames, waiting_list *waiting, uint64_t cookie)
{
    for (size_t i = 0; i < waiting->count;) {
        if (waiting->items[i].sample.cookie == cookie)
            TRY(add_waiting(frames, waiting, i));
        else
            i++;
    }
    frames->stack->frames.count = 0;
    return FLAME_OK;
}

flame_status flm_perf_give_up(perf_frames *frames, waiting_list *waiting)
{
    while (waiting->count)
        TRY(add_waiting(frames, waiting, 0));
    return FLAME_OK;
}

void flm_perf_waiting_free(const flame_context *ctx, waiting_list *waiting)
{
    for (size_t i = 0; i < waiting->count; i++)
        VECTOR_FREE(ctx, &waiting->items[i].frames);
    VECTOR_FREE(ctx, waiting);
}
