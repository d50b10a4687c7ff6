/* The text of perf script. */
#include "support/reading.h"

#include <stdio.h>

#define GLAZE "\t          401137 glaze+0x3 (/opt/kiln)\n"
#define FIRE "\t          401200 fire+0x9 (/opt/kiln)\n"
#define MAIN "\t          40126e main+0x2a (/opt/kiln)\n"
#define HEADER "kiln  4100   812.001000:        100 cycles:u: \n"
#define SAMPLE HEADER GLAZE MAIN "\n"

typedef struct example {
    const char *text, *folded;
} example;

/* Spaced as perf spaces them. */
static const example headers[] = {
    {"kiln  4100/4101  [003] U      812.001000:        100 cycles:u: ", "kiln;main;glaze 200\n"},
    {"pool 3 io  4101   812.001000: cpu-clock: ", "pool_3_io;main;glaze 2\n"},
    {"dd  4101 2031-03-04 10:15:02.000100   812.001000: cycles: ", "dd;main;glaze 2\n"},
    {"[RX 2]    -1 [000]   812.001000000:          5 ", "[RX_2];main;glaze 10\n"},
    {"tmux: server  4101 cycles: ", "tmux:_server;main;glaze 2\n"},
    {"pool 3  4101 cycles: ", "pool_3;main;glaze 2\n"},
    {"pool 3  4101        100 cycles: ", "pool_3;main;glaze 200\n"},
    {"ab  4101    1001001 ", "ab;main;glaze 2002002\n"},
    {"ab  4101 ", "ab;main;glaze 2\n"},
    {"kiln        100 ", "kiln;main;glaze 200\n"},
    {"kiln ", "kiln;main;glaze 2\n"},
    {"41007   812.001000:        100 cycles: ", "main;glaze 200\n"},
    {"41007 ", "main;glaze 2\n"},
    {"       100 ", "main;glaze 200\n"},
    {"cpu-clock: ", "main;glaze 2\n"},
    {"  812.001000: ", "main;glaze 2\n"},
    {"", "main;glaze 2\n"},
    {"kiln  4100   812.001000:          3 page-faults:     7f0000001000 [unknown] (//anon)",
     "kiln;main;glaze 6\n"},
    {"kiln  4100 [001]   812.001000: sched:sched_switch: prev_pid=4100 ==> next_pid=0",
     "kiln;main;glaze 2\n"},
};

START_TEST(headers_may_have_any_fields)
{
    char text[1024];
    const char *header = headers[_i].text;
    snprintf(text, sizeof text, "%s\n" GLAZE MAIN "\n%s\n" GLAZE MAIN "\n", header, header);
    assert_stacks(text, NULL, headers[_i].folded);
}
END_TEST

static const example without_call_chains[] = {
    {"              dd  4100   812.001000:        100 cycles:      55d0c1a01100 read+0x3 (/bin/dd)",
     "dd;read 200\n"},
    {"              dd  4100   812.001000:            401137 read", "dd;read 2\n"},
    {"              dd  4100            401137 read (/bin/dd) insn: 66 0f", "dd;read 2\n"},
    {"            kiln  ffffffff816ef40a schedule ([kernel.kallsyms])", "kiln;schedule 2\n"},
    {"       100      55fbf4db7225 read", "read 200\n"},
    {"cpu-clock:      55fbf4db7225 read", "read 2\n"},
    {"     55fbf4db7225 read", "read 2\n"},
    {"            kiln  4100   812.001000: cpu-clock: ", "kiln 2\n"},
    {"            kiln  4100   812.001000: sched:sched_wakeup: pid=1  ffffffff816ef40a wake",
     "kiln;wake 2\n"},
};

START_TEST(a_sample_may_be_one_line)
{
    char text[1024];
    const char *line = without_call_chains[_i].text;
    snprintf(text, sizeof text, "%s\n%s\n", line, line);
    assert_stacks(text, NULL, without_call_chains[_i].folded);
}
END_TEST

