/* Writing a file so that its name never holds a part of the result. */
#ifndef FLM_IO_FILE_H
#define FLM_IO_FILE_H

#include "primitives/memory.h"

#include <signal.h>
#include <sys/types.h>

typedef struct output_file {
    const flame_context *ctx;
    const char *path;
    byte_buffer target;    /* `path` with its symbolic links followed */
    byte_buffer temporary; /* the folder, and room for a name; empty when writing directly */
    int descriptor;        /* -1 until the first write, if a temporary file is needed */
    bool replaces;
    bool has_temporary_name;
    mode_t mode;   /* of the file that it replaces */
    sigset_t held; /* the signals that wait while the temporary file has a name */
    int os_error;  /* of a failed write */
} output_file;

/* Call flm_file_close() whatever this returns. */
flame_status flm_file_open(output_file *file, const flame_context *ctx, const char *path,
                           flame_error *err);

/* A flame_write_fn. */
int32_t flm_file_write(void *file, const void *data, size_t len);

/* Puts the file in place if `status` is FLAME_OK, else discards it. Returns the first failure. */
flame_status flm_file_close(output_file *file, flame_status status, flame_error *err);

#endif
