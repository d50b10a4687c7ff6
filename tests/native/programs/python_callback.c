/* A library for ctypes: it works, and calls Python back from its caller's thread or its own. */
#include <pthread.h>
#include <stddef.h>

void grind(void);
void relay(void (*callback)(void));
void relay_from_far(void (*callback)(void));
void relay_on_thread(void (*callback)(void));

static volatile unsigned long counter;

__attribute__((noinline)) void grind(void)
{
    for (int i = 0; i < 1000000; i++)
        counter++;
}

__attribute__((noinline)) void relay(void (*callback)(void))
{
    callback();
    counter++;
}

/* No sample copies enough of the stack to reach its callers. */
void relay_from_far(void (*callback)(void))
{
    volatile char ballast[200000];
    ballast[0] = 1;
    relay(callback);
    counter += (unsigned char)ballast[0];
}

static void *own_thread(void *callback)
{
    for (int i = 0; i < 3; i++) /* each call gets another thread state */
        relay(*(void (**)(void))callback);
    return NULL;
}

void relay_on_thread(void (*callback)(void))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, own_thread, &callback) == 0)
        pthread_join(thread, NULL);
}
