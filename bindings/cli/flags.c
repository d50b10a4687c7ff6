#include "flags.h"

#include "console.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

#define OPTION(type_, key_, help_)                                                                 \
    {                                                                                              \
        .size = sizeof(flame_option), .type = FLAME_OPTION_##type_, .key = (key_), .help = (help_) \
    }

static const flame_option own_options[] = {
    OPTION(STRING, "from", "The format of the inputs, if their content should not decide"),
    OPTION(STRING, "to",
           "The format to write; else by the suffix of -o; else term on a terminal; else svg"),
    OPTION(STRING, "output", "The file to write, which is replaced atomically"),
    OPTION(LIST, "also",
           "A further output: FILE by its suffix, FORMAT=FILE, or FORMAT for standard output"),
    OPTION(BOOL, "explore", "Browse the profile in the terminal"),
    OPTION(STRING, "store", "Add the profile to this store, in place of the usual output"),
    OPTION(BOOL, "quiet", "Show no warnings and no progress"),
    OPTION(BOOL, "help", "Show how to use the command"),
    OPTION(BOOL, "version", "Show the version"),
};

const flame_plugin command_options = {
    .size = sizeof(flame_plugin),
    .role = FLAME_CORE,
    .name = "command",
    .help = "The command",
    .options = own_options,
    .option_count = COUNT_OF(own_options),
};

#define NUMBER_OPTION(key_, fallback_, allowed_, help_)                                            \
    {                                                                                              \
        sizeof(flame_option), (key_), (help_), (fallback_), (allowed_), FLAME_OPTION_INT, 0        \
    }

static const flame_option own_recording_options[] = {
    OPTION(BOOL, "record",
           "Run a program, as flame record does; with flame diff, the two commands given"),
    NUMBER_OPTION("attach", NULL, "1..2147483647",
                  "Record this running process instead; several may be given"),
    OPTION(BOOL, "live", "Browse the profile in the terminal while it is being recorded"),
    NUMBER_OPTION("runs", "5", "1..10000", "How often flame diff --record runs each command"),
    NUMBER_OPTION("warm-up", "1", "0..10000", "How often it runs each before those"),
    OPTION(STRING, "keep-runs", "Save each run in this folder, below before/ and after/"),
};

const flame_plugin recording_options = {
    .size = sizeof(flame_plugin),
    .role = FLAME_CORE,
    .name = "record",
    .help = "Recording",
    .options = own_recording_options,
    .option_count = COUNT_OF(own_recording_options),
};

const char *default_output_format(bool checks, bool on_terminal)
{
    return checks ? "top" : on_terminal ? "term" : "svg";
}

static const char *const lettered[] = {"output", "quiet", "help"};

static const struct {
    const char *name, *placeholder;
} placeholders[] = {
    {"from", "FORMAT"},         {"to", "FORMAT"},         {"output", "FILE"},
    {"nameattr", "FILE"},       {"pattern", "PATTERN"},   {"metric", "NAME"},
    {"rule", "RULE"},           {"by", "FACTOR"},         {"function", "PATTERN"},
    {"keep", "AMOUNT"},         {"palette-file", "FILE"}, {"event-filter", "EVENT"},
    {"label", "TEST"},          {"time", "FROM..TO"},     {"group-by", "KEY"},
    {"set-label", "KEY=VALUE"}, {"drop-label", "KEY"},    {"after", "TEST"},
    {"before", "TEST"},         {"also", "FILE"},         {"attach", "PID"},
    {"duration", "TIME"},       {"keep-runs", "DIR"},     {"symfs", "DIR"},
    {"debug-dir", "DIR"},       {"kallsyms", "FILE"},     {"set-time", "TIME"},
    {"store", "FILE"},          {"every", "TIME"},        {"step", "TIME"},
    {"max-age", "TIME"},
};

const flame_plugin *core_options(const flame_context *ctx, const char *name)
{
    const flame_plugin *table = NULL;

    flame_plugin_find(ctx, FLAME_CORE, name, &table, NULL);
    return table;
}

