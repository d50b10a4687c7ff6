/* --store: the store that a result is added to. */
#ifndef CLI_STORING_H
#define CLI_STORING_H

#include "arguments.h"

#include <libflame/store.h>

/* Zero-initialise it. */
typedef struct store_output {
    const char *path; /* NULL without --store */
    words options;
    flame_store *handle;
    __typeof__(flame_store_add) *add;
    __typeof__(flame_store_free) *free;
} store_output;

/* From --store. It also adds what reading must keep to its options, ahead of the user's own. */
exit_status store_choose(const arguments *args, console *con, store_output *out, words *reading);

/* All three do nothing without --store. Opening twice is harmless. */
exit_status store_open(store_output *self, console *con);
exit_status store_add(store_output *self, const flame_tree *tree, console *con);
void store_close(store_output *self);

#endif
