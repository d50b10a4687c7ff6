#include "everything.h"

#include <glob.h>

const flame_plugin *test_plugin(uint32_t role, int index)
{
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(NULL, i)); i++) {
        if (plugin->role == role && index-- == 0)
            break;
    }
    return plugin;
}

int test_plugin_count(uint32_t role)
{
    int count = 0;
    while (test_plugin(role, count))
        count++;
    return count;
}

flame_opts test_plugin_options(const flame_plugin *plugin)
{
    static const char *const values[][2] = {
        {"base", "a"},           {"callers", "a"},
        {"exclude", "lex"},      {"focus", "a"},
        {"granularity", "line"}, {"hide", "a"},
        {"limit-depth", "3"},    {"prune", "10"},
        {"rename", "a=>b"},      {"scale", "1.5"},
        {"label", "tid!=2"},     {"time", "0%.."},
        {"group-by", "tid"},     {"set-label", "a=b"},
        {"drop-label", "tid"},   {"set-time", "2026-03-01T09:30:00Z"},
    };
    static _Thread_local const char *pair[3];
    const flame_option *first = flame_plugin_option(plugin, 0);
    if (!first || !(first->flags & FLAME_OPTION_REQUIRED))
        return NULL;
    for (size_t i = 0; i < COUNT(values); i++) {
        if (strcmp(values[i][0], plugin->name) == 0) {
            pair[0] = first->key;
            pair[1] = values[i][1];
            return pair;
        }
    }
    ck_abort_msg("%s needs a value in this table", plugin->name);
    return NULL;
}

const char *test_profile(int index)
{
    static glob_t found;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the first call comes before any thread */
    if (!found.gl_pathc && glob(TEST_DATA "/*/*", 0, NULL, &found) != 0)
        abort();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(TEST_DATA "/");
        bool needs_xml = strstr(name, ".svg") || strstr(name, ".xml");
        if (!strstr(name, "pickle") && (FLAME_WITH_XML || !needs_xml) &&
            (FLAME_WITH_STORE || !strstr(name, ".db")) &&
            (FLAME_WITH_NATIVE || !strstr(name, "perf-data/")) && index-- == 0)
            return name;
    }
    return NULL;
}

int test_profile_count(void)
{
    int count = 0;
    while (test_profile(count))
        count++;
    return count;
}

bool test_is_supported(flame_status status)
{
    return status != FLAME_ERR_UNSUPPORTED || (FLAME_WITH_ZLIB && FLAME_WITH_PCRE2);
}
