/* Seeded properties of merging, diffs and transforms, against a naive model. */
#include "support/support.h"

#include <stdio.h>

enum { SEEDS = 40, STACKS = 60, MAX_DEPTH = 6, LINE_BYTES = 64 };

/* The model: a plain list of stacks, in which each letter is a frame. */
typedef struct sample {
    char stack[MAX_DEPTH + 1];
    int64_t weight;
} sample;

typedef struct model {
    sample samples[3 * STACKS];
    size_t count;
} model;

static void add_random(model *profile, uint64_t *state)
{
    for (size_t i = 0; i < STACKS; i++) {
        sample next = {.weight = (int64_t)test_random(state, 100) - 10};
        for (size_t depth = test_random(state, MAX_DEPTH + 1); depth-- > 0;)
            next.stack[depth] = (char)('a' + test_random(state, 4));
        profile->samples[profile->count++] = next;
    }
}

static flame_tree *tree_of(const sample *samples, size_t count)
{
    static const char *const letters[] = {"a", "b", "c", "d"};
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    for (size_t i = 0; i < count; i++) {
        const char *names[MAX_DEPTH];
        size_t depth = strlen(samples[i].stack);
        for (size_t level = 0; level < depth; level++)
            names[level] = letters[samples[i].stack[level] - 'a'];
        assert_ok(flame_tree_add_names(tree, names, depth, samples[i].weight));
    }
    return tree;
}

static int compare_samples(const void *a, const void *b)
{
    return strcmp(((const sample *)a)->stack, ((const sample *)b)->stack);
}

/* Compares with folded text that is made without the library. */
static void assert_models(const flame_tree *tree, model profile)
{
    char text[COUNT(profile.samples) * LINE_BYTES] = "";
    char *end = text;
    int64_t sum = 0;
    qsort(profile.samples, profile.count, sizeof(sample), compare_samples);
    for (size_t i = 0; i < profile.count; i++) {
        const sample *next = &profile.samples[i];
        sum += next->weight;
        if (sum == 0 || (i + 1 < profile.count && compare_samples(next, next + 1) == 0))
            continue;
        for (const char *frame = next->stack; *frame; frame++)
            end += sprintf(end, frame[1] ? "%c;" : "%c", *frame);
        end += sprintf(end, " %lld\n", (long long)sum);
        sum = 0;
    }
    assert_folded(tree, text);
}

