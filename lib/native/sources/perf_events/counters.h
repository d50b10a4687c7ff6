/* What can be sampled in place of the clock, by perf's names. */
#ifndef FLM_NATIVE_COUNTERS_H
#define FLM_NATIVE_COUNTERS_H

#include "names/perf.h"

#include <linux/perf_event.h>

typedef struct counter {
    char name[MAX_EVENT_BYTES]; /* perf's first for it, without modifiers; empty for the clock */
    uint32_t type;
    uint64_t config;
    bool excludes_user, excludes_kernel;
    bool is_in_kernel; /* it happens nowhere else */
    uint64_t period;   /* events between samples, or 0 if the kernel is to keep a frequency */
} counter;

/* `text` may be NULL, for the clock. FLAME_ERR_OPTION or FLAME_ERR_IO with a message. */
flame_status flm_find_counter(const char *text, counter *out, flame_error *err);

/* Says that the machine lacks one, and which it has. Returns FLAME_ERR_UNSUPPORTED. */
flame_status flm_refuse_counter(const counter *wanted, flame_error *err);

#endif
