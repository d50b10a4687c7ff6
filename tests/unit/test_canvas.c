#include "support/support.h"

#define PROFILE "main;parse;lex 30\nmain;parse 10\nmain;draw;draw;lex 20\nmain;sys_[k] 40\n"

/* In the order of names. */
enum { ALL, MAIN, DRAW, INNER_DRAW, DRAWS_LEX, PARSE, PARSES_LEX, SYS };

static flame_tree *tree;
static flame_canvas *canvas;

static void open_canvas(const char *text, flame_opts opts)
{
    tree = test_tree(NULL, text);
    assert_ok(flame_canvas_new(tree, opts, &canvas, NULL));
}

static void close_canvas(void)
{
    flame_canvas_free(canvas);
    flame_tree_free(tree);
}

static flame_box box_of(uint32_t row, size_t columns)
{
    flame_box box = {.size = sizeof box};
    assert_ok(flame_canvas_box(canvas, row, columns, &box));
    return box;
}

static void assert_list(int32_t list, flame_frame_id function, const char *expected)
{
    char text[512] = "";
    size_t count = 1;
    for (size_t line = 0, len = 0; line <= count; line++) {
        flame_box box = {.size = sizeof box};
        assert_ok(flame_canvas_line(canvas, list, function, line, 40, &box, &count));
        len += (size_t)snprintf(text + len, sizeof text - len, "%s|", box.caption);
    }
    ck_assert_str_eq(text, expected);
}

START_TEST(a_caption_has_what_fits)
{
    open_canvas(PROFILE, NULL);
    ck_assert_str_eq(box_of(PARSE, 9).caption, "parse 40%");
    ck_assert_str_eq(box_of(PARSE, 8).caption, "parse");
    ck_assert_str_eq(box_of(PARSE, 4).caption, "pa..");
    ck_assert_str_eq(box_of(PARSE, 2).caption, "");
    ck_assert_str_eq(box_of(PARSE, 0).name, "parse");
    ck_assert_str_eq(box_of(PARSE, 0).figures, "40 (40.00%); self 10 (10.00%)");
    ck_assert_str_eq(box_of(SYS, 7).caption, "sys_[k]");
    ck_assert_str_eq(box_of(ALL, 0).figures, "samples: 100 in all");
    ck_assert_uint_eq(box_of(DRAWS_LEX, 0).function, box_of(PARSES_LEX, 0).function);
    ck_assert_int_eq(flame_canvas_box(canvas, SYS + 1, 0, &(flame_box){.size = sizeof(flame_box)}),
                     FLAME_ERR_ARGUMENT);
    close_canvas();
}
END_TEST

START_TEST(colours_are_those_of_the_svg)
{
    const char *const profiles[] = {PROFILE, "up 10 30\ndown 30 10\nsame 5 5\n"};
    flame_opts opts = FLAME_OPTS("colors", "io");
    char *picture;
    open_canvas(profiles[_i], opts);
    assert_ok(flame_emit_buffer(tree, "svg", opts, &picture, NULL, NULL));
    for (uint32_t row = 0; row < flame_view_count(flame_canvas_view(canvas)); row++) {
        char fill[16];
        snprintf(fill, sizeof fill, "\"#%06x\"", (unsigned)box_of(row, 0).fill);
        ck_assert_ptr_nonnull(strstr(picture, fill));
    }
    flame_buffer_free(picture);
    close_canvas();
}
END_TEST

START_TEST(lists_count_a_recursive_stack_once)
{
    open_canvas(PROFILE, NULL);
    flame_frame_id draw = box_of(DRAW, 0).function;
    assert_list(FLAME_LIST_CALLERS, draw, "  Total  Called from| 20.00%  main| 20.00%  draw||");
    assert_list(FLAME_LIST_CALLEES, draw, "  Total  Calls| 20.00%  lex| 20.00%  draw||");
    assert_list(FLAME_LIST_CALLEES, FLAME_NONE, "  Total  Calls||");
    assert_list(FLAME_LIST_BY_SELF, FLAME_NONE,
                "   Self    Total  Function| 50.00%   50.00%  lex| 40.00%   40.00%  sys_[k]|"
                " 10.00%   40.00%  parse|  0.00%  100.00%  main|  0.00%   20.00%  draw||");
    close_canvas();
}
END_TEST

#if FLAME_WITH_PCRE2
START_TEST(a_search_goes_round_and_survives_a_bad_pattern)
{
    open_canvas(PROFILE, NULL);
    assert_ok(flame_canvas_search(canvas, "LEX|DRAW", 0, NULL));
    ck_assert_int_eq(flame_canvas_search(canvas, "(", 0, NULL), FLAME_ERR_OPTION);
    ck_assert_str_eq(box_of(ALL, 0).figures, "samples: 100 in all; 50.00% in 4 matches");
    ck_assert(box_of(DRAW, 0).flags & FLAME_BOX_MATCH);
    const uint32_t order[] = {PARSES_LEX, DRAW, INNER_DRAW, DRAWS_LEX, PARSES_LEX};
    ck_assert_uint_eq(flame_canvas_next_match(canvas, MAIN, 1), order[0]);
    for (size_t i = 1; i < COUNT(order); i++) {
        ck_assert_uint_eq(flame_canvas_next_match(canvas, order[i - 1], 1), order[i]);
        ck_assert_uint_eq(flame_canvas_next_match(canvas, order[i], -1), order[i - 1]);
    }
    assert_list(
        FLAME_LIST_BY_TOTAL, FLAME_NONE,
        "   Self    Total  Function, by total| 50.00%   50.00%  lex|  0.00%   20.00%  draw||");
    assert_ok(flame_canvas_search(canvas, "", 0, NULL));
    ck_assert_uint_eq(flame_canvas_next_match(canvas, ALL, 1), FLAME_NONE);
    close_canvas();
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_caption_has_what_fits);
    tcase_add_loop_test(tests, colours_are_those_of_the_svg, 0, 2);
    tcase_add_test(tests, lists_count_a_recursive_stack_once);
#if FLAME_WITH_PCRE2
    tcase_add_test(tests, a_search_goes_round_and_survives_a_bad_pattern);
#endif
}
