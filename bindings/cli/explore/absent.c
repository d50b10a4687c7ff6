/* In place of the rest of this folder, in a build without ncurses. */
#include "explore/explore.h"

exit_status explore_check(console *con)
{
    return console_fail(con, EXIT_FAILED,
                        "the explorer takes ncurses, which this build was made without");
}

exit_status explore(const flame_tree *tree, const plan *work, console *con)
{
    (void)tree, (void)work;
    return explore_check(con);
}

exit_status live_begin(const plan *work, console *con, recording *program)
{
    (void)work, (void)program;
    return explore_check(con);
}

void live_end(void)
{
}
