/* Finding the program's main binary, which pprof expects as the first mapping. */
#include "formats/pprof/tables.h"

static flame_str last_part(flame_str path)
{
    size_t start = path.len;
    while (start > 0 && path.data[start - 1] != '/')
        start--;
    return flm_str_from(path, start);
}

/* It is no library, kernel, map of JIT code or memory without a file. */
static bool may_be_program(flame_str module)
{
    static const char *const starts[] = {"[", "//", "/memfd:", "/dev/", "anon"};
    static const char *const ends[] = {".so",     ".dylib", ".dll",    ".ko",    ".ko.xz",
                                       ".ko.zst", ".map",   "vmlinux", "inlined"};
    flame_str name = last_part(module);
    bool may = name.len > 0 && flm_str_find(name, ".so.") == NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        may = may && !flm_str_starts(module, starts[i]);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        may = may && !flm_str_ends(name, ends[i]);
    return may;
}

enum { NOT_PROGRAM, MAY_BE_PROGRAM, HAS_ITS_NAME, HAS_ITS_PATH };

static int likeness(flame_str module, flame_str program)
{
    if (!program.len)
        return may_be_program(module) ? MAY_BE_PROGRAM : NOT_PROGRAM;
    if (flm_str_equal(module, program))
        return HAS_ITS_PATH;
    return flm_str_equal(last_part(module), last_part(program)) ? HAS_ITS_NAME : NOT_PROGRAM;
}

uint32_t flm_pprof_find_program(const pprof_writer *writer, const mapping_use *uses)
{
    flame_str program = flm_str(flm_tree_get_meta(writer->tree, PROGRAM_KEY));
    uint32_t best = 0;
    int best_likeness = NOT_PROGRAM;
    for (uint32_t id = 1; id <= writer->mappings.keys.count; id++) {
        string_id module = writer->mappings.keys.items[id - 1].parts[0];
        int own = likeness(flm_tree_string(writer->tree, module), program);
        if (own > best_likeness ||
            (best && own == best_likeness && uses[id].locations > uses[best].locations)) {
            best = id;
            best_likeness = own;
        }
    }
    return best || !program.len ? best : (uint32_t)writer->mappings.keys.count + 1;
}
