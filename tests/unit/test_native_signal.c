/* The method "signal". FLAME_STRESS_SECONDS makes the stress test longer. */
#include "support/support.h"

#include <libflame/native.h>

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

/* It holds a signal back until the next call into the C library, so stacks and labels are late. */
#if defined(__SANITIZE_THREAD__)
#define HAS_THREAD_SANITIZER 1
#elif defined(__has_feature)
#define HAS_THREAD_SANITIZER __has_feature(thread_sanitizer)
#else
#define HAS_THREAD_SANITIZER 0
#endif

static flame_sampler *sampler;
static flame_tree *tree;
static atomic_bool is_done;

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void spin(double seconds)
{
    double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (volatile int i = 0; i < 2000; i++)
            continue;
    }
}

static flame_status label_as(const char *key, const char *value)
{
    flame_label label = {sizeof label, {key, strlen(key)}, .value = {value, strlen(value)}};
    return flame_sampler_set_labels(sampler, &label, 1);
}

static void start(const flame_context *ctx, flame_opts opts)
{
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "labels"), &tree, NULL));
    assert_ok(flame_sampler_new(ctx, FLAME_THIS_PROCESS, opts, &sampler, NULL));
}

static void finish(void)
{
    flame_sampler_stop(sampler);
    assert_ok(flame_sampler_drain(sampler, tree, NULL));
    flame_sampler_free(sampler);
}

static double seconds_under(const char *transform, const char *what)
{
    flame_tree *part;
    flame_opts opts = FLAME_OPTS(strcmp(transform, "focus") == 0 ? "pattern" : transform, what);
    assert_ok(flame_tree_transform(tree, transform, opts, &part, NULL));
    double seconds = (double)flame_tree_total(part, 0) / 1e9;
    flame_tree_free(part);
    return seconds;
}

static int handled_realtime_signals(void)
{
    int count = 0;
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++) {
        struct sigaction action;
        count += sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    }
    return count;
}

static void *spin_labelled(void *name)
{
    label_as("job", name);
    spin(strcmp(name, "heavy") == 0 ? 0.6 : 0.2);
    return NULL;
}

START_TEST(threads_have_their_own_labels_and_the_total_is_the_clocks)
{
    pthread_t heavy;
    start(NULL, FLAME_OPTS("method", "auto", "frequency", "250"));
    double began = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    pthread_create(&heavy, NULL, spin_labelled, "heavy");
    spin_labelled("light");
    assert_ok(flame_sampler_set_labels(sampler, NULL, 0));
    spin(0.2);
    pthread_join(heavy, NULL);
    double used = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - began;
    finish();
    ck_assert_double_eq_tol((double)flame_tree_total(tree, 0) / 1e9, used, 0.03 * used);
    ck_assert_double_eq_tol(seconds_under("label", "job=heavy"), 0.6, 0.1);
    ck_assert_double_eq_tol(seconds_under("label", "job=light"), 0.2, 0.06);
    if (!HAS_THREAD_SANITIZER)
        ck_assert_double_gt(seconds_under("focus", "^spin_labelled$"), 0.65);
    assert_contains(flame_tree_get_meta(tree, "program"), "test_native_signal");
    flame_tree_free(tree);
}
END_TEST

__attribute__((noinline)) static int doze(void)
{
    return poll(NULL, 0, 400) + 1;
}

START_TEST(a_wait_has_its_stack_and_labels_and_is_not_interrupted)
{
    start(NULL, FLAME_OPTS("method", "signal", "off-cpu", "true", "frequency", "250"));
    double began = seconds_of(CLOCK_MONOTONIC);
    spin(0.1);
    assert_ok(label_as("job", "wait"));
    double fell_asleep = seconds_of(CLOCK_MONOTONIC);
    ck_assert_int_eq(doze(), 1);
    double ended = seconds_of(CLOCK_MONOTONIC);
    finish();
    char main_thread[32];
    snprintf(main_thread, sizeof main_thread, "tid=%d", getpid());
    ck_assert_double_eq_tol(seconds_under("label", main_thread), ended - began, 0.1);
    ck_assert_double_eq_tol(seconds_under("label", "job=wait"), ended - fell_asleep, 0.15);
    ck_assert_double_gt(seconds_under("focus", "poll$"), 0.25);
    flame_tree_free(tree);
}
END_TEST

static atomic_int hosts_signals;

static void count_signal(int signal)
{
    (void)signal;
    hosts_signals++;
}

