#include "common/messages.h"
#include "perf/session.h"

#include <inttypes.h>

enum { WORD = sizeof(uint64_t), MOST_DEFERRED_BYTES = 1 << 20 };

flame_status flm_session_init(session *self, const flame_context *ctx, const flame_args *args)
{
    TRY(flm_modules_init(&self->modules, ctx, args));
    self->namer = flm_namer(&self->modules, args);
    flm_space_changed(self, &self->kernel);
    self->cache = flm_alloc_zeroed(ctx, CACHED_ADDRESSES, sizeof *self->cache);
    return self->cache ? FLAME_OK : FLAME_ERR_MEMORY;
}

void flm_session_free(session *self)
{
    const flame_context *ctx = self->modules.ctx;
    flm_threads_free(self);
    flm_stack_places_free(self);
    flm_namer_free(&self->namer);
    flm_map_free(ctx, &self->events.by_id);
    flm_map_free(ctx, &self->counter_index);
    VECTOR_FREE(ctx, &self->events.events);
    VECTOR_FREE(ctx, &self->counters);
    VECTOR_FREE(ctx, &self->values);
    VECTOR_FREE(ctx, &self->place_frames);
    VECTOR_FREE(ctx, &self->stack);
    VECTOR_FREE(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->other_frames);
    flm_modules_free(&self->modules);
}

void flm_session_use(session *self, flame_tree *tree)
{
    flm_namer_use(&self->namer, self->tree = tree);
    self->epoch++;
    self->thread_epoch++;
    self->place_frames.count = self->values.count = 0;
    self->count_metric = self->cpu_metric = self->wait_metric = self->wall_metric = FLAME_NONE;
    for (size_t i = 0; i < self->events.events.count; i++)
        self->events.events.items[i].has_metric = false;
}

static flame_status weigh(session *self, perf_event *event, thread_state *thread,
                          const perf_sample *sample, uint64_t period)
{
    if (UNLIKELY(!event->has_metric))
        TRY(flm_choose_metric(self, event));
    return event->metric == FLAME_NONE ? FLAME_OK
                                       : flm_add_period(self, event, thread, sample, period);
}

/* One event leads a group, and its sample tells how far each counter has come. */
static flame_status weigh_group(session *self, const perf_event *leader, thread_state *thread,
                                const perf_sample *sample)
{
    uint64_t id, value;
    for (flame_str counts = sample->counts; flm_next_count(leader, &counts, &id, &value);) {
        uint32_t event = flm_map_get(&self->events.by_id, id);
        uint64_t key = leader->attr.inherit ? id ^ (uint64_t)thread->tid << 32 : id;
        uint32_t counter = flm_map_get(&self->counter_index, key);
        if (counter == FLAME_NONE) {
            counter = (uint32_t)self->counters.count;
            TRY(VECTOR_PUSH(self->modules.ctx, &self->counters, 0));
            TRY(flm_map_put(self->modules.ctx, &self->counter_index, key, counter));
        }
        uint64_t before = self->counters.items[counter];
        self->counters.items[counter] = value;
        if (event != FLAME_NONE && value > before)
            TRY(weigh(self, &self->events.events.items[event], thread, sample, value - before));
    }
    return FLAME_OK;
}

static flame_status add_sample(session *self, perf_event *event, thread_state *thread,
                               const perf_sample *sample, flame_str rest_of_chain)
{
    if (event->has_metric && event->metric == FLAME_NONE && !sample->counts.len &&
        !self->weighs_waits)
        return FLAME_OK;
    /* perf shows inlined calls only in the stacks that it unwinds. */
    self->namer.shows_inlined &=
        self->is_sampler || (event->attr.sample_type & PERF_SAMPLE_STACK_USER);
    TRY(flm_find_stack(self, event, thread, sample));
    if (rest_of_chain.len)
        TRY(flm_append_chain(self, thread, rest_of_chain));
    if (self->weighs_waits)
        TRY(flm_note_sample(self, event, thread, sample->time));
    return sample->counts.len ? weigh_group(self, event, thread, sample)
                              : weigh(self, event, thread, sample, sample->period);
}

/* The kernel may put off the program's part of a chain until the thread returns to it. */
static flame_status add_deferred(session *self, thread_state *thread, flame_str rest_of_chain)
{
    size_t end = thread->deferred.count;
    thread->deferred.count = 0;
    for (size_t at = 0; at < end;) {
        perf_record record = flm_record_at(thread->deferred.items + at);
        perf_event *event = flm_event_of(&self->events, record);
        perf_sample sample;
        if (event && flm_parse_sample(event, record, &sample))
            TRY(add_sample(self, event, thread, &sample, rest_of_chain));
        at += record.header.size;
    }
    return FLAME_OK;
}

