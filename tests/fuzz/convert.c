/* Reading with detection, then every emitter, one transform, a diff and a merge. */
#include "fuzz.h"

static bool is_one_of(const char *name, flame_opts names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* Of the default metric. A format may store it with other decimals. */
static void assert_same_total(const flame_tree *actual, const flame_tree *expected,
                              const char *format)
{
    const flame_tree *trees[] = {actual, expected};
    int64_t totals[2];
    flame_metric metrics[2] = {{.size = sizeof *metrics}, {.size = sizeof *metrics}};
    for (size_t i = 0; i < COUNT(trees); i++) {
        assert_ok(flame_tree_metric(trees[i], 0, &metrics[i]));
        totals[i] = flame_tree_total(trees[i], 0);
        for (; metrics[i].decimals && totals[i] % 10 == 0; metrics[i].decimals--)
            totals[i] /= 10;
    }
    ck_assert_msg(totals[0] == totals[1] && metrics[0].decimals == metrics[1].decimals,
                  "%s turns a total of %llde-%u into %llde-%u", format, (long long)totals[1],
                  metrics[1].decimals, (long long)totals[0], metrics[0].decimals);
}

static void check_read_back(const flame_tree *tree, const char *format, flame_str written)
{
    const flame_context *ctx = flame_tree_context(tree);
    bool keeps_all = is_one_of(format, FLAME_OPTS("json", "html"));
    bool keeps_total =
        flame_tree_total(tree, 0) != 0 && is_one_of(format, FLAME_OPTS("folded", "pprof", "svg"));
    const flame_plugin *reader;
    if (flame_tree_stat(tree, FLAME_STAT_METRICS) == 0 || !(keeps_all || keeps_total) ||
        flame_plugin_find(ctx, FLAME_READER, format, &reader, NULL) != FLAME_OK)
        return;
    test_reading again =
        test_try_read(ctx, written.data, written.len, format, FLAME_OPTS("keep", "all"));
    /* Nor can folded text tell names that all end in a number from a diff. */
    if (again.status != FLAME_OK && strstr(again.err.message, "`counts=1`"))
        again = test_try_read(ctx, written.data, written.len, format, FLAME_OPTS("counts", "1"));
    ck_assert_msg(again.status == FLAME_OK, "our own %s: %s", format, again.err.message);
    /* Folded text cannot tell a first stack "Samples: 5" from a title, and says so. */
    if (keeps_all)
        assert_same_tree(again.tree, tree);
    else if (!strstr(again.warnings, "looks like a title"))
        assert_same_total(again.tree, tree, format);
    flame_tree_free(again.tree);
}

static void check_emitter(const flame_tree *tree, const char *format)
{
    char *data = NULL;
    size_t len = 0;
    flame_error err = {0};
    flame_opts opts = FLAME_OPTS("?no-script", "true");
    if (fuzz_succeeded(flame_emit_buffer(tree, format, opts, &data, &len, &err), &err))
        check_read_back(tree, format, (flame_str){data, len});
    flame_buffer_free(data);
}

/* Merges `tree` into `sum`, after comparing the two. */
static void check_combining(flame_tree *sum, const flame_tree *tree)
{
    flame_tree *diff = NULL;
    flame_error err = {0};
    flame_status status = flame_tree_diff(sum, tree, NULL, &diff, &err);
    if (fuzz_outcome(status, diff, &err))
        check_emitter(diff, "top");
    flame_tree_free(diff);

    int64_t total = flame_tree_total(sum, 0);
    if (!fuzz_succeeded(flame_tree_merge(sum, tree, NULL, &err), &err))
        ck_assert_int_eq(flame_tree_total(sum, 0), total);
    fuzz_outcome(FLAME_OK, sum, &err);
}

static void check_transform(const flame_tree *tree, const flame_plugin *transform)
{
    flame_tree *result = NULL;
    flame_error err = {0};
    flame_status status =
        flame_tree_transform(tree, transform->name, test_plugin_options(transform), &result, &err);
    if (!fuzz_outcome(status, result, &err))
        return;
    if (!is_one_of(transform->name,
                   FLAME_OPTS("base", "callers", "exclude", "focus", "scale", "label", "time")))
        ck_assert_msg(flame_tree_total(result, 0) == flame_tree_total(tree, 0),
                      "%s changes the total", transform->name);
    check_combining(result, tree);
    flame_tree_free(result);
}

void fuzz_convert(const flame_context *ctx, flame_str input)
{
    flame_tree *tree = fuzz_read(ctx, input, NULL,
                                 FLAME_OPTS(FUZZ_LIMITS, "keep", input.len % 3 ? "all" : "none"));
    if (!tree)
        return;
    const flame_plugin *emitter;
    for (int i = 0; (emitter = test_plugin(FLAME_EMITTER, i)); i++)
        check_emitter(tree, emitter->name);
    int choice = (int)input.len % test_plugin_count(FLAME_TRANSFORM);
    check_transform(tree, test_plugin(FLAME_TRANSFORM, choice));
    flame_tree_free(tree);
}
