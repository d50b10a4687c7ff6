/* speedscope's sampled and evented profiles. They are gathered first, as frames may come last. */
#include "plugin/labels.h"
#include "primitives/words.h"
#include "quantities/decimal.h"
#include "reader_tools/json_document.h"
#include "reader_tools/weights.h"
#include "units/units.h"

#include <math.h>

/* How a sample or event changes the stack. The frames that it pushes follow on in `pushed`. */
typedef struct stack_step {
    uint32_t kept, depth;
} stack_step;

enum { MOST_CLOSING = 4096 };

typedef struct profile {
    string_id name;
    unit_info unit;
    decimal start;
    bool is_evented; /* then the weight of an empty stack is only a gap */
    size_t step_end; /* its steps and their weights end here */
} profile;

typedef struct speedscope {
    json_parser *json;
    flame_tree *tree;
    const flame_context *ctx;
    VECTOR(flame_frame_id) frames;
    VECTOR(profile) profiles;
    VECTOR(stack_step) steps;
    VECTOR(decimal) weights; /* of the stack after each step */
    VECTOR(uint32_t) pushed;
    VECTOR(uint32_t) stack; /* frame indexes while parsing, nodes while building */
    uint32_t highest_index;
    input_place highest_place;
    bool has_events, is_ours;
    decimal first_time, time; /* of the profile's first event, and of the last */
    VECTOR(uint32_t) closing; /* frames that were closed at this instant ahead of their callees */
} speedscope;

static flame_status read_each(speedscope *file, flame_status (*read_item)(speedscope *))
{
    TRY(flm_json_enter(file->json, JSON_ARRAY));
    while (flm_json_next(file->json))
        TRY(read_item(file));
    return flm_json_status(file->json);
}

static flame_status read_frame(speedscope *file)
{
    json_parser *json = file->json;
    tree_frame frame = {0};
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "name"))
            TRY(flm_json_intern(json, file->tree, &frame.name));
        else if (flm_json_key_is(json, "file"))
            TRY(flm_json_intern(json, file->tree, &frame.file));
        else if (flm_json_key_is(json, "line"))
            TRY(flm_json_position(json, 0, &frame.line));
        else if (flm_json_key_is(json, "col"))
            TRY(flm_json_position(json, 0, &frame.column));
    }
    TRY(flm_json_status(json));
    flame_frame_id id;
    TRY(flm_tree_intern_parts(file->tree, &frame, &id));
    return VECTOR_PUSH(file->ctx, &file->frames, id);
}

static flame_status read_shared(speedscope *file)
{
    TRY(flm_json_enter(file->json, JSON_OBJECT));
    while (flm_json_member(file->json)) {
        if (flm_json_key_is(file->json, "frames"))
            TRY(read_each(file, read_frame));
    }
    return flm_json_status(file->json);
}

static flame_status push_frame(speedscope *file, uint32_t index, input_place place)
{
    if (index > file->highest_index || file->pushed.count == 0) {
        file->highest_index = index;
        file->highest_place = place;
    }
    TRY(flm_input_check_depth(file->json->in, file->stack.count + 1));
    TRY(VECTOR_PUSH(file->ctx, &file->stack, index));
    return VECTOR_PUSH(file->ctx, &file->pushed, index);
}

static flame_status end_step(speedscope *file, size_t kept)
{
    return VECTOR_PUSH(file->ctx, &file->steps,
                       (stack_step){(uint32_t)kept, (uint32_t)file->stack.count});
}

static flame_status read_sample(speedscope *file)
{
    size_t kept = 0, depth = 0;
    TRY(flm_json_enter(file->json, JSON_ARRAY));
    for (; flm_json_next(file->json); depth++) {
        uint32_t index;
        TRY(flm_json_uint32(file->json, &index));
        if (depth < file->stack.count && file->stack.items[depth] == index) {
            kept++;
        } else {
            file->stack.count = depth;
            TRY(push_frame(file, index, file->json->place));
        }
    }
    file->stack.count = depth;
    TRY(flm_json_status(file->json));
    return end_step(file, kept);
}

static flame_status read_weight(speedscope *file)
{
    decimal weight;
    TRY(flm_json_decimal(file->json, &weight));
    weight.rounded &= weight.value == 0; /* the last digits of a float are noise */
    return VECTOR_PUSH(file->ctx, &file->weights, weight);
}

