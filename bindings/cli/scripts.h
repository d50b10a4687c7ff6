/* Standing in for FlameGraph's scripts, when the command is called through a link of that name. */
#ifndef CLI_SCRIPTS_H
#define CLI_SCRIPTS_H

#include "console.h"
#include "words.h"

typedef struct script_flag {
    const char *name;
    const char *becomes; /* one argument of flame, "" for none, or NULL for the flag of this name */
    const char *help;    /* NULL for that of the flag it becomes */
} script_flag;

typedef struct script {
    const char *name;
    const char *implied;      /* arguments of flame, apart by spaces */
    const script_flag *flags; /* ends at one with no name; NULL for none */
    bool has_letters;         /* its flags are single letters, which may be run together */
} script;

/* The table of scripts; NULL past the end. */
const script *script_at(size_t index);
const script *script_for_path(const char *path);

/* Turns a script's arguments into flame's. */
exit_status script_translate(const flame_context *ctx, const script *self, const char *const *argv,
                             console *con, words *out, bool *wants_help);

void script_help(const flame_context *ctx, const script *self);

#endif
