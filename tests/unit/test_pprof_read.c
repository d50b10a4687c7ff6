/* Reading pprof profiles that are encoded here, independently of the library's writer. */
#include "support/support.h"

typedef struct message {
    size_t len;
    unsigned char data[1024];
} message;

static message varint(int64_t signed_value)
{
    message out = {0};
    uint64_t value = (uint64_t)signed_value;
    for (; value > 127; value /= 128)
        out.data[out.len++] = (unsigned char)(value % 128 + 128);
    out.data[out.len++] = (unsigned char)value;
    return out;
}

static message join(const message *const *parts)
{
    message out = {0};
    for (; *parts; parts++) {
        ck_assert_uint_le(out.len + (*parts)->len, sizeof out.data);
        memcpy(out.data + out.len, (*parts)->data, (*parts)->len);
        out.len += (*parts)->len;
    }
    return out;
}

/* Parts live in a ring, so that they can be nested in one expression. */
static const message *keep(message part)
{
    static message ring[512];
    static size_t next;
    message *slot = &ring[next++ % COUNT(ring)];
    *slot = part;
    return slot;
}

#define JOIN(...) keep(join((const message *const[]){__VA_ARGS__, NULL}))
#define VARINT(value) keep(varint(value))
#define NUMBER(field, value) JOIN(VARINT((field)*8), VARINT(value))
#define NESTED(field, ...) nested(field, JOIN(__VA_ARGS__))

static const message *nested(int64_t field, const message *content)
{
    return JOIN(VARINT(field * 8 + 2), VARINT((int64_t)content->len), content);
}

enum { NONE, CPU, NS, SAMPLES, COUNT_UNIT, MAIN, WORK, HELPER, APP_C, LIBC, BUILD, POOL, API, JOB };
enum { SIZE = JOB + 1, BYTES, DROP, NEW };

static const message *string_table(void)
{
    static const char *const strings[] = {"",
                                          "cpu",
                                          "nanoseconds",
                                          "samples",
                                          "count",
                                          "main",
                                          "work",
                                          "helper",
                                          "app.c",
                                          "/lib/libc.so",
                                          "b1d",
                                          "pool",
                                          "api",
                                          "job",
                                          "size",
                                          "bytes",
                                          "work|help.*|operator new",
                                          "operator new(unsigned long)"};
    message table = {0};
    for (size_t i = 0; i < COUNT(strings); i++) {
        message text = {strlen(strings[i]), {0}};
        memcpy(text.data, strings[i], text.len);
        table = *JOIN(&table, nested(6, &text));
    }
    return keep(table);
}

#define TYPE(name, unit) NESTED(1, NUMBER(1, name), NUMBER(2, unit))
#define FUNCTION(id, name) NESTED(5, NUMBER(1, id), NUMBER(2, name), NUMBER(4, APP_C))
#define LINE(function, line) NESTED(4, NUMBER(1, function), NUMBER(2, line))
#define LOCATION(id, ...) NESTED(4, NUMBER(1, id), __VA_ARGS__)
#define SAMPLE(value, ...) NESTED(2, NUMBER(2, value), __VA_ARGS__)
#define AT(location) NUMBER(1, location)
#define LABEL(key, text) NESTED(3, NUMBER(1, key), NUMBER(2, text))

/* Locations 1 to 3 are main, work and helper, and the strings come last. */
static message with_tables(const message *parts)
{
    message body = *parts;
    message tables =
        *JOIN(FUNCTION(1, MAIN), FUNCTION(2, WORK), FUNCTION(3, HELPER), LOCATION(1, LINE(1, 10)),
              LOCATION(2, LINE(2, 20)), LOCATION(3, LINE(3, 30)));
    return *JOIN(&body, &tables, string_table());
}
#define PROFILE(...) with_tables(JOIN(TYPE(CPU, NS), __VA_ARGS__))

static flame_tree *read_cleanly(message profile, flame_opts opts)
{
    test_reading reading = test_try_read(NULL, profile.data, profile.len, NULL, opts);
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    ck_assert_str_eq(reading.warnings, "");
    ck_assert_str_eq(flame_tree_format(reading.tree), "pprof");
    return reading.tree;
}

