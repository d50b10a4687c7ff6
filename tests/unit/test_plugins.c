/* Plug-ins of the user's own, and the options that all plug-ins take. */
#include "support/support.h"

static flame_status emit_rows(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    flame_view *view;
    flame_status status = flame_args_view(args, tree, &view, err);
    flame_row row = {.size = sizeof row};
    for (size_t i = 1; flame_view_rows(view, i, 1, &row) == FLAME_OK; i++) {
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_tree_frame(tree, row.frame, &frame));
        flame_output_escaped(out, (int32_t)flame_args_int(args, "medium"), frame.name.data,
                             frame.name.len);
        flame_output_write(out, "=", 1);
        flame_output_decimal(out, row.total * flame_args_int(args, "times"), 1);
        const char *end;
        for (size_t nth = 0; (end = flame_args_string(args, "end", nth)); nth++)
            flame_output_write(out, end, strlen(end));
    }
    flame_view_free(view);
    return status;
}

#define OPTION(key, fallback, allowed, type)                                                       \
    {                                                                                              \
        sizeof(flame_option), key, "Help", fallback, allowed, FLAME_OPTION_##type, 0               \
    }

static const flame_option row_options[] = {
    OPTION("medium", "xml", "xml|json|terminal", CHOICE),
    OPTION("times", "1", "1..4096", INT),
    OPTION("end", ",", NULL, LIST),
    OPTION("room", NULL, "1K..", SIZE),
    OPTION("ratio", NULL, "0..1", REAL),
    OPTION("sort", "weight", "auto|name|weight", CHOICE),
};

static const flame_plugin rows_emitter = {
    .size = sizeof(flame_plugin),
    .name = "rows",
    .suffixes = "rows|rows.txt",
    .role = FLAME_EMITTER,
    .flags = FLAME_PLUGIN_VIEW,
    .options = row_options,
    .option_count = COUNT(row_options),
    .emit = emit_rows,
};

static int32_t probe_words(void *user, const void *head, size_t len)
{
    (void)user;
    return len >= 6 && memcmp(head, "words:", 6) == 0 ? 90 : 0;
}

static flame_status read_words(void *user, const flame_args *args, flame_input *in,
                               flame_tree *into, flame_error *err)
{
    (void)user, (void)args;
    flame_input_skip(in, strlen("words:"));
    flame_str line;
    flame_status status;
    while ((status = flame_input_line(in, &line)) == FLAME_OK && line.data) {
        char word[] = {line.data[0], '\0'};
        if (word[0] == '!')
            return flame_error_set(err, FLAME_ERR_FORMAT, "no shouting");
        if (word[0] == '?')
            flame_input_warn(in, "a question");
        else
            assert_ok(flame_tree_add_names(into, (const char *[]){word}, 1, (int64_t)line.len));
    }
    return status;
}

static flame_status merge_twice(void *user, const flame_args *args, const flame_tree *tree,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)args;
    assert_ok(flame_tree_merge(into, tree, NULL, err));
    return flame_tree_merge(into, tree, NULL, err);
}

static flame_context *ctx;

static void set_up(void)
{
    assert_ok(flame_context_new(NULL, NULL, &ctx));
    const flame_plugin others[] = {
        {.size = sizeof(flame_plugin),
         .name = "words",
         .role = FLAME_READER,
         .probe = probe_words,
         .read = read_words},
        {.size = sizeof(flame_plugin),
         .name = "twice",
         .role = FLAME_TRANSFORM,
         .transform = merge_twice},
    };
    assert_ok(flame_context_register(ctx, &rows_emitter, NULL));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_ok(flame_context_register(ctx, &others[i], NULL));
}

static void tear_down(void)
{
    flame_context_free(ctx);
}

static void assert_rows(const char *folded, flame_opts opts, const char *expected)
{
    flame_tree *tree = test_tree(ctx, folded);
    char *text = test_emit(tree, "rows", opts, NULL);
    flame_tree_free(tree);
    ck_assert_str_eq(text, expected);
    flame_buffer_free(text);
}

START_TEST(an_emitter_gets_its_options_and_those_of_views)
{
    assert_rows("a 1\nb 25\n", NULL, "b=2.5,a=0.1,");
    assert_rows("a 1\nb 25\n",
                FLAME_OPTS("times", "9", "times", "2", "end", "x", "?end", "y", "min-share", "50",
                           "?other", "1"),
                "b=5xy");
    ck_assert_str_eq(flame_format_for_path(ctx, "out.ROWS.txt.gz"), "rows");
    ck_assert_ptr_null(flame_format_for_path(NULL, "out.rows"));
}
END_TEST

