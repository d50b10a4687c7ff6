/* The recorder on one thread. */
#include "support/recording.h"

#include <inttypes.h>

#define STACK(...) (const uint64_t[]){__VA_ARGS__}, COUNT(((const uint64_t[]){__VA_ARGS__}))
#define VALUES(...) (const int64_t[]){__VA_ARGS__}, COUNT(((const int64_t[]){__VA_ARGS__}))

static void assert_drained(const char *folded)
{
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    assert_folded(tree, folded);
    flame_tree_clear(tree);
}

static flame_frame frame_at(flame_frame_id id)
{
    flame_frame frame = {.size = sizeof frame};
    assert_ok(flame_tree_frame(tree, id, &frame));
    return frame;
}

enum { HIDDEN = 7, INLINING = 8 };

typedef struct symbolizer {
    size_t calls;
    uint64_t failing_address;
} symbolizer;

/* Names an address by its role and number. */
static int32_t symbolize(void *user, flame_tree *into, uint64_t address, int32_t role,
                         flame_frame_id *frames, size_t capacity, size_t *count)
{
    static const char *const roles[] = {"leaf", "return", "tag"};
    symbolizer *state = user;
    state->calls++;
    if (address == state->failing_address)
        return 1;

    ck_assert_uint_ge(capacity, 2);
    *count = address == HIDDEN ? 0 : address == INLINING ? 2 : 1;
    for (size_t i = 0; i < *count; i++) {
        char name[40];
        snprintf(name, sizeof name, "%s%" PRIu64, i == 0 ? roles[role] : "inlined", address);
        flame_frame frame = {.size = sizeof frame, .name = {name, strlen(name)}};
        assert_ok(flame_tree_intern(into, &frame, &frames[i]));
    }
    return 0;
}

START_TEST(stacks_arrive_root_first_and_once)
{
    start(NULL);
    assert_ok(flame_recorder_add(recorder, 0, STACK(0xb, 0xa), VALUES(2)));
    assert_ok(flame_recorder_add(recorder, 0, STACK(UINT64_MAX, 0xa), VALUES(-4)));
    assert_ok(flame_recorder_add(recorder, 0, STACK(0xb, 0xa), VALUES(3)));
    assert_drained("0xa;0xb 5\n0xa;0xffffffffffffffff -4\n");
    assert_drained("");
    assert_drained("");
    assert_ok(flame_recorder_add(recorder, 0, STACK(0xb, 0xa), VALUES(1)));
    assert_ok(flame_recorder_add(recorder, 0, NULL, 0, VALUES(6)));
    assert_drained(" 6\n0xa;0xb 1\n");
    stop();
}
END_TEST

START_TEST(without_a_symbolizer_a_tag_is_a_label_and_a_frame_keeps_its_address)
{
    start(NULL);
    assert_ok(flame_recorder_add(recorder, 0x2a, STACK(0x400), VALUES(1)));
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    ck_assert_uint_eq(frame_at(0).kind, FLAME_KIND_LABEL);
    ck_assert_str_eq(frame_at(0).module.data, "tag");
    ck_assert_str_eq(frame_at(0).name.data, "0x2a");
    ck_assert_uint_eq(frame_at(1).address, 0x400);
    stop();
}
END_TEST

START_TEST(equal_stacks_take_no_more_room)
{
    start(FLAME_OPTS("max-bytes", "4K"));
    for (uint64_t i = 0; i < 30000; i++) {
        if (flame_recorder_add(recorder, 0, STACK(1 + i % 3, 0xa), VALUES(1)) != FLAME_OK)
            ck_abort_msg("add %" PRIu64 " found no room", i);
    }
    assert_drained("0xa;0x1 10000\n0xa;0x2 10000\n0xa;0x3 10000\n");
    stop();
}
END_TEST

START_TEST(what_has_no_room_counts_as_lost_and_known_stacks_still_count)
{
    start(FLAME_OPTS("max-bytes", "4K"));
    for (int round = 0; round < 3; round++) {
        int64_t lost = 0;
        for (uint64_t i = 1; i <= 500; i++)
            lost += flame_recorder_add(recorder, 0, STACK(i), VALUES(1)) == FLAME_ERR_LIMIT;
        assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(9)));
        ck_assert(lost > 0 && lost < 480);

        flame_tree_clear(tree);
        assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
        ck_assert_int_eq(flame_tree_total(tree, 0), 509);
        char line[40];
        snprintf(line, sizeof line, "\n[lost] %" PRId64 "\n", lost);
        char *folded = test_emit(tree, "folded", NULL, NULL);
        assert_contains(folded, "0x1 10\n");
        assert_contains(folded, line);
        flame_buffer_free(folded);
    }
    stop();
}
END_TEST

START_TEST(a_stack_that_is_too_deep_counts_as_lost)
{
    start(FLAME_OPTS("max-depth", "2"));
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(3, 2, 1), VALUES(5)), FLAME_ERR_LIMIT);
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    ck_assert_uint_eq(frame_at(0).kind, FLAME_KIND_LOST);
    assert_ok(flame_recorder_add(recorder, 0, STACK(2, 1), VALUES(1)));
    assert_drained("0x1;0x2 1\n[lost] 5\n");
    stop();
}
END_TEST

