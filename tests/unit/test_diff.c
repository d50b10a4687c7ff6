/* Diffs, and what repeated runs say about them. */
#include "support/support.h"

#include <stdio.h>

/* Frees both sides. */
static flame_tree *diff_of(flame_tree *before, flame_tree *after, flame_opts opts)
{
    flame_tree *diff = NULL;
    assert_ok(flame_tree_diff(before, after, opts, &diff, NULL));
    flame_tree_free(before);
    flame_tree_free(after);
    return diff;
}

static void assert_diff(flame_tree *before, flame_tree *after, flame_opts opts, const char *folded)
{
    flame_tree *diff = diff_of(before, after, opts);
    assert_folded(diff, folded);
    flame_tree_free(diff);
}

START_TEST(a_diff_keeps_raw_weights_and_both_sides_stacks)
{
    assert_diff(test_tree(NULL, "m;gone 2\nm;kept 3\n"), test_tree(NULL, "m;kept 30\nm;new 0.5\n"),
                NULL, "m;gone 2 0\nm;kept 3 30\nm;new 0 0.5\n");
    assert_diff(test_tree(NULL, "f+0x1aF;0x7 0x8;0x 2\n"), test_tree(NULL, "f+0x2;0x9 0xa;0x 3\n"),
                FLAME_OPTS("strip-hex", "true"), "f+0x...;0x... 0x...;0x 2 3\n");
    flame_opts in_time = FLAME_OPTS("order", "time");
    assert_diff(test_read(NULL, "b 1\na 2\nb 3\n", NULL, in_time),
                test_read(NULL, "a 5\nb 6\n", NULL, in_time), NULL, "a 2 5\nb 4 6\n");
}
END_TEST

static flame_tree *one_frame(uint32_t line, uint64_t address)
{
    flame_tree *tree = NULL;
    flame_frame frame = {sizeof frame, {"f", 1}, .address = address, .line = line};
    flame_frame_id id = 0;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_ok(flame_tree_intern(tree, &frame, &id));
    assert_ok(flame_tree_add_stack(tree, &id, 1, 0, &(int64_t){1}, 1));
    return tree;
}

START_TEST(frames_match_by_function_line_or_address)
{
    flame_opts by_line = FLAME_OPTS("match", "line");
    assert_diff(one_frame(1, 16), one_frame(2, 32), NULL, "f 1 1\n");
    assert_diff(one_frame(1, 16), one_frame(2, 32), by_line, "f:1 1 0\nf:2 0 1\n");
    assert_diff(one_frame(1, 16), one_frame(1, 32), by_line, "f:1 1 1\n");
    assert_diff(one_frame(1, 16), one_frame(1, 32), FLAME_OPTS("match", "address"),
                "f@0x10 1 0\nf@0x20 0 1\n");
}
END_TEST

/* Runs in which "f" has the given weights, and each of `others` functions has `each`. */
typedef struct runs {
    int64_t f[5]; /* ends at a 0 */
    unsigned others;
    int64_t each;
    int64_t period; /* if set, weights are multiplied by it */
    bool counted;   /* the counts are kept as a second metric */
} runs;

static flame_tree *tree_of_runs(const flame_context *ctx, runs side)
{
    flame_tree *all = NULL;
    assert_ok(flame_tree_new(ctx, NULL, &all, NULL));
    for (const int64_t *f = side.f; *f; f++) {
        flame_tree *run = NULL;
        assert_ok(flame_tree_new(ctx, NULL, &run, NULL));
        flame_metric metrics[] = {{sizeof(flame_metric), "cpu", "nanoseconds", .run = 0},
                                  {sizeof(flame_metric), "samples", NULL, .run = 0}};
        for (size_t i = side.period ? 0 : 1; i < (side.period && !side.counted ? 1U : 2U); i++)
            assert_ok(flame_tree_add_metric(run, &metrics[i], NULL));
        for (unsigned i = 0; i <= side.others; i++) {
            char name[16];
            int len = snprintf(name, sizeof name, i ? "other%u" : "f", i);
            flame_frame frame = {sizeof frame, {name, (size_t)len}, .line = 0};
            flame_frame_id id = 0;
            int64_t count = i ? side.each : *f;
            int64_t values[] = {count * (side.period ? side.period : 1), count};
            assert_ok(flame_tree_intern(run, &frame, &id));
            assert_ok(flame_tree_add_stack(run, &id, 1, 0, values, side.counted ? 2 : 1));
        }
        assert_ok(flame_tree_merge(all, run, FLAME_OPTS("as-run", "true"), NULL));
        flame_tree_free(run);
    }
    return all;
}