static void assert_reads_as(message profile, flame_opts opts, const char *folded)
{
    flame_tree *tree = read_cleanly(profile, opts);
    assert_folded(tree, folded);
    flame_tree_free(tree);
}

static void assert_damaged(message profile, flame_status status, const char *words)
{
    test_reading reading = test_try_read(NULL, profile.data, profile.len, "pprof", NULL);
    ck_assert_int_eq(reading.status, status);
    assert_contains(reading.err.message, words);
    ck_assert_uint_gt(reading.err.offset, 0);
    ck_assert_uint_le(reading.err.offset, profile.len);
}

static flame_frame frame_named(const flame_tree *tree, const char *name, uint32_t line)
{
    flame_frame frame = {.size = sizeof frame};
    for (flame_frame_id id = 0; id < flame_tree_stat(tree, FLAME_STAT_FRAMES); id++) {
        assert_ok(flame_tree_frame(tree, id, &frame));
        if (strcmp(frame.name.data, name) == 0 && frame.line == line)
            return frame;
    }
    ck_abort_msg("no frame %s:%u", name, line);
    return frame;
}

static void assert_metric(const flame_tree *tree, uint32_t index, const char *name,
                          const char *unit, int64_t total)
{
    flame_metric metric = {.size = sizeof metric};
    assert_ok(flame_tree_metric(tree, index, &metric));
    ck_assert_str_eq(metric.name, name);
    ck_assert_str_eq(metric.unit, unit);
    ck_assert_int_eq(flame_tree_total(tree, index), total);
}

START_TEST(stacks_may_be_packed_or_not_and_empty_or_negative)
{
    assert_reads_as(PROFILE(SAMPLE(5, NESTED(1, VARINT(2), VARINT(1))), SAMPLE(2, AT(2), AT(1)),
                            SAMPLE(-3, AT(3), NESTED(1, VARINT(1))), NESTED(2, NUMBER(2, 4))),
                    NULL, " 4\nmain;helper -3\nmain;work 7\n");
}
END_TEST

START_TEST(the_default_type_comes_first)
{
    message three = *JOIN(TYPE(SAMPLES, COUNT_UNIT), TYPE(SIZE, BYTES),
                          NESTED(2, AT(1), NESTED(2, VARINT(10), VARINT(20), VARINT(30))));
    flame_tree *last = read_cleanly(PROFILE(&three), NULL);
    assert_metric(last, 0, "size", "bytes", 30);
    assert_metric(last, 1, "cpu", "nanoseconds", 10);
    assert_metric(last, 2, "samples", "count", 20);
    flame_tree *named = read_cleanly(PROFILE(&three, NUMBER(14, SAMPLES)), NULL);
    assert_metric(named, 0, "samples", "count", 20);
    assert_metric(named, 2, "size", "bytes", 30);
    flame_tree_free(last);
    flame_tree_free(named);
}
END_TEST

START_TEST(types_of_one_name_stay_apart)
{
    flame_tree *tree = read_cleanly(PROFILE(TYPE(CPU, NS), SAMPLE(1, NUMBER(2, 2), AT(1))), NULL);
    assert_metric(tree, 0, "cpu", "nanoseconds", 2);
    assert_metric(tree, 1, "cpu-1", "nanoseconds", 1);
    flame_tree_free(tree);
}
END_TEST

static message mapped_profile(void)
{
    return PROFILE(NESTED(3, NUMBER(1, 70), NUMBER(2, 0x5000), NUMBER(3, 0x6000), NUMBER(4, 0x100),
                          NUMBER(5, LIBC), NUMBER(6, BUILD)),
                   LOCATION(INT64_MAX, NUMBER(2, 70), NUMBER(3, 0x5020), LINE(3, 31), LINE(2, 21)),
                   LOCATION(900, NUMBER(2, 70), NUMBER(3, 0x5040)), LOCATION(80, NUMBER(3, 0xabc)),
                   SAMPLE(6, AT(80), AT(900), AT(INT64_MAX), AT(1), LABEL(POOL, API)));
}