/* Gives the time since the last event to the stack that was open. */
static flame_status pass_time(speedscope *file, decimal time, input_place place)
{
    decimal passed = {0};
    time.rounded = false;
    bool fits = !file->has_events || flm_decimal_subtract(time, file->time, &passed);
    if (file->stack.count && (!fits || passed.value < 0))
        return flm_json_fail_at(file->json, place, FLAME_ERR_FORMAT,
                                "an event is out of order: \"at\" must not decrease");
    if (file->closing.count && passed.value)
        return flm_json_fail_at(
            file->json, place, FLAME_ERR_FORMAT,
            "an event ahead of this closes frame %u, which is not the last one opened",
            file->closing.items[0]);
    if (file->has_events)
        file->weights.items[file->weights.count - 1] = passed;
    else
        file->first_time = time;
    file->has_events = true;
    file->time = time;
    return VECTOR_PUSH(file->ctx, &file->weights, (decimal){0});
}

/* The order of events within one instant means nothing. */
static flame_status close_frame(speedscope *file, uint32_t index, input_place place)
{
    if (file->closing.count == flm_min_size(file->stack.count, MOST_CLOSING))
        return flm_json_fail_at(file->json, place, FLAME_ERR_FORMAT,
                                "an event closes frame %u, which is not the last one opened",
                                index);
    TRY(VECTOR_PUSH(file->ctx, &file->closing, index));
    uint32_t *closing = file->closing.items;
    for (size_t at = file->closing.count; at-- > 0;) {
        if (closing[at] == file->stack.items[file->stack.count - 1]) {
            closing[at] = closing[--file->closing.count];
            file->stack.count--;
            at = file->closing.count;
        }
    }
    return FLAME_OK;
}

static flame_status read_event(speedscope *file)
{
    json_parser *json = file->json;
    input_place place = json->place;
    bool opens = false, closes = false, has_time = false;
    uint32_t index = FLAME_NONE;
    decimal time = {0};
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "type") && json->type == JSON_STRING) {
            opens = flm_str_is(json->text, "O");
            closes = flm_str_is(json->text, "C");
        } else if (flm_json_key_is(json, "frame")) {
            TRY(flm_json_uint32(json, &index));
        } else if (flm_json_key_is(json, "at")) {
            TRY(flm_json_decimal(json, &time));
            has_time = true;
        }
    }
    if (opens == closes || !has_time || index == FLAME_NONE || flm_json_status(json) != FLAME_OK)
        return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                "an event needs \"at\", \"frame\" and a \"type\" of O or C");
    TRY(pass_time(file, time, place));
    TRY(opens ? push_frame(file, index, place) : close_frame(file, index, place));
    return end_step(file, file->stack.count - opens);
}

static flame_status read_events(speedscope *file)
{
    file->stack.count = 0;
    file->has_events = false;
    TRY(read_each(file, read_event));
    if (file->closing.count)
        return JSON_FAIL(file->json, "an event closes frame %u, which is not the last one opened",
                         file->closing.items[0]);
    if (file->stack.count == 0)
        return FLAME_OK;
    return flm_input_warn_at(file->json->in, file->json->place,
                             "%zu frames are never closed, and end at the last event",
                             file->stack.count);
}

static flame_status read_unit(const json_parser *json, unit_info *unit)
{
    char spelling[16] = "";
    if (json->type == JSON_STRING && json->text.len < sizeof spelling)
        memcpy(spelling, json->text.data, json->text.len);
    *unit = flm_unit(spelling);
    return unit->name != spelling ? FLAME_OK
                                  : flm_json_unexpected(json, "none, bytes or a unit of time");
}

