#include "runtimes/runtime.h"

const runtime *flm_runtime_at(size_t index)
{
    static const runtime *const runtimes[] = {
        &flm_jvm_runtime,
        &flm_python_runtime,
        &flm_node_runtime,
        &flm_other_runtimes,
    };
    return index < COUNT_OF(runtimes) ? runtimes[index] : NULL;
}

const runtime *flm_runtime_of(const thread_state *thread)
{
    for (size_t i = 0; flm_runtime_at(i); i++) {
        const runtime *each = flm_runtime_at(i);
        if (each->runs_on && each->runs_on(thread))
            return each;
    }
    return NULL;
}

flame_status flm_detect_runtime(struct assembler *to, process_state *process)
{
    if (process->runtime == &flm_other_runtimes) /* it may have loaded one that can be read */
        flm_forget_runtime(process);
    for (size_t i = 0; !process->runtime && flm_runtime_at(i); i++) {
        const runtime *each = flm_runtime_at(i);
        if (each->detect)
            TRY(each->detect(to, process, &process->runtime_state));
        if (process->runtime_state)
            process->runtime = each;
    }
    process->searched_version = process->space.version;
    return FLAME_OK;
}

void flm_forget_runtime(process_state *process)
{
    if (process->runtime && process->runtime->forget)
        process->runtime->forget(process->runtime_state);
    process->runtime = NULL;
    process->runtime_state = NULL;
}
