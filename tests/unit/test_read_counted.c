/* Formats that print frames and then a count: dtrace, bcc, bpftrace and stap. */
#include "support/reading.h"

#include <stdio.h>

#define READ "              libc`read+0xa\n"
#define MAIN "              kiln`main+0x2a\n"
#define STACK READ MAIN
#define FIVE "                5\n"

static const struct {
    const char *text, *folded;
} examples[] = {
    /* DTrace, with further keys ahead of the stack and behind it. */
    {"\n  kiln    \n" STACK FIVE "  worker 3    \n" MAIN FIVE,
     "kiln;kiln`main;libc`read 5\nworker 3;kiln`main 5\n"},
    {"\n     4100\n" STACK FIVE "     4101\n" MAIN FIVE,
     "4100;kiln`main;libc`read 5\n4101;kiln`main 5\n"},
    {"\n  kiln          4100\n" STACK FIVE, "kiln;4100;kiln`main;libc`read 5\n"},
    {"\n" STACK "  kiln          4100            5\n", "kiln;4100;kiln`main;libc`read 5\n"},
    {"\n     4100\n" STACK "  kiln            5\n     4101\n" MAIN "  kiln            7\n",
     "4100;kiln;kiln`main;libc`read 5\n4101;kiln;kiln`main 7\n"},
    {"\n" STACK "pool 3\n" FIVE, "pool 3;kiln`main;libc`read 5\n"},
    {"\n" STACK "vm map 5\n\n" MAIN "vm map 7\n",
     "vm map;kiln`main 7\nvm map;kiln`main;libc`read 5\n"},
    {"\n" STACK FIVE "  idle    \n" FIVE, "idle 5\nkiln`main;libc`read 5\n"},
    {"\n" FIVE "\n" STACK FIVE, " 5\nkiln`main;libc`read 5\n"},
    {"\n              f at app.js line 12\n              Lshop/Cart;.add(I)V\n" MAIN FIVE,
     "kiln`main;shop/Cart:.add;f at app.js line 12 5\n"},
    /* bcc */
    {"Tracing 1 functions for \"read\"\n  read\n    --\n  Tray::load(int)\n    my app [7]\n    2\n",
     "my app;Tray::load;-;read 2\n"},
    {"    ffffffff81189249 read+0x1f [kernel]\n    b'main'\n    -                cp (9)\n        "
     "1\n",
     "cp;main;read 1\n"},
    {"    waker:           sh 12\n    exit\n    wake\n    --               --\n    schedule\n"
     "    wait\n    target:          make 11\n        70\n",
     "make;wait;schedule;--;wake;exit;sh 70\n"},
    {"    target:          bash\n    wake\n    exit\n    waker:           ls\n        20\n",
     "ls;exit;wake;bash 20\n"},
    /* bpftrace */
    {"@reads[1813, find, \nread+5\nmain+1\n]: 3\n", "1813;find;main;read 3\n"},
    {"@[\n\t7f01 Tray::load(int)+5 (/opt/kiln)\n\t0x7f02\n\tmain+1@kiln.c:9\n]: 3\n",
     "main;0x7f02;Tray::load 3\n"},
    {"@[]: 2\n@[\n    main+1\n]: 3\n", " 2\nmain 3\n"},
    /* SystemTap */
    {" 0x4011 : glaze+0x1/0x20 [/opt/kiln]\n 0x4012\n\t4\n", "0x4012;glaze 4\n"},
};

START_TEST(records_become_stacks)
{
    assert_stacks(examples[_i].text, NULL, examples[_i].folded);
}
END_TEST

static const struct {
    const char *text, *folded, *warning;
} damaged[] = {
    {"\n" MAIN FIVE "\n" READ, "kiln`main 5\n", "the last stack has no count"},
    {"dtrace: 12 aggregation drops on CPU 0\n\n" MAIN FIVE, "kiln`main 5\n",
     "12 aggregation drops"},
    {"@[\n  a+1\n]: 3\n@[\n  b+1\n@[\n  c+1\n]: 4\n", "a 3\nc 4\n", ":6: the stack above has no"},
    {"@[\n  a+1\n]: 3\n@start[41]: 81200100\n", "a 3\n", ":4: expected kstack or ustack"},
    {"@[\n  a+1\n]: 3\n@[\n  b+1\n]:\n[1, 2)  4 |@@|\n", "a 3\n", ":6: expected a number"},
    {" 0x40 : a+0x1/0x2 [kernel]\nWARNING: skipped\n\t4\n", "a 4\n", ":2: expected a frame"},
};

