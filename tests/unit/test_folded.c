#include "support/support.h"

#include <stdio.h>

static const struct {
    const char *input, *output;
} readable[] = {
    {"main;load 30\nmain;save 12\nmain;load 5\n", "main;load 35\nmain;save 12\n"},
    {"main;load 30", "main;load 30\n"},
    {"main;load\t30 \n  main;save file   4\n\n", "main;load 30\nmain;save file 4\n"},
    {"# interval: 500\n$ sample -d 30\nmain;a 1\nmain;unused 0\n", "main;a 1\n"},
    {"#0 main;a 1\n$main;b 2\n", "#0 main;a 1\n$main;b 2\n"},
    {"sshd: 5\nsshd:;main 1\n", "sshd: 5\nsshd:;main 1\n"},
    {" 248\nmain 2\n", " 248\nmain 2\n"},
    {"a;;b 1\na; ;b 2\na; 3\n", "a; 3\na; ;b 2\na;;b 1\n"},
    {"a 0.1\na 0.2\nb 1.250\nc 2.5\nc 0.50\n", "a 0.3\nb 1.25\nc 3\n"},
    {"a 1.5e+06\nb 2E5\nc 25e-3\n", "a 1500000\nb 200000\nc 0.025\n"},
    {"a 9223372036854775806\na 1\n", "a 9223372036854775807\n"},
    {"a -5\nb 7\n", "a -5\nb 7\n"},
    {"m;run;x 7\nm;run.cold 3\nm;run 20\nm;run2;y 1\n",
     "m;run 20\nm;run.cold 3\nm;run2;y 1\nm;run;x 7\n"},
    {"m;f_[k] 1\nm;f 2\nm;f_[j];g_[i];h_[w] 3\nm;f_[x] 4\n",
     "m;f 2\nm;f_[j];g_[i];h_[w] 3\nm;f_[k] 1\nm;f_[x] 4\n"},
    {"m;load 30 45\nm;old 12 0\nm;new 0 9\nm;load 1 2.5\n",
     "m;load 31 47.5\nm;new 0 9\nm;old 12 0\n"},
    {"m;shard 1 25\nm;shard 1 35\nm;setup 40\n", "m;setup 40\nm;shard 1 60\n"},
    {"a;x 1\n\xEF\xBB\xBF"
     "a;x 2\n",
     "a;x 3\n"},
    {"m;tag\xAD 1\nm;tag\xAE 2\n", "m;tag\xAD 1\nm;tag\xAE 2\n"},
};

START_TEST(reads_and_writes_back)
{
    flame_tree *tree = test_read(NULL, readable[_i].input, NULL, NULL);
    assert_folded(tree, readable[_i].output);
    flame_tree_free(tree);
}
END_TEST

static void assert_warned(const char *text, const char *warning, const char *folded)
{
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    assert_ok(reading.status);
    assert_contains(reading.warnings, warning);
    assert_folded(reading.tree, folded);
    flame_tree_free(reading.tree);
}

START_TEST(a_bad_line_is_skipped_with_its_number)
{
    assert_warned("a;b 1\nnonsense\na;c 2\n", "input:2: expected a stack and a count",
                  "a;b 1\na;c 2\n");
    assert_warned("a;b 1\n8\n", "input:2: ", "a;b 1\n");
    assert_refused("a;b 1\nnonsense\n", NULL, FLAME_OPTS("strict", "true"), FLAME_ERR_FORMAT,
                   "input:2: ");
}
END_TEST

START_TEST(a_title_that_ends_in_a_number_is_no_stack)
{
    assert_warned("Profile of build 1234\n\na;b 1\n",
                  "input:1: \"Profile of build 1234\" looks like a title", "a;b 1\n");
    assert_warned("Samples: 500\nidle 2 3\na;b 1 2\n", "input:1: ", "a;b 1 2\nidle 2 3\n");
    assert_warned("Samples: 500\nidle 2\n\nVM Thread 3\na;b 1\n",
                  "input:1: ", "VM Thread 3\na;b 1\nidle 2\n");
}
END_TEST

