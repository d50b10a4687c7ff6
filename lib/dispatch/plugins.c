#include "dispatch/plugins.h"

#include "api/context.h"
#include "api/error.h"
#include "api/sized.h"
#include "options/options.h"
#include "options/suggest.h"
#include "view/view.h"

#include <stdio.h>

struct registered_plugin {
    flame_plugin plugin;
    struct registered_plugin *older;
    const flame_plugin *replaced; /* the one of its role and name that it hides, or NULL */
};

flame_status flame_context_new(flame_alloc_fn alloc, void *user, flame_context **out)
{
    if (!out)
        return FLAME_ERR_ARGUMENT;
    flame_context ctx = {alloc, user, NULL};
    *out = flm_alloc(&ctx, 1, sizeof ctx);
    if (!*out)
        return FLAME_ERR_MEMORY;
    **out = ctx;
    return FLAME_OK;
}

void flame_context_free(flame_context *ctx)
{
    if (!ctx)
        return;
    while (ctx->plugins) {
        struct registered_plugin *newest = ctx->plugins;
        ctx->plugins = newest->older;
        flm_free(ctx, newest, 1, sizeof *newest);
    }
    flame_context last = *ctx;
    flm_free(&last, ctx, 1, sizeof *ctx);
}

static bool has_its_hook(const flame_plugin *plugin)
{
    return plugin->role == FLAME_CORE || (plugin->role == FLAME_READER && plugin->read) ||
           (plugin->role == FLAME_EMITTER && plugin->emit) ||
           (plugin->role == FLAME_TRANSFORM && plugin->transform);
}

static bool has_valid_options(const flame_plugin *plugin)
{
    if (plugin->option_count && (!plugin->options || plugin->options->size < sizeof(flame_option)))
        return false;
    const flame_option *option;
    for (size_t i = 0; (option = flm_own_option(plugin, i)); i++) {
        decimal value;
        if (!option->key || option->type > FLAME_OPTION_SIZE ||
            (option->type == FLAME_OPTION_CHOICE && !option->allowed) ||
            (option->fallback &&
             flm_option_parse(option, option->fallback, &value, NULL) != FLAME_OK))
            return false;
    }
    return true;
}

static const flame_plugin *plugin_called(const flame_context *ctx, uint32_t role, const char *name)
{
    plugin_walk walk = flm_plugin_walk(ctx);
    const flame_plugin *plugin;
    do
        plugin = flm_plugin_next_of(&walk, role);
    while (plugin && strcmp(plugin->name, name) != 0);
    return plugin;
}

flame_status flame_context_register(flame_context *ctx, const flame_plugin *plugin,
                                    flame_error *err)
{
    flame_plugin copy;
    if (!ctx || flm_sized_read(&copy, sizeof copy, plugin) != FLAME_OK || !copy.name ||
        !has_its_hook(&copy))
        return flame_error_set(
            err, FLAME_ERR_ARGUMENT,
            "a plug-in needs a context, its size, a name and the hook of its role");
    if (!has_valid_options(&copy))
        return flm_error(err, FLAME_ERR_ARGUMENT,
                         "each option of %s needs its size, a key, a type and a default that fits",
                         copy.name);

    struct registered_plugin *entry = flm_alloc(ctx, 1, sizeof *entry);
    if (!entry)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    copy.help = copy.help ? copy.help : "";
    *entry =
        (struct registered_plugin){copy, ctx->plugins, plugin_called(ctx, copy.role, copy.name)};
    ctx->plugins = entry;
    return FLAME_OK;
}

plugin_walk flm_plugin_walk(const flame_context *ctx)
{
    return (plugin_walk){ctx, ctx ? ctx->plugins : NULL, 0};
}

static bool is_hidden(const flame_context *ctx, const flame_plugin *plugin)
{
    const struct registered_plugin *newer = ctx ? ctx->plugins : NULL;
    while (newer && newer->replaced != plugin)
        newer = newer->older;
    return newer != NULL;
}

static const flame_plugin *next_plugin(plugin_walk *walk)
{
    const flame_plugin *plugin;
    do {
        if (walk->registered) {
            plugin = &walk->registered->plugin;
            walk->registered = walk->registered->older;
        } else {
            plugin = flm_builtin(walk->builtin++);
        }
    } while (plugin && is_hidden(walk->ctx, plugin));
    return plugin;
}

const flame_plugin *flm_plugin_next_of(plugin_walk *walk, uint32_t role)
{
    const flame_plugin *plugin;
    do
        plugin = next_plugin(walk);
    while (plugin && plugin->role != role);
    return plugin;
}

