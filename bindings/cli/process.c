#include "process.h"

#include "console.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(const char *const *argv, const posix_spawn_file_actions_t *actions, pid_t *out)
{
    posix_spawnattr_t attributes;
    sigset_t ignored_here;

    int code = posix_spawnattr_init(&attributes);
    if (code != 0)
        return code;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    code = posix_spawnp(out, argv[0], actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    return code;
}

int process_start(const char *const *argv, process_streams streams, pid_t *out)
{
    posix_spawn_file_actions_t actions;

    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    for (int i = 0; code == 0 && i < (int)COUNT_OF(streams.descriptors); i++)
        if (streams.descriptors[i] >= 0)
            code = posix_spawn_file_actions_adddup2(&actions, streams.descriptors[i], i);
    if (code == 0)
        code = spawn(argv, &actions, out);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

int process_wait(pid_t child)
{
    int status;

    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return EXIT_FAILED;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int read_descriptor(int descriptor, void *buffer, size_t capacity, size_t *got)
{
    ssize_t count;

    while ((count = read(descriptor, buffer, capacity)) < 0)
        if (errno != EINTR)
            return errno;
    *got = (size_t)count;
    return 0;
}

FILE *scratch_file(void)
{
    const char *folder = environment("TMPDIR");
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/flame-XXXXXX", folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path);

    FILE *file = fdopen(descriptor, "w+");
    if (!file)
        close(descriptor);
    return file;
}
