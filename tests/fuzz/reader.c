/* One reader. An input is a plain file of its format; its length chooses the options. */
#include "fuzz.h"

enum { MAX_STRINGS = 64, PIECE = 61 };

static int32_t give_piece(void *user, void *buffer, size_t capacity, size_t *got)
{
    flame_str *rest = user;
    size_t most = capacity < PIECE ? capacity : PIECE;
    *got = rest->len < most ? rest->len : most;
    memcpy(buffer, rest->data, *got);
    *rest = (flame_str){rest->data + *got, rest->len - *got};
    return 0;
}

/* How the bytes arrive makes no difference. */
static void check_streaming(const flame_context *ctx, flame_str input, const char *format,
                            flame_opts opts, const flame_tree *whole)
{
    flame_source source = {.size = sizeof source, .read = give_piece, .user = &input};
    flame_tree *tree = NULL;
    flame_error err = {0};
    flame_status status = flame_read(ctx, &source, format, opts, &tree, &err);
    ck_assert_msg(!fuzz_outcome(status, tree, &err) == !whole, "only in pieces: %s",
                  tree ? "it is read" : err.message);
    if (tree)
        assert_same_tree(tree, whole);
    flame_tree_free(tree);
}

/* Several inputs go into one tree as they come, which is another path than merging. */
static void check_twice(const flame_context *ctx, flame_str input, const char *format,
                        flame_opts opts, const flame_tree *once)
{
    flame_source source = {.size = sizeof source, .data = input.data, .len = input.len};
    const flame_source sources[] = {source, source};
    flame_tree *tree = NULL;
    flame_error err = {0};
    flame_status status = flame_read_many(ctx, sources, COUNT(sources), format, opts, &tree, &err);
    if (fuzz_outcome(status, tree, &err)) {
        ck_assert_ptr_nonnull(once);
        ck_assert_int_eq(flame_tree_total(tree, 0) - flame_tree_total(once, 0),
                         flame_tree_total(once, 0));
    } else if (once) {
        ck_assert_msg(status == FLAME_ERR_OVERFLOW || status == FLAME_ERR_LIMIT, "%s", err.message);
    }
    flame_tree_free(tree);
}

/* A value other than the default, or NULL. */
static const char *other_value(const flame_option *option)
{
    static const char *const values[][2] = {
        {"group-by", "tenant"}, {"label", "tenant!=a"}, {"skip-after", "main"}};
    for (size_t i = 0; i < COUNT(values); i++) {
        if (strcmp(values[i][0], option->key) == 0)
            return values[i][1];
    }
    if (option->type == FLAME_OPTION_CHOICE)
        return strrchr(option->allowed, '|') + 1;
    return option->type == FLAME_OPTION_BOOL ? "true" : NULL;
}

/* Appends the reader's options, the time order and keeping, as the bits of `choice` say. */
static void choose_options(const flame_plugin *reader, size_t choice, const char **opts)
{
    size_t count = 0;
    while (opts[count])
        count++;
    if (choice & 1) {
        opts[count++] = "order";
        opts[count++] = "time";
    }
    if ((choice >>= 1) & 1) {
        opts[count++] = "keep";
        opts[count++] = "all";
    }
    const flame_option *option;
    for (size_t i = 0; (option = flame_plugin_option(reader, i)); i++) {
        if (other_value(option) && (choice >>= 1) & 1) {
            ck_assert_uint_lt(count + 2, MAX_STRINGS);
            opts[count++] = option->key;
            opts[count++] = other_value(option);
        }
    }
}

void fuzz_reader(const flame_context *ctx, const char *format, flame_str input)
{
    const flame_plugin *reader;
    assert_ok(flame_plugin_find(ctx, FLAME_READER, format, &reader, NULL));
    const char *opts[MAX_STRINGS] = {FUZZ_LIMITS};
    if (input.len % 2)
        choose_options(reader, input.len / 2, opts);
    flame_tree *tree = fuzz_read(ctx, input, format, opts);
    /* Only now and then, as these are the slower part. */
    if (input.len % 7 == 0)
        check_streaming(ctx, input, format, opts, tree);
    if (input.len % 7 == 1)
        check_twice(ctx, input, format, opts, tree);
    flame_tree_free(tree);
}
