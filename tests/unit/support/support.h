/* What the C tests share. A helper fails the running test if anything goes wrong. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <libflame/flame.h>

#include <check.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Elsewhere only perf samples, and a sample holds no copy of the stack. */
#if defined(__x86_64__) || defined(__aarch64__)
enum { HAS_EVERY_METHOD = 1 };
#else
enum { HAS_EVERY_METHOD = 0 };
#endif

/* Each test file defines this, to add its tests. */
void add_tests(TCase *tests);

#define assert_ok(call) ck_assert_int_eq((call), FLAME_OK)
void assert_contains(const char *text, const char *part);

/* An allocator that can be made to fail, and checks sizes and leaks. It is thread-safe. */
typedef struct test_heap test_heap;
test_heap *test_heap_new(void);
void test_heap_free(test_heap *heap); /* fails the test on a leak */
flame_context *test_heap_context(test_heap *heap);
void test_heap_fail_after(test_heap *heap, size_t allowed); /* fails one allocation only */
bool test_heap_stop_failing(test_heap *heap);               /* tells whether one did fail */
size_t test_heap_peak(const test_heap *heap);

/* The outcome of reading, whether it worked or not. */
typedef struct test_reading {
    flame_status status;
    flame_tree *tree;
    flame_error err;
    size_t warning_count;
    char warnings[4096]; /* one a line */
    char remark[448];    /* the last of those that are no warnings */
} test_reading;
int32_t test_keep_warning(void *user, const flame_error *warning); /* `user` is a test_reading */
test_reading test_try_read(const flame_context *ctx, const void *data, size_t len,
                           const char *format, flame_opts opts);

/* Reads text, which must give no warning. `format` may be NULL. */
flame_tree *test_read(const flame_context *ctx, const char *text, const char *format,
                      flame_opts opts);
flame_tree *test_tree(const flame_context *ctx, const char *folded);

/* Reading `text` fails with `status` and a message that holds `words`. */
void assert_refused(const char *text, const char *format, flame_opts opts, flame_status status,
                    const char *words);

/* Release with flame_buffer_free(). `len` may be NULL. */
char *test_emit(const flame_tree *tree, const char *format, flame_opts opts, size_t *len);

void assert_folded(const flame_tree *tree, const char *expected);
void assert_folded_with(const flame_tree *tree, flame_opts opts, const char *expected);

/* A file under tests/data, followed by a NUL. Release with free(). `len` may be NULL. */
char *test_fixture(const char *name, size_t *len);

/* The next number below `limit` of a seeded sequence. */
uint32_t test_random(uint64_t *state, uint32_t limit);

/* What a random tree has beyond plain names and one metric of positive integers. */
enum {
    RANDOM_RICH_FRAMES = 1, /* modules, files, lines, addresses, kinds and marks */
    RANDOM_ODD_NAMES = 2,   /* empty, markup, control bytes, invalid UTF-8 */
    RANDOM_METRICS = 4,     /* three metrics, one with decimals, and metadata */
    RANDOM_NEGATIVE = 8,
    RANDOM_DIFF = 16,
    RANDOM_TIME_ORDER = 32,
    RANDOM_SAMPLES = 64, /* most stacks have a time, a span, or labels of "tid", "size" and "tag" */
};
flame_tree *test_random_tree(const flame_context *ctx, uint64_t seed, size_t stacks,
                             unsigned features);

/* Equal metrics, metadata, order and samples and weighted stacks of whole frames, whatever their
 * ids. */
void assert_same_tree(const flame_tree *actual, const flame_tree *expected);

#endif
