/* Fails each allocation of a whole recording in turn. */
#include "support/support.h"

#include <libflame/native.h>

#include <stdio.h>
#include <sys/wait.h>

#define COUNTING "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done; env true; exit 7"
#define SQUARING "sum(i * i for i in range(200000)); raise SystemExit(7)"

static const struct {
    const char *argv[4], *key, *value;
} runs[] = {
    {{"sh", "-c", COUNTING}, "off-cpu", "true"},
    {{"sh", "-c", COUNTING}, "method", "ptrace"},
    {{"sh", "-c", COUNTING}, "heap", "true"},
    {{"python3", "-Sc", SQUARING}, "method", "ptrace"},
};

static flame_status record(const flame_context *ctx, size_t run, flame_error *err)
{
    flame_program program = {sizeof program, .argv = runs[run].argv};
    flame_opts opts = FLAME_OPTS(runs[run].key, runs[run].value, "kallsyms",
                                 (TEST_DATA "/../unit/support/kallsyms.txt"), "no-inline", "true");
    flame_recording *recording;
    flame_tree *tree = NULL;
    flame_status status = flame_recording_new(ctx, &program, &recording);
    if (status != FLAME_OK)
        return status;
    status = flame_recording_run(recording, opts, &tree, err);
    int32_t exit_status = flame_recording_end(recording);
    if (status == FLAME_OK) {
        ck_assert_int_eq(exit_status, 7);
        ck_assert_int_gt(flame_tree_total(tree, 0), 0);
    }
    flame_tree_free(tree);
    return status;
}

START_TEST(a_want_of_memory_leaves_no_leak_and_no_child)
{
    size_t allowed = 0;
    for (bool failed = true; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_error err = {0};
        test_heap_fail_after(heap, allowed);
        flame_status status = record(test_heap_context(heap), (size_t)_i, &err);
        failed = test_heap_stop_failing(heap);
        bool is_refused = !HAS_EVERY_METHOD && strstr(err.message, "needs x86-64 or aarch64");
        ck_assert_msg(status == FLAME_OK || is_refused || (failed && status == FLAME_ERR_MEMORY),
                      "after %zu: status %d: %s", allowed, status, err.message);
        ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
        test_heap_free(heap);
    }
    ck_assert_uint_gt(allowed, 1);
    printf("allocations failed: %zu\n", allowed - 1);
    fflush(stdout);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_want_of_memory_leaves_no_leak_and_no_child, 0, COUNT(runs));
}
