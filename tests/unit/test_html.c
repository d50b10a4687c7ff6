/* The HTML page as a stored format. tests/browser has the viewer itself. */
#include "support/support.h"

#define PAYLOAD_TAG " id=\"flame-payload\">"
#define FOLDED "main 1\nmain;parse 3\nmain;render;draw 2\n"

static char *page_of(const char *folded, flame_opts opts)
{
    flame_tree *tree = test_tree(NULL, folded);
    char *page = test_emit(tree, "html", opts, NULL);
    flame_tree_free(tree);
    return page;
}

static char *payload_in(char *page)
{
    char *tag = strstr(page, PAYLOAD_TAG);
    ck_assert_ptr_nonnull(tag);
    return tag + strlen(PAYLOAD_TAG);
}

/* Reads a page whose payload is `bytes`, not compressed. */
static test_reading read_payload(const char *bytes, size_t len, flame_opts opts)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char page[512] = "<script" PAYLOAD_TAG;
    size_t used = strlen(page);
    for (size_t bit = 0; bit < len * 8; bit += 6) {
        unsigned next = bit / 8 + 1 < len ? (unsigned char)bytes[bit / 8 + 1] : 0U;
        unsigned pair = (unsigned)(unsigned char)bytes[bit / 8] << 8 | next;
        page[used++] = digits[pair >> (10 - bit % 8) & 63];
    }
    page[used++] = '<';
    return test_try_read(NULL, page, used, "html", opts);
}

/* Written from docs/viewer.md. */
static const char PAYLOAD[] = "libflame payload\1\0"
                              "\1\5title\2Hi"        /* metadata */
                              "\1\3cpu\5count\1\0\0" /* metrics */
                              "\3\0\4\4mainwork"     /* strings */
                              "\2\1\2\0\0\0\0\0\0"   /* frames: their strings */
                              "\0\0\0\0\0\0\0\0\0\0" /* and their numbers */
                              "\3\0\1"
                              "\1\1\0"      /* nodes */
                              "\0\x1e\x27"; /* weights */
enum { PAYLOAD_LEN = sizeof PAYLOAD - 1, VERSION_AT = 16 };

START_TEST(every_kind_of_tree_comes_back_whole)
{
    unsigned features = (unsigned)_i;
    flame_tree *tree = test_random_tree(NULL, 100 + features, 150, features);
    char *page = test_emit(tree, "html", NULL, NULL);
    flame_tree *again = test_read(NULL, page, NULL, NULL);
    assert_same_tree(again, tree);
    ck_assert_str_eq(flame_tree_format(again), "html");

    char *second_page = test_emit(again, "html", NULL, NULL);
    ck_assert(strcmp(second_page, page) == 0);
    flame_buffer_free(second_page);
    flame_buffer_free(page);
    flame_tree_free(again);
    flame_tree_free(tree);
}
END_TEST

START_TEST(no_weight_and_the_largest_weight_come_back)
{
    flame_tree *trees[] = {test_tree(NULL, "a 0\n"), test_tree(NULL, "a -9223372036854775807\n")};
    for (size_t i = 0; i < COUNT(trees); i++) {
        char *page = test_emit(trees[i], "html", NULL, NULL);
        flame_tree *again = test_read(NULL, page, NULL, NULL);
        assert_same_tree(again, trees[i]);
        flame_buffer_free(page);
        flame_tree_free(again);
        flame_tree_free(trees[i]);
    }
}
END_TEST

START_TEST(a_tree_without_metrics_makes_a_page)
{
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    char *page = test_emit(tree, "html", NULL, NULL);
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "no samples");
    flame_buffer_free(page);
    flame_tree_free(tree);
}
END_TEST

START_TEST(the_order_of_reading_does_not_change_the_page)
{
    char *one = page_of("a;x 1\nb;y 1\nb;x 2\n", NULL);
    char *other = page_of("b;x 2\nb;y 1\na;x 1\n", NULL);
    ck_assert(strcmp(one, other) == 0);
    flame_buffer_free(one);
    flame_buffer_free(other);
}
END_TEST

