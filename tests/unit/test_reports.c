/* The text reports: top, markdown, tree, callers, term and info. */
#include "support/support.h"

#define PROFILE "main 10\nmain;walk;walk;walk;read 20\nmain;walk 30\nmain;read 40\n"
#define DIFF "main;gone 20 0\nmain;new 0 30\nmain;same 30 30\nmain;slow 50 60\n"

static const char *const formats[] = {"top", "markdown", "tree", "callers", "term", "info"};

typedef struct example {
    const char *format, *opts[5];
    const char *input, *expected;
} example;

static const example examples[] = {
    {"top",
     {"rows", "2"},
     PROFILE,
     "samples: 100 in all\n\n"
     "     Self    Share      Total    Share  Function\n"
     "       60   60.00%         60   60.00%  read\n"
     "       30   30.00%         50   50.00%  walk\n"
     "\n1 more not shown.\n"},
    {"top",
     {NULL},
     DIFF,
     "samples: 100 before, 120 after (+20%)\n"
     "Changes in self weight. Telling them from noise takes 3 runs a side.\n\n"
     "   Before      After     Change   Growth   In total  Function\n"
     "        0         30        +30      new        new  new\n"
     "       20          0        -20     gone       gone  gone\n"
     "       50         60        +10     +20%       +20%  slow\n"
     "        0          0          0                +20%  main\n"},
    {"top",
     {"normalize", "true"},
     "a 1 49\nb 2 98\n",
     "samples: 3 before, 147 after (x49)\nNo function changed.\n"},
    {"markdown",
     {NULL},
     "<b>@x</b> 3\na|`b` 1\n",
     "`samples`: 4 in all\n\n"
     "|      Self |   Share |     Total |   Share | Function |\n"
     "| ---: | ---: | ---: | ---: | :--- |\n"
     "|         3 |  75.00% |         3 |  75.00% | `<b>@x</b>` |\n"
     "|         1 |  25.00% |         1 |  25.00% | <code>a&#124;&#96;b&#96;</code> |\n"},
    {"tree",
     {"min-share", "25"},
     PROFILE,
     "samples: 100 in all\n\n"
     "    Total    Share       Self    Share  Function\n"
     "      100  100.00%          0    0.00%  all\n"
     "      100  100.00%         10   10.00%  └ main\n"
     "       50   50.00%         30   30.00%    ├ walk\n"
     "       40   40.00%         40   40.00%    └ read\n"
     "\n3 more under min-share not shown.\n"},
#if FLAME_WITH_PCRE2
    {"callers",
     {"function", "walk"},
     PROFILE,
     "samples: 100 in all\n\n"
     "    Total    Share  Function\n"
     "       50   50.00%  walk\n"
     "       50   50.00%    from  main\n"
     "       20   20.00%    from  walk\n"
     "       30   30.00%    self\n"
     "       20   20.00%    calls read\n"
     "       20   20.00%    calls walk\n"},
#endif
    {"term",
     {"columns", "20"},
     "main;日本語の名前 4\nmain;b 5\nmain 1\n",
     "[b 50%   ][日本… ]\n"
     "[main 100%         ]\n"
     "[all 100%          ]\n"
     "samples: 10 in all\n"},
    {"info",
     {NULL},
     DIFF,
     "Format: folded\nStacks: 4\nDepth: 2\nNodes: 6\n"
     "Metrics:\n  samples (count, default): 100 before, 120 after\n"},
};

