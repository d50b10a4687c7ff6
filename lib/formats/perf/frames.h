/* The frames that perf's lines stand for, named as the options ask. */
#ifndef FLM_PERF_FRAMES_H
#define FLM_PERF_FRAMES_H

#include "formats/perf/lines.h"
#include "formats/text/stack.h"

typedef struct perf_frames {
    text_stack *stack;
    bool pid, tid, mark_kernel, mark_jit, names_addresses, keeps_addresses, source_lines;
    byte_buffer scratch;
} perf_frames;

perf_frames flm_perf_frames(const flame_args *args, text_stack *stack);
void flm_perf_frames_free(perf_frames *frames);

/* Starts a sample. Its root is "comm", "comm-pid", "comm-pid/tid", or FLAME_NONE. */
flame_status flm_perf_intern_root(perf_frames *frames, const perf_header *header,
                                  flame_frame_id *out);

flame_status flm_perf_push_frame(perf_frames *frames, flame_str text);

/* With --srcline, turns the frame last pushed into "function:file:line". */
flame_status flm_perf_add_source(perf_frames *frames, flame_str line);

#endif
