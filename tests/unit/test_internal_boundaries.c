/* Cutting an input at a boundary changes none of its stacks. */
#include "formats/text/boundaries.h"
#include "support/support.h"

static const struct {
    const char *format, *fixture;
    size_t (*last_boundary)(flame_str text);
} inputs[] = {
    {"perf", "perf/kiln.txt", flm_perf_last_boundary},
    {"dtrace", "dtrace/locks.txt", flm_dtrace_last_boundary},
    {"dtrace", "dtrace/kernel-and-user.txt", flm_dtrace_last_boundary},
    {"bcc", "bcc/offcputime.txt", flm_bcc_last_boundary},
    {"stap", "stap/kernel.txt", flm_stap_last_boundary},
};

/* Adds the folded text of a part, if that holds any stack. */
static void append_stacks(char *folded, const char *format, const char *part, size_t len)
{
    test_reading reading = test_try_read(NULL, part, len, format, NULL);
    if (reading.status != FLAME_OK)
        return;
    ck_assert_str_eq(reading.warnings, "");
    size_t folded_len;
    char *stacks = test_emit(reading.tree, "folded", NULL, &folded_len);
    memcpy(folded + strlen(folded), stacks, folded_len);
    flame_buffer_free(stacks);
    flame_tree_free(reading.tree);
}

START_TEST(the_two_sides_of_a_boundary_add_up_to_the_whole)
{
    size_t len, previous = 0;
    char *text = test_fixture(inputs[_i].fixture, &len);
    flame_tree *whole = test_read(NULL, text, inputs[_i].format, NULL);
    char *expected = test_emit(whole, "folded", NULL, NULL);

    for (size_t seen = 0; seen <= len; seen++) {
        size_t cut = inputs[_i].last_boundary((flame_str){text, seen});
        if (cut == previous)
            continue;
        ck_assert(cut > previous && cut <= seen);
        previous = cut;
        char folded[16384] = "";
        append_stacks(folded, inputs[_i].format, text, cut);
        append_stacks(folded, inputs[_i].format, text + cut, len - cut);
        flame_tree *sum = test_tree(NULL, folded);
        assert_folded(sum, expected);
        flame_tree_free(sum);
    }
    ck_assert_uint_gt(previous, 0);
    flame_buffer_free(expected);
    flame_tree_free(whole);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_two_sides_of_a_boundary_add_up_to_the_whole, 0, COUNT(inputs));
}