static flame_status read_profile(speedscope *file)
{
    json_parser *json = file->json;
    input_place place = json->place;
    profile found = {.unit = flm_unit("count")};
    size_t first = file->steps.count;
    file->stack.count = 0;
    file->has_events = false;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "name"))
            TRY(flm_json_intern(json, file->tree, &found.name));
        else if (flm_json_key_is(json, "unit"))
            TRY(read_unit(json, &found.unit));
        else if (flm_json_key_is(json, "startValue") && json->type == JSON_NUMBER)
            flm_decimal_parse(json->text, &found.start);
        else if (flm_json_key_is(json, "samples"))
            TRY(read_each(file, read_sample));
        else if (flm_json_key_is(json, "weights"))
            TRY(read_each(file, read_weight));
        else if (flm_json_key_is(json, "events"))
            TRY(read_events(file));
    }
    TRY(flm_json_status(json));
    if (file->steps.count != file->weights.count)
        return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                "a profile has %zu samples but %zu weights",
                                file->steps.count - first, file->weights.count - first);
    found.step_end = file->steps.count;
    if ((found.is_evented = file->has_events))
        found.start = file->first_time;
    return VECTOR_PUSH(file->ctx, &file->profiles, found);
}

static flame_status read_title(speedscope *file)
{
    string_id title;
    TRY(flm_json_intern(file->json, file->tree, &title));
    if (title == EMPTY_STRING || title == FLAME_NONE)
        return FLAME_OK;
    return flame_tree_set_meta(file->tree, "title", flm_tree_string(file->tree, title).data);
}

static flame_status parse(speedscope *file)
{
    json_parser *json = file->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "shared"))
            TRY(read_shared(file));
        else if (flm_json_key_is(json, "profiles"))
            TRY(read_each(file, read_profile));
        else if (flm_json_key_is(json, "name"))
            TRY(read_title(file));
        else if (flm_json_key_is(json, "exporter"))
            file->is_ours = json->type == JSON_STRING && flm_str_is(json->text, "libflame");
    }
    if (file->profiles.count == 0)
        return JSON_FAIL(json, "expected speedscope's JSON, but there are no \"profiles\"");
    if (file->pushed.count && file->highest_index >= file->frames.count)
        return flm_json_fail_at(json, file->highest_place, FLAME_ERR_FORMAT,
                                "frame index %u is out of range: there are %zu frames",
                                file->highest_index, file->frames.count);
    return flm_json_status(json);
}

/* ---- Building ---- */

typedef struct cursor {
    size_t step, pushed;
    const profile *source;
    sample_context context; /* of the last step */
} cursor;

/* False if the unit is none of time, or the result does not fit. */
static bool in_nanoseconds(decimal amount, unit_info unit, int64_t *out)
{
    int64_t scale = flm_power_of_ten(amount.decimals);
    int64_t fraction =
        llround((double)(amount.value % scale) * (double)unit.factor / (double)scale);
    return unit.dimension == DIMENSION_TIME &&
           !__builtin_mul_overflow(amount.value / scale, unit.factor, out) &&
           !__builtin_add_overflow(*out, fraction, out);
}

/* Each step starts where the last one ends. */
static void advance(sample_context *context, decimal weight, unit_info unit)
{
    if (context->time == FLAME_NO_TIME ||
        __builtin_add_overflow(context->time, context->duration, &context->time) ||
        !in_nanoseconds(weight, unit, &context->duration) || context->duration < 0)
        *context = (sample_context){.time = FLAME_NO_TIME, .labels = context->labels};
}

/* py-spy names a profile 'Thread 4100 "MainThread"', and dotnet-trace "Thread (4100)". */
static flame_status label_profile(const speedscope *file, cursor *at)
{
    string_id id = at->source->name;
    if (id == FLAME_NONE || (file->is_ours && file->profiles.count == 1))
        return FLAME_OK;
    flame_str name = flm_tree_string(file->tree, id), tid = STR("");
    size_t word = flm_str_find(name, "Thread ");
    if (word != NOT_FOUND) {
        tid = flm_peek_first(flm_str_from(name, word + strlen("Thread ")));
        flm_take_group(&(flame_str){tid.data, tid.len}, "()", &tid);
    }
    return INTERN_LABELS(file->tree, &at->context.labels, {"thread", name},
                         {"tid", flm_all_digits(tid) ? tid : STR("")});
}

