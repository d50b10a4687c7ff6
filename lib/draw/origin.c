#include "draw/origin.h"

#include "primitives/str.h"

static code_origin language_of(const flame_frame *frame)
{
    static const struct {
        const char *suffix;
        code_origin language;
    } files[] = {
        {".py", ORIGIN_PYTHON},      {".java", ORIGIN_JAVA},     {".kt", ORIGIN_JAVA},
        {".scala", ORIGIN_JAVA},     {".js", ORIGIN_JAVASCRIPT}, {".mjs", ORIGIN_JAVASCRIPT},
        {".cjs", ORIGIN_JAVASCRIPT}, {".ts", ORIGIN_JAVASCRIPT},
    };
    flame_str file = frame->file;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (flm_str_ends(file, files[i].suffix))
            return files[i].language;
    }
    if (flm_str_starts(file, "<frozen ") || flm_str_is(file, "<string>") ||
        flm_str_starts(frame->name, "py::"))
        return ORIGIN_PYTHON;
    if (flm_str_starts(file, "node:") || flm_str_starts(frame->name, "JS:"))
        return ORIGIN_JAVASCRIPT;
    bool is_generated_by_jvm = flm_str_contains(frame->name, "$$Lambda") ||
                               flm_str_starts(frame->name, "java.") ||
                               flm_str_starts(frame->name, "jdk.");
    return is_generated_by_jvm ? ORIGIN_JAVA : ORIGIN_RUNTIME;
}

/* Any executable counts as the program, since a recording follows the processes that it starts. */
static code_origin native_origin(flame_str module)
{
    flame_str file = flm_base_name(module);
    if (flm_str_is(file, "[vdso]"))
        return ORIGIN_KERNEL;
    if (file.len == 0 || file.data[0] == '[')
        return ORIGIN_NONE;
    bool is_library = flm_str_ends(file, ".so") || flm_str_contains(file, ".so.") ||
                      flm_str_ends(file, ".dylib") || flm_str_ends(file, ".dll");
    return is_library ? ORIGIN_LIBRARY : ORIGIN_PROGRAM;
}

code_origin flm_origin_of(const flame_frame *frame)
{
    switch (frame->kind) {
    case FLAME_KIND_KERNEL:
        return ORIGIN_KERNEL;
    case FLAME_KIND_JIT:
    case FLAME_KIND_INTERPRETED:
        return language_of(frame);
    case FLAME_KIND_UNKNOWN:
    case FLAME_KIND_NATIVE:
        return native_origin(frame->module);
    default:
        return ORIGIN_NONE;
    }
}

const char *flm_origin_title(code_origin origin)
{
    static const char *const titles[ORIGIN_COUNT] = {
        "program", "libraries", "kernel", "Python", "Java", "JavaScript", "JIT or script", "other",
    };
    return titles[origin];
}
