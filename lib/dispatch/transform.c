/* Making one tree from another: a copy, or a transform by name. */
#include "api/error.h"
#include "dispatch/plugins.h"
#include "tree/rebuild.h"

#include <libflame/ops.h>

static flame_status start_like(const flame_tree *tree, flame_tree **out)
{
    return flm_tree_new_like(tree, flm_settings_of(tree), out);
}

static flame_status finish(flame_status status, flame_tree *result, flame_tree **out,
                           const flame_error *cause, flame_error *err)
{
    flm_tree_keep_if_ok(status, &result);
    if (out)
        *out = result;
    return flm_error_finish(err, status, cause);
}

flame_status flame_tree_copy(const flame_tree *tree, flame_tree **out, flame_error *err)
{
    flame_tree *result = NULL;
    flame_status status = tree && out ? start_like(tree, &result) : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = flm_tree_copy_into(tree, result, NULL);
    return finish(status, result, out, NULL, err);
}

static flame_status run(const flame_tree *tree, const char *name, flame_opts opts, flame_tree **out,
                        flame_error *err)
{
    const flame_plugin *plugin;
    TRY(flame_plugin_find(flm_tree_ctx(tree), FLAME_TRANSFORM, name, &plugin, err));
    flame_args args = flm_plugin_args(plugin, opts);
    TRY(flm_args_check(&args, err));
    TRY(start_like(tree, out));
    return plugin->transform(plugin->user, &args, tree, *out, err);
}

flame_status flame_tree_transform(const flame_tree *tree, const char *name, flame_opts opts,
                                  flame_tree **out, flame_error *err)
{
    flame_tree *result = NULL;
    flame_error cause = {0};
    flame_status status = tree && out ? run(tree, name, opts, &result, &cause) : FLAME_ERR_ARGUMENT;
    return finish(status, result, out, &cause, err);
}
