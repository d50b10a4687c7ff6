/* The command line, taken apart but not yet understood. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "console.h"
#include "flags.h"
#include "words.h"

typedef enum { VERB_DRAW, VERB_DIFF, VERB_HELP } verb;

typedef struct setting {
    flag flag;
    const char *value; /* NULL for a transform that takes none */
} setting;

typedef struct arguments {
    verb verb;
    words operands;
    bool records;      /* the operands are a program to run, or two commands */
    setting *settings; /* in the order given */
    size_t setting_count;
} arguments;

/* `argv` has no program name, ends in a NULL, and is borrowed. Free `out` whatever the outcome. */
exit_status arguments_parse(const flame_context *ctx, const char *const *argv, console *con,
                            arguments *out);
void arguments_free(arguments *args);

/* The last value that a flag was given, or NULL. */
const char *arguments_value(const arguments *args, const char *name);

/* The value of a flag that is a whole number, which has been checked, or else its default or 0. */
long arguments_number(const arguments *args, const flame_plugin *table, const char *name);

/* Whether a switch was turned on, or a transform asked for. */
bool arguments_enabled(const arguments *args, const char *name);

/* Comparing two commands is always a check. */
static inline bool checks_for_regressions(const arguments *args)
{
    return arguments_enabled(args, "check") ||
           (args->records && args->verb == VERB_DIFF && !arguments_value(args, "check"));
}

#endif
