#include "sources/perf/translator.h"

enum { MOST_DEFERRED_SAMPLES = 4096 };
enum { ANY_THREAD = -2 };

void flm_translator_free(perf_translator *self)
{
    if (!self->to)
        return;
    const flame_context *ctx = self->to->ctx;
    flm_map_free(ctx, &self->events.by_id);
    flm_map_free(ctx, &self->counter_index);
    VECTOR_FREE(ctx, &self->events.events);
    flm_map_free(ctx, &self->throttled_events);
    VECTOR_FREE(ctx, &self->throttled_since);
    VECTOR_FREE(ctx, &self->counters);
    VECTOR_FREE(ctx, &self->values);
    VECTOR_FREE(ctx, &self->chain);
    VECTOR_FREE(ctx, &self->deferred);
    VECTOR_FREE(ctx, &self->deferred_bytes);
}

static flame_status hand_on(perf_translator *self, perf_event *event, const perf_sample *sample)
{
    assembler *to = self->to;
    TRY(flm_values_of(self, event, sample));
    if (!self->values.count && !to->weighs_waits)
        return FLAME_OK;
    if (self->inlines_only_unwound && !(event->attr.sample_type & PERF_SAMPLE_STACK_USER))
        to->names.namer.shows_inlined = false;
    machine_state machine;
    raw_sample raw = {.pid = sample->pid,
                      .tid = sample->tid,
                      .cpu = sample->cpu,
                      .time = sample->time,
                      .values = self->values.items,
                      .value_count = self->values.count,
                      .starts_wait = to->weighs_waits && flm_marks_switches(event)};
    TRY(flm_raw_stack_of(self, event, sample, &machine, &raw.stack));
    return flm_assemble(to, &raw);
}

/* ---- The kernel may put off the program's part of a chain until the thread returns to it ---- */

typedef struct deferred_chain {
    uint64_t cookie;
    flame_str words;
} deferred_chain;

static flame_status hand_on_deferred(perf_translator *self, perf_record record,
                                     const deferred_chain *rest)
{
    perf_event *event = flm_event_of(&self->events, record);
    perf_sample sample;
    if (!event || !flm_parse_sample(event, record, &sample))
        return FLAME_OK;
    uint64_t cookie = flm_word_at(sample.chain, flm_word_count(sample.chain) - 1);
    bool is_its_own = rest && rest->cookie == cookie; /* else its own was lost */
    TRY(flm_join_chain(self, is_its_own ? rest->words : STR(""), &sample.chain));
    return hand_on(self, event, &sample);
}

static flame_status complete_deferred(perf_translator *self, int32_t tid,
                                      const deferred_chain *rest)
{
    char *bytes = self->deferred_bytes.items;
    size_t count = self->deferred.count;
    self->deferred.count = 0;
    self->deferred_bytes.count = 0;
    for (size_t i = 0; i < count; i++) {
        deferred_sample each = self->deferred.items[i];
        perf_record record = flm_record_at(bytes + each.start);
        if (each.tid == tid || tid == ANY_THREAD) {
            TRY(hand_on_deferred(self, record, rest));
            continue;
        }
        memmove(bytes + self->deferred_bytes.count, bytes + each.start, record.header.size);
        each.start = self->deferred_bytes.count;
        self->deferred.items[self->deferred.count++] = each;
        self->deferred_bytes.count += record.header.size;
    }
    return FLAME_OK;
}

static flame_status defer(perf_translator *self, const perf_sample *sample, perf_record record)
{
    const flame_context *ctx = self->to->ctx;
    if (self->deferred.count == MOST_DEFERRED_SAMPLES)
        TRY(complete_deferred(self, self->deferred.items[0].tid, NULL));
    deferred_sample added = {sample->tid, self->deferred_bytes.count};
    TRY(flm_buffer_append(ctx, &self->deferred_bytes, record.body.end - record.header.size,
                          record.header.size));
    return VECTOR_PUSH(ctx, &self->deferred, added);
}

static flame_status take_deferred_chain(perf_translator *self, int32_t tid, cursor *from)
{
    deferred_chain rest = {.cookie = flm_take_u64(from)};
    uint64_t depth = flm_take_u64(from);
    rest.words = flm_take_bytes(from, depth, sizeof(uint64_t));
    return complete_deferred(self, tid, &rest);
}

flame_status flm_translator_finish(perf_translator *self)
{
    return complete_deferred(self, ANY_THREAD, NULL);
}

