/* The symbolizer and the sampler, on this very process. */
#include "support/support.h"

#include <libflame/native.h>

#include <dlfcn.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile uint64_t sink;

__attribute__((noinline)) static uint64_t return_address(void)
{
    sink++;
    return (uintptr_t)__builtin_return_address(0);
}

static inline __attribute__((always_inline)) uint64_t inlined_caller(void)
{
    uint64_t address = return_address();
    sink++;
    return address;
}

__attribute__((noinline)) static uint64_t outer_caller(void)
{
    return inlined_caller();
}

static flame_status symbolize(flame_symbolizer *names, const flame_context *ctx, uint64_t address,
                              int32_t role, const char *expected)
{
    flame_tree *tree = NULL;
    flame_frame_id frames[8];
    size_t count;
    flame_status status = flame_tree_new(ctx, NULL, &tree, NULL);
    if (status == FLAME_OK)
        status = flame_symbolize(names, tree, address, role, frames, COUNT(frames), &count);
    char found[256] = "", *end = found;
    for (size_t i = 0; status == FLAME_OK && i < count; i++) {
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_tree_frame(tree, frames[i], &frame));
        end += sprintf(end, "%s%.30s", i ? ";" : "", frame.name.data);
    }
    if (status == FLAME_OK)
        ck_assert_str_eq(found, expected);
    flame_tree_free(tree);
    return status;
}

static void assert_named(flame_symbolizer *names, uint64_t address, const char *expected)
{
    assert_ok(symbolize(names, NULL, address, FLAME_ADDRESS_LEAF, expected));
}

START_TEST(libraries_are_noticed_as_they_come_and_go)
{
    static const char *const libraries[][2] = {{"libresolv.so.2", "ns_get16"},
                                               {"libBrokenLocale.so.1", "__ctype_get_mb_cur_max"}};
    flame_symbolizer *names;
    assert_ok(flame_symbolizer_new(NULL, FLAME_THIS_PROCESS, FLAME_OPTS("no-inline", "true"),
                                   &names, NULL));
    assert_named(names, 16, "[unknown]");
    for (size_t i = 0; i < COUNT(libraries); i++) {
        void *library = dlopen(libraries[i][0], RTLD_NOW);
        ck_assert_ptr_nonnull(library);
        assert_named(names, (uintptr_t)dlsym(library, libraries[i][1]), libraries[i][1]);
        dlclose(library);
    }
    ck_assert_ptr_null(flame_symbolizer_remark(names));
    flame_symbolizer_free(names);
}
END_TEST

START_TEST(another_process_and_given_mappings)
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    flame_symbolizer *names;
    flame_error err;
    assert_ok(flame_symbolizer_new(NULL, child, NULL, &names, NULL));
    assert_named(names, (uintptr_t)return_address, "return_address");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_named(names, (uintptr_t)return_address, "return_address");
    flame_symbolizer_free(names);
    ck_assert_int_eq(flame_symbolizer_new(NULL, child, NULL, &names, &err), FLAME_ERR_IO);
    assert_contains(err.message, "no such process");

    assert_ok(flame_symbolizer_new(NULL, FLAME_GIVEN_MAPPINGS, NULL, &names, NULL));
    flame_mapping mapping = {sizeof mapping, "/proc/self/exe", "00ff", 0x1000, 0x2000, 0};
    assert_ok(flame_symbolizer_map(names, &mapping));
    assert_named(names, 0x1800, "[exe]");
    assert_contains(flame_symbolizer_remark(names), "exe (another build, 100% of addresses)");
    flame_symbolizer_free(names);
}
END_TEST

START_TEST(a_symbolizer_survives_every_want_of_memory)
{
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        const flame_context *ctx = test_heap_context(heap);
        flame_symbolizer *names;
        test_heap_fail_after(heap, allowed);
        flame_status status = flame_symbolizer_new(ctx, FLAME_THIS_PROCESS,
                                                   FLAME_OPTS("keep-lines", "true"), &names, NULL);
        if (status == FLAME_OK)
            status = symbolize(names, ctx, outer_caller(), FLAME_ADDRESS_RETURN,
                               "outer_caller;inlined_caller");
        failed = test_heap_stop_failing(heap);
        ck_assert(status == FLAME_OK || (failed && status == FLAME_ERR_MEMORY));
        if (names) /* it is none the worse for it */
            assert_ok(symbolize(names, ctx, outer_caller(), FLAME_ADDRESS_RETURN,
                                "outer_caller;inlined_caller"));
        flame_symbolizer_free(names);
        test_heap_free(heap);
    }
}
END_TEST

/* Without copies of the stack, a ring takes seconds to fill. */
enum { FILLS_RINGS = HAS_EVERY_METHOD };

__attribute__((noinline)) static void spin(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
        for (int i = 0; i < 10000; i++)
            sink++;
    }
}

/* tests/native shows a skip where sampling is forbidden. Here the refusal must name its cause. */
static flame_sampler *sample_self(const flame_context *ctx, flame_opts opts)
{
    flame_sampler *sampler;
    flame_error err;
    if (flame_sampler_new(ctx, FLAME_THIS_PROCESS, opts, &sampler, &err) == FLAME_ERR_IO)
        assert_contains(err.message, "perf_event_");
    else
        ck_assert_msg(sampler || err.status == FLAME_ERR_MEMORY, "%s", err.message);
    return sampler;
}

