/* Applying the transforms that the command line asks for. */
#ifndef CLI_STEPS_H
#define CLI_STEPS_H

#include "plan.h"

/* These replace `*tree` with the result, or with NULL. `kept` is not freed. */
flame_status apply_step(const step *next, flame_tree **tree, const flame_tree *kept,
                        flame_error *err);
exit_status apply_steps(const plan *work, flame_tree **tree, const flame_tree *kept, console *con);

#endif