START_TEST(without_thread_ids_a_number_belongs_to_the_comm)
{
    static const char *const rests[] = {"", "cycles: ", "  812.001000: "};
    for (size_t i = 0; i < COUNT(rests); i++) {
        char text[256];
        snprintf(text, sizeof text, "kiln %s\n" FIRE "\npool 3 %s\n" GLAZE, rests[i], rests[i]);
        assert_stacks(text, NULL, "kiln;fire 1\npool_3;glaze 1\n");
    }
}
END_TEST

/* Headers are not parsed again where only their digits differ, so each digit must still count. */
START_TEST(similar_headers_are_told_apart)
{
    const char *text = "io1  4100/4101 [000]   812.001000:        100 ev1: \n" GLAZE "\n"
                       "io1  4100/4102 [001]   812.002000:        230 ev1: \n" GLAZE "\n"
                       "io2  4100/4102 [001]   812.003000:          4 ev1: \n" GLAZE "\n"
                       "io1  4200/4102 [001]   812.004000:        500 ev1: \n" GLAZE "\n"
                       "io1  4200/4102 [001]   812.005000:        700 ev2: \n" GLAZE "\n"
                       "io1  4200/4102 [001]   812.006000:       1000 ev1: \n" GLAZE "\n";
    assert_stacks(text, FLAME_OPTS("event-filter", "ev1"), "io1;glaze 1830\nio2;glaze 4\n");
    assert_stacks(text, FLAME_OPTS("event-filter", "ev2"), "io1;glaze 700\n");
    assert_stacks(text, FLAME_OPTS("event-filter", "ev1", "tid", "true"),
                  "io1-4100/4101;glaze 100\nio1-4100/4102;glaze 230\n"
                  "io1-4200/4102;glaze 1500\nio2-4100/4102;glaze 4\n");
}
END_TEST

START_TEST(frames_may_have_any_fields)
{
    assert_stacks("\n\t          401137\n\t          40126e\n\n", NULL, "0x40126e;0x401137 1\n");
    assert_stacks(HEADER "\t4011\n\t4012 (/lib/libc.so)\n\t4013 glaze\n"
                         "\t4014 [unknown] (/opt/a (x86)/b.so)\n\t4015 [unknown] ([unknown])\n"
                         "\t4016 main+0x1 (/opt/kiln (deleted))\n",
                  NULL, "kiln;main;[unknown];[b.so];glaze;[libc.so];0x4011 100\n");
    assert_stacks("ab 7 cycles:\n4011 glaze (/opt/kiln)\n4012 main (/opt/kiln)\n", NULL,
                  "ab;main;glaze 1\n");
}
END_TEST

static const struct {
    const char *event, *name, *unit;
} events[] = {
    {"cpu-clock:uhH", "cpu-clock", "nanoseconds"},
    {"task-clock", "task-clock", "nanoseconds"},
    {"cycles:ppp", "cycles", "cycles"},
    {"cpu_core/cycles/P", "cycles", "cycles"},
    {"page-faults", "page-faults", "page-faults"},
    {"sched:sched_switch", "sched:sched_switch", "events"},
};

START_TEST(periods_have_their_true_unit_and_samples_are_kept)
{
    char text[1024];
    snprintf(text, sizeof text, "a 7 1.0: 100 %s:\n" GLAZE "\na 7 2.0: 50 %s:\n" FIRE,
             events[_i].event, events[_i].event);
    flame_tree *tree = test_read(NULL, text, NULL, NULL);
    assert_metric(tree, 0, events[_i].name, events[_i].unit, 150);
    assert_metric(tree, 1, "samples", "count", 2);
    flame_tree_free(tree);
}
END_TEST

