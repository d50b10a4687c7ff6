/* What a tree that keeps samples gives up under "max-bytes", and what it then says. */
#include "support/support.h"

#include <stdio.h>

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define MIDNIGHT (1790812800 * SECOND) /* 2026-10-01 */

enum { MEGABYTE = 1024 * 1024, MOST_LABELS = 48 };

typedef struct label_text {
    char key[24], value[24];
} label_text;

static label_text numbered(const char *key, uint32_t number)
{
    label_text label;
    snprintf(label.key, sizeof label.key, "%s", key);
    snprintf(label.value, sizeof label.value, "v%u", number);
    return label;
}

static flame_tree *budgeted(const char *keep)
{
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", keep, "max-bytes", "1M"), &tree, NULL));
    return tree;
}

static void add(flame_tree *tree, uint32_t function, const label_text *texts, size_t count,
                int64_t time, int64_t weight)
{
    char name[16];
    flame_label labels[MOST_LABELS];
    snprintf(name, sizeof name, "f%u", function);
    for (size_t i = 0; i < count; i++)
        labels[i] = (flame_label){.size = sizeof *labels,
                                  .key = {texts[i].key, strlen(texts[i].key)},
                                  .value = {texts[i].value, strlen(texts[i].value)}};
    flame_frame frame = {.size = sizeof frame, .name = {name, strlen(name)}};
    flame_frame_id id;
    flame_sample sample = {.size = sizeof sample, .frames = &id, .depth = 1, .time = time};
    if (flame_tree_intern(tree, &frame, &id) ||
        flame_tree_intern_labels(tree, labels, count, &sample.labels) ||
        flame_tree_add_samples(tree, &sample, 1, &weight, 1))
        ck_abort_msg("cannot add a sample of %s", name);
    if (flame_tree_stat(tree, FLAME_STAT_BYTES) > MEGABYTE)
        ck_abort_msg("the tree has passed its budget");
}

/* `warning` is a part of what is expected, or NULL for none. A `total` below 0 may be any. */
static void assert_selects(const flame_tree *tree, const char *transform, const char *value,
                           int64_t total, const char *warning)
{
    flame_tree *part = NULL;
    assert_ok(flame_tree_transform(tree, transform, FLAME_OPTS(transform, value), &part, NULL));
    const char *said = flame_tree_warning(part, 0);
    if (warning)
        assert_contains(said ? said : "", warning);
    else
        ck_assert_msg(!said, "%s: %s", value, said);
    if (total >= 0)
        ck_assert_int_eq(flame_tree_total(part, 0), total);
    flame_tree_free(part);
}

/* ---- Time ---- */

/* 100 stacks in each second. */
static void add_seconds(flame_tree *tree, int64_t seconds)
{
    for (int64_t second = 0; second < seconds; second++) {
        for (uint32_t function = 0; function < 100; function++)
            add(tree, function, NULL, 0, MIDNIGHT + second * SECOND + function, 1);
    }
}

START_TEST(times_are_rounded_only_once_the_budget_is_nearly_used)
{
    flame_tree *tree = budgeted("all");
    for (int64_t i = 0; flame_tree_stat(tree, FLAME_STAT_TIME_STEP) == 1; i++)
        add(tree, (uint32_t)i % 100, NULL, 0, MIDNIGHT + i * 1234567, 1);
    ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_BYTES), MEGABYTE * 9 / 10);
    flame_tree_free(tree);
}
END_TEST

START_TEST(samples_give_room_back_to_late_stacks_and_metrics)
{
    enum { LATE_STACKS = 1500, LATE_METRICS = 4 };
    flame_tree *tree = budgeted("all");
    add_seconds(tree, 230);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_TIME_STEP), 1);
    for (uint32_t function = 100; function < 100 + LATE_STACKS; function++)
        add(tree, function, NULL, 0, 0, 1);
    for (uint32_t i = 0; i < LATE_METRICS; i++) {
        label_text name = numbered("", i);
        flame_metric metric = {.size = sizeof metric, .name = name.value};
        assert_ok(flame_tree_add_metric(tree, &metric, NULL));
    }
    ck_assert_uint_le(flame_tree_stat(tree, FLAME_STAT_BYTES), MEGABYTE);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);
    assert_selects(tree, "time", "2026-10-01T00:01:00Z..2026-10-01T00:02:00Z", 6000, "has no time");
    flame_tree_free(tree);
}
END_TEST

