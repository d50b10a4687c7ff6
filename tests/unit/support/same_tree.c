/* Comparing trees through text that spells out all that they hold. */
#include "support.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct lines {
    char **items;
    size_t count;
} lines;

static int64_t cell(const flame_tree *tree, int32_t column, uint32_t metric, flame_node_id node)
{
    int64_t value = 0;
    if (flame_tree_column(tree, column, metric, node, 1, &value) != FLAME_OK)
        ck_abort_msg("no column %d for node %u", column, node);
    return value;
}

static void print_bytes(FILE *out, flame_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        fprintf(out, c > ' ' && c <= '~' && c != '%' && c != '|' ? "%c" : "%%%02X", c);
    }
    fputc('|', out);
}

static void print_stack(FILE *out, const flame_tree *tree, flame_node_id node)
{
    for (; node != FLAME_ROOT; node = (flame_node_id)cell(tree, FLAME_COLUMN_PARENT, 0, node)) {
        flame_frame frame = {.size = sizeof frame};
        flame_tree_frame(tree, (flame_frame_id)cell(tree, FLAME_COLUMN_FRAME, 0, node), &frame);
        print_bytes(out, frame.name);
        print_bytes(out, frame.module);
        print_bytes(out, frame.file);
        print_bytes(out, frame.build_id);
        fprintf(out, "%" PRIx64 "|%u|%u|%u|%u|%u < ", frame.address, frame.start_line, frame.line,
                frame.column, frame.kind, frame.flags);
    }
}

/* In time order, a node's line also tells how much weight came before it. */
static char *describe_node(const flame_tree *tree, flame_node_id node, const int64_t *starts)
{
    char *line = NULL;
    size_t len;
    FILE *out = open_memstream(&line, &len);
    print_stack(out, tree, node);
    uint32_t metrics = (uint32_t)flame_tree_stat(tree, FLAME_STAT_METRICS);
    bool has_weight = false;
    for (uint32_t metric = 0; metric < metrics; metric++) {
        int64_t self = cell(tree, FLAME_COLUMN_SELF, metric, node);
        has_weight |= self != 0;
        fprintf(out, " %" PRId64, self);
        if (flame_tree_stat(tree, FLAME_STAT_TIME_ORDERED))
            fprintf(out, "@%" PRId64, starts[node * metrics + metric]);
    }
    fclose(out);
    if (!has_weight)
        line[0] = '\0';
    return line;
}

static char *describe_sample(const flame_tree *tree, uint32_t sample)
{
    char *line = NULL;
    size_t len, count;
    FILE *out = open_memstream(&line, &len);
    fprintf(out, "sample at %" PRId64 "+%" PRId64 " ",
            cell(tree, FLAME_COLUMN_SAMPLE_TIME, 0, sample),
            cell(tree, FLAME_COLUMN_SAMPLE_DURATION, 0, sample));
    flame_labels_id set = (flame_labels_id)cell(tree, FLAME_COLUMN_SAMPLE_LABELS, 0, sample);
    if (flame_tree_labels(tree, set, NULL, 0, &count) != FLAME_OK)
        ck_abort_msg("cannot count the labels of set %u", set);
    flame_label *labels = calloc(count + 1, sizeof *labels);
    labels->size = sizeof *labels;
    if (flame_tree_labels(tree, set, labels, count, &count) != FLAME_OK)
        ck_abort_msg("cannot list the labels of set %u", set);
    for (size_t i = 0; i < count; i++) {
        print_bytes(out, labels[i].key);
        print_bytes(out, labels[i].value);
        print_bytes(out, labels[i].unit);
        fprintf(out, "%" PRIu64 " ", labels[i].flags);
    }
    free(labels);
    print_stack(out, tree, (flame_node_id)cell(tree, FLAME_COLUMN_SAMPLE_NODE, 0, sample));
    bool has_weight = false;
    for (uint32_t metric = 0; metric < flame_tree_stat(tree, FLAME_STAT_METRICS); metric++) {
        int64_t value = cell(tree, FLAME_COLUMN_SAMPLE_VALUE, metric, sample);
        has_weight |= value != 0;
        fprintf(out, " %" PRId64, value);
    }
    fclose(out);
    if (!has_weight)
        line[0] = '\0';
    return line;
}

