/* The names that the module threading has for threads. */
#ifndef FLM_NATIVE_PYTHON_THREAD_NAMES_H
#define FLM_NATIVE_PYTHON_THREAD_NAMES_H

#include "states.h"

typedef struct thread_namer {
    uint64_t modules_stamp; /* of sys.modules, when it was last searched */
    uint64_t threading;     /* that module, or 0 */
    uint64_t active;        /* its dict of Thread objects, or 0 */
    byte_buffer found;
} thread_namer;

/* Updates `thread->name`, which stays as it is where Python has none. */
void flm_name_python_thread(thread_namer *self, python_heap *heap, uint64_t state,
                            python_thread *thread);

#endif
