/* From a sampled allocation's stack to its frames. */
#include "clock.h"
#include "process/procfs.h"
#include "sources/heap/heap.h"

enum { READ_MAPS_EVERY = NANOSECONDS_PER_SECOND / 10 };
enum { MOST_MAPPINGS = 1 << 16 }; /* as the kernel allows by default */

/* ---- Mappings ---- */

static bool is_mapped(assembler *to, const address_space *space, const mapped_file *file)
{
    code_place last = flm_space_find(&to->modules, space, file->end - 1);
    return last.offset == file->offset + (file->end - 1 - file->start) &&
           last.module->holder.inode == file->inode && flm_str_is(file->path, last.module->path);
}

static flame_status map_file(heap_source *self, process_state *process, const mapped_file *file)
{
    assembler *to = self->to;
    address_space *space = &process->space;
    if (file->start >= file->end || space->mappings.count >= MOST_MAPPINGS ||
        is_mapped(to, space, file))
        return FLAME_OK;
    bool is_program = space->mappings.count == 0;
    flm_space_changed(&to->threads, space);
    TRY(flm_space_map(&to->modules, space, file));
    code_module *module = flm_space_find(&to->modules, space, file->start).module;
    return flm_heap_note_own_heap(self, process->name, module, is_program);
}

flame_status flm_heap_map(heap_source *self, int32_t pid, flame_str lines)
{
    thread_state *thread;
    if (!lines.len)
        return FLAME_OK;
    TRY(flm_thread(&self->to->threads, pid, pid, &thread));
    maps_reader maps = {.file = fmemopen((void *)lines.data, lines.len, "r"),
                        .pid = pid,
                        .time = self->time + (uint64_t)self->to->clock_offset};
    if (!maps.file)
        return FLAME_ERR_MEMORY;
    flame_status status = FLAME_OK;
    for (mapped_file file; status == FLAME_OK && flm_maps_next(&maps, &file);)
        status = map_file(self, thread->process, &file);
    flm_maps_close(&maps);
    return status;
}

/* ---- Interpreters ---- */

typedef VECTOR(mapped_file) file_list;

static flame_status open_reader(heap_source *self, recorded_process *process,
                                const address_space *space, file_list *code)
{
    const flame_context *ctx = self->to->ctx;
    for (size_t i = 0; i < space->mappings.count; i++) {
        const mapped_range *range = &space->mappings.items[i];
        mapped_file file = {.start = range->start,
                            .end = range->end,
                            .offset = range->offset,
                            .inode = range->module->holder.inode,
                            .path = flm_str(range->module->path),
                            .pid = process->pid,
                            .is_code = true};
        TRY(VECTOR_PUSH(ctx, code, file));
    }
    for (size_t i = 0; !process->reader && flm_runtime_at(i); i++) {
        flame_error note = {0};
        process->runtime = flm_runtime_at(i);
        if (process->runtime->reader)
            TRY(process->runtime->reader->open(ctx, process->pid, code->items, code->count,
                                               &process->reader, &note));
        if (*note.message)
            flm_note_once(self->to, note.message);
    }
    return FLAME_OK;
}

static flame_status look_for_interpreter(heap_source *self, recorded_process *process)
{
    const process_state *known = flm_known_process(&self->to->threads, process->pid);
    if (!known || known->space.version == process->searched_version ||
        !flm_heap_is_ours(self, process))
        return FLAME_OK;
    process->searched_version = known->space.version;
    file_list code = {0};
    flame_status status = open_reader(self, process, &known->space, &code);
    VECTOR_FREE(self->to->ctx, &code);
    return status;
}

