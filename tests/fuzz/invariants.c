/* What holds after any call, whatever its input was. */
#include "fuzz.h"

static void check_message(const flame_error *err)
{
    flame_str text = {err->message, strnlen(err->message, sizeof err->message)};
    ck_assert_msg(text.len > 0 && text.len < sizeof err->message, "there is no message");
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.data[i] < ' ' || text.data[i] == '\x7F')
            ck_abort_msg("a control character is in: %s", text.data);
    }
}

bool fuzz_succeeded(flame_status status, const flame_error *err)
{
    if (status == FLAME_OK)
        return true;
    ck_assert_int_eq(err->status, status);
    check_message(err);
    ck_assert_msg(status != FLAME_ERR_MEMORY && status != FLAME_ERR_ARGUMENT &&
                      status != FLAME_ERR_IO && status != FLAME_ERR_CALLBACK,
                  "no input is a cause for status %d: %s", status, err->message);
    return false;
}

static void check_links(const flame_tree *tree, int64_t *column, size_t nodes)
{
    assert_ok(flame_tree_column(tree, FLAME_COLUMN_PARENT, 0, 0, nodes, column));
    for (size_t node = 1; node < nodes; node++) {
        if (column[node] >= (int64_t)node)
            ck_abort_msg("node %zu comes before its parent", node);
    }
    int64_t frames = (int64_t)flame_tree_stat(tree, FLAME_STAT_FRAMES);
    assert_ok(flame_tree_column(tree, FLAME_COLUMN_FRAME, 0, 0, nodes, column));
    for (size_t node = 1; node < nodes; node++) {
        if (column[node] >= frames)
            ck_abort_msg("node %zu has no frame", node);
    }
}

static void check_totals(const flame_tree *tree, int64_t *column, size_t nodes)
{
    for (uint32_t metric = 0; metric < flame_tree_stat(tree, FLAME_STAT_METRICS); metric++) {
        assert_ok(flame_tree_column(tree, FLAME_COLUMN_SELF, metric, 0, nodes, column));
        int64_t total = 0, magnitude = 0;
        for (size_t node = 0; node < nodes; node++) {
            if (column[node] == INT64_MIN ||
                __builtin_add_overflow(magnitude, llabs(column[node]), &magnitude))
                ck_abort_msg("the magnitudes of metric %u pass 64 bits", metric);
            total += column[node];
        }
        ck_assert_int_eq(total, flame_tree_total(tree, metric));
    }
}

static void check_samples(const flame_tree *tree)
{
    for (uint32_t i = 0; i < flame_tree_stat(tree, FLAME_STAT_SAMPLES); i++) {
        int64_t node, labels, duration;
        if (flame_tree_column(tree, FLAME_COLUMN_SAMPLE_NODE, 0, i, 1, &node) != FLAME_OK ||
            flame_tree_column(tree, FLAME_COLUMN_SAMPLE_LABELS, 0, i, 1, &labels) != FLAME_OK ||
            flame_tree_column(tree, FLAME_COLUMN_SAMPLE_DURATION, 0, i, 1, &duration) != FLAME_OK ||
            (uint64_t)node >= flame_tree_stat(tree, FLAME_STAT_NODES) ||
            (uint64_t)labels >= flame_tree_stat(tree, FLAME_STAT_LABEL_SETS) || duration < 0)
            ck_abort_msg("sample %u has no node, no labels or a negative duration", i);
    }
}

flame_tree *fuzz_outcome(flame_status status, flame_tree *tree, const flame_error *err)
{
    if (!fuzz_succeeded(status, err)) {
        ck_assert_ptr_null(tree);
        return NULL;
    }
    size_t nodes = (size_t)flame_tree_stat(tree, FLAME_STAT_NODES);
    int64_t *column = calloc(nodes, sizeof *column);
    ck_assert_ptr_nonnull(column);
    check_links(tree, column, nodes);
    check_totals(tree, column, nodes);
    check_samples(tree);
    free(column);
    return tree;
}

static int32_t check_warning(void *user, const flame_error *warning)
{
    (void)user;
    check_message(warning);
    return 0;
}

flame_tree *fuzz_read(const flame_context *ctx, flame_str input, const char *format,
                      flame_opts opts)
{
    flame_source source = {
        .size = sizeof source, .data = input.data, .len = input.len, .warn = check_warning};
    flame_tree *tree = NULL;
    flame_error err = {0};
    flame_status status = flame_read(ctx, &source, format, opts, &tree, &err);
    return fuzz_outcome(status, tree, &err);
}
