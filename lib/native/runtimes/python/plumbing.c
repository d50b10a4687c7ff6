#include "plumbing.h"

static bool starts_with_any(flame_str text, const char *const *starts, size_t count)
{
    while (count > 0 && !flm_str_starts(text, starts[count - 1]))
        count--;
    return count > 0;
}

bool flm_is_python_binary(flame_str path)
{
    flame_str name = flm_base_name(path);
    flm_take_prefix(&name, "platform-"); /* as Red Hat calls its own */
    flm_take_prefix(&name, "lib");
    return flm_str_is(name, "python") || flm_str_starts(name, "python3");
}

bool flm_is_c_library(flame_str path)
{
    static const char *const starts[] = {"libc.", "libc-", "libpthread", "ld-"};
    return starts_with_any(flm_base_name(path), starts, COUNT_OF(starts));
}

flame_str flm_plain_symbol(const char *symbol)
{
    return symbol ? (flame_str){symbol, strcspn(symbol, ".")} : STR("");
}

bool flm_py_is_evaluator(flame_str symbol)
{
    return flm_str_is(symbol, "_PyEval_EvalFrameDefault");
}

bool flm_py_is_collector(flame_str symbol)
{
    static const char *const starts[] = {
        "gc_collect", "_PyGC_Collect",         "PyGC_Collect",
        "_Py_RunGC",  "collect_with_callback", "collect_generations"};
    return flm_str_is(symbol, "collect") || starts_with_any(symbol, starts, COUNT_OF(starts));
}

bool flm_py_is_phase(flame_str symbol)
{
    static const char *const starts[] = {"Py_Initialize", "pymain_init", "Py_RunMain",
                                         "Py_Finalize", "_Py_Finalize"};
    return starts_with_any(symbol, starts, COUNT_OF(starts));
}

static bool is_of_the_api(flame_str symbol)
{
    return flm_str_starts(symbol, "Py") || flm_str_starts(symbol, "_Py") ||
           flm_str_starts(symbol, "_TAIL_CALL");
}

static bool calls_c_functions(flame_str symbol)
{
    return flm_str_starts(symbol, "cfunction_") || flm_str_starts(symbol, "method_vectorcall_");
}

/* The evaluator calls many builtins directly, as it does its helpers, so only a name tells. */
bool flm_py_is_builtin(flame_str symbol, flame_str caller)
{
    static const char *const starts[] = {
        "builtin_",       "os_",
        "posix_",         "time_",
        "math_",          "sys_",
        "sock_",          "select_",
        "signal_",        "zlib_",
        "binascii_",      "marshal_",
        "lock_",          "rlock_",
        "_io_",           "_sre_",
        "_codecs_",       "_heapq_",
        "_bisect_",       "_pickle_",
        "_random_",       "_functools_",
        "encoder_call",   "scanner_call",
        "list_sort",      "list_index",
        "list_remove",    "list_count",
        "list_insert",    "unicode_join",
        "unicode_split",  "unicode_replace",
        "unicode_encode", "do_string_format",
        "bytes_decode",
    };
    if (!symbol.len || is_of_the_api(symbol) || flm_str_ends(symbol, "dealloc"))
        return false;
    return calls_c_functions(caller) || starts_with_any(symbol, starts, COUNT_OF(starts));
}

bool flm_py_may_be_hosts(flame_str symbol)
{
    static const char *const starts[] = {"pymain_",       "pyrun_",       "run_mod",
                                         "run_eval_code", "slot_",        "gen_send",
                                         "call_function", "do_call_core", "function_code_fastcall",
                                         "thread_run",    "t_bootstrap",  "pythread_"};
    return symbol.len && !is_of_the_api(symbol) && !calls_c_functions(symbol) &&
           !flm_str_contains(symbol, "vectorcall") &&
           !starts_with_any(symbol, starts, COUNT_OF(starts));
}
