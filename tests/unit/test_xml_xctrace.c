/* Reading Instruments' exports. */
#include "support/xml_support.h"

#define EXPORT(rows) "<trace-query-result><node>" rows "</node></trace-query-result>"
#define WEIGHT "<weight id='1'>5</weight>"
#define MAIN "<backtrace id='2'><frame id='3' name='main'/></backtrace>"

START_TEST(rows_follow_their_references)
{
    char *text = test_fixture("xctrace/time-profile.xml", NULL);
    flame_tree *tree = test_read(xml_context(), text, NULL, NULL);
    assert_folded(tree, " 1000000\nmain;0x18000beef 500000\nmain;Shelf<Book>::sort() 2500000\n");
    assert_folded_with(tree, FLAME_OPTS("metric", "samples"),
                       " 1\nmain;0x18000beef 1\nmain;Shelf<Book>::sort() 3\n");

    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(tree, 0, &metric));
    ck_assert_str_eq(metric.unit, "nanoseconds");
    flame_frame frame = {.size = sizeof frame};
    assert_ok(flame_tree_frame(tree, 0, &frame));
    ck_assert_str_eq(frame.module.data, "/opt/shop/bin/shop");
    ck_assert_str_eq(frame.build_id.data, "0A0B0C0D-0000-4000-8000-000000000001");
    ck_assert_str_eq(frame.file.data, "src/shelf.cpp");
    ck_assert_uint_eq(frame.line, 42);
    ck_assert_uint_eq(frame.address, 0x3f20);

    assert_xml_survives_starvation(text, 4000000);
    flame_tree_free(tree);
    free(text);
}
END_TEST

START_TEST(a_file_cut_short_keeps_its_whole_rows)
{
    assert_xml_reads_as("<trace-query-result><row>" WEIGHT MAIN "</row><row><weight ref='1'/><back",
                        "main 5\n", "cut short");
}
END_TEST

START_TEST(rows_without_weight_are_reported)
{
    assert_xml_reads_as(EXPORT("<row>" WEIGHT MAIN "</row><row><backtrace ref='2'/></row>"),
                        "main 5\n", "rows without a weight were left out: 1");
    assert_xml_refused(EXPORT("<row>" MAIN "</row>"), NULL, FLAME_ERR_FORMAT, "time-profile");
}
END_TEST

START_TEST(bad_references_are_refused_with_their_line)
{
    assert_xml_refused(EXPORT("\n<row>" WEIGHT "\n<backtrace ref='9'/></row>"), NULL,
                       FLAME_ERR_FORMAT, ":3: ref=\"9\" names no earlier <backtrace>");
    assert_xml_refused(EXPORT("<row>" WEIGHT "<backtrace ref='1'/></row>"), NULL, FLAME_ERR_FORMAT,
                       "names no earlier <backtrace>");
    assert_xml_refused(EXPORT("<row><frame id='1'><frame ref='1'/></frame></row>"), NULL,
                       FLAME_ERR_FORMAT, "one <frame> inside another");
    assert_xml_refused(EXPORT("<row>" WEIGHT WEIGHT "</row>"), NULL, FLAME_ERR_FORMAT, "above 1");
    assert_xml_refused(EXPORT("<row><weight>much</weight></row>"), NULL, FLAME_ERR_FORMAT,
                       "a whole number");
}
END_TEST

START_TEST(a_stack_past_the_limit_names_it)
{
    assert_xml_refused(EXPORT("<row>" WEIGHT "<backtrace><frame id='3' name='f'/><frame ref='3'/>"
                              "<frame ref='3'/></backtrace></row>"),
                       FLAME_OPTS("max-depth", "2"), FLAME_ERR_LIMIT, "`max-depth`");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rows_follow_their_references);
    tcase_add_test(tests, a_file_cut_short_keeps_its_whole_rows);
    tcase_add_test(tests, rows_without_weight_are_reported);
    tcase_add_test(tests, bad_references_are_refused_with_their_line);
    tcase_add_test(tests, a_stack_past_the_limit_names_it);
}
