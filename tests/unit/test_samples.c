/* Labels and time: properties that hold for any tree, and the public calls. */
#include "support/reading.h"

#include <stdio.h>

enum { SEEDS = 12, STACKS = 150 };
enum { RICH = RANDOM_SAMPLES | RANDOM_METRICS | RANDOM_RICH_FRAMES };

static flame_tree *transformed(const flame_tree *tree, const char *name, const char *value)
{
    flame_tree *result = NULL;
    flame_error err = {0};
    ck_assert_msg(flame_tree_transform(tree, name, FLAME_OPTS(name, value), &result, &err) ==
                      FLAME_OK,
                  "%s", err.message);
    return result;
}

static flame_tree *stored_and_read(const flame_tree *tree, const char *format, flame_opts opts)
{
    size_t len;
    char *data = test_emit(tree, format, NULL, &len);
    test_reading reading = test_try_read(NULL, data, len, NULL, opts);
    ck_assert_msg(reading.status == FLAME_OK, "%s: %s", format, reading.err.message);
    flame_buffer_free(data);
    return reading.tree;
}

static const char *const stored_formats[] = {"json", "pprof", "html"};

START_TEST(each_stored_format_round_trips)
{
    static const unsigned extras[] = {0, RANDOM_ODD_NAMES | RANDOM_NEGATIVE, RANDOM_TIME_ORDER,
                                      RANDOM_DIFF};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        flame_tree *tree =
            test_random_tree(NULL, seed, STACKS, RICH | extras[seed % COUNT(extras)]);
        flame_tree *again = stored_and_read(tree, stored_formats[_i], FLAME_OPTS("keep", "all"));
        ck_assert_uint_gt(flame_tree_stat(again, FLAME_STAT_SAMPLES), STACKS / 2);
        assert_same_tree(again, tree);
        flame_tree_free(again);
        flame_tree_free(tree);
    }
}
END_TEST

START_TEST(selecting_while_reading_equals_selecting_afterwards)
{
    static const char *const selections[][2] = {
        {"label", "tid=1"},  {"label", "size!=2"}, {"time", "20us..90us"}, {"time", "..35%"},
        {"time", "-30us.."}, {"group-by", "tag"},  {"set-label", "tid=7"}, {"drop-label", "size"}};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        flame_tree *tree = test_random_tree(NULL, seed, STACKS, RICH);
        for (size_t i = 0; i < COUNT(selections); i++) {
            const char *key = selections[i][0], *value = selections[i][1];
            flame_tree *afterwards = transformed(tree, key, value);
            flame_tree *early =
                stored_and_read(tree, stored_formats[_i], FLAME_OPTS("keep", "all", key, value));
            assert_same_tree(early, afterwards);
            flame_tree_free(early);
            flame_tree_free(afterwards);
        }
        flame_tree_free(tree);
    }
}
END_TEST

static void assert_same_stacks(const flame_tree *a, const flame_tree *b)
{
    char *expected = test_emit(b, "folded", FLAME_OPTS("metric", "cpu"), NULL);
    assert_folded_with(a, FLAME_OPTS("metric", "cpu"), expected);
    flame_buffer_free(expected);
}

START_TEST(a_selection_and_its_complement_add_up)
{
    flame_tree *tree = test_random_tree(NULL, (uint64_t)_i, STACKS, RICH | RANDOM_NEGATIVE);
    flame_tree *with = transformed(tree, "label", "tid=1"),
               *without = transformed(tree, "label", "tid!=1");
    assert_ok(flame_tree_merge(with, without, NULL, NULL));
    assert_same_stacks(with, tree);

    flame_tree *diff;
    assert_ok(
        flame_tree_diff(tree, tree, FLAME_OPTS("after", "time=33333ns..77777ns"), &diff, NULL));
    for (uint32_t metric = 0; metric < 3; metric++) {
        ck_assert_int_ne(flame_tree_total(diff, metric), 0);
        ck_assert_int_eq(flame_tree_total(diff, metric) + flame_tree_total(diff, metric + 3),
                         flame_tree_total(tree, metric));
    }
    flame_tree_free(diff);
    flame_tree_free(with);
    flame_tree_free(without);
    flame_tree_free(tree);
}
END_TEST

