/* Every later release must open the files in tests/data/stored-1.0 whole. Never rewrite them:
 * they are what 1.0 wrote for the two trees below. */
#include "support/everything.h"

#include <stdio.h>

#define TEXT(literal)                                                                              \
    {                                                                                              \
        (literal), sizeof(literal) - 1                                                             \
    }

/* clang-format off */
enum { PROCESS, THREAD, LABEL, MAIN, PARSE, INLINED, JIT, SCRIPT, KERNEL, WAKER, ODD, EMPTY, LOST };
static const flame_frame frames[] = {
    [PROCESS] = {.name = TEXT("server"), .kind = FLAME_KIND_PROCESS},
    [THREAD] = {.name = TEXT("worker 1"), .kind = FLAME_KIND_THREAD},
    [LABEL] = {.name = TEXT("eu"), .module = TEXT("region"), .kind = FLAME_KIND_LABEL},
    [MAIN] = {.name = TEXT("main"), .module = TEXT("/opt/server"), .file = TEXT("main.c"),
              .build_id = TEXT("ab12"), .address = 0x1040, .line = 7, .column = 2,
              .kind = FLAME_KIND_NATIVE},
    [PARSE] = {.name = TEXT("parse<T>(\"&\")"), .file = TEXT("parse.cc"), .line = 90},
    [INLINED] = {.name = TEXT("gr\303\266\303\237e"), .flags = FLAME_FRAME_INLINED},
    [JIT] = {.name = TEXT("Map.get"), .kind = FLAME_KIND_JIT},
    [SCRIPT] = {.name = TEXT("</script>"), .kind = FLAME_KIND_INTERPRETED},
    [KERNEL] = {.name = TEXT("read"), .address = 0xffffffff81000010, .kind = FLAME_KIND_KERNEL,
                .flags = FLAME_FRAME_MARKED},
    [WAKER] = {.name = TEXT("wake"), .flags = FLAME_FRAME_WAKER | FLAME_FRAME_MARKED},
    [ODD] = {.name = TEXT("caf\351\001")},
    [EMPTY] = {.name = TEXT("")},
    [LOST] = {.name = TEXT("[lost]"), .kind = FLAME_KIND_LOST},
};

static const struct {
    size_t depth;
    int path[6];
    int64_t values[2];
} stacks[] = {
    {5, {PROCESS, THREAD, MAIN, PARSE, INLINED}, {150, 4096}},
    {3, {PROCESS, THREAD, MAIN}, {25, 0}},
    {6, {PROCESS, THREAD, MAIN, PARSE, KERNEL, WAKER}, {300, -512}},
    {0, {0}, {10, 1}},
    {3, {LABEL, JIT, SCRIPT}, {75, 9007199254740993}},
    {3, {LABEL, EMPTY, ODD}, {40, 8}},
    {1, {LOST}, {5, 0}},
};
/* clang-format on */

/* Each `variant` above 0 lacks one of the stacks, and has the others heavier. */
static flame_tree *profile(const char *order, size_t variant)
{
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("order", order), &tree, NULL));
    flame_metric cpu = {sizeof cpu, "cpu", "seconds", .decimals = 2};
    flame_metric alloc = {sizeof alloc, "alloc", "bytes", .decimals = 0};
    assert_ok(flame_tree_add_metric(tree, &cpu, NULL));
    assert_ok(flame_tree_add_metric(tree, &alloc, NULL));
    assert_ok(flame_tree_set_meta(tree, "title", "Tea & <cake>"));
    assert_ok(flame_tree_set_meta(tree, "host", "caf\303\251"));

    for (size_t i = 0; i < COUNT(stacks); i++) {
        flame_frame_id ids[COUNT(stacks->path)];
        for (size_t level = 0; level < stacks[i].depth; level++) {
            flame_frame frame = frames[stacks[i].path[level]];
            frame.size = sizeof frame;
            assert_ok(flame_tree_intern(tree, &frame, &ids[level]));
        }
        int64_t values[] = {stacks[i].values[0] + (int64_t)variant, stacks[i].values[1]};
        if (i + 1 != variant)
            assert_ok(flame_tree_add_stack(tree, ids, stacks[i].depth, 0, values, COUNT(values)));
    }
    return tree;
}

static flame_tree *two_runs(size_t first, size_t second)
{
    flame_tree *all = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &all, NULL));
    for (int i = 0; i < 2; i++) {
        flame_tree *run = profile("merged", i ? second : first);
        assert_ok(flame_tree_merge(all, run, FLAME_OPTS("as-run", "true"), NULL));
        flame_tree_free(run);
    }
    return all;
}

static flame_tree *original(bool is_diff)
{
    if (!is_diff)
        return profile("time", 0);
    flame_tree *before = two_runs(1, 1);
    flame_tree *after = two_runs(5, 6);
    flame_tree *diff = NULL;
    assert_ok(flame_tree_diff(before, after, FLAME_OPTS("match", "address"), &diff, NULL));
    flame_tree_free(after);
    flame_tree_free(before);
    return diff;
}

static flame_tree *open_stored(const flame_context *ctx, bool is_diff, const char *suffix)
{
    char name[64];
    size_t len = 0;
    snprintf(name, sizeof name, "stored-1.0/%s.%s", is_diff ? "diff" : "chart", suffix);
    char *bytes = test_fixture(name, &len);
    test_reading reading = test_try_read(ctx, bytes, len, NULL, NULL);
    free(bytes);
    ck_assert_msg(reading.status == FLAME_OK, "%s: %s", name, reading.err.message);
    ck_assert_str_eq(reading.warnings, "");
    return reading.tree;
}

static const char *const lossless[] = {
    "json",
#if FLAME_WITH_ZLIB
    "html.gz",
    "pb.gz",
#endif
};

START_TEST(a_lossless_file_gives_the_whole_tree)
{
    flame_tree *expected = original(_i % 2);
    flame_tree *stored = open_stored(NULL, _i % 2, lossless[_i / 2]);
    assert_same_tree(stored, expected);
    flame_tree_free(stored);
    flame_tree_free(expected);
}
END_TEST

#if FLAME_WITH_XML
START_TEST(a_picture_gives_its_title_and_every_stack_of_its_metric)
{
    flame_context *ctx = NULL;
    assert_ok(flame_context_new(NULL, NULL, &ctx));
    flame_tree *expected = original(_i);
    flame_tree *stored = open_stored(test_with_optional(ctx), _i, "svg");
    char *folded = test_emit(expected, "folded", FLAME_OPTS("sort", "name"), NULL);
    assert_folded_with(stored, FLAME_OPTS("sort", "name"), folded);

    flame_metric metric = {.size = sizeof metric};
    const char *fact[2];
    assert_ok(flame_tree_metric(stored, 0, &metric));
    ck_assert_str_eq(metric.name, "cpu");
    ck_assert_str_eq(metric.unit, "seconds");
    assert_ok(flame_tree_meta(stored, 0, &fact[0], &fact[1]));
    ck_assert_str_eq(fact[1], "Tea & <cake>");

    flame_buffer_free(folded);
    flame_tree_free(stored);
    flame_tree_free(expected);
    flame_context_free(ctx);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_lossless_file_gives_the_whole_tree, 0, 2 * COUNT(lossless));
#if FLAME_WITH_XML
    tcase_add_loop_test(tests, a_picture_gives_its_title_and_every_stack_of_its_metric, 0, 2);
#endif
}
