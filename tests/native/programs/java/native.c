/* The native methods of Native.java. It declares what it needs of JNI, to build without a JDK. */
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef const struct jni {
    void *before_method_id[113];
    void *(*static_method_id)(const struct jni **env, void *type, const char *name, const char *as);
    void *before_call[27];
    void (*call_static_void)(const struct jni **env, void *type, void *method, ...);
} * jni_env;

static volatile uint64_t sink;

static __attribute__((noinline)) void burn(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink = sink * 31 + 1;
}

void Java_Native_spin(jni_env *env, void *type);
void Java_Native_spin(jni_env *env, void *type)
{
    void *method = (*env)->static_method_id(env, type, "calledBack", "()V");
    for (;;) {
        burn(2000000);
        (*env)->call_static_void(env, type, method);
    }
}

/* Nothing between here and the kernel saves the frame pointer. */
void Java_Native_nap(void);
void Java_Native_nap(void)
{
    char byte;
    sink = (uint64_t)syscall(SYS_read, 0, &byte, 1);
}

enum { PAGE = 4096, PAGE_WORDS = PAGE / 8, MOST_PAGES = 1 << 14 };

static uint64_t *pages[MOST_PAGES];
static size_t page_count;

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 24;
}

static void list_range(char *start, const char *end)
{
    for (unsigned char is_used = 0; start < end && page_count < MOST_PAGES; start += PAGE) {
        if (mincore(start, PAGE, &is_used) == 0 && is_used)
            pages[page_count++] = (uint64_t *)(void *)start;
    }
}

/* The code cache, the classes and the JVM's variables; not this code's stack or variables. */
static void list_pages(const char *stack)
{
    enum { LARGEST_RANGE = 32 << 20 }; /* which leaves out Java's heap */
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps)) {
        void *start, *end;
        char rights[5];
        if (sscanf(line, "%p-%p %4s", &start, &end, rights) != 3 || rights[1] != 'w' ||
            rights[3] != 'p' || (strstr(line, ".so") && !strstr(line, "libjvm")))
            continue;
        const char *low = start, *high = end, *own = (const char *)&pages[MOST_PAGES / 2];
        bool is_own = low < own + sizeof pages && high > own - sizeof pages;
        if (high - low <= LARGEST_RANGE && (stack < low || stack >= high) && !is_own)
            list_range(start, end);
    }
}

/* Pointers that lead somewhere, and small numbers, get further than noise does. */
static void spoil(uint64_t *word, uint64_t *state)
{
    uint64_t other = pages[next_random(state) % page_count][next_random(state) % PAGE_WORDS];
    const uint64_t choices[] = {other,      (uintptr_t)word,
                                UINT64_MAX, 0,
                                *word + 8,  *word ^ UINT64_C(1) << next_random(state) % 64,
                                *state};
    *word = choices[next_random(state) % (sizeof choices / sizeof *choices)];
}

/* A child has a copy of the JVM, which it never runs. It spoils more and more of that copy. */
void Java_Native_scribble(jni_env *env, void *type, int seed);
void Java_Native_scribble(jni_env *env, void *type, int seed)
{
    enum { ROUNDS = 60, JAVA_STACK_WORDS = 128 };
    (void)env;
    (void)type;
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    uint64_t state = (uint64_t)seed;
    uint64_t *java_stack = (uint64_t *)__builtin_frame_address(0) + 2;
    list_pages((const char *)java_stack);
    signal(SIGSEGV, _exit); /* the JVM's handler would try again for ever */
    prctl(PR_SET_NAME, "scribbler");
    syscall(SYS_getpid); /* binds the function while the linker's tables are whole */
    for (int round = 0; round < ROUNDS; round++) {
        burn(3000000);
        for (size_t i = 0; round >= ROUNDS / 3 && i < page_count * (size_t)seed; i++)
            spoil(&pages[i % page_count][next_random(&state) % PAGE_WORDS], &state);
        if (round >= ROUNDS / 3 && seed % 2)
            spoil(&java_stack[next_random(&state) % JAVA_STACK_WORDS], &state);
    }
    syscall(SYS_exit_group, 0);
}
