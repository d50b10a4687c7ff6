/* The explorer, as the rest of the command sees it. */
#ifndef CLI_EXPLORE_H
#define CLI_EXPLORE_H

#include "record.h"

/* Whether there is a terminal, and ncurses. It must have passed before the calls below. */
exit_status explore_check(console *con);

/* Returns when the user leaves. */
exit_status explore(const flame_tree *tree, const plan *work, console *con);

/* Has a thread show the recording that is about to be made of `program`. Whatever is printed
 * meanwhile, by us or by the program, is held back. */
exit_status live_begin(const plan *work, console *con, recording *program);

/* Gives the screen back, and returns when all that was printed is on it. It may be called again, or
 * without a beginning. */
void live_end(void);

#endif
