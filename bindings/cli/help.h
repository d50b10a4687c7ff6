/* Help for the terminal, from the option tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "console.h"
#include "flags.h"

/* flame --help */
void help_usage(void);

/* flame help */
void help_formats(const flame_context *ctx);

/* The topics beside formats, transforms and flags; NULL past the end. */
const char *help_topic_at(size_t index);

/* flame help TOPIC */
exit_status help_topic(const flame_context *ctx, const char *topic, console *con);

/* One entry of a list: a term, and text wrapped in a column beside it. */
void help_entry(const char *term, const char *text);

/* The entry for a flag, under a name of the caller's choosing such as "--title". */
void help_flag(const char *spelling, const flag *shown);

#endif