START_TEST(repeated_warnings_are_summed_up)
{
    const char *text = "a;b 1\nx\nx\nx\nx\nx\nx\nx\n";
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    ck_assert_uint_eq(reading.warning_count, 3);
    assert_contains(reading.warnings, "(and 4 more like it)");
    flame_tree_free(reading.tree);
}
END_TEST

START_TEST(nothing_readable_names_the_first_bad_line)
{
    assert_refused("# stacks\n\nmain;load\nmain;save\n", NULL, NULL, FLAME_ERR_FORMAT,
                   "input:3: expected a stack and a count");
    assert_refused("", NULL, NULL, FLAME_ERR_FORMAT, "input: it is empty");
    assert_refused("# only this\n", NULL, NULL, FLAME_ERR_FORMAT, "no samples");
}
END_TEST

START_TEST(a_comma_in_a_count_is_not_guessed_at)
{
    assert_refused("a;b 7\na;c 1,234\n", NULL, NULL, FLAME_ERR_FORMAT,
                   "input:2: the comma in the count 1,234");
    flame_tree *tree = test_read(NULL, "a 1,234,567.5\n", NULL, FLAME_OPTS("comma", "thousands"));
    assert_folded(tree, "a 1234567.5\n");
    flame_tree_free(tree);
    tree = test_read(NULL, "a 1.234,5\nb 0,25\n", NULL, FLAME_OPTS("comma", "decimal"));
    assert_folded(tree, "a 1234.5\nb 0.25\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(decimals_yield_to_size_but_size_is_an_error)
{
    assert_warned("a 0.25\nb 900000000000000000\n", "was rounded", "a 0.3\nb 900000000000000000\n");
    assert_warned("b 900000000000000000\na 0.25\n", "was rounded", "a 0.3\nb 900000000000000000\n");
    assert_warned("a 0.1234567896\n", "was rounded", "a 0.12345679\n");
    assert_refused("a;b 9223372036854775807\na;c 1\n", NULL, NULL, FLAME_ERR_OVERFLOW, "64 bits");
    assert_refused("a;b 1e19\n", NULL, NULL, FLAME_ERR_OVERFLOW, "input:1: the count 1e19");
}
END_TEST

START_TEST(kept_samples_are_rounded_as_sums_are)
{
    const char *text =
        (const char *[]){"a 0.25 900000000000000000\n", "a 900000000000000000 0.25\n"}[_i / 2];
    test_reading reading =
        test_try_read(NULL, text, strlen(text), NULL, FLAME_OPTS("keep", _i % 2 ? "all" : "none"));
    assert_ok(reading.status);
    assert_contains(reading.warnings, "was rounded");
    assert_folded(reading.tree,
                  _i / 2 ? "a 900000000000000000 0.3\n" : "a 0.3 900000000000000000\n");
    flame_tree_free(reading.tree);
}
END_TEST

START_TEST(a_name_that_ends_like_a_bad_count_has_a_way_out)
{
    const char *text = (const char *[]){"job id 99999999999999999999 5\n", "job of 1,234 5\n"}[_i];
    flame_status status = (flame_status[]){FLAME_ERR_OVERFLOW, FLAME_ERR_FORMAT}[_i];
    assert_refused(text, NULL, NULL, status, _i ? "the comma in the count" : "64 bits");
    assert_refused(text, NULL, NULL, status, "if this is no diff, use `counts=1`");
    flame_tree *tree = test_read(NULL, text, NULL, FLAME_OPTS("counts", "1"));
    assert_folded(tree, text);
    flame_tree_free(tree);
}
END_TEST

START_TEST(options_settle_columns_and_unit)
{
    flame_tree *tree =
        test_read(NULL, "m;shard 1 25\n", NULL, FLAME_OPTS("counts", "1", "unit", "us"));
    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(tree, 0, &metric));
    ck_assert_str_eq(metric.unit, "microseconds");
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_METRICS), 1);
    flame_tree_free(tree);
}
END_TEST

