/* Ways to allocate, and to end. The first argument chooses one. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define STEP __attribute__((noipa)) static void
#define LEAK(function, call)                                                                       \
    STEP by_##function(void)                                                                       \
    {                                                                                              \
        sink = call;                                                                               \
    }

static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 2;

static void *aligned(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) ? NULL : block;
}

static void *after_failed_realloc(void *block)
{
    errno = 0;
    if (realloc(block, too_much) || errno != ENOMEM)
        abort();
    return block;
}

LEAK(malloc, malloc(101))
LEAK(calloc, calloc(2, 51))
LEAK(realloc, realloc(sink = malloc(7), 100003))
LEAK(reallocarray, reallocarray(NULL, 2, 52))
LEAK(memalign, memalign(64, 105))
LEAK(aligned_alloc, aligned_alloc(64, 128))
LEAK(posix_memalign, aligned(107))
LEAK(valloc, valloc(108)) /* NOLINT(concurrency-mt-unsafe): on one thread */
LEAK(failed_realloc, after_failed_realloc(malloc(109)))

STEP family(void)
{
    by_malloc();
    by_calloc();
    by_realloc();
    by_reallocarray();
    by_memalign();
    by_aligned_alloc();
    by_posix_memalign();
    by_valloc();
    by_failed_realloc();
    by_failed_realloc();
    free(sink);
}

LEAK(parent, malloc(1000000))
LEAK(child, malloc(3000000))
LEAK(old_program, malloc(500))
LEAK(new_program, malloc(2000000))

/* Three children, one after another. Each frees what it has inherited. */
STEP children(char *program)
{
    by_parent();
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            free(sink);
            if (i == 2) {
                by_old_program();
                execl(program, program, "new", NULL);
            }
            by_child();
            _exit(0);
        }
        wait(NULL);
    }
}

STEP churn(long rounds)
{
    for (long i = 0; i < rounds; i++)
        free(sink = malloc(100));
}

/* It forks while other threads allocate. */
static void *churn_and_fork(void *unused)
{
    for (int i = 0; i < 10; i++) {
        void *volatile blocks[500];
        for (int k = 0; k < 500; k++)
            blocks[k] = malloc(100);
        for (int k = 0; k < 500; k++)
            free(blocks[k]);
        pid_t child = fork();
        if (child == 0) {
            by_malloc();
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
    return unused;
}

STEP threads(void)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, churn_and_fork, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

STEP on_small_stack(void)
{
    enum { STACK = 64 << 10 };
    static ucontext_t caller, coroutine;
    char *stack = mmap(NULL, 2 * STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, STACK, PROT_READ | PROT_WRITE);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, by_malloc, 0);
    swapcontext(&caller, &coroutine);
}

STEP use_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*work)(void) = (void (*)(void))dlsym(plugin, "work");
    work();
    dlclose(plugin);
}

/* Sends the recorder a signal, and allocates more than its ring holds. */
STEP outlast(int signal)
{
    pid_t recorder = getppid();
    kill(recorder, signal);
    churn(100000);
    kill(recorder, SIGCONT);
    puts("done");
}

STEP hoard(void)
{
    size_t size = 80 << 20;
    memset(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
    pause();
}

int main(int argc, char **argv)
{
#define IS(name) (strcmp(argv[1], name) == 0)
    if (IS("family"))
        family();
    if (IS("children"))
        children(argv[0]);
    if (IS("new"))
        by_new_program();
    if (IS("churn"))
        churn(strtol(argv[2], NULL, 10));
    if (IS("threads"))
        threads();
    if (IS("coroutine"))
        on_small_stack();
    if (IS("plugin"))
        use_plugin(argv[argc - 1]);
    if (IS("outlast"))
        outlast((int)strtol(argv[2], NULL, 10));
    if (IS("hoard"))
        hoard();
    if (IS("daemon") && daemon(1, 1) == 0) {
        usleep(200000);
        by_child();
    }
    if (IS("killed") || IS("endless")) {
        by_child();
        raise(IS("killed") ? SIGKILL : SIGSTOP);
    }
    return 0;
}
