#include "sources/ptrace/log.h"

static flame_status keep(probe_log *log, flame_str *text)
{
    text->data = text->len ? flm_arena_keep(log->ctx, &log->texts, *text) : "";
    log->bytes += text->len;
    return text->data ? FLAME_OK : FLAME_ERR_MEMORY;
}

flame_status flm_log_event(probe_log *log, probe_event event)
{
    TRY(keep(log, &event.text));
    log->bytes += sizeof event;
    return VECTOR_PUSH(log->ctx, &log->events, event);
}

flame_status flm_log_mapping(probe_log *log, probe_event event, mapped_file mapping)
{
    event.index = (uint32_t)log->mappings.count;
    TRY(keep(log, &mapping.path));
    TRY(VECTOR_PUSH(log->ctx, &log->mappings, mapping));
    return flm_log_event(log, event);
}

static flame_status keep_capture(probe_log *log, const capture *captured)
{
    for (size_t i = 0; i < captured->frame_count; i++) {
        captured_frame frame = captured->frames[i];
        TRY(keep(log, &frame.name));
        TRY(keep(log, &frame.module));
        TRY(keep(log, &frame.file));
        TRY(VECTOR_PUSH(log->ctx, &log->frames, frame));
    }
    for (size_t i = 0; i < captured->label_count; i++) {
        flame_label label = captured->labels[i];
        TRY(keep(log, &label.key));
        TRY(keep(log, &label.value));
        TRY(keep(log, &label.unit));
        TRY(VECTOR_PUSH(log->ctx, &log->labels, label));
    }
    return FLAME_OK;
}

flame_status flm_log_stack(probe_log *log, probe_event event, logged_stack stack,
                           const capture *captured)
{
    event.index = (uint32_t)log->stacks.count;
    stack.first_frame = (uint32_t)log->frames.count;
    stack.frame_count = (uint32_t)captured->frame_count;
    stack.first_label = (uint32_t)log->labels.count;
    stack.label_count = (uint32_t)captured->label_count;
    TRY(keep_capture(log, captured));
    TRY(keep(log, &stack.machine.stack));
    TRY(keep(log, &stack.frame_pointers));
    TRY(VECTOR_PUSH(log->ctx, &log->stacks, stack));
    return flm_log_event(log, event);
}

raw_sample flm_logged_sample(const probe_log *log, const probe_event *event)
{
    const logged_stack *stack = &log->stacks.items[event->index];
    raw_sample sample = {
        .pid = event->pid,
        .tid = event->tid,
        .cpu = stack->cpu,
        .time = event->time,
        .stack = {.captured = stack->frame_count ? log->frames.items + stack->first_frame : NULL,
                  .captured_count = stack->frame_count,
                  .captured_by = stack->captured_by,
                  .is_in_kernel = stack->is_in_kernel},
        .labels = stack->label_count ? log->labels.items + stack->first_label : NULL,
        .label_count = stack->label_count};
    if (stack->machine.arch) {
        sample.stack.machine = &stack->machine;
        sample.stack.frame_pointers = stack->frame_pointers;
    } else {
        sample.stack.chain = stack->frame_pointers;
    }
    return sample;
}

void flm_log_clear(probe_log *log)
{
    log->events.count = 0;
    log->mappings.count = 0;
    log->stacks.count = 0;
    log->frames.count = 0;
    log->labels.count = 0;
    log->bytes = 0;
    log->overflowed_at = 0;
    flm_arena_free(log->ctx, &log->texts);
    log->texts = (arena){0};
}

void flm_log_free(probe_log *log)
{
    flm_log_clear(log);
    VECTOR_FREE(log->ctx, &log->events);
    VECTOR_FREE(log->ctx, &log->mappings);
    VECTOR_FREE(log->ctx, &log->stacks);
    VECTOR_FREE(log->ctx, &log->frames);
    VECTOR_FREE(log->ctx, &log->labels);
}
