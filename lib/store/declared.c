/* All of the plug-ins but their work, which is what the command knows before it loads SQLite. */
#include "plugin/declare.h"
#include "plugins.h"

#include <string.h>

static const flame_option reader_options[] = {STEP_OPTION};
static const flame_option limit_options[] = {
    STRING_OPTION("max-age", NULL, "Drop from the store what is older than this, such as 30d"),
    SIZE_OPTION("max-size", NULL, "256K..", "Drop the store's oldest data to stay below this size"),
};

/* The mark of a new store may still be in the log beside the file, so any database will do. */
static int32_t probe_sqlite(void *user, const void *head, size_t len)
{
    (void)user;
    size_t needed = sizeof SQLITE_SIGNATURE;
    return len >= needed && memcmp(head, SQLITE_SIGNATURE, needed) == 0 ? 90 : 0;
}

const flame_plugin flm_store_declared[STORE_PLUGINS + 1] = {
    [STORE_READER] =
        {
            PLUGIN(FLAME_READER, "store", "Profiles over time, in the file that --store adds to"),
            WITH_OPTIONS(reader_options),
            .flags = FLAME_PLUGIN_BINARY,
            .probe = probe_sqlite,
        },
    [STORE_LIMITS] = {PLUGIN(FLAME_CORE, "storing", "Adding to a store"),
                      WITH_OPTIONS(limit_options)},
};
