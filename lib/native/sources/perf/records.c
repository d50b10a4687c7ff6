#include "sources/perf/records.h"

#include <inttypes.h>
#include <stdio.h>

enum { WORD = sizeof(uint64_t), MOST_EVENTS = 8192 };
/* Newer than some kernels' headers. */
#define BRANCH_COUNTERS (1U << 19)

static void name_event(perf_event *event)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    const struct perf_event_attr *attr = &event->attr;
    uint32_t number = (uint32_t)attr->config;
    char *end = event->name;
    if (attr->type == PERF_TYPE_HARDWARE && number < COUNT_OF(hardware))
        end = stpcpy(end, hardware[number]);
    else if (attr->type == PERF_TYPE_SOFTWARE && number < COUNT_OF(software))
        end = stpcpy(end, software[number]);
    else
        end += sprintf(end, "event-%" PRIu32 "-0x%" PRIx64, attr->type, (uint64_t)attr->config);
    bool is_limited = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (is_limited || attr->precise_ip)
        sprintf(end, ":%s%s%s%.*s", is_limited && !attr->exclude_kernel ? "k" : "",
                is_limited && !attr->exclude_user ? "u" : "",
                is_limited && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp");
}

flame_status flm_events_add(const flame_context *ctx, event_set *set, flame_str attr, flame_str ids)
{
    perf_event event = {.metric = FLAME_NONE};
    memcpy(&event.attr, attr.data, flm_min_size(attr.len, sizeof event.attr));
    name_event(&event);
    TRY(set->events.count < MOST_EVENTS ? VECTOR_PUSH(ctx, &set->events, event) : FLAME_ERR_FORMAT);
    for (size_t i = 0; i < ids.len / WORD; i++)
        TRY(flm_map_put(ctx, &set->by_id, flm_word_at(ids, i), (uint32_t)set->events.count - 1));
    return FLAME_OK;
}

