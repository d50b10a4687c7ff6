#include "support/support.h"

static flame_tree *new_tree(flame_opts opts)
{
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, opts, &tree, NULL));
    return tree;
}

static flame_frame_id intern(flame_tree *tree, const char *name)
{
    flame_frame frame = {.size = sizeof frame, .name = {name, strlen(name)}};
    flame_frame_id id;
    assert_ok(flame_tree_intern(tree, &frame, &id));
    return id;
}

START_TEST(names_ids_and_batches_build_the_same_tree)
{
    flame_tree *tree = new_tree(NULL);
    assert_ok(flame_tree_add_names(tree, (const char *[]){"main", "work"}, 2, 1));
    flame_frame_id main_id = intern(tree, "main");
    flame_frame_id work = intern(tree, "work");
    flame_frame_id idle = intern(tree, "idle");
    assert_ok(flame_tree_add_stack(tree, (flame_frame_id[]){work, main_id}, 2, FLAME_LEAF_FIRST,
                                   (int64_t[]){10}, 1));
    assert_ok(flame_tree_add_batch(tree, (flame_frame_id[]){main_id, idle, main_id, work},
                                   (uint32_t[]){2, 0, 2}, 3, 0, (int64_t[]){5, 7, 100}, 1));
    flame_node_id node;
    assert_ok(flame_tree_descend(tree, FLAME_ROOT, main_id, &node));
    assert_ok(flame_tree_add(tree, node, (int64_t[]){2}, 1));

    assert_folded(tree, " 7\nmain 2\nmain;idle 5\nmain;work 111\n");
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_NODES), 4);
    ck_assert_int_eq(flame_tree_total(tree, 0), 125);
    flame_tree_free(tree);
}
END_TEST

START_TEST(every_field_is_part_of_a_frame)
{
    flame_tree *tree = new_tree(NULL);
    const flame_str text = {"x\0y", 3};
    const flame_frame frames[] = {
        {.name = text},
        {.name = {"x", 1}},
        {.module = text},
        {.file = text},
        {.build_id = text},
        {.address = 1},
        {.line = 1},
        {.column = 1},
        {.kind = 1},
        {.flags = 1},
        {0},
    };
    for (size_t i = 0; i < 2 * COUNT(frames); i++) {
        flame_frame frame = frames[i % COUNT(frames)];
        frame.size = sizeof frame;
        flame_frame_id id;
        assert_ok(flame_tree_intern(tree, &frame, &id));
        ck_assert_uint_eq(id, i % COUNT(frames));
    }
    flame_frame found = {.size = sizeof found};
    assert_ok(flame_tree_frame(tree, 2, &found));
    ck_assert_mem_eq(found.module.data, "x\0y", 4);
    ck_assert_str_eq(found.name.data, "");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_failed_add_changes_nothing)
{
    flame_tree *tree = new_tree(FLAME_OPTS("order", _i ? "time" : "merged"));
    assert_ok(flame_tree_add_names(tree, (const char *[]){"a", "b"}, 2, INT64_MAX - 9));
    const flame_frame_id stacks[] = {0, 1, 1, 0, 99};
    ck_assert_int_eq(flame_tree_add_names(tree, (const char *[]){"c"}, 1, -10), FLAME_ERR_OVERFLOW);
    ck_assert_int_eq(flame_tree_add_names(tree, (const char *[]){"c"}, 1, INT64_MIN),
                     FLAME_ERR_OVERFLOW);
    ck_assert_int_eq(flame_tree_add_names(tree, (const char *[]){"c", NULL}, 2, 1),
                     FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(
        flame_tree_add_batch(tree, stacks, (uint32_t[]){2, 2, 1}, 3, 0, (int64_t[]){1, 2, 3}, 1),
        FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(
        flame_tree_add_batch(tree, stacks, (uint32_t[]){2, 2}, 2, 0, (int64_t[]){5, 5}, 1),
        FLAME_ERR_OVERFLOW);
    ck_assert_int_eq(flame_tree_add(tree, 1, (int64_t[]){1, 1}, 2), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_tree_raise_decimals(tree, 0, 1), FLAME_ERR_OVERFLOW);

    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_FRAMES), 2);
    assert_ok(flame_tree_add_stack(tree, stacks, 2, 0, (int64_t[]){9}, 1));
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_NODES), 3);
    assert_folded(tree, "a;b 9223372036854775807\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(metrics_can_come_late_and_gain_decimals)
{
    flame_tree *tree = test_tree(NULL, "a;b 3\n");
    flame_metric cpu = {.size = sizeof cpu, .name = "cpu", .unit = "seconds"};
    uint32_t index;
    for (int again = 0; again < 2; again++) {
        assert_ok(flame_tree_add_metric(tree, &cpu, &index));
        ck_assert_uint_eq(index, 1);
    }
    assert_ok(flame_tree_add(tree, 1, (int64_t[]){0, 2}, 2));
    assert_ok(flame_tree_raise_decimals(tree, 1, 2));
    assert_ok(flame_tree_add(tree, 1, (int64_t[]){0, 5}, 2));
    assert_folded_with(tree, FLAME_OPTS("metric", "cpu"), "a 2.05\n");
    assert_folded_with(tree, FLAME_OPTS("metric", "ms"), "a 2.05\n");
    ck_assert_int_eq(flame_tree_add_metric(tree, &cpu, NULL), FLAME_ERR_MISMATCH);
    flame_metric orphan = {.size = sizeof orphan, .name = "wall", .flags = FLAME_METRIC_BASELINE};
    ck_assert_int_eq(flame_tree_add_metric(tree, &orphan, NULL), FLAME_ERR_MISMATCH);
    flame_tree_free(tree);
}
END_TEST

START_TEST(metadata_is_sorted_replaced_and_removed)
{
    flame_tree *tree = new_tree(NULL);
    const char *key;
    const char *value;
    assert_ok(flame_tree_set_meta(tree, "title", "one"));
    assert_ok(flame_tree_set_meta(tree, "host", "h"));
    assert_ok(flame_tree_set_meta(tree, "title", "two"));
    assert_ok(flame_tree_meta(tree, 1, &key, &value));
    ck_assert_str_eq(value, "two");
    assert_ok(flame_tree_set_meta(tree, key, NULL));
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_META), 1);
    assert_ok(flame_tree_meta(tree, 0, &key, &value));
    ck_assert_str_eq(key, "host");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_cleared_tree_starts_again)
{
    flame_tree *tree =
        test_read(NULL, "a;b 3\nc 1\n 2\n", NULL, _i ? FLAME_OPTS("max-bytes", "16K") : NULL);
    ck_assert_str_eq(flame_tree_format(tree), "folded");
    flame_tree_clear(tree);
    ck_assert_ptr_null(flame_tree_format(tree));
    assert_folded(tree, "");
    assert_ok(flame_tree_add_names(tree, (const char *[]){"c", "a"}, 2, 4));
    assert_folded(tree, "c;a 4\n");
    ck_assert_int_eq(flame_tree_total(tree, 0), 4);
    flame_tree_free(tree);
}
END_TEST

