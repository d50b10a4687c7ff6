/* Reading the flame graphs that other programs draw. */
#include "support/xml_support.h"

#include <stdio.h>

#define BOX(tooltip, x, width, y)                                                                  \
    "<g><title>" tooltip "</title><rect x='" #x "' width='" #width "' y='" #y "' "                 \
    "height='15'/></g>"
#define SVG(boxes) "<svg>" boxes "</svg>"

static const char *const producers[] = {"svg/hover.svg",    "svg/titles.svg",
                                        "svg/exact.svg",    "svg/percent-icicle.svg",
                                        "svg/minified.svg", "svg/edited.svg"};

START_TEST(every_producers_markup_gives_the_same_profile)
{
    for (size_t i = 0; i < COUNT(producers); i++) {
        char *text = test_fixture(producers[i], NULL);
        flame_tree *tree = test_read(xml_context(), text, NULL, NULL);
        assert_folded(tree, " 50\nidle 50\nmain 200\nmain;Box<T>::get 1199\n"
                            "main;Box<T>::get;hash 1\nmain;load (cfg) 500\n");
        const char *key = NULL;
        const char *value = NULL;
        assert_ok(flame_tree_meta(tree, 0, &key, &value));
        ck_assert_str_eq(key, "title");
        ck_assert_str_eq(value, "Shop");
        assert_xml_survives_starvation(text, 2000);
        flame_tree_free(tree);
        free(text);
    }
}
END_TEST