const flame_plugin *flame_plugin_at(const flame_context *ctx, size_t index)
{
    plugin_walk walk = flm_plugin_walk(ctx);
    const flame_plugin *plugin;
    do
        plugin = next_plugin(&walk);
    while (plugin && index--);
    return plugin;
}

name_list flm_plugin_names(const flame_context *ctx, uint32_t role)
{
    name_list list = {""};
    plugin_walk walk = flm_plugin_walk(ctx);
    const flame_plugin *plugin;
    for (size_t len = 0; len < sizeof list.text && (plugin = flm_plugin_next_of(&walk, role));)
        len += (size_t)snprintf(list.text + len, sizeof list.text - len, "%s%s", len ? ", " : "",
                                plugin->name);
    return list;
}

flame_status flame_plugin_find(const flame_context *ctx, uint32_t role, const char *name,
                               const flame_plugin **out, flame_error *err)
{
    static const char *const roles[] = {
        [FLAME_READER] = "input format",
        [FLAME_EMITTER] = "output format",
        [FLAME_TRANSFORM] = "transform",
        [FLAME_CORE] = "table of options",
    };
    if (out)
        *out = NULL;
    if (!name || !out || role >= COUNT_OF(roles))
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);

    *out = plugin_called(ctx, role, name);
    if (*out)
        return FLAME_OK;
    const char *home = role != FLAME_EMITTER ? flm_optional_home(name) : NULL;
    if (home)
        return flm_error(err, FLAME_ERR_OPTION,
                         "the %s \"%s\" is in the optional libflamegraph-%s: link it, "
                         "and call flame_%s_register()",
                         roles[role], name, home, home);
    suggestion search = {.word = name};
    for (plugin_walk walk = flm_plugin_walk(ctx); (*out = flm_plugin_next_of(&walk, role));)
        flm_suggest(&search, (*out)->name);
    if (search.best)
        return flm_error(err, FLAME_ERR_OPTION, "there is no %s \"%s\"; did you mean %s?",
                         roles[role], name, search.best);
    return flm_error(err, FLAME_ERR_OPTION, "there is no %s \"%.*s%s\"; there are %s", roles[role],
                     EXCERPT(flm_str(name)), flm_plugin_names(ctx, role).text);
}

flame_args flm_plugin_args(const flame_plugin *plugin, flame_opts opts)
{
    flame_args args = {.opts = opts, .tables = {plugin}};
    size_t count = 1;
    if (plugin->flags & FLAME_PLUGIN_VIEW)
        args.tables[count++] = &flm_view_options;
    if (plugin->role == FLAME_EMITTER)
        args.tables[count++] = &flm_emit_options;
    if (plugin->role == FLAME_READER) {
        args.tables[count++] = &flm_read_options;
        args.tables[count++] = &flm_tree_options;
    }
    return args;
}

const flame_option *flame_plugin_option(const flame_plugin *plugin, size_t index)
{
    if (!plugin)
        return NULL;
    flame_args args = flm_plugin_args(plugin, NULL);
    const flame_option *option;
    for (size_t i = 0; (option = flm_args_option_at(&args, i)); i++) {
        bool is_overridden = flm_args_option(&args, option->key) != option;
        if (!is_overridden && index-- == 0)
            break;
    }
    return option;
}

flame_status flame_plugin_check(const flame_plugin *plugin, flame_opts opts, flame_error *err)
{
    if (!plugin)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_args args = flm_plugin_args(plugin, opts);
    return flm_args_check(&args, err);
}

static flame_status prepare(const flame_context *ctx, const flame_plugin *plugin, flame_opts opts,
                            uint64_t *needs, flame_error *err)
{
    flame_plugin known;
    TRY(flm_sized_read(&known, sizeof known, plugin));
    flame_args args = flm_plugin_args(&known, opts);
    TRY(flm_args_check(&args, err));
    *needs = known.needs;
    if (known.flags & FLAME_PLUGIN_VIEW)
        TRY(flm_view_options.prepare(NULL, ctx, &args, needs, err));
    return known.prepare ? known.prepare(known.user, ctx, &args, needs, err) : FLAME_OK;
}

flame_status flame_plugin_prepare(const flame_context *ctx, const flame_plugin *plugin,
                                  flame_opts opts, uint64_t *needs, flame_error *err)
{
    flame_error cause = {0};
    return flm_error_finish(
        err, needs ? prepare(ctx, plugin, opts, needs, &cause) : FLAME_ERR_ARGUMENT, &cause);
}
