/* The kernel's symbols, from kallsyms. */
#include "primitives/words.h"
#include "symbols/modules.h"

#include <limits.h>
#include <stdlib.h>

/* Half of a kernel's symbols name the padding before a function, where nothing runs. */
static bool is_padding(flame_str name)
{
    return flm_str_starts(name, "__pfx_") || flm_str_starts(name, "__cfi_");
}

/* "ffffffff81000000 T _text", perhaps with "[module]". Without permission the addresses are 0. */
static flame_status take_kernel_line(module_set *set, symbol_table *table, const char *line)
{
    const char *type = strchr(line, ' ');
    if (!type++ || !type[0] || type[1] != ' ')
        return FLAME_OK;
    flame_str name = {type + 2, strcspn(type + 2, " \t\r\n")};
    bool is_anchor = set->kernel.anchor && flm_str_is(name, set->kernel.anchor);
    bool is_code = strchr("tTwW", *type) && !flm_str_starts(name, "$") && !is_padding(name);
    flame_str digits = {line, (size_t)(type - 1 - line)};
    uint64_t address = is_anchor || is_code ? flm_hex_value(digits) : 0;
    if (address && is_anchor)
        set->kernel.shift = address - set->kernel.anchor_address;
    if (!address || !is_code)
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
    flame_status status = FLAME_OK;
    char *line = NULL;
    size_t capacity = 0;
    while (status == FLAME_OK && getline(&line, &capacity, file) > 0)
        status = take_kernel_line(set, table, line);
    free(line);
    fclose(file);
    return status;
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