START_TEST(times_and_bytes_keep_their_units_and_other_words_name_the_metric)
{
    static const char *const cases[][3] = {
        {" us", "time", "microseconds"},        {" \xCE\xBCs", "time", "microseconds"},
        {" seconds", "time", "seconds"},        {" bytes", "space", "bytes"},
        {" I/O (disk)", "I/O (disk)", "count"}, {"", "samples", "count"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, SVG(BOX("f (1%s, 100%%)", 0, 9, 0)), cases[i][0]);
        flame_tree *tree = test_read(xml_context(), text, NULL, NULL);
        flame_metric metric = {.size = sizeof metric};
        assert_ok(flame_tree_metric(tree, 0, &metric));
        ck_assert_str_eq(metric.name, cases[i][1]);
        ck_assert_str_eq(metric.unit, cases[i][2]);
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(blanks_in_a_tooltip_may_be_unbreakable)
{
    assert_xml_reads_as(SVG(BOX("f&#160;(1&#160;x,&#160;100%)", 0, 9, 0)), "f 1\n", NULL);
}
END_TEST

START_TEST(frames_that_may_be_missing_are_warned_of)
{
    assert_xml_reads_as(SVG(BOX("all (9.5 s, 100%)", 0, 95, 16) BOX("f (4 s, 42%)", 0, 40, 0)),
                        " 5.5\nf 4\n", "count as their parents' self weight");
}
END_TEST

START_TEST(a_differential_gives_its_after_side)
{
    assert_xml_reads_as(
        SVG(BOX("all (4 samples, 100%)", 0, 40, 16) BOX("f (1 samples, 25%; -3.50%)", 0, 10, 0)),
        " 3\nf 1\n", "only the after side");
}
END_TEST

START_TEST(rounded_counts_are_cut_to_keep_the_total)
{
    assert_xml_reads_as(SVG(BOX("all (3 ms, 100%)", 0, 30, 16) BOX("a (2 ms, 50%)", 0, 15, 0)
                                BOX("b (2 ms, 50%)", 15, 15, 0)),
                        "a 2\nb 1\n", "cut to fit: 1");
}
END_TEST

START_TEST(a_box_without_width_never_takes_the_place_of_one_that_has)
{
    assert_xml_reads_as(SVG(BOX("all (20 x, 100%)", 0, 20.5, 32) BOX("a (10 x, 50%)", 0, 10.5, 16)
                                BOX("b (10 x, 50%)", 10.5, 10, 16) BOX("thin (1 x, 5%)", 10.5, 0, 0)
                                    BOX("full (10 x, 50%)", 0, 10.5, 0)),
                        "a;full 10\nb 9\nb;thin 1\n", NULL);
}
END_TEST

START_TEST(only_the_base_is_the_root)
{
    assert_xml_reads_as(SVG(BOX("all (1 x, 100%)", 0, 9, 32) BOX("f (1 x, 100%)", 0, 9, 16)
                                BOX("all (1 x, 100.00%)", 0, 9, 0)),
                        "f;all 1\n", NULL);
    assert_xml_reads_as(SVG(BOX("all (1 x, 100%)", 0, 9, 0) BOX("f (1 x, 100%)", 0, 9, 16)
                                BOX("g (1 x, 100%)", 0, 9, 32)),
                        "f;g 1\n", NULL);
}
END_TEST

START_TEST(boxes_that_cannot_be_used_are_counted)
{
    assert_xml_reads_as(SVG(BOX("all (4 x, 100%)", 0, 40, 16) BOX("far (1 x, 25%)", 90, 10, 0)),
                        " 4\n", "stand on no other were left out: 1");
    assert_xml_reads_as(SVG(BOX("all (1 x, 100%)", 0, 40, 16) BOX("see the manual", 0, 10, 0)),
                        " 1\n", "give no count were left out: 1");
}
END_TEST

START_TEST(a_flame_chart_keeps_its_order_and_gaps)
{
    const char *chart = SVG(BOX("all (9 x, 100%)", 0, 90, 16) BOX("b (1 x, 11%)", 0, 10, 0)
                                BOX("b (2 x, 22%)", 70, 20, 0) BOX("a (3 x, 33%)", 30, 30, 0));
    flame_tree *tree = test_read(xml_context(), chart, NULL, FLAME_OPTS("order", "time"));
    assert_folded(tree, "b 1\n 2\na 3\n 1\nb 2\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_crowd_of_boxes_on_one_spot_all_find_callers)
{
    enum { CROWD = 20000 };
    char *text = NULL;
    size_t len = 0;
    FILE *stream = open_memstream(&text, &len);
    ck_assert_ptr_nonnull(stream);
    fprintf(stream, "<svg>" BOX("all (%d x, 100%%)", 0, 1, 32), CROWD);
    for (int i = 0; i < CROWD; i++)
        fputs(BOX("g (1 x, 0%)", 0, 0, 0) BOX("f (1 x, 0%)", 0, 0, 16), stream);
    fputs("</svg>", stream);
    ck_assert_int_eq(fclose(stream), 0);
    assert_xml_reads_as(text, "f;g 20000\n", NULL);
    free(text);
}
END_TEST

START_TEST(other_pictures_are_refused)
{
    assert_xml_refused(SVG("<title>Logo</title><circle r='4'/>" BOX("a square", 0, 9, 0)), NULL,
                       FLAME_ERR_FORMAT, "not a flame graph");
    assert_xml_refused(SVG(BOX("all (99999999999999999999 x, 100%)", 0, 9, 0)), NULL,
                       FLAME_ERR_OVERFLOW, "64 bits");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_producers_markup_gives_the_same_profile);
    tcase_add_test(tests, times_and_bytes_keep_their_units_and_other_words_name_the_metric);
    tcase_add_test(tests, blanks_in_a_tooltip_may_be_unbreakable);
    tcase_add_test(tests, frames_that_may_be_missing_are_warned_of);
    tcase_add_test(tests, a_differential_gives_its_after_side);
    tcase_add_test(tests, rounded_counts_are_cut_to_keep_the_total);
    tcase_add_test(tests, a_box_without_width_never_takes_the_place_of_one_that_has);
    tcase_add_test(tests, only_the_base_is_the_root);
    tcase_add_test(tests, boxes_that_cannot_be_used_are_counted);
    tcase_add_test(tests, a_flame_chart_keeps_its_order_and_gaps);
    tcase_add_test(tests, a_crowd_of_boxes_on_one_spot_all_find_callers);
    tcase_add_test(tests, other_pictures_are_refused);
}
