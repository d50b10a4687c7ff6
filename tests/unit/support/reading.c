#include "reading.h"

void assert_stacks(const char *text, flame_opts opts, const char *folded)
{
    flame_tree *tree = test_read(NULL, text, NULL, opts);
    assert_folded(tree, folded);
    flame_tree_free(tree);
}

void assert_stacks_and_warning(const char *text, const char *folded, const char *words)
{
    test_reading reading = test_try_read(NULL, text, strlen(text), NULL, NULL);
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    assert_folded(reading.tree, folded);
    assert_contains(reading.warnings, words);
    flame_tree_free(reading.tree);
}

void assert_metric(const flame_tree *tree, uint32_t index, const char *name, const char *unit,
                   int64_t total)
{
    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(tree, index, &metric));
    ck_assert_str_eq(metric.name, name);
    ck_assert_str_eq(metric.unit, unit);
    ck_assert_int_eq(flame_tree_total(tree, index), total);
}

flame_frame test_frame_named(const flame_tree *tree, const char *name)
{
    flame_frame frame = {.size = sizeof frame};
    for (flame_frame_id id = 0; flame_tree_frame(tree, id, &frame) == FLAME_OK; id++) {
        if (strcmp(frame.name.data, name) == 0)
            return frame;
    }
    ck_abort_msg("no frame is named %s", name);
    return frame;
}

void assert_text(flame_str actual, const char *expected)
{
    ck_assert_str_eq(actual.data, expected);
}
