/* Running a transform by name. */
#include "base/error.h"
#include "plugins.h"
#include "tree/tree.h"

#include <libflame/ops.h>

static flame_status run(const flame_tree *tree, const char *name, flame_opts opts, flame_tree **out,
                        flame_error *err)
{
    const flame_plugin *plugin;
    TRY(flame_plugin_find(flm_tree_ctx(tree), FLAME_TRANSFORM, name, &plugin, err));
    flame_args args = flm_plugin_args(plugin, opts);
    TRY(flm_args_check(&args, err));
    TRY(flm_tree_new_like(tree, (tree_settings){tree->time_ordered, tree->budget}, out));
    return plugin->transform(plugin->user, &args, tree, *out, err);
}

flame_status flame_tree_transform(const flame_tree *tree, const char *name, flame_opts opts,
                                  flame_tree **out, flame_error *err)
{
    flame_tree *result = NULL;
    flame_error cause = {0};
    flame_status status = tree && out ? run(tree, name, opts, &result, &cause) : FLAME_ERR_ARGUMENT;
    flm_tree_keep_if_ok(status, &result);
    if (out)
        *out = result;
    return flm_error_finish(err, status, &cause);
}
