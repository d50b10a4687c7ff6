/* Java Flight Recorder files, of the JDK and of async-profiler: their chunks and their events. */
#include "common/hash.h"
#include "common/labels.h"
#include "common/messages.h"
#include "formats/jfr/stacks.h"
#include "reading/sample_sorter.h"
#include "tree/metrics.h"

enum { HEADER_BYTES = 68, STATE_AT = 64, CHECKPOINT = 1, NANOSECONDS = 1000000000 };
#define MAGIC STR("FLR\0")

/* The first that a recording has is its default. Samplers that may run at once stay apart. */
enum {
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
};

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
    {"", 0, 0},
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

typedef struct found_event {
    uint32_t type, start, end; /* of its fields */
} found_event;

typedef struct jfr_reader {
    jfr_chunk chunk;
    jfr_stacks stacks;
    sample_sorter sorter;
    VECTOR(found_event) found;
    uint32_t columns[METRICS]; /* FLAME_NONE until met */
    id_map labels;
    uint64_t placed, truncated;
} jfr_reader;

static uint64_t big_endian(const uint8_t *bytes, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | bytes[i];
    return value;
}

static flame_status place_stack(void *user, uint64_t stack, flame_node_id *out)
{
    jfr_reader *self = user;
    if (stack == FLAME_NONE)
        return flm_place_stackless(self->stacks.tree, out);
    jfr_constant *trace = &self->chunk.constants.items[stack];
    TRY(flm_jfr_place(&self->stacks, trace, out));
    self->placed++;
    self->truncated += flm_jfr_is_truncated(trace);
    return FLAME_OK;
}

/* Rounded down. The product of ticks and a billion would overflow within seconds. */
static int64_t nanoseconds(const jfr_chunk *chunk, const jfr_field *field, uint64_t value)
{
    if (field->time_scale)
        return (int64_t)(value * field->time_scale);
    uint64_t ticks = flm_magnitude((int64_t)value), rate = chunk->ticks_per_second;
    uint64_t result = ticks / rate * NANOSECONDS + ticks % rate * NANOSECONDS / rate;
    return (int64_t)((int64_t)value < 0 ? 0 - result : result);
}

static flame_status intern_labels(jfr_reader *self, const jfr_type *type, const uint64_t *values,
                                  field_role thread_role, field_role class_role,
                                  flame_labels_id *out)
{
    enum { THREAD, STATE, CLASS, TEXTS };
    const jfr_chunk *chunk = &self->chunk;
    const jfr_constant *thread = flm_jfr_constant(chunk, type, values, thread_role);
    byte_buffer *text = &self->stacks.text;
    uint64_t its[ROLES] = {0};
    size_t ends[TEXTS];
    const jfr_type *thread_type = thread ? flm_jfr_open(chunk, thread, its) : NULL;
    text->count = 0;
    for (field_role role = ROLE_JAVA_NAME; thread && !text->count && role <= ROLE_OS_NAME; role++)
        TRY(flm_jfr_append_text(chunk, thread_type, its, role, text));
    ends[THREAD] = text->count;
    TRY(flm_jfr_append_text(chunk, type, values, ROLE_STATE, text));
    ends[STATE] = text->count;
    TRY(flm_jfr_append_text(chunk, type, values, class_role, text));
    flm_jfr_tidy_class(text, ends[STATE]);

    flame_str all = flm_buffer_str(text),
              state = flm_str_from(flm_str_prefix(all, ends[STATE]), ends[THREAD]);
    number_text tid = flm_format_decimal((int64_t)its[ROLE_OS_THREAD], 0);
    flm_take_prefix(&state, "STATE_");
    return INTERN_LABELS(self->stacks.tree, out, {"thread", flm_str_prefix(all, ends[THREAD])},
                         {"tid", {tid.text, its[ROLE_OS_THREAD] ? tid.len : 0}}, {"state", state},
                         {"class", flm_str_from(all, ends[STATE])},
                         {"event", flm_str(events[type->event].name)});
}

static flame_status find_labels(jfr_reader *self, const jfr_type *type, const uint64_t *values,
                                flame_labels_id *out)
{
    field_role thread = type->by_role[ROLE_SAMPLED_THREAD] ? ROLE_SAMPLED_THREAD : ROLE_THREAD;
    field_role class = ROLE_OBJECT_CLASS;
    while (class < ROLE_PARKED_CLASS && !type->by_role[class])
        class ++;
    const uint64_t parts[] = {type->event, values[thread], values[ROLE_STATE], values[class]};
    uint64_t key = flm_hash(parts, sizeof parts, 0);
    if ((*out = flm_map_get(&self->labels, key)) != FLAME_NONE)
        return FLAME_OK;
    TRY(intern_labels(self, type, values, thread, class, out));
    return flm_map_put(self->chunk.in->ctx, &self->labels, key, *out);
}

