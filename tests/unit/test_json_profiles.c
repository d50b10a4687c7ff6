/* speedscope, cpuprofile and trace-event. Texts are written with ' for ". */
#include "support/support.h"

enum { TEXT_BYTES = 1024 };

#define FRAMES "'shared':{'frames':[{'name':'a'},{'name':'b'}]}"
#define NODE(id, rest) "{'id':" #id ",'callFrame':{'functionName':'f" #id "'}" rest "}"
#define SPAN(name, ts, dur) "{'ph':'X','name':'" name "','ts':" #ts ",'dur':" #dur "}"
#define MARK(phase, name, ts) "{'ph':'" phase "','name':'" name "','ts':" #ts "}"

static test_reading try_read(const char *quoted, flame_opts opts)
{
    char text[TEXT_BYTES];
    size_t len = strlen(quoted);
    ck_assert_uint_lt(len, sizeof text);
    memcpy(text, quoted, len + 1);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return test_try_read(NULL, text, len, NULL, opts);
}

static flame_tree *read_fixture(const char *name, const char *order)
{
    char *text = test_fixture(name, NULL);
    test_reading reading =
        test_try_read(NULL, text, strlen(text), NULL, FLAME_OPTS("order", order));
    free(text);
    assert_ok(reading.status);
    ck_assert_uint_eq(reading.warning_count, strstr(name, "devtools") != NULL); /* of its instant */
    return reading.tree;
}

static void assert_fixture(const char *name, const char *order, const char *metric,
                           const char *folded)
{
    flame_tree *tree = read_fixture(name, order);
    assert_folded_with(tree, FLAME_OPTS("metric", metric), folded);
    flame_tree_free(tree);
}

START_TEST(speedscope_profiles_add_up_in_the_finest_unit)
{
    assert_fixture("speedscope/threads.json", "time", "milliseconds",
                   "one;main;parse 10\none;main;draw 20\none 10\none;main;parse 20\n"
                   "two;main 1.5\ntwo;main;draw 2.5\ntwo;main 1\ntwo;parse 2\n");
}
END_TEST

