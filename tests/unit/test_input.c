/* Sources, encodings and the limits of reading. */
#include "support/support.h"

#include <errno.h>
#include <stdio.h>

#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

static const char clean[] = "m;a 1\nm;\xC3\xBC\xF0\x9F\x94\xA5 2\n";

static const flame_str encoded[] = {
    BYTES("\xEF\xBB\xBFm;a 1\r\nm;\xC3\xBC\xF0\x9F\x94\xA5 2\r\n"),
    BYTES("m;a 1\rm;\xC3\xBC\xF0\x9F\x94\xA5 2\r"),
    BYTES("m;a 1\r\r\nm;\xC3\xBC\xF0\x9F\x94\xA5 2\r"),
    BYTES("\xFF\xFEm\0;\0a\0 \0001\0\r\0\n\0m\0;\0\xFC\0\x3D\xD8\x25\xDD \0002\0"),
    BYTES("\xFE\xFF\0m\0;\0a\0 \0001\0\n\0m\0;\0\xFC\xD8\x3D\xDD\x25\0 \0002"),
    /* Two files that were joined. */
    BYTES("\xFF\xFEm\0;\0a\0 \0001\0\n\0\xFF\xFEm\0;\0\xFC\0\x3D\xD8\x25\xDD \0002\0"),
};

typedef struct trickle {
    flame_str rest;
    size_t step;
    size_t calls, cancel_at;
    uint64_t done, total;
} trickle;

static int32_t read_trickle(void *user, void *buffer, size_t capacity, size_t *got)
{
    trickle *self = user;
    *got = self->rest.len < self->step ? self->rest.len : self->step;
    *got = *got < capacity ? *got : capacity;
    memcpy(buffer, self->rest.data, *got);
    self->rest = (flame_str){self->rest.data + *got, self->rest.len - *got};
    return 0;
}

static void assert_reads_as(flame_str bytes, const char *folded)
{
    for (size_t step = 0; step < 4; step++) {
        trickle feed = {.rest = bytes, .step = step};
        flame_source source = {.size = sizeof source, .read = read_trickle, .user = &feed};
        if (step == 0)
            source = (flame_source){.size = sizeof source, .data = bytes.data, .len = bytes.len};
        flame_tree *tree;
        flame_error err = {0};
        ck_assert_msg(flame_read(NULL, &source, NULL, FLAME_OPTS("strict", "true"), &tree, &err) ==
                          FLAME_OK,
                      "%s", err.message);
        assert_folded(tree, folded);
        flame_tree_free(tree);
    }
}

START_TEST(every_encoding_reads_like_the_clean_one)
{
    assert_reads_as(encoded[_i], clean);
}
END_TEST

START_TEST(damaged_utf16_is_refused_at_its_byte)
{
    static const struct {
        flame_str bytes;
        const char *cause;
    } damaged[] = {
        {BYTES("\xFF\xFEm\0 \0001\0\n\0m"), "cut short"},
        {BYTES("\xFF\xFEm\0 \0001\0\n\0\x3D\xD8"), "cut short"},
        {BYTES("\xFF\xFEm\0 \0001\0\n\0\x3D\xD8 \0001\0"), "half of a surrogate pair"},
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        flame_str bytes = damaged[i].bytes;
        flame_error err = test_try_read(NULL, bytes.data, bytes.len, NULL, NULL).err;
        ck_assert_int_eq(err.status, FLAME_ERR_FORMAT);
        assert_contains(err.message, damaged[i].cause);
        ck_assert_uint_eq(err.offset, 11);
    }
}
END_TEST

#if FLAME_WITH_ZLIB
START_TEST(gzip_members_join_and_damage_is_named)
{
    flame_tree *tree = test_tree(NULL, "m;a 1\n");
    size_t len;
    char *member = test_emit(tree, "folded", FLAME_OPTS("gzip", "true"), &len);
    char joined[256] = {0};
    memcpy(joined, member, len);
    memcpy(joined + len, member, len);
    assert_reads_as((flame_str){joined, 2 * len + 8}, "m;a 2\n");

    assert_contains(test_try_read(NULL, joined, 2 * len - 3, NULL, NULL).err.message, "cut short");
    joined[2 * len] = 'x';
    assert_contains(test_try_read(NULL, joined, 2 * len + 1, NULL, NULL).err.message,
                    "other data follows");
    joined[len - 6] ^= 1;
    assert_contains(test_try_read(NULL, joined, len, NULL, NULL).err.message, "damaged");
    flame_buffer_free(member);
    flame_tree_free(tree);
}
END_TEST
#else
START_TEST(gzip_members_join_and_damage_is_named)
{
    assert_refused("\x1F\x8B\x08 and so on", NULL, NULL, FLAME_ERR_UNSUPPORTED, "FLAME_WITH_ZLIB");
}
END_TEST
#endif

static char *repeat(const char *part, size_t times, const char *end)
{
    char *text = malloc(strlen(part) * times + strlen(end) + 1);
    char *at = text;
    while (times--)
        at = stpcpy(at, part);
    stpcpy(at, end);
    return text;
}

static int32_t note_progress(void *user, uint64_t done, uint64_t total)
{
    trickle *self = user;
    ck_assert_uint_gt(done, self->done);
    self->done = done;
    self->total = total;
    return ++self->calls == self->cancel_at;
}

