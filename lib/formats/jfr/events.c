/* The events of a chunk, as samples. */
#include "formats/jfr/reader.h"

#include <endian.h>
#include <limits.h>

enum { DEFAULT_WALL_INTERVAL_NS = 50000000 };

/* The sorter knows a stack by the indexes of two constants: a trace, and a method that it calls. */
static uint64_t stack_key(const jfr_chunk *chunk, const jfr_constant *trace,
                          const jfr_constant *callee)
{
    uint64_t low = trace ? (uint64_t)(trace - chunk->constants.items) : FLAME_NONE;
    uint64_t high = callee ? (uint64_t)(callee - chunk->constants.items) : FLAME_NONE;
    return high << 32 | low;
}

static inline flame_status place_event(jfr_reader *self, uint64_t stack, flame_node_id *out)
{
    jfr_constant *constants = self->chunk.constants.items;
    uint32_t trace = (uint32_t)stack, callee = (uint32_t)(stack >> 32);
    if (trace == FLAME_NONE) {
        TRY(flm_place_stackless(self->stacks.tree, out));
    } else {
        *out = constants[trace].memo[0];
        if (*out == FLAME_NONE)
            TRY(flm_jfr_place(&self->stacks, &constants[trace], out));
        self->placed++;
        self->truncated += flm_jfr_is_truncated(&constants[trace]);
    }
    return callee == FLAME_NONE ? FLAME_OK
                                : flm_jfr_descend(&self->stacks, &constants[callee], out);
}

flame_status flm_jfr_place_event(void *user, uint64_t stack, flame_node_id *out)
{
    return place_event(user, stack, out);
}

static bool wants_time(const flame_tree *tree)
{
    return tree->time_ordered || flm_tree_wants(tree, FLAME_KEEP_TIME);
}

/* Most trees keep only sums, for which a whole number needs no more than adding. */
static inline flame_status add_sample(jfr_reader *self, const stack_sample *sample)
{
    flame_tree *tree = self->stacks.tree;
    flame_node_id node;
    if (tree->keeps || tree->gate || tree->time_ordered ||
        !flm_tree_has_room(tree, sample->metric, sample->weight.value))
        return flm_sorter_add(&self->sorter, *sample);
    TRY(flm_input_work(self->chunk.in, 1));
    TRY(place_event(self, sample->stack, &node));
    return flm_tree_add(tree, node, sample->metric, sample->weight.value);
}

static int64_t start_of(const jfr_chunk *chunk, const jfr_type *type, uint64_t ticks)
{
    if (!type->by_role[ROLE_START])
        return FLAME_NO_TIME;
    int64_t since = flm_jfr_duration(chunk, type, ROLE_START, ticks - chunk->start_ticks);
    return (int64_t)((uint64_t)chunk->start_ns + (uint64_t)since);
}

/* Each of an idle thread's samples stands for one interval. "timeSpan" reaches from the first to
 * the last, and older writers leave that to be worked out from their settings. */
static int64_t span_of_batch(const jfr_reader *self, const jfr_type *type, const uint64_t *values)
{
    int64_t samples = (int64_t)values[ROLE_SAMPLES], span;
    if (samples < 2)
        return 0;
    int64_t interval = self->wall_interval ? self->wall_interval : DEFAULT_WALL_INTERVAL_NS;
    if (type->by_role[ROLE_TIME_SPAN])
        interval = flm_jfr_duration(&self->chunk, type, ROLE_TIME_SPAN, values[ROLE_TIME_SPAN]) /
                   (samples - 1);
    return __builtin_mul_overflow(samples, interval, &span) ? 0 : span;
}

static void set_duration(sample_context *context, int64_t duration)
{
    int64_t end;
    if (context->time != FLAME_NO_TIME && duration > 0 &&
        !__builtin_add_overflow(context->time, duration, &end))
        context->duration = duration;
}

static flame_status add_known(jfr_reader *self, uint32_t index, const uint64_t *values,
                              stack_sample *sample)
{
    const jfr_type *type = &self->chunk.types.items[index];
    field_role role = self->uses.items[index].weight;
    sample->metric = self->columns[flm_jfr_metric_of(self, index, values)];
    if (type->by_role[role] && (role == ROLE_DURATION || role == ROLE_PERIOD))
        sample->weight.value = flm_jfr_duration(&self->chunk, type, role, values[role]);
    else if (type->by_role[role])
        sample->weight.value = (int64_t)values[role];
    if (sample->weight.value < 0) /* Java's way to say "unknown" */
        return FLAME_OK;
    if (role == ROLE_DURATION)
        set_duration(&sample->context, sample->weight.value);
    else if (role == ROLE_SAMPLES)
        set_duration(&sample->context, span_of_batch(self, type, values));
    return add_sample(self, sample);
}

