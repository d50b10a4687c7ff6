/* The kinds of event, and the metrics that they become. */
#include "formats/jfr/reader.h"

#include <stdio.h>

/* Each costs a column or two in every node. The JDK has about 50. */
enum { MOST_OTHER_KINDS = 256, LONGEST_NAME = 160 };

static const flame_metric metrics[METRICS] = {
    [SAMPLES] = {.name = "samples"},
    [CPU] = {.name = "cpu", .unit = "nanoseconds"},
    [WALL] = {.name = "wall"},
    [ALLOC] = {.name = "alloc", .unit = "bytes"},
    [ALLOC_TLAB] = {.name = "alloc-tlab", .unit = "bytes"},
    [LIVE] = {.name = "live", .unit = "bytes"},
    [LOCK] = {.name = "lock", .unit = "nanoseconds"},
    [PARK] = {.name = "park", .unit = "nanoseconds"},
    [NATIVE_ALLOC] = {.name = "native-alloc", .unit = "bytes"},
    [NATIVE] = {.name = "native-samples"},
    [FREES] = {.name = "native-frees"},
    [LOST] = {.name = "lost-samples"},
};

/* JDK 9 has "com.oracle." ahead of these names. */
static const struct {
    const char *name;
    uint8_t metric, weight;
} events[] = {
    {"jdk.ExecutionSample", SAMPLES, ROLE_NONE},
    {"jdk.CPUTimeSample", CPU, ROLE_PERIOD},
    {"profiler.WallClockSample", WALL, ROLE_SAMPLES},
    {"jdk.ObjectAllocationSample", ALLOC, ROLE_WEIGHT},
    {"jdk.ObjectAllocationInNewTLAB", ALLOC_TLAB, ROLE_TLAB_SIZE},
    {"jdk.ObjectAllocationOutsideTLAB", ALLOC_TLAB, ROLE_ALLOCATION_SIZE},
    {"profiler.LiveObject", LIVE, ROLE_ALLOCATION_SIZE},
    {"jdk.JavaMonitorEnter", LOCK, ROLE_DURATION},
    {"profiler.NativeLock", LOCK, ROLE_DURATION},
    {"jdk.ThreadPark", PARK, ROLE_DURATION},
    {"profiler.Malloc", NATIVE_ALLOC, ROLE_SIZE},
    {"jdk.NativeMethodSample", NATIVE, ROLE_NONE},
    {"profiler.Free", FREES, ROLE_NONE},
    {"jdk.CPUTimeSamplesLost", LOST, ROLE_LOST},
};

static event_use use_of(const jfr_type *type)
{
    event_use use = {.name = type->name, .metric = METRICS, .kind = FLAME_NONE};
    flm_take_prefix(&use.name, "com.oracle.");
    use.is_setting = flm_str_is(use.name, "jdk.ActiveSetting");
    use.is_call = flm_str_is(use.name, "jdk.MethodTrace");
    use.is_wanted = type->by_role[ROLE_STACK] && !use.is_setting;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (flm_str_is(use.name, events[i].name)) {
            use.metric = events[i].metric;
            use.weight = events[i].weight;
            use.is_wanted = true;
        }
    }
    return use;
}

static bool starts_with_time(const jfr_chunk *chunk, const jfr_type *type)
{
    const jfr_field *time = flm_jfr_field(chunk, type, ROLE_START);
    return time && time == &chunk->fields.items[type->first_field] && time->kind == KIND_VARINT &&
           !time->is_array;
}

