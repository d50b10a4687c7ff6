/* What the prober has seen since the last drain. It owns all that its events point to. */
#ifndef FLM_NATIVE_PROBE_LOG_H
#define FLM_NATIVE_PROBE_LOG_H

#include "assemble/assembler.h"

enum { DRAIN_IS_DUE_AT = 1 << 20, MOST_LOGGED_BYTES = 128 << 20 };

typedef enum {
    PROBE_THREAD,   /* it is new, or has the new name `text`; `number` is its process's parent */
    PROBE_ALIAS,    /* its interpreter calls it `text` */
    PROBE_EXEC,     /* `text` is the file that it compiles, if any */
    PROBE_MAPPING,  /* `index` is of `mappings` */
    PROBE_TAKEOVER, /* from now on the prober samples this process, or with `number` all */
    PROBE_RAN,      /* for `number` nanoseconds */
    PROBE_SAMPLE,   /* of `number` nanoseconds; `index` is of `stacks` */
    PROBE_ACTIVITY, /* `number` is a thread_activity */
    PROBE_SLEEPER,  /* the same, for a wait that goes on; `index` is of `stacks` */
    PROBE_WAIT,     /* of `number` nanoseconds; `index` is of `stacks`, or FLAME_NONE */
    PROBE_THREAD_END,
    PROBE_PROCESS_END,
    PROBE_NOTE,
} probe_event_type;

typedef struct probe_event {
    probe_event_type type;
    int32_t pid, tid;
    uint32_t index;
    uint64_t time, number;
    flame_str text;
    thread_activity activity; /* of a PROBE_WAIT */
} probe_event;

typedef struct logged_stack {
    machine_state machine; /* without `arch`, there is only the chain */
    flame_str frame_pointers;
    const runtime *captured_by;
    uint32_t first_frame, frame_count, first_label, label_count;
    uint32_t cpu;
    bool is_in_kernel;
} logged_stack;

/* Set `ctx`, and zero the rest. */
typedef struct probe_log {
    const flame_context *ctx;
    VECTOR(probe_event) events;
    VECTOR(mapped_file) mappings;
    VECTOR(logged_stack) stacks;
    VECTOR(captured_frame) frames;
    VECTOR(flame_label) labels;
    arena texts;
    size_t bytes;
    uint64_t overflowed_at; /* when samples were last left out for its size, or 0 */
} probe_log;

/* These copy what they are given. */
flame_status flm_log_event(probe_log *log, probe_event event);
flame_status flm_log_mapping(probe_log *log, probe_event event, mapped_file mapping);
flame_status flm_log_stack(probe_log *log, probe_event event, logged_stack stack,
                           const capture *captured);

/* It lasts as long as the log's content. */
raw_sample flm_logged_sample(const probe_log *log, const probe_event *event);

/* In source.c. `end` is that of the recording, if it has one yet. */
flame_status flm_hand_on_event(assembler *to, const probe_log *log, const probe_event *event,
                               uint64_t end);

void flm_log_clear(probe_log *log);
void flm_log_free(probe_log *log);

#endif