/* ---- Records ---- */

/* From perf 6.16 on, such a sample is of whichever thread was leaving the processor. The one that
 * waited is in its raw data. */
static flame_status take_off_cpu_sample(perf_translator *self, perf_event *event,
                                        perf_sample *sample)
{
    cursor from = flm_cursor(sample->raw);
    int32_t first = (int32_t)flm_take_u32(&from);
    int32_t second = (int32_t)flm_take_u32(&from);
    /* Some versions write the thread's id before that of its process. */
    const thread_state *thread = flm_known_thread(&self->to->threads, first);
    bool is_swapped = thread && thread->process->pid == second;
    sample->pid = is_swapped ? second : first;
    sample->tid = is_swapped ? first : second;
    sample->period = flm_take_u64(&from);
    uint64_t depth = flm_take_u64(&from);
    sample->chain = flm_take_bytes(&from, depth, sizeof(uint64_t));
    sample->is_of_another_thread = true;
    return from.is_short ? FLAME_ERR_FORMAT : hand_on(self, event, sample);
}

static flame_status take_sample(perf_translator *self, perf_event *event, perf_record record)
{
    perf_sample sample;
    if (!flm_parse_sample(event, record, &sample))
        return FLAME_ERR_FORMAT;
    self->latest_time = sample.time;
    if (UNLIKELY(sample.raw.len) && flm_str_starts(flm_str(event->name), "offcpu-time"))
        return take_off_cpu_sample(self, event, &sample);
    size_t depth = flm_word_count(sample.chain);
    if (UNLIKELY(depth >= 2 && flm_word_at(sample.chain, depth - 2) == CONTEXT_USER_DEFERRED))
        return defer(self, &sample, record);
    return hand_on(self, event, &sample);
}

static flame_status take_switch(perf_translator *self, const perf_sample *who, uint16_t flags)
{
    thread_state *thread;
    TRY(flm_thread(&self->to->threads, who->pid, who->tid, &thread));
    thread_activity activity = ACTIVITY_RUNNING;
    if (flags & PERF_RECORD_MISC_SWITCH_OUT)
        activity =
            flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? ACTIVITY_RUNNABLE : ACTIVITY_SLEEPING;
    return flm_note_activity(self->to, thread, activity, who->cpu, who->time);
}

/* The kernel stops an event that interrupts too often, and starts it again at a later tick. */
static flame_status take_throttling(perf_translator *self, perf_record record)
{
    uint64_t time = flm_take_u64(&record.body);
    flm_take_u64(&record.body); /* the id that it shares with its parent */
    uint64_t event = flm_take_u64(&record.body);
    uint32_t index = flm_map_get(&self->throttled_events, event);
    if (index == FLAME_NONE) {
        index = (uint32_t)self->throttled_since.count;
        TRY(VECTOR_PUSH(self->to->ctx, &self->throttled_since, 0));
        TRY(flm_map_put(self->to->ctx, &self->throttled_events, event, index));
    }
    uint64_t *since = &self->throttled_since.items[index];
    if (*since && time > *since)
        self->throttled_time += time - *since;
    *since = record.header.type == PERF_RECORD_THROTTLE ? time : 0;
    return FLAME_OK;
}

flame_status flm_translate(void *translator, perf_record record)
{
    perf_translator *self = translator;
    perf_event *event = flm_event_of(&self->events, record);
    if (record.header.type == PERF_RECORD_SAMPLE)
        return event ? take_sample(self, event, record) : FLAME_OK;

    perf_sample who = flm_parse_trailer(event, record);
    if (who.time)
        self->latest_time = who.time;
    switch (record.header.type) {
    case PERF_RECORD_LOST:
        flm_take_u64(&record.body); /* the event's id */
        flm_note_loss(self->to, self->latest_time);
        self->lost_records += flm_take_u64(&record.body);
        return FLAME_OK;
    case PERF_RECORD_LOST_SAMPLES:
        /* Without a time it is perf's closing sum of what the kernel has told of already. */
        self->lost_records += who.time ? flm_take_u64(&record.body) : 0;
        return FLAME_OK;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return take_switch(self, &who, record.header.misc);
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        /* A live source's account covers the time that has no samples. */
        return self->to->account.period ? FLAME_OK : take_throttling(self, record);
    case RECORD_DEFERRED_CHAIN:
        return take_deferred_chain(self, who.tid, &record.body);
    default:
        return flm_track(self, record);
    }
}
