/* Carrying out a plan: read, transform, write and check. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "plan.h"

exit_status run(const flame_context *ctx, plan *work, console *con);

#endif
