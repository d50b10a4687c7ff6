/*
 * A sampling CPU profiler for Linux programs, which needs no privilege.
 *
 *     FLAME_PROFILE=cpu.svg LD_PRELOAD=./libprofiler.so ./program
 *
 * The profile is written when the program calls exit() or returns from main. The suffix chooses
 * the format. Children are profiled too: "%p" in the name stands for the process id.
 */
#include <libflame/flame.h>
#include <libflame/native.h>

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static flame_sampler *sampler;
static flame_tree *tree;
static char output[4096];

/* Moves the samples into the tree and, given a path, writes that out. */
static void drain(const char *path)
{
    flame_error err;
    pthread_mutex_lock(&lock);
    if (flame_sampler_drain(sampler, tree, &err) != FLAME_OK ||
        (path && flame_emit_file(tree, NULL, NULL, path, &err) != FLAME_OK))
        fprintf(stderr, "profiler: %s\n", err.message);
    pthread_mutex_unlock(&lock);
}

static void *keep_draining(void *unused)
{
    struct pollfd due = {.fd = flame_sampler_fd(sampler), .events = POLLIN};
    while (poll(&due, 1, -1) < 0 || due.revents == POLLIN)
        drain(NULL);
    return unused;
}

static void start(void)
{
    flame_error err;
    flame_opts opts = FLAME_OPTS("method", "signal", "frequency", "250");
    if (flame_tree_new(NULL, FLAME_OPTS("max-bytes", "64M"), &tree, &err) != FLAME_OK ||
        flame_sampler_new(NULL, FLAME_THIS_PROCESS, opts, &sampler, &err) != FLAME_OK) {
        fprintf(stderr, "profiler: %s\n", err.message);
        return;
    }
    /* The drainer inherits a full mask, so that it never takes one of the program's signals. */
    sigset_t all;
    sigset_t before;
    pthread_t drainer;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&drainer, NULL, keep_draining, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    pthread_mutex_unlock(&lock);
    flame_sampler_free(sampler);
    flame_tree_free(tree);
    sampler = NULL;
    start();
}

__attribute__((constructor)) static void begin(void)
{
    const char *name = secure_getenv("FLAME_PROFILE");
    snprintf(output, sizeof output, "%s", name ? name : "profile-%p.svg");
    pthread_atfork(before_fork, in_parent, in_child);
    start();
}

/* Frees nothing, as other threads may run until the process is gone. */
__attribute__((destructor)) static void end(void)
{
    char path[2 * sizeof output];
    const char *mark = strstr(output, "%p");
    if (mark)
        snprintf(path, sizeof path, "%.*s%d%s", (int)(mark - output), output, getpid(), mark + 2);
    flame_sampler_stop(sampler);
    if (sampler)
        drain(mark ? path : output);
}