START_TEST(without_periods_there_are_only_samples)
{
    flame_tree *tree = test_read(NULL, "a 7 1.0: cpu-clock:\n" GLAZE, NULL, NULL);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_METRICS), 1);
    assert_metric(tree, 0, "samples", "count", 1);
    flame_tree_free(tree);
}
END_TEST

START_TEST(one_event_is_read_and_the_others_are_reported)
{
    const char *text = SAMPLE "kiln 4100 812.002000: 7 cache-misses:u:\n" FIRE MAIN "\n" SAMPLE;
    assert_stacks_and_warning(text, "kiln;main;glaze 200\n", ":5: the event \"cache-misses:u\"");
    assert_stacks(text, FLAME_OPTS("event-filter", "cache-misses:u"), "kiln;main;fire 7\n");
    assert_refused(text, NULL, FLAME_OPTS("event-filter", "cycles"), FLAME_ERR_MISMATCH,
                   "the first has \"cycles:u\"");
}
END_TEST

static const char mixed[] = "my app 40/41 1.0: cycles:\n"
                            "\tffffffff81000010 schedule+0x1 ([kernel.kallsyms])\n"
                            "\t7f01 jitted+0x1 (/tmp/perf-40.map)\n"
                            "\t7f02 clamp+0x1 (inlined)\n"
                            "\t7f03 [unknown] (/lib/libc.so)\n";

static const example with_option[] = {
    {"pid", "my_app-40;[libc.so];clamp;jitted;schedule 1\n"},
    {"tid", "my_app-40/41;[libc.so];clamp;jitted;schedule 1\n"},
    {"kernel", "my_app;[libc.so];clamp;jitted;schedule_[k] 1\n"},
    {"jit", "my_app;[libc.so];clamp;jitted_[j];schedule 1\n"},
    {"all", "my_app;[libc.so];clamp;jitted_[j];schedule_[k] 1\n"},
    {"addrs", "my_app;[libc.so <7f03>];clamp;jitted;schedule 1\n"},
};

START_TEST(options_change_names)
{
    assert_stacks(mixed, FLAME_OPTS(with_option[_i].text, "true"), with_option[_i].folded);
}
END_TEST

START_TEST(frames_keep_module_and_kind)
{
    flame_tree *tree = test_read(NULL, mixed, NULL, FLAME_OPTS("keep-addresses", "true"));
    ck_assert_uint_eq(test_frame_named(tree, "my_app").kind, FLAME_KIND_PROCESS);
    ck_assert_uint_eq(test_frame_named(tree, "schedule").kind, FLAME_KIND_KERNEL);
    ck_assert_uint_eq(test_frame_named(tree, "schedule").address, 0xffffffff81000010);
    ck_assert_uint_eq(test_frame_named(tree, "jitted").kind, FLAME_KIND_JIT);
    ck_assert_uint_eq(test_frame_named(tree, "clamp").flags, FLAME_FRAME_INLINED);
    assert_text(test_frame_named(tree, "[libc.so]").module, "/lib/libc.so");
    flame_tree_free(tree);
}
END_TEST

START_TEST(skip_after_roots_stacks_at_a_function)
{
    assert_stacks(HEADER GLAZE FIRE MAIN "\n" SAMPLE, FLAME_OPTS("skip-after", "fire"),
                  "fire;glaze 100\nkiln;main;glaze 100\n");
}
END_TEST

START_TEST(source_lines_are_used_on_request)
{
#define WITH_SOURCES HEADER GLAZE "  glaze.c:41\n" MAIN "  kiln[126e]\n\n"
    assert_stacks(WITH_SOURCES WITH_SOURCES, NULL, "kiln;main;glaze 200\n");
    assert_stacks(WITH_SOURCES WITH_SOURCES, FLAME_OPTS("srcline", "true"),
                  "kiln;main:kiln;glaze:glaze.c:41 200\n");
}
END_TEST

