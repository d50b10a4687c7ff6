/* Running other programs, never through a shell. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <libflame/flame.h>

#include <sys/types.h>

/* Starts a program from the PATH on two descriptors. Returns 0 or an errno. */
int process_start(const char *const *argv, int input, int output, pid_t *out);

/* Waits for the end. Returns the exit status, or 128 plus the signal as a shell would. */
int process_wait(pid_t child);

/* Reads as a flame_read_fn must. Returns 0 or an errno. */
int read_descriptor(int descriptor, void *buffer, size_t capacity, size_t *got);

/* Makes a file with no name under TMPDIR, which no child inherits by chance. NULL sets errno. */
FILE *scratch_file(void);

#endif
