#include "support/support.h"

#include <stdio.h>

static flame_tree *transformed(const flame_tree *tree, const char *name, flame_opts opts)
{
    flame_tree *result = NULL;
    flame_error err = {0};
    flame_status status = flame_tree_transform(tree, name, opts, &result, &err);
    ck_assert_msg(status == FLAME_OK, "%s: %s", name, err.message);
    return result;
}

static void assert_gives(const flame_tree *tree, const char *name, flame_opts opts,
                         const char *expected)
{
    flame_tree *result = transformed(tree, name, opts);
    assert_folded(result, expected);
    flame_tree_free(result);
}

typedef struct example {
    const char *name, *opts[3];
    const char *input, *expected;
} example;

#define CALLS "main 1\nmain;a 2\nmain;a;x 4\nmain;b;x 8\nmain;b;x;y;x 16\nmain;c 32\n"

static const example examples[] = {
#if FLAME_WITH_PCRE2
    {"focus", {"pattern", "^x$"}, CALLS, "main;a;x 4\nmain;b;x 8\nmain;b;x;y;x 16\n"},
    {"focus", {"pattern", "absent"}, CALLS, ""},
    {"exclude", {"pattern", "x"}, CALLS, "main 1\nmain;a 2\nmain;c 32\n"},
    {"hide", {"pattern", "^[ab]$"}, CALLS, "main 3\nmain;c 32\nmain;x 12\nmain;x;y;x 16\n"},
    {"hide", {"pattern", "main"}, "main 1\nmain;b 2\n", " 1\nb 2\n"},
    {"base", {"pattern", "x"}, CALLS, "x 12\nx;y;x 16\n"},
    {"callers", {"pattern", "x"}, CALLS, "x;a;main 4\nx;b;main 24\n"},
    {"rename", {"rule", "_\\d+=>"}, "f_1;g_2_3 1\nf_4;g 2\n", "f;g 3\n"},
    {"rename", {"rule", "(\\w+)::(\\w+)=>$2=>$1"}, "a::b 1\n", "b=>a 1\n"},
    {"focus", {"pattern", "b"}, "a 1 2\na;b 3 0\nb 0 4\n", "a;b 3 0\nb 0 4\n"},
#endif
    {"reverse", {NULL}, " 5\na;b 1\nc;b 2\n", " 5\nb;a 1\nb;c 2\n"},
    {"reverse", {NULL}, "a;b 1 0\nc;b 2 3\n", "b;a 1 0\nb;c 2 3\n"},
    {"fold-recursion", {NULL}, "a;a;a;b;a 1\na;b;b;a 2\n", "a;b;a 3\n"},
    {"fold-recursion", {NULL}, "a;a_[k] 1\n", "a;a_[k] 1\n"},
    {"limit-depth", {"depth", "2"}, CALLS, "main 1\nmain;a 6\nmain;b 24\nmain;c 32\n"},
    {"prune",
     {"keep", "10%"},
     "a;b 80\na;c 10\na;d;e 9\nf 1\n",
     "[other] 1\na;[other] 9\na;b 80\na;c 10\n"},
    {"prune", {"keep", "4"}, "a;b 80\na;c 10\na;d;e 9\n", "a;[other] 19\na;b 80\n"},
    {"prune", {"keep", "4"}, "d 1\nc 1\nb 1\na 1\n", "[other] 2\na 1\nb 1\n"},
    {"prune", {"keep", "10%"}, "[other] 50\na 49\nb 1\n", "[other] 51\na 49\n"},
    {"prune",
     {"keep", "10%"},
     "gone 50 0\nkept 49 99\ntiny 1 1\n",
     "[other] 1 1\ngone 50 0\nkept 49 99\n"},
    {"prune", {"keep", "10%"}, "a;b 50\na;c -50\nd 1\n", "[other] 1\na;b 50\na;c -50\n"},
    {"scale", {"by", "0.5"}, "a 1\nb -3\n", "a 0.5\nb -1.5\n"},
    {"scale", {"by", "1/3"}, "a 3\nb 9000000000000000003\n", "a 1\nb 3000000000000000001\n"},
    {"scale", {"by", "1/3"}, "a 1\nb 2\n", "a 0.333333333\nb 0.666666667\n"},
    {"scale", {"by", "-1"}, "a 9223372036854775807\n", "a -9223372036854775807\n"},
    {"scale", {"by", "1e3"}, "a 0.25 2\n", "a 250 2000\n"},
    {"scale", {"by", "0"}, "a 1\n", ""},
};

