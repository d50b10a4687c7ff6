/* The malloc family. Each function's usual path is a test and a jump. */
#include "preload/sampling.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* While the allocator is being looked for, dlsym() may ask for memory, and can do without. */
static void *refuse_one(size_t size)
{
    (void)size;
    return NULL;
}

static void *refuse_many(size_t count, size_t size)
{
    return refuse_one(count * size);
}

static void free_first(void *block)
{
    heap_start();
    if (heap_next.free != free_first)
        heap_next.free(block);
}

allocator heap_next = {.malloc = refuse_one, .free = free_first, .calloc = refuse_many};

void *heap_find_next(const char *name, void *function)
{
    void *found = dlsym(RTLD_NEXT, name);
    memcpy(function, &found, sizeof found);
    return found;
}

void heap_find_allocator(void)
{
    heap_find_next("free", &heap_next.free);
    heap_find_next("malloc", &heap_next.malloc);
    heap_find_next("calloc", &heap_next.calloc);
    heap_find_next("realloc", &heap_next.realloc);
    heap_find_next("memalign", &heap_next.memalign);
    heap_find_next("aligned_alloc", &heap_next.aligned_alloc);
    heap_find_next("posix_memalign", &heap_next.posix_memalign);
    heap_find_next("valloc", &heap_next.valloc);
    heap_find_next("pvalloc", &heap_next.pvalloc);
    heap_find_next("_exit", &heap_next.exit_at_once);
}

/* These two are apart, so that the usual paths save no registers. */
__attribute__((noinline)) static void *malloc_sampled(size_t size, chance odds)
{
    heap_start();
    return heap_sample(heap_next.malloc(size), size, odds);
}

__attribute__((noinline)) static void free_sampled(void *block)
{
    heap_tell_of_free(heap_withdraw(block));
    heap_next.free(block);
}

EXPORT void *malloc(size_t size)
{
    chance odds = CHANCE_OF(size);
    return heap_is_due(odds, size) ? malloc_sampled(size, odds) : heap_next.malloc(size);
}

EXPORT void free(void *ptr)
{
    if (heap_may_be_sampled(ptr))
        free_sampled(ptr);
    else
        heap_next.free(ptr);
}

/* The body of a function that allocates `size` bytes by `call`. */
#define ALLOCATE(size, call)                                                                       \
    chance odds = CHANCE_OF(size);                                                                 \
    if (!heap_is_due(odds, size))                                                                  \
        return call;                                                                               \
    heap_start();                                                                                  \
    return heap_sample(call, size, odds)

EXPORT void *calloc(size_t nmemb, size_t size)
{
    ALLOCATE(nmemb * size, heap_next.calloc(nmemb, size));
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    ALLOCATE(size, heap_next.memalign(alignment, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    ALLOCATE(size, heap_next.aligned_alloc(alignment, size));
}

EXPORT void *valloc(size_t size)
{
    ALLOCATE(size, heap_next.valloc(size));
}

EXPORT void *pvalloc(size_t size)
{
    ALLOCATE(size, heap_next.pvalloc(size));
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    chance odds = CHANCE_OF(size);
    if (!heap_is_due(odds, size))
        return heap_next.posix_memalign(memptr, alignment, size);
    heap_start();
    int code = heap_next.posix_memalign(memptr, alignment, size);
    heap_sample(code == 0 ? *memptr : NULL, size, odds);
    return code;
}

__attribute__((noinline)) static void *resize_sampled(void *old, size_t size)
{
    uint64_t number = heap_withdraw(old);
    void *block = heap_next.realloc(old, size);
    if (block || !size)
        heap_tell_of_free(number);
    else
        heap_reinstate(old, number);
    return block;
}

static void *resize(void *old, size_t size)
{
    return heap_may_be_sampled(old) ? resize_sampled(old, size) : heap_next.realloc(old, size);
}

/* It counts as a free and an allocation of the new size. */
EXPORT void *realloc(void *ptr, size_t size)
{
    ALLOCATE(size, resize(ptr, size));
}

EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(nmemb, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    ALLOCATE(total, resize(ptr, total));
}

/* The children of a fork end this way, which runs no destructor. */
EXPORT void _exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    heap_start();
    heap_tell_of_exit();
    heap_next.exit_at_once(status);
    __builtin_unreachable();
}
