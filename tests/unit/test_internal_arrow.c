/* The Arrow stream from C. Other libraries read it in tests/python/test_tables.py. */
#include "arrow/arrays.h"
#include "support/support.h"

#include <libflame/arrow.h>

#include <errno.h>

/* Sums the first column of 64-bit weights, and returns an errno. */
static int sum_stream(arrow_stream *stream, const char *metric, int64_t *sum)
{
    arrow_schema schema;
    int code = stream->get_schema(stream, &schema);
    if (code)
        return code;
    size_t column = 0;
    while (strcmp(schema.children[column]->name, metric) != 0)
        column++;
    ck_assert_str_eq(schema.children[column]->format, "l");
    schema.release(&schema);
    for (;;) {
        arrow_array batch;
        code = stream->get_next(stream, &batch);
        if (code || !batch.release)
            return code;
        arrow_array moved = *batch.children[column];
        batch.children[column]->release = NULL;
        batch.release(&batch);
        for (int64_t row = 0; row < moved.length; row++)
            *sum += ((const int64_t *)moved.buffers[1])[row];
        moved.release(&moved);
    }
}

START_TEST(the_stream_has_the_total_or_fails_without_a_leak)
{
    test_heap *heap = test_heap_new();
    flame_tree *tree = test_random_tree(test_heap_context(heap), 1, 20,
                                        RANDOM_RICH_FRAMES | RANDOM_ODD_NAMES | RANDOM_SAMPLES);
    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(tree, 0, &metric));
    int64_t sum = 0;
    for (size_t allowed = 0, is_done = false; !is_done; allowed++) {
        arrow_stream stream;
        sum = 0;
        test_heap_fail_after(heap, allowed);
        if (flame_tree_arrow_stream(tree, &stream, NULL) == FLAME_OK) {
            int code = sum_stream(&stream, metric.name, &sum);
            ck_assert(code == 0 || code == ENOMEM);
            stream.release(&stream);
        }
        is_done = !test_heap_stop_failing(heap);
    }
    ck_assert_int_eq(sum, flame_tree_total(tree, 0));
    flame_tree_free(tree);
    test_heap_free(heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_stream_has_the_total_or_fails_without_a_leak);
}