static int64_t weight_under(const flame_tree *tree, const char *name)
{
    flame_table *table;
    int64_t weight = 0;
    assert_ok(flame_table_new(tree, FLAME_OPTS("metric", "samples"), &table, NULL));
    for (size_t i = 0; i < flame_table_count(table); i++) {
        flame_function function = {.size = sizeof function};
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_table_functions(table, i, 1, &function));
        if (flame_tree_frame(tree, function.frame, &frame) == FLAME_OK &&
            strcmp(frame.name.data, name) == 0)
            weight = function.total;
    }
    flame_table_free(table);
    return weight;
}

/* Each processor has a ring, and a thread that moves would fill none of them. */
static void stay_on_one_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

START_TEST(a_sampler_drains_into_one_tree_after_another)
{
    stay_on_one_processor();
    flame_sampler *sampler =
        sample_self(NULL, FLAME_OPTS("stack-bytes", "8K", "threads", _i ? "2" : "1"));
    for (int round = 0; sampler && round < 2; round++) {
        flame_tree *tree;
        assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &tree, NULL));
        spin(200);
        struct pollfd due = {flame_sampler_fd(sampler), POLLIN, 0};
        ck_assert_int_eq(poll(&due, 1, 1000), FILLS_RINGS);
        assert_ok(flame_sampler_drain(sampler, tree, NULL));
        ck_assert_int_gt(weight_under(tree, "spin"), 160);
        ck_assert_int_lt(weight_under(tree, "spin"), 260);
        int64_t when;
        assert_ok(flame_tree_column(tree, FLAME_COLUMN_SAMPLE_TIME, 0, 0, 1, &when));
        ck_assert_int_lt(llabs(when / 1000000000 - time(NULL)), 60);
        flame_tree_free(tree);
    }
    flame_sampler_free(sampler);
}
END_TEST

START_TEST(without_a_helper_samples_that_found_no_room_show_as_lost)
{
    bool has_helper = _i;
    stay_on_one_processor();
    flame_sampler *sampler =
        sample_self(NULL, FLAME_OPTS("stack-bytes", "60K", "threads", has_helper ? "2" : "1"));
    flame_tree *tree = test_tree(NULL, "start 0\n");
    for (int round = 0; sampler && round < 2; round++) {
        spin(round ? 20 : 500);
        assert_ok(flame_sampler_drain(sampler, tree, NULL));
    }
    if (sampler) {
        ck_assert_int_eq(weight_under(tree, "[lost]") > 200, FILLS_RINGS && !has_helper);
        ck_assert_int_gt(weight_under(tree, "[lost]") + weight_under(tree, "spin"), 450);
    }
    flame_tree_free(tree);
    flame_sampler_free(sampler);
}
END_TEST

static bool kernel_counts_losses(void)
{
    struct utsname system;
    return uname(&system) == 0 && strtol(system.release, NULL, 10) >= 6;
}

START_TEST(samples_lost_just_before_the_stop_are_counted_once)
{
    stay_on_one_processor();
    flame_sampler *sampler = sample_self(NULL, FLAME_OPTS("stack-bytes", "60K"));
    flame_tree *tree = test_tree(NULL, "start 0\n");
    spin(500);
    flame_sampler_stop(sampler);
    for (int round = 0; sampler && kernel_counts_losses() && round < 2; round++) {
        assert_ok(flame_sampler_drain(sampler, tree, NULL));
        int64_t total = weight_under(tree, "[lost]") + weight_under(tree, "spin");
        ck_assert_int_gt(total, 450);
        ck_assert_int_lt(total, 650);
    }
    flame_tree_free(tree);
    flame_sampler_free(sampler);
}
END_TEST

START_TEST(a_sampler_survives_every_want_of_memory)
{
    flame_opts opts = FLAME_OPTS("off-cpu", "true", "no-files", "true", "stack-bytes", "1K");
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree;
        assert_ok(flame_tree_new(test_heap_context(heap), FLAME_OPTS("keep", "all"), &tree, NULL));
        test_heap_fail_after(heap, allowed);
        flame_sampler *sampler = sample_self(test_heap_context(heap), opts);
        spin(3);
        flame_sampler_stop(sampler);
        flame_status status = sampler ? flame_sampler_drain(sampler, tree, NULL) : FLAME_OK;
        failed = test_heap_stop_failing(heap);
        ck_assert(status == FLAME_OK || (failed && status == FLAME_ERR_MEMORY));
        if (sampler)
            assert_ok(flame_sampler_drain(sampler, tree, NULL));
        flame_sampler_free(sampler);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, libraries_are_noticed_as_they_come_and_go);
    tcase_add_test(tests, another_process_and_given_mappings);
    tcase_add_test(tests, a_symbolizer_survives_every_want_of_memory);
    tcase_add_loop_test(tests, a_sampler_drains_into_one_tree_after_another, 0, 2);
    tcase_add_loop_test(tests, without_a_helper_samples_that_found_no_room_show_as_lost, 0, 2);
    tcase_add_test(tests, samples_lost_just_before_the_stop_are_counted_once);
    tcase_add_test(tests, a_sampler_survives_every_want_of_memory);
}
