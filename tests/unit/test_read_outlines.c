/* Formats that print an indented tree: pmcstat, sample, vtune and vsprof. */
#include "support/reading.h"

#define SECTION                                                                                    \
    "@ cycles [4 samples]\n\n100.0%  [4]  copy @ /boot/kernel/kernel\n 100.0%  [4]   read\n"

START_TEST(a_pmcstat_image_holds_until_the_next)
{
    flame_tree *tree = test_read(NULL, SECTION, NULL, NULL);
    assert_text(test_frame_named(tree, "read").module, "/boot/kernel/kernel");
    ck_assert_uint_eq(test_frame_named(tree, "read").kind, FLAME_KIND_KERNEL);
    flame_tree_free(tree);
}
END_TEST

START_TEST(pmcstat_events_are_not_added_together)
{
    const char *text = SECTION "@ misses [9 samples]\n100.0%  [9]  fetch\n" SECTION;
    assert_stacks_and_warning(text, "read;copy 8\n", ":5: the event \"misses\" is left out");
    assert_stacks(text, FLAME_OPTS("event-filter", "misses"), "fetch 9\n");
}
END_TEST

static const struct {
    const char *text, *folded, *warning;
} damaged[] = {
    {"@ cycles [9 samples]\n44.44%  [4]  copy\n", "copy 4\n",
     ":1: this section announces 9 samples but holds 4"},
    {"@ cycles [4 samples]\n100.0%  [4]  copy\n 100.0%  [6]  read\n", "read;copy 6\n",
     ":3: this line and its siblings count more than their parent"},
    {SECTION "  100.0%  [", "read;copy 4\n", ":5: expected a line such as"},
    {"Call graph:\n    5 Thread_1\n    + 3 main  (in kiln) + 1  [0x1]\n",
     "Thread_1 2\nThread_1;kiln`main 3\n", "cut short"},
    {"Function Stack,CPU Time:Self\nTotal,0\n main,1\n  \"mix<in", "main 1\n",
     ":4: expected a function with its CPU Time:Self"},
};

START_TEST(damage_is_reported_and_the_rest_is_kept)
{
    assert_stacks_and_warning(damaged[_i].text, damaged[_i].folded, damaged[_i].warning);
}
END_TEST

static const char *const vtune_exports[] = {
    "Function Stack\tCPU Time:Total\tCPU Time:Self\nTotal\t100\t0\n main\t100\t1.5s\n",
    "FUNCTION STACK,cpu time:self\nTotal,0\n main,1.5\n",
    "CPU Time:Self;Function Stack\n0;Total\n1,5; main\n;\n",
    "vtune: Using result path\n\"Function Stack\",\"CPU Time:Self\"\nTotal,0\n\" main\",\"1.5\"\n",
};

START_TEST(vtune_columns_are_found_by_their_headings)
{
    flame_tree *tree = test_read(NULL, vtune_exports[_i], NULL, NULL);
    assert_folded(tree, "main 1.5\n");
    assert_metric(tree, 0, "cpu", "seconds", 15);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_table_without_self_weights_is_refused)
{
    assert_refused("Function Stack,CPU Time:Total\nTotal,100\n", NULL, NULL, FLAME_ERR_FORMAT,
                   "\"CPU Time:Self\"");
}
END_TEST

START_TEST(an_instrumented_vsprof_run_is_weighed_by_time_not_calls)
{
    flame_tree *tree = test_read(NULL,
                                 "Level;Function Name;Number of Calls;Elapsed Exclusive Time\n"
                                 "0;Kiln.exe;0;0,00\n1;Main();7;1.234,50\n",
                                 NULL, NULL);
    assert_folded(tree, "Kiln.exe;Main 1234.5\n");
    assert_metric(tree, 0, "elapsed", "milliseconds", 12345);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_spreadsheet_may_give_levels_a_decimal_point)
{
    assert_stacks("Level,Function Name,Exclusive Samples\n0.0,Kiln.exe,0.0\n1.0,Main,50.0\n", NULL,
                  "Kiln.exe;Main 50\n");
}
END_TEST

START_TEST(modules_can_be_left_out_of_names)
{
    assert_stacks("Function Stack,CPU Time:Self,Module\nTotal,0,\n main,1,kiln.exe\n",
                  FLAME_OPTS("no-modules", "true"), "main 1\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_pmcstat_image_holds_until_the_next);
    tcase_add_test(tests, pmcstat_events_are_not_added_together);
    tcase_add_loop_test(tests, damage_is_reported_and_the_rest_is_kept, 0, COUNT(damaged));
    tcase_add_loop_test(tests, vtune_columns_are_found_by_their_headings, 0, COUNT(vtune_exports));
    tcase_add_test(tests, a_table_without_self_weights_is_refused);
    tcase_add_test(tests, an_instrumented_vsprof_run_is_weighed_by_time_not_calls);
    tcase_add_test(tests, a_spreadsheet_may_give_levels_a_decimal_point);
    tcase_add_test(tests, modules_can_be_left_out_of_names);
}
