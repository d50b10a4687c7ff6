/*
 * Telling whether a file is the one that is wanted.
 *
 * Paths come from recordings, which are not trusted: only regular files are opened, and one of
 * another build is closed again.
 */
#include "symbols/search.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <zlib.h>

/* Old versions of perf pad a short id with zeros. */
static bool is_same_id(const char *found, const char *expected)
{
    size_t len = strlen(found);
    return len && strncmp(found, expected, len) == 0 &&
           expected[len + strspn(expected + len, "0")] == '\0';
}

static bool is_version(const elf_file *file, const file_version *version)
{
    const struct stat *info = &file->as_opened;
    return info->st_ino == version->inode && (uint64_t)info->st_size == version->size &&
           flm_file_time(info->st_mtim) == version->modified;
}

static bool is_right_build(const search *self, elf_file *file)
{
    if (*self->build_id)
        return is_same_id(file->build_id, self->build_id);
    if (self->version)
        return is_version(file, self->version);
    return !self->checksum ||
           (flm_elf_fetch(file, file->bytes, file->size) &&
            crc32_z(0, (const Bytef *)file->bytes, file->size) == *self->checksum);
}

static bool meets_goal(const search *self, const elf_file *file)
{
    if (self->goal == WANTS_CODE)
        return flm_has_code(file);
    if (self->goal == WANTS_SYMBOLS)
        return flm_has_section(file, ".symtab");
    /* What dwz shares may be strings alone. */
    return flm_has_dwarf(file) || flm_has_section(file, ".debug_str");
}

void flm_consider(search *self, elf_file *file)
{
    if (!file)
        return;
    bool is_right = is_right_build(self, file);
    self->met_other_build |= !is_right;
    if (!is_right || !meets_goal(self, file)) {
        flm_elf_close(file);
        return;
    }
    if (!self->is_on_any_thread)
        flm_elf_keep(file, &self->set->open_files);
    self->found = file;
}

void flm_try_path(search *self, const char *format, ...)
{
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    int len = self->found ? -1 : vsnprintf(path, sizeof path, format, values);
    va_end(values);
    if (len > 0 && len < PATH_MAX)
        flm_consider(self, flm_elf_open(path));
}

/* ---- The folders of "debug-dir" ---- */

typedef VECTOR(const char *) path_list;

/* Links to folders are not followed, as they may lead in a circle. */
static flame_status list_entry(module_set *set, const char *path, path_list *folders)
{
    struct stat info;
    bool is_folder = lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
    elf_file *file = is_folder ? NULL : flm_elf_open(path);
    listed_file listed = {0};
    if (file)
        memcpy(listed.build_id, file->build_id, sizeof listed.build_id);
    flm_elf_close(file);
    if (!is_folder && !*listed.build_id)
        return FLAME_OK;
    listed.path = flm_arena_keep(set->ctx, &set->texts, flm_str(path));
    if (!listed.path)
        return FLAME_ERR_MEMORY;
    return is_folder ? VECTOR_PUSH(set->ctx, folders, listed.path)
                     : VECTOR_PUSH(set->ctx, &set->listed_files, listed);
}

static flame_status list_folder(module_set *set, const char *folder, path_list *folders)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return FLAME_OK;
    flame_status status = FLAME_OK;
    while (status == FLAME_OK) {
        char path[PATH_MAX];
        const struct dirent *entry = readdir(entries); /* NOLINT(concurrency-mt-unsafe) */
        if (!entry)
            break;
        bool is_inside = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
        if (is_inside && snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < PATH_MAX)
            status = list_entry(set, path, folders);
    }
    closedir(entries);
    return status;
}

static flame_status list_folders(module_set *set)
{
    path_list inner = {0};
    flame_status status = FLAME_OK;
    set->listed_files.count = 0;
    for (size_t i = 0; status == FLAME_OK && i < set->folders.count; i++)
        status = list_folder(set, set->folders.items[i], &inner);
    while (status == FLAME_OK && inner.count) {
        inner.count--;
        status = list_folder(set, inner.items[inner.count], &inner);
    }
    VECTOR_FREE(set->ctx, &inner);
    set->has_listed_folders = status == FLAME_OK;
    return status;
}

flame_status flm_try_folders(search *self)
{
    module_set *set = self->set;
    if (self->found || !*self->build_id)
        return FLAME_OK;
    if (!set->has_listed_folders)
        TRY(list_folders(set));
    for (size_t i = 0; i < set->listed_files.count; i++) {
        const listed_file *listed = &set->listed_files.items[i];
        if (is_same_id(listed->build_id, self->build_id))
            flm_try_path(self, "%s", listed->path);
    }
    return FLAME_OK;
}