START_TEST(locations_keep_their_inlining_and_mappings)
{
    flame_tree *tree = read_cleanly(mapped_profile(), NULL);
    assert_folded(tree, "main;work;helper;[libc.so];0xabc 6\n");
    flame_frame inlined = frame_named(tree, "helper", 31);
    ck_assert_uint_eq(inlined.flags, FLAME_FRAME_INLINED);
    ck_assert_str_eq(inlined.module.data, "/lib/libc.so");
    ck_assert_str_eq(inlined.build_id.data, "b1d");
    ck_assert_str_eq(inlined.file.data, "app.c");
    ck_assert_uint_eq(inlined.address, 0x120);
    ck_assert_uint_eq(frame_named(tree, "work", 21).flags, 0);
    flame_tree_free(tree);
}
END_TEST

START_TEST(names_only_keeps_nothing_else)
{
    flame_tree *tree = read_cleanly(mapped_profile(), FLAME_OPTS("names-only", "true"));
    assert_folded(tree, "main;work;helper;[libc.so];0xabc 6\n");
    flame_frame helper = frame_named(tree, "helper", 0);
    ck_assert_uint_eq(helper.module.len + helper.build_id.len + helper.file.len, 0);
    ck_assert_uint_eq(helper.address, 0);
    ck_assert_uint_eq(helper.flags, 0);
    flame_tree_free(tree);
}
END_TEST

START_TEST(names_only_still_checks_the_rest)
{
    message too_long =
        PROFILE(SAMPLE(1, AT(1)), NESTED(5, NUMBER(1, 4), NUMBER(2, MAIN), NUMBER(4, NEW)));
    message dangling =
        PROFILE(SAMPLE(1, AT(1)), NESTED(5, NUMBER(1, 4), NUMBER(2, MAIN), NUMBER(4, NEW + 1)));
    flame_opts opts = FLAME_OPTS("names-only", "true", "max-name", "20");
    ck_assert_int_eq(test_try_read(NULL, too_long.data, too_long.len, NULL, opts).status,
                     FLAME_ERR_LIMIT);
    ck_assert_int_eq(test_try_read(NULL, dangling.data, dangling.len, NULL, opts).status,
                     FLAME_ERR_FORMAT);
}
END_TEST

START_TEST(fields_may_come_in_any_order_and_the_last_wins)
{
    message profile =
        PROFILE(SAMPLE(1, AT(4)), NESTED(4, LINE(4, 7), NUMBER(3, 0x10), NUMBER(1, 4), LINE(1, 8)),
                NESTED(5, NUMBER(2, WORK), NUMBER(1, 4), NUMBER(2, HELPER)));
    flame_tree *tree = read_cleanly(profile, NULL);
    assert_folded(tree, "main;helper 1\n");
    ck_assert_uint_eq(frame_named(tree, "helper", 7).address, 0x10);
    flame_tree_free(tree);
}
END_TEST

START_TEST(period_time_and_comments_become_metadata)
{
    static const char *const expected[][2] = {
        {"comment", "api\njob"}, {"duration-ns", "2000"},        {"period", "10"},
        {"period-type", "cpu"},  {"period-unit", "nanoseconds"}, {"start-ns", "1000"}};
    flame_tree *tree = read_cleanly(
        PROFILE(SAMPLE(1, AT(1)), NUMBER(9, 1000), NUMBER(10, 2000), NUMBER(12, 10),
                NESTED(11, NUMBER(1, CPU), NUMBER(2, NS)), NESTED(13, VARINT(API), VARINT(JOB))),
        NULL);
    ck_assert_uint_eq(flame_tree_stat(tree, FLAME_STAT_META), COUNT(expected));
    for (uint32_t i = 0; i < COUNT(expected); i++) {
        const char *key = NULL;
        const char *value = NULL;
        assert_ok(flame_tree_meta(tree, i, &key, &value));
        ck_assert_str_eq(key, expected[i][0]);
        ck_assert_str_eq(value, expected[i][1]);
    }
    flame_tree_free(tree);
}
END_TEST

