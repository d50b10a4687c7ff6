/* The documents that are made from the option tables. Each is printed to standard output. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "flags.h"

void write_man_page(const flame_context *ctx);
void write_reference(const flame_context *ctx);
void write_bash_completion(const flame_context *ctx);
void write_zsh_completion(const flame_context *ctx);
void write_fish_completion(const flame_context *ctx);
void write_names(const flame_context *ctx);

/* A word for the type of an option's value, such as "switch". */
const char *option_type_name(const flame_option *option);

/* Prints `text`, with `escape` ahead of each character that is among `special`. */
void print_escaped(const char *text, const char *special, const char *escape);

#endif
