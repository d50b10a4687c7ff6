#include "process/compilers.h"

#include "process/procfs.h"

/* Also as "gcc-12", "clang++-17" or, cut short by the kernel, "x86_64-linux-gn". */
static bool is_compiler(flame_str name)
{
    static const char *const names[] = {
        "cc",    "c++",     "gcc",   "g++",      "cc1",   "cc1plus", "cc1obj", "f951", "gnat1",
        "clang", "clang++", "rustc", "gfortran", "javac", "compile", "swiftc", "nvcc", "flang"};
    flame_str first = name;
    flm_str_split(&name, '-', &first);
    return flm_str_is_any(first, names, COUNT_OF(names)) || flm_str_starts(name, "linux-");
}

static bool is_source_file(flame_str word, flame_str before)
{
    static const char *const suffixes[] = {
        ".c",    ".cc", ".cpp", ".cxx", ".C",   ".c++", ".m",    ".mm",    ".cu", ".rs", ".go",
        ".java", ".f",  ".f90", ".F90", ".adb", ".S",   ".cppm", ".swift", ".i",  ".ii"};
    static const char *const take_values[] = {"-o",  "-D",  "-include",  "-MT",
                                              "-MQ", "-MF", "-dumpbase", "-main-file-name"};
    size_t dot = flm_str_find_last(word, '.');
    return dot != NOT_FOUND &&
           flm_str_is_any(flm_str_from(word, dot), suffixes, COUNT_OF(suffixes)) &&
           !flm_str_starts(word, "-") && !flm_str_contains(word, "=") &&
           !flm_str_is_any(before, take_values, COUNT_OF(take_values));
}

bool flm_find_source_file(int32_t pid, flame_str name, char out[SOURCE_FILE_SIZE])
{
    char text[32 * 1024];
    if (!is_compiler(name))
        return false;
    flame_str arguments = flm_read_task_file(pid, pid, "cmdline", text, sizeof text);
    flame_str before = STR("");
    for (flame_str word; flm_str_split(&arguments, '\0', &word); before = word) {
        if (!is_source_file(word, before))
            continue;
        size_t len = flm_min_size(word.len, SOURCE_FILE_SIZE - 1);
        memcpy(out, word.data + word.len - len, len);
        out[len] = '\0';
        return true;
    }
    return false;
}