flame_status flm_heap_capture(heap_source *self, recorded_process *process, int32_t tid,
                              raw_stack *stack, flame_str *thread_name)
{
    if (!process->reader)
        TRY(look_for_interpreter(self, process));
    if (!process->reader)
        return FLAME_OK;
    capture found;
    TRY(process->runtime->reader->copy(process->reader, tid, stack->machine));
    TRY(process->runtime->reader->resolve(process->reader, &found));
    if (self->ring->is_stalled) { /* so the thread may have gone on */
        self->late_stacks++;
        return FLAME_OK;
    }
    stack->captured = found.frames;
    stack->captured_count = found.frame_count;
    stack->captured_by = process->runtime;
    if (found.thread_name.len)
        *thread_name = found.thread_name;
    return FLAME_OK;
}

/* ---- The allocator's frames ---- */

/* Functions that only pass a size on, by the starts of their names. */
static const char *const allocator_names[] = {
    "operator new",
    "std::allocator<",
    "std::allocator::",
    "std::allocator_traits",
    "std::__new_allocator",
    "__gnu_cxx::new_allocator",
    "std::__1::allocator",
    "std::__1::__libcpp_allocate",
    "std::__1::__libcpp_operator_new",
    "__rust_alloc",
    "__rust_realloc",
    "__rdl_",
    "__rustc::__r",
    "alloc::alloc::",
    "<alloc::alloc::Global",
    "std::sys::alloc::",
    "std::sys::unix::alloc::",
    "std::sys::pal::unix::alloc::",
    "<std::alloc::System",
};

static bool is_allocators(const flame_tree *tree, flame_frame_id id)
{
    flame_frame frame = {.size = sizeof frame};
    flame_tree_frame(tree, id, &frame);
    if (flm_str_is(frame.name, "malloc") || flm_str_is(frame.name, "calloc"))
        return true; /* the dynamic linker's, which are inlined */
    for (size_t i = 0; i < COUNT_OF(allocator_names); i++) {
        if (flm_str_starts(frame.name, allocator_names[i]))
            return true;
    }
    /* numpy's core is to a Python program what malloc is to one in C. */
    return flm_str_contains(frame.module, HEAP_LIBRARY_STEM) ||
           flm_str_contains(frame.module, "_multiarray_umath");
}

static void drop_allocator(assembler *to)
{
    frame_list *frames = &to->frames;
    size_t dropped = 0;
    while (dropped + 1 < frames->count && is_allocators(to->tree, frames->items[dropped]))
        dropped++;
    if (!dropped)
        return;
    to->modules.unnamed.at_leaf = NULL;
    frames->count -= dropped;
    memmove(frames->items, frames->items + dropped, frames->count * sizeof *frames->items);
}

/* A process tells only of the libraries that it loads, and not of a JIT compiler's code. */
static flame_status read_maps(heap_source *self, recorded_process *process)
{
    address_space *space = &flm_known_process(&self->to->threads, process->pid)->space;
    const code_module *program = space->program;
    process->maps_read_at = self->time;
    flm_space_changed(&self->to->threads, space);
    flame_status status = flm_space_read(&self->to->modules, space, process->pid);
    space->program = program;
    return status == FLAME_ERR_IO ? FLAME_OK : status;
}

/* What /proc says is of a later program, if the records of an exec are still to be read. */
static bool runs_same_program(const recorded_process *process)
{
    return strcmp(flm_task_status(process->pid, process->pid).name, process->name) == 0;
}

flame_status flm_heap_place(heap_source *self, recorded_process *process, const raw_sample *sample,
                            flame_labels_id *labels)
{
    assembler *to = self->to;
    TRY(flm_place_sample(to, sample, labels));
    bool may_lack_mapping =
        to->unwinder.outcome == STEP_LOST && self->time >= process->maps_read_at + READ_MAPS_EVERY;
    if (may_lack_mapping && flm_heap_is_ours(self, process) && runs_same_program(process)) {
        TRY(read_maps(self, process));
        to->unwinder.tally.unwound--;
        to->unwinder.tally.strayed -= sample->stack.machine->stack.len != 0;
        TRY(flm_place_sample(to, sample, labels));
    }
    drop_allocator(to);
    return FLAME_OK;
}
