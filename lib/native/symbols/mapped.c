/*
 * The file behind a running process's mapping, when its path leads elsewhere or nowhere: it was
 * replaced, moved or unlinked, or is a memfd.
 */
#include "process/maps.h"
#include "symbols/search.h"

#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct whereabouts {
    mapped_file code;
    uint64_t base; /* where the start of the file is mapped, or 0 */
} whereabouts;

/* A file may have been renamed since, but its code is where it was. */
static bool find_mapping(maps_reader *maps, const code_module *module, whereabouts *out)
{
    mapped_file *found = &out->code, first = {0};
    while (flm_maps_next(maps, found) && found->start < module->holder.end) {
        /* lld may begin the code in the file's first page too. */
        if (found->offset == 0 && found->inode && found->inode != first.inode)
            first = *found;
        if (!found->is_code || found->end <= module->holder.start)
            continue;
        out->base = first.inode == found->inode ? first.start : 0;
        return found->inode && (*module->build_id || found->inode == module->holder.inode);
    }
    return false;
}

static void try_link(search *self, const char *path, uint64_t inode)
{
    struct stat info;
    if (stat(path, &info) == 0 && info.st_ino == inode)
        flm_try_path(self, "%s", path);
}

static void try_descriptors(search *self, int32_t tid, uint64_t inode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/fd", tid);
    DIR *descriptors = self->found ? NULL : opendir(path);
    if (!descriptors)
        return;
    while (!self->found) {
        const struct dirent *entry = readdir(descriptors); /* NOLINT(concurrency-mt-unsafe) */
        if (!entry)
            break;
        snprintf(path, sizeof path, "/proc/%" PRId32 "/fd/%s", tid, entry->d_name);
        try_link(self, path, inode);
    }
    closedir(descriptors);
}

static void try_process(search *self, const code_module *module)
{
    maps_reader maps;
    whereabouts where;
    if (self->found || !module->holder.pid || !flm_maps_open(&maps, module->holder.pid))
        return;
    bool is_mapped = find_mapping(&maps, module, &where);
    flm_maps_close(&maps);
    if (!is_mapped)
        return;

    char path[PATH_MAX + 64];
    int32_t tid = flm_living_thread(module->holder.pid);
    search mapped = *self;
    mapped.met_other_build = false;
    /* The first way is for root alone, and the last gives only the exported names. */
    flm_try_path(&mapped, "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64, tid, where.code.start,
                 where.code.end);
    snprintf(path, sizeof path, "/proc/%" PRId32 "/exe", tid);
    try_link(&mapped, path, where.code.inode);
    int root_len = snprintf(path, sizeof path, "/proc/%" PRId32 "/root", tid);
    snprintf(path + root_len, PATH_MAX, "%.*s", (int)where.code.path.len, where.code.path.data);
    try_link(&mapped, path, where.code.inode);
    try_link(&mapped, path + root_len, where.code.inode); /* under chroot, the path is ours */
    try_descriptors(&mapped, tid, where.code.inode);
    /* A file that was overwritten in place has taken the process's pages with it. */
    mapped.version = NULL;
    if (!mapped.found && !mapped.met_other_build && where.base && self->set->is_live)
        flm_consider(&mapped, flm_loaded_image(tid, where.base));
    self->found = mapped.found;
    self->met_other_build |= mapped.met_other_build;
}

static bool has_path(const mapped_file *mapping)
{
    char path[PATH_MAX + 64];
    int root_len = snprintf(path, sizeof path, "/proc/%" PRId32 "/root", mapping->pid);
    snprintf(path + root_len, PATH_MAX, "%.*s", (int)mapping->path.len, mapping->path.data);
    return access(path + root_len, F_OK) == 0 || access(path, F_OK) == 0;
}

void flm_rescue_file(module_set *set, const mapped_file *mapping)
{
    /* A memfd without a build id is most likely a JIT compiler's. */
    bool may_be_binary =
        mapping->build_id.len || (mapping->inode && !flm_str_starts(mapping->path, "/memfd:"));
    if (!set->opens_files || !may_be_binary || has_path(mapping))
        return;
    code_module module = {.holder = {mapping->pid, mapping->start, mapping->end, mapping->inode}};
    snprintf(module.build_id, sizeof module.build_id, "%.*s", (int)mapping->build_id.len,
             mapping->build_id.data);
    search self = {set, WANTS_CODE, .build_id = module.build_id, .is_on_any_thread = true};
    try_process(&self, &module);
    if (!self.found)
        return;
    rescued_files *rescued = &set->rescued;
    pthread_mutex_lock(&rescued->lock);
    struct rescued_file *oldest = &rescued->items[rescued->next++ % MOST_RESCUED_FILES];
    flm_elf_close(oldest->file);
    *oldest = (struct rescued_file){self.found, mapping->pid, mapping->start, mapping->inode};
    pthread_mutex_unlock(&rescued->lock);
}

/* A process may load one library after another at the same address. */
static bool is_file_of(const struct rescued_file *rescued, const code_module *module)
{
    return rescued->file && rescued->pid == module->holder.pid &&
           rescued->start == module->holder.start && rescued->inode == module->holder.inode &&
           (!*module->build_id || strcmp(rescued->file->build_id, module->build_id) == 0);
}

void flm_try_mapped_file(search *self, const code_module *module)
{
    rescued_files *rescued = &self->set->rescued;
    pthread_mutex_lock(&rescued->lock);
    for (size_t i = 0; i < MOST_RESCUED_FILES && !self->found; i++) {
        struct rescued_file *each = &rescued->items[i];
        if (is_file_of(each, module)) {
            flm_consider(self, each->file);
            each->file = NULL;
        }
    }
    pthread_mutex_unlock(&rescued->lock);
    try_process(self, module);
}