START_TEST(speedscope_keeps_stacks_and_their_order)
{
    const char *order = _i % 2 ? "time" : "merged";
    flame_tree *tree =
        test_random_tree(NULL, (uint64_t)_i + 1, 200, _i % 2 ? RANDOM_TIME_ORDER : 0);
    char *text = test_emit(tree, "speedscope", NULL, NULL);
    flame_tree *back = test_read(NULL, text, NULL, FLAME_OPTS("order", order));
    assert_same_tree(back, tree);
    flame_tree_free(back);
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(speedscope_keeps_calls_in_a_row_apart)
{
    flame_opts in_time = FLAME_OPTS("order", "time");
    flame_tree *tree = try_read("[" SPAN("a", 0, 1) "," SPAN("a", 1, 2) "]", in_time).tree;
    char *text = test_emit(tree, "speedscope", NULL, NULL);
    flame_tree *back = test_read(NULL, text, NULL, in_time);
    ck_assert_uint_eq(flame_tree_stat(back, FLAME_STAT_NODES), 3);
    flame_tree_free(back);
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(speedscope_takes_a_diff_but_no_negative_weight)
{
    flame_tree *diff = try_read("{'name':'a','value':5,'delta':2}", NULL).tree;
    char *text = test_emit(diff, "speedscope", NULL, NULL);
    flame_tree *back = test_read(NULL, text, NULL, NULL);
    assert_folded(back, "after;a 5\nbefore;a 3\n");
    flame_tree_free(back);
    flame_buffer_free(text);
    flame_tree_free(diff);

    flame_tree *negative = try_read("{'name':'a','value':-5}", NULL).tree;
    ck_assert_int_eq(flame_emit_buffer(negative, "speedscope", NULL, &text, NULL, NULL),
                     FLAME_ERR_MISMATCH);
    flame_tree_free(negative);
}
END_TEST

START_TEST(the_longest_suffix_chooses_the_format)
{
    ck_assert_str_eq(flame_format_for_path(NULL, "a.speedscope.json"), "speedscope");
    ck_assert_str_eq(flame_format_for_path(NULL, "a.json"), "json");
}
END_TEST

START_TEST(cpuprofile_counts_samples_and_time)
{
    assert_fixture("cpuprofile/flat.cpuprofile", "merged", "samples",
                   "(anonymous) 1\n(anonymous);work 3\n(idle) 1\n");
    assert_fixture("cpuprofile/flat.cpuprofile", "time", "time",
                   "(anonymous);work 100\n(anonymous) 100\n(idle) 100\n(anonymous);work 200\n");
    assert_fixture("cpuprofile/nested.cpuprofile", "merged", "time", "main 50\nmain;work 250\n");
}
END_TEST

START_TEST(a_devtools_trace_has_spans_and_samples)
{
    const char *name = "trace-event/devtools.json";
    assert_fixture(name, "time", "duration",
                   "Renderer;Main;Task 4\nRenderer;Main;Task;Layout 2.5\nRenderer;Main;Task 3.5\n"
                   "Renderer;tid 2;Decode 3\n");
    assert_fixture(name, "merged", "samples", "Renderer;Main;main 2\nRenderer;Main;main;work 2\n");
    assert_fixture(name, "merged", "time", "Renderer;Main;main 2\nRenderer;Main;main;work 4\n");
}
END_TEST

static const struct {
    const char *text, *folded, *warning;
} untidy[] = {
    {"[" SPAN("a", 0, 2), "a 2\n", NULL},
    {"[" SPAN("a", 0, 2) ",\n", "a 2\n", NULL},
    {"[" SPAN("b", 0, 1) "," SPAN("a", 0, 3) ",]", "a 2\na;b 1\n", NULL},
    {"[" SPAN("a", 1691836962728328.125, 0.001) "]", "a 0.001\n", NULL},
    {"[" MARK("B", "a", 0) ",{'ph':'E','ts':4}]", "a 4\n", NULL},
    {"[" MARK("B", "a", 0) "," MARK("B", "b", 5) "," MARK("E", "a", 5) "," MARK("E", "b", 9) "]",
     "a 5\nb 4\n", NULL},
    {"[" MARK("E", "b", 0) "," SPAN("a", 1, 2) "]", "a 2\n", "E without a B"},
    {"[" MARK("B", "a", 0) "," SPAN("b", 1, 2) "]", "a 1\na;b 2\n", "has no E"},
    {"[" MARK("X", "b", 0) "," SPAN("a", 1, 2) "]", "a 2\n", "\"dur\""},
    {"[" SPAN("a", 0, 10) "," SPAN("b", 2, 9) "]", "a 2\na;b 8\n", "overlaps"},
    {"[" SPAN("a", 0, 10) "," SPAN("b", 9, 9) "]", "a 9\nb 9\n", "overlaps"},
    {"$ cat trace.json\n\n[" SPAN("a", 0, 2) "]", "a 2\n", "$ cat"},
    {"# trace\n[{'ph':'X','name':'a','ts': 0\n,'dur': 2\n}]", "a 2\n", "# trace"},
    {"{'nodes':[" NODE(1, ",'hitCount':4") "]}", "f1 4\n", NULL},
    {"{'nodes':[" NODE(1, "") "],'samples':[1,1],'timeDeltas':[1]}", "f1 2\n", "only 1 of 2"},
    {"{" FRAMES ",'profiles':[{'events':[{'type':'O','frame':0,'at':0},"
     "{'type':'O','frame':1,'at':3}]}]}",
     "a 3\n", "never closed"},
};

START_TEST(untidy_profiles_are_read)
{
    test_reading reading = try_read(untidy[_i].text, NULL);
    assert_ok(reading.status);
    assert_folded(reading.tree, untidy[_i].folded);
    if (untidy[_i].warning)
        assert_contains(reading.warnings, untidy[_i].warning);
    else
        ck_assert_uint_eq(reading.warning_count, 0);
    flame_tree_free(reading.tree);
}
END_TEST

static const char *const faulty[][2] = {
    {"{'nodes':[" NODE(1, ",'children':[9]") "]}", "node 1 refers to node 9"},
    {"{'nodes':[" NODE(1, "") "],'samples':[1,4000000000]}", "sample 2 refers to node 4000000000"},
    {"{'nodes':[" NODE(1, "") "],'samples':[-1]}", "a whole number"},
    {"{'nodes':[" NODE(1, "") "," NODE(1, "") "]}", "defined twice"},
    {"{'nodes':[" NODE(1, ",'children':[1]") "]}", "cycle"},
    {"{'nodes':[" NODE(1, "") "," NODE(2, ",'parent':3") "," NODE(3, ",'parent':2") "]}", "cycle"},
    {"{'nodes':[" NODE(1, ",'children':[2,3]") "," NODE(2, ",'children':[3]") "," NODE(3, "") "]}",
     "two parents"},
    {"{'profiles':[{'samples':[[0,2]],'weights':[1]}]," FRAMES "}", "index 2 is out of range"},
    {"{" FRAMES ",'profiles':[{'samples':[[0]],'weights':[1,2]}]}", "1 samples but 2 weights"},
    {"{" FRAMES ",'profiles':[{'unit':'furlongs'}]}", "furlongs"},
    {"{" FRAMES ",'profiles':[{'events':[{'type':'C','frame':0,'at':0}]}]}", "closes frame 0"},
    {"{" FRAMES ",'profiles':[{'events':[{'type':'O','at':0}]}]}", "an event needs"},
    {"{" FRAMES ",'profiles':[{'events':[{'type':'O','frame':0,'at':2},"
     "{'type':'C','frame':0,'at':1}]}]}",
     "out of order"},
    {"[" SPAN("a", 0, 1) ",{'ph':'X'", "cut short"},
    {"[{'ph':'X','ts':'soon'}]", "expected a number in \"ts\""},
    {"[" SPAN("a", 0, 1) "]\n[]", "more follows"},
};

START_TEST(faulty_profiles_are_refused_with_a_place)
{
    test_reading reading = try_read(faulty[_i][0], NULL);
    ck_assert_int_eq(reading.status, FLAME_ERR_FORMAT);
    assert_contains(reading.err.message, faulty[_i][1]);
    ck_assert_uint_gt(reading.err.offset, 0);
}
END_TEST

START_TEST(times_past_64_bits_are_refused)
{
#define HUGE_TIME "9000000000000000000"
#define WITH_DELTAS(deltas)                                                                        \
    "{'nodes':[" NODE(1, "") "],'samples':[1,1,1],'timeDeltas':[" deltas "]}"
    const char *const profiles[] = {
        WITH_DELTAS(HUGE_TIME "," HUGE_TIME ",1"),              /* the clock */
        WITH_DELTAS("-" HUGE_TIME "," HUGE_TIME "," HUGE_TIME), /* only the node's sum */
    };
    test_reading reading = try_read(profiles[_i], NULL);
    ck_assert_int_eq(reading.status, FLAME_ERR_OVERFLOW);
    assert_contains(reading.err.message, "the times of the samples do not fit");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, speedscope_profiles_add_up_in_the_finest_unit);
    tcase_add_loop_test(tests, speedscope_keeps_stacks_and_their_order, 0, 10);
    tcase_add_test(tests, speedscope_keeps_calls_in_a_row_apart);
    tcase_add_test(tests, speedscope_takes_a_diff_but_no_negative_weight);
    tcase_add_test(tests, the_longest_suffix_chooses_the_format);
    tcase_add_test(tests, cpuprofile_counts_samples_and_time);
    tcase_add_test(tests, a_devtools_trace_has_spans_and_samples);
    tcase_add_loop_test(tests, untidy_profiles_are_read, 0, COUNT(untidy));
    tcase_add_loop_test(tests, faulty_profiles_are_refused_with_a_place, 0, COUNT(faulty));
    tcase_add_loop_test(tests, times_past_64_bits_are_refused, 0, 2);
}