START_TEST(a_flame_chart_keeps_its_order_unless_asked)
{
    const char *chart = "main;a 1\nmain 2\nmain;a 3\n";
    flame_tree *tree = test_read(NULL, chart, "folded", FLAME_OPTS("order", "time"));
    char *page = test_emit(tree, "html", NULL, NULL);
    flame_tree *kept = test_read(NULL, page, NULL, NULL);
    flame_tree *merged = test_read(NULL, page, NULL, FLAME_OPTS("order", "merged"));
    assert_folded(kept, chart);
    assert_folded(merged, "main 2\nmain;a 4\n");
    flame_tree_free(merged);
    flame_tree_free(kept);
    flame_buffer_free(page);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_title_stays_text)
{
    char *page = page_of(FOLDED, FLAME_OPTS("title", "</title>{{theme}}<a" PAYLOAD_TAG));
    assert_contains(page, "<title>&lt;/title&gt;{{theme}}&lt;a id=&quot;");
    flame_tree *again = test_read(NULL, page, NULL, NULL);
    assert_folded(again, FOLDED);
    flame_tree_free(again);
    flame_buffer_free(page);
}
END_TEST

START_TEST(a_metric_or_order_that_is_not_there_is_refused)
{
    flame_tree *tree = test_tree(NULL, FOLDED);
    char *page = NULL;
    flame_error err;
    flame_opts opts = FLAME_OPTS("metric", "bytes");
    ck_assert_int_eq(flame_emit_buffer(tree, "html", opts, &page, NULL, &err), FLAME_ERR_MISMATCH);
    assert_contains(err.message, "samples");
    opts = FLAME_OPTS("sort", "time");
    ck_assert_int_eq(flame_emit_buffer(tree, "html", opts, &page, NULL, &err), FLAME_ERR_OPTION);
    assert_contains(err.message, "`order=time`");
    flame_tree_free(tree);
}
END_TEST

START_TEST(the_documented_layout_is_read)
{
    test_reading read = read_payload(PAYLOAD, PAYLOAD_LEN, NULL);
    assert_ok(read.status);
    assert_folded(read.tree, "main 1.5\nmain;work -2\n");
    flame_tree_free(read.tree);
}
END_TEST

START_TEST(a_later_version_is_named)
{
    char bytes[sizeof PAYLOAD];
    memcpy(bytes, PAYLOAD, sizeof bytes);
    bytes[VERSION_AT] = 2;
    test_reading read = read_payload(bytes, PAYLOAD_LEN, NULL);
    ck_assert_int_eq(read.status, FLAME_ERR_UNSUPPORTED);
    assert_contains(read.err.message, "version 2");
}
END_TEST

START_TEST(a_payload_that_ends_anywhere_is_refused)
{
    for (size_t len = 0; len < PAYLOAD_LEN; len++) {
        test_reading read = read_payload(PAYLOAD, len, NULL);
        ck_assert_int_eq(read.status, FLAME_ERR_FORMAT);
        assert_contains(read.err.message, "damaged");
    }
}
END_TEST

START_TEST(any_changed_byte_gives_a_tree_or_a_message)
{
    const char values[] = {0, 1, 2, 3, 0x7F, (char)0x80, (char)0xFF};
    size_t refused = 0;
    for (size_t i = 0; i < PAYLOAD_LEN * COUNT(values); i++) {
        char bytes[sizeof PAYLOAD];
        memcpy(bytes, PAYLOAD, sizeof bytes);
        bytes[i / COUNT(values)] = values[i % COUNT(values)];
        test_reading read = read_payload(bytes, PAYLOAD_LEN, NULL);
        if (read.status == FLAME_OK) {
            flame_buffer_free(test_emit(read.tree, "html", NULL, NULL));
            flame_tree_free(read.tree);
        } else {
            assert_contains(read.err.message, "payload");
            refused++;
        }
    }
    ck_assert_uint_gt(refused, PAYLOAD_LEN);
}
END_TEST