START_TEST(transforms_give_what_they_promise)
{
    flame_tree *tree = test_tree(NULL, examples[_i].input);
    assert_gives(tree, examples[_i].name, examples[_i].opts, examples[_i].expected);
    flame_tree_free(tree);
}
END_TEST

#define TIMELINE "m;b 1\nm 2\nm;a;x 3\nm;c;x 4\nm;b 50\nm 6\n"

static const example timelines[] = {
#if FLAME_WITH_PCRE2
    {"exclude", {"pattern", "a"}, TIMELINE, "m;b 1\nm 2\nm;c;x 4\nm;b 50\nm 6\n"},
    {"hide", {"pattern", "a|c"}, TIMELINE, "m;b 1\nm 2\nm;x 7\nm;b 50\nm 6\n"},
    {"base", {"pattern", "b|c"}, TIMELINE, "b 1\nc;x 4\nb 50\n"},
#endif
    {"reverse", {NULL}, TIMELINE, "b;m 1\nm 2\nx;a;m 3\nx;c;m 4\nb;m 50\nm 6\n"},
    {"prune", {"keep", "50%"}, TIMELINE, "m;[other] 8\nm 2\nm;b 50\nm 6\n"},
    {"scale", {"by", "0.1"}, "m;b 1\nm 2\nm;a 3\n", "m;b 0.1\nm 0.2\nm;a 0.3\n"},
};

START_TEST(transforms_keep_time_order)
{
    flame_tree *tree = test_read(NULL, timelines[_i].input, "folded", FLAME_OPTS("order", "time"));
    assert_gives(tree, timelines[_i].name, timelines[_i].opts, timelines[_i].expected);
    flame_tree_free(tree);
}
END_TEST

static const example mistakes[] = {
    {"prune", {"keep", "1"}, "a 1\n", "`prune` takes"},
    {"prune", {"keep", "0.5"}, "a 1\n", "`prune` takes"},
    {"prune", {"keep", "101%"}, "a 1\n", "`prune` takes"},
    {"prune", {"keep", "%"}, "a 1\n", "`prune` takes"},
    {"scale", {"by", "1/0"}, "a 1\n", "`scale` takes"},
    {"scale", {"by", "1e-12"}, "a 1\n", "`scale` takes"},
    {"scale", {"by", "2"}, "a 9000000000000000000\n", "64 bits"},
    {"rename", {"rule", "a"}, "a 1\n", "PATTERN=>TEXT"},
    {"focus", {"pattern", "("}, "a 1\n", "`focus`"},
    {"reverse", {"max-reversed", "4"}, "a;b 1\na;b;c 1\n", "`max-reversed`"},
};

START_TEST(mistakes_are_explained)
{
    flame_tree *tree = test_tree(NULL, mistakes[_i].input);
    flame_tree *result = NULL;
    flame_error err = {0};
    ck_assert_int_ne(
        flame_tree_transform(tree, mistakes[_i].name, mistakes[_i].opts, &result, &err), FLAME_OK);
    assert_contains(err.message, mistakes[_i].expected);
    flame_tree_free(tree);
}
END_TEST

static flame_str text(const char *string)
{
    return (flame_str){string, strlen(string)};
}

/* The process "work" runs work() on two lines, and a function of which little is known. */
static flame_tree *detailed_tree(void)
{
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    flame_frame process = {sizeof process, text("work"), .kind = FLAME_KIND_PROCESS};
    flame_frame bare = {sizeof bare, text("bare"), .kind = FLAME_KIND_UNKNOWN};
    flame_frame code = {sizeof code, text("work"), text("app"), text("src/w.c"), .line = 0};
    flame_frame_id stack[2];
    assert_ok(flame_tree_intern(tree, &process, &stack[0]));
    for (uint32_t line = 7; line <= 9; line++) {
        code.line = line;
        code.address = 0x10 * line;
        assert_ok(flame_tree_intern(tree, line < 9 ? &code : &bare, &stack[1]));
        assert_ok(flame_tree_add_stack(tree, stack, 2, 0, &(int64_t){line}, 1));
    }
    return tree;
}

