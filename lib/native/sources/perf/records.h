/* The records of perf_event_open, as a perf.data file and the kernel's ring buffers have them. */
#ifndef FLM_NATIVE_RECORDS_H
#define FLM_NATIVE_RECORDS_H

#include "names/perf.h"
#include "primitives/id_map.h"
#include "primitives/str.h"
#include "raw_sample.h"

#include <linux/perf_event.h>

/* What perf itself adds to a file, and what is newer than the kernel's headers may be. */
enum {
    RECORD_DEFERRED_CHAIN = 22,
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
};
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define FORMAT_LOST (1U << 4)

/* Reads bytes that need not be aligned. Past the end it gives zeros, and notes that. */
typedef struct cursor {
    const char *at, *end;
    bool is_short;
} cursor;

static inline cursor flm_cursor(flame_str bytes)
{
    return (cursor){bytes.data, bytes.data + bytes.len, false};
}

static inline flame_str flm_take_bytes(cursor *from, uint64_t count, size_t size)
{
    if (UNLIKELY(count > (size_t)(from->end - from->at) / size)) {
        *from = (cursor){from->end, from->end, true};
        count = 0;
    }
    from->at += count * size;
    return (flame_str){from->at - count * size, (size_t)count * size};
}

static inline uint64_t flm_take_u64(cursor *from)
{
    flame_str bytes = flm_take_bytes(from, 1, sizeof(uint64_t));
    return bytes.len ? flm_word_at(bytes, 0) : 0;
}

static inline uint32_t flm_take_u32(cursor *from)
{
    uint32_t value = 0;
    flame_str bytes = flm_take_bytes(from, 1, sizeof value);
    if (bytes.len)
        memcpy(&value, bytes.data, sizeof value);
    return value;
}

/* The text that is next, up to a NUL or the end. */
static inline flame_str flm_text_at(const cursor *from)
{
    return (flame_str){from->at, strnlen(from->at, (size_t)(from->end - from->at))};
}

typedef struct perf_record {
    struct perf_event_header header;
    cursor body;
} perf_record;

/* Of a record that is known to be whole. */
static inline perf_record flm_record_at(const char *bytes)
{
    perf_record record;
    memcpy(&record.header, bytes, sizeof record.header);
    record.body = (cursor){bytes + sizeof record.header, bytes + record.header.size, false};
    return record;
}

typedef struct perf_event {
    struct perf_event_attr attr;
    char name[MAX_EVENT_BYTES];
    uint32_t metric; /* FLAME_NONE if it is not read */
    bool has_metric; /* or that is yet to be decided */
    bool is_counted; /* in "samples" */
} perf_event;

typedef struct event_set {
    VECTOR(perf_event) events;
    id_map by_id;
} event_set;

/* Adds an event, named as perf would without being told. `ids` are words. */
flame_status flm_events_add(const flame_context *ctx, event_set *set, flame_str attr,
                            flame_str ids);

/* The event of a record, or NULL, and its time, or 0. There must be an event. */
perf_event *flm_event_of(const event_set *set, perf_record record);
uint64_t flm_time_of(const perf_event *event, perf_record record);

bool flm_is_clock(const perf_event *event);

/* Whether a sample stands for a number of events. A tracepoint usually has one for each. */
static inline bool flm_has_period(const perf_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return attr->type != PERF_TYPE_TRACEPOINT || attr->freq || attr->sample_period > 1;
}

/* Whether its samples are taken as a thread leaves the processor. */
bool flm_marks_switches(const perf_event *event);

/* What is absent is 0 or empty; `cpu` is then FLAME_NONE. */
typedef struct perf_sample {
    uint64_t ip, time, period;
    int32_t pid, tid;
    uint32_t cpu;
    bool is_in_kernel, has_32_bit_registers;
    flame_str counts;           /* of a group, as its read format lays them out */
    flame_str chain, registers; /* words */
    flame_str branches, stack, raw;
    bool is_of_another_thread; /* than its registers are, so that only `chain` holds */
} perf_sample;

/* False if the record is too short for its fields. */
bool flm_parse_sample(const perf_event *event, perf_record record, perf_sample *out);

/* Who and when, from the end of a record that is no sample. */
perf_sample flm_parse_trailer(const perf_event *event, perf_record record);

/* Takes the next counter's id and value off a sample's `counts`. False at the end. */
bool flm_next_count(const perf_event *event, flame_str *counts, uint64_t *id, uint64_t *value);

#endif