START_TEST(a_damaged_page_is_refused)
{
    char *page = page_of(FOLDED, NULL);
    char *payload = payload_in(page);
#if FLAME_WITH_ZLIB
    payload[60] = payload[60] == 'A' ? 'B' : 'A';
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "payload");
#endif
    payload[40] = '<';
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "payload");
    payload[20] = '!';
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "not base64");
    payload[10] = '\0';
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "cut short");
    payload[-10] = '\0';
    assert_refused(page, NULL, NULL, FLAME_ERR_FORMAT, "holds no profile");
    flame_buffer_free(page);
}
END_TEST

START_TEST(a_page_is_known_with_other_line_ends_or_none)
{
    char *page = page_of(FOLDED, NULL);
    for (char *end = page; (end = strchr(end, '\n'));)
        *end = _i ? '\r' : ' ';
    flame_tree *tree = test_read(NULL, page, NULL, NULL);
    assert_folded(tree, FOLDED);
    flame_tree_free(tree);
    flame_buffer_free(page);
}
END_TEST

START_TEST(limits_hold)
{
    char *page = page_of(FOLDED, NULL);
    assert_refused(page, NULL, FLAME_OPTS("max-depth", "2"), FLAME_ERR_LIMIT, "`max-depth`");
    flame_tree_free(test_read(NULL, page, NULL, FLAME_OPTS("max-depth", "3")));
    flame_buffer_free(page);
}
END_TEST

START_TEST(a_page_of_version_1_is_read)
{
    size_t len = 0;
    char *page = test_fixture("html/version-1.html.gz", &len);
    test_reading read = test_try_read(NULL, page, len, NULL, NULL);
    ck_assert_int_eq(read.status, FLAME_WITH_ZLIB ? FLAME_OK : FLAME_ERR_UNSUPPORTED);
    if (read.tree)
        assert_folded(read.tree, "main 1 2\nmain;gone 4 0\nmain;read_[k] 2.5 3\n");
    flame_tree_free(read.tree);
    free(page);
}
END_TEST

START_TEST(writing_and_reading_survive_every_failed_allocation)
{
    const unsigned features = RANDOM_RICH_FRAMES | RANDOM_METRICS | RANDOM_TIME_ORDER;
    bool starved = true;
    for (size_t allowed = 0; starved; allowed++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = test_random_tree(test_heap_context(heap), 7, 20, features);
        char *page = NULL;
        size_t len = 0;
        test_reading read = {0};

        test_heap_fail_after(heap, allowed);
        read.status = flame_emit_buffer(tree, "html", NULL, &page, &len, NULL);
        if (read.status == FLAME_OK)
            read = test_try_read(test_heap_context(heap), page, len, "html", NULL);
        starved = test_heap_stop_failing(heap);

        if (read.status == FLAME_OK)
            assert_same_tree(read.tree, tree);
        else
            ck_assert(starved && read.status == FLAME_ERR_MEMORY);
        flame_tree_free(read.tree);
        flame_buffer_free(page);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_kind_of_tree_comes_back_whole, 0, RANDOM_TIME_ORDER * 2);
    tcase_add_test(tests, no_weight_and_the_largest_weight_come_back);
    tcase_add_test(tests, a_tree_without_metrics_makes_a_page);
    tcase_add_test(tests, the_order_of_reading_does_not_change_the_page);
    tcase_add_test(tests, a_flame_chart_keeps_its_order_unless_asked);
    tcase_add_test(tests, a_title_stays_text);
    tcase_add_test(tests, a_metric_or_order_that_is_not_there_is_refused);
    tcase_add_test(tests, the_documented_layout_is_read);
    tcase_add_test(tests, a_later_version_is_named);
    tcase_add_test(tests, a_payload_that_ends_anywhere_is_refused);
    tcase_add_test(tests, any_changed_byte_gives_a_tree_or_a_message);
    tcase_add_test(tests, a_damaged_page_is_refused);
    tcase_add_loop_test(tests, a_page_is_known_with_other_line_ends_or_none, 0, 2);
    tcase_add_test(tests, limits_hold);
    tcase_add_test(tests, a_page_of_version_1_is_read);
    tcase_add_test(tests, writing_and_reading_survive_every_failed_allocation);
}