START_TEST(granularity_puts_the_detail_into_names)
{
    static const char *const cases[][2] = {
        {"function", "work;bare 9\nwork;work 15\n"},
        {"line", "work;bare 9\nwork;work (w.c:7) 7\nwork;work (w.c:8) 8\n"},
        {"address", "work;bare 9\nwork;work@0x70 7\nwork;work@0x80 8\n"},
        {"file", "work;bare 9\nwork;src/w.c 15\n"},
        {"module", "work;app 15\nwork;bare 9\n"},
    };
    flame_tree *tree = detailed_tree();
    for (size_t i = 0; i < COUNT(cases); i++) {
        flame_tree *once = transformed(tree, "granularity", FLAME_OPTS("detail", cases[i][0]));
        assert_folded(once, cases[i][1]);
        assert_gives(once, "granularity", FLAME_OPTS("detail", cases[i][0]), cases[i][1]);
        ck_assert_uint_eq(flame_tree_stat(once, FLAME_STAT_NODES), i == 1 || i == 2 ? 5 : 4);
        flame_tree_free(once);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(processes_and_lines_are_not_taken_for_functions)
{
    flame_tree *tree = detailed_tree();
    assert_gives(tree, "ungroup", NULL, "bare 9\nwork 15\n");
    assert_gives(tree, "fold-recursion", NULL, "work;bare 9\nwork;work 15\n");
    assert_gives(tree, "prune", FLAME_OPTS("keep", "50%"), "work;[other] 9\nwork;work 15\n");
    flame_tree_free(tree);
}
END_TEST

static void add_numbered(flame_tree *tree, const char *caller, unsigned number)
{
    char name[32];
    snprintf(name, sizeof name, "function_%u", number);
    assert_ok(flame_tree_add_names(tree, (const char *[]){"main", caller, name}, 3, 1));
}

START_TEST(reversing_under_a_budget_keeps_the_heavy_stacks)
{
    enum { LIGHT = 300, DEPTH = 40, HEAVY = 1000 };
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("max-bytes", "128K"), &tree, NULL));
    char leaf[16];
    const char *names[DEPTH];
    for (size_t i = 0; i < DEPTH; i++)
        names[i] = i + 1 < DEPTH ? "caller" : leaf;
    for (unsigned i = 0; i <= LIGHT; i++) {
        snprintf(leaf, sizeof leaf, "leaf_%03u", i);
        assert_ok(flame_tree_add_names(tree, names, DEPTH, i < LIGHT ? 1 : HEAVY));
    }
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);

    flame_tree *reversed = transformed(tree, "reverse", NULL);
    ck_assert_uint_gt(flame_tree_stat(reversed, FLAME_STAT_FOLDED_PATHS), 0);
    ck_assert_int_eq(flame_tree_total(reversed, 0), LIGHT + HEAVY);
    char *folded = test_emit(reversed, "folded", NULL, NULL);
    assert_contains(folded, ";caller 1000\n");
    flame_buffer_free(folded);
    flame_tree_free(reversed);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_pruned_budget_keeps_heavy_stacks_that_come_late)
{
    enum { ROUNDS = 30, NOISE = 4000, BUDGET = 128 * 1024 };
    const char *keep = (const char *[]){"200", "0%", "1000000"}[_i];
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("max-bytes", "128K"), &tree, NULL));
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned i = 0; i < NOISE; i++) {
            add_numbered(tree, "noise", round * NOISE + i);
            add_numbered(tree, round < ROUNDS - 2 ? "early" : "late", 0);
        }
        ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);
        ck_assert_uint_le(flame_tree_stat(tree, FLAME_STAT_BYTES), BUDGET);
        flame_tree *pruned = transformed(tree, "prune", FLAME_OPTS("keep", keep));
        flame_tree_free(tree);
        tree = pruned;
    }
    ck_assert_int_eq(flame_tree_total(tree, 0), 2 * ROUNDS * NOISE);
    char *folded = test_emit(tree, "folded", NULL, NULL);
    assert_contains(folded, "main;early;function_0 112000\nmain;late;function_0 8000\n");
    const char *other = strstr(folded, "main;noise;[other] ");
    ck_assert_ptr_nonnull(other);
    ck_assert_ptr_null(strstr(strchr(other, '\n'), "[other]"));
    flame_buffer_free(folded);
    flame_tree_free(tree);
}
END_TEST

