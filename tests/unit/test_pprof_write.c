/* A tree comes back whole from pprof. */
#include "support/support.h"

enum { EVERYTHING = RANDOM_RICH_FRAMES | RANDOM_ODD_NAMES | RANDOM_METRICS | RANDOM_NEGATIVE };

static flame_tree *through_pprof(const flame_tree *tree, flame_opts read_opts)
{
    size_t len = 0;
    char *bytes = test_emit(tree, "pprof", NULL, &len);
    test_reading reading = test_try_read(NULL, bytes, len, NULL, read_opts);
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    ck_assert_str_eq(reading.warnings, "");
    flame_buffer_free(bytes);
    return reading.tree;
}

/* Frees the tree. Writing the copy gives the same bytes, though its ids differ. */
static void assert_comes_back(flame_tree *tree)
{
    flame_tree *copy = through_pprof(tree, NULL);
    assert_same_tree(copy, tree);

    size_t len = 0;
    size_t copy_len = 0;
    char *bytes = test_emit(tree, "pprof", NULL, &len);
    char *copy_bytes = test_emit(copy, "pprof", NULL, &copy_len);
    ck_assert_uint_eq(copy_len, len);
    ck_assert_int_eq(memcmp(copy_bytes, bytes, len), 0);
    flame_buffer_free(bytes);
    flame_buffer_free(copy_bytes);
    flame_tree_free(copy);
    flame_tree_free(tree);
}

START_TEST(random_trees_come_back)
{
    for (unsigned features = 0; features < 2 * RANDOM_TIME_ORDER; features++) {
        if ((features & RANDOM_DIFF) && (features & RANDOM_TIME_ORDER))
            continue;
        for (uint64_t seed = 1; seed <= 3; seed++)
            assert_comes_back(
                test_random_tree(NULL, seed * 100 + features, 60 * (size_t)seed, features));
    }
}
END_TEST

static flame_tree *runs(uint64_t first_seed)
{
    flame_tree *all = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &all, NULL));
    for (uint64_t seed = first_seed; seed < first_seed + 3; seed++) {
        flame_tree *run = test_random_tree(NULL, seed, 40, EVERYTHING);
        assert_ok(flame_tree_merge(all, run, FLAME_OPTS("as-run", "true"), NULL));
        flame_tree_free(run);
    }
    return all;
}

START_TEST(repeated_runs_come_back_on_both_sides_of_a_diff)
{
    flame_tree *before = runs(1);
    flame_tree *after = runs(10);
    flame_tree *diff = NULL;
    assert_ok(flame_tree_diff(before, after, NULL, &diff, NULL));
    ck_assert_uint_eq(flame_tree_stat(diff, FLAME_STAT_METRICS), 3 * 2 * (1 + 3));
    assert_comes_back(diff);
    assert_comes_back(before);
    flame_tree_free(after);
}
END_TEST

START_TEST(marks_root_weight_and_decimals_come_back)
{
    const char *folded = " 0.5\nmain;read_[k] 1.25\nmain;run_[j];step_[i] -2\nmain;wake_[w] 3\n";
    flame_tree *tree = test_tree(NULL, folded);
    flame_tree *copy = through_pprof(tree, NULL);
    assert_folded(copy, folded);
    flame_tree_free(copy);
    assert_comes_back(tree);
}
END_TEST

START_TEST(fractions_of_a_time_come_back_whatever_unit_they_travel_in)
{
    static const char *const units[] = {"seconds", "microseconds", "hours", "bytes"};
    static const int64_t values[] = {1234, INT64_MAX};
    for (size_t i = 0; i < COUNT(units) * COUNT(values) * (FLAME_MAX_DECIMALS + 1); i++) {
        flame_tree *tree = NULL;
        flame_metric metric = {sizeof metric, "wall", units[i % COUNT(units)],
                               .decimals = (uint32_t)(i / COUNT(units) / COUNT(values))};
        assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
        assert_ok(flame_tree_add_metric(tree, &metric, NULL));
        assert_ok(flame_tree_add_names(tree, (const char *[]){"main"}, 1,
                                       values[i / COUNT(units) % COUNT(values)]));
        assert_comes_back(tree);
    }
}
END_TEST

START_TEST(time_order_yields_to_the_order_that_is_asked_for)
{
    flame_tree *tree = test_read(NULL, "b 1\na 2\nb 4\n", "folded", FLAME_OPTS("order", "time"));
    flame_tree *kept = through_pprof(tree, NULL);
    flame_tree *merged = through_pprof(tree, FLAME_OPTS("order", "merged"));
    assert_folded(kept, "b 1\na 2\nb 4\n");
    assert_folded(merged, "a 2\nb 5\n");
    flame_tree_free(merged);
    flame_tree_free(kept);
    flame_tree_free(tree);
}
END_TEST

