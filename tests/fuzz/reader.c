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

/* Appends the reader's switches and the time order, as the bits of `choice` say. */
static void choose_options(const flame_plugin *reader, size_t choice, const char **opts)
{
    size_t count = 0;
    while (opts[count])
        count++;
    if (choice & 1) {
        opts[count++] = "order";
        opts[count++] = "time";
    }
    const flame_option *option;
    for (size_t i = 0; (option = flame_plugin_option(reader, i)); i++) {
        if (option->type == FLAME_OPTION_BOOL && (choice >>= 1) & 1) {
            ck_assert_uint_lt(count + 2, MAX_STRINGS);
            opts[count++] = option->key;
            opts[count++] = "true";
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
    if (input.len % 7 == 0) /* now and then, as it is the slower part */
        check_streaming(ctx, input, format, opts, tree);
    flame_tree_free(tree);
}
