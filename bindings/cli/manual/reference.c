/* docs/options.md: every option, for the command, C and Python alike. */
#include "manual.h"

#include <string.h>

static const char opening[] =
    "# Options\n"
    "\n"
    "<!-- Made from the option tables by `make docs`. Edit those, not this. -->\n"
    "\n"
    "An option has one name everywhere. The key `max-depth` is `--max-depth 50` for the command,\n"
    "`FLAME_OPTS(\"max-depth\", \"50\")` in C and `max_depth=50` in Python.\n"
    "\n"
    "A switch takes `true` or `false`. A size is in bytes, or ends in `K`, `M`, `G` or `T`. A "
    "list\n"
    "may be given several times. Patterns are PCRE2's.\n"
    "\n"
    "[General](#general) · [Transforms](#transforms) · [Input formats](#input-formats) ·\n"
    "[Output formats](#output-formats)\n";

/* What stands between backticks is code already. */
static void print_prose(const char *text)
{
    for (bool in_code = false; *text; text++) {
        in_code ^= *text == '`' && (in_code || strchr(text + 1, '`'));
        if (strchr(in_code ? "|" : "|\\<*_[$", *text))
            putchar('\\');
        putchar(*text);
    }
}

static void print_code(const char *text, size_t len)
{
    printf("`%.*s`", (int)len, text);
}

static void print_values(const flame_option *option)
{
    if (option->type != FLAME_OPTION_CHOICE) {
        printf("%s%s%s", option_type_name(option), option->allowed ? ", " : "",
               option->allowed ? option->allowed : "");
        return;
    }
    for (const char *rest = option->allowed; *rest;) {
        size_t len = strcspn(rest, "|");

        print_code(rest, len);
        fputs(rest[len] ? ", " : "", stdout);
        rest += len + (rest[len] != '\0');
    }
}

static void print_option(const flame_option *option)
{
    printf("| `%s` | ", option->key);
    print_values(option);
    fputs(" | ", stdout);
    if (option->flags & FLAME_OPTION_REQUIRED)
        fputs("required", stdout);
    else if (option->fallback && *option->fallback)
        print_code(option->fallback, strlen(option->fallback));
    fputs(" | ", stdout);
    print_prose(option->help);
    puts(" |");
}

static void print_remarks(const flame_plugin *plugin)
{
    flag own;

    if (plugin->role == FLAME_TRANSFORM && flag_at(plugin, 0, &own)) {
        printf(" Flag: `--%s%s%s`.", own.name, own.option ? " " : "",
               own.option ? flag_placeholder(&own) : "");
    }
    if (plugin->role == FLAME_EMITTER && plugin->suffixes) {
        fputs(" Suffixes: `.", stdout);
        for (const char *at = plugin->suffixes; *at; at++)
            printf(*at == '|' ? "`, `." : "%c", *at);
        fputs("`.", stdout);
    }
    if (plugin->flags & FLAME_PLUGIN_VIEW)
        fputs(" It also takes the options of [views](#view).", stdout);
}

static void print_plugin(const flame_plugin *plugin)
{
    printf("\n### %s\n\n", plugin->name);
    print_prose(plugin->help);
    putchar('.');
    print_remarks(plugin);
    putchar('\n');
    if (plugin->option_count > 0)
        puts("\n| Key | Values | Default | Meaning |\n|---|---|---|---|");
    for (size_t i = 0; i < plugin->option_count; i++)
        print_option(listed_option(plugin, i));
}

static void print_role(const flame_context *ctx, uint32_t role, const char *heading)
{
    const flame_plugin *plugin;

    printf("\n## %s\n", heading);
    if (role == FLAME_CORE) {
        print_plugin(&command_options);
        print_plugin(&recording_options);
    }
    for (size_t n = 0; (plugin = listed_plugin(ctx, role, n)); n++)
        print_plugin(plugin);
}

void write_reference(const flame_context *ctx)
{
    fputs(opening, stdout);
    print_role(
        ctx, FLAME_CORE,
        "General\n\nThose of `merge`, `recorder` and `symbolizer` belong to calls of the "
        "library, and are not flags.\nThe command's default for `threads` is the number of cores.");
    print_role(ctx, FLAME_TRANSFORM, "Transforms");
    print_role(ctx, FLAME_READER, "Input formats");
    print_role(ctx, FLAME_EMITTER, "Output formats");
}
