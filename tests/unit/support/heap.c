#include "support.h"

#include <pthread.h>

struct test_heap {
    flame_context *ctx;
    pthread_mutex_t lock;
    size_t used, peak;
    size_t countdown; /* allocations until the one that fails; 0 for none */
    bool has_failed, saw_wrong_size;
};

typedef union header {
    size_t size;
    max_align_t alignment;
} header;

static void *resize(test_heap *heap, void *ptr, size_t old_size, size_t new_size)
{
    header *block = ptr ? (header *)ptr - 1 : NULL;
    size_t actual = block ? block->size : 0;
    heap->saw_wrong_size |= actual != old_size;
    if (new_size == 0) {
        heap->used -= actual;
        free(block);
        return NULL;
    }
    if (heap->countdown && --heap->countdown == 0) {
        heap->has_failed = true;
        return NULL;
    }
    header *resized = realloc(block, sizeof *block + new_size);
    if (!resized)
        return NULL;
    resized->size = new_size;
    heap->used += new_size - actual;
    heap->peak = heap->used > heap->peak ? heap->used : heap->peak;
    return resized + 1;
}

static void *allocate(void *user, void *ptr, size_t old_size, size_t new_size)
{
    test_heap *heap = user;
    pthread_mutex_lock(&heap->lock);
    void *result = resize(heap, ptr, old_size, new_size);
    pthread_mutex_unlock(&heap->lock);
    return result;
}

test_heap *test_heap_new(void)
{
    test_heap *heap = calloc(1, sizeof *heap);
    ck_assert_ptr_nonnull(heap);
    pthread_mutex_init(&heap->lock, NULL);
    assert_ok(flame_context_new(allocate, heap, &heap->ctx));
    return heap;
}

void test_heap_free(test_heap *heap)
{
    flame_context_free(heap->ctx);
    ck_assert_msg(heap->used == 0, "%zu bytes leaked", heap->used);
    ck_assert_msg(!heap->saw_wrong_size, "a block was freed or resized with the wrong size");
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

flame_context *test_heap_context(test_heap *heap)
{
    return heap->ctx;
}

void test_heap_fail_after(test_heap *heap, size_t allowed)
{
    heap->countdown = allowed + 1;
    heap->has_failed = false;
}

bool test_heap_stop_failing(test_heap *heap)
{
    heap->countdown = 0;
    return heap->has_failed;
}

size_t test_heap_peak(const test_heap *heap)
{
    return heap->peak;
}