/* The tables that hold whatever the formats, the command's own first; NULL past the end. */
static const flame_plugin *general_table_at(const flame_context *ctx, size_t index)
{
    static const char *const names[] = {"read", "tree",      "diff",    "table",  "view",
                                        "emit", "recording", "sampler", "storing"};

    if (index < 2)
        return index == 0 ? &command_options : &recording_options;
    return index - 2 < COUNT_OF(names) ? core_options(ctx, names[index - 2]) : NULL;
}

const flame_plugin *next_plugin(const flame_context *ctx, uint32_t role, size_t *cursor)
{
    const flame_plugin *plugin;

    do
        plugin = flame_plugin_at(ctx, (*cursor)++);
    while (plugin && plugin->role != role);
    return plugin;
}

static bool is_built_in(const flame_plugin *plugin)
{
    const flame_plugin *found;

    return flame_plugin_find(NULL, plugin->role, plugin->name, &found, NULL) == FLAME_OK;
}

const flame_plugin *listed_plugin(const flame_context *ctx, uint32_t role, size_t index)
{
    const flame_plugin *each;

    for (int pass = 0; pass < 2; pass++)
        for (size_t cursor = 0; (each = next_plugin(ctx, role, &cursor));)
            if (is_built_in(each) == (pass == 0) && index-- == 0)
                return each;
    return NULL;
}

static const flame_option *own_option(const flame_plugin *plugin, size_t index)
{
    if (index >= plugin->option_count)
        return NULL;
    return (const void *)((const char *)plugin->options + index * plugin->options->size);
}

bool flag_at(const flame_plugin *owner, size_t index, flag *out)
{
    if (owner->role == FLAME_TRANSFORM) {
        const flame_option *first = own_option(owner, 0);
        bool has_value = first && (first->flags & FLAME_OPTION_REQUIRED);

        if (index == 0) {
            *out = (flag){owner->name, owner->help, owner, has_value ? first : NULL, true};
            return true;
        }
        index -= !has_value;
    }
    const flame_option *option = own_option(owner, index);
    if (option)
        *out = (flag){option->key, option->help, owner, option, false};
    return option != NULL;
}

/* Reading does the work of such a transform sooner, and in less memory, so the flag is its. */
static bool is_option_of_reading(const flame_context *ctx, const flame_plugin *transform)
{
    return transform->role == FLAME_TRANSFORM &&
           find_option(core_options(ctx, "read"), transform->name);
}

/* Transforms come first, so that their names win over the keys of formats. */
static const flame_plugin *next_owner(flag_walk *walk)
{
    static const uint32_t stages[] = {FLAME_TRANSFORM, FLAME_CORE, FLAME_EMITTER, FLAME_READER};

    for (; walk->stage < COUNT_OF(stages); walk->stage++, walk->cursor = 0) {
        uint32_t role = stages[walk->stage];
        const flame_plugin *owner = role == FLAME_CORE
                                        ? general_table_at(walk->ctx, walk->cursor++)
                                        : next_plugin(walk->ctx, role, &walk->cursor);
        while (owner && is_option_of_reading(walk->ctx, owner))
            owner = next_plugin(walk->ctx, role, &walk->cursor);
        if (owner)
            return owner;
    }
    return NULL;
}

bool next_flag(flag_walk *walk, flag *out)
{
    while (!walk->owner || !flag_at(walk->owner, walk->index++, out)) {
        walk->owner = next_owner(walk);
        walk->index = 0;
        if (!walk->owner)
            return false;
    }
    return true;
}

static void outline_table(const flame_plugin *owner, outline visit, words *seen)
{
    flag each;

    for (size_t i = 0; flag_at(owner, i, &each); i++) {
        if (each.is_transform || words_have(seen, each.name))
            continue;
        words_add(seen, each.name);
        visit.entry(&each);
    }
}

static void outline_unseen_transforms(const flame_context *ctx, outline visit, words *seen)
{
    const flame_plugin *plugin;
    flag each;

    visit.heading("Transforms, applied in the order given");
    for (size_t n = 0; (plugin = listed_plugin(ctx, FLAME_TRANSFORM, n)); n++)
        if (!is_option_of_reading(ctx, plugin) && flag_at(plugin, 0, &each))
            visit.entry(&each);
    visit.heading("Options of transforms");
    for (size_t n = 0; (plugin = listed_plugin(ctx, FLAME_TRANSFORM, n)); n++)
        outline_table(plugin, visit, seen);
}

