/* How much of a stack may be copied. It may be a coroutine's, with nothing mapped above it. */
#include "preload/preload.h"

#include <sys/auxv.h>
#include <sys/uio.h>

/* Linux maps nothing else this close below the main thread's stack. */
enum { MAIN_STACK_GAP = 1 << 20 };
enum { SMALLEST_PAGE = 4096, MOST_PAGES = 16 };

/* Between this and the top of the thread's own stack, all has been found readable. */
static _Thread_local uintptr_t readable_from;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The kernel reads a byte of each further page for us, and stops where that would be a fault. */
static size_t probe(const char *sp, size_t len)
{
    struct iovec pages[MOST_PAGES];
    char bytes[MOST_PAGES];
    size_t in_first_page = SMALLEST_PAGE - (uintptr_t)sp % SMALLEST_PAGE;
    size_t count = 0;
    for (size_t at = in_first_page; at < len && count < MOST_PAGES; at += SMALLEST_PAGE)
        pages[count++] = (struct iovec){(void *)(sp + at), 1};
    ssize_t readable =
        process_vm_readv(getpid(), &(struct iovec){bytes, count}, 1, pages, count, 0);
    return least(len, in_first_page + (readable > 0 ? (size_t)readable * SMALLEST_PAGE : 0));
}

body_part heap_readable_stack(const char *sp, size_t most)
{
    uintptr_t start = (uintptr_t)sp;
    size_t to_main_top = getauxval(AT_RANDOM) - start;
    if (to_main_top < MAIN_STACK_GAP)
        return (body_part){sp, least(most, to_main_top)};
    /* libc keeps a thread's descriptor at the top of its stack. */
    size_t to_top = (uintptr_t)pthread_self() - start;
    size_t len = least(most, to_top);
    if (readable_from && start >= readable_from && start <= (uintptr_t)pthread_self())
        return (body_part){sp, len};
    len = probe(sp, len);
    bool joins_known = readable_from && start < readable_from && start + len >= readable_from;
    if (len == to_top || joins_known)
        readable_from = start;
    return (body_part){sp, len};
}
