#include "io/file.h"

#include "api/error.h"
#include "primitives/words.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_ATTEMPTS = 1000,
    NEW_FILE_MODE = 0666,
    MODE_BITS = 0777,
    NAME_BYTES = 48
};

/* Replaces the last part of a path, or all of it if `name` is absolute. The NUL is not counted. */
static flame_status replace_name(const flame_context *ctx, byte_buffer *path, const char *name)
{
    size_t slash = flm_str_find_last(flm_buffer_str(path), '/');
    path->count = name[0] == '/' || slash == NOT_FOUND ? 0 : slash + 1;
    TRY(flm_buffer_append(ctx, path, name, strlen(name) + 1));
    path->count--;
    return FLAME_OK;
}

/* Such a link names an open file, which may be a log that others append to. */
static bool names_descriptor(flame_str path)
{
    return flm_str_starts(path, "/proc/") || flm_str_starts(path, "/dev/fd/");
}

static flame_status follow_links(output_file *file)
{
    TRY(replace_name(file->ctx, &file->target, file->path));
    for (int hops = 0; hops < MAX_LINKS && !names_descriptor(flm_buffer_str(&file->target));
         hops++) {
        char link[PATH_MAX];
        ssize_t len = readlink(file->target.items, link, sizeof link - 1);
        if (len < 0)
            break;
        link[len] = '\0';
        TRY(replace_name(file->ctx, &file->target, link));
    }
    return FLAME_OK;
}

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* Those that would end the process wait until the temporary file is gone, which takes no handler.
 */
static void hold_signals(output_file *file)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
            !sigismember(&blocked, ending_signals[i]))
            sigaddset(&file->held, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &file->held, NULL);
}

static bool is_interrupted(const output_file *file)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        if (sigismember(&file->held, ending_signals[i]) && sigismember(&pending, ending_signals[i]))
            return true;
    }
    return false;
}

typedef struct descriptor_path {
    char text[NAME_BYTES];
} descriptor_path;

static descriptor_path path_of(int descriptor)
{
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* These two give the file a name that is not yet taken. They set errno if they return false. */
typedef bool (*naming_fn)(output_file *file, const char *name);

static bool create_as(output_file *file, const char *name)
{
    file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return file->descriptor >= 0;
}

static bool link_as(output_file *file, const char *name)
{
    return linkat(AT_FDCWD, path_of(file->descriptor).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static char *temporary_name(const output_file *file)
{
    return file->temporary.items + file->temporary.count - NAME_BYTES;
}

static void name_temporary(output_file *file, naming_fn give_name)
{
    hold_signals(file);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        snprintf(temporary_name(file), NAME_BYTES, ".flame-%ld-%d.tmp", (long)getpid(), attempt);
        file->has_temporary_name = give_name(file, file->temporary.items);
        if (file->has_temporary_name || errno != EEXIST)
            break;
    }
    if (!file->has_temporary_name)
        file->os_error = errno;
}

/* A file without a name is gone however the process ends. That takes a file system with O_TMPFILE,
 * and /proc to give it a name in the end. */
static bool create_unnamed(output_file *file)
{
    snprintf(temporary_name(file), NAME_BYTES, ".");
    int descriptor = open(file->temporary.items, O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
    if (descriptor < 0)
        return false;
    if (faccessat(AT_FDCWD, path_of(descriptor).text, F_OK, 0) != 0) {
        close(descriptor);
        return false;
    }
    file->descriptor = descriptor;
    return true;
}

/* Only at the first write, so that signals do not wait while a picture is laid out. */
static void create_temporary(output_file *file)
{
    if (!create_unnamed(file))
        name_temporary(file, create_as);
    if (file->descriptor >= 0 && file->replaces)
        fchmod(file->descriptor, file->mode);
}

/* The data reaches the disk first, or a crash could leave an empty file in place of the old one. */
static void put_in_place(output_file *file)
{
    if (fsync(file->descriptor) != 0 && errno != EINVAL) { /* EINVAL: it cannot be synced */
        file->os_error = errno;
        return;
    }
    if (!file->has_temporary_name) {
        if (!file->replaces && link_as(file, file->target.items))
            return;
        name_temporary(file, link_as); /* a link cannot replace a file */
    }
    if (!file->os_error && rename(file->temporary.items, file->target.items) != 0)
        file->os_error = errno;
}

flame_status flm_file_open(output_file *file, const flame_context *ctx, const char *path,
                           flame_error *err)
{
    *file = (output_file){.ctx = ctx, .path = path, .descriptor = -1};
    sigemptyset(&file->held);
    TRY(follow_links(file));

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return flm_error_os(err, errno, "write", path);
    if (exists && (!S_ISREG(old.st_mode) || names_descriptor(flm_buffer_str(&file->target)))) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(old.st_mode) ? O_APPEND : 0));
    } else if (!exists || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
        file->replaces = exists;
        file->mode = exists ? old.st_mode & MODE_BITS : 0;
        size_t folder =
            flm_before(flm_buffer_str(&file->target), flm_base_name(flm_buffer_str(&file->target)))
                .len;
        TRY(flm_buffer_append(ctx, &file->temporary, file->target.items, folder));
        return flm_buffer_append(ctx, &file->temporary, (char[NAME_BYTES]){0}, NAME_BYTES);
    }
    return file->descriptor >= 0 ? FLAME_OK : flm_error_os(err, errno, "write", path);
}

int32_t flm_file_write(void *file, const void *data, size_t len)
{
    output_file *self = file;
    if (self->descriptor < 0 && !self->os_error)
        create_temporary(self);
    if (self->has_temporary_name && is_interrupted(self))
        self->os_error = EINTR;
    if (self->os_error)
        return self->os_error;
    for (flame_str rest = {data, len}; rest.len;) {
        ssize_t written = write(self->descriptor, rest.data, rest.len);
        if (written >= 0)
            rest = flm_str_from(rest, (size_t)written);
        else if (errno != EINTR)
            return self->os_error = errno;
    }
    return 0;
}

flame_status flm_file_close(output_file *file, flame_status status, flame_error *err)
{
    if (status == FLAME_OK)
        flm_file_write(file, "", 0);
    if (status == FLAME_OK && !file->os_error && file->temporary.count)
        put_in_place(file);
    if (file->has_temporary_name && (status != FLAME_OK || file->os_error))
        unlink(file->temporary.items);
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && status == FLAME_OK)
        file->os_error = errno;
    pthread_sigmask(SIG_UNBLOCK, &file->held, NULL);
    VECTOR_FREE(file->ctx, &file->temporary);
    VECTOR_FREE(file->ctx, &file->target);
    return file->os_error ? flm_error_os(err, file->os_error, "write", file->path) : status;
}