void outline_transforms(const flame_context *ctx, outline visit)
{
    words seen = {0};

    outline_unseen_transforms(ctx, visit, &seen);
    words_free(&seen);
}

void outline_flags(const flame_context *ctx, outline visit)
{
    const flame_plugin *plugin;
    words seen = {0};

    for (size_t i = 0; (plugin = general_table_at(ctx, i)); i++) {
        visit.heading(plugin->help);
        outline_table(plugin, visit, &seen);
    }
    outline_unseen_transforms(ctx, visit, &seen);
    words_free(&seen);
}

bool find_flag(const flame_context *ctx, const char *name, flag *out)
{
    for (flag_walk walk = {.ctx = ctx}; next_flag(&walk, out);)
        if (strcmp(out->name, name) == 0)
            return true;
    return false;
}

/* The library makes the suggestion, from one table of all the names. */
flame_status refuse_flag(const flame_context *ctx, const char *name, flame_error *err)
{
    flame_option *options = NULL;
    flame_plugin all = command_options;
    flag each;

    all.name = "the command";
    all.option_count = 0;
    for (flag_walk walk = {.ctx = ctx}; next_flag(&walk, &each);) {
        options = must_resize(options, all.option_count + 1, sizeof *options);
        options[all.option_count++] = (flame_option)OPTION(STRING, each.name, each.help);
    }
    all.options = options;
    flame_status status = flame_plugin_check(&all, FLAME_OPTS(name, ""), err);
    free(options);
    if (status == FLAME_OK) /* the library lets a key that starts with "?" pass */
        return error_printf(err, FLAME_ERR_OPTION, "unknown option --%s", name);
    return status;
}

const flame_option *listed_option(const flame_plugin *plugin, size_t index)
{
    const flame_option *option = own_option(plugin, index);

    return option || plugin->role != FLAME_EMITTER ? option : flame_plugin_option(plugin, index);
}

const flame_option *find_option(const flame_plugin *plugin, const char *key)
{
    const flame_option *option;

    for (size_t i = 0; (option = listed_option(plugin, i)); i++)
        if (strcmp(option->key, key) == 0)
            break;
    return option;
}

void copy_options(const flame_args *args, const flame_plugin *table, const char *prefix, words *out)
{
    const flame_option *option;
    const char *value;

    for (size_t i = 0; (option = listed_option(table, i)); i++) {
        size_t most = option->type == FLAME_OPTION_LIST ? SIZE_MAX : 1;

        if (strncmp(option->key, prefix, strlen(prefix)) != 0)
            continue;
        for (size_t n = 0; n < most && (value = flame_args_string(args, option->key, n)); n++)
            words_add_pair(out, option->key, value);
    }
}

bool flag_takes_value(const flag *self)
{
    return self->option && self->option->type != FLAME_OPTION_BOOL;
}

const char *flag_placeholder(const flag *self)
{
    if (!flag_takes_value(self))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(placeholders) && !flag_choices(self); i++)
        if (strcmp(self->option->key, placeholders[i].name) == 0)
            return placeholders[i].placeholder;
    switch (self->option->type) {
    case FLAME_OPTION_INT:
        return "N";
    case FLAME_OPTION_REAL:
        return "NUMBER";
    case FLAME_OPTION_SIZE:
        return "SIZE";
    case FLAME_OPTION_CHOICE:
        return "CHOICE";
    default:
        return "TEXT";
    }
}

const char *flag_choices(const flag *self)
{
    return self->option && self->option->type == FLAME_OPTION_CHOICE ? self->option->allowed : NULL;
}

char flag_letter(const char *name)
{
    const char *known = flag_for_letter(name[0]);

    return (char)(known && strcmp(known, name) == 0 ? name[0] : 0);
}

const char *flag_for_letter(char letter)
{
    for (size_t i = 0; i < COUNT_OF(lettered); i++)
        if (lettered[i][0] == letter)
            return lettered[i];
    return NULL;
}

const char *flag_default(const flag *self)
{
    const char *fallback = self->option ? self->option->fallback : NULL;

    if (strcmp(self->name, "threads") == 0)
        return "the number of cores";
    if (!fallback || !*fallback)
        return NULL;
    return !flag_takes_value(self) && strcmp(fallback, "false") == 0 ? NULL : fallback;
}