START_TEST(reports_read_as_expected)
{
    flame_tree *tree = test_tree(NULL, examples[_i].input);
    char *text = test_emit(tree, examples[_i].format, examples[_i].opts, NULL);
    ck_assert_str_eq(text, examples[_i].expected);
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_terminal_diff_needs_no_colour)
{
    flame_tree *tree = test_tree(NULL, DIFF);
    char *text = test_emit(tree, "term", FLAME_OPTS("columns", "140"), NULL);
    assert_contains(text, "[+slow +20% ");
    assert_contains(text, "[-gone gone ");
    assert_contains(text, "[same  ");
    flame_buffer_free(text);
    text = test_emit(tree, "term", FLAME_OPTS("ansi", "true"), NULL);
    assert_contains(text, "\033[38;5;16;48;5;75m▏-gone");
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(units_are_written_for_people)
{
    static const struct {
        const char *unit;
        int64_t weight;
        const char *expected;
    } cases[] = {
        {"nanoseconds", 1240000000, "m: 1.24 s in"},
        {"nanoseconds", 999, "m: 999 ns in"},
        {"nanoseconds", 999700, "m: 1.00 ms in"},
        {"microseconds", -12, "m: -12.0 µs in"},
        {"seconds", 36000, "m: 10.0 h in"},
        {"bytes", 380 << 20, "m: 380 MiB in"},
        {"bytes", 12, "m: 12 B in"},
        {"cycles", 1234567, "m in cycles: 1,234,567"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        flame_tree *tree = NULL;
        flame_metric metric = {sizeof metric, "m", cases[i].unit, .run = 0};
        assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
        assert_ok(flame_tree_add_metric(tree, &metric, NULL));
        assert_ok(flame_tree_add_names(tree, (const char *[]){"f"}, 1, cases[i].weight));
        char *text = test_emit(tree, "top", NULL, NULL);
        assert_contains(text, cases[i].expected);
        flame_buffer_free(text);
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(control_bytes_never_come_out)
{
    const char *hostile = "\033[2J\a\r\x9b\xe2\x80\xae\xe2\x80\xac";
    flame_tree *tree = NULL;
    flame_metric metric = {sizeof metric, hostile, hostile, .run = 0};
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    flame_buffer_free(test_emit(tree, formats[_i], NULL, NULL)); /* without any metric */
    assert_ok(flame_tree_add_metric(tree, &metric, NULL));
    assert_ok(flame_tree_set_meta(tree, "title", hostile));
    assert_ok(flame_tree_add_names(tree, (const char *[]){hostile, "", hostile}, 3, 1));
    char *text = test_emit(tree, formats[_i], NULL, NULL);
    assert_contains(text, "[2J");
    ck_assert_ptr_null(strpbrk(text, "\033\a\r\x9b\xae"));
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(output_stays_linear_on_a_very_deep_stack)
{
    enum { DEPTH = 100000 };
    flame_tree *tree = test_tree(NULL, "f 1\n");
    flame_frame frame = {sizeof frame, {"f", 1}, .line = 0};
    flame_frame_id id = 0;
    flame_node_id node = FLAME_ROOT;
    flame_status status = flame_tree_intern(tree, &frame, &id);
    for (size_t i = 0; i < DEPTH && status == FLAME_OK; i++)
        status = flame_tree_descend(tree, node, id, &node);
    assert_ok(status);
    assert_ok(flame_tree_add(tree, node, &(int64_t){99}, 1));
    size_t len = 0;
    flame_buffer_free(test_emit(tree, formats[_i], NULL, &len));
    ck_assert_uint_lt(len, 300 * DEPTH);
    flame_tree_free(tree);
}
END_TEST

START_TEST(every_allocation_may_fail)
{
    test_heap *heap = test_heap_new();
    flame_tree *tree = test_random_tree(test_heap_context(heap), 1, 60,
                                        RANDOM_RICH_FRAMES | RANDOM_NEGATIVE | RANDOM_DIFF);
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        char *text = NULL;
        test_heap_fail_after(heap, allowed);
        flame_status status = flame_emit_buffer(tree, formats[_i], NULL, &text, NULL, NULL);
        failed = test_heap_stop_failing(heap);
        ck_assert(status == FLAME_OK || (failed && status == FLAME_ERR_MEMORY));
        flame_buffer_free(text);
    }
    flame_tree_free(tree);
    test_heap_free(heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reports_read_as_expected, 0, COUNT(examples));
    tcase_add_test(tests, a_terminal_diff_needs_no_colour);
    tcase_add_test(tests, units_are_written_for_people);
    tcase_add_loop_test(tests, control_bytes_never_come_out, 0, COUNT(formats));
    tcase_add_loop_test(tests, output_stays_linear_on_a_very_deep_stack, 0, COUNT(formats));
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, COUNT(formats));
}