bool flm_is_clock(const perf_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool flm_marks_switches(const perf_event *event)
{
    return (event->attr.type == PERF_TYPE_SOFTWARE &&
            event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           flm_str_starts(flm_str(event->name), "sched:sched_switch");
}

static size_t count_of(uint64_t fields, uint64_t wanted)
{
    size_t count = 0;
    for (fields &= wanted; fields; fields &= fields - 1)
        count++;
    return count;
}

/* The word that `others` come before in a sample, or after at the end of any other record. */
static uint64_t word_past(perf_record record, size_t others)
{
    flame_str body = {record.body.at, (size_t)(record.body.end - record.body.at)};
    if (body.len / WORD <= others)
        return 0;
    if (record.header.type == PERF_RECORD_SAMPLE)
        return flm_word_at(body, others);
    return flm_word_at(flm_str_from(body, body.len - WORD * (others + 1)), 0);
}

perf_event *flm_event_of(const event_set *set, perf_record record)
{
    perf_event *first = set->events.items;
    uint64_t fields = first->attr.sample_type;
    bool is_sample = record.header.type == PERF_RECORD_SAMPLE;
    if (set->events.count == 1 || !(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
        (!is_sample && !first->attr.sample_id_all))
        return first;
    uint64_t others = is_sample
                          ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                          : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    uint64_t id = word_past(record, fields & PERF_SAMPLE_IDENTIFIER ? 0 : count_of(fields, others));
    uint32_t index = flm_map_get(&set->by_id, id);
    return index != FLAME_NONE ? first + index : id && is_sample ? NULL : first;
}

uint64_t flm_time_of(const perf_event *event, perf_record record)
{
    uint64_t fields = event->attr.sample_type;
    if (!(fields & PERF_SAMPLE_TIME) || !event->attr.sample_id_all)
        return 0;
    uint64_t others = record.header.type == PERF_RECORD_SAMPLE
                          ? PERF_SAMPLE_IP | PERF_SAMPLE_TID
                          : PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    return word_past(record, count_of(fields, others | PERF_SAMPLE_IDENTIFIER));
}

static void take_who_and_when(uint64_t fields, cursor *from, perf_sample *out)
{
    if (fields & PERF_SAMPLE_TID) {
        out->pid = (int32_t)flm_take_u32(from);
        out->tid = (int32_t)flm_take_u32(from);
    }
    if (fields & PERF_SAMPLE_TIME)
        out->time = flm_take_u64(from);
    flm_take_bytes(
        from, count_of(fields, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID), WORD);
    if (fields & PERF_SAMPLE_CPU) {
        out->cpu = flm_take_u32(from);
        flm_take_u32(from);
    }
}

perf_sample flm_parse_trailer(const perf_event *event, perf_record record)
{
    perf_sample who = {.pid = -1, .tid = -1, .cpu = FLAME_NONE};
    uint64_t fields = event->attr.sample_type &
                      (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    size_t len = WORD * count_of(fields, fields);
    if (event->attr.sample_id_all && len <= (size_t)(record.body.end - record.body.at))
        take_who_and_when(fields, &(cursor){record.body.end - len, record.body.end, false}, &who);
    return who;
}

/* How many words of times there are: once for a group, or after the value of a lone counter. */
static size_t time_words(uint64_t format)
{
    return count_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static size_t counter_words(uint64_t format)
{
    return 1 + count_of(format, PERF_FORMAT_ID | FORMAT_LOST) +
           (format & PERF_FORMAT_GROUP ? 0 : time_words(format));
}

static flame_str take_counts(uint64_t format, cursor *from)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? flm_take_u64(from) : 1;
    flm_take_bytes(from, format & PERF_FORMAT_GROUP ? time_words(format) : 0, WORD);
    flame_str counts = flm_take_bytes(from, count, WORD * counter_words(format));
    return format & PERF_FORMAT_ID ? counts : STR("");
}

bool flm_next_count(const perf_event *event, flame_str *counts, uint64_t *id, uint64_t *value)
{
    uint64_t format = event->attr.read_format;
    if (!counts->len)
        return false;
    *value = flm_word_at(*counts, 0);
    *id = flm_word_at(*counts, counter_words(format) - 1 - count_of(format, FORMAT_LOST));
    *counts = flm_str_from(*counts, WORD * counter_words(format));
    return true;
}

static void take_user_state(const struct perf_event_attr *attr, cursor *from, perf_sample *out)
{
    uint64_t abi = attr->sample_type & PERF_SAMPLE_REGS_USER ? flm_take_u64(from) : 0;
    if (abi)
        out->registers = flm_take_bytes(from, count_of(attr->sample_regs_user, UINT64_MAX), WORD);
    out->has_32_bit_registers = abi == PERF_SAMPLE_REGS_ABI_32;
    if (attr->sample_type & PERF_SAMPLE_STACK_USER)
        out->stack = flm_take_bytes(from, flm_take_u64(from), 1);
    uint64_t used = out->stack.len ? flm_take_u64(from) : 0;
    out->stack.len = used < out->stack.len ? (size_t)used : out->stack.len;
}

bool flm_parse_sample(const perf_event *event, perf_record record, perf_sample *out)
{
    const struct perf_event_attr *attr = &event->attr;
    uint64_t fields = attr->sample_type;
    cursor *from = &record.body;
    *out = (perf_sample){.period = attr->sample_period,
                         .pid = -1,
                         .tid = -1,
                         .cpu = FLAME_NONE,
                         .is_in_kernel = (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                                         PERF_RECORD_MISC_USER};
    if (fields & PERF_SAMPLE_IDENTIFIER)
        flm_take_u64(from);
    if (fields & PERF_SAMPLE_IP)
        out->ip = flm_take_u64(from);
    take_who_and_when(fields, from, out);
    if (fields & PERF_SAMPLE_PERIOD)
        out->period = flm_take_u64(from);
    if (fields & PERF_SAMPLE_READ)
        out->counts = take_counts(attr->read_format, from);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        out->chain = flm_take_bytes(from, flm_take_u64(from), WORD);
    if (fields & PERF_SAMPLE_RAW)
        out->raw = flm_take_bytes(from, flm_take_u32(from), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = flm_take_u64(from);
        flm_take_bytes(from, count_of(attr->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX), WORD);
        out->branches = flm_take_bytes(from, count, sizeof(struct perf_branch_entry));
        flm_take_bytes(from, attr->branch_sample_type & BRANCH_COUNTERS ? count : 0, WORD);
    }
    take_user_state(attr, from, out);
    return !from->is_short;
}