START_TEST(the_order_of_merging_does_not_matter)
{
    flame_tree *parts[3], *sums[2];
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i] = test_random_tree(NULL, (uint64_t)_i * 10 + i, STACKS, RICH);
    for (size_t way = 0; way < COUNT(sums); way++) {
        assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &sums[way], NULL));
        for (size_t i = 0; i < COUNT(parts); i++)
            assert_ok(flame_tree_merge(sums[way], parts[way ? 2 - i : i], NULL, NULL));
    }
    assert_same_tree(sums[0], sums[1]);
    for (size_t i = 0; i < COUNT(parts); i++)
        flame_tree_free(parts[i]);
    flame_tree_free(sums[0]);
    flame_tree_free(sums[1]);
}
END_TEST

START_TEST(transforms_carry_samples_along)
{
    static const char *const steps[][3] = {{"reverse"},
                                           {"fold-recursion"},
                                           {"ungroup"},
                                           {"limit-depth", "depth", "2"},
                                           {"granularity", "detail", "module"},
                                           {"scale", "by", "3"}};
    flame_tree *tree = test_random_tree(NULL, 5, STACKS, RICH), *changed, *expected;
    flame_opts opts = FLAME_OPTS(steps[_i][1], steps[_i][2]);
    assert_ok(flame_tree_transform(tree, steps[_i][0], opts, &changed, NULL));
    flame_tree *late = transformed(changed, "label", "tid=2"),
               *early = transformed(tree, "label", "tid=2");
    assert_ok(flame_tree_transform(early, steps[_i][0], opts, &expected, NULL));
    assert_same_tree(late, expected);
    flame_tree *trees[] = {tree, changed, expected, late, early};
    for (size_t i = 0; i < COUNT(trees); i++)
        flame_tree_free(trees[i]);
}
END_TEST

static flame_label label_of(const char *key, const char *value)
{
    return (flame_label){
        .size = sizeof(flame_label), .key = {key, strlen(key)}, .value = {value, strlen(value)}};
}

START_TEST(under_a_budget_totals_stay_exact_for_each_service)
{
    enum { SERVICES = 5, SAMPLES = 60000, BUDGET = 128 * 1024 };
    static const char *const services[SERVICES] = {"a", "b", "c", "d", "e"};
    int64_t totals[SERVICES] = {0}, whole = 0;
    uint64_t seed = (uint64_t)_i;
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all", "max-bytes", "128K"), &tree, NULL));
    for (int64_t i = 0; i < SAMPLES; i++) {
        char name[16], request[16];
        uint32_t service = test_random(&seed, i < SAMPLES / 2 ? SERVICES - 1 : SERVICES);
        snprintf(name, sizeof name, "f%u", test_random(&seed, 3000));
        snprintf(request, sizeof request, "r%lld", (long long)(_i % 2 ? i : 0));
        flame_frame frame = {.size = sizeof frame, .name = {name, strlen(name)}};
        flame_frame_id id;
        flame_sample sample = {
            .size = sizeof sample, .frames = &id, .depth = 1, .time = 1 + i * 1000};
        flame_label labels[] = {label_of("service", services[service]),
                                label_of("request", request)};
        int64_t value = 1 + test_random(&seed, 9);
        if (flame_tree_intern(tree, &frame, &id) ||
            flame_tree_intern_labels(tree, labels, 2, &sample.labels) ||
            flame_tree_add_samples(tree, &sample, 1, &value, 1))
            ck_abort_msg("cannot add sample %lld", (long long)i);
        totals[service] += value;
        whole += value;
    }
    ck_assert_uint_le(flame_tree_stat(tree, FLAME_STAT_BYTES), BUDGET);
    ck_assert_uint_gt(flame_tree_stat(tree, FLAME_STAT_TIME_STEP), 1);
    ck_assert_int_eq(flame_tree_total(tree, 0), whole);
    for (size_t i = 0; i < SERVICES; i++) {
        char test[16];
        snprintf(test, sizeof test, "service=%s", services[i]);
        flame_tree *one = transformed(tree, "label", test);
        ck_assert_int_eq(flame_tree_total(one, 0), totals[i]);
        flame_tree_free(one);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(samples_are_read_back_in_bulk)
{
    flame_tree *tree;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &tree, NULL));
    flame_label given[] = {label_of("tid", "7"), label_of("cpu", "1")},
                back[2] = {{.size = sizeof *back}};
    flame_sample samples[3] = {{.size = sizeof *samples, .time = 50}};
    assert_ok(flame_tree_intern_labels(tree, given, 2, &samples[0].labels));
    samples[1] = samples[0];
    samples[2] = (flame_sample){.size = sizeof *samples};
    assert_ok(flame_tree_add_samples(tree, samples, 3, (const int64_t[]){2, 3, 4}, 1));
    ck_assert_int_eq(flame_tree_total(tree, 0), 9);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_SAMPLES), 1);

    int64_t time, value;
    size_t count;
    assert_ok(flame_tree_column(tree, FLAME_COLUMN_SAMPLE_TIME, 0, 0, 1, &time));
    assert_ok(flame_tree_column(tree, FLAME_COLUMN_SAMPLE_VALUE, 0, 0, 1, &value));
    ck_assert(time == 50 && value == 5);
    assert_ok(flame_tree_labels(tree, samples[0].labels, back, 2, &count));
    ck_assert_uint_eq(count, 2);
    assert_text(back[0].key, "cpu");
    assert_text(back[1].value, "7");
    flame_tree_free(tree);
}
END_TEST

