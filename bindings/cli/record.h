/* flame record: sampling a program into a tree. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "plan.h"
#include "process.h"

/* Fill in the first three fields, and leave the rest zero. */
typedef struct recording {
    const char *const *argv; /* NULL under --attach */
    process_streams streams;
    bool is_quiet; /* its remarks would only repeat those of another run */
    pid_t child;   /* 0 unless it is yet to be waited for */
    int failure;   /* the exit status that stands for not being able to run it */
    bool was_interrupted;
} recording;

/* Adds the reader that records, so that all the options of reading apply to a recording. */
exit_status record_register(flame_context *ctx, console *con);

exit_status record(const flame_context *ctx, const plan *work, console *con, recording *program,
                   flame_tree **out);

/* Waits for the program, and returns its exit status. */
int recording_end(recording *program);

#endif
