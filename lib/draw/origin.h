/* Whose code a frame is: the program's, a library's, the kernel's, or that of a language. */
#ifndef FLM_DRAW_ORIGIN_H
#define FLM_DRAW_ORIGIN_H

#include "tree/tree.h"

typedef enum {
    ORIGIN_PROGRAM,
    ORIGIN_LIBRARY,
    ORIGIN_KERNEL,
    ORIGIN_PYTHON,
    ORIGIN_JAVA,
    ORIGIN_JAVASCRIPT,
    ORIGIN_RUNTIME, /* interpreted or compiled on the fly, in no language that can be told */
    ORIGIN_NONE,    /* processes, waits, and code that nothing is known of */
    ORIGIN_COUNT
} code_origin;

code_origin flm_origin_of(const flame_frame *frame);

/* Its name in a legend. */
const char *flm_origin_title(code_origin origin);

#endif
