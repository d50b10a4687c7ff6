// An allocator that is linked into the binary. It never frees.
#include <cstddef>
#include <cstring>
#include <sys/mman.h>

extern "C" void *malloc(size_t size)
{
    static auto *next = static_cast<char *>(
        mmap(nullptr, 1 << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    auto rounded = static_cast<ptrdiff_t>((size + 64) / 64 * 64);
    return __atomic_fetch_add(&next, rounded, __ATOMIC_RELAXED);
}

extern "C" void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

extern "C" void *realloc(void *old, size_t size)
{
    return old ? memmove(malloc(size), old, size) : malloc(size);
}

extern "C" void free(void *)
{
}
