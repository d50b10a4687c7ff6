/* A trace's events, which may come in any order and so are gathered first. */
#ifndef FLM_CHROME_TRACE_H
#define FLM_CHROME_TRACE_H

#include "formats/chrome/v8.h"
#include "reader_tools/stack_table.h"

/* The file counts in microseconds, with fractions; times are kept in nanoseconds. */
enum { TRACE_DECIMALS = 3 };

/* Until it is paired, a B or E event has one of these in place of a duration. */
enum { SPAN_BEGINS = -1, SPAN_ENDS = -2 };

typedef struct trace_span {
    int64_t start, duration;
    flame_frame_id frame;
    uint32_t thread;
} trace_span;

typedef enum { TRACK_PROCESS, TRACK_THREAD, TRACK_PROFILE } track_role;

typedef struct trace_track {
    track_role role;
    uint32_t owner; /* a thread's process, or a profile's thread */
    string_id name; /* in the tree */
    bool is_named;  /* by the file, and not just after its id */
    bool is_used;
    bool has_start; /* a profile's "Profile" event is there */
    int64_t last_time;
    v8_profile *profile;
} trace_track;

/* One of the top-level "samples". */
typedef struct trace_sample {
    int64_t time, weight;
    uint32_t thread, stack;
} trace_sample;

typedef struct trace {
    json_parser *json;
    flame_tree *tree;
    const flame_context *ctx;
    VECTOR(trace_span) spans;
    VECTOR(trace_track) tracks; /* in the order of first mention */
    heap key_heap;
    string_pool keys; /* track i has the key i + 1: "pid " or "tid ", its id, a NUL and more */
    VECTOR(trace_sample) samples;
    string_pool stack_ids; /* entry i of `stacks` has the id i + 1 */
    stack_table stacks;
} trace;

/* Reads the member "stackFrames", which is at hand. */
flame_status flm_trace_read_stacks(trace *events);

/* The index of the stack whose id is at hand, though it may not have been defined yet. */
flame_status flm_trace_find_stack(trace *events, flame_str id, uint32_t *index);

/* After the whole file: that every stack is defined, and none is part of a cycle. */
flame_status flm_trace_check_stacks(trace *events);

flame_status flm_trace_build(trace *events);

#endif
