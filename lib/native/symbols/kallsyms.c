/* The kernel's symbols, from kallsyms. */
#include "primitives/words.h"
#include "symbols/modules.h"

#include <limits.h>
#include <stdlib.h>

/* "ffffffff81000000 T _text", perhaps with "[module]". Without permission the addresses are 0. */
static flame_status take_kernel_line(module_set *set, symbol_table *table, flame_str line)
{
    uint64_t address;
    if (!flm_take_hex_word(&line, &address) || !address)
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
    flame_status status = FLAME_OK;
    char *line = NULL;
    size_t capacity = 0;
    while (status == FLAME_OK && getline(&line, &capacity, file) > 0)
        status = take_kernel_line(set, table, (flame_str){line, strcspn(line, "\r\n")});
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
