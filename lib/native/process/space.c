#include "process/space.h"

#include "clock.h"
#include "primitives/hash.h"
#include "process/procfs.h"
#include "symbols/jit/jit.h"

#include <inttypes.h>
#include <unistd.h>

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

static module_kind kind_of(const mapped_file *file)
{
    if (flm_str_is(file->path, "[vdso]"))
        return MODULE_VDSO;
    if (has_no_file(file->path))
        return file->is_code ? MODULE_JIT : MODULE_NO_CODE;
    return file->path.data[0] == '[' ? MODULE_NO_CODE : MODULE_FILE;
}

/* ---- Files ---- */

/* Looks at a path as a process in a container sees it, or as we do if the process has ended. */
static bool look_at_path(const mapped_file *file, struct stat *info, bool *has_root)
{
    char path[PATH_MAX + 64];
    int root_len =
        snprintf(path, sizeof path, "/proc/%" PRId32 "/root", flm_living_thread(file->pid));
    snprintf(path + root_len, PATH_MAX, "%.*s", (int)file->path.len, file->path.data);
    *has_root = true;
    if (stat(path, info) == 0)
        return true;
    /* The root is looked at afterwards, as the process may end at any moment. */
    path[root_len] = '\0';
    *has_root = stat(path, info) == 0;
    snprintf(path, PATH_MAX, "%.*s", (int)file->path.len, file->path.data);
    return !*has_root && stat(path, info) == 0;
}

static bool is_since_mapping(const mapped_file *file, struct timespec when)
{
    uint64_t time = flm_file_time(when);
    return file->time && time > file->time && time <= flm_nanoseconds(CLOCK_REALTIME);
}

/* Which file a mapping without a build id has. False if its path does not lead there any more. */
static bool find_version(const mapped_file *file, file_version *version)
{
    struct stat info;
    bool has_root;
    if (!look_at_path(file, &info, &has_root))
        return false;
    /* An overlay file system may number a file otherwise than the mapping does. */
    bool has_stayed = has_root && file->time && !is_since_mapping(file, info.st_ctim);
    if (info.st_ino != file->inode && !has_stayed)
        return false;
    version->inode = info.st_ino;
    /* What was overwritten meanwhile gets a version that no file has. */
    if (!is_since_mapping(file, info.st_mtim)) {
        version->size = (uint64_t)info.st_size;
        version->modified = flm_file_time(info.st_mtim);
    }
    return true;
}

static void hold(code_module *module, const mapped_file *file)
{
    module->holder.pid = file->pid;
    module->holder.start = file->start;
    module->holder.end = file->end;
    module->holder.inode = file->inode;
}

/* The last process to have it may have ended too soon for the file to be found. */
static void look_again(code_module *module)
{
    if (module->image || module->debug)
        return;
    module->is_looked_for = false;
    module->table.is_loaded = false;
    module->has_tried_info = false;
    module->has_tried_frames = false;
    module->has_tried_functions = false;
}

static flame_status find_live_module(module_set *modules, mapped_file file, code_module **out)
{
    file_version version = {0};
    bool has_left_path = flm_take_suffix(&file.path, DELETED);
    if (!has_left_path && !file.build_id.len && !modules->symfs)
        has_left_path = !find_version(&file, &version);
    uint64_t identity = flm_hash(&version, sizeof version, file.inode);
    TRY(flm_module(modules, MODULE_FILE, file.path, file.build_id, identity, out));
    code_module *module = *out;
    if (!module->holder.pid && !has_left_path)
        has_left_path = !look_at_path(&file, &(struct stat){0}, &(bool){0});
    module->version = version;
    module->has_left_path = has_left_path;
    /* A JIT compiler may map its memfd thousands of times. */
    bool is_news = module->holder.pid != file.pid || file.build_id.len;
    hold(module, &file);
    if (!is_news)
        return FLAME_OK;
    look_again(module);
    if (has_left_path)
        flm_module_secure(modules, module);
    return FLAME_OK;
}

static flame_status find_file_module(module_set *modules, module_kind kind, const mapped_file *file,
                                     code_module **out)
{
    bool is_live = modules->is_live && modules->opens_files && file->pid;
    if (is_live && kind == MODULE_FILE)
        return find_live_module(modules, *file, out);
    bool is_narrow_vdso = is_live && file->end <= UINT32_MAX;
    TRY(flm_module(modules, kind, file->path, file->build_id, file->inode + is_narrow_vdso, out));
    /* A recorded process may be long gone, and its id another's: only a build id can tell. */
    bool has_build_id = file->build_id.len || flm_modules_expected(modules, file->path);
    if (is_live || (kind == MODULE_FILE && has_build_id && !(*out)->holder.pid))
        hold(*out, file);
    return FLAME_OK;
}

/* ---- Code without a file ---- */

static bool is_copy_of(code_module *module, uint64_t offset, const mapped_file *file)
{
    enum { COMPARED_BYTES = 1024 };
    char copied[COMPARED_BYTES];
    elf_file *image = module->image;
    if (!image || offset >= image->size)
        return false;
    size_t len = flm_min_size(image->size - offset, sizeof copied);
    return flm_elf_fetch(image, image->bytes + offset, len) &&
           flm_read_memory(flm_living_thread(file->pid), file->start, copied, len) == len &&
           memcmp(copied, image->bytes + offset, len) == 0;
}

