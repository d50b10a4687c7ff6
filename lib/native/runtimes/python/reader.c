/* Taking a sample of one of CPython's threads, from outside. */
#include "codes.h"
#include "process/maps.h"
#include "python.h"
#include "thread_names.h"

typedef enum { NO_GIL, GIL_HELD, GIL_RELEASED } gil_state;

typedef struct python_reader {
    python_heap heap;
    state_finder finder;
    code_cache codes;
    thread_namer namer;
    captured_frames named;
    flame_label label;

    /* The last copy. */
    uint32_t thread;
    bool is_main_thread;
    uint64_t outermost_state;
    gil_state gil;
    copied_frames frames;
} python_reader;

flame_status flm_python_reader_new(const flame_context *ctx, int32_t pid,
                                   const python_process *process, void **out)
{
    python_reader *self = flm_alloc_zeroed(ctx, 1, sizeof *self);
    *out = self;
    if (!self)
        return FLAME_ERR_MEMORY;
    int32_t inner_pid = flm_status_number(pid, "NSpid:");
    self->heap = (python_heap){.layout = process->layout, .memory = {.ctx = ctx, .pid = pid}};
    self->finder = (state_finder){.runtime = process->runtime,
                                  .pthread_tid = process->pthread_tid,
                                  .is_in_namespace = inner_pid && inner_pid != pid};
    return FLAME_OK;
}

static flame_status open_reader(const flame_context *ctx, int32_t pid, const mapped_file *code,
                                size_t count, void **out, flame_error *note)
{
    python_process process;
    *out = NULL;
    if (!flm_locate_python(pid, code, count, &process, note))
        return FLAME_OK;
    return flm_python_reader_new(ctx, pid, &process, out);
}

static flame_status open_like(const flame_context *ctx, const void *model, void **out)
{
    const python_reader *other = model;
    python_process process = {.layout = other->heap.layout,
                              .runtime = other->finder.runtime,
                              .pthread_tid = other->finder.pthread_tid};
    return flm_python_reader_new(ctx, other->heap.memory.pid, &process, out);
}

static void close_reader(void *reader)
{
    python_reader *self = reader;
    if (!self)
        return;
    const flame_context *ctx = self->heap.memory.ctx;
    flm_snapshot_free(&self->heap.memory);
    flm_states_free(ctx, &self->finder);
    flm_codes_free(ctx, &self->codes);
    VECTOR_FREE(ctx, &self->namer.found);
    VECTOR_FREE(ctx, &self->named);
    VECTOR_FREE(ctx, &self->frames);
    flm_free(ctx, self, 1, sizeof *self);
}

static gil_state gil_of(python_reader *self, const python_thread *thread, uint64_t state)
{
    const python_layout *layout = &self->heap.layout;
    snapshot *memory = &self->heap.memory;
    uint64_t gil = self->finder.runtime + layout->runtime_gil;
    if (layout->interp_gil) {
        uint64_t interpreter = flm_peek_word(memory, state + layout->state_interp);
        gil = flm_peek_word(memory, interpreter + layout->interp_gil);
    }
    /* A free-threaded build may still turn it on, by a switch at its start. */
    if (layout->is_free_threaded && !flm_peek_number(memory, gil, sizeof(int32_t)))
        return NO_GIL;
    if (flm_peek_number(memory, gil + layout->gil_locked, sizeof(int32_t)) != 1)
        return GIL_RELEASED;
    uint64_t holder = flm_peek_word(memory, gil + layout->gil_holder);
    bool is_held = holder == state;
    /* Before 3.12, a thread that changes interpreters keeps it in the name of its former state. */
    if (!is_held && thread->has_had_several)
        is_held = flm_state_belongs_to(&self->finder, &self->heap, holder, thread->tid);
    return is_held ? GIL_HELD : GIL_RELEASED;
}

