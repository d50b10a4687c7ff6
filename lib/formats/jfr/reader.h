/* What the parts of the JFR reader share. */
#ifndef FLM_JFR_READER_H
#define FLM_JFR_READER_H

#include "formats/jfr/stacks.h"
#include "reader_tools/sample_sorter.h"

/* The first that a recording has is its default. Samplers that may run at once stay apart. */
typedef enum {
    SAMPLES,
    CPU,
    WALL,
    ALLOC,
    ALLOC_TLAB,
    LIVE,
    LOCK,
    PARK,
    NATIVE_ALLOC,
    NATIVE,
    FREES,
    LOST,
    METRICS
} jfr_metric;

/* What becomes of the events of one of the chunk's types. */
typedef struct event_use {
    flame_str name;
    jfr_metric metric; /* METRICS for a kind without one of these */
    field_role weight;
    uint32_t kind; /* such a kind's index in `other_kinds`, or FLAME_NONE */
    bool is_wanted, is_setting, is_call;
    bool is_plain_sample;           /* it weighs 1, and starts with its time */
    bool has_stacks, has_durations; /* in this chunk */
    /* Of the event that was read last. Each sets the same roles, so the rest stay zero. */
    uint64_t values[ROLES];
} event_use;

/* A kind of event with a stack that has its metrics by its own name. */
typedef struct other_kind {
    uint32_t count_column, time_column; /* the second is FLAME_NONE until one takes time */
    uint64_t events;
} other_kind;

typedef struct found_event {
    uint32_t type, start, end; /* of its fields */
} found_event;

typedef struct traced_call {
    uint64_t thread;
    time_range time;
    stack_sample sample;
    bool is_added; /* it is of an earlier chunk, and its caller may yet come */
} traced_call;

/* Samples that differ only in their time are decoded once. */
typedef struct known_event {
    uint64_t rest;      /* the bytes after its time */
    uint32_t type, len; /* the length is 0 in an empty slot */
    stack_sample sample;
} known_event;

enum { KNOWN_EVENTS = 256 };

typedef struct jfr_reader {
    jfr_chunk chunk;
    jfr_stacks stacks;
    sample_sorter sorter;
    uint32_t columns[METRICS]; /* FLAME_NONE until met */
    VECTOR(other_kind) other_kinds;
    VECTOR(traced_call) calls;
    int64_t wall_interval; /* in nanoseconds; 0 for async-profiler's default */
    uint64_t placed, truncated;

    /* Of the chunk. */
    VECTOR(event_use) uses; /* by type */
    VECTOR(found_event) found;
    bool marks_cpu_samples; /* as async-profiler does, with `cpu_state` */
    uint32_t cpu_state;     /* a constant's offset */
    id_map labels;
    known_event known[KNOWN_EVENTS];
} jfr_reader;

/* Reads the fields of an event into the `values` of its type's use. */
static inline flame_status flm_jfr_read_event(jfr_reader *self, found_event found)
{
    const jfr_chunk *chunk = &self->chunk;
    jfr_cursor from = {chunk->start + found.start, chunk->start + found.end};
    flm_jfr_read(chunk, &chunk->types.items[found.type], &from,
                 self->uses.items[found.type].values);
    return from.at
               ? FLAME_OK
               : flm_jfr_fail(chunk, chunk->start + found.start, "an event runs past its record");
}

static inline field_role flm_jfr_thread_role(const jfr_type *type)
{
    return type->by_role[ROLE_SAMPLED_THREAD] ? ROLE_SAMPLED_THREAD : ROLE_THREAD;
}

/* ---- kinds.c ---- */

/* Fills `uses`, once the metadata is read. */
flame_status flm_jfr_choose_events(jfr_reader *self);

/* Adds the metrics that the events in `found` need, once the pools are indexed. */
flame_status flm_jfr_add_metrics(jfr_reader *self);

jfr_metric flm_jfr_metric_of(const jfr_reader *self, uint32_t type, const uint64_t *values);

/* FLAME_NONE if the recording had nothing to draw. */
uint32_t flm_jfr_default_column(const jfr_reader *self);

/* ---- events.c ---- */

flame_status flm_jfr_add_events(jfr_reader *self);

/* For the sorter. */
flame_status flm_jfr_place_event(void *user, uint64_t stack, flame_node_id *out);

/* ---- labels.c ---- */

flame_status flm_jfr_find_labels(jfr_reader *self, uint32_t type, const uint64_t *values,
                                 flame_labels_id *out);

/* ---- calls.c ---- */

/* Gives each new one of `calls` the time that it spent outside the traced calls within it. */
flame_status flm_jfr_add_calls(jfr_reader *self);

#endif
