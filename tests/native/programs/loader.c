/*
 * Usage: loader HOW LIBRARY. Runs shift() of a library in a way that parts its code from its path:
 * unlinked, memfd, remapped or orphaned. With a third word it prints a line, and awaits one.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { PAGE = 4096, MILLISECONDS = 400 };

static void (*shift)(long);
static int waits;

static void *load_from_memory(const char *path)
{
    char link[32];
    int copy = memfd_create("oven", 0);
    sendfile(copy, open(path, O_RDONLY), NULL, 1 << 30);
    snprintf(link, sizeof link, "/proc/self/fd/%d", copy);
    return dlopen(link, RTLD_NOW);
}

/* As a loader for huge pages does. */
static void remap(char *code)
{
    static char copy[PAGE];
    char *page = code - (uintptr_t)code % PAGE;
    memcpy(copy, page, PAGE);
    page = mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(page, copy, PAGE);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

static void *work(void *unused)
{
    if (waits) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    shift(MILLISECONDS);
    return unused;
}

static void *outlive(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    return work(NULL);
}

int main(int argc, char **argv)
{
    static pthread_t self, worker;
    const char *how = argv[1], *path = argv[2];
    void *library = strcmp(how, "memfd") == 0 ? load_from_memory(path) : dlopen(path, RTLD_NOW);
    void *code = dlsym(library, "shift");
    memcpy(&shift, &code, sizeof shift);
    waits = argc > 3;
    if (strcmp(how, "unlinked") == 0 || strcmp(how, "memfd") == 0)
        unlink(path);
    if (strcmp(how, "remapped") == 0)
        remap(code);
    if (strcmp(how, "orphaned") == 0) {
        self = pthread_self();
        pthread_create(&worker, NULL, outlive, &self);
        pthread_exit(NULL);
    }
    work(NULL);
    return 0;
}
