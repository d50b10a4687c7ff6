/* The flags of the command, as the option tables yield them. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "words.h"

#include <libflame/flame.h>

#include <stdbool.h>

typedef struct flag {
    const char *name;
    const char *help;
    const flame_plugin *owner;
    const flame_option *option; /* NULL for a transform that takes no value */
    bool is_transform;          /* it applies `owner`, as opposed to setting an option */
} flag;

/* The options that only the command has. */
extern const flame_plugin command_options, recording_options;

/* What a recording gives when no output is named. */
#define RECORDING_PAGE "flame.html"
#define SUMMARY_FORMAT "top"

/* The options of a page that needs all that the explorer can show. */
#define PAGE_WITH_LINES FLAME_OPTS("source", "true")

/* What --to stands for when neither it nor the suffix of -o names a format. */
const char *default_output_format(bool checks, bool on_terminal);

/* One of the library's core tables, such as "read". */
const flame_plugin *core_options(const flame_context *ctx, const char *name);

/* The first plug-in of a role from `*cursor` on, which starts at 0; NULL past the end. */
const flame_plugin *next_plugin(const flame_context *ctx, uint32_t role, size_t *cursor);

/* The same for people to read: the built-ins, most used first, and then the command's own. */
const flame_plugin *listed_plugin(const flame_context *ctx, uint32_t role, size_t index);

/* The flags that one table yields, without inherited ones; false past the end. */
bool flag_at(const flame_plugin *owner, size_t index, flag *out);

/* Walks every table's flags. Start with {.ctx = ...}. The first of a name is the one that holds. */
typedef struct flag_walk {
    const flame_context *ctx;
    size_t stage, cursor, index;
    const flame_plugin *owner;
} flag_walk;
bool next_flag(flag_walk *walk, flag *out);

/* Visits the general tables and then the transforms, and each name only where it first stands. */
typedef struct outline {
    void (*heading)(const char *text);
    void (*entry)(const flag *shown);
} outline;
void outline_flags(const flame_context *ctx, outline visit);
void outline_transforms(const flame_context *ctx, outline visit);

bool find_flag(const flame_context *ctx, const char *name, flag *out);

/* Describes an unknown flag, with the nearest known one. */
flame_status refuse_flag(const flame_context *ctx, const char *name, flame_error *err);

/* A plug-in's own options, and for an emitter those it inherits; NULL past the end, or if none. */
const flame_option *listed_option(const flame_plugin *plugin, size_t index);
const flame_option *find_option(const flame_plugin *plugin, const char *key);

/* Adds the values of those of a table's options whose keys start with `prefix`. */
void copy_options(const flame_args *args, const flame_plugin *table, const char *prefix,
                  words *out);

bool flag_takes_value(const flag *self);

/* What help shows for the value, such as "N" or "FILE"; NULL if the flag takes none. */
const char *flag_placeholder(const flag *self);

/* The values of a choice, as in "a|b|c"; NULL for any other flag. */
const char *flag_choices(const flag *self);

/* The one-letter form of a flag, or 0, and the reverse, or NULL. */
char flag_letter(const char *name);
const char *flag_for_letter(char letter);

/* The default that help shows, or NULL if there is nothing to say. */
const char *flag_default(const flag *self);

#endif