static flame_status add_event(jfr_reader *self, found_event found)
{
    const jfr_chunk *chunk = &self->chunk;
    const jfr_type *type = &chunk->types.items[found.type];
    const flame_tree *tree = self->stacks.tree;
    jfr_cursor from = {chunk->start + found.start, chunk->start + found.end};
    uint64_t values[ROLES] = {0};
    flm_jfr_read(chunk, type, &from, values);
    if (!from.at)
        return flm_jfr_fail(chunk, chunk->start + found.start, "an event runs past its record");

    const jfr_constant *trace = flm_jfr_constant(chunk, type, values, ROLE_STACK);
    field_role role = events[type->event].weight;
    const jfr_field *weight = flm_jfr_field(chunk, type, role),
                    *start = flm_jfr_field(chunk, type, ROLE_START);
    stack_sample sample = {NO_CONTEXT,
                           trace ? (uint64_t)(trace - chunk->constants.items) : FLAME_NONE,
                           self->columns[events[type->event].metric],
                           {.value = weight ? (int64_t)values[role] : 1}};
    if (weight && (role == ROLE_DURATION || role == ROLE_PERIOD))
        sample.weight.value = nanoseconds(chunk, weight, values[role]);
    if (sample.weight.value < 0) /* Java's way to say "unknown" */
        return FLAME_OK;
    if (start && (tree->time_ordered || flm_tree_wants(tree, FLAME_KEEP_TIME))) {
        sample.context.time =
            (int64_t)((uint64_t)chunk->start_ns +
                      (uint64_t)nanoseconds(chunk, start, values[ROLE_START] - chunk->start_ticks));
        sample.context.duration = role == ROLE_DURATION ? sample.weight.value : 0;
    }
    if (flm_tree_wants(tree, FLAME_KEEP_LABELS))
        TRY(find_labels(self, type, values, &sample.context.labels));
    return flm_sorter_add(&self->sorter, sample);
}

/* Events come before their constants, so they are only listed while the pools are indexed. */
static flame_status scan_records(jfr_reader *self, bool is_met[METRICS])
{
    jfr_chunk *chunk = &self->chunk;
    uint64_t last_id = UINT64_MAX;
    uint32_t type = FLAME_NONE;
    self->found.count = 0;
    for (const uint8_t *at = chunk->start + HEADER_BYTES; at < chunk->end;) {
        jfr_cursor from = {at, chunk->end};
        uint64_t size = flm_jfr_number(&from), id = flm_jfr_number(&from);
        if (!from.at || size < (uint64_t)(from.at - at) || size > (uint64_t)(chunk->end - at))
            return flm_jfr_fail(chunk, at, "a record's size cannot be right");
        from.end = at += size;
        if (id == CHECKPOINT)
            TRY(flm_jfr_index_pools(chunk, from));
        type = id == last_id ? type : flm_map_get(&chunk->type_index, last_id = id);
        if (id <= CHECKPOINT || type == FLAME_NONE || !chunk->types.items[type].event)
            continue;
        is_met[events[chunk->types.items[type].event].metric] = true;
        TRY(VECTOR_PUSH(chunk->in->ctx, &self->found,
                        (found_event){type, (uint32_t)(from.at - chunk->start),
                                      (uint32_t)(at - chunk->start)}));
    }
    return FLAME_OK;
}

/* Whichever way of sampling allocations a recording has first is called "alloc". */
static flame_status add_metrics(jfr_reader *self, const bool is_met[METRICS])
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

static flame_status read_chunk(jfr_reader *self, uint64_t metadata_at)
{
    jfr_chunk *chunk = &self->chunk;
    bool is_met[METRICS] = {false};
    flm_jfr_clear(chunk);
    flm_map_free(chunk->in->ctx, &self->labels);
    TRY(flm_jfr_read_metadata(chunk, flm_jfr_at(chunk, metadata_at)));
    for (size_t i = 0; i < chunk->types.count; i++) {
        flame_str name = chunk->types.items[i].name;
        flm_take_prefix(&name, "com.oracle.");
        for (size_t event = 1; event < COUNT_OF(events); event++) {
            if (flm_str_is(name, events[event].name))
                chunk->types.items[i].event = (uint8_t)event;
        }
    }
    TRY(scan_records(self, is_met));
    TRY(add_metrics(self, is_met));
    TRY(flm_jfr_stacks_begin(&self->stacks));
    for (size_t i = 0; i < self->found.count; i++)
        TRY(add_event(self, self->found.items[i]));
    return flm_sorter_flush(&self->sorter);
}

