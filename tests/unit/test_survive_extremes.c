/* Input just under the limits goes through everything on a small thread stack. */
#include "support/everything.h"

#include <pthread.h>

enum { STACK_BYTES = 256 * 1024, MAX_DEPTH = 100000, MAX_NAME = 1 << 20 };

/* One stack as deep as may be, and one name as long. */
static flame_tree *extreme_tree(const flame_context *ctx, bool in_time)
{
    char *text = malloc(2 * MAX_DEPTH + MAX_NAME + 16);
    char *end = text;
    for (size_t i = 1; i < MAX_DEPTH; i++)
        end = stpcpy(end, i % 3 ? "a;" : "b;");
    end = stpcpy(end, "z 2\n");
    stpcpy((char *)memset(end, '<', MAX_NAME) + MAX_NAME, " 4\n");
    flame_tree *tree = test_read(
        ctx, text, "folded",
        FLAME_OPTS("order", in_time ? "time" : "merged", "keep", "all", "set-label", "tid=1"));
    flame_sample timed = {.size = sizeof timed, .node = MAX_DEPTH, .time = 5};
    assert_ok(flame_tree_add_samples(tree, &timed, 1, &(int64_t){1}, 1));
    free(text);
    return tree;
}

static void emit_and_read_back(const flame_context *ctx, const flame_tree *tree,
                               const flame_plugin *emitter)
{
    char *data;
    size_t len;
    flame_error err = {0};
    flame_status status = flame_emit_buffer(tree, emitter->name, NULL, &data, &len, &err);
    if (!test_is_supported(status))
        return;
    ck_assert_msg(status == FLAME_OK && len > 0, "%s: %s", emitter->name, err.message);
    ck_assert_uint_lt(len, 200 << 20);
    const flame_plugin *reader;
    if (flame_plugin_find(ctx, FLAME_READER, emitter->name, &reader, NULL) == FLAME_OK) {
        test_reading reading = test_try_read(ctx, data, len, NULL, NULL);
        ck_assert_msg(reading.status == FLAME_OK, "%s: %s", emitter->name, reading.err.message);
        ck_assert_int_eq(flame_tree_total(reading.tree, 0), 7);
        flame_tree_free(reading.tree);
    }
    flame_buffer_free(data);
}

static void transform(const flame_tree *tree, const flame_plugin *plugin)
{
    flame_tree *result;
    flame_error err = {0};
    flame_status status =
        flame_tree_transform(tree, plugin->name, test_plugin_options(plugin), &result, &err);
    ck_assert_msg(status == FLAME_OK || !test_is_supported(status), "%s: %s", plugin->name,
                  err.message);
    flame_tree_free(result);
}

static void *run_plugin(void *user)
{
    const flame_plugin *plugin = user;
    flame_context *ctx;
    assert_ok(flame_context_new(NULL, NULL, &ctx));
    flame_tree *trees[3] = {extreme_tree(test_with_optional(ctx), false), extreme_tree(ctx, true)};
    assert_ok(flame_tree_diff(trees[1], trees[0], NULL, &trees[2], NULL));
    for (size_t i = 0; i < COUNT(trees); i++) {
        if (plugin->role == FLAME_TRANSFORM)
            transform(trees[i], plugin);
        else if (i < 2 || strcmp(plugin->name, "speedscope") != 0) /* that reads a diff as a sum */
            emit_and_read_back(ctx, trees[i], plugin);
        flame_tree_free(trees[i]);
    }
    flame_context_free(ctx);
    return NULL;
}

static void on_a_small_stack(const flame_plugin *plugin)
{
    pthread_attr_t attributes;
    pthread_t thread;
    ck_assert_int_eq(pthread_attr_init(&attributes), 0);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, STACK_BYTES), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, run_plugin, (void *)plugin), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

START_TEST(each_emitter)
{
    on_a_small_stack(test_plugin(FLAME_EMITTER, _i));
}
END_TEST

START_TEST(each_transform)
{
    on_a_small_stack(test_plugin(FLAME_TRANSFORM, _i));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_emitter, 0, test_plugin_count(FLAME_EMITTER));
    tcase_add_loop_test(tests, each_transform, 0, test_plugin_count(FLAME_TRANSFORM));
}
