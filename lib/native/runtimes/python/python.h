/* The two halves of the CPython runtime. */
#ifndef FLM_NATIVE_PYTHON_H
#define FLM_NATIVE_PYTHON_H

#include "locate.h"
#include "runtimes/runtime.h"

/* As the reader's `open`, for an interpreter that has been found. */
flame_status flm_python_reader_new(const flame_context *ctx, int32_t pid,
                                   const python_process *process, void **out);

flame_status flm_python_weave(struct assembler *to, const raw_stack *stack);

#endif
