/* The plug-ins of the store's library. */
#ifndef FLM_STORE_PLUGINS_H
#define FLM_STORE_PLUGINS_H

#include <libflame/plugin.h>

#define SQLITE_SIGNATURE "SQLite format 3"

enum { STORE_READER, STORE_LIMITS, STORE_PLUGINS };
extern const flame_plugin flm_store_declared[STORE_PLUGINS + 1];

flame_status flm_read_store(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                            flame_error *err);

#endif
