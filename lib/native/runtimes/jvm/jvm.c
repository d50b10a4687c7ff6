/* The Java virtual machine: finding HotSpot in a process, and saying why it cannot be read. */
#include "runtimes/jvm/hotspot.h"

#define ENDED_EARLY                                                                                \
    "a JVM ended before its methods could be read, so some have no names; record a longer run"
#define FALLBACK "; Java methods are named only if it writes a perf map"
#define UNKNOWN_LAYOUT "a JVM is not a HotSpot whose layout is known" FALLBACK

static bool is_java(const char *name)
{
    return flm_perf_is_jvm(&(perf_thread){.comm = flm_str_trim(flm_str(name))});
}

static bool runs_on(const thread_state *thread)
{
    return is_java(thread->name);
}

static void tell_why_not(assembler *to, const process_state *process, layout_outcome outcome)
{
    /* A JVM's child is still listed with its mappings. */
    bool is_own_library = process->thread_count > 1 && is_java(process->name);
    if (outcome == LAYOUT_IS_GONE && is_own_library)
        flm_note_once(to, ENDED_EARLY);
    if (outcome == LAYOUT_IS_FORBIDDEN)
        flm_note_once(
            to, "the memory of a JVM may not be read, which takes the right to trace it" FALLBACK);
    if (outcome == LAYOUT_IS_UNKNOWN)
        flm_note_once(to, UNKNOWN_LAYOUT);
}

static bool has_generated_code(const address_space *space)
{
    for (size_t i = 0; i < space->mappings.count; i++) {
        if (space->mappings.items[i].module->kind == MODULE_JIT)
            return true;
    }
    return false;
}

static flame_status start(assembler *to, const address_space *space, int32_t pid,
                          const vm_layout *layout, void **state)
{
    hotspot *vm = flm_alloc(to->ctx, 1, sizeof *vm);
    if (!vm)
        return FLAME_ERR_MEMORY;
    *vm = (hotspot){.ctx = to->ctx,
                    .to = to,
                    .pid = pid,
                    .layout = *layout,
                    .is_watched_from_start = !has_generated_code(space)};
    flm_jvm_has_started(vm); /* the process may be gone by its first frame of Java */
    *state = vm;
    return FLAME_OK;
}

static flame_status detect(assembler *to, const process_state *process, void **state)
{
    if (!to->modules.is_live || !to->modules.opens_files)
        return FLAME_OK;
    layout_outcome outcome = LAYOUT_IS_NOT_THERE;
    for (size_t i = 0; i < process->space.mappings.count; i++) {
        const mapped_range *range = &process->space.mappings.items[i];
        if (!flm_str_ends(flm_str(range->module->path), "/libjvm.so"))
            continue;
        TRY(flm_module_open(&to->modules, range->module));
        vm_layout layout;
        int32_t pid = flm_living_thread(process->pid);
        layout_outcome found = flm_jvm_read_layout(pid, range, &layout);
        if (found == LAYOUT_IS_READ)
            return start(to, &process->space, pid, &layout, state);
        if (found != LAYOUT_IS_NOT_THERE)
            outcome = found;
    }
    tell_why_not(to, process, outcome);
    return FLAME_OK;
}

static bool has_lost_much(const hotspot *vm)
{
    const double least_percent_worth_telling = 5;
    return flm_percent(vm->tally.unknown, vm->tally.frames) >= least_percent_worth_telling;
}

static bool is_gone(const hotspot *vm)
{
    char byte;
    return !flm_read_memory(vm->pid, vm->layout.statics.version.offset, &byte, sizeof byte);
}

static void tell_of_no_start(hotspot *vm)
{
    enum { MOST_FRAMES_BEFORE_START = 100 }; /* a few stubs run before there is an interpreter */
    vm->tally.before_start++;
    if (is_gone(vm))
        flm_note_once(vm->to, ENDED_EARLY);
    else if (vm->tally.before_start > MOST_FRAMES_BEFORE_START)
        flm_note_once(vm->to, UNKNOWN_LAYOUT);
}

static flame_status step(void *state, assembler *to, machine_state *machine, bool *is_known,
                         step_result *outcome)
{
    hotspot *vm = state;
    if (!flm_jvm_has_started(vm)) {
        tell_of_no_start(vm);
        return FLAME_OK;
    }
    *is_known = flm_jvm_heap_at(vm, machine->pc) != NULL;
    if (*is_known)
        TRY(flm_jvm_step(vm, machine, outcome));
    if (has_lost_much(vm) && is_gone(vm))
        flm_note_once(to, ENDED_EARLY);
    return FLAME_OK;
}

static void forget(void *state)
{
    hotspot *vm = state;
    flm_jvm_free_blobs(vm);
    flm_jvm_free_methods(vm);
    flm_free(vm->ctx, vm, 1, sizeof *vm);
}

const runtime flm_jvm_runtime = {.detect = detect,
                                 .step = step,
                                 .forget = forget,
                                 .runs_on = runs_on,
                                 .jit_spelling = {.jvm = true}};
