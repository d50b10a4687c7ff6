/* Fails each call of each callback in turn: an error comes back, and it is not called again. */
#include "support/everything.h"

#include <stdio.h>

typedef struct flaky {
    flame_str rest;
    size_t step;
    size_t calls, fail_at;
} flaky;

static int32_t count_call(flaky *self)
{
    if (self->calls++ > self->fail_at)
        ck_abort_msg("called again after it failed");
    return self->calls > self->fail_at;
}

static int32_t read_flaky(void *user, void *buffer, size_t capacity, size_t *got)
{
    flaky *self = user;
    *got = self->rest.len < self->step ? self->rest.len : self->step;
    *got = *got < capacity ? *got : capacity;
    memcpy(buffer, self->rest.data, *got);
    self->rest = (flame_str){self->rest.data + *got, self->rest.len - *got};
    return count_call(self);
}

static int32_t write_flaky(void *user, const void *data, size_t len)
{
    (void)data, (void)len;
    return count_call(user);
}

static int32_t warn_flaky(void *user, const flame_error *warning)
{
    (void)warning;
    return count_call(user);
}

static int32_t progress_flaky(void *user, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return count_call(user);
}

static void check_outcome(const flaky *callback, flame_status status, const flame_error *err)
{
    flame_status expected = callback->calls > callback->fail_at ? FLAME_ERR_CALLBACK : FLAME_OK;
    ck_assert_msg(status == expected || !test_is_supported(status), "status %d: %s", status,
                  err->message);
}

static void fail_each_read(flame_str bytes)
{
    size_t fail_at = 0;
    for (bool failed = true; failed; fail_at++) {
        test_heap *heap = test_heap_new();
        flaky callback = {bytes, bytes.len / 8 + 1, 0, fail_at};
        flame_source source = {.size = sizeof source,
                               .read = read_flaky,
                               .warn = warn_flaky,
                               .progress = progress_flaky,
                               .user = &callback};
        flame_tree *tree;
        flame_error err = {0};
        flame_status status = flame_read(test_with_optional(test_heap_context(heap)), &source, NULL,
                                         NULL, &tree, &err);
        check_outcome(&callback, status, &err);
        failed = callback.calls > fail_at;
        flame_tree_free(tree);
        test_heap_free(heap);
    }
    ck_assert_uint_gt(fail_at, 1);
    printf("callbacks failed: %zu\n", fail_at - 1);
    fflush(stdout);
}

/* Text is padded past what detection reads, so that the reader itself meets the failures. */
START_TEST(reading_each_fixture)
{
    enum { PADDING = 200000 };
    size_t len;
    char *data = test_fixture(test_profile(_i), &len);
    fail_each_read((flame_str){data, len});
    if (!memchr(data, '\0', len)) {
        char *padded = memset(malloc(len + PADDING), '\n', len + PADDING);
        fail_each_read((flame_str){memcpy(padded, data, len), len + PADDING});
        free(padded);
    }
    free(data);
}
END_TEST

START_TEST(writing_and_reading_back_each_format)
{
    const flame_plugin *emitter = test_plugin(FLAME_EMITTER, _i / 2);
    flame_opts opts = FLAME_OPTS("gzip", _i % 2 ? "true" : "false");
    test_heap *heap = test_heap_new();
    flame_tree *tree = test_random_tree(test_heap_context(heap), 1, 6000, RANDOM_RICH_FRAMES);
    flaky callback = {.calls = 1};
    for (size_t fail_at = 0; callback.calls > callback.fail_at; fail_at++) {
        callback = (flaky){.fail_at = fail_at};
        flame_error err = {0};
        check_outcome(&callback,
                      flame_emit(tree, emitter->name, opts, write_flaky, &callback, &err), &err);
    }
    printf("callbacks failed: %zu\n", callback.fail_at);
    fflush(stdout);

    const flame_plugin *reader;
    char *data = NULL;
    size_t len;
    if (flame_plugin_find(test_with_optional(test_heap_context(heap)), FLAME_READER, emitter->name,
                          &reader, NULL) == FLAME_OK &&
        flame_emit_buffer(tree, emitter->name, opts, &data, &len, NULL) == FLAME_OK)
        fail_each_read((flame_str){data, len});
    flame_buffer_free(data);
    flame_tree_free(tree);
    test_heap_free(heap);
}
END_TEST

static int32_t rewrite_flaky(void *user, flame_tree *into, flame_frame_id frame,
                             flame_frame_id *frames, size_t capacity, size_t *count)
{
    (void)frame, (void)capacity;
    flame_frame all = {.size = sizeof all, .name = {"x", 1}};
    assert_ok(flame_tree_intern(into, &all, frames));
    *count = 1;
    return count_call(user);
}

START_TEST(rewriting_frames)
{
    flaky callback = {.calls = 1};
    for (size_t fail_at = 0; callback.calls > callback.fail_at; fail_at++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = test_tree(test_heap_context(heap), "a;b 1\na;c 2\n");
        flame_tree *into = test_tree(test_heap_context(heap), "x 4\n");
        callback = (flaky){.fail_at = fail_at};
        flame_status status = flame_tree_rewrite(tree, into, rewrite_flaky, &callback);
        check_outcome(&callback, status, &(flame_error){0});
        if (status == FLAME_OK)
            assert_folded(into, "x 4\nx;x 3\n");
        flame_tree_free(into);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
    ck_assert_uint_eq(callback.calls, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rewriting_frames);
    tcase_add_loop_test(tests, reading_each_fixture, 0, test_profile_count());
    tcase_add_loop_test(tests, writing_and_reading_back_each_format, 0,
                        2 * test_plugin_count(FLAME_EMITTER));
}
