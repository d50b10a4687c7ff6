#include "formats/perf/frames.h"

#include "formats/text/text.h"

/* How far below an inlined frame the one that it was inlined into is looked for. */
enum { NEAR_BYTES = 2048, FAR_BYTES = 48 * 1024 };

void flm_perf_frames_free(perf_frames *frames)
{
    flm_perf_naming_free(&frames->naming);
    VECTOR_FREE(frames->stack->in->ctx, &frames->line);
    VECTOR_FREE(frames->stack->in->ctx, &frames->host);
}

/* Looks through the next `len` bytes for the end of the inlined frames at an address. */
static flame_status find_host(perf_frames *frames, flame_str address, size_t len, bool *found)
{
    flame_input *in = frames->stack->in;
    flame_str rest, line;
    TRY(flm_window_peek(&frames->stack->lines, len, &rest));
    bool is_all = rest.len < len;
    frames->host.count = 0;
    for (frames->host_line = in->line + 1; flm_str_line(&rest, &line) && (rest.len || is_all);
         frames->host_line++) {
        perf_header header;
        if (flm_perf_classify(&(perf_layout){0}, line, &header) == PERF_LINE_SOURCE)
            continue;
        perf_frame below = flm_perf_frame(line);
        bool is_same = flm_str_equal(below.address, address);
        if ((*found = !is_same || !below.is_inlined))
            return flm_buffer_append(in->ctx, &frames->host, below.module.data,
                                     is_same ? below.module.len : 0);
    }
    *found = is_all;
    return FLAME_OK;
}

/* perf prints "(inlined)" in place of a module, which a frame below at the same address has. */
static flame_status give_module(perf_frames *frames, flame_str text, perf_frame *parsed)
{
    bool found = frames->stack->in->line < frames->host_line;
    TRY(BUFFER_JOIN(frames->stack->in->ctx, &frames->line, &text, text));
    *parsed = flm_perf_frame(text);
    if (!found)
        TRY(find_host(frames, parsed->address, NEAR_BYTES, &found));
    if (!found)
        TRY(find_host(frames, parsed->address, FAR_BYTES, &found));
    parsed->module = flm_buffer_str(&frames->host);
    return FLAME_OK;
}

flame_status flm_perf_push_frame(perf_frames *frames, flame_str text, perf_frame parsed)
{
    flame_frame frame;
    spelling how;
    bool is_symbol;
    if (parsed.is_inlined)
        TRY(give_module(frames, text, &parsed));
    TRY(flm_perf_describe(&frames->naming, &parsed, &frame, &how, &is_symbol));
    how.jvm = frames->stack->variant == VARIANT_JVM;
    return is_symbol ? flm_stack_push_symbol(frames->stack, frame, how)
                     : flm_stack_push(frames->stack, &frame);
}

flame_status flm_perf_add_source(perf_frames *frames, flame_str line)
{
    frame_list *stack = &frames->stack->frames;
    if (!frames->naming.source_lines || stack->count == 0)
        return FLAME_OK;
    flame_str place = flm_str_trim(line), remark;
    while (flm_take_group(&place, "()", &remark))
        continue;
    return flm_perf_add_place(&frames->naming, place, &stack->items[stack->count - 1]);
}
