/* For tests that go through every plug-in and every fixture, so that a new one is covered too. */
#ifndef TEST_EVERYTHING_H
#define TEST_EVERYTHING_H

#include "support.h"

#include <libflame/native.h>
#include <libflame/store.h>
#include <libflame/xml.h>

/* Adds the plug-ins of the optional libraries that this build has. */
static inline flame_context *test_with_optional(flame_context *ctx)
{
#if FLAME_WITH_XML
    assert_ok(flame_xml_register(ctx, NULL));
#endif
#if FLAME_WITH_NATIVE
    assert_ok(flame_native_register(ctx, NULL));
#endif
#if FLAME_WITH_STORE
    assert_ok(flame_store_register(ctx, NULL));
#endif
    return ctx;
}

/* The built-ins of a role; NULL past the end. */
const flame_plugin *test_plugin(uint32_t role, int index);
int test_plugin_count(uint32_t role);

/* Options with which a built-in emitter or transform has work to do on a test_random_tree(). */
flame_opts test_plugin_options(const flame_plugin *plugin);

/* The profiles under tests/data, by their names for test_fixture(); NULL past the end. */
const char *test_profile(int index);
int test_profile_count(void);

/* False only if this build lacks a library that the call needed. */
bool test_is_supported(flame_status status);

#endif