START_TEST(it_lives_beside_other_handlers_and_leaves_none)
{
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    sigaction(SIGRTMAX, &action, NULL);
    flame_sampler *second;
    start(NULL, FLAME_OPTS("method", "signal"));
    assert_ok(flame_sampler_new(NULL, 0, FLAME_OPTS("method", "signal"), &second, NULL));
    spin(0.1);
    ck_assert_int_eq(hosts_signals, 0);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    flame_sampler_free(second);
    spin(0.2);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    finish();
    ck_assert_int_gt(hosts_signals, 5);
    ck_assert_int_gt(flame_tree_total(tree, 1), 20);
    ck_assert_int_eq(handled_realtime_signals(), 1);
    signal(SIGRTMAX, SIG_DFL);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_thread_that_blocks_the_signal_is_told_of_and_survives_the_end)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    start(NULL, FLAME_OPTS("method", "signal", "frequency", "1000"));
    spin(0.35);
    flame_sampler_stop(sampler);
    assert_ok(flame_sampler_drain(sampler, tree, NULL));
    bool is_told = false;
    for (size_t i = 0; flame_sampler_remark(sampler, i); i++)
        is_told |= strstr(flame_sampler_remark(sampler, i), "unblocked") != NULL;
    ck_assert(is_told);
    flame_sampler_free(sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    ck_assert_double_gt(seconds_under("focus", "unsampled"), 0.3);
    flame_tree_free(tree);
}
END_TEST

static void *label_once(void *unused)
{
    label_as("job", "brief");
    return unused;
}

START_TEST(labels_take_no_more_memory_for_more_requests)
{
    test_heap *heap = test_heap_new();
    start(test_heap_context(heap), FLAME_OPTS("method", "signal", "frequency", "1"));
    size_t before = test_heap_peak(heap);
    int failures = 0;
    for (int request = 0; request < 300000; request++) {
        char id[16];
        snprintf(id, sizeof id, "%d", request);
        failures += label_as("trace", id) != FLAME_OK;
    }
    for (int i = 0; i < 400; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, label_once, NULL);
        pthread_join(thread, NULL);
        poll(NULL, 0, 1);
    }
    ck_assert_int_eq(failures, 0);
    ck_assert_uint_lt(test_heap_peak(heap) - before, 600 * 1024);
    flame_sampler_free(sampler);
    flame_tree_free(tree);
    test_heap_free(heap);
}
END_TEST

START_TEST(what_it_cannot_do_is_refused)
{
    flame_error err;
    char long_value[2000] = "";
    memset(long_value, 'x', sizeof long_value - 1);
    ck_assert_int_eq(
        flame_sampler_new(NULL, getppid(), FLAME_OPTS("method", "signal"), &sampler, &err),
        FLAME_ERR_OPTION);
    assert_contains(err.message, "only the process that it runs in");
    ck_assert_int_eq(label_as("a", "b"), FLAME_ERR_ARGUMENT);
    start(NULL, FLAME_OPTS("method", "signal"));
    assert_ok(label_as("job", "earlier"));
    ck_assert_int_eq(label_as("job", long_value), FLAME_ERR_LIMIT);
    spin(0.1);
    ck_assert_int_eq(flame_sampler_set_labels(sampler, NULL, 1), FLAME_ERR_ARGUMENT);
    finish();
    char *text = test_emit(tree, "json", NULL, NULL);
    ck_assert_ptr_null(strstr(text, "earlier"));
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_start_without_memory_leaves_nothing)
{
    flame_status status = FLAME_ERR_MEMORY;
    for (size_t allowed = 0; status != FLAME_OK; allowed++) {
        test_heap *heap = test_heap_new();
        flame_context *ctx = test_heap_context(heap);
        test_heap_fail_after(heap, allowed);
        status = flame_sampler_new(ctx, 0, FLAME_OPTS("method", "signal"), &sampler, NULL);
        test_heap_stop_failing(heap);
        ck_assert(status == FLAME_OK || status == FLAME_ERR_MEMORY);
        flame_sampler_free(sampler);
        ck_assert_int_eq(handled_realtime_signals(), 0);
        test_heap_free(heap);
    }
}
END_TEST

START_TEST(a_forked_child_frees_it_and_starts_its_own)
{
    start(NULL, FLAME_OPTS("method", "signal"));
    spin(0.1);
    pid_t child = fork();
    if (child == 0) {
        finish();
        bool is_clean = flame_tree_total(tree, 0) == 0 && handled_realtime_signals() == 0;
        if (!HAS_THREAD_SANITIZER) { /* which allows no thread after a fork */
            start(NULL, FLAME_OPTS("method", "signal"));
            spin(0.2);
            finish();
            is_clean &= seconds_under("focus", "^spin$") > 0.15;
        }
        _exit(!is_clean);
    }
    int status;
    waitpid(child, &status, 0);
    finish();
    ck_assert_int_eq(status, 0);
    ck_assert_double_eq_tol((double)flame_tree_total(tree, 0) / 1e9, 0.1, 0.05);
    flame_tree_free(tree);
}
END_TEST

