#include "support/support.h"

#include <inttypes.h>
#include <stdio.h>

/* Spells each row as "name@x+width", and frees the tree. */
static void assert_layout(flame_tree *tree, flame_opts opts, const char *expected)
{
    flame_view *view;
    assert_ok(flame_view_new(tree, opts, &view, NULL));
    char text[1024] = "";
    for (size_t i = 0, len = 0; i < flame_view_count(view); i++) {
        flame_row row = {.size = sizeof row};
        flame_frame frame = {.size = sizeof frame, .name = {"all", 3}};
        assert_ok(flame_view_rows(view, i, 1, &row));
        flame_tree_frame(tree, row.frame, &frame);
        len += (size_t)snprintf(text + len, sizeof text - len, "%s%s@%" PRId64 "+%" PRId64,
                                i ? " " : "", frame.name.data, row.x, row.width);
    }
    ck_assert_str_eq(text, expected);
    flame_view_free(view);
    flame_tree_free(tree);
}

START_TEST(siblings_go_by_name_weight_or_time)
{
    const char *text = "m;b 5\nm 2\nm;a 1\nm;b 1\n";
    assert_layout(test_tree(NULL, text), NULL, "all@0+9 m@0+9 a@2+1 b@3+6");
    assert_layout(test_tree(NULL, text), FLAME_OPTS("sort", "weight"), "all@0+9 m@0+9 b@0+6 a@6+1");
    assert_layout(test_read(NULL, text, NULL, FLAME_OPTS("order", "time")), NULL,
                  "all@0+9 m@0+9 b@0+5 a@7+1 b@8+1");
}
END_TEST

START_TEST(narrow_frames_leave_their_space)
{
    assert_layout(test_tree(NULL, "a;x 9\nb;y 10\nc;p 1\nc;q 80\n"), FLAME_OPTS("min-share", "10"),
                  "all@0+100 b@9+10 y@9+10 c@19+81 q@20+80");
    assert_layout(test_tree(NULL, "a 6\nb 7\nc 87\n"), FLAME_OPTS("min-share", "7"),
                  "all@0+100 b@6+7 c@13+87");
}
END_TEST

START_TEST(negative_and_removed_weight_still_nests)
{
    assert_layout(test_tree(NULL, "m;a -3\nm;b 3\n"), NULL, "all@0+6 m@0+6 a@0+3 b@3+3");
    const char *diff = "gone 4 0\nkept 2 3\nnew 0 1\n";
    assert_layout(test_tree(NULL, diff), NULL, "all@0+8 gone@0+4 kept@4+3 new@7+1");
    assert_layout(test_tree(NULL, diff), FLAME_OPTS("width-from", "after"),
                  "all@0+4 kept@0+3 new@3+1");
    assert_layout(test_tree(NULL, diff), FLAME_OPTS("width-from", "before"),
                  "all@0+6 gone@0+4 kept@4+2");
}
END_TEST

START_TEST(frames_of_one_name_merge_unless_marked)
{
    flame_tree *tree = test_tree(NULL, "f 1\nf_[k] 2\n");
    flame_frame frame = {
        .size = sizeof frame, .name = {"f", 1}, .line = 7, .kind = FLAME_KIND_KERNEL};
    flame_frame_id id;
    assert_ok(flame_tree_intern(tree, &frame, &id));
    assert_ok(flame_tree_add_stack(tree, &id, 1, 0, (int64_t[]){4}, 1));
    assert_layout(tree, NULL, "all@0+7 f@0+5 f@5+2");
}
END_TEST

START_TEST(an_empty_tree_has_just_a_root)
{
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_layout(tree, NULL, "all@0+0");
}
END_TEST

START_TEST(impossible_requests_say_why)
{
    flame_tree *tree = test_tree(NULL, "a 1\n");
    flame_view *view;
    flame_error err;
    ck_assert_int_eq(flame_view_new(tree, FLAME_OPTS("sort", "time"), &view, &err),
                     FLAME_ERR_OPTION);
    assert_contains(err.message, "`order=time`");
    ck_assert_int_eq(flame_view_new(tree, FLAME_OPTS("metric", "cpu"), &view, &err),
                     FLAME_ERR_MISMATCH);
    assert_contains(err.message, "samples");
    ck_assert_ptr_null(view);
    flame_tree_free(tree);
}
END_TEST

