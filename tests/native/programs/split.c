/*
 * Spends three parts of its time in heavy() and one in light(), for as many milliseconds as its
 * first argument says. The second chooses how: in threads, in a child, deep down, and so on.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;
static long milliseconds;

static long spent_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void mix(unsigned long seed)
{
    for (unsigned long i = 0; i < 50000; i++)
        sink = sink * 31 + (i ^ seed); /* the hot line */
}

APART static void burn(long microseconds, unsigned long seed)
{
    for (long end = spent_us() + microseconds; spent_us() < end;)
        mix(seed);
}

APART static void heavy(void)
{
    burn(750 * milliseconds, sink);
    sink += 3;
}

APART static void light(void)
{
    burn(250 * milliseconds, sink);
    sink += 1;
}

APART static void *work(void *name)
{
    if (name) /* NOLINTNEXTLINE(bugprone-signal-handler, cert-sig30-c): a handler gives none */
        pthread_setname_np(pthread_self(), name);
    heavy();
    light();
    return name;
}

APART static void descend(int levels) /* NOLINT(misc-no-recursion) */
{
    volatile char frame[64];
    frame[0] = (char)levels;
    if (levels)
        descend(levels - 1);
    else
        work(NULL);
    sink += (unsigned long)frame[0];
}

APART static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    sink++;
}

APART static void handle(int number)
{
    work(NULL); /* NOLINT(bugprone-signal-handler, cert-sig30-c) */
    sink += (unsigned long)number;
}

static void in_threads(void)
{
    pthread_t threads[2];
    static char names[][8] = {"first", "second"};
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, names[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void in_children(char **argv)
{
    for (int i = 0; i < 2; i++) {
        if (fork() != 0)
            continue;
        if (i)
            execl(argv[0], argv[0], argv[1], "plain", NULL);
        work(NULL);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    const char *how = argc > 2 ? argv[2] : "plain";
    milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    if (strcmp(how, "threads") == 0) {
        in_threads();
    } else if (strcmp(how, "children") == 0) {
        in_children(argv);
    } else if (strcmp(how, "deep") == 0) {
        descend((int)strtol(argv[3], NULL, 10));
    } else if (strcmp(how, "signal") == 0) {
        signal(SIGUSR1, handle);
        raise(SIGUSR1);
    } else {
        work(NULL);
    }
    if (strcmp(how, "nap") == 0) {
        nap();
        work(NULL);
    }
    return sink == 42;
}
