/* Every target on its seeds and on what it once found, with no need of libFuzzer. */
#include "fuzz.h"
#include "packing.h"

#include <glob.h>
#include <stdio.h>

static void run_seed(void *target, flame_str seed)
{
    fuzz_run(target, seed);
}

START_TEST(a_target_passes_on_its_seeds)
{
    const char *target = fuzz_target(_i);
    size_t count = fuzz_each_seed(target, run_seed, (void *)target);
    ck_assert_msg(count > 0 || !FLAME_WITH_ZLIB, "%s has no seed under tests/data", target);
}
END_TEST

static glob_t findings;

/* A finding's name is its target, a dot, and what it shows. */
START_TEST(a_finding_stays_mended)
{
    const char *name = findings.gl_pathv[_i] + strlen(TEST_DATA "/");
    const char *base = strrchr(name, '/') + 1;
    char target[64];
    snprintf(target, sizeof target, "%.*s", (int)strcspn(base, "."), base);
    if (!FLAME_WITH_XML && (strcmp(target, "svg") == 0 || strcmp(target, "xctrace") == 0))
        return;
    size_t len;
    char *data = test_fixture(name, &len);
    flame_str input = fuzz_copy((flame_str){data, len});
    fuzz_run(target, input);
    free((void *)input.data);
    free(data);
}
END_TEST

void add_tests(TCase *tests)
{
    int targets = 0;
    while (fuzz_target(targets))
        targets++;
    tcase_add_loop_test(tests, a_target_passes_on_its_seeds, 0, targets);

    /* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread */
    if (glob(TEST_DATA "/../fuzz/findings/*", 0, NULL, &findings) != 0)
        abort();
    tcase_add_loop_test(tests, a_finding_stays_mended, 0, (int)findings.gl_pathc);
}