START_TEST(drop_frames_cuts_callees_but_not_roots_or_kept_frames)
{
    message profile = PROFILE(FUNCTION(4, NEW), LOCATION(4, LINE(4, 1)), NUMBER(7, DROP),
                              NUMBER(8, HELPER), SAMPLE(1, AT(3), AT(2), AT(1)),
                              SAMPLE(2, AT(4), AT(3), AT(1)), SAMPLE(4, AT(1), AT(2)));
#if FLAME_WITH_PCRE2
    assert_reads_as(profile, NULL, "main 1\nmain;helper 2\nwork;main 4\n");
#else
    test_reading reading = test_try_read(NULL, profile.data, profile.len, NULL, NULL);
    assert_contains(reading.warnings, "drop_frames is not applied");
    flame_tree_free(reading.tree);
#endif
}
END_TEST

static message labelled_profile(void)
{
    return PROFILE(SAMPLE(1, AT(1), LABEL(POOL, API)), SAMPLE(2, AT(2), LABEL(POOL, JOB)),
                   SAMPLE(4, AT(3)),
                   SAMPLE(8, AT(1), LABEL(POOL, API),
                          NESTED(3, NUMBER(1, SIZE), NUMBER(3, 64), NUMBER(4, BYTES))));
}

START_TEST(labels_become_root_frames)
{
    assert_reads_as(labelled_profile(), FLAME_OPTS("group-by", "pool", "group-by", "size"),
                    "[no pool];[no size];helper 4\napi;64 bytes;main 8\napi;[no size];main 1\n"
                    "job;[no size];work 2\n");
    flame_tree *tree = read_cleanly(labelled_profile(), FLAME_OPTS("group-by", "pool"));
    ck_assert_uint_eq(frame_named(tree, "api", 0).kind, FLAME_KIND_LABEL);
    ck_assert_str_eq(frame_named(tree, "api", 0).module.data, "pool");
    flame_tree_free(tree);
}
END_TEST

START_TEST(labels_choose_samples)
{
    message profile = labelled_profile();
    assert_reads_as(profile, FLAME_OPTS("label", "pool=api"), "main 9\n");
    assert_reads_as(profile, FLAME_OPTS("label", "pool!=api"), "helper 4\nwork 2\n");
    assert_reads_as(profile, FLAME_OPTS("label", "pool=api", "label", "pool=job"),
                    "main 9\nwork 2\n");
    assert_reads_as(profile, FLAME_OPTS("label", "pool=api", "label", "size=64"), "main 8\n");
    assert_reads_as(profile, FLAME_OPTS("label", "size!=6"), "helper 4\nmain 9\nwork 2\n");
}
END_TEST

START_TEST(mistaken_labels_are_explained)
{
    message profile = labelled_profile();
    test_reading reading =
        test_try_read(NULL, profile.data, profile.len, NULL, FLAME_OPTS("group-by", "pol"));
    assert_contains(reading.warnings, "\"pol\"; the profile's labels: pool, size");
    flame_tree_free(reading.tree);

    reading = test_try_read(NULL, profile.data, profile.len, NULL, FLAME_OPTS("label", "pool"));
    ck_assert_int_eq(reading.status, FLAME_ERR_OPTION);
    assert_contains(reading.err.message, "KEY=VALUE");

    reading = test_try_read(NULL, profile.data, profile.len, NULL, FLAME_OPTS("label", "pool=cy"));
    assert_ok(reading.status);
    assert_contains(reading.warnings, "the values of \"pool\": api, job");
    flame_tree_free(reading.tree);
}
END_TEST