START_TEST(names_stay_text_in_each_medium)
{
    const char *hostile = "<a&\"'\\\x1B\xFC\xC3\xBC\xE2\x80\xAE 10\n";
    assert_rows(hostile, NULL,
                "&lt;a&amp;&quot;&#39;\\\xEF\xBF\xBD\xC3\xBC\xC3\xBC\xEF\xBF\xBD=1,");
    assert_rows(hostile, FLAME_OPTS("medium", "json"),
                "\\u003ca&\\\"'\\\\\\u001b\xC3\xBC\xC3\xBC\\u202e=1,");
    assert_rows(hostile, FLAME_OPTS("medium", "terminal"),
                "<a&\"'\\\xEF\xBF\xBD\xC3\xBC\xC3\xBC\xEF\xBF\xBD=1,");
}
END_TEST

START_TEST(a_reader_and_a_transform_work_too)
{
    const char *text = "words:ab\r\n?\nc\n";
    test_reading reading = test_try_read(ctx, text, strlen(text), NULL, FLAME_OPTS("counts", "1"));
    ck_assert_str_eq(reading.warnings,
                     "input:2: a question\n`counts` does not apply to words input: input\n");
    flame_tree *doubled;
    assert_ok(flame_tree_transform(reading.tree, "twice", NULL, &doubled, NULL));
    assert_folded(doubled, "a 4\nc 2\n");
    flame_tree_free(doubled);
    flame_tree_free(reading.tree);

    reading = test_try_read(ctx, "words:a\n!", 9, NULL, NULL);
    ck_assert_str_eq(reading.err.message, "input:2: no shouting");
    ck_assert_uint_eq(reading.err.line, 2);
}
END_TEST

START_TEST(a_plugin_hides_the_builtin_of_its_name)
{
    flame_plugin folded = rows_emitter;
    folded.name = "folded";
    assert_ok(flame_context_register(ctx, &folded, NULL));
    flame_tree *tree = test_tree(ctx, "a 10\n");
    assert_folded(tree, "a=1,");
    flame_tree_free(tree);

    size_t listed = 0;
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(ctx, i)); i++)
        listed += plugin->role == FLAME_EMITTER && strcmp(plugin->name, "folded") == 0;
    ck_assert_uint_eq(listed, 1);
    folded.emit = NULL;
    ck_assert_int_eq(flame_context_register(ctx, &folded, NULL), FLAME_ERR_ARGUMENT);
}
END_TEST

static const char *const bad_options[][3] = {
    {"tmies", "1", "rows has no option `tmies`; did you mean `times`?"},
    {"zebra", "1", "rows has no option `zebra`"},
    {"times", NULL, "`times` needs a value"},
    {"times", "1.5", "`times` takes a whole number, not \"1.5\""},
    {"times", "0", "`times` must be at least 1, not 0"},
    {"ratio", "1.01", "`ratio` must be at most 1, not 1.01"},
    {"ratio", "0,5", "`ratio` takes a number such as 0.5, not \"0,5\""},
    {"room", "0.5KiB", "`room` must be at least 1K, not 0.5KiB"},
    {"room", "99999999T", "`room` takes a size such as 4096 or 64M, not \"99999999T\""},
    {"medium", "x", "`medium` takes xml|json|terminal, not \"x\""},
    {"gzip", "maybe", "`gzip` takes true or false, not \"maybe\""},
};

START_TEST(a_bad_option_says_what_was_expected)
{
    flame_error err;
    ck_assert_int_eq(
        flame_plugin_check(&rows_emitter, FLAME_OPTS(bad_options[_i][0], bad_options[_i][1]), &err),
        FLAME_ERR_OPTION);
    ck_assert_str_eq(err.message, bad_options[_i][2]);
}
END_TEST

START_TEST(every_builtin_option_has_help_and_a_valid_default)
{
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(NULL, i)); i++) {
        const flame_option *option;
        for (size_t j = 0; (option = flame_plugin_option(plugin, j)); j++) {
            ck_assert_msg(option->help && option->help[0], "%s", option->key);
            flame_plugin alone = {
                .name = "one", .role = FLAME_CORE, .options = option, .option_count = 1};
            flame_error err = {0};
            if (option->fallback)
                ck_assert_msg(flame_plugin_check(&alone, FLAME_OPTS(option->key, option->fallback),
                                                 &err) == FLAME_OK,
                              "%s", err.message);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, an_emitter_gets_its_options_and_those_of_views);
    tcase_add_test(tests, names_stay_text_in_each_medium);
    tcase_add_test(tests, a_reader_and_a_transform_work_too);
    tcase_add_test(tests, a_plugin_hides_the_builtin_of_its_name);
    tcase_add_loop_test(tests, a_bad_option_says_what_was_expected, 0, COUNT(bad_options));
    tcase_add_test(tests, every_builtin_option_has_help_and_a_valid_default);
}