START_TEST(columns_give_the_nodes)
{
    flame_tree *tree = test_read(NULL, "a 2\na;b 3\n", NULL, FLAME_OPTS("order", "time"));
    const int64_t expected[][3] = {{FLAME_NONE, 0, 1}, {FLAME_NONE, 0, 1}, {0, 2, 3}, {0, 0, 2}};
    int64_t values[3];
    for (int32_t column = 0; column <= FLAME_COLUMN_SELF_BEFORE; column++) {
        assert_ok(flame_tree_column(tree, column, 0, 0, 3, values));
        for (size_t node = 0; node < COUNT(values); node++)
            ck_assert_int_eq(values[node], expected[column][node]);
    }
    ck_assert_int_eq(flame_tree_column(tree, FLAME_COLUMN_SELF, 0, 1, 3, values),
                     FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_tree_column(tree, FLAME_COLUMN_SELF, 1, 0, 1, values),
                     FLAME_ERR_ARGUMENT);
    flame_tree_free(tree);
}
END_TEST

START_TEST(structs_may_be_older_or_newer)
{
    flame_tree *tree = new_tree(NULL);
    flame_frame_id id;
    struct {
        flame_frame frame;
        uint64_t future;
    } newer = {{.size = sizeof newer, .name = {"f", 1}, .line = 7}, 0};
    assert_ok(flame_tree_intern(tree, &newer.frame, &id));
    newer.future = 1;
    ck_assert_int_eq(flame_tree_intern(tree, &newer.frame, &id), FLAME_ERR_ARGUMENT);
    assert_ok(flame_tree_frame(tree, 0, &newer.frame));
    ck_assert(newer.future == 0 && newer.frame.line == 7 && newer.frame.size == sizeof newer);

    flame_frame older = {.size = offsetof(flame_frame, module), .name = {"f", 1}, .line = 99};
    assert_ok(flame_tree_intern(tree, &older, &id));
    ck_assert_uint_eq(id, intern(tree, "f"));
    assert_ok(flame_tree_frame(tree, 0, &older));
    ck_assert_uint_eq(older.line, 99);
    older.size = 0;
    ck_assert_int_eq(flame_tree_intern(tree, &older, &id), FLAME_ERR_ARGUMENT);
    flame_tree_free(tree);
}
END_TEST

START_TEST(decimals_are_fitted_to_the_weight_that_is_to_come)
{
    flame_tree *tree = test_tree(NULL, "a 0.123456789\n");
    assert_ok(flame_tree_fit_decimals(tree, 0, 2, 1));
    assert_folded(tree, "a 0.123456789\n");
    assert_ok(flame_tree_fit_decimals(tree, 0, 9, 1e15));
    assert_folded(tree, "a 0.123\n");
    ck_assert_int_eq(flame_tree_fit_decimals(tree, 0, 0, 1e19), FLAME_ERR_OVERFLOW);
    ck_assert_int_eq(flame_tree_fit_decimals(tree, 1, 0, 1), FLAME_ERR_ARGUMENT);
    assert_folded(tree, "a 0.123\n");
    flame_tree_free(tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, decimals_are_fitted_to_the_weight_that_is_to_come);
    tcase_add_test(tests, names_ids_and_batches_build_the_same_tree);
    tcase_add_test(tests, every_field_is_part_of_a_frame);
    tcase_add_loop_test(tests, a_failed_add_changes_nothing, 0, 2);
    tcase_add_test(tests, metrics_can_come_late_and_gain_decimals);
    tcase_add_test(tests, metadata_is_sorted_replaced_and_removed);
    tcase_add_loop_test(tests, a_cleared_tree_starts_again, 0, 2);
    tcase_add_test(tests, columns_give_the_nodes);
    tcase_add_test(tests, structs_may_be_older_or_newer);
}