static int64_t *find_starts(const flame_tree *tree, uint32_t nodes, uint32_t metrics)
{
    int64_t *starts = calloc((size_t)nodes * metrics + 1, sizeof *starts);
    int64_t *totals = calloc(nodes, sizeof *totals);
    int64_t *taken = calloc(nodes, sizeof *taken);
    ck_assert(starts && totals && taken);
    for (uint32_t metric = 0; metric < metrics; metric++) {
        flame_tree_column(tree, FLAME_COLUMN_SELF, metric, 0, nodes, totals);
        memset(taken, 0, nodes * sizeof *taken);
        for (flame_node_id node = nodes - 1; node > 0; node--)
            totals[cell(tree, FLAME_COLUMN_PARENT, 0, node)] += totals[node];
        for (flame_node_id node = 1; node < nodes; node++) {
            int64_t parent = cell(tree, FLAME_COLUMN_PARENT, 0, node);
            starts[node * metrics + metric] = starts[parent * metrics + metric] + taken[parent] +
                                              cell(tree, FLAME_COLUMN_SELF_BEFORE, metric, node);
            taken[parent] += totals[node];
        }
    }
    free(taken);
    free(totals);
    return starts;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

/* Sorted so that the empty lines, of nodes without weight, come last. */
static lines describe(const flame_tree *tree)
{
    uint32_t nodes = (uint32_t)flame_tree_stat(tree, FLAME_STAT_NODES);
    int64_t *starts = find_starts(tree, nodes, (uint32_t)flame_tree_stat(tree, FLAME_STAT_METRICS));
    uint32_t samples = (uint32_t)flame_tree_stat(tree, FLAME_STAT_SAMPLES);
    lines all = {calloc(nodes + samples, sizeof(char *)), nodes + samples};
    ck_assert_ptr_nonnull(all.items);
    for (flame_node_id node = 0; node < nodes; node++)
        all.items[node] = describe_node(tree, node, starts);
    for (uint32_t sample = 0; sample < samples; sample++)
        all.items[nodes + sample] = describe_sample(tree, sample);
    qsort(all.items, all.count, sizeof(char *), compare_lines);
    free(starts);
    return all;
}

static void free_lines(lines all)
{
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i]);
    free(all.items);
}

static void assert_same_description(const flame_tree *actual, const flame_tree *expected)
{
    static const int32_t stats[] = {FLAME_STAT_METRICS, FLAME_STAT_META, FLAME_STAT_TIME_ORDERED};
    for (size_t i = 0; i < COUNT(stats); i++)
        ck_assert_msg(flame_tree_stat(actual, stats[i]) == flame_tree_stat(expected, stats[i]),
                      "stat %d differs", stats[i]);

    flame_metric ours = {.size = sizeof ours};
    flame_metric theirs = ours;
    for (uint32_t i = 0; flame_tree_metric(expected, i, &theirs) == FLAME_OK; i++) {
        assert_ok(flame_tree_metric(actual, i, &ours));
        ck_assert_str_eq(ours.name, theirs.name);
        ck_assert_str_eq(ours.unit, theirs.unit);
        ck_assert(ours.decimals == theirs.decimals && ours.flags == theirs.flags &&
                  ours.run == theirs.run);
        ck_assert_int_eq(flame_tree_total(actual, i), flame_tree_total(expected, i));
    }
    const char *facts[4];
    for (uint32_t i = 0; flame_tree_meta(expected, i, &facts[0], &facts[1]) == FLAME_OK; i++) {
        assert_ok(flame_tree_meta(actual, i, &facts[2], &facts[3]));
        ck_assert_str_eq(facts[2], facts[0]);
        ck_assert_str_eq(facts[3], facts[1]);
    }
}

void assert_same_tree(const flame_tree *actual, const flame_tree *expected)
{
    assert_same_description(actual, expected);
    lines ours = describe(actual);
    lines theirs = describe(expected);
    for (size_t i = 0; i < ours.count || i < theirs.count; i++) {
        const char *got = i < ours.count ? ours.items[i] : "";
        const char *wanted = i < theirs.count ? theirs.items[i] : "";
        if (strcmp(got, wanted) != 0)
            ck_abort_msg("got\n%.1500s\nexpected\n%.1500s", got, wanted);
    }
    free_lines(ours);
    free_lines(theirs);
}
