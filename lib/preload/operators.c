/*
 * C++'s operators new and delete, by their mangled names.
 *
 * The standard library's call malloc and free, but those of jemalloc and tcmalloc need not. Each of
 * ours passes the call on, so that whatever a program has replaced still pairs up.
 */
#include "preload/sampling.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#if SIZE_MAX > UINT32_MAX
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* Further arguments are words in registers, so one type serves all forms. */
typedef void *new_fn(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_fn(void *block, uintptr_t second, uintptr_t third);

#define EACH_NEW(X)                                                                                \
    X(new_one, "_Znw" SIZE)                                                                        \
    X(new_array, "_Zna" SIZE)                                                                      \
    X(new_nothrow, "_Znw" SIZE NOTHROW)                                                            \
    X(new_array_nothrow, "_Zna" SIZE NOTHROW)                                                      \
    X(new_aligned, "_Znw" SIZE ALIGNED)                                                            \
    X(new_array_aligned, "_Zna" SIZE ALIGNED)                                                      \
    X(new_aligned_nothrow, "_Znw" SIZE ALIGNED NOTHROW)                                            \
    X(new_array_aligned_nothrow, "_Zna" SIZE ALIGNED NOTHROW)

#define EACH_DELETE(X)                                                                             \
    X(delete_one, "_ZdlPv")                                                                        \
    X(delete_array, "_ZdaPv")                                                                      \
    X(delete_sized, "_ZdlPv" SIZE)                                                                 \
    X(delete_array_sized, "_ZdaPv" SIZE)                                                           \
    X(delete_nothrow, "_ZdlPv" NOTHROW)                                                            \
    X(delete_array_nothrow, "_ZdaPv" NOTHROW)                                                      \
    X(delete_aligned, "_ZdlPv" ALIGNED)                                                            \
    X(delete_array_aligned, "_ZdaPv" ALIGNED)                                                      \
    X(delete_sized_aligned, "_ZdlPv" SIZE ALIGNED)                                                 \
    X(delete_array_sized_aligned, "_ZdaPv" SIZE ALIGNED)                                           \
    X(delete_aligned_nothrow, "_ZdlPv" ALIGNED NOTHROW)                                            \
    X(delete_array_aligned_nothrow, "_ZdaPv" ALIGNED NOTHROW)

typedef enum {
    NEW_UNKNOWN,
    NEW_IS_MALLOC,    /* the standard plain one. We do its work, and so know its caller. */
    NEW_CALLS_OTHERS, /* and is counted there */
    NEW_ALLOCATES,    /* by itself */
    NEW_IS_MISSING,   /* as in a C program, until it loads a plug-in in C++ */
} new_kind;

typedef struct new_form {
    const char *name;
    new_fn *next;
    new_kind kind;
} new_form;

static const char *const standard_libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
enum { STANDARD_LIBRARIES = sizeof standard_libraries / sizeof *standard_libraries };

/* Only the standard library can call the new-handler and throw. */
static void *fail_to_allocate(const new_form *form, size_t size, uintptr_t second, uintptr_t third)
{
    new_fn *standard = form->next;
    for (size_t i = 0; !standard && i < STANDARD_LIBRARIES; i++) {
        void *library = dlopen(standard_libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        void *found = library ? dlsym(library, form->name) : NULL;
        memcpy(&standard, &found, sizeof found);
    }
    if (standard)
        return standard(size, second, third);
    if (!strstr(form->name, NOTHROW))
        abort();
    return NULL;
}

static void *stand_in(const new_form *form, size_t size, uintptr_t second)
{
    bool is_aligned = strstr(form->name, ALIGNED);
    if (heap_self.has_own_malloc)
        return is_aligned ? aligned_alloc(second, size) : malloc(size);
    return is_aligned ? heap_next.memalign(second, size) : heap_next.malloc(size);
}

__attribute__((noinline)) static void *allocate(size_t size, uintptr_t second, uintptr_t third,
                                                const new_form *form, chance odds, bool is_due)
{
    heap_start();
    if (form->kind == NEW_CALLS_OTHERS)
        return form->next(size, second, third);
    bool is_ours = form->kind != NEW_ALLOCATES;
    void *block = is_ours ? stand_in(form, size, second) : form->next(size, second, third);
    if (!block && is_ours)
        return fail_to_allocate(form, size, second, third);
    return is_due ? heap_sample(block, size, odds) : block;
}

static inline void *any_new(size_t size, uintptr_t second, uintptr_t third, const new_form *form,
                            const void *caller)
{
    if (form->kind == NEW_CALLS_OTHERS)
        return form->next(size, second, third);
    chance odds = heap_chance(caller, size);
    if (heap_is_due(odds, size))
        return allocate(size, second, third, form, odds, true);
    if (form->kind == NEW_ALLOCATES)
        return form->next(size, second, third);
    if (RARELY(form->kind != NEW_IS_MALLOC))
        return allocate(size, second, third, form, odds, false);
    void *block = heap_next.malloc(size);
    return block ? block : form->next(size, 0, 0);
}

#define DEFINE_NEW(function, mangled)                                                              \
    static new_form function##_form = {.name = (mangled)};                                         \
    EXPORT new_fn function __asm__(mangled);                                                       \
    void *function(size_t size, uintptr_t second, uintptr_t third)                                 \
    {                                                                                              \
        return any_new(size, second, third, &function##_form, __builtin_return_address(0));        \
    }
EACH_NEW(DEFINE_NEW)

static void delete_by_free(void *block, uintptr_t second, uintptr_t third)
{
    (void)second;
    (void)third;
    if (RARELY(heap_self.has_own_malloc))
        free(block);
    else
        heap_next.free(block);
}

__attribute__((noinline)) static void delete_sampled(void *block, uintptr_t second, uintptr_t third,
                                                     delete_fn *next)
{
    heap_tell_of_free(heap_withdraw(block));
    next(block, second, third);
}

#define DEFINE_DELETE(function, mangled)                                                           \
    static delete_fn *function##_next = delete_by_free;                                            \
    EXPORT delete_fn function __asm__(mangled);                                                    \
    void function(void *block, uintptr_t second, uintptr_t third)                                  \
    {                                                                                              \
        if (heap_may_be_sampled(block))                                                            \
            delete_sampled(block, second, third, function##_next);                                 \
        else                                                                                       \
            function##_next(block, second, third);                                                 \
    }
EACH_DELETE(DEFINE_DELETE)

/* ---- Finding out what the next ones do ---- */

static Dl_info home_of(const void *function)
{
    Dl_info home = {.dli_fname = ""};
    dladdr(function, &home);
    return home;
}

static bool is_standard(const void *function)
{
    const char *path = home_of(function).dli_fname;
    for (size_t i = 0; i < STANDARD_LIBRARIES; i++) {
        if (strstr(path, standard_libraries[i]))
            return true;
    }
    return false;
}

/* Whether an allocator's operator calls its malloc through us depends on how it was built. */
static bool allocates_by_itself(const new_form *form)
{
    const size_t size_and_alignment = 64;
    unsigned calls = heap_inner_calls;
    heap_next.free(form->next(size_and_alignment, size_and_alignment, size_and_alignment));
    return heap_inner_calls == calls;
}

static void find_new(new_form *form, const void *allocator_base)
{
    void *next = heap_find_next(form->name, &form->next);
    form->kind = NEW_CALLS_OTHERS;
    if (!next)
        form->kind = NEW_IS_MISSING;
    else if (form == &new_one_form && is_standard(next) && !heap_self.has_own_malloc)
        form->kind = NEW_IS_MALLOC;
    else if (home_of(next).dli_fbase == allocator_base && allocates_by_itself(form))
        form->kind = NEW_ALLOCATES;
}

static void find_delete(const char *name, delete_fn **next)
{
    void *found = heap_find_next(name, next);
    if (!found || (next == &delete_one_next && is_standard(found)))
        *next = delete_by_free;
}

void heap_find_operators(void)
{
    const void *allocator_base = home_of(dlsym(RTLD_NEXT, "malloc")).dli_fbase;
#define FIND_NEW(function, mangled) find_new(&function##_form, allocator_base);
#define FIND_DELETE(function, mangled) find_delete(mangled, &function##_next);
    EACH_NEW(FIND_NEW)
    EACH_DELETE(FIND_DELETE)
}
