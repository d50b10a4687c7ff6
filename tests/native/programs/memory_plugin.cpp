// A plug-in in C++, for a host that has no C++ library.
#include <cstdint>
#include <cstdlib>
#include <new>

struct alignas(256) aligned {
    char bytes[512];
};

static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 4;

extern "C" void work()
{
    sink = new char[5];
    delete[] static_cast<char *>(sink);
    sink = new aligned[1];
    if (reinterpret_cast<uintptr_t>(sink) % 256 || (sink = new (std::nothrow) char[too_much]))
        abort();
    try {
        sink = new char[too_much];
        abort();
    } catch (const std::bad_alloc &) {
        sink = new char[30];
    }
}
