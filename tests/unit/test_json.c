/* Our own JSON, plain d3-flame-graph, and what all the JSON formats share. */
#include "support/support.h"

#define HEADER "{\"libflame\":{\"format\":1,\"metrics\":[{\"name\":\"samples\"}]},"

static const char *const fixtures[] = {
    "json/format-1.json",        "json/d3.json",
    "speedscope/threads.json",   "cpuprofile/flat.cpuprofile",
    "trace-event/devtools.json", "cpuprofile/nested.cpuprofile",
};

static void assert_reads_as(const char *text, const char *folded)
{
    flame_tree *tree = test_read(NULL, text, NULL, NULL);
    assert_folded(tree, folded);
    flame_tree_free(tree);
}

START_TEST(a_random_tree_comes_back_whole)
{
    unsigned features = (unsigned)_i;
    flame_tree *tree = test_random_tree(NULL, 1 + features, 200, features);
    char *text = test_emit(tree, "json", NULL, NULL);
    flame_tree *back = test_read(NULL, text, NULL, NULL);
    assert_same_tree(back, tree);
    flame_tree_free(back);
    flame_buffer_free(text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(format_1_is_read_and_written_to_the_byte)
{
    char *stored = test_fixture("json/format-1.json", NULL);
    flame_tree *tree = test_read(NULL, stored, NULL, FLAME_OPTS("order", "time"));
    ck_assert_int_eq(flame_tree_total(tree, 1), 9007199254740990);
    char *text = test_emit(tree, "json", NULL, NULL);
    ck_assert_str_eq(text, stored);
    flame_buffer_free(text);
    flame_tree_free(tree);
    free(stored);
}
END_TEST

START_TEST(faults_in_our_format_are_named)
{
    static const char *const cases[][2] = {
        {"{\"libflame\":{\"format\":2}}", "use a newer libflame"},
        {"{\"libflame\":{}}", "no \"format\""},
        {HEADER "\"self\":[1,2]}", "one weight for each"},
        {HEADER "\"self\":[1],\"children\":[{\"self\":[]}]}", "one weight for each"},
        {HEADER "\"children\":[{\"name_hex\":\"f\"}]}", "hexadecimal"},
        {HEADER "\"children\":[{\"frame\":{\"kind\":\"odd\"}}]}", "a kind of frame"},
        {HEADER "\"children\":[{\"frame\":{\"address\":\"12\"}}]}", "an address"},
        {HEADER "\"children\":[7]}", "expected an object in \"children\", found 7"},
        {"{\"libflame\":{\"metrics\":[{\"name\":\"a\",\"baseline\":true}]}}", "must follow"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], NULL, NULL, FLAME_ERR_FORMAT, cases[i][1]);
}
END_TEST

START_TEST(plain_d3_is_read_in_its_several_styles)
{
    assert_reads_as("{\"name\":\"main\",\"value\":5,\"children\":[{\"name\":\"a\",\"value\":2}]}",
                    "main 3\nmain;a 2\n");
    assert_reads_as("{\"n\":\"root\",\"v\":2,\"c\":[{\"n\":\"a\",\"v\":2}]}", "a 2\n");
    assert_reads_as("{\"children\":[{\"name\":\"a\",\"children\":[{\"name\":\"b\",\"value\":2}]}]}",
                    "a;b 2\n");
    assert_reads_as("{\"name\":\"root\",\"value\":0,\"children\":[{\"name\":\"a\",\"value\":3,"
                    "\"delta\":1,\"children\":[{\"name\":\"b\",\"value\":2,\"delta\":-2}]}]}",
                    "a 2 3\na;b 4 2\n");
}
END_TEST

START_TEST(a_value_below_its_children_is_raised_with_a_warning)
{
    const char *text = "{\"name\":\"a\",\"value\":1,\"children\":[{\"name\":\"b\",\"value\":2}]}";
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    assert_contains(reading.warnings, "raised");
    assert_folded(reading.tree, "a;b 2\n");
    flame_tree_free(reading.tree);
}
END_TEST

START_TEST(other_json_is_told_what_can_be_read)
{
    static const char *const texts[] = {"{}",
                                        "[]",
                                        "{\n\"a\": 1\n}",
                                        "[1, 2]",
                                        "{\"name\":\"x\",\"version\":\"1\"}",
                                        "{\"nodes\":[{\"id\":1}],\"links\":[]}"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_refused(texts[i], NULL, NULL, FLAME_ERR_FORMAT,
                       "speedscope, cpuprofile, heapprofile, trace-event");
}
END_TEST

START_TEST(folded_text_may_start_with_a_bracket)
{
    static const char *const texts[] = {"[unknown];a 1\n", "{main};a 1\n", "[1];a 1\n", "[] 3\n",
                                        "{\"k\":1};a 1\n"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_reads_as(texts[i], texts[i]);
}
END_TEST

START_TEST(an_error_gives_its_line_and_byte)
{
    const char *text = "{\"traceEvents\":\n[\n{\"ph\" 1}]}";
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    ck_assert_int_eq(reading.status, FLAME_ERR_FORMAT);
    ck_assert_uint_eq(reading.err.line, 3);
    ck_assert_uint_eq(reading.err.offset, 25);
    assert_contains(reading.err.message, "expected ':' after a key, found '1' (byte 25)");
}
END_TEST

START_TEST(a_million_brackets_are_refused_by_the_limit)
{
    enum { BRACKETS = 1000000 };
    char *text = calloc(BRACKETS + 1, 1);
    ck_assert_ptr_nonnull(text);
    memset(text, '[', BRACKETS);
    assert_refused(text, NULL, NULL, FLAME_ERR_LIMIT, "`max-depth`");
    free(text);
}
END_TEST

START_TEST(a_stack_too_deep_names_the_limit)
{
    char *text = test_fixture(fixtures[_i], NULL);
    assert_refused(text, NULL, FLAME_OPTS("max-depth", "1"), FLAME_ERR_LIMIT, "`max-depth`");
    free(text);
}
END_TEST

START_TEST(a_string_may_be_as_long_as_a_line)
{
    char text[5000] = "{\"value\":1,\"name\":\"";
    size_t start = strlen(text);
    memset(text + start, 'x', sizeof text - start);
    memcpy(text + sizeof text - 3, "\"}", 3);
    flame_tree_free(test_read(NULL, text, NULL, FLAME_OPTS("max-line", "5K")));
    assert_refused(text, NULL, FLAME_OPTS("max-line", "4K"), FLAME_ERR_LIMIT, "`max-line`");
}
END_TEST

START_TEST(the_json_reader_passes_other_kinds_on)
{
    flame_tree *tree = test_read(NULL, "[{\"ph\":\"X\",\"ts\":0,\"dur\":1}]", "json", NULL);
    assert_folded(tree, "(unnamed) 1\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_file_cut_at_any_byte_is_refused_with_its_place)
{
    size_t len;
    char *text = test_fixture(fixtures[_i], &len);
    for (size_t cut = 1; cut + 1 < len; cut++) {
        test_reading reading = test_try_read(NULL, text, cut, NULL, NULL);
        ck_assert_int_eq(reading.status, FLAME_ERR_FORMAT);
        ck_assert_uint_eq(reading.err.offset, cut + 1);
        assert_contains(reading.err.message, "cut short");
    }
    free(text);
}
END_TEST

START_TEST(any_allocation_may_fail)
{
    size_t len;
    char *text = test_fixture(fixtures[_i], &len);
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_context *ctx = test_heap_context(heap);
        test_heap_fail_after(heap, allowed);
        test_reading reading = test_try_read(ctx, text, len, NULL, NULL);
        flame_status status = reading.status;
        char *written = NULL;
        if (status == FLAME_OK)
            status = flame_emit_buffer(reading.tree, _i % 2 ? "json" : "speedscope", NULL, &written,
                                       NULL, NULL);
        failed = test_heap_stop_failing(heap);
        ck_assert_int_eq(status, failed ? FLAME_ERR_MEMORY : FLAME_OK);
        flame_buffer_free(written);
        flame_tree_free(reading.tree);
        test_heap_free(heap);
    }
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_random_tree_comes_back_whole, 0, 2 * RANDOM_TIME_ORDER);
    tcase_add_test(tests, format_1_is_read_and_written_to_the_byte);
    tcase_add_test(tests, faults_in_our_format_are_named);
    tcase_add_test(tests, plain_d3_is_read_in_its_several_styles);
    tcase_add_test(tests, a_value_below_its_children_is_raised_with_a_warning);
    tcase_add_test(tests, other_json_is_told_what_can_be_read);
    tcase_add_test(tests, folded_text_may_start_with_a_bracket);
    tcase_add_test(tests, a_string_may_be_as_long_as_a_line);
    tcase_add_test(tests, the_json_reader_passes_other_kinds_on);
    tcase_add_test(tests, an_error_gives_its_line_and_byte);
    tcase_add_test(tests, a_million_brackets_are_refused_by_the_limit);
    tcase_add_loop_test(tests, a_stack_too_deep_names_the_limit, 0, COUNT(fixtures));
    tcase_add_loop_test(tests, a_file_cut_at_any_byte_is_refused_with_its_place, 0,
                        COUNT(fixtures));
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, COUNT(fixtures));
}
