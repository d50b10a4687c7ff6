/* Our own SVG reads back exactly, for all that it draws. */
#include "support/xml_support.h"

#define DRAW_ALL "minwidth", "0"

/* Folded text says what a picture can hold: names, marks and the weights of one metric. */
static void assert_comes_back(const flame_tree *tree, flame_opts drawing, flame_opts reading)
{
    char *svg = test_emit(tree, "svg", drawing, NULL);
    char *folded = test_emit(tree, "folded", NULL, NULL);
    flame_tree *copy = test_read(xml_context(), svg, NULL, reading);
    assert_folded(copy, folded);

    flame_metric expected = {.size = sizeof expected};
    flame_metric actual = {.size = sizeof actual};
    assert_ok(flame_tree_metric(tree, 0, &expected));
    assert_ok(flame_tree_metric(copy, 0, &actual));
    ck_assert_str_eq(actual.name, expected.name);
    ck_assert_str_eq(actual.unit, expected.unit);
    ck_assert_uint_eq(actual.decimals, expected.decimals);
    flame_tree_free(copy);
    flame_buffer_free(folded);
    flame_buffer_free(svg);
}

START_TEST(random_trees_and_diffs_come_back)
{
    for (unsigned features = 0; features < RANDOM_TIME_ORDER; features++) {
        for (uint64_t seed = 1; seed <= 3; seed++) {
            flame_tree *tree =
                test_random_tree(NULL, seed * 100 + features, 60 * (size_t)seed, features);
            assert_comes_back(tree, FLAME_OPTS(DRAW_ALL), NULL);
            flame_tree_free(tree);
        }
    }
}
END_TEST

START_TEST(trees_of_plain_frames_come_back_byte_for_byte)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        unsigned features = RANDOM_ODD_NAMES | RANDOM_NEGATIVE | (seed % 2 ? RANDOM_DIFF : 0);
        flame_tree *tree = test_random_tree(NULL, seed, 100, features);
        char *svg = test_emit(tree, "svg", FLAME_OPTS(DRAW_ALL), NULL);
        flame_tree *copy = test_read(xml_context(), svg, NULL, NULL);
        assert_same_tree(copy, tree);
        flame_tree_free(copy);
        flame_buffer_free(svg);
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(flame_charts_come_back_in_time_order)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        flame_tree *tree = test_random_tree(NULL, seed, 100, RANDOM_TIME_ORDER);
        assert_comes_back(tree, FLAME_OPTS(DRAW_ALL), FLAME_OPTS("order", "time"));
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(the_way_of_drawing_changes_nothing)
{
    flame_tree *diff = test_random_tree(NULL, 7, 100, RANDOM_DIFF | RANDOM_ODD_NAMES);
    assert_comes_back(diff, FLAME_OPTS(DRAW_ALL, "inverted", "true", "normalize", "true"), NULL);
    assert_comes_back(diff, FLAME_OPTS(DRAW_ALL, "factor", "0.01", "countname", "I/O (x)"), NULL);
    assert_comes_back(diff, FLAME_OPTS(DRAW_ALL, "sort", "weight", "total", "1000000000"), NULL);
    flame_tree_free(diff);
}
END_TEST

START_TEST(narrow_frames_count_to_their_parents_and_the_title_is_kept)
{
    flame_tree *tree = test_tree(NULL, "main;big 99000\nmain;small;leaf 2\nother 1\n");
    char *svg = test_emit(tree, "svg", FLAME_OPTS("title", "A & B"), NULL);
    assert_xml_reads_as(svg, " 1\nmain 2\nmain;big 99000\n", "their parents' self weight");

    test_reading reading = xml_try_read(svg, NULL);
    const char *key = NULL;
    const char *value = NULL;
    assert_ok(flame_tree_meta(reading.tree, 0, &key, &value));
    ck_assert_str_eq(key, "title");
    ck_assert_str_eq(value, "A & B");
    assert_xml_survives_starvation(svg, 99003);
    flame_tree_free(reading.tree);
    flame_buffer_free(svg);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_graph_that_lost_its_stored_values_is_read_from_the_picture)
{
    const char *folded = "main;a 1200\nmain;b;c 40\n";
    flame_tree *tree = test_tree(NULL, folded);
    char *svg = test_emit(tree, "svg", NULL, NULL);
    char *version = strstr(svg, "data-libflame");
    ck_assert_ptr_nonnull(version);
    version[0] = 'x';
    assert_xml_reads_as(svg, folded, "too narrow");
    flame_buffer_free(svg);
    flame_tree_free(tree);
}
END_TEST

#define FRAME(figures, name) "<g data-f='" figures "'><title>" name " (...)</title></g>"
#define OURS(frames) "<svg data-libflame='1'>" FRAME("0 0 9 0", "all") frames "</svg>"

START_TEST(callees_of_a_deleted_frame_do_not_move_to_its_neighbour)
{
    assert_xml_reads_as(OURS(FRAME("1 0 4 4", "a") FRAME("2 4 3 1", "b") FRAME("3 4 2 2", "c")),
                        " 5\na 4\n", "stand on no other were left out: 2");
}
END_TEST

START_TEST(damaged_and_newer_values_are_refused)
{
    assert_xml_refused(OURS(FRAME("1 0 x 4", "a")), NULL, FLAME_ERR_FORMAT, "data-f");
    assert_xml_refused(OURS(FRAME("0 0 4 4", "a")), NULL, FLAME_ERR_FORMAT, "data-f");
    assert_xml_refused(OURS("<g data-f='1 0 4 4' data-bytes='4'/>"), NULL, FLAME_ERR_FORMAT,
                       "data-bytes");
    assert_xml_refused(OURS("<g data-f='1 0 4 4'/>"), NULL, FLAME_ERR_FORMAT, "lost its title");
    assert_xml_refused("<svg data-libflame='2'/>", NULL, FLAME_ERR_UNSUPPORTED, "newer libflame");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, random_trees_and_diffs_come_back);
    tcase_add_test(tests, trees_of_plain_frames_come_back_byte_for_byte);
    tcase_add_test(tests, flame_charts_come_back_in_time_order);
    tcase_add_test(tests, the_way_of_drawing_changes_nothing);
    tcase_add_test(tests, narrow_frames_count_to_their_parents_and_the_title_is_kept);
    tcase_add_test(tests, a_graph_that_lost_its_stored_values_is_read_from_the_picture);
    tcase_add_test(tests, callees_of_a_deleted_frame_do_not_move_to_its_neighbour);
    tcase_add_test(tests, damaged_and_newer_values_are_refused);
}
