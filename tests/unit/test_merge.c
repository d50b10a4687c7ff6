#include "support/support.h"

static flame_tree *in_unit(const char *folded, const char *unit)
{
    return test_read(NULL, folded, NULL, FLAME_OPTS("unit", unit));
}

static void merge_and_free(flame_tree *dst, flame_tree *src, flame_opts opts)
{
    flame_error err = {0};
    ck_assert_msg(flame_tree_merge(dst, src, opts, &err) == FLAME_OK, "%s", err.message);
    flame_tree_free(src);
}

static void assert_merge_refused(flame_tree *dst, flame_tree *src, flame_status status,
                                 const char *words)
{
    char *before = test_emit(dst, "folded", NULL, NULL);
    uint64_t nodes = flame_tree_stat(dst, FLAME_STAT_NODES);
    flame_error err;
    ck_assert_int_eq(flame_tree_merge(dst, src, NULL, &err), status);
    assert_contains(err.message, words);
    assert_folded(dst, before);
    ck_assert_uint_eq(flame_tree_stat(dst, FLAME_STAT_NODES), nodes);
    flame_buffer_free(before);
    flame_tree_free(src);
    flame_tree_free(dst);
}

/* Like perf's: a period first, and a count of samples beside it. */
static flame_tree *timed_samples(const char *name)
{
    flame_tree *timed;
    assert_ok(flame_tree_new(NULL, NULL, &timed, NULL));
    flame_metric period = {.size = sizeof period, .name = name, .unit = "nanoseconds"};
    assert_ok(flame_tree_add_metric(timed, &period, NULL));
    flame_metric samples = {.size = sizeof samples, .name = "samples"};
    assert_ok(flame_tree_add_metric(timed, &samples, NULL));
    assert_ok(flame_tree_add_names(timed, (const char *[]){"a"}, 1, 0));
    assert_ok(flame_tree_add(timed, 1, (int64_t[]){2000, 2}, 2));
    return timed;
}

START_TEST(units_convert_to_the_finer_in_either_order)
{
    flame_tree *trees[] = {in_unit("a 1.5\nb 0.000000001\n", "s"), in_unit("a 0.25\nc 7\n", "ms")};
    merge_and_free(trees[_i], trees[!_i], NULL);
    assert_folded(trees[_i], "a 1500.25\nb 0.000001\nc 7\n");
    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(trees[_i], 0, &metric));
    ck_assert_str_eq(metric.unit, "milliseconds");
    flame_tree_free(trees[_i]);
}
END_TEST

START_TEST(default_metrics_of_one_dimension_pair_up)
{
    flame_tree *tree = timed_samples("cpu-clock");
    merge_and_free(tree, timed_samples("cpu"), NULL);
    merge_and_free(tree, in_unit("a 1\n", "us"), NULL);
    assert_folded(tree, "a 5000\n");
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_METRICS), 2);
    flame_tree_free(tree);
}
END_TEST

START_TEST(unlike_units_name_the_way_out)
{
    assert_merge_refused(timed_samples("cpu"), test_tree(NULL, "b 1\n"), FLAME_ERR_MISMATCH,
                         "`metric=samples`");
    assert_merge_refused(test_tree(NULL, "b 1\n"), timed_samples("cpu"), FLAME_ERR_MISMATCH,
                         "`metric=samples`");
    assert_merge_refused(in_unit("b 1\n", "bytes"), in_unit("c 1\n", "ms"), FLAME_ERR_MISMATCH,
                         "space (bytes)");
    assert_merge_refused(test_tree(NULL, "b 1 2\n"), test_tree(NULL, "c 1\n"), FLAME_ERR_MISMATCH,
                         "a diff");

    flame_tree *tree = test_tree(NULL, "a 1\n");
    merge_and_free(tree, timed_samples("cpu"), FLAME_OPTS("metric", "samples"));
    assert_folded(tree, "a 3\n");
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_METRICS), 1);
    flame_tree_free(tree);
}
END_TEST

