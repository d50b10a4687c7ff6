/* Symbols that come as text: the kernel's kallsyms, and the perf-PID.map of a JIT compiler. */
#include "common/words.h"
#include "symbols/modules.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef flame_status (*line_fn)(module_set *set, symbol_table *table, flame_str line);

/* Takes whole lines only, as a compiler may be writing the last one, and closes the file. */
static flame_status read_lines(module_set *set, symbol_table *table, FILE *file, line_fn take,
                               uint64_t *bytes_read)
{
    flame_status status = FLAME_OK;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; status == FLAME_OK && (len = getline(&line, &capacity, file)) > 0 &&
                      (line[len - 1] == '\n' || !set->is_live);) {
        flame_str text = {line, (size_t)len};
        flm_take_suffix(&text, "\n");
        flm_take_suffix(&text, "\r");
        status = take(set, table, text);
        *bytes_read += (uint64_t)len;
    }
    free(line);
    fclose(file);
    return status;
}

static bool take_hex(flame_str *line, uint64_t *value)
{
    flame_str digits = flm_first_word(line);
    flm_take_prefix(&digits, "0x");
    *value = flm_hex_value(digits);
    return flm_all_hex(digits);
}

/* "ffffffff81000000 T _text", perhaps with "[module]". Without permission the addresses are 0. */
static flame_status take_kernel_line(module_set *set, symbol_table *table, flame_str line)
{
    uint64_t address;
    if (!take_hex(&line, &address) || !address)
        return FLAME_OK;
    flame_str type = flm_first_word(&line), name = flm_first_word(&line);
    if (set->kernel.anchor && flm_str_is(name, set->kernel.anchor))
        set->kernel.shift = address - set->kernel.anchor_address;
    if (!flm_all_of(type, "tTwW") || flm_str_starts(name, "$"))
        return FLAME_OK;
    return flm_add_symbol(set, table,
                          (table_symbol){.name = flm_arena_keep(set->ctx, &set->texts, name)},
                          address, UINT64_MAX);
}

static flame_status try_kernel_list(module_set *set, const char *path)
{
    symbol_table *table = &set->kernel.table;
    FILE *file = flm_open_regular(path);
    if (!file)
        return FLAME_OK;
    table->ranges.count = table->symbols.count = 0;
    set->kernel.shift = 0;
    return read_lines(set, table, file, take_kernel_line, &(uint64_t){0});
}

flame_status flm_load_kernel_symbols(module_set *set)
{
    symbol_table *table = &set->kernel.table;
    const char *build_id = flm_modules_expected(set, STR(KERNEL_NAME));
    char cached[PATH_MAX];
    /* perf's copy is far quicker to read than the kernel's, but may be of another boot. */
    if (set->kallsyms)
        TRY(try_kernel_list(set, set->kallsyms));
    else if (build_id && flm_cached_path(build_id, "kallsyms", cached, sizeof cached))
        TRY(try_kernel_list(set, cached));
    if (!set->kallsyms && (!table->symbols.count || set->kernel.shift) &&
        (build_id ? flm_is_running_kernel(build_id) : set->kernel.is_this_release)) {
        TRY(try_kernel_list(set, "/proc/kallsyms"));
        if (!build_id && set->kernel.shift) /* nothing then shows that it is the same kernel */
            table->ranges.count = 0;
    }
    return flm_index_symbols(set, table);
}

/* "7f12a0 1c0 JS:*handle /srv/app.js:3" */
static flame_status take_jit_line(module_set *set, symbol_table *table, flame_str line)
{
    uint64_t start, size;
    if (!take_hex(&line, &start) || !take_hex(&line, &size) || line.len < 2)
        return FLAME_OK;
    const char *name = flm_arena_keep(set->ctx, &set->texts, flm_str_from(line, 1));
    return flm_add_symbol(set, table, (table_symbol){.name = name, .has_size = true}, start,
                          start + size);
}

flame_status flm_load_jit_symbols(module_set *set, code_module *module)
{
    char path[PATH_MAX];
    struct stat info;
    snprintf(path, sizeof path, "%s%s", set->symfs ? set->symfs : "", module->path);
    const char *const paths[] = {module->live_path, path, module->path};
    size_t found = 0;
    while (found < COUNT_OF(paths) && (!paths[found] || stat(paths[found], &info) != 0))
        found++;
    bool has_grown = found < COUNT_OF(paths) && (uint64_t)info.st_size > module->bytes_read;
    FILE *file = has_grown ? flm_open_regular(paths[found]) : NULL;
    if (file) {
        module->table.is_loaded = false;
        fseeko(file, (off_t)module->bytes_read, SEEK_SET);
        TRY(read_lines(set, &module->table, file, take_jit_line, &module->bytes_read));
    }
    return module->table.is_loaded ? FLAME_OK : flm_index_symbols(set, &module->table);
}