START_TEST(damage_is_refused_with_its_place)
{
    assert_damaged(PROFILE(SAMPLE(1, AT(9))), FLAME_ERR_FORMAT, "no location has the id 9");
    assert_damaged(PROFILE(SAMPLE(1, AT(0))), FLAME_ERR_FORMAT, "no location has the id 0");
    assert_damaged(PROFILE(LOCATION(4, LINE(8, 1))), FLAME_ERR_FORMAT, "no function has the id 8");
    assert_damaged(PROFILE(LOCATION(4, NUMBER(2, 5))), FLAME_ERR_FORMAT, "no mapping has the id 5");
    assert_damaged(PROFILE(FUNCTION(2, MAIN)), FLAME_ERR_FORMAT, "a second function has the id 2");
    assert_damaged(PROFILE(FUNCTION(4, 99)), FLAME_ERR_FORMAT, "string 99 is out of range");
    assert_damaged(PROFILE(SAMPLE(1, NUMBER(2, 1))), FLAME_ERR_FORMAT, "2 values for 1 sample");
    assert_damaged(PROFILE(NUMBER(2, 1)), FLAME_ERR_FORMAT, "not a well-formed pprof field");
    assert_damaged(PROFILE(VARINT(18), VARINT(INT64_MAX)), FLAME_ERR_FORMAT, "cut short");
    assert_damaged(PROFILE(SAMPLE(INT64_MAX, AT(1)), SAMPLE(1, AT(1))), FLAME_ERR_OVERFLOW, "cpu");
}
END_TEST

START_TEST(every_cut_of_a_profile_is_refused)
{
    message profile = mapped_profile();
    size_t unused = strlen("..pool..api..job..size..bytes..work|help.*|operator new"
                           "..operator new(unsigned long)");
    for (size_t len = 1; len < profile.len - unused; len++) {
        test_reading reading = test_try_read(NULL, profile.data, len, "pprof", NULL);
        ck_assert_int_eq(reading.status, FLAME_ERR_FORMAT);
    }
}
END_TEST

START_TEST(changed_bytes_give_a_tree_or_an_error)
{
    message profile = mapped_profile();
    test_heap *heap = test_heap_new();
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        message changed = profile;
        changed.data[test_random(&seed, (uint32_t)changed.len)] = test_random(&seed, 256) & 0xFF;
        test_reading reading = test_try_read(test_heap_context(heap), changed.data, changed.len,
                                             "pprof", FLAME_OPTS("group-by", "pool"));
        ck_assert_msg(reading.status == FLAME_OK || reading.status == FLAME_ERR_FORMAT, "%s",
                      reading.err.message);
        flame_tree_free(reading.tree);
    }
    ck_assert_uint_lt(test_heap_peak(heap), 4 << 20);
    test_heap_free(heap);
}
END_TEST

START_TEST(unknown_fields_are_passed_over_but_newer_extras_are_refused)
{
    assert_reads_as(PROFILE(SAMPLE(1, AT(1), NUMBER(50, 7)), NUMBER(40, 1), NESTED(41, AT(1))),
                    NULL, "main 1\n");
    message newer = PROFILE(SAMPLE(1, AT(1)), NESTED(2017, NUMBER(1, 2)));
    test_reading reading = test_try_read(NULL, newer.data, newer.len, NULL, NULL);
    ck_assert_int_eq(reading.status, FLAME_ERR_UNSUPPORTED);
    assert_contains(reading.err.message, "newer libflame");
}
END_TEST

START_TEST(a_stack_past_the_limit_names_it)
{
    message profile = mapped_profile();
    test_reading reading =
        test_try_read(NULL, profile.data, profile.len, NULL, FLAME_OPTS("max-depth", "4"));
    ck_assert_int_eq(reading.status, FLAME_ERR_LIMIT);
    assert_contains(reading.err.message, "`max-depth`");
}
END_TEST

START_TEST(text_is_never_claimed)
{
    static const char *const texts[] = {"\n\nmain 1\n", "2\n2\n2\n", "HHHHPPPP````", "\n\t\t\t\t",
                                        "\"\n0123456789\"\n0123456789"};
    const flame_plugin *reader = NULL;
    assert_ok(flame_plugin_find(NULL, FLAME_READER, "pprof", &reader, NULL));
    for (size_t i = 0; i < COUNT(texts); i++)
        ck_assert_int_eq(reader->probe(NULL, texts[i], strlen(texts[i])), 0);
}
END_TEST

