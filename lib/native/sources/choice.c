/* The one place that chooses among the ways to sample a live program. */
#include "sources/source.h"

#include <unistd.h>

bool flm_is_for_this_process(const source_request *request)
{
    return request->pid_count == 1 && request->pids[0] == getpid();
}

const source_type *flm_choose_source(const source_request *request)
{
    if (flame_args_int(request->args, "heap"))
        return &flm_heap_source;
    if (flame_args_string(request->args, "event", 0))
        return &flm_perf_events_source;
    flame_str method = flm_str(flame_args_string(request->args, "method", 0));
    if (flm_str_is(method, "ptrace"))
        return &flm_ptrace_source;
    if (flm_str_is(method, "signal"))
        return &flm_signal_source;
    if (flm_str_is(method, "auto"))
        return flm_is_for_this_process(request) ? &flm_signal_source : &flm_either_source;
    return &flm_perf_events_source;
}
