#include "frames.h"

/* From 3.12 on, an evaluator starts by linking in a frame that lies on the C stack. */
static bool is_entry_frame(python_heap *heap, uint64_t frame)
{
    enum { OWNED_BY_EVALUATOR = 3 };
    const python_layout *layout = &heap->layout;
    return layout->minor >= 12 &&
           flm_peek_number(&heap->memory, frame + layout->frame_owner, 1) >= OWNED_BY_EVALUATOR;
}

uint64_t flm_innermost_frame(python_heap *heap, uint64_t state)
{
    const python_layout *layout = &heap->layout;
    uint64_t frame = flm_peek_word(&heap->memory, state + layout->state_frame);
    if (layout->cframe_previous)
        frame = flm_peek_word(&heap->memory, frame + layout->cframe_frame);
    bool is_only_base = frame && is_entry_frame(heap, frame) &&
                        !flm_peek_word(&heap->memory, frame + layout->frame_previous);
    return is_only_base ? 0 : frame;
}

static copied_frame copy_frame(python_heap *heap, uint64_t frame)
{
    const uint64_t tag_bits = 3; /* of a reference, from 3.14 on */
    const python_layout *layout = &heap->layout;
    snapshot *memory = &heap->memory;
    copied_frame copy = {.code = flm_peek_word(memory, frame + layout->frame_code) & ~tag_bits,
                         .globals = flm_peek_word(memory, frame + layout->frame_globals)};
    size_t instruction_size = layout->minor < 11 ? sizeof(int32_t) : PY_WORD;
    copy.instruction = flm_peek_number(memory, frame + layout->frame_instruction, instruction_size);
    if (layout->frame_copy)
        copy.bytecode_copy =
            (uint32_t)flm_peek_number(memory, frame + layout->frame_copy, sizeof(uint32_t));
    if (layout->minor < 11)
        copy.anchor = frame | ANCHOR_IS_FRAME;
    return copy;
}

/* In 3.11 each evaluator has a cframe on the C stack, which points to its innermost frame. */
static uint64_t cframe_of(python_heap *heap, uint64_t frame, uint64_t callees_cframe)
{
    const python_layout *layout = &heap->layout;
    uint64_t outer = flm_peek_word(&heap->memory, callees_cframe + layout->cframe_previous);
    bool is_outer = flm_peek_word(&heap->memory, outer + layout->cframe_frame) == frame;
    return is_outer ? outer : callees_cframe;
}

flame_status flm_copy_frames(python_heap *heap, uint64_t state, copied_frames *out)
{
    const python_layout *layout = &heap->layout;
    uint64_t frame = flm_innermost_frame(heap, state);
    uint64_t cframe = flm_peek_word(&heap->memory, state + layout->state_frame);
    uint64_t passed = 0; /* to meet it again is to go round in a circle */
    size_t unanchored = out->count;
    for (size_t steps = 1; frame && frame != passed && steps <= MOST_PYTHON_FRAMES; steps++) {
        if (is_entry_frame(heap, frame)) {
            for (; unanchored < out->count; unanchored++)
                out->items[unanchored].anchor = frame;
        } else {
            copied_frame copy = copy_frame(heap, frame);
            if (!copy.code)
                break;
            if (layout->minor == 11) {
                cframe = cframe_of(heap, frame, cframe);
                copy.anchor = cframe;
            }
            TRY(VECTOR_PUSH(heap->memory.ctx, out, copy));
        }
        if ((steps & (steps - 1)) == 0)
            passed = frame;
        frame = flm_peek_word(&heap->memory, frame + layout->frame_previous);
    }
    return frame ? VECTOR_PUSH(heap->memory.ctx, out, (copied_frame){0}) : FLAME_OK;
}
