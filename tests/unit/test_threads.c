/* Trees, warnings and errors are the same for any number of threads. */
#include "support/support.h"

#include <stdio.h>

static const char *const thread_counts[] = {"2", "3", "8"};

typedef enum { PERF, DTRACE, PERF_WITH_LONG_STACKS, KINDS } text_kind;

/* About 3 MB, with a bad line in every `bad_every` records, or none for 0. */
static char *make_text(text_kind kind, unsigned bad_every, size_t *len)
{
    char *text;
    FILE *out = open_memstream(&text, len);
    uint64_t seed = kind;
    for (unsigned record = 1; ftell(out) < 3 << 20; record++) {
        if (kind != DTRACE)
            fprintf(out, "app%u 41 [001] 7.%06u: %u cycles:u:\n", record % 3, record, 100 + record);
        unsigned depth =
            kind == PERF_WITH_LONG_STACKS && record % 900 == 0 ? 9000 : 1 + test_random(&seed, 9);
        while (depth--) {
            unsigned function = test_random(&seed, 4 + record / 1000);
            fprintf(out,
                    kind == DTRACE ? "              app`f%u+0x%x\n"
                                   : "\t    4011a0 f%u+0x%x (/bin/app)\n",
                    function, depth);
        }
        if (kind == DTRACE)
            fprintf(out, "%17u\n", record);
        fprintf(out, "\n");
        if (bad_every && record % bad_every == 0)
            fprintf(out, kind == DTRACE || record % 2
                             ? "stray text here\n\n"
                             : "app 41 [001] 7.5: PERF_RECORD_LOST lost 3\n");
    }
    fclose(out);
    return text;
}

static void assert_same_reading(test_reading actual, const test_reading *expected)
{
    ck_assert_int_eq(actual.status, expected->status);
    ck_assert_str_eq(actual.err.message, expected->err.message);
    ck_assert_str_eq(actual.warnings, expected->warnings);
    if (actual.status != FLAME_OK)
        return;
    char *ours = test_emit(actual.tree, "json", NULL, NULL);
    char *theirs = test_emit(expected->tree, "json", NULL, NULL);
    ck_assert(strcmp(ours, theirs) == 0);
    flame_buffer_free(theirs);
    flame_buffer_free(ours);
    flame_tree_free(actual.tree);
}

static const struct {
    unsigned bad_every;
    const char *strict;
    size_t cut;
} mishaps[] = {{0, "yes", 0}, {7, "no", 0}, {331, "no", 25}, {2501, "no", 0}, {2501, "yes", 0}};

START_TEST(one_input_reads_alike)
{
    size_t len;
    size_t mishap = (size_t)_i / KINDS;
    char *text = make_text((text_kind)(_i % KINDS), mishaps[mishap].bad_every, &len);
    len -= mishaps[mishap].cut;
    const char *opts[] = {"strict", mishaps[mishap].strict, "threads", "1", NULL};
    test_reading alone = test_try_read(NULL, text, len, NULL, opts);
    ck_assert_int_eq(alone.status != FLAME_OK || alone.warning_count,
                     mishaps[mishap].bad_every != 0);
    for (size_t i = 0; i < COUNT(thread_counts); i++) {
        opts[3] = thread_counts[i];
        assert_same_reading(test_try_read(NULL, text, len, NULL, opts), &alone);
    }
    flame_tree_free(alone.tree);
    free(text);
}
END_TEST

static test_reading read_files(char *const *texts, size_t count, const char *threads)
{
    test_reading reading = {0};
    flame_source sources[64];
    for (size_t i = 0; i < count; i++)
        sources[i] = (flame_source){.size = sizeof *sources,
                                    .name = texts[i] + strlen(texts[i]) + 1,
                                    .data = texts[i],
                                    .len = strlen(texts[i]),
                                    .warn = test_keep_warning,
                                    .user = &reading};
    reading.status = flame_read_many(NULL, sources, count, NULL, FLAME_OPTS("threads", threads),
                                     &reading.tree, &reading.err);
    return reading;
}

START_TEST(many_inputs_read_alike)
{
    char *texts[40];
    for (int i = 0; i < (int)COUNT(texts); i++) {
        const char *extra = i % 9 == 4 ? "bad\n" : _i == 1 && i % 9 == 8 ? "a;b 1,000\n" : "";
        ck_assert_int_gt(asprintf(&texts[i], "main;f%d;g%d %d.%d\n%s%cfile%d", i % 7, i % 5, i,
                                  i % 3, extra, 0, i),
                         0);
    }
    if (_i == 2)
        memcpy(texts[17], "main 1 2\0diff", sizeof "main 1 2\0diff");
    test_reading alone = read_files(texts, COUNT(texts), "1");
    ck_assert_int_eq(alone.status != FLAME_OK, _i != 0);
    ck_assert_uint_gt(alone.warning_count, 0);
    for (size_t i = 0; i < COUNT(thread_counts); i++)
        assert_same_reading(read_files(texts, COUNT(texts), thread_counts[i]), &alone);
    flame_tree_free(alone.tree);
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
}
END_TEST

START_TEST(threads_survive_running_out_of_memory)
{
    size_t len;
    char *text = make_text(PERF, 2501, &len);
    bool failed = true;
    for (size_t allowed = 0; failed; allowed += 7) {
        test_heap *heap = test_heap_new();
        test_heap_fail_after(heap, allowed);
        test_reading reading =
            test_try_read(test_heap_context(heap), text, len / 2, NULL, FLAME_OPTS("threads", "3"));
        failed = test_heap_stop_failing(heap);
        ck_assert(reading.status == FLAME_OK || (failed && reading.status == FLAME_ERR_MEMORY));
        flame_tree_free(reading.tree);
        test_heap_free(heap);
    }
    free(text);
}
END_TEST

/* The second event comes first in the later parts, and must be left out of them all the same. */
START_TEST(parts_go_by_the_first_event_of_the_whole)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    for (unsigned record = 0; record < 60000; record++)
        fprintf(out, "app 41 7.%06u: 5 cycles:%c:\n\t    4011a0 f%u (/bin/app)\n\n", record,
                record % 997 ? 'k' : 'u', record % 5);
    fclose(out);
    test_reading alone = test_try_read(NULL, text, len, NULL, NULL);
    ck_assert_int_eq(flame_tree_total(alone.tree, 0), 5 * 61);
    assert_same_reading(test_try_read(NULL, text, len, NULL, FLAME_OPTS("threads", "4")), &alone);
    flame_tree_free(alone.tree);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, parts_go_by_the_first_event_of_the_whole);
    tcase_add_loop_test(tests, one_input_reads_alike, 0, KINDS * COUNT(mishaps));
    tcase_add_loop_test(tests, many_inputs_read_alike, 0, 3);
    tcase_add_test(tests, threads_survive_running_out_of_memory);
}
