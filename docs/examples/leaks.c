/*
 * A heap profiler for glibc: it draws the blocks that are still live when a program ends.
 *
 *     FLAME_PROFILE=leaks.svg LD_PRELOAD=./libleaks.so ./program
 */
#define UNW_LOCAL_ONLY
#include <libflame/flame.h>
#include <libflame/native.h>

#include <libunwind.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define REAL(name) __asm__("__libc_" name)
void *real_realloc(void *block, size_t size) REAL("realloc");
void real_free(void *block) REAL("free");

/* It ends each block that we made. Others, as from memalign(), fail the check. */
typedef struct note {
    uintptr_t check;
    uint32_t stack, size;
} note;
enum { MAX_DEPTH = 128, OWN_FRAMES = 2 };

static flame_recorder *recorder;
static __thread __attribute__((tls_model("initial-exec"))) int is_inside;

static note *note_of(void *block)
{
    return (note *)((char *)block + malloc_usable_size(block)) - 1;
}

static void forget(void *block)
{
    note *its = block ? note_of(block) : NULL;
    if (its && its->check == ~(uintptr_t)block) {
        its->check = 0;
        flame_recorder_add_to(recorder, its->stack, &(int64_t){-(int64_t)its->size}, 1);
    }
}

__attribute__((noinline)) static void *resize(void *old, size_t size)
{
    void *pointers[MAX_DEPTH];
    uint64_t addresses[MAX_DEPTH];
    forget(old);
    void *block = real_realloc(old, size < UINT32_MAX ? size + sizeof(note) : size);
    if (!block || !recorder || size >= UINT32_MAX || is_inside)
        return block;
    is_inside = 1;
    flame_raw_sample sample = {.size = sizeof sample, .addresses = addresses};
    for (int i = OWN_FRAMES, count = unw_backtrace(pointers, MAX_DEPTH); i < count; i++)
        addresses[sample.depth++] = (uintptr_t)pointers[i];
    *note_of(block) = (note){.check = ~(uintptr_t)block, .size = (uint32_t)size};
    flame_recorder_intern_stack(recorder, &sample, &note_of(block)->stack); /* else "[lost]" */
    flame_recorder_add_to(recorder, note_of(block)->stack, &(int64_t){(int64_t)size}, 1);
    is_inside = 0;
    return block;
}

/* clang-format off */
EXPORT void *malloc(size_t size) { return resize(NULL, size); }
EXPORT void *realloc(void *ptr, size_t size) { return resize(ptr, size); }
EXPORT void free(void *ptr) { forget(ptr); real_free(ptr); }
/* clang-format on */

EXPORT void *calloc(size_t nmemb, size_t size)
{
    void *block = __builtin_mul_overflow(nmemb, size, &size) ? NULL : resize(NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

__attribute__((constructor)) static void begin(void)
{
    flame_recorder_new(NULL, FLAME_OPTS("lasting-bytes", "16M"), &recorder, NULL);
}

__attribute__((destructor)) static void end(void)
{
    flame_metric live = {.size = sizeof live, .name = "live", .unit = "bytes"};
    const char *path = secure_getenv("FLAME_PROFILE");
    flame_error err = {.message = "out of memory"};
    flame_symbolizer *names;
    flame_tree *tree;
    is_inside = 1;
    if (flame_symbolizer_new(NULL, FLAME_THIS_PROCESS, NULL, &names, &err) ||
        flame_tree_new(NULL, NULL, &tree, &err) || flame_tree_add_metric(tree, &live, NULL) ||
        flame_recorder_drain(recorder, tree, flame_symbolize, names, &err) ||
        flame_emit_file(tree, NULL, NULL, path ? path : "leaks.svg", &err))
        fprintf(stderr, "leaks: %s\n", err.message);
}