static flame_tree *diff_of_runs(const flame_context *ctx, runs before, runs after)
{
    return diff_of(tree_of_runs(ctx, before), tree_of_runs(ctx, after), NULL);
}

static flame_function judge(runs before, runs after, flame_opts opts, const char *name)
{
    flame_tree *diff = diff_of_runs(NULL, before, after);
    flame_table *table = NULL;
    assert_ok(flame_table_new(diff, opts, &table, NULL));
    flame_function function = {.size = sizeof function};
    flame_frame frame = {.size = sizeof frame};
    size_t index = 0;
    do {
        assert_ok(flame_table_functions(table, index++, 1, &function));
        assert_ok(flame_tree_frame(diff, function.frame, &frame));
    } while (strcmp(frame.name.data, name) != 0);
    flame_table_free(table);
    flame_tree_free(diff);
    return function;
}

#define RUNS(others_, each_, ...) ((runs){{__VA_ARGS__}, .others = (others_), .each = (each_)})
#define assert_verdict(before, after, opts, name, expected)                                        \
    ck_assert_uint_eq(judge(before, after, opts, name).verdict, FLAME_VERDICT_##expected)

/* tests/cli/test_regression_check.py holds the figures against a second implementation. */
START_TEST(the_interval_covers_the_change_and_widens_with_the_noise)
{
    flame_function f = judge(RUNS(1, 900, 100, 100, 100), RUNS(1, 800, 200, 200, 200), NULL, "f");
    ck_assert_uint_eq(f.verdict, FLAME_VERDICT_GREW);
    ck_assert_double_eq_tol(f.change, 0.1, 1e-12);
    ck_assert_double_eq_tol(f.change_high - f.change, f.change - f.change_low, 1e-12);
    /* Sampling alone gives shares of 0.1 and 0.2 this error. */
    ck_assert_double_gt(f.change_high - f.change, 1.96 * 0.009219544);
    ck_assert_double_gt(f.change_low, 0.05);

    f = judge(RUNS(1, 9000, 500, 1000, 1500), RUNS(1, 9000, 1000, 2000, 3000),
              FLAME_OPTS("absolute", "true"), "f");
    ck_assert_double_gt(f.change_high, 0.1);
    ck_assert_uint_eq(f.verdict, FLAME_VERDICT_NOISE);
    ck_assert_double_lt(f.change_low, 0);
}
END_TEST

START_TEST(small_rare_and_unrepeated_changes_are_not_significant)
{
    runs steady = RUNS(1, 9000000, 1000000, 1000000, 1000000);
    runs slightly = RUNS(1, 8960000, 1040000, 1040000, 1040000);
    assert_verdict(steady, slightly, NULL, "f", NOISE);
    assert_verdict(steady, slightly, FLAME_OPTS("min-change", "0.3"), "f", GREW);
    assert_verdict(slightly, steady, FLAME_OPTS("min-change", "0.3"), "f", SHRANK);
    assert_verdict(RUNS(1, 20, 1, 1, 1), RUNS(1, 20, 5, 5, 5), NULL, "f", UNTESTED);
    assert_verdict(steady, RUNS(1, 10, 9000, 9000), NULL, "f", UNTESTED);
}
END_TEST

START_TEST(periods_are_not_taken_for_samples)
{
    /* Five samples against seven prove nothing, however many nanoseconds they stand for. */
    runs before = {{5, 5, 5}, .others = _i ? 60 : 1, .each = 3, .period = 1001001, .counted = !_i};
    runs after = before;
    after.f[0] = after.f[1] = after.f[2] = 7;
    assert_verdict(before, after, NULL, "f", NOISE);
}
END_TEST

START_TEST(a_speed_up_does_not_make_the_rest_grow)
{
    runs before = RUNS(12, 5000, 40000, 40100, 39900, 40000);
    runs after = RUNS(12, 5000, 4000, 4010, 3990, 4000);
    assert_verdict(before, after, NULL, "f", SHRANK);
    assert_verdict(before, after, NULL, "other1", NOISE);
}
END_TEST

START_TEST(only_absolute_sees_everything_slow_down)
{
    runs before = RUNS(3, 5000, 5000, 5010, 4990);
    runs after = RUNS(3, 7500, 7500, 7510, 7490);
    assert_verdict(before, after, NULL, "f", NOISE);
    assert_verdict(before, after, FLAME_OPTS("absolute", "true"), "f", GREW);
}
END_TEST

START_TEST(check_needs_three_runs_a_side)
{
    flame_tree *diff = diff_of_runs(NULL, RUNS(1, 9, 1, 1, 1), RUNS(1, 9, 1, 1));
    flame_table *table = NULL;
    flame_error err;
    ck_assert_int_eq(flame_table_new(diff, FLAME_OPTS("check", "true"), &table, &err),
                     FLAME_ERR_OPTION);
    assert_contains(err.message, "3 before and 2 after");
    flame_tree_free(diff);
}
END_TEST

START_TEST(reports_list_only_significant_changes)
{
    flame_tree *diff =
        diff_of_runs(NULL, RUNS(30, 300, 1000, 1000, 1000), RUNS(30, 300, 1500, 1500, 1500));
    static const char *const formats[] = {"top", "markdown", "term"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        char *text = test_emit(diff, formats[i], NULL, NULL);
        assert_contains(text, "+4.99"); /* 500 of the 10,000 before */
        ck_assert_ptr_null(strstr(text, "other"));
        flame_buffer_free(text);
    }
    flame_tree_free(diff);
}
END_TEST

START_TEST(every_allocation_may_fail)
{
    test_heap *heap = test_heap_new();
    flame_tree *side = tree_of_runs(test_heap_context(heap), RUNS(100, 50, 5, 6, 7));
    flame_tree *odd = test_tree(test_heap_context(heap), "a;0x1 1\n");
    assert_ok(flame_tree_merge(side, odd, FLAME_OPTS("as-run", "true"), NULL));
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        flame_tree *diff = NULL;
        flame_table *table = NULL;
        test_heap_fail_after(heap, allowed);
        flame_status status =
            flame_tree_diff(side, side, FLAME_OPTS("strip-hex", "1"), &diff, NULL);
        if (status == FLAME_OK)
            status = flame_table_new(diff, FLAME_OPTS("check", "1"), &table, NULL);
        failed = test_heap_stop_failing(heap);
        ck_assert(status == FLAME_OK || (failed && status == FLAME_ERR_MEMORY));
        flame_table_free(table);
        flame_tree_free(diff);
    }
    flame_tree_free(odd);
    flame_tree_free(side);
    test_heap_free(heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_diff_keeps_raw_weights_and_both_sides_stacks);
    tcase_add_test(tests, frames_match_by_function_line_or_address);
    tcase_add_test(tests, the_interval_covers_the_change_and_widens_with_the_noise);
    tcase_add_test(tests, small_rare_and_unrepeated_changes_are_not_significant);
    tcase_add_loop_test(tests, periods_are_not_taken_for_samples, 0, 2);
    tcase_add_test(tests, a_speed_up_does_not_make_the_rest_grow);
    tcase_add_test(tests, only_absolute_sees_everything_slow_down);
    tcase_add_test(tests, check_needs_three_runs_a_side);
    tcase_add_test(tests, reports_list_only_significant_changes);
    tcase_add_test(tests, every_allocation_may_fail);
}
