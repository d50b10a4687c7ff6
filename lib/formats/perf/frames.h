/* The frames that perf's lines stand for. */
#ifndef FLM_PERF_FRAMES_H
#define FLM_PERF_FRAMES_H

#include "formats/perf/lines.h"
#include "formats/text/stack.h"

/* A line means other frames under a JVM, where a leading L opens a class name. */
enum { VARIANT_NATIVE, VARIANT_JVM };

typedef struct perf_frames {
    text_stack *stack;
    perf_naming naming;
    byte_buffer line, host; /* copies of an inlined frame's line, and of the frame that it is in */
    uint64_t host_line;     /* where that stands */
} perf_frames;

void flm_perf_frames_free(perf_frames *frames);

/* `text` is part of the line last taken, which it may not outlast. */
flame_status flm_perf_push_frame(perf_frames *frames, flame_str text, perf_frame parsed);

/* With --srcline, turns the frame last pushed into "function:file:line". */
flame_status flm_perf_add_source(perf_frames *frames, flame_str line);

#endif
