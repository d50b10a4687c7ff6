/* Finding a JIT compiler's files, telling whether they are its own, and following their growth. */
#include "clock.h"
#include "plugin/messages.h"
#include "primitives/hash.h"
#include "primitives/words.h"
#include "process/procfs.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { STRETCH_BYTES = 1 << 18, COMPARED_BYTES = 256 };

/* The kernel dates files and processes by its tick. */
enum { TICK_NANOSECONDS = 10 * 1000 * 1000 };

typedef struct jit_file {
    const char *path; /* NULL if there is none */
    int folder;       /* a container's, which outlasts it this way; or AT_FDCWD */
    uint64_t bytes_read;
    uint64_t tail_hash; /* of the last of those, to tell that it was written anew */
    jit_table table;
} jit_file;

typedef struct jit_files {
    jit_file map, dump;
    map_reader map_reader;
    dump_reader dump_reader;
    int32_t pid;      /* while the process runs; else 0 */
    uint64_t started; /* since 1970; 0 if any file will do */
    uid_t user;
    uint64_t looked_at; /* 0 if a look is due */
    uint32_t times_forgotten;
} jit_files;

/* ---- Where they are ---- */

static void close_folder(jit_file *file)
{
    if (file->folder != AT_FDCWD)
        close(file->folder);
    file->folder = AT_FDCWD;
}

/* `path` is as the process sees it, and a process in a container has other files than we do. */
static flame_status locate(module_set *set, jit_file *file, int32_t pid, flame_str path)
{
    char text[PATH_MAX + 64];
    struct stat theirs;
    struct stat ours;
    flame_str name = flm_base_name(path);
    int root_len = snprintf(text, sizeof text, "/proc/%" PRId32 "/root", flm_living_thread(pid));
    snprintf(text + root_len, PATH_MAX, "%.*s", (int)(path.len - name.len), path.data);
    close_folder(file);
    if (stat(text, &theirs) == 0 &&
        (stat(text + root_len, &ours) != 0 || ours.st_dev != theirs.st_dev ||
         ours.st_ino != theirs.st_ino)) {
        int folder = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder >= 0) {
            file->folder = folder;
            path = name;
        }
    }
    file->path = flm_arena_keep(set->ctx, &set->texts, path);
    return file->path ? FLAME_OK : FLAME_ERR_MEMORY;
}

/* One that has ended before it was first seen is no older than the recording. */
static uint64_t start_of_process(const module_set *set, int32_t pid)
{
    task_status status = flm_task_status(pid, pid);
    if (!status.state)
        return set->made_at;
    uint64_t booted = flm_nanoseconds(CLOCK_REALTIME) - flm_nanoseconds(CLOCK_BOOTTIME);
    return booted + status.started;
}

static void learn_user(jit_files *self)
{
    int32_t user = self->pid ? flm_status_number(self->pid, "Uid:") : 0;
    if (user)
        self->user = (uid_t)user;
}

static flame_status follow_process(module_set *set, jit_files *self, int32_t pid)
{
    char path[sizeof "/tmp/perf--2147483648.map"];
    int32_t own_pid = flm_status_number(pid, "NSpid:");
    snprintf(path, sizeof path, "/tmp/perf-%" PRId32 ".map", own_pid ? own_pid : pid);
    TRY(locate(set, &self->map, pid, flm_str(path)));
    self->pid = pid;
    self->started = start_of_process(set, pid);
    self->dump.path = NULL;
    self->looked_at = 0;
    learn_user(self);
    return FLAME_OK;
}

static flame_status prepare(module_set *set, code_module *module)
{
    if (module->jit)
        return FLAME_OK;
    module->jit = flm_alloc(set->ctx, 1, sizeof *module->jit);
    if (!module->jit)
        return FLAME_ERR_MEMORY;
    *module->jit =
        (jit_files){.map = {.path = module->path, .folder = AT_FDCWD}, .dump.folder = AT_FDCWD};
    return FLAME_OK;
}

flame_status flm_jit_module(module_set *set, int32_t pid, code_module **out)
{
    char path[sizeof "/tmp/perf--2147483648.map"];
    snprintf(path, sizeof path, "/tmp/perf-%" PRId32 ".map", pid);
    TRY(flm_module(set, MODULE_JIT, flm_str(path), STR(""), 0, out));
    TRY(prepare(set, *out));
    if (!pid || !set->is_live || !set->opens_files || (*out)->jit->pid)
        return FLAME_OK;
    flm_jit_forget(set->ctx, *out); /* the id may have been another's */
    return follow_process(set, (*out)->jit, pid);
}

