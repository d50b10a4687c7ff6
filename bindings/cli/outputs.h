/* Where the result goes, and in which formats. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "storing.h"

typedef struct output {
    const flame_plugin *emitter;
    const char *path; /* NULL for `stream` */
    FILE *stream;
    words options;
    bool is_announced; /* the user did not choose it, and is told where it is */
    bool is_dropped;
} output;

typedef struct output_list {
    output *items;
    size_t count;
    output explored; /* the page that the explorer shows and saves; no emitter if there is none */
} output_list;

/* From -o, --to and --also, with the options that their surroundings call for. Free it anyway. */
exit_status outputs_choose(const flame_context *ctx, const arguments *args, console *con,
                           output_list *out);
void outputs_free(output_list *list);

/* Refuses what can be told not to work, ahead of a read that may be long. */
exit_status outputs_check(const output_list *list, const arguments *args, console *con);

/* `*is_lost` tells that one failed which was meant to last, unlike a summary. */
exit_status outputs_write(const output_list *list, const flame_tree *tree, console *con,
                          bool *is_lost);

/* Puts in a number from the surroundings, unless the option does not allow it. */
void offer_number(words *options, const flame_plugin *table, const char *key, long number);

#endif