static flame_status add_step(speedscope *file, cursor *at, uint32_t metric, int64_t factor)
{
    stack_step step = file->steps.items[at->step];
    decimal weight = file->weights.items[at->step];
    TRY(VECTOR_RESERVE(file->ctx, &file->stack, (size_t)step.depth + 1));
    flame_node_id *nodes = file->stack.items;
    for (uint32_t i = step.kept; i < step.depth; i++) {
        flame_frame_id frame = file->frames.items[file->pushed.items[at->pushed++]];
        TRY(flm_tree_start_call(file->tree, nodes[i], frame, &nodes[i + 1]));
    }
    TRY(flm_input_work(file->json->in, 1 + step.depth - step.kept));
    if (flm_tree_wants(file->tree, FLAME_KEEP_TIME))
        advance(&at->context, weight, at->source->unit);
    if (at->source->is_evented && step.depth == 0)
        return FLAME_OK;
    for (; weight.decimals && factor % 10 == 0; factor /= 10)
        weight.decimals--;
    if (__builtin_mul_overflow(weight.value, factor, &weight.value))
        return flm_input_fail(file->json->in, FLAME_ERR_OVERFLOW,
                              "a weight does not fit in 64 bits in the finest unit of the file");
    if (weight.value == 0 && !weight.rounded)
        return FLAME_OK;
    return flm_add_sample(file->json->in, file->tree, nodes[step.depth], at->context, metric,
                          &weight, 1);
}

static flame_status add_profile(speedscope *file, const profile *source, unit_info unit, cursor *at)
{
    static const char *const names[] = {
        [DIMENSION_OTHER] = "samples", [DIMENSION_TIME] = "time", [DIMENSION_BYTES] = "memory"};
    uint32_t metric;
    TRY(flm_use_metric(file->tree, (flame_metric){.name = names[unit.dimension], .unit = unit.name},
                       &metric));

    at->source = source;
    at->context = NO_CONTEXT;
    TRY(label_profile(file, at));
    if (file->is_ours || !in_nanoseconds(source->start, source->unit, &at->context.time))
        at->context.time = FLAME_NO_TIME; /* ours are not laid out by the clock */

    flame_node_id base = FLAME_ROOT;
    if (file->profiles.count > 1) {
        tree_frame thread = {.name = source->name, .kind = FLAME_KIND_THREAD};
        flame_frame_id frame;
        TRY(flm_tree_intern_parts(file->tree, &thread, &frame));
        TRY(flm_tree_start_call(file->tree, FLAME_ROOT, frame, &base));
    }
    file->stack.count = 0;
    TRY(VECTOR_PUSH(file->ctx, &file->stack, base));
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the unit is this profile's, or a finer one */
    int64_t factor = source->unit.factor / unit.factor;
    for (; at->step < source->step_end; at->step++)
        TRY(add_step(file, at, metric, factor));
    return FLAME_OK;
}

static flame_status build(speedscope *file)
{
    const profile *profiles = file->profiles.items;
    unit_info finest[DIMENSION_BYTES + 1] = {0};
    for (size_t i = 0; i < file->profiles.count; i++) {
        unit_info *unit = &finest[profiles[i].unit.dimension];
        if (!unit->name || profiles[i].unit.factor < unit->factor)
            *unit = profiles[i].unit;
    }
    cursor at = {0};
    for (size_t i = 0; i < file->profiles.count; i++)
        TRY(add_profile(file, &profiles[i], finest[profiles[i].unit.dimension], &at));
    return FLAME_OK;
}

static flame_status read_speedscope(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    speedscope file = {.json = json, .tree = tree, .ctx = json->in->ctx};
    flame_status status = parse(&file);
    if (status == FLAME_OK)
        status = build(&file);
    VECTOR_FREE(file.ctx, &file.frames);
    VECTOR_FREE(file.ctx, &file.profiles);
    VECTOR_FREE(file.ctx, &file.steps);
    VECTOR_FREE(file.ctx, &file.weights);
    VECTOR_FREE(file.ctx, &file.pushed);
    VECTOR_FREE(file.ctx, &file.stack);
    VECTOR_FREE(file.ctx, &file.closing);
    return status;
}

static const json_sign signs[] = {
    {"shared", "frames"}, {"profiles", "startValue"}, {"profiles", "unit"}, {0}};
static const json_format format = {.read_document = read_speedscope, .signs = signs};

const flame_plugin flm_read_speedscope = {
    PLUGIN(FLAME_READER, "speedscope", "speedscope's JSON, as py-spy and rbspy write it"),
    JSON_HOOKS(&format),
};