START_TEST(merges_in_any_order_match_the_model)
{
    static const size_t orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                       {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    uint64_t state = (uint64_t)_i;
    model all = {0};
    for (int part = 0; part < 3; part++)
        add_random(&all, &state);
    for (size_t i = 0; i < 2 * COUNT(orders); i++) {
        flame_tree *parts[3];
        for (size_t part = 0; part < 3; part++)
            parts[part] = tree_of(all.samples + orders[i / 2][part] * STACKS, STACKS);
        assert_ok(flame_tree_merge(parts[i % 2], parts[2], NULL, NULL));
        assert_ok(flame_tree_merge(parts[0], parts[1], NULL, NULL));
        assert_models(parts[0], all);
        for (size_t part = 0; part < 3; part++)
            flame_tree_free(parts[part]);
    }
}
END_TEST

static void turn_over(char *stack)
{
    for (size_t i = 0, len = strlen(stack); i < len / 2; i++) {
        char frame = stack[i];
        stack[i] = stack[len - 1 - i];
        stack[len - 1 - i] = frame;
    }
}

/* What the transform called `name` does to one stack, with the options below. */
static sample apply_naively(const char *name, sample old)
{
    sample new = {.weight = old.weight};
    const char *match = strchr(old.stack, 'b');
    bool is_callers = strcmp(name, "callers") == 0;
    bool is_base = strcmp(name, "base") == 0;
    if (match ? strcmp(name, "exclude") == 0 : is_callers || is_base || strcmp(name, "focus") == 0)
        return (sample){0};
    for (size_t i = 0, len = 0; old.stack[i]; i++) {
        const char *frame = &old.stack[i];
        if ((is_base && frame < match) || (is_callers && frame > match) ||
            (strcmp(name, "hide") == 0 && *frame == 'b') ||
            (strcmp(name, "limit-depth") == 0 && i >= 2) ||
            (strcmp(name, "fold-recursion") == 0 && i > 0 && *frame == frame[-1]))
            continue;
        new.stack[len++] = (char)(strcmp(name, "rename") == 0 && *frame == 'b' ? 'c' : *frame);
    }
    if (is_callers || strcmp(name, "reverse") == 0)
        turn_over(new.stack);
    return new;
}

static flame_tree *step(const flame_tree *tree, const char *const *name_and_opts)
{
    flame_tree *result = NULL;
    assert_ok(flame_tree_transform(tree, name_and_opts[0], name_and_opts + 1, &result, NULL));
    return result;
}

START_TEST(transforms_match_the_model)
{
    static const char *const steps[][4] = {
#if FLAME_WITH_PCRE2
        {"focus", "pattern", "b"},
        {"exclude", "pattern", "b"},
        {"hide", "pattern", "b"},
        {"base", "pattern", "b"},
        {"callers", "pattern", "b"},
        {"rename", "rule", "b=>c"},
#endif
        {"reverse"},
        {"fold-recursion"},
        {"limit-depth", "depth", "2"},
    };
    uint64_t state = (uint64_t)_i;
    model profile = {0};
    add_random(&profile, &state);
    flame_tree *tree = tree_of(profile.samples, profile.count);
    for (size_t i = 0; i < COUNT(steps); i++) {
        model expected = profile;
        for (size_t j = 0; j < profile.count; j++)
            expected.samples[j] = apply_naively(steps[i][0], profile.samples[j]);
        flame_tree *result = step(tree, steps[i]);
        assert_models(result, expected);
        flame_tree_free(result);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(the_table_matches_the_model)
{
    uint64_t state = (uint64_t)_i;
    model profile = {0};
    add_random(&profile, &state);
    flame_tree *tree = tree_of(profile.samples, profile.count);
    flame_table *table = NULL;
    assert_ok(flame_table_new(tree, NULL, &table, NULL));
    flame_function functions[4] = {{.size = sizeof(flame_function)}};
    ck_assert_uint_eq(flame_table_count(table), COUNT(functions));
    assert_ok(flame_table_functions(table, 0, COUNT(functions), functions));
    for (size_t i = 0; i < COUNT(functions); i++) {
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_tree_frame(tree, functions[i].frame, &frame));
        int64_t self = 0;
        int64_t total = 0;
        for (size_t j = 0; j < profile.count; j++) {
            const char *last = strrchr(profile.samples[j].stack, frame.name.data[0]);
            total += last ? profile.samples[j].weight : 0;
            self += last && !last[1] ? profile.samples[j].weight : 0;
        }
        ck_assert_int_eq(functions[i].self, self);
        ck_assert_int_eq(functions[i].total, total);
        ck_assert(i == 0 || llabs(functions[i - 1].self) >= llabs(self));
    }
    flame_table_free(table);
    flame_tree_free(tree);
}
END_TEST

static flame_tree *rich_tree(int seed, unsigned more)
{
    unsigned always = RANDOM_RICH_FRAMES | RANDOM_ODD_NAMES | RANDOM_METRICS | RANDOM_NEGATIVE;
    return test_random_tree(NULL, (uint64_t)seed, STACKS, always | more);
}

START_TEST(a_diff_with_itself_shows_no_change)
{
    flame_tree *tree = rich_tree(_i, _i % 2 ? RANDOM_TIME_ORDER : 0);
    flame_tree *diff = NULL;
    const char *match = (const char *[]){"function", "line", "address"}[_i % 3];
    assert_ok(flame_tree_diff(tree, tree, FLAME_OPTS("match", match), &diff, NULL));
    flame_view *view = NULL;
    assert_ok(flame_view_new(diff, NULL, &view, NULL));
    for (size_t i = flame_view_count(view); i-- > 0;) {
        flame_row row = {.size = sizeof row};
        assert_ok(flame_view_rows(view, i, 1, &row));
        ck_assert_int_eq(row.base_self, row.self);
        ck_assert(i > 0 || row.base_total == flame_tree_total(tree, 0));
    }
    flame_view_free(view);
    flame_tree_free(diff);
    flame_tree_free(tree);
}
END_TEST

START_TEST(reversing_twice_changes_nothing)
{
    flame_tree *tree = rich_tree(_i, _i % 2 ? RANDOM_DIFF : 0);
    flame_tree *once = step(tree, FLAME_OPTS("reverse"));
    flame_tree *twice = step(once, FLAME_OPTS("reverse"));
    assert_same_tree(twice, tree);
    flame_tree_free(twice);
    flame_tree_free(once);
    flame_tree_free(tree);
}
END_TEST

START_TEST(every_metric_keeps_its_weight)
{
    static const char *const steps[][4] = {
#if FLAME_WITH_PCRE2
        {"hide", "pattern", "[a-e1]"},
#endif
        {"prune", "keep", "3%"},
        {"prune", "keep", "25"},
        {"fold-recursion"},
        {"reverse"},
        {"ungroup"},
        {"limit-depth", "depth", "2"},
        {"granularity", "detail", "module"},
    };
    flame_tree *tree = rich_tree(_i, (unsigned[]){0, RANDOM_DIFF, RANDOM_TIME_ORDER}[_i % 3]);
    for (size_t i = 0; i < COUNT(steps); i++) {
        flame_tree *result = step(tree, steps[i]);
        for (uint32_t metric = 0; metric < flame_tree_stat(tree, FLAME_STAT_METRICS); metric++)
            ck_assert_int_eq(flame_tree_total(result, metric), flame_tree_total(tree, metric));
        flame_tree_free(result);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(pruning_keeps_to_its_count_whatever_the_ids)
{
    char keep[16];
    snprintf(keep, sizeof keep, "%d", 2 + _i);
    flame_tree *chart = rich_tree(_i, RANDOM_TIME_ORDER);
    flame_tree *tree = rich_tree(_i, 0);
    flame_tree *reversed = step(tree, FLAME_OPTS("reverse"));
    flame_tree *renumbered = step(reversed, FLAME_OPTS("reverse"));
    flame_tree *trees[] = {tree, renumbered, chart};
    flame_tree *pruned[COUNT(trees)];
    for (size_t i = 0; i < COUNT(trees); i++) {
        pruned[i] = step(trees[i], FLAME_OPTS("prune", "keep", keep));
        ck_assert_uint_le(flame_tree_stat(pruned[i], FLAME_STAT_NODES), 2 + (unsigned)_i);
    }
    assert_same_tree(pruned[1], pruned[0]);
    for (size_t i = 0; i < COUNT(trees); i++) {
        flame_tree_free(pruned[i]);
        flame_tree_free(trees[i]);
    }
    flame_tree_free(reversed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, merges_in_any_order_match_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, transforms_match_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, the_table_matches_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, a_diff_with_itself_shows_no_change, 0, SEEDS);
    tcase_add_loop_test(tests, reversing_twice_changes_nothing, 0, SEEDS);
    tcase_add_loop_test(tests, every_metric_keeps_its_weight, 0, SEEDS);
    tcase_add_loop_test(tests, pruning_keeps_to_its_count_whatever_the_ids, 0, SEEDS);
}
