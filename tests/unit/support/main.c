#include "support.h"

int main(int argc, char **argv)
{
    (void)argc;
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300); /* only against hangs: sanitizers and emulators are slow */
    add_tests(tests);

    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