/* ---- Stress ---- */

static bool allocate(void)
{
    void *volatile blocks[64];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = calloc(1, i * i * 64 + 1);
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    return true;
}

static bool load_a_library(void)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    return library && dlclose(library) == 0;
}

/* It is what `throw` calls, and searches the whole stack for a `catch`. */
static bool throw_an_exception(void)
{
    struct _Unwind_Exception exception = {0};
    return _Unwind_RaiseException(&exception) == _URC_END_OF_STACK;
}

static void *unwind_to_the_end(void *unused)
{
    label_as("job", "brief");
    spin(0.003);
    pthread_exit(unused);
}

static bool start_a_thread(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, unwind_to_the_end, NULL) == 0 &&
           pthread_join(thread, NULL) == 0;
}

static bool fork_a_child(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(1);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool sleep_undisturbed(void)
{
    spin(0.0002);
    return poll(NULL, 0, 1) == 0;
}

typedef struct stressor {
    bool (*act)(void);
    pthread_t thread;
    long rounds, failures;
} stressor;

static void *stress(void *user)
{
    stressor *self = user;
    do {
        char id[32];
        snprintf(id, sizeof id, "%ld", self->rounds++);
        self->failures += label_as("trace", id) != FLAME_OK || !self->act();
    } while (!is_done);
    return NULL;
}

/* Another sampler comes and goes meanwhile. */
static void disturb(void)
{
    flame_sampler *other;
    flame_opts opts = FLAME_OPTS("method", "signal", "frequency", "1000", "off-cpu", "true");
    assert_ok(flame_sampler_new(NULL, FLAME_THIS_PROCESS, opts, &other, NULL));
    poll(NULL, 0, 200);
    flame_sampler_free(other);
}

START_TEST(threads_allocate_load_throw_and_fork_while_they_are_sampled)
{
    stressor all[] = {{.act = allocate},       {.act = load_a_library}, {.act = throw_an_exception},
                      {.act = start_a_thread}, {.act = fork_a_child},   {.act = sleep_undisturbed}};
    const char *seconds = secure_getenv("FLAME_STRESS_SECONDS");
    double end = seconds_of(CLOCK_MONOTONIC) + (seconds ? strtod(seconds, NULL) : 2);
    start(NULL, FLAME_OPTS("method", "signal", "frequency", "1000", "no-inline", "true"));
    double began = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; i < COUNT(all); i++)
        pthread_create(&all[i].thread, NULL, stress, &all[i]);
    double drained = 0;
    while (seconds_of(CLOCK_MONOTONIC) < end) {
        disturb();
        assert_ok(flame_sampler_drain(sampler, tree, NULL));
        drained += (double)flame_tree_total(tree, 0) / 1e9;
        flame_tree_clear(tree);
    }
    is_done = true;
    for (size_t i = 0; i < COUNT(all); i++) {
        pthread_join(all[i].thread, NULL);
        ck_assert_msg(!all[i].failures, "stressor %zu failed %ld times", i, all[i].failures);
    }
    double used = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - began;
    finish();
    drained += (double)flame_tree_total(tree, 0) / 1e9;
    printf("stress: %.3f s of CPU by the clock, %.3f in the profiles\n", used, drained);
    fflush(stdout);
    ck_assert_double_eq_tol(drained, used, 0.05 * used);
    flame_tree_free(tree);
}
END_TEST

START_TEST(another_processor_is_told_so)
{
    flame_error err;
    flame_opts opts = FLAME_OPTS("method", "signal");
    ck_assert_int_eq(flame_sampler_new(NULL, FLAME_THIS_PROCESS, opts, &sampler, &err),
                     FLAME_ERR_IO);
    assert_contains(err.message, "needs x86-64 or aarch64");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!HAS_EVERY_METHOD) {
        tcase_add_test(tests, another_processor_is_told_so);
        return;
    }
    tcase_set_timeout(tests, secure_getenv("FLAME_STRESS_SECONDS") ? 0 : 120);
    tcase_add_test(tests, threads_have_their_own_labels_and_the_total_is_the_clocks);
    tcase_add_test(tests, a_wait_has_its_stack_and_labels_and_is_not_interrupted);
    tcase_add_test(tests, it_lives_beside_other_handlers_and_leaves_none);
    tcase_add_test(tests, a_thread_that_blocks_the_signal_is_told_of_and_survives_the_end);
    tcase_add_test(tests, labels_take_no_more_memory_for_more_requests);
    tcase_add_test(tests, what_it_cannot_do_is_refused);
    tcase_add_test(tests, a_start_without_memory_leaves_nothing);
    tcase_add_test(tests, a_forked_child_frees_it_and_starts_its_own);
    tcase_add_test(tests, threads_allocate_load_throw_and_fork_while_they_are_sampled);
}
