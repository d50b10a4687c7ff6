/*
 * Reading records again, in the order of time.
 *
 * That order takes turns between the runs of records that each processor wrote, so a window slides
 * along each run. With more runs than windows, each record takes a read of its own.
 */
#ifndef FLM_NATIVE_WINDOWS_H
#define FLM_NATIVE_WINDOWS_H

#include "sources/perf/records.h"

#include <libflame/plugin.h>

enum { WINDOWS = 16 };

typedef struct record_window {
    uint64_t start;
    size_t len;
    char *bytes;
} record_window;

/* Set `in`, and zero the rest. */
typedef struct record_windows {
    flame_input *in;
    record_window all[WINDOWS];
    size_t opened;
} record_windows;

/* A queue's `read_again`. FLAME_ERR_FORMAT if the file has changed there. */
flame_status flm_read_record_again(void *windows, uint64_t offset, uint16_t size,
                                   const char **bytes);

void flm_windows_free(const flame_context *ctx, record_windows *self);

#endif
