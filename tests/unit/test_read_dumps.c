/* Dumps of threads: gdb and jstack. */
#include "support/reading.h"

static const struct {
    const char *text, *folded;
} backtraces[] = {
    {"#0  0x01 in std::function<void ()>::swap (this=0x1) at f.h:1\n",
     "std::function<void ()>::swap 1\n"},
    {"#0  say (text=0x1 \"a) (b=\") at f.c:1\n", "say 1\n"},
    {"#0  0x01 in Tray::load(int) const () from /lib/libtray.so\n", "Tray::load 1\n"},
    {"#0  0x01 in wrapped (\n    first=1, second=2)\n    at f.c:1\n", "wrapped 1\n"},
    {"(gdb) #0  on_alarm () at f.c:1\n        i = 3\n#1  <signal handler called>\n#2  0x02 in ?? "
     "()\n",
     "??;<signal handler called>;on_alarm 1\n"},
    {"#0  \033[33mwait\033[m (\033[36mn\033[m=1)\n#1  \033[34m0x02\033[m in main ()\n",
     "main;wait 1\n"},
    {"#0  0x01 poll\n#1  0x02 main\n#0  0x01 poll\n#1  0x02 main\n", "main;poll 2\n"},
};

START_TEST(gdb_frames_are_named_by_their_whole_function)
{
    assert_stacks(backtraces[_i].text, NULL, backtraces[_i].folded);
}
END_TEST

START_TEST(gdb_frames_keep_their_place)
{
    flame_tree *tree = test_read(
        NULL, "#0  0x01 in poll () from /lib/libc.so.6\n#1  0x02 in main (n=1) at src/kiln.c:42\n",
        NULL, NULL);
    assert_text(test_frame_named(tree, "poll").module, "/lib/libc.so.6");
    assert_text(test_frame_named(tree, "main").file, "src/kiln.c");
    ck_assert_uint_eq(test_frame_named(tree, "main").line, 42);
    flame_tree_free(tree);
}
END_TEST

START_TEST(partial_backtraces_are_reported)
{
    assert_stacks_and_warning("#0  a ()\n#0  b ()\n#1  0x02 in ma", "a 1\n",
                              ":3: the input is cut");
    assert_stacks_and_warning("#7  b ()\n#0  a ()\n", "a 1\n", ":1: expected a backtrace to start");
    assert_refused("No stack.\n", "gdb", NULL, FLAME_ERR_FORMAT, "expected a backtrace");
}
END_TEST

#define THREAD(name, state) "\"" name "\" #1 prio=5\n   java.lang.Thread.State: " state "\n"
#define BUSY THREAD("till-1", "RUNNABLE") "\tat Shop.total(java.base@17/Shop.java:2)\n\n"
#define WAITING THREAD("main", "BLOCKED (on object monitor)") "\tat Shop.restock(Shop.java:3)\n\n"
#define POLLING THREAD("io", "RUNNABLE") "\tat sun.nio.ch.EPoll.wait(Native Method)\n\n"

START_TEST(only_running_java_threads_count_unless_asked)
{
    assert_stacks_and_warning(BUSY WAITING POLLING, "till;Shop.total 1\n",
                              "left out: 2; `all-states` keeps them");
    assert_stacks(BUSY WAITING POLLING "\"VM Thread\" os_prio=0 runnable\n",
                  FLAME_OPTS("all-states", "true"),
                  "io;sun.nio.ch.EPoll.wait 1\nmain;Shop.restock 1\ntill;Shop.total 1\n");
    assert_refused(WAITING, NULL, NULL, FLAME_ERR_FORMAT, "`all-states`");
}
END_TEST

START_TEST(java_threads_and_frames_keep_their_details)
{
    flame_tree *tree = test_read(NULL, BUSY, NULL, FLAME_OPTS("tid", "true"));
    ck_assert_uint_eq(test_frame_named(tree, "till-1").kind, FLAME_KIND_THREAD);
    assert_text(test_frame_named(tree, "Shop.total").file, "Shop.java");
    ck_assert_uint_eq(test_frame_named(tree, "Shop.total").line, 2);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_deadlock_report_does_not_count_threads_again)
{
    assert_stacks(WAITING "Java stack information for the threads listed above:\n"
                          "\"main\":\n\tat Shop.restock(Shop.java:3)\n",
                  FLAME_OPTS("all-states", "true"), "main;Shop.restock 1\n");
}
END_TEST

START_TEST(a_java_thread_cut_short_is_reported)
{
    assert_stacks_and_warning(BUSY THREAD("b", "RUNNABLE") "\tat Shop.to", "till;Shop.total 1\n",
                              ":7: the input is cut short");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gdb_frames_are_named_by_their_whole_function, 0, COUNT(backtraces));
    tcase_add_test(tests, gdb_frames_keep_their_place);
    tcase_add_test(tests, partial_backtraces_are_reported);
    tcase_add_test(tests, only_running_java_threads_count_unless_asked);
    tcase_add_test(tests, java_threads_and_frames_keep_their_details);
    tcase_add_test(tests, a_deadlock_report_does_not_count_threads_again);
    tcase_add_test(tests, a_java_thread_cut_short_is_reported);
}
