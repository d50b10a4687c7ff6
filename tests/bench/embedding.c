/* What libflame costs the program that it lives in. Prints lines of a label, a tab and a value. */
#define UNW_LOCAL_ONLY
#define XXH_INLINE_ALL
#include <libflame/flame.h>

#include <libunwind.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

enum { DEPTH = 32, STACKS = 256, FUNCTIONS = 512, PASSES = 200, ROUNDS = 41 };
enum { PERIOD_NS = 1000000, WORK_STEPS = 20000000 };

static char function_names[FUNCTIONS][40];
static struct stack {
    flame_frame_id ids[DEPTH];
    const char *names[DEPTH];
    size_t name_lens[DEPTH];
    uint64_t addresses[DEPTH];
} stacks[STACKS];

static flame_tree *tree;
static flame_recorder *recorder;
static const int64_t one = 1;
static volatile uint64_t sink;
static volatile sig_atomic_t signals;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "bench_embedding: cannot %s\n", what);
        _Exit(1);
    }
}

static uint64_t next_random(uint64_t state)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^ (state << 17);
}

static void set_frame(struct stack *stack, size_t level, size_t function)
{
    const char *name = function_names[function];
    flame_frame frame = {.size = sizeof frame, .name = {name, strlen(name)}};
    require(flame_tree_intern(tree, &frame, &stack->ids[level]) == FLAME_OK, "intern a frame");
    stack->names[level] = name;
    stack->name_lens[level] = frame.name.len;
    stack->addresses[DEPTH - 1 - level] = 0x55d000000000 + 0x140 * (uint64_t)function;
}

/* As in a real profile, each stack branches off an earlier one at some depth. */
static void make_stacks(void)
{
    for (int i = 0; i < FUNCTIONS; i++)
        snprintf(function_names[i], sizeof function_names[i], "service::module%d::call%d", i % 23,
                 i);

    uint64_t random = 1;
    for (size_t i = 0; i < STACKS; i++) {
        random = next_random(random);
        size_t shared = i > 0 ? (size_t)(random % DEPTH) : 0;
        if (i > 0)
            stacks[i] = stacks[(random >> 32) % i];
        for (size_t level = shared; level < DEPTH; level++) {
            random = next_random(random);
            set_frame(&stacks[i], level, (size_t)(random % FUNCTIONS));
        }
    }
}

static uint64_t add_ids(const struct stack *stack)
{
    return (uint64_t)flame_tree_add_stack(tree, stack->ids, DEPTH, 0, &one, 1);
}

static uint64_t add_names(const struct stack *stack)
{
    return (uint64_t)flame_tree_add_names(tree, stack->names, DEPTH, 1);
}

static uint64_t record(const struct stack *stack)
{
    return (uint64_t)flame_recorder_add(recorder, 0, stack->addresses, DEPTH, &one, 1);
}

static uint64_t hash_ids(const struct stack *stack)
{
    return XXH3_64bits(stack->ids, sizeof stack->ids);
}

static uint64_t hash_names(const struct stack *stack)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < DEPTH; i++)
        sum += XXH3_64bits(stack->names[i], stack->name_lens[i]);
    return sum;
}

static uint64_t hash_addresses(const struct stack *stack)
{
    return XXH3_64bits(stack->addresses, sizeof stack->addresses);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *rounds)
{
    qsort(rounds, ROUNDS, sizeof *rounds, compare_doubles);
    return rounds[ROUNDS / 2];
}

typedef uint64_t (*stack_fn)(const struct stack *stack);

/* Through a volatile pointer, so that the compiler hoists neither side out of the loop. */
static double ns_per_stack(volatile stack_fn run)
{
    double start = cpu_ns();
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < STACKS; i++)
            sink = run(&stacks[i]);
    }
    return (cpu_ns() - start) / (PASSES * STACKS);
}

static void measure_adding(const char *label, stack_fn add, stack_fn hash)
{
    double adding[ROUNDS], ratio[ROUNDS];
    int64_t before = flame_tree_total(tree, 0);
    for (int round = 0; round < ROUNDS; round++) {
        adding[round] = ns_per_stack(add);
        ratio[round] = adding[round] / ns_per_stack(hash);
    }
    require(flame_recorder_drain(recorder, tree, NULL, NULL, NULL) == FLAME_OK &&
                flame_tree_total(tree, 0) - before == ROUNDS * PASSES * STACKS,
            "account for every stack");
    printf("%s, ns\t%.1f\n", label, median(adding));
    printf("%s, times XXH3\t%.2f\n", label, median(ratio));
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void take_sample(int number)
{
    count_signal(number);
    void *pointers[2 * DEPTH];
    uint64_t addresses[2 * DEPTH];
    size_t depth = (size_t)unw_backtrace(pointers, 2 * DEPTH);
    for (size_t i = 0; i < depth; i++)
        addresses[i] = (uintptr_t)pointers[i];
    flame_recorder_add(recorder, 0, addresses, depth, &one, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): it gives the unwinder a deep stack to walk. */
__attribute__((noinline)) static void work(int depth)
{
    uint64_t state = sink | 1;
    if (depth > 0)
        work(depth - 1);
    for (int i = 0; depth == 0 && i < WORK_STEPS; i++)
        state = next_random(state);
    sink = state;
}

/* The timer goes by the wall clock, because one on a CPU clock fires no more often than the
 * kernel's tick. */
static double time_work(timer_t timer, long period_ns)
{
    struct itimerspec every = {.it_interval.tv_nsec = period_ns, .it_value.tv_nsec = period_ns};
    double start = cpu_ns();
    timer_settime(timer, 0, &every, NULL);
    work(DEPTH);
    timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
    require(flame_recorder_drain(recorder, tree, NULL, NULL, NULL) == FLAME_OK, "drain");
    return cpu_ns() - start;
}

static void measure_slowdown(const char *label, void (*handler)(int))
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    require(sigaction(SIGPROF, &(struct sigaction){.sa_handler = handler}, NULL) == 0 &&
                timer_create(CLOCK_MONOTONIC, &event, &timer) == 0,
            "make a timer");

    double slowdown[ROUNDS], interrupted_ns = 0;
    signals = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double plain = time_work(timer, 0), interrupted = time_work(timer, PERIOD_NS);
        slowdown[round] = 100 * (interrupted / plain - 1);
        interrupted_ns += interrupted;
    }
    timer_delete(timer);
    printf("%s, slowdown in %%\t%.2f\n", label, median(slowdown));
    printf("%s, signals a CPU second\t%.0f\n", label, signals * 1e9 / interrupted_ns);
}

int main(void)
{
    require(flame_tree_new(NULL, NULL, &tree, NULL) == FLAME_OK &&
                flame_recorder_new(NULL, NULL, &recorder, NULL) == FLAME_OK,
            "make a tree and a recorder");
    make_stacks();
    measure_adding("32 frames by ids", add_ids, hash_ids);
    measure_adding("32 frames by names", add_names, hash_names);
    measure_adding("32 frames into the recorder", record, hash_addresses);
    /* The signal, unwinding, recording and draining; then the kernel's part of that. */
    measure_slowdown("profiling at 1 kHz", take_sample);
    measure_slowdown("an empty handler at 1 kHz", count_signal);
    flame_recorder_free(recorder);
    flame_tree_free(tree);
    return 0;
}