START_TEST(names_alone_give_the_same_text)
{
    static const char *const formats[] = {"folded", "top", "markdown", "callers", "tree"};
    for (unsigned features = 0; features < 2 * RANDOM_TIME_ORDER; features++) {
        if ((features & RANDOM_DIFF) && (features & RANDOM_TIME_ORDER))
            continue;
        flame_tree *tree = test_random_tree(NULL, features + 1, 100, features);
        flame_tree *whole = through_pprof(tree, NULL);
        flame_tree *names = through_pprof(tree, FLAME_OPTS("names-only", "true"));
        for (size_t i = 0; i < COUNT(formats); i++) {
            size_t len = 0;
            size_t expected_len = 0;
            char *text = test_emit(names, formats[i], NULL, &len);
            char *expected = test_emit(whole, formats[i], NULL, &expected_len);
            ck_assert_uint_eq(len, expected_len);
            ck_assert_int_eq(memcmp(text, expected, len), 0);
            flame_buffer_free(expected);
            flame_buffer_free(text);
        }
        flame_tree_free(names);
        flame_tree_free(whole);
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(a_very_deep_stack_comes_back)
{
    enum { DEPTH = 100000 };
    const char **names = calloc(DEPTH, sizeof *names);
    ck_assert_ptr_nonnull(names);
    for (size_t i = 0; i < DEPTH; i++)
        names[i] = i % 2 ? "ping" : "pong";
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_ok(flame_tree_add_names(tree, names, DEPTH, 1));
    flame_tree *copy = through_pprof(tree, NULL);
    char *folded = test_emit(tree, "folded", NULL, NULL);
    assert_folded(copy, folded);
    flame_buffer_free(folded);
    flame_tree_free(copy);
    flame_tree_free(tree);
    free(names);
}
END_TEST

START_TEST(it_is_gzipped_unless_told_otherwise)
{
    flame_tree *tree = test_tree(NULL, "main 1\n");
    char *usual = test_emit(tree, "pprof", NULL, NULL);
    char *plain = test_emit(tree, "pprof", FLAME_OPTS("gzip", "false"), NULL);
    ck_assert_int_eq(usual[0], FLAME_WITH_ZLIB ? 0x1F : 0x0A);
    ck_assert_int_eq(plain[0], 0x0A);
    ck_assert_str_eq(flame_format_for_path(NULL, "cpu.pb.gz"), "pprof");
    ck_assert_str_eq(flame_format_for_path(NULL, "cpu.pprof"), "pprof");
    flame_buffer_free(usual);
    flame_buffer_free(plain);
    flame_tree_free(tree);
}
END_TEST

/* Every later version must open this file. */
START_TEST(a_file_of_version_1_opens)
{
    size_t len = 0;
    char *bytes = test_fixture("pprof/extras-v1.pb", &len);
    test_reading reading = test_try_read(NULL, bytes, len, NULL, NULL);
    assert_ok(reading.status);
    assert_folded(reading.tree, " 0.5 1\nmain;gone 4 0\nmain;read_[k] 1.25 3\n");
    flame_tree_free(reading.tree);
    free(bytes);
}
END_TEST

START_TEST(any_allocation_may_fail)
{
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = test_random_tree(test_heap_context(heap), 5, 30, EVERYTHING);
        char *bytes = NULL;
        size_t len = 0;
        test_heap_fail_after(heap, allowed);
        flame_status status = flame_emit_buffer(tree, "pprof", NULL, &bytes, &len, NULL);
        failed = test_heap_stop_failing(heap);
        if (status == FLAME_OK) {
            test_reading reading = test_try_read(NULL, bytes, len, NULL, NULL);
            assert_ok(reading.status);
            assert_same_tree(reading.tree, tree);
            flame_tree_free(reading.tree);
        } else {
            ck_assert(failed && status == FLAME_ERR_MEMORY);
        }
        flame_buffer_free(bytes);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, random_trees_come_back);
    tcase_add_test(tests, repeated_runs_come_back_on_both_sides_of_a_diff);
    tcase_add_test(tests, marks_root_weight_and_decimals_come_back);
    tcase_add_test(tests, fractions_of_a_time_come_back_whatever_unit_they_travel_in);
    tcase_add_test(tests, time_order_yields_to_the_order_that_is_asked_for);
    tcase_add_test(tests, names_alone_give_the_same_text);
    tcase_add_test(tests, a_very_deep_stack_comes_back);
    tcase_add_test(tests, it_is_gzipped_unless_told_otherwise);
    tcase_add_test(tests, a_file_of_version_1_opens);
    tcase_add_test(tests, any_allocation_may_fail);
}
