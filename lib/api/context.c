/* The allocator behind every context. */
#include "api/context.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

/* Big trees are walked at random, and huge pages spare most of the faults and TLB misses. */
static void ask_for_huge_pages(void *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    if (size >= 2 * HUGE_PAGE_BYTES) {
        size_t into_page = (uintptr_t)block % PAGE_BYTES;
        madvise((char *)block - into_page, size + into_page, MADV_HUGEPAGE);
    }
#else
    (void)block;
    (void)size;
#endif
}

void *flame_realloc(const flame_context *ctx, void *ptr, size_t old_size, size_t new_size)
{
    if (!ptr && new_size == 0)
        return NULL;
    if (ctx && ctx->alloc)
        return ctx->alloc(ctx->user, ptr, old_size, new_size);
    if (new_size == 0) {
        free(ptr);
        return NULL;
    }
    void *block = realloc(ptr, new_size);
    if (block)
        ask_for_huge_pages(block, new_size);
    return block;
}
