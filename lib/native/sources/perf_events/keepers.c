#include "sources/perf_events/keepers.h"

#include "primitives/thread.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 5.9, and newer than some C libraries' headers. */
enum { CLOSE_RANGE_CALL = 436, CLOSE_IN_OWN_TABLE = 1 << 1 };

static int compare_descriptors(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* The copy must hold none of the host's files open. */
static bool keep_only(const descriptor_list *sorted)
{
    unsigned past_last = (unsigned)sorted->items[sorted->count - 1] + 1;
    if (syscall(CLOSE_RANGE_CALL, past_last, UINT_MAX, CLOSE_IN_OWN_TABLE) != 0)
        return false;
    int next = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        if (sorted->items[i] > next)
            syscall(CLOSE_RANGE_CALL, next, sorted->items[i] - 1, 0);
        next = sorted->items[i] + 1;
    }
    return true;
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *keep(void *user)
{
    keeper_set *self = user;
    bool has_table = keep_only(self->handed);
    if (!has_table)
        self->handed = NULL;
    sem_post(&self->taken);
    if (has_table)
        wait_for(&self->released);
    return NULL;
}

void flm_hand_to_keeper(const flame_context *ctx, keeper_set *self, descriptor_list *descriptors)
{
    size_t count = self->threads.count;
    if (!descriptors->count || VECTOR_RESERVE(ctx, &self->threads, count + 1) != FLAME_OK)
        return;
    if (!count) {
        sem_init(&self->taken, 0, 0);
        sem_init(&self->released, 0, 0);
    }
    qsort(descriptors->items, descriptors->count, sizeof(int), compare_descriptors);
    self->handed = descriptors;
    if (!flm_start_thread(&self->threads.items[count], keep, self))
        return;
    wait_for(&self->taken);
    if (!self->handed) {
        pthread_join(self->threads.items[count], NULL);
        return;
    }
    self->threads.count++;
    while (descriptors->count)
        close(descriptors->items[--descriptors->count]);
}

void flm_release_keepers(keeper_set *self)
{
    for (size_t i = 0; i < self->threads.count; i++)
        sem_post(&self->released);
}

void flm_keepers_free(const flame_context *ctx, keeper_set *self)
{
    flm_release_keepers(self);
    for (size_t i = 0; i < self->threads.count; i++)
        pthread_join(self->threads.items[i], NULL);
    VECTOR_FREE(ctx, &self->threads);
    *self = (keeper_set){0};
}
