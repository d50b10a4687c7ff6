/* Reading a recording through `perf script`: where the native library cannot, or --from says so. */
#ifndef CLI_PERF_DATA_H
#define CLI_PERF_DATA_H

#include <libflame/flame.h>

#include <stdbool.h>
#include <sys/types.h>

/* One run of `perf script`. Fill in the first three fields, and leave the rest zero. */
typedef struct perf_script {
    const char *path;
    bool wants_pid, wants_srcline;
    pid_t child; /* 0 unless it is running */
    int text;    /* its output, while it is */
    bool has_ended;
} perf_script;

/* Whether `path` is a regular file that holds a recording. */
bool is_perf_data(const char *path);

/* Reads as a flame_read_fn must, starting perf on the first call. `err` does not name the file. */
flame_status perf_script_read(perf_script *script, void *buffer, size_t capacity, size_t *got,
                              flame_error *err);

/* Ends perf if it is still running. */
void perf_script_stop(perf_script *script);

/* Puts a reader that falls back on perf in the place of the native one. */
flame_status perf_data_register(flame_context *ctx, flame_error *err);

#endif