static flame_status defer(session *self, thread_state *thread, perf_record record)
{
    if (thread->deferred.count > MOST_DEFERRED_BYTES)
        TRY(add_deferred(self, thread, STR("")));
    return flm_buffer_append(self->modules.ctx, &thread->deferred,
                             record.body.end - record.header.size, record.header.size);
}

static flame_status replay_sample(session *self, perf_event *event, perf_record record)
{
    perf_sample sample;
    thread_state *thread;
    if (!flm_parse_sample(event, record, &sample))
        return FLAME_ERR_FORMAT;
    self->latest_time = sample.time;
    TRY(flm_thread(self, sample.pid, sample.tid, &thread));
    size_t depth = sample.chain.len / WORD;
    if (UNLIKELY(depth >= 2 && flm_word_at(sample.chain, depth - 2) == CONTEXT_USER_DEFERRED))
        return defer(self, thread, record);
    return add_sample(self, event, thread, &sample, STR(""));
}

flame_status flm_replay(void *user, perf_record record)
{
    session *self = user;
    perf_event *event = flm_event_of(&self->events, record);
    uint32_t type = record.header.type;
    if (type == PERF_RECORD_SAMPLE)
        return event ? replay_sample(self, event, record) : FLAME_OK;

    perf_sample who = flm_parse_trailer(event, record);
    thread_state *thread;
    self->latest_time = who.time ? who.time : self->latest_time;
    if (type == PERF_RECORD_LOST || type == RECORD_DEFERRED_CHAIN)
        flm_take_u64(&record.body); /* an id, or a cookie */
    /* perf ends a file with sums of what the kernel has told of already. */
    if (type == PERF_RECORD_LOST || (type == PERF_RECORD_LOST_SAMPLES && who.time))
        return flm_add_lost(self, flm_take_u64(&record.body), who.time);
    if (type != PERF_RECORD_SWITCH && type != PERF_RECORD_SWITCH_CPU_WIDE &&
        type != RECORD_DEFERRED_CHAIN)
        return flm_track(self, record);
    TRY(flm_thread(self, who.pid, who.tid, &thread));
    if (type == RECORD_DEFERRED_CHAIN)
        return add_deferred(self, thread,
                            flm_take_bytes(&record.body, flm_take_u64(&record.body), WORD));
    return flm_note_switch(self, thread, record.header.misc & PERF_RECORD_MISC_SWITCH_OUT,
                           who.time);
}

flame_status flm_session_finish(session *self, uint64_t time)
{
    for (size_t i = 0; i < self->threads.count; i++) {
        TRY(add_deferred(self, self->threads.items[i], STR("")));
        TRY(flm_settle_waits(self, self->threads.items[i], time));
    }
    return FLAME_OK;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

const char *flm_session_remark(session *self, size_t index)
{
    const double worth_telling = 0.5;
    flame_error *out = &self->remark;
    bool live = self->is_sampler;
    double cut = percent(self->tally.past_copy, self->tally.unwound);
    double strayed = percent(self->tally.strayed, self->tally.unwound);
    double guessed = percent(self->tally.guessed, self->tally.waited);
    const char *unnamed = flm_unnamed_remark(&self->modules, "samples");
    if (unnamed && index-- == 0)
        return unnamed;
    if (self->tally.lost && index-- == 0)
        flm_errorf(out, FLAME_OK, "the kernel had no room for %" PRIu64 " samples; %s",
                   self->tally.lost,
                   live ? "lower `frequency` or `stack-bytes`" : "record with a larger -m");
    else if (cut >= worth_telling && index-- == 0)
        flm_errorf(out, FLAME_OK,
                   "stacks are cut short in %.0f%% of samples, which hold too little of them; %s",
                   cut,
                   live ? "give `stack-bytes=60K`, or build with frame pointers"
                        : "record with --call-graph dwarf,65528");
    else if (strayed >= worth_telling && index-- == 0)
        flm_errorf(out, FLAME_OK,
                   "unwinding stops early in %.0f%% of samples, in code that switches stacks or "
                   "has neither call-frame "
                   "information nor frame pointers; %s",
                   strayed,
                   live ? "build it with either, or for Go give `stack-bytes=0`"
                        : "give the recorded files with `symfs=DIR`");
    else if (guessed >= 10 * worth_telling && index == 0)
        flm_errorf(out, FLAME_OK,
                   "the stacks of %.0f%% of the waiting are unknown, so it shows as [off-cpu]; %s",
                   guessed,
                   live ? "sudo sysctl kernel.perf_event_paranoid=1 gives them all"
                        : "record with -e context-switches/period=1/ too");
    else
        return NULL;
    return out->message;
}
