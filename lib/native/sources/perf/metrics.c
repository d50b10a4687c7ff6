/* Which metric an event's samples go to, and how much each weighs. */
#include "sources/perf/translator.h"

/* As in perf's text, only the first event's samples are counted. */
static flame_status add_first_metrics(assembler *to, perf_event *event)
{
    char name[MAX_EVENT_BYTES];
    bool has_period = flm_has_period(event);
    if (has_period)
        TRY(flm_add_metric(to, flm_perf_metric(flm_str(event->name), name), &event->metric));
    TRY(flm_add_metric(to, (flame_metric){.name = "samples"}, &to->metrics.samples));
    if (!has_period)
        event->metric = to->metrics.samples;
    event->is_counted = true;
    return flm_add_wait_metrics(to);
}

static flame_status add_further_metric(assembler *to, perf_event *event)
{
    char name[MAX_EVENT_BYTES];
    flame_metric metric = flm_perf_metric(flm_str(event->name), name);
    flame_metric taken = {.size = sizeof taken};
    for (uint32_t i = 0; flame_tree_metric(to->tree, i, &taken) == FLAME_OK; i++) {
        if (strcmp(taken.name, metric.name) == 0) /* as by "cycles:u", if this is "cycles:k" */
            metric.name = event->name;
    }
    flame_status status = flm_add_metric(to, metric, &event->metric);
    return status == FLAME_ERR_MISMATCH ? FLAME_OK : status;
}

/* The same event on another kind of core, if its metric has been chosen. */
static const perf_event *find_twin(const event_set *set, const perf_event *event)
{
    for (size_t i = 0; i < set->events.count; i++) {
        const perf_event *other = &set->events.items[i];
        if (other->has_metric && flm_perf_same_event(flm_str(event->name), flm_str(other->name)))
            return other;
    }
    return NULL;
}

static flame_status choose_metric(perf_translator *self, perf_event *event)
{
    const perf_event *twin = find_twin(&self->events, event);
    if (twin) {
        event->metric = twin->metric;
        event->is_counted = twin->is_counted;
        return FLAME_OK;
    }
    if (self->event_filter &&
        !flm_perf_event_passes(flm_str(event->name), flm_str(self->event_filter)))
        return FLAME_OK;
    if (self->to->metrics.samples == FLAME_NONE)
        return add_first_metrics(self->to, event);
    if (self->event_filter) {
        event->metric = 0;
        event->is_counted = true;
        return FLAME_OK;
    }
    return self->reads_first_event_only ? FLAME_OK : add_further_metric(self->to, event);
}

static inline flame_status add_value(perf_translator *self, perf_event *event, uint64_t period)
{
    known_metrics *metrics = &self->to->metrics;
    if (UNLIKELY(!event->has_metric)) {
        TRY(choose_metric(self, event));
        event->has_metric = true;
        if (metrics->cpu == FLAME_NONE && !flm_marks_switches(event))
            metrics->cpu = event->metric;
    }
    if (event->metric == FLAME_NONE)
        return FLAME_OK;
    raw_value value = {.metric = event->metric,
                       .amount = flm_has_period(event) ? period : 1,
                       .is_counted = event->is_counted,
                       .is_time = flm_is_clock(event)};
    return VECTOR_PUSH(self->to->ctx, &self->values, value);
}

static flame_status find_counter(perf_translator *self, uint64_t key, uint64_t **out)
{
    uint32_t index = flm_map_get(&self->counter_index, key);
    if (index == FLAME_NONE) {
        index = (uint32_t)self->counters.count;
        TRY(VECTOR_PUSH(self->to->ctx, &self->counters, 0));
        TRY(flm_map_put(self->to->ctx, &self->counter_index, key, index));
    }
    *out = &self->counters.items[index];
    return FLAME_OK;
}

/* One event leads a group, and its sample tells how far each counter has come. */
static flame_status add_group(perf_translator *self, const perf_event *leader,
                              const perf_sample *sample)
{
    uint64_t id, value;
    for (flame_str counts = sample->counts; flm_next_count(leader, &counts, &id, &value);) {
        uint64_t *counter;
        uint64_t key = leader->attr.inherit ? id ^ (uint64_t)sample->tid << 32 : id;
        TRY(find_counter(self, key, &counter));
        uint64_t before = *counter;
        *counter = value;
        uint32_t event = flm_map_get(&self->events.by_id, id);
        if (event != FLAME_NONE && value > before)
            TRY(add_value(self, &self->events.events.items[event], value - before));
    }
    return FLAME_OK;
}

static flame_status add_period_before(perf_translator *self, perf_event *event,
                                      const perf_sample *sample)
{
    uint64_t *announced;
    TRY(find_counter(self, (uint64_t)sample->tid << 32 | sample->cpu, &announced));
    uint64_t period = *announced ? *announced : 1;
    *announced = sample->period;
    return add_value(self, event, period);
}

flame_status flm_values_of(perf_translator *self, perf_event *event, const perf_sample *sample)
{
    self->values.count = 0;
    if (sample->counts.len)
        return add_group(self, event, sample);
    if (UNLIKELY(self->has_leading_periods))
        return add_period_before(self, event, sample);
    return add_value(self, event, sample->period);
}