START_TEST(progress_is_reported_and_can_cancel)
{
    char *text = repeat("main;work 1\n", 100000, "");
    trickle seen = {.cancel_at = (size_t)_i * 3};
    flame_source source = {.size = sizeof source,
                           .data = text,
                           .len = strlen(text),
                           .progress = note_progress,
                           .user = &seen};
    flame_tree *tree;
    ck_assert_int_eq(flame_read(NULL, &source, NULL, NULL, &tree, NULL),
                     _i ? FLAME_ERR_CALLBACK : FLAME_OK);
    ck_assert_uint_eq(seen.total, source.len);
    ck_assert(_i ? seen.calls == 3 && !tree : seen.done == source.len);
    flame_tree_free(tree);
    free(text);
}
END_TEST

START_TEST(each_limit_names_its_option)
{
    char *deep = repeat("f;", 2500, "leaf 1\n");
    assert_refused(deep, NULL, FLAME_OPTS("max-depth", "2500"), FLAME_ERR_LIMIT,
                   "input:1: a stack is deeper than 2500 frames; raise `max-depth`");
    flame_tree_free(test_read(
        NULL, deep, NULL, FLAME_OPTS("max-depth", "2501", "max-line", "5006", "max-name", "4")));
    assert_refused(deep, NULL, FLAME_OPTS("max-line", "5005"), FLAME_ERR_LIMIT,
                   "input:1: the line is longer than 5005 bytes; raise `max-line`");
    assert_refused(deep, NULL, FLAME_OPTS("max-name", "3"), FLAME_ERR_LIMIT,
                   "input:1: a name is longer than 3 bytes; raise `max-name`");
    free(deep);
    deep = repeat("f;", 9000, "leaf 1\n");
    assert_refused(deep, NULL, FLAME_OPTS("max-tree", "64K"), FLAME_ERR_LIMIT, "`max-tree`");
    free(deep);
}
END_TEST

START_TEST(unreadable_sources_say_why)
{
    flame_source source = {.size = sizeof source, .path = TEST_DATA "/no such\x1B file"};
    flame_tree *tree;
    flame_error err;
    ck_assert_int_eq(flame_read(NULL, &source, NULL, NULL, &tree, &err), FLAME_ERR_IO);
    ck_assert_int_eq(err.os_error, ENOENT);
    assert_contains(err.message, "no such\xEF\xBF\xBD file: cannot open");
    source.data = "";
    ck_assert_int_eq(flame_read(NULL, &source, NULL, NULL, &tree, &err), FLAME_ERR_ARGUMENT);

    assert_refused("PERFILE2h", NULL, NULL, FLAME_ERR_FORMAT, "perf script");
    assert_refused("<?xml version=\"1.0\"?>\n<svg>", NULL, NULL, FLAME_ERR_FORMAT,
                   "flame_xml_register");
    assert_contains(test_try_read(NULL, "\x89PNG\r\n\x1A\n\0\0", 10, NULL, NULL).err.message,
                    "none of the formats");
    assert_refused("a 1\n", "foldde", NULL, FLAME_ERR_OPTION, "did you mean folded?");
    assert_refused("a 1\n", NULL, FLAME_OPTS("coutns", "1"), FLAME_ERR_OPTION,
                   "did you mean `counts`?");
}
END_TEST

START_TEST(many_sources_merge_as_they_come)
{
    const char *texts[] = {"a 1\n", "", "a 2\nb 0.5\n"};
    flame_source sources[COUNT(texts)];
    for (size_t i = 0; i < COUNT(texts); i++)
        sources[i] = (flame_source){.size = sizeof *sources,
                                    .name = i ? "y" : "x",
                                    .data = texts[i],
                                    .len = strlen(texts[i])};
    flame_tree *tree;
    assert_ok(flame_read_many(NULL, sources, 3, NULL, FLAME_OPTS("by-input", _i ? "yes" : "no"),
                              &tree, NULL));
    assert_folded(tree, _i ? "x;a 1\ny;a 2\ny;b 0.5\n" : "a 3\nb 0.5\n");
    flame_tree_free(tree);
    flame_error err;
    ck_assert_int_eq(
        flame_read_many(NULL, sources, 3, NULL, FLAME_OPTS("strict", "yes"), &tree, &err),
        FLAME_ERR_FORMAT);
    ck_assert_str_eq(err.message, "y: it is empty");
}
END_TEST

START_TEST(a_warning_that_many_sources_give_is_summed_up)
{
    test_reading reading = {0};
    flame_source sources[50];
    for (size_t i = 0; i < COUNT(sources); i++) {
        const char *text = i == 40 ? "a;b 0.0000000001\na;b 1\n" : "a;b 1\nbad\n";
        sources[i] = (flame_source){.size = sizeof *sources,
                                    .data = text,
                                    .len = strlen(text),
                                    .warn = test_keep_warning,
                                    .user = &reading};
    }
    assert_ok(flame_read_many(NULL, sources, COUNT(sources), NULL, NULL, &reading.tree, NULL));
    ck_assert_uint_eq(reading.warning_count, 12);
    assert_contains(reading.warnings,
                    "was rounded\nthe other inputs gave 39 more warnings like those\n");
    flame_tree_free(reading.tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_encoding_reads_like_the_clean_one, 0, COUNT(encoded));
    tcase_add_test(tests, damaged_utf16_is_refused_at_its_byte);
    tcase_add_test(tests, gzip_members_join_and_damage_is_named);
    tcase_add_loop_test(tests, progress_is_reported_and_can_cancel, 0, 2);
    tcase_add_test(tests, each_limit_names_its_option);
    tcase_add_test(tests, a_warning_that_many_sources_give_is_summed_up);
    tcase_add_test(tests, unreadable_sources_say_why);
    tcase_add_loop_test(tests, many_sources_merge_as_they_come, 0, 2);
}