START_TEST(profiles_of_the_same_minutes_last_no_longer_together)
{
    flame_tree *sum;
    assert_ok(flame_tree_new(NULL, NULL, &sum, NULL));
    static const char *const starts[] = {"1000", "1000", "1100"};
    for (size_t i = 0; i < COUNT(starts); i++) {
        flame_tree *pod = test_tree(NULL, "main 1\n");
        assert_ok(flame_tree_set_meta(pod, "start-ns", starts[i]));
        assert_ok(flame_tree_set_meta(pod, "duration-ns", "300"));
        assert_ok(flame_tree_merge(sum, pod, NULL, NULL));
        ck_assert_str_eq(flame_tree_get_meta(sum, "duration-ns"), i < 2 ? "300" : "400");
        flame_tree_free(pod);
    }
    flame_tree_free(sum);
}
END_TEST

START_TEST(the_recorder_carries_labels_and_time)
{
    flame_recorder *recorder;
    flame_tree *tree;
    assert_ok(flame_recorder_new(NULL, FLAME_OPTS("lasting-bytes", "4K"), &recorder, NULL));
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &tree, NULL));
    uint32_t sets[2];
    for (int round = 0; round < 2; round++) { /* the ids outlive a tree that is cleared */
        for (size_t i = 0; i < COUNT(sets); i++) {
            flame_label label = label_of("thread", i ? "odd" : "even");
            if (round == 0)
                assert_ok(flame_recorder_intern_labels(recorder, &label, 1, &sets[i]));
        }
        for (uint64_t i = 0; i < 10; i++) {
            flame_raw_sample sample = {sizeof sample, &i, 1, .time = 1000 * (int64_t)(i + 1),
                                       .labels = sets[i % 2]};
            assert_ok(flame_recorder_add_sample(recorder, &sample, &(int64_t){1}, 1));
        }
        assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
        flame_tree *early = transformed(tree, "time", "..5us"),
                   *odd = transformed(early, "label", "thread=odd");
        assert_folded(odd, "0x1 1\n0x3 1\n");
        flame_tree_free(odd);
        flame_tree_free(early);
        flame_tree_clear(tree);
    }
    flame_raw_sample stray = {.size = sizeof stray, .labels = 4000};
    ck_assert_int_eq(flame_recorder_add_sample(recorder, &stray, &(int64_t){1}, 1),
                     FLAME_ERR_ARGUMENT);
    flame_tree_free(tree);
    flame_recorder_free(recorder);
}
END_TEST

