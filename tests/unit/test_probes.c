/* Every fixture goes to every reader's probe, and only its own may be confident. */
#include "support/support.h"

#include <glob.h>
#include <stdio.h>

enum { CONFIDENT = 20, SHOWN_BYTES = 64 * 1024 };

static int32_t bid_of(const flame_plugin *reader, const char *data, size_t len)
{
    return reader->probe(reader->user, data, len < SHOWN_BYTES ? len : SHOWN_BYTES);
}

/* Fixtures stand in a folder of their format's name, with their stacks beside them as folded text.
 */
static size_t check_fixtures_of(const flame_plugin *owner)
{
    char pattern[4096];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/%s/*", TEST_DATA, owner->name);
    glob(pattern, 0, NULL, &found); /* NOLINT(concurrency-mt-unsafe) */
    size_t checked = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(TEST_DATA "/");
        const flame_plugin *own = owner, *other;
        if (strstr(name, ".folded"))
            assert_ok(flame_plugin_find(NULL, FLAME_READER, "folded", &own, NULL));
        size_t len;
        char *data = test_fixture(name, &len);
        int32_t own_bid = bid_of(own, data, len);
        for (size_t n = 0; data[0] != '\x1f' && (other = flame_plugin_at(NULL, n)); n++) {
            int32_t bid = other->probe && other != own ? bid_of(other, data, len) : 0;
            ck_assert_msg(own_bid >= CONFIDENT && bid < own_bid,
                          "%s: %s bids %d, its own reader %d", name, other->name, bid, own_bid);
            checked++;
        }
        free(data);
    }
    globfree(&found); /* NOLINT(concurrency-mt-unsafe) */
    return checked > 0;
}

START_TEST(no_reader_outbids_a_fixture_s_own)
{
    size_t formats = 0;
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(NULL, i)); i++)
        formats += plugin->role == FLAME_READER ? check_fixtures_of(plugin) : 0;
    ck_assert_uint_ge(formats, 16);
}
END_TEST

static int32_t cancel_late(void *user, uint64_t done, uint64_t total)
{
    return done == total && ++*(int *)user > 2;
}

START_TEST(a_reader_can_be_cancelled_while_it_builds)
{
    static const char *const parts[][3] = {
        {"{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"f\"}}],\"samples\":[", "1,",
         "1]}"},
        {"[", "{\"ph\":\"X\",\"ts\":1,\"dur\":0},", "]"},
        {"{\"name\":\"all\",\"children\":[", "{\"value\":1},", "{}]}"},
        {"{\"shared\":{\"frames\":[{}]},\"profiles\":[{\"events\":[",
         "{\"type\":\"O\",\"frame\":0,\"at\":1},{\"type\":\"C\",\"frame\":0,\"at\":1},",
         "{\"type\":\"O\",\"frame\":0,\"at\":1}]}]}"},
    };
    enum { REPEATS = 300000 };
    char *text = malloc(200 + REPEATS * strlen(parts[_i][1])), *end = stpcpy(text, parts[_i][0]);
    for (size_t i = 0; i < REPEATS; i++)
        end = stpcpy(end, parts[_i][1]);
    end = stpcpy(end, parts[_i][2]);
    int calls = 0;
    flame_source source = {sizeof source, .data = text, .len = (size_t)(end - text),
                           .progress = cancel_late, .user = &calls};
    flame_tree *tree;
    ck_assert_int_eq(flame_read(NULL, &source, NULL, FLAME_OPTS("order", "time"), &tree, NULL),
                     FLAME_ERR_CALLBACK);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_reader_outbids_a_fixture_s_own);
    tcase_add_loop_test(tests, a_reader_can_be_cancelled_while_it_builds, 0, 4);
}