static void assert_children_fit(const flame_row *rows, uint32_t index, bool is_whole)
{
    const flame_row *row = &rows[index];
    int64_t x = row->x;
    int64_t total = row->self;
    int64_t base_total = row->base_self;
    for (uint32_t child = index + 1; child < row->end; child = rows[child].end) {
        ck_assert(rows[child].parent == index && rows[child].depth == row->depth + 1);
        ck_assert(rows[child].x >= x && rows[child].width > 0);
        x = rows[child].x + rows[child].width;
        total += rows[child].total;
        base_total += rows[child].base_total;
    }
    ck_assert_int_le(x, row->x + row->width);
    ck_assert(!is_whole || (total == row->total && base_total == row->base_total));
}

START_TEST(rows_of_random_trees_nest_and_add_up)
{
    flame_tree *tree = test_random_tree(NULL, (uint64_t)_i, 200, (unsigned)_i);
    bool is_whole = _i % 3;
    flame_view *view;
    assert_ok(flame_view_new(
        tree, FLAME_OPTS("min-share", is_whole ? "0" : "1", "normalize", _i % 5 ? "no" : "yes"),
        &view, NULL));
    size_t count = flame_view_count(view);
    flame_row *rows = calloc(count, sizeof *rows);
    rows[0].size = sizeof *rows;
    assert_ok(flame_view_rows(view, 0, count, rows));
    ck_assert_int_eq(rows[0].total, flame_tree_total(tree, flame_view_metric(view)));
    ck_assert_uint_eq(rows[0].end, count);
    for (uint32_t i = 0; i < count; i++)
        assert_children_fit(rows, i, is_whole);
    free(rows);
    flame_view_free(view);
    flame_tree_free(tree);
}
END_TEST

/* Many siblings are sorted in another way than a few. */
START_TEST(many_siblings_come_in_the_same_order)
{
    enum { SIBLINGS = 3000 };
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    uint64_t seed = 3;
    for (int i = 0; i < SIBLINGS; i++) {
        char name[32] = "shared";
        for (size_t len = 6 + test_random(&seed, 14); len > 6; len--)
            name[len - 1] = "a2\xFC"[test_random(&seed, len < 12 ? 2 : 3)];
        assert_ok(flame_tree_add_names(tree, (const char *[]){name, "x"}, 1 + strlen(name) % 2,
                                       1 + i % 3));
    }
    flame_view *view;
    assert_ok(flame_view_new(tree, FLAME_OPTS("sort", _i ? "weight" : "name"), &view, NULL));
    char previous[64] = "";
    flame_row row = {.size = sizeof row};
    for (uint32_t index = 1; flame_view_rows(view, index, 1, &row) == FLAME_OK; index = row.end) {
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_tree_frame(tree, row.frame, &frame));
        char line[sizeof previous];
        snprintf(line, sizeof line, "%06d%s%c", _i * (999999 - (int)row.total), frame.name.data,
                 row.self ? ' ' : ';');
        ck_assert_str_lt(previous, line);
        memcpy(previous, line, sizeof line);
    }
    flame_view_free(view);
    flame_tree_free(tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, siblings_go_by_name_weight_or_time);
    tcase_add_loop_test(tests, many_siblings_come_in_the_same_order, 0, 2);
    tcase_add_test(tests, narrow_frames_leave_their_space);
    tcase_add_test(tests, negative_and_removed_weight_still_nests);
    tcase_add_test(tests, frames_of_one_name_merge_unless_marked);
    tcase_add_test(tests, an_empty_tree_has_just_a_root);
    tcase_add_test(tests, impossible_requests_say_why);
    tcase_add_loop_test(tests, rows_of_random_trees_nest_and_add_up, 0, 2 * RANDOM_TIME_ORDER);
}
