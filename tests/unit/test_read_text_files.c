/* What holds for the text of every profiler. Each fixture's stacks are beside it, as folded text.
 */
#include "support/reading.h"

#include <stdio.h>

static const struct {
    const char *format, *name, *suffix;
} fixtures[] = {
    {"perf", "kiln", "txt"},
    {"dtrace", "locks", "txt"},
    {"dtrace", "kernel-and-user", "txt"},
    {"bcc", "offcputime", "txt"},
    {"bpftrace", "profile", "txt"},
    {"stap", "kernel", "txt"},
    {"pmcstat", "two-cpus", "txt"},
    {"sample", "kiln", "txt"},
    {"vtune", "top-down", "csv"},
    {"vsprof", "sampling", "csv"},
    {"gdb", "threads", "txt"},
    {"jstack", "jdk17", "txt"},
    {"go", "dump", "txt"},
    {"go", "heap", "txt"},
    {"go", "mutex", "txt"},
};

static char *load(int index, const char *suffix)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s.%s", fixtures[index].format, fixtures[index].name, suffix);
    return test_fixture(path, NULL);
}

static void assert_is_fixture(int index, test_reading reading)
{
    char *expected = load(index, "folded");
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    ck_assert_str_eq(flame_tree_format(reading.tree), fixtures[index].format);
    assert_folded(reading.tree, expected);
    flame_tree_free(reading.tree);
    free(expected);
}

typedef struct saving {
    const char *above, *line_end, *tab;
    bool without_final_line_ends;
} saving;

static char *saved_as(const char *text, saving how)
{
    char *saved = malloc(strlen(how.above) + strlen(text) * 8 + 1);
    ck_assert_ptr_nonnull(saved);
    char *end = stpcpy(saved, how.above);
    for (; *text; text++) {
        if (*text == '\n' || *text == '\t')
            end = stpcpy(end, *text == '\n' ? how.line_end : how.tab);
        else
            *end++ = *text;
    }
    while (how.without_final_line_ends && end > saved && end[-1] == '\n')
        end--;
    *end = '\0';
    return saved;
}

START_TEST(a_file_is_detected_and_read_however_it_was_saved)
{
    static const saving savings[] = {
        {"", "\n", "\t", false},
        {"", "\n", "\t", true},
        {"", "\r\n", "\t", false},
        {"", "\r", "\t", false},
        {"", "  \t\n", "\t", false},
        {"", "\n\n", "\t", false},
        {"", "\n", "        ", false},
        {"\xEF\xBB\xBF", "\n", "\t", false},
        {"me@box:~$ sudo ./profile.sh -p 4100\n", "\n", "\t", false},
        {"# ./profile.sh 30\n", "\n", "\t", false},
        {"Profile of build 12\n\n", "\n", "\t", false},
    };
    char *text = load(_i, fixtures[_i].suffix);
    for (size_t i = 0; i < COUNT(savings); i++) {
        char *saved = saved_as(text, savings[i]);
        assert_is_fixture(_i, test_try_read(NULL, saved, strlen(saved), NULL, NULL));
        free(saved);
    }
    free(text);
}
END_TEST

START_TEST(any_allocation_may_fail)
{
    char *text = load(_i, fixtures[_i].suffix);
    size_t allowed = 0;
    for (bool failed = true; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_context *ctx = test_heap_context(heap);
        test_heap_fail_after(heap, allowed);
        test_reading reading = test_try_read(ctx, text, strlen(text), NULL, NULL);
        failed = test_heap_stop_failing(heap);
        if (failed)
            ck_assert_int_eq(reading.status, FLAME_ERR_MEMORY);
        else
            assert_is_fixture(_i, reading);
        test_heap_free(heap);
    }
    ck_assert_uint_gt(allowed, 1);
    free(text);
}
END_TEST

START_TEST(a_file_cut_anywhere_is_read_or_refused)
{
    char *text = load(_i, fixtures[_i].suffix);
    size_t whole = strlen(text);
    for (size_t len = 1; len < whole; len += 1 + whole / 500) {
        char *cut = malloc(len); /* of the exact size, for the sanitizers */
        ck_assert_ptr_nonnull(cut);
        memcpy(cut, text, len);
        test_reading reading = test_try_read(NULL, cut, len, fixtures[_i].format, NULL);
        ck_assert(reading.status == FLAME_OK || reading.status == FLAME_ERR_FORMAT);
        flame_tree_free(reading.tree);
        free(cut);
    }
    free(text);
}
END_TEST

static const char *const folded_lookalikes[] = {
    "kernel`fork_exit;kernel`idle 5\nkernel`trap 7\n",
    "  kernel`fork_exit;kernel`idle 5\n  kernel`trap 7\n",
    "Sampling at 49 Hertz of all threads\ndd;read 4\n",
    "dd 4100\nab 12\n",
    "a;b 1234567890123456\n",
    "a;b                  12 34\n",
    "main 3\nffffffff8103d0ca 5\n",
    "abc;face 100\nbeef 2\n",
    "#0;main 3\n@[x];main 4\n\"quoted\";at f(x) 5\n",
    "pool 3 worker: 7;run 1\n",
};

START_TEST(folded_text_is_not_claimed)
{
    const char *text = folded_lookalikes[_i];
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    assert_ok(reading.status);
    ck_assert_str_eq(flame_tree_format(reading.tree), "folded");
    flame_tree_free(reading.tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_file_is_detected_and_read_however_it_was_saved, 0,
                        COUNT(fixtures));
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, COUNT(fixtures));
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_read_or_refused, 0, COUNT(fixtures));
    tcase_add_loop_test(tests, folded_text_is_not_claimed, 0, COUNT(folded_lookalikes));
}