START_TEST(values_go_to_the_metrics_of_their_index)
{
    start(FLAME_OPTS("values", "2", "max-depth", "1"));
    assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(1, 100)));
    assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(2)));
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1, 2), VALUES(0, 7)), FLAME_ERR_LIMIT);

    flame_error err;
    ck_assert_int_eq(flame_recorder_drain(recorder, tree, NULL, NULL, &err), FLAME_ERR_MISMATCH);
    assert_contains(err.message, "one metric for each value");

    flame_metric metric = {.size = sizeof metric, .name = "objects"};
    assert_ok(flame_tree_add_metric(tree, &metric, NULL));
    metric.name = "space";
    assert_ok(flame_tree_add_metric(tree, &metric, NULL));
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    assert_folded(tree, "0x1 3\n");
    assert_folded_with(tree, FLAME_OPTS("metric", "space"), "0x1 100\n[lost] 7\n");
    stop();
}
END_TEST

START_TEST(the_symbolizer_is_asked_once_a_drain_and_may_give_several_frames_or_none)
{
    symbolizer state = {0};
    start(NULL);
    for (size_t drains = 1; drains <= 2; drains++) {
        assert_ok(flame_recorder_add(recorder, 0, STACK(2, INLINING, 1), VALUES(1)));
        assert_ok(flame_recorder_add(recorder, 0, STACK(1, HIDDEN, INLINING, 1), VALUES(2)));
        assert_ok(flame_recorder_add(recorder, 1, STACK(2, INLINING, 1), VALUES(3)));
        assert_ok(flame_recorder_drain(recorder, tree, symbolize, &state, NULL));
        ck_assert_uint_eq(state.calls, 6 * drains);
    }
    assert_folded(tree, "return1;return8;inlined8;leaf1 4\n"
                        "return1;return8;inlined8;leaf2 2\n"
                        "tag1;return1;return8;inlined8;leaf2 6\n");
    stop();
}
END_TEST

START_TEST(after_a_failed_drain_the_rest_waits_for_the_next)
{
    symbolizer state = {.failing_address = 2};
    flame_error err;
    start(NULL);
    for (uint64_t address = 1; address <= 3; address++)
        assert_ok(flame_recorder_add(recorder, 0, STACK(address), VALUES(1)));
    for (int attempt = 0; attempt < 2; attempt++) {
        ck_assert_int_eq(flame_recorder_drain(recorder, tree, symbolize, &state, &err),
                         FLAME_ERR_CALLBACK);
        assert_contains(err.message, "0x2");
        assert_folded(tree, "leaf1 1\n");
        assert_ok(flame_recorder_add(recorder, 0, STACK(3), VALUES(10)));
    }
    assert_drained("0x2 1\n0x3 21\nleaf1 1\n");
    stop();
}
END_TEST

static int32_t misbehave(void *user, flame_tree *into, uint64_t address, int32_t role,
                         flame_frame_id *frames, size_t capacity, size_t *count)
{
    (void)address, (void)role;
    ck_assert_int_eq(flame_recorder_drain(recorder, into, NULL, NULL, NULL), FLAME_ERR_ARGUMENT);
    frames[0] = 99;
    *count = user ? capacity + 1 : 1;
    return 0;
}

START_TEST(a_symbolizer_cannot_corrupt_the_tree)
{
    start(NULL);
    assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(1)));
    ck_assert_int_eq(flame_recorder_drain(recorder, tree, misbehave, NULL, NULL),
                     FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_drain(recorder, tree, misbehave, tree, NULL),
                     FLAME_ERR_ARGUMENT);
    assert_drained("0x1 1\n");
    stop();
}
END_TEST

START_TEST(counts_never_wrap)
{
    start(FLAME_OPTS("max-depth", "1"));
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1), VALUES(INT64_MIN)),
                     FLAME_ERR_OVERFLOW);
    assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(INT64_MAX)));
    assert_ok(flame_recorder_add(recorder, 0, STACK(1), VALUES(5)));
    ck_assert_int_eq(flame_recorder_drain(recorder, tree, NULL, NULL, NULL), FLAME_ERR_OVERFLOW);
    ck_assert_int_eq(flame_tree_total(tree, 0), INT64_MAX);
    flame_tree_clear(tree);
    assert_drained("0x1 5\n");

    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1, 2), VALUES(INT64_MAX)),
                     FLAME_ERR_LIMIT);
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1, 2), VALUES(1)), FLAME_ERR_OVERFLOW);
    assert_drained("[lost] 9223372036854775807\n");
    stop();
}
END_TEST

