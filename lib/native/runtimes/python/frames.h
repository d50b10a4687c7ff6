/* Copying a thread's chain of frames. */
#ifndef FLM_NATIVE_PYTHON_FRAMES_H
#define FLM_NATIVE_PYTHON_FRAMES_H

#include "objects.h"

enum { MOST_PYTHON_FRAMES = 8192 };

/*
 * An anchor is an address within the native frame of the evaluator that runs a Python frame. Before
 * 3.11 none is known, but each frame has an evaluator of its own. There the anchor is the address
 * of the frame itself, with this bit.
 */
enum { ANCHOR_IS_FRAME = 1 };

typedef struct copied_frame {
    uint64_t code; /* 0 stands for callers that could not be read */
    uint64_t globals;
    uint64_t instruction; /* an address; before 3.11 an index */
    uint32_t bytecode_copy;
    uint64_t anchor;
} copied_frame;
typedef VECTOR(copied_frame) copied_frames;

/* 0 if a thread state runs no Python code. */
uint64_t flm_innermost_frame(python_heap *heap, uint64_t state);

/* Appends the frames of a thread state, leaf first. */
flame_status flm_copy_frames(python_heap *heap, uint64_t state, copied_frames *out);

#endif
