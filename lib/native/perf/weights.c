/* Adding stacks to the tree: their metrics, frames, root, labels and time. */
#include "perf/session.h"

#include <inttypes.h>

static flame_status add_metric(session *self, flame_metric metric, uint32_t *index)
{
    metric.size = sizeof metric;
    TRY(flame_tree_add_metric(self->tree, &metric, index));
    while (self->values.count <= *index)
        TRY(VECTOR_PUSH(self->modules.ctx, &self->values, 0));
    return FLAME_OK;
}

static flame_status add_time_metric(session *self, const char *name, uint32_t *index)
{
    return self->weighs_waits
               ? add_metric(self, (flame_metric){.name = name, .unit = "nanoseconds"}, index)
               : FLAME_OK;
}

/* As in perf's text, a tracepoint has no period, and only the first event's samples are counted. */
static flame_status add_first_metrics(session *self, perf_event *event)
{
    char name[MAX_EVENT_BYTES];
    bool has_period = event->attr.type != PERF_TYPE_TRACEPOINT;
    if (self->is_sampler)
        TRY(add_time_metric(self, "wall", &self->wall_metric));
    if (has_period)
        TRY(add_metric(self, flm_perf_metric(flm_str(event->name), name), &event->metric));
    TRY(add_metric(self, (flame_metric){.name = "samples"}, &self->count_metric));
    event->metric = has_period ? event->metric : self->count_metric;
    event->is_counted = true;
    TRY(add_time_metric(self, "off-cpu", &self->wait_metric));
    return add_time_metric(self, "wall", &self->wall_metric);
}

static flame_status add_further_metric(session *self, perf_event *event)
{
    char name[MAX_EVENT_BYTES];
    flame_metric metric = flm_perf_metric(flm_str(event->name), name),
                 taken = {.size = sizeof taken};
    for (uint32_t i = 0; flame_tree_metric(self->tree, i, &taken) == FLAME_OK; i++) {
        if (strcmp(taken.name, metric.name) == 0) /* as by "cycles:u", if this is "cycles:k" */
            metric.name = event->name;
    }
    flame_status status = add_metric(self, metric, &event->metric);
    return status == FLAME_ERR_MISMATCH ? FLAME_OK : status;
}

flame_status flm_choose_metric(session *self, perf_event *event)
{
    flame_str name = flm_str(event->name);
    const perf_event *twin = NULL;
    for (size_t i = 0; i < self->events.events.count && !twin; i++) {
        const perf_event *other = &self->events.events.items[i];
        if (other->has_metric && flm_perf_same_event(name, flm_str(other->name)))
            twin = other;
    }
    bool is_wanted = self->event_filter ? flm_perf_event_passes(name, flm_str(self->event_filter))
                                        : !(self->is_sampler && flm_marks_switches(event));
    event->metric = twin ? twin->metric : FLAME_NONE;
    event->is_counted = twin && twin->is_counted;
    if (!twin && is_wanted && self->count_metric == FLAME_NONE) {
        TRY(add_first_metrics(self, event));
    } else if (!twin && is_wanted && self->event_filter) {
        event->metric = 0;
        event->is_counted = true;
    } else if (!twin && is_wanted && !self->reads_first_event_only) {
        TRY(add_further_metric(self, event));
    }
    if (self->cpu_metric == FLAME_NONE && !flm_marks_switches(event))
        self->cpu_metric = event->metric;
    event->has_metric = true;
    return FLAME_OK;
}

typedef struct number_text {
    char text[sizeof ":-2147483648"];
} number_text;

static flame_str spell(const char *prefix, int32_t number, number_text *room)
{
    snprintf(room->text, sizeof room->text, "%s%" PRId32, prefix, number);
    return flm_str(room->text);
}

static flame_str comm_of(const thread_state *thread, number_text *room)
{
    return *thread->comm ? flm_str_trim(flm_str(thread->comm)) : spell(":", thread->tid, room);
}

static flame_status describe_thread(session *self, thread_state *thread, uint32_t cpu)
{
    number_text room[5];
    perf_thread named = {comm_of(thread, &room[0]), spell("", thread->pid, &room[1]),
                         spell("", thread->tid, &room[2]),
                         cpu == FLAME_NONE ? STR("") : spell("", (int32_t)cpu, &room[3])};
    thread->is_jvm = flm_perf_is_jvm(&named);
    TRY(flm_perf_intern_root(&self->namer.naming, &named, &thread->root));
    TRY(flm_perf_intern_labels(self->tree, &named, comm_of(thread->leader, &room[4]),
                               &thread->labels));
    thread->epoch = self->thread_epoch;
    thread->cpu = cpu;
    return FLAME_OK;
}