static const example every[] = {
#if FLAME_WITH_PCRE2
    {.name = "focus", {"pattern", "1"}},
    {.name = "exclude", {"pattern", "77$"}},
    {.name = "hide", {"pattern", "1"}},
    {.name = "base", {"pattern", "1"}},
    {.name = "callers", {"pattern", "9"}},
    {.name = "rename", {"rule", "1=>2"}},
#endif
    {.name = "reverse"},
    {.name = "fold-recursion"},
    {.name = "ungroup"},
    {.name = "limit-depth", {"depth", "3"}},
    {.name = "prune", {"keep", "2%"}},
    {.name = "prune", {"keep", "20"}},
    {.name = "scale", {"by", "1/7"}},
    {.name = "granularity", {"detail", "line"}},
};

/* Anything quadratic would run into the suite's timeout, and recursion would overflow. */
START_TEST(very_wide_and_very_deep_trees_are_transformed)
{
    enum { SIZE = 100000 };
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    flame_node_id deepest = FLAME_ROOT;
    flame_status status = FLAME_OK;
    for (unsigned i = 0; i < SIZE && status == FLAME_OK; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i);
        flame_frame frame = {sizeof frame, text(name), .line = 0};
        flame_frame_id id = 0;
        status = flame_tree_intern(tree, &frame, &id) |
                 flame_tree_descend(tree, deepest, id, &deepest) |
                 flame_tree_add_stack(tree, &id, 1, 0, &(int64_t){7}, 1);
    }
    assert_ok(status);
    assert_ok(flame_tree_add(tree, deepest, &(int64_t){7 * SIZE}, 1));
    flame_tree *result = transformed(tree, every[_i].name, every[_i].opts);
    ck_assert_int_gt(flame_tree_total(result, 0), SIZE);
    flame_tree_free(result);
    flame_tree_free(tree);
}
END_TEST

START_TEST(every_allocation_may_fail)
{
    for (unsigned order = 0; order <= RANDOM_TIME_ORDER; order += RANDOM_TIME_ORDER) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = test_random_tree(test_heap_context(heap), 1, 40,
                                            RANDOM_RICH_FRAMES | RANDOM_METRICS | order);
        bool failed = true;
        for (size_t allowed = 0; failed; allowed++) {
            flame_tree *result = NULL;
            test_heap_fail_after(heap, allowed);
            flame_status status =
                flame_tree_transform(tree, every[_i].name, every[_i].opts, &result, NULL);
            failed = test_heap_stop_failing(heap);
            ck_assert(status == FLAME_OK || (failed && status == FLAME_ERR_MEMORY));
            flame_tree_free(result);
        }
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

START_TEST(a_copy_is_equal_and_outlives_its_original)
{
    flame_tree *tree = test_random_tree(NULL, 3, 200, (unsigned)_i);
    flame_tree *twin = test_random_tree(NULL, 3, 200, (unsigned)_i);
    flame_tree *copy = NULL;
    assert_ok(flame_tree_copy(tree, &copy, NULL));
    flame_tree_free(tree);
    assert_same_tree(copy, twin);
    flame_tree_free(copy);
    ck_assert_int_eq(flame_tree_copy(NULL, &copy, NULL), FLAME_ERR_ARGUMENT);
    ck_assert_ptr_null(copy);
    flame_tree_free(twin);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_copy_is_equal_and_outlives_its_original, 0, 2 * RANDOM_TIME_ORDER);
    tcase_add_loop_test(tests, transforms_give_what_they_promise, 0, COUNT(examples));
    tcase_add_loop_test(tests, transforms_keep_time_order, 0, COUNT(timelines));
    tcase_add_loop_test(tests, mistakes_are_explained, 0, COUNT(mistakes));
    tcase_add_test(tests, granularity_puts_the_detail_into_names);
    tcase_add_test(tests, processes_and_lines_are_not_taken_for_functions);
    tcase_add_test(tests, reversing_under_a_budget_keeps_the_heavy_stacks);
    tcase_add_loop_test(tests, a_pruned_budget_keeps_heavy_stacks_that_come_late, 0, 3);
    tcase_add_loop_test(tests, very_wide_and_very_deep_trees_are_transformed, 0, COUNT(every));
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, COUNT(every));
}
