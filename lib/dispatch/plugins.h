/* The plug-ins that a context offers. */
#ifndef FLM_DISPATCH_PLUGINS_H
#define FLM_DISPATCH_PLUGINS_H

#include "options/options.h"

/* Lists the built-ins; NULL past the end. */
const flame_plugin *flm_builtin(size_t index);
bool flm_is_builtin(const flame_plugin *plugin);

/* The optional library that has a reader of this name, such as "xml", or NULL. */
const char *flm_optional_home(const char *name);

/* Walks a context's plug-ins that are not hidden: the registered ones, newest first, then the
 * built-ins. Start with flm_plugin_walk(), and take each with flm_plugin_next_of(). */
typedef struct plugin_walk {
    const flame_context *ctx;
    const struct registered_plugin *registered;
    size_t builtin;
} plugin_walk;

plugin_walk flm_plugin_walk(const flame_context *ctx);
const flame_plugin *flm_plugin_next_of(plugin_walk *walk, uint32_t role);

/* A plug-in's options and those that it inherits. */
flame_args flm_plugin_args(const flame_plugin *plugin, flame_opts opts);

/* The names of a role's plug-ins, for a message. */
typedef struct name_list {
    char text[240];
} name_list;
name_list flm_plugin_names(const flame_context *ctx, uint32_t role);

extern const flame_plugin flm_emit_options, flm_read_options;

#endif