START_TEST(time_order_keeps_samples_in_sequence)
{
    assert_stacks(SAMPLE SAMPLE HEADER FIRE MAIN "\n" SAMPLE, FLAME_OPTS("order", "time"),
                  "kiln;main;glaze 200\nkiln;main;fire 100\nkiln;main;glaze 100\n");
}
END_TEST

START_TEST(one_line_may_mean_different_frames_under_a_jvm)
{
#define CLASS "\t7f01 Lshop/Cart;::add (/tmp/perf-1.map)\n"
    assert_stacks("java 1 1.0: cycles:\n" GLAZE CLASS "\nruby 2 2.0: cycles:\n" GLAZE CLASS, NULL,
                  "java;shop/Cart:::add;glaze 1\nruby;Lshop/Cart:::add;glaze 1\n");
}
END_TEST

START_TEST(more_distinct_lines_than_the_cache_holds_are_read_exactly)
{
    enum { CALLERS = 70000, ROUNDS = 2, SAMPLE_BYTES = 80 };
    char *text = malloc(CALLERS * ROUNDS * SAMPLE_BYTES);
    ck_assert_ptr_nonnull(text);
    char *end = text;
    for (unsigned i = 0; i < CALLERS * ROUNDS; i++)
        end += sprintf(end, "a 1 1.0: cycles:\n\t1 leaf\n\t%x f%u\n\n", i / ROUNDS, i / ROUNDS % 2);
    assert_stacks(text, NULL, "a;f0;leaf 70000\na;f1;leaf 70000\n");
    free(text);
}
END_TEST

START_TEST(every_byte_of_a_cached_line_counts)
{
    enum { LONGEST = 110 };
    for (size_t len = 1; len <= LONGEST; len++) {
        char name[LONGEST + 1] = "", text[1024], folded[512];
        memset(name, 'x', len);
        for (size_t at = 0; at < len; at++) {
            char other[sizeof name];
            memcpy(other, name, sizeof name);
            other[at] = 'y';
            /* Empty lines keep the samples from being looked up in one batch. */
            char *end = stpcpy(text, HEADER GLAZE);
            end += sprintf(end, "\t1 %s\n" MAIN, name);
            memset(end, '\n', 250);
            sprintf(end + 250, HEADER GLAZE "\t1 %s\n" MAIN, other);
            sprintf(folded, "kiln;main;%s;glaze 100\nkiln;main;%s;glaze 100\n", name, other);
            assert_stacks(text, FLAME_OPTS("threads", "1"), folded);
        }
    }
}
END_TEST

/* Deep stacks that differ in one byte of one line, which the cache's hash does not look at. */
START_TEST(similar_deep_stacks_are_told_apart)
{
    enum { SAMPLES = 2000, DEPTH = 30, LINE_BYTES = 80 };
    char *text = malloc(SAMPLES * (DEPTH + 2) * LINE_BYTES);
    char *folded = malloc(SAMPLES * (DEPTH + 2) * LINE_BYTES);
    ck_assert(text && folded);
    char *text_end = text, *folded_end = folded;
    uint64_t seed = 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint32_t odd_level = test_random(&seed, DEPTH);
        text_end = stpcpy(text_end, "\na 1 1.0: cycles:\n");
        folded_end = stpcpy(folded_end, "a");
        for (uint32_t level = 0; level < DEPTH; level++) {
            text_end += sprintf(text_end, "\t%16x f%c+0x1 (/opt/kiln/bin/kiln-with-a-long-name)\n",
                                level, level == odd_level ? 'x' : 'y');
            folded_end = stpcpy(folded_end, DEPTH - 1 - level == odd_level ? ";fx" : ";fy");
        }
        folded_end = stpcpy(folded_end, " 1\n");
    }
    flame_tree *expected = test_tree(NULL, folded);
    char *merged = test_emit(expected, "folded", NULL, NULL);
    assert_stacks(text, NULL, merged);

    stpcpy(text_end, "oh dear\n");
    assert_stacks_and_warning(text, merged, ":64001: expected");
    flame_buffer_free(merged);
    flame_tree_free(expected);
    free(folded);
    free(text);
}
END_TEST

