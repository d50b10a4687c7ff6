/* speedscope's sampled and evented profiles. They are gathered first, as frames may come last. */
#include "base/decimal.h"
#include "base/units.h"
#include "reading/json_document.h"
#include "reading/weights.h"

/* How a sample or event changes the stack. The frames that it pushes follow on in `pushed`. */
typedef struct stack_step {
    uint32_t kept, depth;
} stack_step;

typedef struct profile {
    string_id name;
    unit_info unit;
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
    decimal time; /* of the last event */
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
    return VECTOR_PUSH(file->ctx, &file->weights, weight);
}

/* Gives the time since the last event to the stack that was open, if any was. */
static flame_status pass_time(speedscope *file, decimal time, input_place place)
{
    decimal passed;
    if (file->stack.count) {
        if (!flm_decimal_subtract(time, file->time, &passed) || passed.value < 0)
            return flm_json_fail_at(file->json, place, FLAME_ERR_FORMAT,
                                    "an event is out of order: \"at\" must not decrease");
        file->weights.items[file->weights.count - 1] = passed;
    }
    file->time = time;
    return VECTOR_PUSH(file->ctx, &file->weights, (decimal){0});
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
    size_t depth = file->stack.count;
    if (opens)
        TRY(push_frame(file, index, place));
    else if (depth && file->stack.items[depth - 1] == index)
        file->stack.count = --depth;
    else
        return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                "an event closes frame %u, which is not the last one opened",
                                index);
    return end_step(file, depth);
}

static flame_status read_events(speedscope *file)
{
    file->stack.count = 0;
    TRY(read_each(file, read_event));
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
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "name"))
            TRY(flm_json_intern(json, file->tree, &found.name));
        else if (flm_json_key_is(json, "unit"))
            TRY(read_unit(json, &found.unit));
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
} cursor;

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
    for (; weight.decimals && factor % 10 == 0; factor /= 10)
        weight.decimals--;
    if (__builtin_mul_overflow(weight.value, factor, &weight.value))
        return flm_input_fail(file->json->in, FLAME_ERR_OVERFLOW,
                              "a weight does not fit in 64 bits in the finest unit of the file");
    return flm_add_weight(file->json->in, file->tree, nodes[step.depth], metric, weight);
}

static flame_status add_profile(speedscope *file, const profile *source, unit_info unit, cursor *at)
{
    static const char *const names[] = {
        [DIMENSION_OTHER] = "samples", [DIMENSION_TIME] = "time", [DIMENSION_BYTES] = "memory"};
    uint32_t metric;
    TRY(flm_tree_add_metric(
        file->tree, (flame_metric){.name = names[unit.dimension], .unit = unit.name}, &metric));

    flame_node_id base = FLAME_ROOT;
    if (file->profiles.count > 1) {
        tree_frame thread = {.name = source->name, .kind = FLAME_KIND_THREAD};
        flame_frame_id frame;
        TRY(flm_tree_intern_parts(file->tree, &thread, &frame));
        TRY(flm_tree_start_call(file->tree, FLAME_ROOT, frame, &base));
    }
    file->stack.count = 0;
    TRY(VECTOR_PUSH(file->ctx, &file->stack, base));
    for (; at->step < source->step_end; at->step++)
        TRY(add_step(file, at, metric, source->unit.factor / unit.factor));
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
    return status;
}

static const json_sign signs[] = {
    {"shared", "frames"}, {"profiles", "startValue"}, {"profiles", "unit"}, {0}};
static const json_format format = {.read_document = read_speedscope, .signs = signs};

const flame_plugin flm_read_speedscope = {
    PLUGIN(FLAME_READER, "speedscope", "speedscope's JSON, as py-spy and rbspy write it"),
    JSON_HOOKS(&format),
};