START_TEST(damage_is_reported_and_the_rest_is_kept)
{
    assert_stacks_and_warning(damaged[_i].text, damaged[_i].folded, damaged[_i].warning);
}
END_TEST

START_TEST(what_is_no_weight_is_refused)
{
    assert_refused("\n" STACK "            1,234\n", NULL, NULL, FLAME_ERR_FORMAT, "no comma");
    assert_refused("\n" STACK "   99999999999999999999\n", NULL, NULL, FLAME_ERR_OVERFLOW, ":4: ");
    assert_refused("\n" STACK "\n   value  ----- Distribution ----- count\n   1 |@@@   5\n", NULL,
                   NULL, FLAME_ERR_FORMAT, "histogram");
}
END_TEST

START_TEST(offsets_and_modules_are_a_choice)
{
    assert_stacks("\n" STACK FIVE, FLAME_OPTS("no-modules", "true"), "main;read 5\n");
    assert_stacks("\n" STACK FIVE "\n" MAIN FIVE, FLAME_OPTS("includeoffset", "true"),
                  "kiln`main 5\nkiln`main+0x2a;libc`read 5\n");
    assert_stacks("@[\n  read+5\n  main+42\n]: 3\n", FLAME_OPTS("includeoffset", "true"),
                  "main+42;read 3\n");
}
END_TEST

static const struct {
    const char *banner, *name, *unit;
} banners[] = {
    {"Tracing off-CPU time (us) of all threads", "time", "microseconds"},
    {"Tracing blocked time (us) by kernel stack", "time", "microseconds"},
    {"Sampling at 49 Hertz of all threads", "samples", "count"},
    {"Tracing 1 functions for \"read\"", "events", "count"},
    {"", "samples", "count"},
};

START_TEST(a_bcc_banner_gives_the_unit)
{
    char text[256];
    snprintf(text, sizeof text, "%s\n    read\n    -    cp (9)\n        4\n", banners[_i].banner);
    flame_tree *tree = test_read(NULL, text, NULL, NULL);
    assert_metric(tree, 0, banners[_i].name, banners[_i].unit, 4);
    flame_tree_free(tree);
}
END_TEST

START_TEST(bcc_tools_with_unlike_units_are_not_added)
{
    assert_refused("Sampling at 49 Hertz\n    a\n    -    cp (9)\n        4\n"
                   "Tracing off-CPU time (us)\n    a\n    -    cp (9)\n        4\n",
                   NULL, NULL, FLAME_ERR_MISMATCH, ":5: this tool measures time");
}
END_TEST

START_TEST(the_frames_of_a_waker_are_flagged)
{
    flame_tree *tree = test_read(NULL,
                                 "    waker:  sh\n    wake\n    both\n    --   --\n    schedule\n"
                                 "    both\n    target:  make\n        70\n",
                                 NULL, NULL);
    ck_assert_uint_eq(test_frame_named(tree, "wake").flags, FLAME_FRAME_WAKER);
    ck_assert_uint_eq(test_frame_named(tree, "schedule").flags, 0);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_FRAMES), 7); /* "both" twice */
    assert_metric(tree, 0, "time", "microseconds", 70);
    flame_tree_free(tree);
}
END_TEST

START_TEST(each_bpftrace_map_is_a_metric)
{
    const char *text = "@bytes[\n  read+1\n]: 4096\n@calls[\n  read+1\n]: 2\n";
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    assert_ok(reading.status);
    assert_metric(reading.tree, 0, "bytes", "count", 4096);
    assert_metric(reading.tree, 1, "calls", "count", 2);
    assert_contains(reading.warnings, "`metric=calls`");
    flame_tree_free(reading.tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, records_become_stacks, 0, COUNT(examples));
    tcase_add_loop_test(tests, damage_is_reported_and_the_rest_is_kept, 0, COUNT(damaged));
    tcase_add_test(tests, what_is_no_weight_is_refused);
    tcase_add_test(tests, offsets_and_modules_are_a_choice);
    tcase_add_loop_test(tests, a_bcc_banner_gives_the_unit, 0, COUNT(banners));
    tcase_add_test(tests, bcc_tools_with_unlike_units_are_not_added);
    tcase_add_test(tests, the_frames_of_a_waker_are_flagged);
    tcase_add_test(tests, each_bpftrace_map_is_a_metric);
}