static uint32_t intern_trace(flame_recorder *recorder, int number)
{
    char id[16];
    snprintf(id, sizeof id, "%d", number);
    flame_label label = label_of("trace", id);
    uint32_t set = FLAME_NO_LABELS;
    flame_recorder_intern_labels(recorder, &label, 1, &set);
    return set;
}

static void add_labelled(flame_recorder *recorder, uint64_t address, uint32_t set)
{
    flame_raw_sample sample = {sizeof sample, &address, 1, .labels = set};
    assert_ok(flame_recorder_add_sample(recorder, &sample, &(int64_t){1}, 1));
}

START_TEST(the_recorders_labels_never_run_out)
{
    enum { REQUESTS = 200000, LATE = REQUESTS / 2 };
    flame_recorder *recorder;
    flame_tree *tree;
    assert_ok(flame_recorder_new(NULL, NULL, &recorder, NULL));
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("keep", "labels"), &tree, NULL));
    uint32_t first = intern_trace(recorder, 0);
    uint32_t late = 0;
    int refused = 0;
    for (int request = 1; request < REQUESTS; request++) {
        uint32_t set = intern_trace(recorder, request);
        refused += set == FLAME_NO_LABELS;
        if (request == LATE) {
            late = set;
            add_labelled(recorder, 1, late);
        }
    }
    ck_assert_int_eq(refused, 0);
    add_labelled(recorder, 2, first);
    add_labelled(recorder, 3, intern_trace(recorder, REQUESTS));
    add_labelled(recorder, 4, late); /* which has left the ring */
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    flame_tree *grouped = transformed(tree, "group-by", "trace");
    assert_folded(grouped, "0;0x2 1\n100000;0x1 1\n200000;0x3 1\n[no trace];0x4 1\n");
    flame_tree_free(grouped);
    flame_tree_free(tree);
    flame_recorder_free(recorder);
}
END_TEST

START_TEST(a_stack_with_an_id_takes_back_what_it_added_however_full_the_recorder)
{
    enum { BLOCKS = 14000 };
    static uint32_t ids[BLOCKS];
    flame_recorder *recorder;
    flame_tree *tree;
    assert_ok(flame_recorder_new(NULL, FLAME_OPTS("max-bytes", "4K", "lasting-bytes", "8K"),
                                 &recorder, NULL));
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    size_t lost = 0;
    for (uint64_t i = 0; i < BLOCKS; i++) {
        flame_raw_sample sample = {
            .size = sizeof sample, .addresses = &(uint64_t){1 + i % 500}, .depth = 1};
        lost += flame_recorder_intern_stack(recorder, &sample, &ids[i]) == FLAME_ERR_LIMIT;
        flame_recorder_add_to(recorder, ids[i], &(int64_t){64}, 1);
    }
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    ck_assert(lost > 0 && lost < BLOCKS);
    ck_assert_int_eq(flame_tree_total(tree, 0), 64 * BLOCKS);
    for (size_t i = 1; i < BLOCKS; i++)
        flame_recorder_add_to(recorder, ids[i], &(int64_t){-64}, 1);
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    assert_folded(tree, "0x1 64\n");
    flame_tree_free(tree);
    flame_recorder_free(recorder);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_stored_format_round_trips, 0, COUNT(stored_formats));
    tcase_add_loop_test(tests, selecting_while_reading_equals_selecting_afterwards, 0,
                        COUNT(stored_formats));
    tcase_add_loop_test(tests, a_selection_and_its_complement_add_up, 1, SEEDS);
    tcase_add_loop_test(tests, the_order_of_merging_does_not_matter, 1, SEEDS);
    tcase_add_loop_test(tests, transforms_carry_samples_along, 0, 6);
    tcase_add_loop_test(tests, under_a_budget_totals_stay_exact_for_each_service, 1, 5);
    tcase_add_test(tests, samples_are_read_back_in_bulk);
    tcase_add_test(tests, profiles_of_the_same_minutes_last_no_longer_together);
    tcase_add_test(tests, the_recorder_carries_labels_and_time);
    tcase_add_test(tests, the_recorders_labels_never_run_out);
    tcase_add_test(tests, a_stack_with_an_id_takes_back_what_it_added_however_full_the_recorder);
}