START_TEST(a_tree_under_a_budget_keeps_the_total)
{
    start(NULL);
    flame_tree *small;
    assert_ok(flame_tree_new(NULL, FLAME_OPTS("max-bytes", "64K"), &small, NULL));
    for (uint64_t i = 1; i <= 20000; i++)
        flame_recorder_add(recorder, 0, STACK(i, i / 100), VALUES(1));
    assert_ok(flame_recorder_drain(recorder, small, NULL, NULL, NULL));
    ck_assert_int_eq(flame_tree_total(small, 0), 20000);
    ck_assert_uint_gt(flame_tree_stat(small, FLAME_STAT_FOLDED_PATHS), 0);
    flame_tree_free(small);
    stop();
}
END_TEST

START_TEST(all_memory_is_taken_up_front)
{
    test_heap *heap = test_heap_new();
    flame_opts opts = FLAME_OPTS("max-bytes", "64K");
    size_t before = test_heap_peak(heap);
    test_heap_fail_after(heap, 0);
    ck_assert_int_eq(flame_recorder_new(test_heap_context(heap), opts, &recorder, NULL),
                     FLAME_ERR_MEMORY);
    ck_assert_ptr_null(recorder);
    ck_assert(test_heap_stop_failing(heap));

    assert_ok(flame_recorder_new(test_heap_context(heap), opts, &recorder, NULL));
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    ck_assert_uint_le(test_heap_peak(heap) - before, 64 << 10);
    test_heap_fail_after(heap, 0);
    for (uint64_t i = 0; i < 5000; i++)
        flame_recorder_add(recorder, 0, STACK(i), VALUES(1));
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    ck_assert(!test_heap_stop_failing(heap));
    stop();
    test_heap_free(heap);
}
END_TEST

START_TEST(a_drain_without_memory_loses_nothing)
{
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        assert_ok(flame_recorder_new(NULL, FLAME_OPTS("max-bytes", "32K"), &recorder, NULL));
        assert_ok(flame_tree_new(test_heap_context(heap), NULL, &tree, NULL));
        for (uint64_t i = 1; i <= 600; i++)
            flame_recorder_add(recorder, i % 3, STACK(i, i / 10), VALUES(1));

        test_heap_fail_after(heap, allowed);
        flame_status status = flame_recorder_drain(recorder, tree, NULL, NULL, NULL);
        failed = test_heap_stop_failing(heap);
        ck_assert_int_eq(status, failed ? FLAME_ERR_MEMORY : FLAME_OK);
        ck_assert(failed || allowed > 0);

        assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
        ck_assert_int_eq(flame_tree_total(tree, 0), 600);
        stop();
        test_heap_free(heap);
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    flame_error err;
    ck_assert_int_eq(flame_recorder_new(NULL, FLAME_OPTS("max-byte", "1M"), &recorder, &err),
                     FLAME_ERR_OPTION);
    assert_contains(err.message, "max-bytes");
    ck_assert_int_eq(flame_recorder_new(NULL, FLAME_OPTS("max-bytes", "100"), &recorder, NULL),
                     FLAME_ERR_OPTION);
    ck_assert_int_eq(flame_recorder_new(NULL, FLAME_OPTS("values", "17"), &recorder, NULL),
                     FLAME_ERR_OPTION);
    ck_assert_int_eq(flame_recorder_new(NULL, NULL, NULL, NULL), FLAME_ERR_ARGUMENT);

    start(NULL);
    int64_t one = 1;
    ck_assert_int_eq(flame_recorder_add(NULL, 0, STACK(1), &one, 1), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_add(recorder, 0, NULL, 1, &one, 1), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1), NULL, 1), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1), &one, 0), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_add(recorder, 0, STACK(1), VALUES(1, 2)), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_drain(NULL, tree, NULL, NULL, NULL), FLAME_ERR_ARGUMENT);
    ck_assert_int_eq(flame_recorder_drain(recorder, NULL, NULL, NULL, NULL), FLAME_ERR_ARGUMENT);
    flame_recorder_after_fork(NULL);
    flame_recorder_free(NULL);
    assert_drained("");
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, stacks_arrive_root_first_and_once);
    tcase_add_test(tests, without_a_symbolizer_a_tag_is_a_label_and_a_frame_keeps_its_address);
    tcase_add_test(tests, equal_stacks_take_no_more_room);
    tcase_add_test(tests, what_has_no_room_counts_as_lost_and_known_stacks_still_count);
    tcase_add_test(tests, a_stack_that_is_too_deep_counts_as_lost);
    tcase_add_test(tests, values_go_to_the_metrics_of_their_index);
    tcase_add_test(tests, the_symbolizer_is_asked_once_a_drain_and_may_give_several_frames_or_none);
    tcase_add_test(tests, after_a_failed_drain_the_rest_waits_for_the_next);
    tcase_add_test(tests, a_symbolizer_cannot_corrupt_the_tree);
    tcase_add_test(tests, counts_never_wrap);
    tcase_add_test(tests, a_tree_under_a_budget_keeps_the_total);
    tcase_add_test(tests, all_memory_is_taken_up_front);
    tcase_add_test(tests, a_drain_without_memory_loses_nothing);
    tcase_add_test(tests, bad_arguments_are_refused);
}
