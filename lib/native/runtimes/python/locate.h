/* Finding CPython among the files that a process has mapped. */
#ifndef FLM_NATIVE_PYTHON_LOCATE_H
#define FLM_NATIVE_PYTHON_LOCATE_H

#include "layout.h"
#include "process/maps.h"

typedef struct python_process {
    uint64_t runtime; /* the address of _PyRuntime */
    python_layout layout;
    uint32_t pthread_tid; /* where its C library keeps a thread's id */
} python_process;

/* False if there is none that can be read; `note` is set if there is one that cannot. */
bool flm_locate_python(int32_t pid, const mapped_file *code, size_t count, python_process *out,
                       flame_error *note);

#endif