static flame_status name_place(session *self, known_place *place, bool is_jvm, uint32_t epoch)
{
    size_t first = self->place_frames.count;
    TRY(flm_name_place(&self->namer, place->code, is_jvm, &self->place_frames, &place->is_named));
    place->frame_count = (uint32_t)(self->place_frames.count - first);
    /* One frame needs no list. Nor does a place that is named in turn for both kinds of thread. */
    place->first_frame =
        place->frame_count == 1 ? self->place_frames.items[first] : (uint32_t)first;
    self->place_frames.count -= place->frame_count == 1;
    place->epoch = epoch;
    return FLAME_OK;
}

flame_status flm_name_stack(session *self, thread_state *thread, uint32_t cpu,
                            const place_list *stack, frame_list *out)
{
    const flame_context *ctx = self->modules.ctx;
    if (UNLIKELY(thread->epoch != self->thread_epoch || thread->cpu != cpu))
        TRY(describe_thread(self, thread, cpu));
    size_t count = 0;
    self->modules.stacks++;
    TRY(VECTOR_RESERVE(ctx, out, stack->count + 1));
    for (size_t i = 0; i < stack->count; i++) {
        known_place *place = &self->places.items[stack->items[i]];
        bool is_jvm = UNLIKELY(thread->is_jvm) && place->code.module->kind == MODULE_JIT;
        if (UNLIKELY(place->epoch != 2 * self->epoch + is_jvm))
            TRY(name_place(self, place, is_jvm, 2 * self->epoch + is_jvm));
        if (UNLIKELY(!place->is_named))
            flm_count_unnamed(&self->modules, place->code.module, i == 0);
        if (place->frame_count == 1) {
            out->items[count++] = place->first_frame;
            continue;
        }
        TRY(VECTOR_RESERVE(ctx, out, count + place->frame_count + stack->count - i));
        for (uint32_t k = 0; k < place->frame_count; k++)
            out->items[count++] = self->place_frames.items[place->first_frame + k];
    }
    out->count = count;
    const perf_naming *naming = &self->namer.naming;
    if (thread->root != FLAME_NONE &&
        !(naming->skips_callers && flm_perf_skip_callers(naming, out)))
        out->items[out->count++] = thread->root;
    return FLAME_OK;
}

flame_status flm_add_values(session *self, const frame_list *frames, flame_labels_id labels,
                            uint64_t time, uint64_t duration)
{
    flame_sample sample = {.size = sizeof sample,
                           .frames = frames->items,
                           .depth = frames->count,
                           .labels = labels,
                           .flags = FLAME_LEAF_FIRST};
    if (time && time < INT64_MAX / 4 && duration < INT64_MAX / 4) {
        sample.time = (int64_t)time + self->clock_offset;
        sample.duration = (int64_t)duration;
    }
    flame_status status =
        flame_tree_add_samples(self->tree, &sample, 1, self->values.items, self->values.count);
    memset(self->values.items, 0, self->values.count * sizeof *self->values.items);
    return status;
}

flame_status flm_add_period(session *self, perf_event *event, thread_state *thread,
                            const perf_sample *sample, uint64_t period)
{
    if (period > INT64_MAX)
        return FLAME_ERR_FORMAT;
    /* Without labels, the processor is of no interest, and would only spoil the cache. */
    bool has_labels = flame_tree_stat(self->tree, FLAME_STAT_KEEPS) & FLAME_KEEP_LABELS;
    TRY(flm_name_stack(self, thread, has_labels ? sample->cpu : FLAME_NONE, &self->stack,
                       &self->frames));
    int64_t *values = self->values.items;
    values[event->metric] = event->attr.type == PERF_TYPE_TRACEPOINT ? 1 : (int64_t)period;
    if (event->is_counted) {
        values[self->count_metric] = 1;
        self->last_period = period;
    }
    if (self->weighs_waits && event->metric == self->cpu_metric) {
        values[self->wall_metric] =
            (int64_t)(flm_is_clock(event) ? period : thread->ran % INT64_MAX);
        thread->ran = 0;
    }
    return flm_add_values(self, &self->frames, thread->labels, sample->time, 0);
}

flame_status flm_add_lost(session *self, uint64_t count, uint64_t time)
{
    self->tally.lost += count;
    if (!self->is_sampler)
        return FLAME_OK;
    const perf_event *event = self->events.events.items;
    flame_frame frame = {sizeof frame, STR("[lost]"), .kind = FLAME_KIND_LOST};
    flame_frame_id id;
    TRY(flame_tree_intern(self->tree, &frame, &id));
    self->values.items[event->metric] = (int64_t)(count * self->last_period);
    self->values.items[self->count_metric] = (int64_t)count;
    if (self->weighs_waits && flm_is_clock(event))
        self->values.items[self->wall_metric] = self->values.items[event->metric];
    return flm_add_values(self, &(frame_list){&id, 1, 1}, FLAME_NO_LABELS, time, 0);
}