START_TEST(overflow_leaves_the_target_unchanged)
{
    const char *huge = "a 9000000000000000000\n";
    assert_merge_refused(test_tree(NULL, huge), test_tree(NULL, "b 900000000000000000\n"),
                         FLAME_ERR_OVERFLOW, "64 bits");
    assert_merge_refused(test_tree(NULL, huge), test_tree(NULL, "b 0.5\n"), FLAME_ERR_OVERFLOW,
                         "64 bits");
    assert_merge_refused(in_unit("b 1\n", "ns"), in_unit(huge, "s"), FLAME_ERR_OVERFLOW, "64 bits");
}
END_TEST

START_TEST(a_source_can_go_below_a_root_frame)
{
    flame_tree *tree = test_tree(NULL, "a 1\n");
    merge_and_free(tree, test_tree(NULL, "a 2\n 3\n"), FLAME_OPTS("under", "host"));
    assert_folded(tree, "a 1\nhost 3\nhost;a 2\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(runs_are_kept_apart_with_the_target_as_the_first)
{
    flame_tree *tree = test_tree(NULL, "a 1\n");
    merge_and_free(tree, test_tree(NULL, "a 0.5\nb 2\n"), FLAME_OPTS("as-run", "true"));
    merge_and_free(tree, test_tree(NULL, "b 4\n"), FLAME_OPTS("as-run", "true"));
    const int64_t totals[] = {75, 10, 25, 40};
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_METRICS), COUNT(totals));
    for (uint32_t run = 0; run < COUNT(totals); run++) {
        flame_metric metric = {.size = sizeof metric};
        assert_ok(flame_tree_metric(tree, run, &metric));
        ck_assert(metric.run == run && metric.decimals == 1);
        ck_assert_int_eq(flame_tree_total(tree, run), totals[run]);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(charts_are_put_end_to_end)
{
    flame_opts in_time = FLAME_OPTS("order", "time");
    flame_tree *tree = test_read(NULL, "m;b 1\n 2\n", NULL, in_time);
    merge_and_free(tree, test_read(NULL, " 0.5\nm 3\nm;a 4\nm 5\n", NULL, in_time), NULL);
    assert_folded(tree, "m;b 1\n 2.5\nm 3\nm;a 4\nm 5\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(metadata_combines)
{
    const char *entries[][4] = {{"duration-ns", "5", "7", "15"},
                                {"host", "a", "b", ""},
                                {"period", "9", "9", "9"},
                                {"start-ns", "30", "20", "20"},
                                {"title", NULL, "t", "t"}};
    flame_tree *trees[] = {test_tree(NULL, "a 1\n"), test_tree(NULL, "a 1\n")};
    for (size_t i = 0; i < 2 * COUNT(entries); i++)
        assert_ok(flame_tree_set_meta(trees[i % 2], entries[i / 2][0], entries[i / 2][1 + i % 2]));
    merge_and_free(trees[_i], trees[!_i], NULL);
    for (uint32_t i = 0; i < COUNT(entries); i++) {
        const char *key;
        const char *value;
        assert_ok(flame_tree_meta(trees[_i], i, &key, &value));
        ck_assert_str_eq(value, entries[i][3]);
    }
    flame_tree_free(trees[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, units_convert_to_the_finer_in_either_order, 0, 2);
    tcase_add_test(tests, default_metrics_of_one_dimension_pair_up);
    tcase_add_test(tests, unlike_units_name_the_way_out);
    tcase_add_test(tests, overflow_leaves_the_target_unchanged);
    tcase_add_test(tests, a_source_can_go_below_a_root_frame);
    tcase_add_test(tests, runs_are_kept_apart_with_the_target_as_the_first);
    tcase_add_test(tests, charts_are_put_end_to_end);
    tcase_add_loop_test(tests, metadata_combines, 0, 2);
}
