/* flame diff --record: running two commands in turns, and comparing the runs. */
#ifndef CLI_REPEAT_H
#define CLI_REPEAT_H

#include "plan.h"

exit_status record_repeatedly(const flame_context *ctx, const plan *work, console *con,
                              flame_tree **out);

#endif