/*
 * A loader for huge pages copies code over itself. Nothing tells of a library that was unloaded,
 * though, and a JIT compiler may have taken its place.
 */
static flame_status is_remapped(module_set *modules, const address_space *space,
                                const mapped_file *file, bool *out)
{
    code_place first = flm_space_find(modules, space, file->start);
    if (first.module->kind != MODULE_FILE)
        return FLAME_OK;
    TRY(flm_module_open(modules, first.module));
    *out = first.module == space->program || is_copy_of(first.module, first.offset, file);
    return FLAME_OK;
}

/* `*out` stays NULL unless the memory holds a binary. */
static flame_status find_memfd_module(module_set *modules, const mapped_file *file,
                                      code_module **out)
{
    code_module *module;
    if (!flm_str_starts(file->path, "/memfd:"))
        return FLAME_OK;
    TRY(find_live_module(modules, *file, &module));
    if (module->image || file->build_id.len)
        *out = module;
    return FLAME_OK;
}

static flame_status map_unnamed_code(module_set *modules, address_space *space,
                                     const mapped_file *file)
{
    mapped_range added = {file->start, file->end, file->offset, NULL};
    bool stays = false;
    if (modules->is_live && modules->opens_files && file->pid) {
        TRY(is_remapped(modules, space, file, &stays));
        TRY(find_memfd_module(modules, file, &added.module));
    }
    if (!added.module && stays)
        return FLAME_OK;
    if (!added.module) {
        added.offset = file->start;
        TRY(flm_jit_module(modules, file->pid, &added.module));
        space->jit = added.module;
    }
    return flm_space_insert(modules->ctx, space, added);
}

flame_status flm_space_map(module_set *modules, address_space *space, const mapped_file *file)
{
    module_kind kind = kind_of(file);
    if (kind == MODULE_JIT)
        return map_unnamed_code(modules, space, file);
    mapped_range added = {file->start, file->end, file->start, NULL};
    if (kind == MODULE_NO_CODE) {
        TRY(flm_module(modules, kind, file->path, file->build_id, 0, &added.module));
    } else {
        TRY(flm_jit_notice_file(modules, file));
        added.offset = kind == MODULE_VDSO ? 0 : file->offset;
        TRY(find_file_module(modules, kind, file, &added.module));
    }
    if (!space->mappings.count)
        space->program = added.module;
    return flm_space_insert(modules->ctx, space, added);
}

flame_status flm_space_map_kernel(module_set *modules, address_space *space)
{
    mapped_range kernel = {UINTPTR_MAX / 2, UINT64_MAX, UINTPTR_MAX / 2, NULL};
    TRY(flm_module(modules, MODULE_KERNEL, STR(KERNEL_NAME), STR(""), 0, &kernel.module));
    return flm_space_insert(modules->ctx, space, kernel);
}

/* The first mapping of the file that /proc has listed last. */
typedef struct file_head {
    mapped_file file;
    uint64_t end; /* of its latest mapping */
    char path[PATH_MAX];
} file_head;

static void note_file(file_head *head, const mapped_file *file)
{
    if (file->inode != head->file.inode) {
        snprintf(head->path, sizeof head->path, "%.*s", (int)file->path.len, file->path.data);
        head->file = *file;
        head->file.path = flm_str(head->path);
    }
    head->end = file->end;
}

/* Code that was copied over itself before we came leaves a hole among its file's mappings. */
static flame_status fill_hole(module_set *modules, address_space *space, file_head *head,
                              const mapped_file *hole)
{
    mapped_range added = {hole->start, hole->end, 0, NULL};
    if (!modules->opens_files || hole->start != head->end || head->file.offset)
        return FLAME_OK;
    TRY(find_live_module(modules, head->file, &added.module));
    TRY(flm_module_open(modules, added.module));
    /* The first page may begin before the segment does. */
    uint64_t inside = flm_min_size((size_t)(hole->end - hole->start), (size_t)getpagesize()) - 1;
    added.offset =
        flm_module_offset(added.module, hole->start + inside - head->file.start) - inside;
    if (!is_copy_of(added.module, added.offset, hole))
        return FLAME_OK;
    head->end = hole->end;
    return flm_space_insert(modules->ctx, space, added);
}

static flame_status map_listed(module_set *modules, address_space *space, file_head *head,
                               const mapped_file *file)
{
    module_kind kind = kind_of(file);
    if (kind == MODULE_FILE)
        note_file(head, file);
    else if (kind == MODULE_JIT)
        TRY(fill_hole(modules, space, head, file));
    return file->is_code ? flm_space_map(modules, space, file) : FLAME_OK;
}

flame_status flm_space_read(module_set *modules, address_space *space, int32_t pid)
{
    maps_reader maps;
    if (!flm_maps_open(&maps, pid))
        return FLAME_ERR_IO;
    flame_status status = FLAME_OK;
    file_head head = {0};
    for (mapped_file file; status == FLAME_OK && flm_maps_next(&maps, &file);)
        status = map_listed(modules, space, &head, &file);
    flm_maps_close(&maps);
    space->program = NULL; /* the lowest need not be the first */
    return status;
}
