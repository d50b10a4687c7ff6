#include "symbols/modules.h"

#include "clock.h"
#include "primitives/hash.h"
#include "symbols/go.h"
#include "symbols/jit/jit.h"

#include <pthread.h>

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static flame_status keep_option(module_set *set, const char *value, const char **out)
{
    *out = value ? flm_arena_keep(set->ctx, &set->texts, flm_str(value)) : NULL;
    return value && !*out ? FLAME_ERR_MEMORY : FLAME_OK;
}

flame_status flm_modules_init(module_set *set, const flame_context *ctx, const flame_args *args)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    *set = (module_set){.ctx = ctx,
                        .made_at = flm_nanoseconds(CLOCK_REALTIME),
                        .opens_files = !flame_args_int(args, "no-files"),
                        .rescued.lock = PTHREAD_MUTEX_INITIALIZER,
                        .fetches = flame_args_int(args, "debuginfod"),
                        .nowhere = {.kind = MODULE_NO_CODE, .path = "[unknown]"}};
    TRY(keep_option(set, flame_args_string(args, "symfs", 0), &set->symfs));
    TRY(keep_option(set, flame_args_string(args, "kallsyms", 0), &set->kallsyms));
    for (const char *folder; (folder = flame_args_string(args, "debug-dir", set->folders.count));) {
        TRY(keep_option(set, folder, &folder));
        TRY(VECTOR_PUSH(ctx, &set->folders, folder));
    }
    return FLAME_OK;
}

static void free_table(const flame_context *ctx, symbol_table *table)
{
    VECTOR_FREE(ctx, &table->symbols);
    VECTOR_FREE(ctx, &table->ranges);
}

static void close_module(const flame_context *ctx, code_module *module)
{
    dwarf_cfi_end(module->frames[0]);
    flm_debug_info_free(ctx, module->info);
    free_table(ctx, &module->table);
    flm_jit_free(ctx, module);
    flm_go_table_free(ctx, module->go_table);
    VECTOR_FREE(ctx, &module->segments);
    VECTOR_FREE(ctx, &module->functions);
    flm_elf_close(module->mini_debug);
    flm_elf_close(module->debug);
    flm_elf_close(module->image);
    flm_map_free(ctx, &module->places[0]);
    flm_map_free(ctx, &module->places[1]);
}

void flm_modules_free(module_set *set)
{
    const flame_context *ctx = set->ctx;
    for (size_t i = 0; i < set->modules.count; i++) {
        close_module(ctx, set->modules.items[i]);
        flm_free(ctx, set->modules.items[i], 1, sizeof(code_module));
    }
    close_module(ctx, &set->nowhere);
    for (size_t i = 0; i < MOST_RESCUED_FILES; i++)
        flm_elf_close(set->rescued.items[i].file);
    free_table(ctx, &set->kernel.table);
    flm_map_free(ctx, &set->by_identity);
    flm_map_free(ctx, &set->recorded_ids);
    flm_map_free(ctx, &set->demangled);
    flm_map_free(ctx, &set->qualified);
    VECTOR_FREE(ctx, &set->modules);
    VECTOR_FREE(ctx, &set->folders);
    VECTOR_FREE(ctx, &set->listed_files);
    VECTOR_FREE(ctx, &set->texts_by_index);
    flm_arena_free(ctx, &set->texts);
}

flame_status flm_modules_keep(module_set *set, id_map *map, uint64_t key, flame_str text)
{
    const char *copy = flm_arena_keep(set->ctx, &set->texts, text);
    TRY(copy ? VECTOR_PUSH(set->ctx, &set->texts_by_index, copy) : FLAME_ERR_MEMORY);
    return flm_map_put(set->ctx, map, key, (uint32_t)set->texts_by_index.count - 1);
}

const char *flm_modules_kept(const module_set *set, const id_map *map, uint64_t key)
{
    uint32_t index = flm_map_get(map, key);
    return index == FLAME_NONE ? NULL : set->texts_by_index.items[index];
}

flame_status flm_modules_expect(module_set *set, flame_str path, flame_str build_id)
{
    return flm_modules_keep(set, &set->recorded_ids, flm_hash(path.data, path.len, 0), build_id);
}

const char *flm_modules_expected(const module_set *set, flame_str path)
{
    return flm_modules_kept(set, &set->recorded_ids, flm_hash(path.data, path.len, 0));
}

flame_status flm_module(module_set *set, module_kind kind, flame_str path, flame_str build_id,
                        uint64_t identity, code_module **out)
{
    uint64_t key = flm_hash(path.data, path.len, 8 * identity + kind);
    key = build_id.len ? flm_hash(build_id.data, build_id.len, key) : key;
    uint32_t index = flm_map_get(&set->by_identity, key);
    if (index != FLAME_NONE) {
        *out = set->modules.items[index];
        return FLAME_OK;
    }
    const char *copy = flm_arena_keep(set->ctx, &set->texts, path);
    TRY(copy ? VECTOR_RESERVE(set->ctx, &set->modules, set->modules.count + 1) : FLAME_ERR_MEMORY);
    code_module *module = flm_alloc(set->ctx, 1, sizeof *module);
    if (!module)
        return FLAME_ERR_MEMORY;
    *module = (code_module){.kind = kind, .path = copy};
    for (size_t i = 0; i < build_id.len && i < BUILD_ID_SIZE - 1; i++)
        module->build_id[i] =
            (char)(flm_is_hex(build_id.data[i]) ? flm_lower(build_id.data[i]) : '?');
    *out = set->modules.items[set->modules.count++] = module;
    return flm_map_put(set->ctx, &set->by_identity, key, (uint32_t)set->modules.count - 1);
}
