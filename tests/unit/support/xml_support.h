/* What the tests of the XML library share. */
#ifndef TEST_XML_SUPPORT_H
#define TEST_XML_SUPPORT_H

#include "support/support.h"

#include <libflame/xml.h>

/* A context with that library. It lasts as long as the process, which is one test. */
static inline const flame_context *xml_context(void)
{
    static flame_context *ctx;
    if (!ctx) {
        assert_ok(flame_context_new(NULL, NULL, &ctx));
        assert_ok(flame_xml_register(ctx, NULL));
    }
    return ctx;
}

static inline test_reading xml_try_read(const char *text, flame_opts opts)
{
    return test_try_read(xml_context(), text, strlen(text), NULL, opts);
}

/* `warning` is a part of what is expected, or NULL for none. */
static inline void assert_xml_reads_as(const char *text, const char *folded, const char *warning)
{
    test_reading reading = xml_try_read(text, NULL);
    ck_assert_msg(reading.status == FLAME_OK, "%s", reading.err.message);
    assert_folded(reading.tree, folded);
    if (warning)
        assert_contains(reading.warnings, warning);
    else
        ck_assert_str_eq(reading.warnings, "");
    flame_tree_free(reading.tree);
}

static inline void assert_xml_refused(const char *text, flame_opts opts, flame_status status,
                                      const char *words)
{
    test_reading reading = xml_try_read(text, opts);
    ck_assert_int_eq(reading.status, status);
    assert_contains(reading.err.message, words);
}

/* Fails each allocation in turn. */
static inline void assert_xml_survives_starvation(const char *text, int64_t total)
{
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        assert_ok(flame_xml_register(test_heap_context(heap), NULL));
        test_heap_fail_after(heap, allowed);
        test_reading reading =
            test_try_read(test_heap_context(heap), text, strlen(text), NULL, NULL);
        failed = test_heap_stop_failing(heap);
        if (reading.status == FLAME_OK)
            ck_assert_int_eq(flame_tree_total(reading.tree, 0), total);
        else
            ck_assert(failed && reading.status == FLAME_ERR_MEMORY);
        flame_tree_free(reading.tree);
        test_heap_free(heap);
    }
}

#endif