/* Stacks grow downwards. Before 3.11 nothing tells, and the newer interpreter stays the inner. */
static flame_status put_innermost_first(python_reader *self, python_thread *thread)
{
    uint64_t depths[MOST_STATES];
    for (size_t i = 0; i < thread->state_count; i++) {
        uint64_t state = thread->states[i];
        self->frames.count = 0;
        TRY(flm_copy_frames(&self->heap, state, &self->frames));
        uint64_t depth = self->frames.count ? self->frames.items[0].anchor : 0;
        size_t at = i;
        for (; at > 0 && depths[at - 1] > depth; at--) {
            depths[at] = depths[at - 1];
            thread->states[at] = thread->states[at - 1];
        }
        depths[at] = depth;
        thread->states[at] = state;
    }
    self->frames.count = 0;
    return FLAME_OK;
}

static flame_status copy_thread(python_reader *self)
{
    python_heap *heap = &self->heap;
    flm_want_spans(&heap->memory, &self->finder.threads.items[self->thread].needed);
    flm_fetch_wanted(&heap->memory);
    TRY(flm_find_states(&self->finder, heap, self->thread));
    python_thread *thread = &self->finder.threads.items[self->thread];
    if (thread->state_count > 1 && heap->layout.minor >= 11)
        TRY(put_innermost_first(self, thread));
    for (size_t i = 0; i < thread->state_count; i++) {
        self->outermost_state = thread->states[i];
        TRY(flm_copy_frames(heap, thread->states[i], &self->frames));
        if (self->gil != GIL_HELD)
            self->gil = gil_of(self, thread, thread->states[i]);
    }
    flm_needed_spans(&heap->memory, &thread->needed);
    flm_fetch_new_codes(&self->codes, heap, &self->frames);
    return heap->memory.status;
}

static flame_status copy(void *reader, int32_t tid, const machine_state *machine)
{
    python_reader *self = reader;
    snapshot *memory = &self->heap.memory;
    self->frames.count = 0;
    self->outermost_state = 0;
    self->is_main_thread = tid == memory->pid;
    self->gil = self->heap.layout.is_free_threaded ? NO_GIL : GIL_RELEASED;
    flm_snapshot_begin(memory, tid);
    TRY(flm_python_thread(&self->finder, &self->heap, tid, &self->thread));
    if (machine) {
        memory->stack = machine->stack;
        memory->stack_start = machine->stack_start;
    }
    flame_status status = copy_thread(self);
    memory->stack.len = 0;
    return status;
}

static void rehearse(void *reader, int32_t tid)
{
    python_reader *self = reader;
    snapshot *memory = &self->heap.memory;
    uint32_t thread;
    flm_snapshot_begin(memory, tid);
    if (flm_python_thread(&self->finder, &self->heap, tid, &thread) != FLAME_OK)
        return;
    flm_want_spans(memory, &self->finder.threads.items[thread].needed);
    flm_fetch_wanted(memory);
}

static flame_status resolve(void *reader, capture *out)
{
    python_reader *self = reader;
    TRY(flm_name_frames(&self->codes, &self->heap, &self->frames, &self->named));
    self->label = (flame_label){.size = sizeof self->label,
                                .key = STR("gil"),
                                .value = self->gil == GIL_HELD ? STR("held") : STR("released")};
    *out = (capture){.frames = self->named.items,
                     .frame_count = self->named.count,
                     .labels = &self->label,
                     .label_count = self->gil != NO_GIL};
    python_thread *thread = &self->finder.threads.items[self->thread];
    if (self->outermost_state)
        flm_name_python_thread(&self->namer, &self->heap, self->outermost_state, thread);
    out->thread_name = flm_buffer_str(&thread->name);
    /* It has this name even in a program that never imports threading. */
    if (!out->thread_name.len && self->is_main_thread)
        out->thread_name = STR("MainThread");
    return self->heap.memory.status;
}

static const frame_reader python_frames = {open_reader,  copy,      resolve,
                                           close_reader, open_like, rehearse};

const runtime flm_python_runtime = {.reader = &python_frames, .weave = flm_python_weave};
