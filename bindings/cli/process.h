/* Running other programs, never through a shell. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <libflame/flame.h>

#include <sys/types.h>

/* What a program gets for standard input, output and error; -1 leaves it ours. */
typedef struct process_streams {
    int descriptors[3];
} process_streams;

/* Starts a program from the PATH. Returns 0 or an errno. */
int process_start(const char *const *argv, process_streams streams, pid_t *out);

/* Waits for the end. Returns the exit status, or 128 plus the signal as a shell would. */
int process_wait(pid_t child);

/* Reads as a flame_read_fn must. Returns 0 or an errno. */
int read_descriptor(int descriptor, void *buffer, size_t capacity, size_t *got);

/* Makes a file with no name under TMPDIR, which no child inherits by chance. NULL sets errno. */
FILE *scratch_file(void);

#endif
