/* flame record: the library's recording, with the command's signals and messages. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "plan.h"

/* Fill in the fields before `con`, and leave the rest zero. */
typedef struct recording {
    const char *const *argv; /* NULL under --attach */
    const int32_t *streams;  /* as a flame_program's */
    bool is_quiet;           /* its remarks would only repeat those of another run */
    /* For --every, or NULL. It is called with `taker`, and false ends the recording. */
    bool (*take_interval)(void *taker, const flame_tree *tree);
    void *taker;
    void (*watch)(const flame_tree *so_far); /* for --live, or NULL */
    console *con;
} recording;

/* From here to recording_end(), signals that would end the command end the recording instead. */
exit_status record(const flame_context *ctx, const plan *work, console *con, recording *program,
                   flame_tree **out);

bool recording_was_interrupted(void);

/* Waits for the program, and returns its exit status; 0 if there is none. */
int recording_end(void);

#endif
