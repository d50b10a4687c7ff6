/* Two threads that use CPU time 3 to 1. With an argument, a forked child does the light part. */
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SHARE_MS = 600 };

static volatile uint64_t sink;

/* By the clock, since equal work takes unequal time on a busy machine. */
__attribute__((always_inline)) static inline void spin(long milliseconds)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds) {
        for (uint64_t i = 0; i < 200000; i++)
            sink = i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

__attribute__((noinline)) static void *heavy(void *unused)
{
    spin(3 * SHARE_MS);
    return unused;
}

__attribute__((noinline)) static void *light(void *unused)
{
    spin(SHARE_MS);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        heavy(NULL);
        if (fork() == 0)
            light(NULL);
        else
            wait(NULL);
        return 0;
    }
    pthread_t threads[2];
    return pthread_create(&threads[0], NULL, heavy, NULL) ||
           pthread_create(&threads[1], NULL, light, NULL) || pthread_join(threads[0], NULL) ||
           pthread_join(threads[1], NULL);
}
