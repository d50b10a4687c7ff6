/* Translating perf's records for an assembler, be they from a file or from the kernel. */
#ifndef FLM_NATIVE_TRANSLATOR_H
#define FLM_NATIVE_TRANSLATOR_H

#include "assemble/assembler.h"
#include "sources/perf/records.h"

/* A sample that waits for the program's part of its chain. */
typedef struct deferred_sample {
    int32_t tid;
    size_t start; /* of its record in `deferred_bytes` */
} deferred_sample;

/* Set `to`, and zero the rest. */
typedef struct perf_translator {
    assembler *to;
    event_set events;
    const char *event_filter;
    bool reads_first_event_only;
    /* Under a frequency, a software event tells the period of its next sample, not of this one. */
    bool has_leading_periods;
    bool inlines_only_unwound; /* as perf shows inlined calls */

    id_map counter_index;
    VECTOR(uint64_t) counters; /* how far each of a group had come */
    VECTOR(raw_value) values;
    VECTOR(uint64_t) chain;
    VECTOR(deferred_sample) deferred;
    byte_buffer deferred_bytes;

    uint64_t latest_time;
    uint64_t lost_records;
    id_map throttled_events;
    VECTOR(uint64_t) throttled_since; /* by their index; 0 while one runs */
    uint64_t throttled_time;
} perf_translator;

/* ---- translate.c ---- */

void flm_translator_free(perf_translator *self);

/* A record_fn. FLAME_ERR_FORMAT means that the record is too short, or weighs too much. */
flame_status flm_translate(void *translator, perf_record record);

/* Hands on the samples that still wait for a later record. */
flame_status flm_translator_finish(perf_translator *self);

/* ---- stacks.c ---- */

/* `machine` is room for the stack's registers. The stack lasts until the next call. */
flame_status flm_raw_stack_of(perf_translator *self, const perf_event *event,
                              const perf_sample *sample, machine_state *machine, raw_stack *out);

/* Joins a chain that ends in a cookie to the rest, which may be empty. */
flame_status flm_join_chain(perf_translator *self, flame_str rest, flame_str *chain);

/* ---- metrics.c ---- */

/* Puts a sample's values in `self->values`, and adds the metrics of events as they come up. */
flame_status flm_values_of(perf_translator *self, perf_event *event, const perf_sample *sample);

/* ---- tracking.c ---- */

/* False if the record is too short. `build_id` is room for the mapping's. */
bool flm_parse_mapping(perf_record record, bool is_live, char build_id[BUILD_ID_SIZE],
                       mapped_file *out);

/* For the records that tell of threads and mappings. Others are passed over. */
flame_status flm_track(perf_translator *self, perf_record record);

#endif
