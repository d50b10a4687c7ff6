#include "io/file.h"

#include "base/error.h"
#include "common/words.h"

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

/* Only at the first write, so that signals do not wait while a picture is laid out. */
static void create_temporary(output_file *file)
{
    hold_signals(file);
    char *name = file->temporary.items + file->temporary.count - NAME_BYTES;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        snprintf(name, NAME_BYTES, ".flame-%ld-%d.tmp", (long)getpid(), attempt);
        file->descriptor =
            open(file->temporary.items, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (file->descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (file->descriptor < 0)
        file->os_error = errno;
    else if (file->replaces)
        fchmod(file->descriptor, file->mode);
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
    if (self->temporary.count && is_interrupted(self))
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
    if (file->descriptor >= 0) {
        if (close(file->descriptor) != 0 && status == FLAME_OK)
            file->os_error = errno;
        if (file->temporary.count) {
            bool is_whole = status == FLAME_OK && !file->os_error;
            if (is_whole && rename(file->temporary.items, file->target.items) != 0)
                file->os_error = errno;
            if (!is_whole || file->os_error)
                unlink(file->temporary.items);
        }
    }
    pthread_sigmask(SIG_UNBLOCK, &file->held, NULL);
    VECTOR_FREE(file->ctx, &file->temporary);
    VECTOR_FREE(file->ctx, &file->target);
    return file->os_error ? flm_error_os(err, file->os_error, "write", file->path) : status;
}