START_TEST(time_order_keeps_the_gaps)
{
    const char *chart = "m;b 2\nm 1\nm;b 3\nm;a;x 1\nm;a 4\n 5\nm;b 1\n";
    flame_tree *tree = test_read(NULL, chart, NULL, FLAME_OPTS("order", "time"));
    assert_folded(tree, chart);
    assert_folded_with(tree, FLAME_OPTS("sort", "name"), " 5\nm 1\nm;a 4\nm;a;x 1\nm;b 6\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_diff_can_be_normalised)
{
    flame_tree *tree = test_tree(NULL, "a 10 20\nb 20 25\n");
    assert_folded_with(tree, FLAME_OPTS("normalize", "true"), "a 15 20\nb 30 25\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(names_cannot_break_the_format)
{
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_ok(flame_tree_add_names(tree, (const char *[]){"a;b", "c\r\nd"}, 2, 1));
    assert_folded(tree, "a:b;c  d 1\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(long_lines_and_many_names_survive)
{
    enum { NAMES = 30000 };
    char *line = malloc(NAMES * 8 + 8);
    size_t len = 0;
    for (int i = 0; i < NAMES; i++)
        len += (size_t)sprintf(line + len, "%sf%d", i ? ";" : "", i);
    sprintf(line + len, " 3\n");
    flame_tree *tree = test_read(NULL, line, NULL, NULL);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_NODES), NAMES + 1);
    assert_folded(tree, line);
    flame_tree_free(tree);
    free(line);
}
END_TEST

START_TEST(a_stack_is_never_written_as_a_comment)
{
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_ok(flame_tree_add_names(tree, FLAME_OPTS("#private"), 1, 1));
    assert_ok(flame_tree_add_names(tree, FLAME_OPTS("#private", "work"), 2, 2));
    assert_ok(flame_tree_add_names(tree, FLAME_OPTS("$"), 1, 4));
    assert_ok(flame_tree_add_names(tree, FLAME_OPTS("$ x", "work"), 2, 8));
    assert_folded(tree, "_#private 1\n#private;work 2\n_$ 4\n_$ x;work 8\n");
    flame_tree_free(tree);
}
END_TEST

/* Short names are cached padded with zeros, and long ones are not. */
START_TEST(names_that_differ_only_at_their_ends_stay_apart)
{
    enum { LONGEST = 80, ROUNDS = 3 };
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    for (int line = 0; line < ROUNDS * 2 * LONGEST; line++) {
        fputs("main;x", out);
        for (int i = 0; i <= line % LONGEST; i++)
            fputc(line / LONGEST % 2 ? 'x' : '\0', out);
        fputs(";leaf 1\n", out);
    }
    fclose(out);
    test_reading reading = test_try_read(NULL, text, len, "folded", NULL);
    assert_ok(reading.status);
    ck_assert_uint_eq(flame_tree_stat(reading.tree, FLAME_STAT_FRAMES), 2 + 2 * LONGEST);
    int64_t self[2 + 4 * LONGEST];
    assert_ok(flame_tree_column(reading.tree, FLAME_COLUMN_SELF, 0, 0, COUNT(self), self));
    for (size_t leaf = 3; leaf < COUNT(self); leaf += 2)
        ck_assert_int_eq(self[leaf], ROUNDS);
    flame_tree_free(reading.tree);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_and_writes_back, 0, COUNT(readable));
    tcase_add_test(tests, a_bad_line_is_skipped_with_its_number);
    tcase_add_test(tests, a_title_that_ends_in_a_number_is_no_stack);
    tcase_add_test(tests, repeated_warnings_are_summed_up);
    tcase_add_test(tests, nothing_readable_names_the_first_bad_line);
    tcase_add_test(tests, a_comma_in_a_count_is_not_guessed_at);
    tcase_add_test(tests, decimals_yield_to_size_but_size_is_an_error);
    tcase_add_loop_test(tests, kept_samples_are_rounded_as_sums_are, 0, 4);
    tcase_add_loop_test(tests, a_name_that_ends_like_a_bad_count_has_a_way_out, 0, 2);
    tcase_add_test(tests, options_settle_columns_and_unit);
    tcase_add_test(tests, time_order_keeps_the_gaps);
    tcase_add_test(tests, a_diff_can_be_normalised);
    tcase_add_test(tests, names_cannot_break_the_format);
    tcase_add_test(tests, a_stack_is_never_written_as_a_comment);
    tcase_add_test(tests, names_that_differ_only_at_their_ends_stay_apart);
    tcase_add_test(tests, long_lines_and_many_names_survive);
}