START_TEST(reading_many_equals_merging_them)
{
    message profiles[] = {
        PROFILE(SAMPLE(1, AT(2), AT(1)), NUMBER(9, 50), NUMBER(10, 5), NUMBER(12, 10)),
        PROFILE(SAMPLE(2, AT(3), AT(1)), NUMBER(9, 20), NUMBER(10, 7), NUMBER(12, 11)),
        mapped_profile(),
        PROFILE(TYPE(SIZE, BYTES), NUMBER(14, CPU), SAMPLE(4, NUMBER(2, 9), AT(1))),
        PROFILE(SAMPLE(8, AT(2), AT(1))),
    };
    flame_source sources[COUNT(profiles)];
    flame_tree *expected = read_cleanly(profiles[0], NULL);
    for (size_t i = 0; i < COUNT(profiles); i++) {
        sources[i] =
            (flame_source){sizeof *sources, .data = profiles[i].data, .len = profiles[i].len};
        flame_tree *one = read_cleanly(profiles[i], NULL);
        if (i > 0)
            assert_ok(flame_tree_merge(expected, one, NULL, NULL));
        flame_tree_free(one);
    }
    flame_tree *all = NULL;
    assert_ok(flame_read_many(NULL, sources, COUNT(sources), NULL, NULL, &all, NULL));
    assert_same_tree(all, expected);
    assert_metric(all, 0, "cpu", "nanoseconds", 21);
    flame_tree_free(all);
    flame_tree_free(expected);
}
END_TEST

static int32_t count_call(void *calls, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    ++*(size_t *)calls;
    return 0;
}

/* Progress is told once each time that a profile this small is read. */
static flame_status read_each_once(const message *profiles, size_t count, flame_opts opts,
                                   flame_tree **out)
{
    flame_source sources[8] = {0};
    size_t calls[COUNT(sources)] = {0};
    for (size_t i = 0; i < count; i++)
        sources[i] =
            (flame_source){sizeof *sources, .data = profiles[i].data, .len = profiles[i].len,
                           .progress = count_call, .user = &calls[i]};
    flame_status status = flame_read_many(NULL, sources, count, NULL, opts, out, NULL);
    for (size_t i = 0; i < count && status == FLAME_OK; i++)
        ck_assert_uint_eq(calls[i], 1);
    return status;
}

START_TEST(an_idle_profile_may_stand_anywhere_among_others)
{
    message profiles[] = {PROFILE(NUMBER(12, 10)), PROFILE(SAMPLE(1, AT(1), LABEL(POOL, API))),
                          PROFILE(NUMBER(12, 10)), PROFILE(NUMBER(12, 10))};
    flame_tree *all = NULL;
    assert_ok(read_each_once(profiles, COUNT(profiles),
                             FLAME_OPTS("group-by", "pool", "threads", _i ? "3" : "1"), &all));
    assert_folded(all, "api;main 1\n");
    flame_tree_free(all);
}
END_TEST

START_TEST(one_metric_of_many_profiles_is_summed)
{
    flame_opts opts = FLAME_OPTS("metric", "bytes", "threads", _i ? "3" : "1");
    message profiles[] = {
        PROFILE(TYPE(SIZE, BYTES), SAMPLE(1, NUMBER(2, 10), AT(2), AT(1))),
        PROFILE(TYPE(SIZE, BYTES), SAMPLE(2, NUMBER(2, 20), AT(3), AT(1))),
        PROFILE(TYPE(SIZE, BYTES), NUMBER(14, CPU), SAMPLE(3, NUMBER(2, 40), AT(1))),
        PROFILE(TYPE(SIZE, BYTES), TYPE(SAMPLES, COUNT_UNIT),
                SAMPLE(4, NUMBER(2, 80), NUMBER(2, 5), AT(2), AT(1))),
        PROFILE(TYPE(SIZE, BYTES), SAMPLE(INT64_MAX, NUMBER(2, 160), AT(1))),
        PROFILE(TYPE(SIZE, BYTES), SAMPLE(INT64_MAX, NUMBER(2, 1), AT(1)),
                SAMPLE(1, NUMBER(2, 1), AT(2))),
    };
    flame_tree *all = NULL;
    assert_ok(read_each_once(profiles, COUNT(profiles) - 1, opts, &all));
    ck_assert_uint_eq(flame_tree_stat(all, FLAME_STAT_METRICS), 1);
    assert_metric(all, 0, "size", "bytes", 310);
    assert_folded(all, "main 200\nmain;helper 20\nmain;work 90\n");
    flame_tree_free(all);

    ck_assert_int_eq(read_each_once(profiles, COUNT(profiles), opts, &all), FLAME_ERR_OVERFLOW);
    profiles[3] = PROFILE(SAMPLE(1, AT(1)));
    ck_assert_int_eq(read_each_once(profiles, 4, opts, &all), FLAME_ERR_MISMATCH);
}
END_TEST