flame_status flm_jfr_choose_events(jfr_reader *self)
{
    const jfr_chunk *chunk = &self->chunk;
    bool needs_settings = false;
    self->uses.count = 0;
    for (size_t i = 0; i < chunk->types.count; i++) {
        const jfr_type *type = &chunk->types.items[i];
        event_use use = use_of(type);
        use.is_plain_sample = use.metric != METRICS && use.weight == ROLE_NONE &&
                              type->kind == KIND_STRUCT && starts_with_time(chunk, type);
        needs_settings |= use.metric == WALL && !type->by_role[ROLE_TIME_SPAN];
        TRY(VECTOR_PUSH(chunk->in->ctx, &self->uses, use));
    }
    for (size_t i = 0; needs_settings && i < self->uses.count; i++)
        self->uses.items[i].is_wanted |= self->uses.items[i].is_setting;
    return FLAME_OK;
}

/* ---- What a chunk has ---- */

/* Only async-profiler, from 3.0 on, has this state. It gives it to the samples of the CPU. */
static flame_status find_cpu_state(jfr_reader *self)
{
    const jfr_chunk *chunk = &self->chunk;
    byte_buffer *text = &self->stacks.text;
    uint64_t values[ROLES];
    self->marks_cpu_samples = false;
    for (size_t i = 0; self->stacks.has_native_frames && i < chunk->constants.count; i++) {
        const jfr_constant *state = &chunk->constants.items[i];
        if (!flm_str_is(chunk->types.items[state->type].name, "jdk.types.ThreadState"))
            continue;
        text->count = 0;
        TRY(flm_jfr_append_text(chunk, flm_jfr_open(chunk, state, values), values, ROLE_NAME,
                                text));
        if (flm_str_is(flm_buffer_str(text), "STATE_DEFAULT")) {
            self->marks_cpu_samples = true;
            self->cpu_state = state->offset;
        }
    }
    return FLAME_OK;
}

jfr_metric flm_jfr_metric_of(const jfr_reader *self, uint32_t type, const uint64_t *values)
{
    const jfr_chunk *chunk = &self->chunk;
    jfr_metric metric = self->uses.items[type].metric;
    if (metric != SAMPLES || !self->marks_cpu_samples)
        return metric;
    const jfr_constant *state =
        flm_jfr_constant(chunk, &chunk->types.items[type], values, ROLE_STATE);
    return state && state->offset != self->cpu_state ? WALL : SAMPLES;
}

/* "wall" follows "interval", which is the CPU's if both are there. */
static flame_status read_setting(jfr_reader *self, const jfr_type *type, const uint64_t *values)
{
    byte_buffer *text = &self->stacks.text;
    decimal interval;
    text->count = 0;
    TRY(flm_jfr_append_text(&self->chunk, type, values, ROLE_NAME, text));
    if (!flm_str_is(flm_buffer_str(text), "interval") && !flm_str_is(flm_buffer_str(text), "wall"))
        return FLAME_OK;
    text->count = 0;
    TRY(flm_jfr_append_text(&self->chunk, type, values, ROLE_VALUE, text));
    if (flm_decimal_parse(flm_buffer_str(text), &interval) == FLAME_OK && interval.value >= 0)
        self->wall_interval = interval.value;
    return FLAME_OK;
}

static flame_status survey_event(jfr_reader *self, found_event found, bool is_met[METRICS])
{
    const jfr_chunk *chunk = &self->chunk;
    const jfr_type *type = &chunk->types.items[found.type];
    event_use *use = &self->uses.items[found.type];
    if (use->metric != METRICS && !(use->metric == SAMPLES && self->marks_cpu_samples)) {
        is_met[use->metric] = true;
        return FLAME_OK;
    }
    if (use->has_stacks && use->has_durations)
        return FLAME_OK;
    TRY(flm_jfr_read_event(self, found));
    const uint64_t *values = use->values;
    if (use->is_setting)
        return read_setting(self, type, values);
    if (use->metric == SAMPLES) {
        is_met[flm_jfr_metric_of(self, found.type, values)] = true;
        return FLAME_OK;
    }
    use->has_stacks |= flm_jfr_constant(chunk, type, values, ROLE_STACK) != NULL;
    use->has_durations |= (int64_t)values[ROLE_DURATION] > 0;
    return FLAME_OK;
}

