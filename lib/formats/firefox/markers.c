/* A raw profile keeps each allocation as a marker, whose payload has a size and a stack. */
#include "formats/firefox/profile.h"

/* Gecko has always put these first: in a marker after its name, and in a sample. */
enum { START_TIME_FIELD = 1, STACK_FIELD = 0 };

typedef enum { NO_ALLOCATION, NATIVE_ALLOCATION, SCRIPT_ALLOCATION } allocation_kind;

typedef struct allocation {
    allocation_kind kind;
    int64_t time, size, address, stack;
} allocation;

/* The stack is a thread of one sample: {"samples": {"data": [[stack, time]]}}. */
static flame_status read_samples(json_parser *json, int64_t *stack)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (!flm_json_key_is(json, "data"))
            continue;
        TRY(flm_json_enter(json, JSON_ARRAY));
        while (flm_json_next(json)) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            for (size_t field = 0; flm_json_next(json); field++)
                *stack = field == STACK_FIELD ? flm_firefox_loose_cell(json, 0) : *stack;
        }
    }
    return flm_json_status(json);
}

static flame_status read_stack(json_parser *json, int64_t *stack)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "samples"))
            TRY(read_samples(json, stack));
    }
    return flm_json_status(json);
}

static allocation_kind kind_named(flame_str type)
{
    if (flm_str_is(type, "Native allocation"))
        return NATIVE_ALLOCATION;
    return flm_str_is(type, "JS allocation") ? SCRIPT_ALLOCATION : NO_ALLOCATION;
}

static flame_status read_payload(json_parser *json, allocation *out)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "type") && json->type == JSON_STRING)
            out->kind = kind_named(json->text);
        else if (flm_json_key_is(json, "size"))
            out->size = flm_firefox_loose_cell(json, 0);
        else if (flm_json_key_is(json, "memoryAddress"))
            out->address = flm_firefox_loose_cell(json, 0);
        else if (flm_json_key_is(json, "stack") && json->type == JSON_OBJECT)
            TRY(read_stack(json, &out->stack));
    }
    return flm_json_status(json);
}

static flame_status read_marker(json_parser *json, table_owner *owner)
{
    const flame_context *ctx = json->in->ctx;
    allocation found = {NO_ALLOCATION, NO_CELL, NO_CELL, NO_CELL, NO_CELL};
    TRY(flm_json_enter(json, JSON_ARRAY));
    for (size_t field = 0; flm_json_next(json); field++) {
        if (field == START_TIME_FIELD)
            found.time = flm_firefox_loose_cell(json, TIME_DECIMALS);
        else if (json->type == JSON_OBJECT)
            TRY(read_payload(json, &found));
    }
    TRY(flm_json_status(json));
    if (found.kind == NO_ALLOCATION)
        return FLAME_OK;
    bool is_native = found.kind == NATIVE_ALLOCATION;
    TRY(VECTOR_PUSH(ctx, &owner->columns[is_native ? NATIVE_STACK : SCRIPT_STACK], found.stack));
    TRY(VECTOR_PUSH(ctx, &owner->columns[is_native ? NATIVE_TIME : SCRIPT_TIME], found.time));
    TRY(VECTOR_PUSH(ctx, &owner->columns[is_native ? NATIVE_SIZE : SCRIPT_SIZE], found.size));
    return is_native ? VECTOR_PUSH(ctx, &owner->columns[NATIVE_ADDRESS], found.address) : FLAME_OK;
}

flame_status flm_firefox_read_markers(json_parser *json, table_owner *owner)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (!flm_json_key_is(json, "data") || json->type != JSON_ARRAY)
            continue;
        TRY(flm_json_enter(json, JSON_ARRAY));
        while (flm_json_next(json)) {
            if (json->type == JSON_ARRAY) /* a processed profile has payloads here, not rows */
                TRY(read_marker(json, owner));
        }
    }
    return flm_json_status(json);
}
