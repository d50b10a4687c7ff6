/* Every name that users rely on, one to a line, for comparing with that of earlier releases. */
#include "manual.h"
#include "scripts.h"

#include <string.h>

static const char *const roles[] = {
    [FLAME_READER] = "reader",
    [FLAME_EMITTER] = "emitter",
    [FLAME_TRANSFORM] = "transform",
    [FLAME_CORE] = "core",
};

/* One line for each part of "a|b|c". `key` is NULL for a line about the plug-in itself. */
static void print_parts(const flame_plugin *plugin, const char *key, const char *what,
                        const char *parts)
{
    for (const char *rest = parts; rest && *rest;) {
        size_t len = strcspn(rest, "|");

        printf("%s %s%s%s %s %.*s\n", roles[plugin->role], plugin->name, key ? " " : "",
               key ? key : "", what, (int)len, rest);
        rest += len + (rest[len] != '\0');
    }
}

static void print_option(const flame_plugin *plugin, const flame_option *option)
{
    bool is_required = option->flags & FLAME_OPTION_REQUIRED;
    const char *fallback = option->fallback ? option->fallback : "none";

    printf("%s %s %s %s, %s%s\n", roles[plugin->role], plugin->name, option->key,
           option_type_name(option), is_required ? "required" : "default ",
           is_required ? "" : fallback);
    if (option->type == FLAME_OPTION_CHOICE)
        print_parts(plugin, option->key, "takes", option->allowed);
    else if (option->type == FLAME_OPTION_INT || option->type == FLAME_OPTION_REAL ||
             option->type == FLAME_OPTION_SIZE)
        print_parts(plugin, option->key, "range", option->allowed ? option->allowed : "..");
}

static void print_plugin(const flame_plugin *plugin)
{
    const flame_option *option;

    printf("%s %s\n", roles[plugin->role], plugin->name);
    print_parts(plugin, NULL, "suffix", plugin->suffixes);
    for (size_t i = 0; (option = listed_option(plugin, i)); i++)
        print_option(plugin, option);
}

static void print_flag(const flame_context *ctx, const char *name)
{
    flag holding;

    find_flag(ctx, name, &holding);
    printf("flag --%s %s\n", name, holding.option ? option_type_name(holding.option) : "switch");
    if (flag_letter(name))
        printf("flag -%c is --%s\n", flag_letter(name), name);
}

static void print_script(const script *link)
{
    printf("link %s\n", link->name);
    for (const script_flag *each = link->flags; each && each->name; each++)
        printf("link %s takes %s\n", link->name, each->name);
}

void write_names(const flame_context *ctx)
{
    const flame_plugin *plugin;
    flag each;

    print_plugin(&command_options);
    for (size_t i = 0; (plugin = flame_plugin_at(ctx, i)); i++)
        print_plugin(plugin);
    for (flag_walk walk = {.ctx = ctx}; next_flag(&walk, &each);)
        print_flag(ctx, each.name);
    for (size_t i = 0; script_at(i); i++)
        print_script(script_at(i));
}