/* ---- Metrics ---- */

/* Whichever way of sampling allocations a recording has first is called "alloc". */
static flame_status add_known_metrics(jfr_reader *self, const bool is_met[METRICS])
{
    for (int i = 0; i < METRICS; i++) {
        flame_metric metric = metrics[i];
        if (!is_met[i] || self->columns[i] != FLAME_NONE)
            continue;
        if (i == ALLOC_TLAB && self->columns[ALLOC] == FLAME_NONE)
            metric.name = metrics[ALLOC].name;
        if (i == ALLOC && self->columns[ALLOC_TLAB] != FLAME_NONE)
            metric.name = "alloc-sampled";
        TRY(flm_use_metric(self->stacks.tree, metric, &self->columns[i]));
    }
    return FLAME_OK;
}

/* A program may call its event anything, and "lock" must not join our metric of that name. */
static bool is_name_taken(flame_str name)
{
    bool is_taken = !name.len || !name.data[0] || flm_str_is(name, "alloc-sampled") ||
                    flm_str_ends(name, "-time");
    for (int i = 0; i < METRICS; i++)
        is_taken |= flm_str_is(name, metrics[i].name);
    return is_taken;
}

static flame_status add_other_metrics(jfr_reader *self, event_use *use)
{
    flame_tree *tree = self->stacks.tree;
    char name[LONGEST_NAME + sizeof "[]-time"];
    int len = snprintf(name, sizeof name, is_name_taken(use->name) ? "[%.*s]" : "%.*s",
                       (int)flm_min_size(use->name.len, LONGEST_NAME), use->name.data);
    uint32_t index = 0;
    while (index < self->other_kinds.count &&
           strcmp(tree->metrics[self->other_kinds.items[index].count_column].name, name) != 0)
        index++;
    if (index == self->other_kinds.count) {
        other_kind kind = {.time_column = FLAME_NONE};
        if (!use->has_stacks)
            return FLAME_OK;
        if (index == MOST_OTHER_KINDS)
            return flm_input_warn(self->chunk.in,
                                  "%s is left out: there are over %d kinds of event", name,
                                  MOST_OTHER_KINDS);
        TRY(flm_use_metric(tree, (flame_metric){.name = name}, &kind.count_column));
        TRY(VECTOR_PUSH(self->chunk.in->ctx, &self->other_kinds, kind));
    }
    use->kind = index;
    if (!use->has_durations)
        return FLAME_OK;
    snprintf(name + len, sizeof name - (size_t)len, "-time");
    return flm_use_metric(tree, (flame_metric){.name = name, .unit = "nanoseconds"},
                          &self->other_kinds.items[index].time_column);
}

flame_status flm_jfr_add_metrics(jfr_reader *self)
{
    bool is_met[METRICS] = {false};
    TRY(find_cpu_state(self));
    for (size_t i = 0; i < self->found.count; i++)
        TRY(survey_event(self, self->found.items[i], is_met));
    TRY(add_known_metrics(self, is_met));
    for (size_t i = 0; i < self->uses.count; i++) {
        event_use *use = &self->uses.items[i];
        if (use->is_wanted && !use->is_setting && use->metric == METRICS)
            TRY(add_other_metrics(self, use));
    }
    return FLAME_OK;
}

uint32_t flm_jfr_default_column(const jfr_reader *self)
{
    for (int i = 0; i < METRICS; i++) {
        if (self->columns[i] != FLAME_NONE)
            return self->columns[i];
    }
    other_kind commonest = {FLAME_NONE, FLAME_NONE, 0};
    for (size_t i = 0; i < self->other_kinds.count; i++) {
        if (self->other_kinds.items[i].events > commonest.events)
            commonest = self->other_kinds.items[i];
    }
    return commonest.time_column != FLAME_NONE ? commonest.time_column : commonest.count_column;
}