START_TEST(steps_divide_the_units_of_the_clock)
{
    static const int64_t units[] = {SECOND, MINUTE, 60 * MINUTE, 24 * 60 * MINUTE};
    flame_tree *tree = budgeted("time");
    int64_t step = 1, time = MIDNIGHT;
    while (step < units[COUNT(units) - 1]) {
        time += step / 2 + 1;
        add(tree, 0, NULL, 0, time, 1);
        step = (int64_t)flame_tree_stat(tree, FLAME_STAT_TIME_STEP);
        for (size_t i = 0; i < COUNT(units); i++) {
            if (units[i] % step && step % units[i])
                ck_abort_msg("a step of %lld", (long long)step);
        }
        if (time - MIDNIGHT > 1000 * units[COUNT(units) - 1])
            break;
    }
    ck_assert_int_gt(step, 10 * MINUTE);
    flame_tree_free(tree);
}
END_TEST

static void assert_tells_of_its_step(const flame_tree *tree)
{
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_TIME_STEP), 30 * SECOND);
    assert_selects(tree, "time", "2026-10-01T00:02:00Z..2026-10-01T00:04:00Z", 12000, NULL);
    assert_selects(tree, "time", "2026-10-01T00:02:10Z..2026-10-01T00:04:00Z", -1,
                   "rounded to steps of 30s");
    assert_selects(tree, "time", "2min..", -1, "rounded to steps of 30s");
    flame_error err;
    flame_tree *none = NULL;
    flame_opts between = FLAME_OPTS("time", "2026-10-01T00:02:10Z..2026-10-01T00:02:20Z");
    ck_assert_int_eq(flame_tree_transform(tree, "time", between, &none, &err), FLAME_ERR_MISMATCH);
    assert_contains(err.message, "rounded to steps of 30s");
}

START_TEST(the_step_is_stored_and_a_range_that_cuts_one_is_told)
{
    static const char *const formats[] = {"json", "pprof", "html"};
    flame_tree *tree = budgeted("all"), *sum = NULL;
    add_seconds(tree, 3600);
    assert_tells_of_its_step(tree);
    for (size_t i = 0; i < COUNT(formats); i++) {
        size_t len;
        char *data = test_emit(tree, formats[i], NULL, &len);
        test_reading reading = test_try_read(NULL, data, len, NULL, FLAME_OPTS("keep", "all"));
        assert_tells_of_its_step(reading.tree);
        flame_tree_free(reading.tree);
        reading = test_try_read(NULL, data, len, NULL, FLAME_OPTS("time", "..45s"));
        assert_contains(reading.remark, "rounded to steps of 30s");
        flame_tree_free(reading.tree);
        flame_buffer_free(data);
    }
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &sum, NULL));
    assert_ok(flame_tree_merge(sum, tree, NULL, NULL));
    assert_tells_of_its_step(sum);
    flame_tree_free(sum);
    flame_tree_free(tree);
}
END_TEST

/* ---- Labels ---- */

enum { SHARED_VALUES, MANY_KEYS, LATE_KEY, LABEL_CASES };

START_TEST(keys_with_few_values_stay_exact)
{
    enum { SAMPLES = 12000, SERVICES = 8 };
    int64_t of_service[SERVICES] = {0}, cached = 0;
    uint64_t seed = 3;
    flame_tree *tree = budgeted("labels");
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t service = test_random(&seed, SERVICES), is_cached = test_random(&seed, 2);
        label_text labels[MOST_LABELS] = {
            numbered("service", service), numbered("cached", is_cached), numbered("request", i),
            numbered("span", i), numbered("customer", test_random(&seed, 500))};
        size_t count = 5;
        for (; _i == MANY_KEYS && count < MOST_LABELS; count++)
            labels[count] = numbered(numbered("", (uint32_t)count).value, count % 2 ? i : 0);
        if (_i == LATE_KEY && i > SAMPLES / 2)
            labels[count++] = numbered("late", i);
        add(tree, i % 30, labels, count, 0, 1);
        of_service[service]++;
        cached += is_cached;
    }
    for (uint32_t service = 0; service < SERVICES; service++) {
        char test[32];
        snprintf(test, sizeof test, "service=v%u", service);
        assert_selects(tree, "label", test, of_service[service], NULL);
    }
    assert_selects(tree, "label", "cached=v1", cached, NULL);
    assert_selects(tree, "label", "request=v1", 1, "`max-bytes`");
    flame_tree_free(tree);
}
END_TEST

/* ---- Values that take others back ---- */

static void assert_no_negative_stack(const flame_tree *tree)
{
    for (flame_node_id node = 0; node < flame_tree_stat(tree, FLAME_STAT_NODES); node++) {
        int64_t self = 0;
        if (flame_tree_column(tree, FLAME_COLUMN_SELF, 0, node, 1, &self) || self < 0)
            ck_abort_msg("node %u weighs %lld", node, (long long)self);
    }
}

/* Allocates or frees the block of this number. */
static void change_block(flame_tree *tree, uint32_t block, int64_t sign, int64_t time)
{
    uint64_t seed = block * UINT64_C(0x9E3779B97F4A7C15) + 1;
    uint32_t site = test_random(&seed, 1000);
    label_text request = numbered("request", test_random(&seed, 300));
    add(tree, site, &request, 1, time, sign * (16 + test_random(&seed, 240)));
}