flame_status flm_jit_notice_file(module_set *set, const mapped_file *file)
{
    flame_str stem = file->path;
    if (!flm_take_suffix(&stem, ".dump") || !flm_take_digits(&stem, "/jit-").len)
        return FLAME_OK;
    code_module *module;
    TRY(flm_jit_module(set, file->pid, &module));
    jit_files *self = module->jit;
    self->looked_at = 0;
    if (self->pid)
        return self->dump.path ? FLAME_OK : locate(set, &self->dump, self->pid, file->path);
    self->dump.path = flm_arena_keep(set->ctx, &set->texts, file->path);
    return self->dump.path ? FLAME_OK : FLAME_ERR_MEMORY;
}

/* ---- Opening ---- */

/* Anybody can put a file in /tmp, and it stays there when its process has ended. */
static bool is_its_own(module_set *set, jit_files *self, const jit_file *file,
                       const struct stat *info)
{
    if (flm_file_time(info->st_mtim) + TICK_NANOSECONDS < self->started)
        return false;
    if (info->st_uid != 0 && info->st_uid != geteuid() && info->st_uid != self->user)
        learn_user(self);
    if (info->st_uid == 0 || info->st_uid == geteuid() || info->st_uid == self->user)
        return true;
    flm_errorf(&set->jit_remark, FLAME_OK,
               "%.300s is not read, as its owner is not the user of its process", file->path);
    return false;
}

