#include "io/file.h"

#include "base/error.h"
#include "common/str.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_ATTEMPTS = 1000, NEW_FILE_MODE = 0666, MODE_BITS = 0777 };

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

static flame_status create_temporary(output_file *file)
{
    TRY(flm_buffer_append(file->ctx, &file->temporary, file->target.items, file->target.count));
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".flame-%ld-%d.tmp", (long)getpid(), attempt);
        TRY(replace_name(file->ctx, &file->temporary, name));
        file->descriptor =
            open(file->temporary.items, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (file->descriptor >= 0 || errno != EEXIST)
            break;
    }
    return FLAME_OK;
}

flame_status flm_file_open(output_file *file, const flame_context *ctx, const char *path,
                           flame_error *err)
{
    *file = (output_file){.ctx = ctx, .path = path, .descriptor = -1};
    TRY(follow_links(file));

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return flm_error_os(err, errno, "write", path);
    if (exists && (!S_ISREG(old.st_mode) || names_descriptor(flm_buffer_str(&file->target)))) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(old.st_mode) ? O_APPEND : 0));
    } else if (!exists || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
        TRY(create_temporary(file));
        if (exists && file->descriptor >= 0)
            fchmod(file->descriptor, old.st_mode & MODE_BITS);
    }
    return file->descriptor >= 0 ? FLAME_OK : flm_error_os(err, errno, "write", path);
}

int32_t flm_file_write(void *file, const void *data, size_t len)
{
    output_file *self = file;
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
    VECTOR_FREE(file->ctx, &file->temporary);
    VECTOR_FREE(file->ctx, &file->target);
    return file->os_error ? flm_error_os(err, file->os_error, "write", file->path) : status;
}