static flame_status add_other(jfr_reader *self, uint32_t index, const uint64_t *values,
                              stack_sample *sample)
{
    const jfr_chunk *chunk = &self->chunk;
    const jfr_type *type = &chunk->types.items[index];
    const event_use *use = &self->uses.items[index];
    other_kind *kind = &self->other_kinds.items[use->kind];
    kind->events++;
    sample->metric = kind->count_column;
    TRY(add_sample(self, sample));

    int64_t duration = flm_jfr_duration(chunk, type, ROLE_DURATION, values[ROLE_DURATION]);
    if (duration <= 0 || kind->time_column == FLAME_NONE)
        return FLAME_OK;
    sample->metric = kind->time_column;
    sample->weight.value = duration;
    if (use->is_call) {
        traced_call call = {.thread = values[flm_jfr_thread_role(type)], .sample = *sample};
        call.time.start = start_of(chunk, type, values[ROLE_START]);
        if (!__builtin_add_overflow(call.time.start, duration, &call.time.end))
            return VECTOR_PUSH(chunk->in->ctx, &self->calls, call);
    }
    set_duration(&sample->context, duration);
    return add_sample(self, sample);
}

/* Leaves the event's sample in `sample`. */
static flame_status add_event(jfr_reader *self, found_event found, stack_sample *sample)
{
    const jfr_chunk *chunk = &self->chunk;
    const jfr_type *type = &chunk->types.items[found.type];
    const event_use *use = &self->uses.items[found.type];
    const flame_tree *tree = self->stacks.tree;
    if (use->metric == METRICS && use->kind == FLAME_NONE)
        return FLAME_OK;
    TRY(flm_jfr_read_event(self, found));
    const uint64_t *values = use->values;

    /* The JDK's stack of a traced method ends in its caller. */
    const jfr_constant *callee =
        use->is_call ? flm_jfr_constant(chunk, type, values, ROLE_METHOD) : NULL;
    const jfr_constant *trace = flm_jfr_constant(chunk, type, values, ROLE_STACK);
    *sample = (stack_sample){NO_CONTEXT, stack_key(chunk, trace, callee), .weight.value = 1};
    if (wants_time(tree))
        sample->context.time = start_of(chunk, type, values[ROLE_START]);
    if (flm_tree_wants(tree, FLAME_KEEP_LABELS))
        TRY(flm_jfr_find_labels(self, found.type, values, &sample->context.labels));
    return use->metric == METRICS ? add_other(self, found.type, values, sample)
                                  : add_known(self, found.type, values, sample);
}

static flame_status add_plain_sample(jfr_reader *self, found_event found)
{
    const jfr_chunk *chunk = &self->chunk;
    jfr_cursor from = {chunk->start + found.start, chunk->start + found.end};
    uint64_t ticks = flm_jfr_number(&from);
    uint64_t rest;
    size_t len = from.at ? (size_t)(from.end - from.at) : 0;
    if (!len || len > sizeof rest || (size_t)(chunk->end - from.at) < sizeof rest)
        return add_event(self, found, &(stack_sample){0});
    memcpy(&rest, from.at, sizeof rest);
    rest = le64toh(rest) << (CHAR_BIT * (sizeof rest - len));
    uint64_t hash = (rest ^ rest >> 32 ^ found.type) * 0x9E3779B97F4A7C15U;
    known_event *known = &self->known[(hash >> 40) % KNOWN_EVENTS];
    if (known->rest != rest || known->type != found.type || known->len != len) {
        *known = (known_event){.rest = rest, .type = found.type, .len = (uint32_t)len};
        return add_event(self, found, &known->sample);
    }
    if (wants_time(self->stacks.tree))
        known->sample.context.time = start_of(chunk, &chunk->types.items[found.type], ticks);
    return add_sample(self, &known->sample);
}

flame_status flm_jfr_add_events(jfr_reader *self)
{
    stack_sample sample;
    memset(self->known, 0, sizeof self->known);
    for (size_t i = 0; i < self->found.count; i++) {
        found_event found = self->found.items[i];
        TRY(self->uses.items[found.type].is_plain_sample ? add_plain_sample(self, found)
                                                         : add_event(self, found, &sample));
    }
    TRY(flm_jfr_add_calls(self));
    return flm_sorter_flush(&self->sorter);
}