static int open_of_live_process(module_set *set, jit_files *self, const jit_file *file,
                                struct stat *info)
{
    /* Merely opening a device can have effects, so it is looked at first. */
    if (fstatat(file->folder, file->path, info, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(info->st_mode))
        return -1;
    int descriptor =
        openat(file->folder, file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (descriptor < 0 || (fstat(descriptor, info) == 0 && is_its_own(set, self, file, info)))
        return descriptor;
    close(descriptor);
    return -1;
}

static int open_recorded(const module_set *set, const jit_file *file, struct stat *info)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", set->symfs ? set->symfs : "", file->path);
    int descriptor = flm_open_descriptor(path);
    if (descriptor < 0 && set->symfs)
        descriptor = flm_open_descriptor(file->path);
    if (descriptor >= 0 && fstat(descriptor, info) != 0)
        info->st_size = 0;
    return descriptor;
}

/* ---- Reading ---- */

static uint64_t hash_before(int descriptor, uint64_t end)
{
    char bytes[COMPARED_BYTES];
    size_t len = end < sizeof bytes ? (size_t)end : sizeof bytes;
    ssize_t got = pread(descriptor, bytes, len, (off_t)(end - len));
    return flm_hash(bytes, got > 0 ? (size_t)got : 0, 0);
}

static void rewind_file(const flame_context *ctx, jit_files *self, jit_file *file)
{
    file->bytes_read = 0;
    if (file == &self->map) {
        self->map_reader.is_in_long_line = false;
        return;
    }
    flm_map_free(ctx, &self->dump_reader.by_code_index);
    self->dump_reader = (dump_reader){0};
}

static flame_status read_stretches(module_set *set, jit_files *self, jit_file *file, int descriptor,
                                   uint64_t size, char *buffer)
{
    uint64_t taken = 1;
    while (taken && file->bytes_read < size) {
        uint64_t left = size - file->bytes_read;
        size_t wanted = left < STRETCH_BYTES ? (size_t)left : STRETCH_BYTES;
        if (pread(descriptor, buffer, wanted, (off_t)file->bytes_read) != (ssize_t)wanted)
            break;
        jit_text text = {{buffer, wanted}, file->bytes_read, size, .is_final = !self->pid};
        flame_status status =
            file == &self->map
                ? flm_read_perf_map(set->ctx, &self->map_reader, text, &file->table, &taken)
                : flm_read_jitdump(set->ctx, &self->dump_reader, text, &file->table, &taken);
        file->bytes_read += taken;
        TRY(status);
    }
    return FLAME_OK;
}

static flame_status read_new_part(module_set *set, jit_files *self, jit_file *file, int descriptor,
                                  uint64_t size)
{
    if (file->bytes_read && hash_before(descriptor, file->bytes_read) != file->tail_hash)
        rewind_file(set->ctx, self, file);
    if (file->bytes_read >= size)
        return FLAME_OK;
    char *buffer = flm_alloc(set->ctx, STRETCH_BYTES, 1);
    if (!buffer)
        return FLAME_ERR_MEMORY;
    flame_status status = read_stretches(set, self, file, descriptor, size, buffer);
    flm_free(set->ctx, buffer, STRETCH_BYTES, 1);
    file->tail_hash = hash_before(descriptor, file->bytes_read);
    return status;
}

/* A map has no times. Its new lines came after the last look, and the last when it was modified. */
static void date_new_lines(map_reader *reader, const struct stat *info)
{
    uint64_t age = flm_nanoseconds(CLOCK_REALTIME) - flm_file_time(info->st_mtim);
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    if (reader->since && age < now - reader->since)
        reader->last_since = now - age;
}

static flame_status look_at_file(module_set *set, jit_files *self, jit_file *file)
{
    struct stat info;
    if (!file->path)
        return FLAME_OK;
    int descriptor = self->started ? open_of_live_process(set, self, file, &info)
                                   : open_recorded(set, file, &info);
    if (descriptor < 0)
        return FLAME_OK;
    if (file == &self->map)
        date_new_lines(&self->map_reader, &info);
    flame_status status = read_new_part(set, self, file, descriptor, (uint64_t)info.st_size);
    close(descriptor);
    return status;
}

static flame_status look(module_set *set, jit_files *self)
{
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    TRY(look_at_file(set, self, &self->map));
    TRY(look_at_file(set, self, &self->dump));
    if (self->dump_reader.problem)
        flm_errorf(&set->jit_remark, FLAME_OK, "%.300s is read only up to byte %" PRIu64 ": %s",
                   self->dump.path, self->dump.bytes_read, self->dump_reader.problem);
    self->looked_at = now;
    if (self->pid)
        self->map_reader = (map_reader){now, now, self->map_reader.is_in_long_line};
    return FLAME_OK;
}

/* ---- Answers ---- */

flame_status flm_jit_find(module_set *set, code_place place, uint64_t time, jit_answer *out)
{
    *out = (jit_answer){0};
    if (!set->opens_files)
        return FLAME_OK;
    TRY(prepare(set, place.module));
    jit_files *self = place.module->jit;
    if (!self->looked_at || (self->pid && time > self->looked_at))
        TRY(look(set, self));

    uint64_t address = place.offset - place.is_return;
    uint32_t index;
    TRY(flm_jit_table_find(set->ctx, &self->dump.table, address, time, &out->call, &index));
    bool is_from_dump = index != FLAME_NONE;
    if (!is_from_dump)
        TRY(flm_jit_table_find(set->ctx, &self->map.table, address, time, &out->call, &index));
    const uint32_t parts[] = {index, is_from_dump, self->times_forgotten};
    out->key = flm_hash(parts, sizeof parts, 0);
    /* A dump is written in blocks, so what replaced this code may not be in it yet. */
    bool is_past_dump = is_from_dump && self->dump_reader.latest < time;
    out->may_change = self->pid && (!out->call.name || is_past_dump);
    place.module->unnamed.has_names |= out->call.name != NULL;
    return FLAME_OK;
}

bool flm_jit_is_dated(const module_set *set, const code_module *module)
{
    return set->is_live || (module->jit && module->jit->dump.path);
}

void flm_jit_ends(code_module *module)
{
    module->jit->pid = 0;
    module->jit->looked_at = 0;
}

static void drop_tables(const flame_context *ctx, jit_files *self)
{
    flm_jit_table_free(ctx, &self->map.table);
    flm_jit_table_free(ctx, &self->dump.table);
    rewind_file(ctx, self, &self->map);
    rewind_file(ctx, self, &self->dump);
    self->map_reader = (map_reader){0};
    self->looked_at = 0;
    self->times_forgotten++;
}

/* A container's folder is let go, and with it the way to the file. */
static void lose_folder(jit_file *file)
{
    if (file->folder != AT_FDCWD)
        file->path = NULL;
    close_folder(file);
}

void flm_jit_forget(const flame_context *ctx, code_module *module)
{
    drop_tables(ctx, module->jit);
    lose_folder(&module->jit->map);
    lose_folder(&module->jit->dump);
}

void flm_jit_free(const flame_context *ctx, code_module *module)
{
    if (!module->jit)
        return;
    flm_jit_forget(ctx, module);
    flm_free(ctx, module->jit, 1, sizeof *module->jit);
}
