#include "symbols/space.h"

#include "common/words.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define DELETED " (deleted)"

/* The index of the first mapping that ends after `address`. */
static size_t first_past(const address_space *space, uint64_t address)
{
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

code_place flm_space_find(module_set *modules, const address_space *space, uint64_t address)
{
    size_t index = first_past(space, address);
    if (index == space->mappings.count || space->mappings.items[index].start > address)
        return (code_place){.module = &modules->nowhere, .offset = address};
    const mapped_range *found = &space->mappings.items[index];
    return (code_place){.module = found->module, .offset = address - found->start + found->offset};
}

flame_status flm_space_insert(const flame_context *ctx, address_space *space, mapped_range added)
{
    if (added.start >= added.end)
        return FLAME_OK;
    size_t count = space->mappings.count, first = first_past(space, added.start), end = first;
    TRY(VECTOR_RESERVE(ctx, &space->mappings, count + 2));
    mapped_range *all = space->mappings.items, pieces[3];
    size_t piece_count = 0;
    while (end < count && all[end].start < added.end)
        end++;
    if (first < end && all[first].start < added.start) {
        pieces[piece_count] = all[first];
        pieces[piece_count++].end = added.start;
    }
    pieces[piece_count++] = added;
    if (first < end && all[end - 1].end > added.end) {
        mapped_range last = all[end - 1];
        pieces[piece_count++] = (mapped_range){added.end, last.end,
                                               last.offset + (added.end - last.start), last.module};
    }
    memmove(all + first + piece_count, all + end, (count - end) * sizeof *all);
    memcpy(all + first, pieces, piece_count * sizeof *all);
    space->mappings.count = count - (end - first) + piece_count;
    return FLAME_OK;
}

static bool has_no_file(flame_str path)
{
    static const char *const starts[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "[anon:", "[stack", "[heap]", "/SYSV", "/memfd:"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (flm_str_starts(path, starts[i]))
            return true;
    }
    return !path.len;
}

int32_t flm_status_number(int32_t tid, const char *key)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%" PRId32 "/status", tid);
    FILE *file = flm_open_regular(line);
    int32_t number = 0;
    while (file && !number && fgets(line, sizeof line, file)) {
        if (flm_str_starts(flm_str(line), key))
            number = (int32_t)strtol(flm_peek_last(flm_str(line)).data, NULL, 10);
    }
    if (file)
        fclose(file);
    return number;
}

/* A process in a container has other files, and another id, than we see. */
static flame_status find_live_path(module_set *modules, code_module *module,
                                   const mapped_file *file)
{
    char path[PATH_MAX + 64];
    if (module->kind == MODULE_JIT)
        snprintf(path, sizeof path, "/proc/%" PRId32 "/root/tmp/perf-%" PRId32 ".map", file->pid,
                 flm_status_number(file->pid, "NSpid:"));
    else if (flm_str_ends(file->path, DELETED))
        snprintf(path, sizeof path, "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64, file->pid,
                 file->start, file->end);
    else
        snprintf(path, sizeof path, "/proc/%" PRId32 "/root%s", file->pid, module->path);
    module->live_path = flm_arena_keep(modules->ctx, &modules->texts, flm_str(path));
    return module->live_path ? FLAME_OK : FLAME_ERR_MEMORY;
}

flame_status flm_space_map(module_set *modules, address_space *space, const mapped_file *file)
{
    char jit_map[sizeof "/tmp/perf--2147483648.map"];
    flame_str path = file->path;
    module_kind kind = flm_str_is(path, "[vdso]") ? MODULE_VDSO
                       : has_no_file(path)        ? file->is_code ? MODULE_JIT : MODULE_NO_CODE
                       : path.data[0] == '['      ? MODULE_NO_CODE
                                                  : MODULE_FILE;
    if (kind == MODULE_JIT) {
        snprintf(jit_map, sizeof jit_map, "/tmp/perf-%" PRId32 ".map", file->pid);
        path = flm_str(jit_map);
    }
    bool has_file = kind <= MODULE_VDSO;
    mapped_range added = {file->start, file->end, has_file ? file->offset : file->start, NULL};
    added.offset = kind == MODULE_VDSO ? 0 : added.offset;
    TRY(flm_module(modules, kind, path, file->build_id, has_file ? file->inode : 0, &added.module));

    /* A recorded process may be long gone, and its id another's: only a build id can tell. */
    code_module *module = added.module;
    bool may_be_live =
        modules->is_live ||
        (kind == MODULE_FILE && (*module->build_id || flm_modules_expected(modules, path)));
    if (file->pid && may_be_live && modules->opens_files && !module->live_path)
        TRY(find_live_path(modules, module, file));
    return flm_space_insert(modules->ctx, space, added);
}

flame_status flm_space_map_kernel(module_set *modules, address_space *space)
{
    mapped_range kernel = {UINTPTR_MAX / 2, UINT64_MAX, UINTPTR_MAX / 2, NULL};
    TRY(flm_module(modules, MODULE_KERNEL, STR(KERNEL_NAME), STR(""), 0, &kernel.module));
    return flm_space_insert(modules->ctx, space, kernel);
}

/* "55d0c000-55d0d000 r-xp 00002000 fe:01 1234   /usr/bin/app" */
static mapped_file parse_mapping(flame_str line, int32_t pid)
{
    flm_take_suffix(&line, "\n");
    flame_str range = flm_first_word(&line), start = STR("");
    flm_str_split(&range, '-', &start);
    mapped_file file = {.start = flm_hex_value(start), .end = flm_hex_value(range), .pid = pid};
    file.is_code = flm_str_contains(flm_first_word(&line), "x");
    file.offset = flm_hex_value(flm_first_word(&line));
    flm_first_word(&line);
    file.inode = flm_hex_value(flm_first_word(&line));
    file.path = flm_str_trim_left(line);
    return file;
}

flame_status flm_space_read(module_set *modules, address_space *space, int32_t pid)
{
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%" PRId32 "/maps", pid);
    FILE *maps = flm_open_regular(line);
    if (!maps)
        return FLAME_ERR_IO;
    flame_status status = FLAME_OK;
    while (status == FLAME_OK && fgets(line, sizeof line, maps)) {
        mapped_file file = parse_mapping(flm_str(line), pid);
        if (file.is_code)
            status = flm_space_map(modules, space, &file);
    }
    fclose(maps);
    return status;
}
