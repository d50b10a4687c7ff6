#include "thread_names.h"

#include "clock.h"

/* Nanoseconds. A program may rename a thread at any time. */
enum { NAME_LASTS = 10 * 1000 * 1000 };

static uint64_t find_active(thread_namer *self, python_heap *heap, uint64_t state)
{
    const python_layout *layout = &heap->layout;
    uint64_t interpreter = flm_peek_word(&heap->memory, state + layout->state_interp);
    uint64_t modules = flm_peek_word(&heap->memory, interpreter + layout->interp_modules);
    uint64_t stamp = flm_py_dict_stamp(heap, modules);
    if (stamp != self->modules_stamp) {
        self->modules_stamp = stamp;
        self->threading = flm_py_item(heap, modules, "threading");
        self->active = 0;
    }
    if (!self->active && flm_py_is(heap, self->threading, PY_MODULE)) {
        uint64_t globals = flm_peek_word(&heap->memory, self->threading + layout->module_dict);
        self->active = flm_py_item(heap, globals, "_active");
    }
    return self->active;
}

void flm_name_python_thread(thread_namer *self, python_heap *heap, uint64_t state,
                            python_thread *thread)
{
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    bool may_be_starting = !thread->name.count && self->active;
    if (!may_be_starting && now - thread->named_at < NAME_LASTS)
        return;
    thread->named_at = now;
    uint64_t pthread = flm_peek_word(&heap->memory, state + heap->layout.state_pthread);
    uint64_t object = flm_py_item_by_number(heap, find_active(self, heap, state), pthread);
    if (!object || !flm_py_str(heap, flm_py_attribute(heap, object, "_name"), &self->found))
        return;
    byte_buffer before = thread->name;
    thread->name = self->found;
    self->found = before;
}
