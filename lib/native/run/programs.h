/* Starting a program, and ending it with all that it has started. */
#ifndef FLM_NATIVE_PROGRAMS_H
#define FLM_NATIVE_PROGRAMS_H

#include "sampler.h"

#include <sys/types.h>

/* `streams` is as a flame_program's. Returns 0 or an errno. */
int flm_launch(const char *const *argv, char *const *environment, const int32_t *streams,
               pid_t *out);

/* Whether a child has exited. It is not waited for, so the kernel's account of it stays. */
bool flm_has_exited(pid_t child);

/* Waits, and returns the exit status, or 128 plus the signal as a shell would. */
int flm_wait_for(pid_t child);

/* Asks the program and its descendants to end, and after a moment kills those that have not. The
 * sampler, whose recording is over, goes on telling of the processes that start meanwhile. */
flame_status flm_end_program(pid_t child, flame_sampler *sampler, flame_tree *tree);

#endif
