/* Reading and writing text. */
#include "support.h"

#include <stdio.h>

void assert_contains(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "\"%.300s\" is not in \"%.1500s\"", part, text);
}

int32_t test_keep_warning(void *user, const flame_error *warning)
{
    test_reading *reading = user;
    size_t len = strlen(reading->warnings);
    if (warning->status == FLAME_OK) {
        snprintf(reading->remark, sizeof reading->remark, "%s", warning->message);
        return 0;
    }
    snprintf(reading->warnings + len, sizeof reading->warnings - len, "%s\n", warning->message);
    reading->warning_count++;
    return 0;
}

test_reading test_try_read(const flame_context *ctx, const void *data, size_t len,
                           const char *format, flame_opts opts)
{
    test_reading reading = {0};
    flame_source source = {.size = sizeof source,
                           .data = data,
                           .len = len,
                           .warn = test_keep_warning,
                           .user = &reading};
    reading.status = flame_read(ctx, &source, format, opts, &reading.tree, &reading.err);
    return reading;
}

flame_tree *test_read(const flame_context *ctx, const char *text, const char *format,
                      flame_opts opts)
{
    test_reading reading = test_try_read(ctx, text, strlen(text), format, opts);
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    ck_assert_msg(reading.warning_count == 0, "%.1500s", reading.warnings);
    return reading.tree;
}

flame_tree *test_tree(const flame_context *ctx, const char *folded)
{
    return test_read(ctx, folded, "folded", NULL);
}

void assert_refused(const char *text, const char *format, flame_opts opts, flame_status status,
                    const char *words)
{
    test_reading reading = test_try_read(NULL, text, strlen(text), format, opts);
    ck_assert_msg(reading.status == status, "status %d, not %d: %s", reading.status, status,
                  reading.err.message);
    ck_assert_ptr_null(reading.tree);
    assert_contains(reading.err.message, words);
}

char *test_emit(const flame_tree *tree, const char *format, flame_opts opts, size_t *len)
{
    char *data = NULL;
    flame_error err = {0};
    flame_status status = flame_emit_buffer(tree, format, opts, &data, len, &err);
    ck_assert_msg(status == FLAME_OK, "%s", err.message);
    return data;
}

void assert_folded_with(const flame_tree *tree, flame_opts opts, const char *expected)
{
    char *folded = test_emit(tree, "folded", opts, NULL);
    ck_assert_msg(strcmp(folded, expected) == 0, "got\n%.1500s\nexpected\n%.1500s", folded,
                  expected);
    flame_buffer_free(folded);
}

void assert_folded(const flame_tree *tree, const char *expected)
{
    assert_folded_with(tree, NULL, expected);
}

char *test_fixture(const char *name, size_t *len)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", TEST_DATA, name);
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    ck_assert_int_eq(fseek(file, 0, SEEK_END), 0);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *data = calloc(size + 1, 1);
    ck_assert_ptr_nonnull(data);
    ck_assert_uint_eq(fread(data, 1, size, file), size);
    fclose(file);
    if (len)
        *len = size;
    return data;
}