static const struct {
    const char *text, *folded, *warning;
} damaged[] = {
    {"kiln 4100 812.0: PERF_RECORD_LOST lost 37\n" SAMPLE, "kiln;main;glaze 100\n",
     ":1: perf lost events here (PERF_RECORD_LOST lost 37)"},
    {HEADER GLAZE "oh dear\n" MAIN, "kiln;main;glaze 100\n", ":3: expected a sample or a frame"},
    {SAMPLE "kiln 4100 81\n" FIRE MAIN, "kiln;main;glaze 100\n", ":6: frames with no sample"},
    {FIRE MAIN "\n" SAMPLE, "kiln;main;glaze 100\n", ":1: frames with no sample"},
    {SAMPLE HEADER FIRE "\t  40126e ma", "kiln;main;glaze 100\n", ":7: the input is cut short"},
    {HEADER GLAZE "\n" MAIN, "kiln;main;glaze 100\n", ":4: frames after an empty line"},
};

START_TEST(damage_is_reported_and_the_rest_is_kept)
{
    assert_stacks_and_warning(damaged[_i].text, damaged[_i].folded, damaged[_i].warning);
}
END_TEST

START_TEST(comments_and_other_records_are_no_samples)
{
    assert_stacks("# ========\n# nrcpus online : 8\n#\n"
                  "kiln 4100 812.0: PERF_RECORD_COMM exec: kiln:4100/4100\n" SAMPLE
                  "PERF_RECORD_FINISHED_ROUND\n",
                  NULL, "kiln;main;glaze 100\n");
}
END_TEST

START_TEST(what_cannot_be_held_is_refused)
{
    assert_refused("a 7 1.0: 99999999999999999999 cycles:\n" GLAZE, NULL, NULL, FLAME_ERR_OVERFLOW,
                   ":1: 99999999999999999999 does not fit");
    assert_refused(HEADER GLAZE MAIN MAIN MAIN MAIN, NULL, FLAME_OPTS("max-depth", "3"),
                   FLAME_ERR_LIMIT, "`max-depth`");
    assert_refused("no profile\n", "perf", NULL, FLAME_ERR_FORMAT, ":1: ");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, headers_may_have_any_fields, 0, COUNT(headers));
    tcase_add_loop_test(tests, a_sample_may_be_one_line, 0, COUNT(without_call_chains));
    tcase_add_test(tests, without_thread_ids_a_number_belongs_to_the_comm);
    tcase_add_test(tests, similar_headers_are_told_apart);
    tcase_add_test(tests, frames_may_have_any_fields);
    tcase_add_loop_test(tests, periods_have_their_true_unit_and_samples_are_kept, 0, COUNT(events));
    tcase_add_test(tests, without_periods_there_are_only_samples);
    tcase_add_test(tests, one_event_is_read_and_the_others_are_reported);
    tcase_add_loop_test(tests, options_change_names, 0, COUNT(with_option));
    tcase_add_test(tests, frames_keep_module_and_kind);
    tcase_add_test(tests, skip_after_roots_stacks_at_a_function);
    tcase_add_test(tests, source_lines_are_used_on_request);
    tcase_add_test(tests, time_order_keeps_samples_in_sequence);
    tcase_add_test(tests, one_line_may_mean_different_frames_under_a_jvm);
    tcase_add_test(tests, more_distinct_lines_than_the_cache_holds_are_read_exactly);
    tcase_add_test(tests, every_byte_of_a_cached_line_counts);
    tcase_add_test(tests, similar_deep_stacks_are_told_apart);
    tcase_add_loop_test(tests, damage_is_reported_and_the_rest_is_kept, 0, COUNT(damaged));
    tcase_add_test(tests, comments_and_other_records_are_no_samples);
    tcase_add_test(tests, what_cannot_be_held_is_refused);
}