START_TEST(a_free_follows_its_allocation)
{
    enum { BLOCKS = 150000, LIVE = 90000 };
    flame_tree *tree = budgeted(_i ? "all" : "labels");
    for (uint32_t i = 0; i < BLOCKS + LIVE; i++) {
        if (i < BLOCKS)
            change_block(tree, i, 1, MIDNIGHT + i * INT64_C(1000));
        if (i >= LIVE)
            change_block(tree, i - LIVE, -1, MIDNIGHT + i * INT64_C(1000));
        if (i % 10000 == 0)
            assert_no_negative_stack(tree);
    }
    ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);
    assert_folded(tree, "");
    flame_tree_free(tree);
}
END_TEST

START_TEST(what_has_been_freed_takes_no_room)
{
    flame_tree *tree = budgeted("labels");
    for (uint32_t block = 0; block < 200000; block++) {
        change_block(tree, block, 1, 0);
        change_block(tree, block, -1, 0);
    }
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_FOLDED_PATHS), 0);
    flame_tree_free(tree);
}
END_TEST

START_TEST(the_heaviest_stacks_stay)
{
    flame_tree *tree = budgeted("labels");
    for (uint32_t block = 0; block < 100000; block++) {
        label_text request = numbered("request", block % 300);
        change_block(tree, block, 1, 0);
        add(tree, 5000, &request, 1, 0, 10);
    }
    char *folded = test_emit(tree, "folded", NULL, NULL);
    assert_contains(folded, "[other] ");
    assert_contains(folded, "f5000 1000000\n");
    flame_buffer_free(folded);
    flame_tree_free(tree);
}
END_TEST

/* ---- Anything ---- */

/* It is within its budget, and its nodes have the weight that was added. */
static void assert_sound(const flame_tree *tree, size_t budget, int64_t total)
{
    ck_assert_uint_le(flame_tree_stat(tree, FLAME_STAT_BYTES), budget);
    int64_t sum = 0, self = 0;
    for (flame_node_id node = 0;
         flame_tree_column(tree, FLAME_COLUMN_SELF, 0, node, 1, &self) == FLAME_OK; node++)
        sum += self;
    ck_assert_int_eq(sum, total);
    ck_assert_int_eq(flame_tree_total(tree, 0), total);
}

START_TEST(merges_that_run_out_of_memory_keep_the_bound_and_the_totals)
{
    static const char *const keeps[] = {"labels", "time", "all"};
    uint64_t seed = (uint64_t)_i + 1;
    size_t budget = (16 + (size_t)test_random(&seed, 100)) * 1024;
    char size[24];
    snprintf(size, sizeof size, "%zu", budget);
    test_heap *heap = test_heap_new();
    flame_tree *sum = NULL;
    assert_ok(flame_tree_new(test_heap_context(heap),
                             FLAME_OPTS("keep", keeps[_i % 3], "max-bytes", size), &sum, NULL));
    int64_t total = 0;
    for (uint64_t round = 0; round < 40; round++) {
        unsigned features = RANDOM_SAMPLES | RANDOM_METRICS | (round > 20 ? RANDOM_NEGATIVE : 0);
        flame_tree *upload = test_random_tree(NULL, seed + round, 300, features);
        flame_status status = FLAME_ERR_MEMORY;
        for (size_t allowed = 0; status == FLAME_ERR_MEMORY; allowed += 1 + allowed / 4) {
            test_heap_fail_after(heap, allowed);
            status = flame_tree_merge(sum, upload, NULL, NULL);
            test_heap_stop_failing(heap);
            total += status == FLAME_OK ? flame_tree_total(upload, 0) : 0;
            assert_sound(sum, budget, total);
        }
        assert_ok(status);
        if (round <= 20)
            assert_no_negative_stack(sum);
        flame_tree_free(upload);
    }
    flame_tree_free(sum);
    test_heap_free(heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, times_are_rounded_only_once_the_budget_is_nearly_used);
    tcase_add_test(tests, samples_give_room_back_to_late_stacks_and_metrics);
    tcase_add_test(tests, steps_divide_the_units_of_the_clock);
    tcase_add_test(tests, the_step_is_stored_and_a_range_that_cuts_one_is_told);
    tcase_add_loop_test(tests, keys_with_few_values_stay_exact, 0, LABEL_CASES);
    tcase_add_loop_test(tests, a_free_follows_its_allocation, 0, 2);
    tcase_add_test(tests, what_has_been_freed_takes_no_room);
    tcase_add_test(tests, the_heaviest_stacks_stay);
    tcase_add_loop_test(tests, merges_that_run_out_of_memory_keep_the_bound_and_the_totals, 0, 12);
}
