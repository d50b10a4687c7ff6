#include "support/support.h"

#include <stdio.h>

static const size_t budgets[] = {16 << 10, 100000, 1 << 20};

static flame_tree *bounded_tree(const flame_context *ctx, size_t budget, bool in_time)
{
    char bytes[32];
    snprintf(bytes, sizeof bytes, "%zu", budget);
    flame_tree *tree;
    assert_ok(flame_tree_new(
        ctx, FLAME_OPTS("max-bytes", bytes, "order", in_time ? "time" : "merged"), &tree, NULL));
    return tree;
}

/* Adds stacks whose leaves are new names, or new paths among old names. Returns their weight. */
static int64_t flood(flame_tree *tree, bool with_new_names)
{
    uint64_t seed = 1;
    int64_t total = 0;
    for (unsigned i = 0; i < 50000; i++) {
        char names[4][32];
        for (size_t level = 0; level < COUNT(names); level++)
            snprintf(names[level], sizeof names[level], "function_%u",
                     with_new_names && level == 3 ? i : test_random(&seed, 30));
        const char *stack[] = {"main", names[0], names[1], names[2], names[3]};
        if (flame_tree_add_names(tree, stack, COUNT(stack), 1 + i % 7) != FLAME_OK)
            ck_abort_msg("stack %u was refused", i);
        total += 1 + i % 7;
    }
    return total;
}

START_TEST(memory_is_bounded_and_totals_stay_exact)
{
    size_t budget = budgets[(size_t)_i / 4];
    test_heap *heap = test_heap_new();
    size_t context_bytes = test_heap_peak(heap);
    flame_tree *tree = bounded_tree(test_heap_context(heap), budget, _i & 1);
    int64_t total = flood(tree, _i & 2);
    ck_assert_uint_le(test_heap_peak(heap) - context_bytes, budget);
    ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_BYTES), budget / 2);
    ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);
    assert_ok(flame_tree_set_meta(tree, "title", "there is still room for this"));

    flame_view *view;
    flame_row root = {.size = sizeof root};
    assert_ok(flame_view_new(tree, NULL, &view, NULL));
    assert_ok(flame_view_rows(view, 0, 1, &root));
    ck_assert_int_eq(root.total, total);
    flame_view_free(view);

    char *folded = test_emit(tree, "folded", NULL, NULL);
    assert_contains(folded, ";[other] ");
    ck_assert_ptr_null(strstr(folded, "[other];"));
    flame_buffer_free(folded);
    flame_tree_free(tree);
    test_heap_free(heap);
}
END_TEST

START_TEST(stacks_from_before_it_filled_up_still_count)
{
    flame_tree *tree = bounded_tree(NULL, budgets[0], false);
    const char *early[] = {"main", "early"};
    assert_ok(flame_tree_add_names(tree, early, 2, 1));
    flood(tree, true);
    assert_ok(flame_tree_add_names(tree, early, 2, 2));
    char *folded = test_emit(tree, "folded", NULL, NULL);
    assert_contains(folded, "main;early 3\n");
    flame_buffer_free(folded);
    flame_tree_free(tree);
}
END_TEST

START_TEST(merging_and_reading_honour_the_budget)
{
    flame_tree *big = test_random_tree(NULL, 1, 5000, RANDOM_RICH_FRAMES | RANDOM_METRICS);
    flame_tree *merged = bounded_tree(NULL, budgets[0], _i);
    for (int round = 0; round < 3; round++)
        assert_ok(flame_tree_merge(merged, big, NULL, NULL));
    ck_assert_uint_le(flame_tree_stat(merged, FLAME_STAT_BYTES), budgets[0]);
    ck_assert_int_eq(flame_tree_total(merged, 2), 3 * flame_tree_total(big, 2));

    char *folded = test_emit(big, "folded", NULL, NULL);
    flame_tree *read = test_read(NULL, folded, NULL, FLAME_OPTS("max-bytes", "16K"));
    ck_assert_uint_le(flame_tree_stat(read, FLAME_STAT_BYTES), budgets[0]);
    ck_assert_int_eq(flame_tree_total(read, 0), flame_tree_total(big, 0));
    flame_tree_free(read);
    flame_buffer_free(folded);
    flame_tree_free(merged);
    flame_tree_free(big);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, memory_is_bounded_and_totals_stay_exact, 0, 4 * COUNT(budgets));
    tcase_add_test(tests, stacks_from_before_it_filled_up_still_count);
    tcase_add_loop_test(tests, merging_and_reading_honour_the_budget, 0, 2);
}
