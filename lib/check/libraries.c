/* Which functions are not the user's. A module or a file tells best, and else the name. */
#include "check/trial.h"
#include "primitives/words.h"
#include "view/places.h"

static bool starts_with_any(flame_str text, const char *prefixes)
{
    flame_str rest = flm_str(prefixes), prefix;
    while (flm_str_split(&rest, '|', &prefix)) {
        if (text.len >= prefix.len && flm_str_equal(flm_str_prefix(text, prefix.len), prefix))
            return true;
    }
    return false;
}

static bool is_system_module(flame_str path)
{
    flame_str name = flm_path_tail(path, 1);
    return starts_with_any(path, "/lib/|/lib64/|/usr/lib/|/usr/lib32/|/usr/lib64/|/System/|[") ||
           starts_with_any(name, "libc.|libc-|libm.|libm-|libstdc++|libc++|libgcc|libpthread|ld-|"
                                 "libjemalloc|libtcmalloc|libmimalloc|libsystem_|libjvm.|libpython|"
                                 "python3|libnode.|ntdll|ucrtbase|KERNEL|kernel32") ||
           flm_str_is(name, "node");
}

static bool is_runtime_file(flame_str path)
{
    path = flm_cut_if_long(path);
    return starts_with_any(path, "node:|<frozen |/usr/include/|/rustc/") ||
           (flm_str_contains(path, "/lib/python3") && !flm_str_contains(path, "-packages/"));
}

/* Templates and generics are compiled into the user's own module. */
static bool is_in_standard_namespace(flame_str name)
{
    flm_take_prefix(&name, "<");
    return starts_with_any(name,
                           "std::|__gnu_cxx::|__cxxabiv1::|core::|alloc::|hashbrown::|__rust_|"
                           "java.|java/|jdk.|jdk/|sun.|sun/|v8::|Builtins_");
}

/* Go links its library into the program. Java's packages "io." and "net." are not meant. */
static bool is_in_go_library(const flame_frame *frame, flame_str name)
{
    if (frame->file.len && !flm_str_ends(frame->file, ".go") && !flm_str_ends(frame->file, ".s"))
        return false;
    return starts_with_any(
        name, "archive/|bufio.|bytes.|compress/|container/|context.|crypto/|database/sql|"
              "encoding/|fmt.|hash/|html/template.|internal/|io.(|io.Copy|io.Read|"
              "log.|log/slog|maps.|math.|math/|net.(|net/http.|net/textproto.|net/url.|"
              "os.|path/filepath.|reflect.|regexp.|regexp/|runtime.|runtime/|slices.|"
              "sort.|strconv.|strings.|sync.|sync/|syscall.|text/template|time.|"
              "unicode.|unicode/");
}

static bool is_in_c_library(flame_str name)
{
    static const char *const functions[] = {
        "malloc",    "calloc",       "realloc",      "free",    "cfree",  "malloc_consolidate",
        "sysmalloc", "unlink_chunk", "memcpy",       "memmove", "memset", "memcmp",
        "memchr",    "strlen",       "strcmp",       "strncmp", "strchr", "strcpy",
        "qsort",     "_start",       "start_thread", "clone",   "clone3", "syscall",
    };
    if (flm_str_starts(name, "__")) /* but not Python's __init__ */
        return !flm_str_ends(flm_peek_first(name), "__");
    return flm_str_is_any(name, functions, COUNT_OF(functions)) ||
           starts_with_any(name,
                           "_int_|_IO_|_dl_|tcache_|operator new|operator delete|_Py|PyObject_");
}

function_role flm_role_of(const flame_frame *frame, flame_str name)
{
    if (starts_with_any(name, "asm_|entry_SYSCALL|el0t_") && frame->module.len == 0)
        return ROLE_GATE;
    bool is_no_code = frame->kind == FLAME_KIND_PROCESS || frame->kind == FLAME_KIND_THREAD ||
                      frame->kind == FLAME_KIND_LABEL;
    bool lacks_name = flm_str_starts(name, "[") || flm_str_starts(name, "0x");
    bool is_library = is_no_code || lacks_name || frame->kind == FLAME_KIND_KERNEL ||
                      flm_str_ends(frame->name, "@plt") || is_in_standard_namespace(name) ||
                      is_in_go_library(frame, name) || is_runtime_file(frame->file) ||
                      (frame->module.len ? is_system_module(frame->module) : is_in_c_library(name));
    return is_library ? ROLE_LIBRARY : ROLE_USER;
}