START_TEST(a_go_recording_has_the_totals_that_go_reports)
{
    size_t len = 0;
    char *bytes = test_fixture("pprof/go-cpu.pb", &len);
    test_reading reading =
        test_try_read(NULL, bytes, len, NULL, FLAME_OPTS("label", "tenant=north"));
    assert_ok(reading.status);
    assert_metric(reading.tree, 0, "cpu", "nanoseconds", 340000000);
    assert_folded_with(reading.tree, FLAME_OPTS("metric", "samples"),
                       "runtime.main;main.main;runtime/pprof.Do;main.spin 11\n"
                       "runtime.main;main.main;runtime/pprof.Do;main.spin;main.mix 23\n");
    flame_tree_free(reading.tree);
    free(bytes);
}
END_TEST

START_TEST(any_allocation_may_fail)
{
    message profiles[] = {mapped_profile(), PROFILE(NUMBER(7, DROP), NUMBER(13, API),
                                                    SAMPLE(1, AT(2), AT(1), LABEL(POOL, JOB)))};
    flame_source sources[COUNT(profiles)];
    for (size_t i = 0; i < COUNT(profiles); i++)
        sources[i] =
            (flame_source){sizeof *sources, .data = profiles[i].data, .len = profiles[i].len};

    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = NULL;
        test_heap_fail_after(heap, allowed);
        flame_status status =
            flame_read_many(test_heap_context(heap), sources, COUNT(sources), NULL,
                            FLAME_OPTS("group-by", "pool", "label", "pool!=cy"), &tree, NULL);
        failed = test_heap_stop_failing(heap);
        if (status == FLAME_OK)
            ck_assert_int_eq(flame_tree_total(tree, 0), 7);
        else
            ck_assert(failed && status == FLAME_ERR_MEMORY);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, stacks_may_be_packed_or_not_and_empty_or_negative);
    tcase_add_test(tests, the_default_type_comes_first);
    tcase_add_test(tests, types_of_one_name_stay_apart);
    tcase_add_test(tests, locations_keep_their_inlining_and_mappings);
    tcase_add_test(tests, names_only_keeps_nothing_else);
    tcase_add_test(tests, names_only_still_checks_the_rest);
    tcase_add_test(tests, fields_may_come_in_any_order_and_the_last_wins);
    tcase_add_test(tests, period_time_and_comments_become_metadata);
    tcase_add_test(tests, drop_frames_cuts_callees_but_not_roots_or_kept_frames);
    tcase_add_test(tests, labels_become_root_frames);
    tcase_add_test(tests, labels_choose_samples);
    tcase_add_test(tests, mistaken_labels_are_explained);
    tcase_add_test(tests, damage_is_refused_with_its_place);
    tcase_add_test(tests, every_cut_of_a_profile_is_refused);
    tcase_add_test(tests, changed_bytes_give_a_tree_or_an_error);
    tcase_add_test(tests, unknown_fields_are_passed_over_but_newer_extras_are_refused);
    tcase_add_test(tests, a_stack_past_the_limit_names_it);
    tcase_add_test(tests, text_is_never_claimed);
    tcase_add_test(tests, reading_many_equals_merging_them);
    tcase_add_loop_test(tests, an_idle_profile_may_stand_anywhere_among_others, 0, 2);
    tcase_add_loop_test(tests, one_metric_of_many_profiles_is_summed, 0, 2);
    tcase_add_test(tests, a_go_recording_has_the_totals_that_go_reports);
    tcase_add_test(tests, any_allocation_may_fail);
}