/* `*is_open` tells that the chunk was still being written, so that anything may follow it. */
static flame_status take_chunk(jfr_reader *self, flame_str bytes, bool *is_open)
{
    flame_input *in = self->chunk.in;
    if (bytes.len < HEADER_BYTES)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "the recording is cut short in a chunk's header");
    const uint8_t *header = (const uint8_t *)bytes.data;
    uint64_t major = big_endian(header + 4, 2), size = big_endian(header + 8, 8);
    uint64_t metadata_at = big_endian(header + 24, 8);
    if (major != 1 && major != 2)
        return flm_input_fail(in, FLAME_ERR_FORMAT, "this is JFR of format %u.%u; %s",
                              (unsigned)major, (unsigned)big_endian(header + 6, 2),
                              major
                                  ? "it is newer than this library"
                                  : "record with JDK 9 or later, OpenJDK 8u272, or async-profiler");
    jfr_chunk *chunk = &self->chunk;
    *is_open = !metadata_at || (header[STATE_AT] && header[7]);
    chunk->file_offset = flm_input_offset(in);
    chunk->start_ns = (int64_t)big_endian(header + 32, 8);
    chunk->start_ticks = big_endian(header + 48, 8);
    chunk->ticks_per_second = big_endian(header + 56, 8);
    if (!metadata_at)
        return flm_input_warn(
            in, "this chunk was never finished, and has no names yet; stop the profiler first");
    if (size < HEADER_BYTES || size > UINT32_MAX || metadata_at >= size || !chunk->ticks_per_second)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "the recording is damaged: a chunk's header cannot be right");
    TRY(flame_input_peek(in, (size_t)size, &bytes));
    if (bytes.len < size)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "the recording is cut short: this chunk has %zu of its %zu bytes",
                              bytes.len, (size_t)size);
    chunk->start = (const uint8_t *)bytes.data;
    chunk->end = chunk->start + size;
    TRY(read_chunk(self, metadata_at));
    flame_input_skip(in, (size_t)size);
    return FLAME_OK;
}

static bool starts_chunk(flame_str bytes)
{
    return flm_str_equal(flm_str_prefix(bytes, flm_min_size(bytes.len, MAGIC.len)), MAGIC);
}

static flame_status read_chunks(jfr_reader *self)
{
    flame_input *in = self->chunk.in;
    bool is_open = false;
    for (uint64_t last = UINT64_MAX; flm_input_offset(in) != last;) {
        flame_str bytes;
        last = flm_input_offset(in);
        TRY(flame_input_peek(in, HEADER_BYTES, &bytes));
        if (starts_chunk(bytes))
            TRY(take_chunk(self, bytes, &is_open));
        else if (bytes.len && !is_open)
            return flm_input_fail(in, FLAME_ERR_FORMAT,
                                  "expected a chunk of JFR, which starts with FLR");
    }
    int first = 0;
    while (first < METRICS && self->columns[first] == FLAME_NONE)
        first++;
    if (first == METRICS)
        return flm_warnings_first_fault(&in->warnings)
                   ? FLAME_OK
                   : flm_input_fail_at(
                         in, (input_place){0}, FLAME_ERR_FORMAT,
                         "it has no events with stacks to draw; record with settings=profile");
    flm_metric_make_default(self->stacks.tree, self->columns[first]);
    if (!self->truncated)
        return FLAME_OK;
    return flm_remarkf(in,
                       "the JVM cut %u%% of the stacks short, which are below [truncated]; give it "
                       "-XX:FlightRecorderOptions:stackdepth=2048",
                       (unsigned)((100 * self->truncated + self->placed - 1) / self->placed));
}

static flame_status read_jfr(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                             flame_error *err)
{
    (void)user, (void)args, (void)err;
    jfr_reader self = {.chunk.in = in,
                       .stacks = {.chunk = &self.chunk, .tree = into},
                       .sorter = {in, into, place_stack, .user = &self}};
    memset(self.columns, 0xFF, sizeof self.columns);
    flame_status status = read_chunks(&self);
    VECTOR_FREE(in->ctx, &self.found);
    VECTOR_FREE(in->ctx, &self.sorter.waiting);
    flm_map_free(in->ctx, &self.labels);
    flm_jfr_stacks_free(&self.stacks);
    flm_jfr_free(&self.chunk);
    return status;
}

static int32_t probe_jfr(void *user, const void *head, size_t len)
{
    (void)user;
    return starts_chunk((flame_str){head, len}) ? 100 : 0;
}

const flame_plugin flm_read_jfr = {
    PLUGIN(FLAME_READER, "jfr", "Java Flight Recorder, from the JDK or async-profiler"),
    .flags = FLAME_PLUGIN_BINARY | FLAME_PLUGIN_CHECKS_DEPTH,
    .probe = probe_jfr,
    .read = read_jfr,
};
