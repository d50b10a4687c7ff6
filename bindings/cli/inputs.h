/* Reading the command's inputs into one tree. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "plan.h"

/* Their sum, or for `flame diff` their difference. */
exit_status read_inputs(const flame_context *ctx, const plan *work, console *con, flame_tree **out);

#endif
