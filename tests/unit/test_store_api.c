/* The store's handle, with any tree and without memory. */
#include "support/everything.h"

#include <unistd.h>

enum {
    RICH = RANDOM_RICH_FRAMES | RANDOM_ODD_NAMES | RANDOM_METRICS | RANDOM_NEGATIVE | RANDOM_SAMPLES
};

static void assert_stored(const flame_context *ctx, const char *path, const flame_tree *expected)
{
    flame_tree *tree;
    flame_source source = {.size = sizeof source, .path = path};
    assert_ok(flame_read(ctx, &source, NULL, NULL, &tree, NULL));
    for (uint32_t i = 0; i < flame_tree_stat(expected, FLAME_STAT_METRICS); i++)
        ck_assert_int_eq(flame_tree_total(tree, i), flame_tree_total(expected, i));
    char *folded = test_emit(expected, "folded", NULL, NULL);
    assert_folded(tree, folded);
    flame_buffer_free(folded);
    flame_tree_free(tree);
}

START_TEST(an_add_without_memory_leaves_nothing_and_can_be_repeated)
{
    char path[] = "/tmp/flame-store-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    test_heap *heap = test_heap_new();
    const flame_context *ctx = test_with_optional(test_heap_context(heap));
    flame_tree *profile = test_random_tree(NULL, (uint64_t)_i, 20, RICH);
    flame_store *store;
    assert_ok(flame_store_open(ctx, path, FLAME_OPTS("max-size", "1G"), &store, NULL));

    size_t allowed = 0;
    for (flame_status status = FLAME_ERR_MEMORY; status != FLAME_OK; allowed++) {
        flame_error err;
        test_heap_fail_after(heap, allowed);
        status = flame_store_add(store, profile, &err);
        test_heap_stop_failing(heap);
        ck_assert_msg(status == FLAME_OK || status == FLAME_ERR_MEMORY, "%s", err.message);
    }
    ck_assert_uint_gt(allowed, 10);
    assert_stored(ctx, path, profile);

    flame_store_free(store);
    flame_tree_free(profile);
    test_heap_free(heap);
    ck_assert_int_eq(unlink(path), 0);
}
END_TEST

START_TEST(bad_arguments_are_refused_before_a_file_is_made)
{
    flame_store *store;
    flame_error err;
    const char *path = "/nonexistent/history.db";
    ck_assert_int_eq(flame_store_open(NULL, path, FLAME_OPTS("max-age", "old"), &store, &err),
                     FLAME_ERR_OPTION);
    assert_contains(err.message, "30d");
    ck_assert_int_eq(flame_store_open(NULL, path, NULL, &store, &err), FLAME_ERR_IO);
    assert_contains(err.message, path);
    ck_assert_ptr_null(store);
    ck_assert_int_eq(flame_store_add(NULL, NULL, NULL), FLAME_ERR_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_add_without_memory_leaves_nothing_and_can_be_repeated, 0, 3);
    tcase_add_test(tests, bad_arguments_are_refused_before_a_file_is_made);
}
