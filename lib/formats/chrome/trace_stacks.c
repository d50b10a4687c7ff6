/* A trace's "stackFrames", to which its "samples" refer. Hermes writes its profiles so. */
#include "formats/chrome/trace.h"

/* In `depth`, until the entry is defined. */
enum { UNDEFINED = 1 };

flame_status flm_trace_find_stack(trace *events, flame_str id, uint32_t *index)
{
    *index = FLAME_NONE;
    if (!id.len)
        return FLAME_OK;
    TRY(flm_strings_intern(&events->stack_ids, &events->key_heap, id, index));
    if (--*index < events->stacks.entries.count)
        return FLAME_OK;
    return VECTOR_PUSH(events->ctx, &events->stacks.entries, (stack_entry){.depth = UNDEFINED});
}

static flame_status read_stack(trace *events)
{
    json_parser *json = events->json;
    stack_entry entry = {.parent = FLAME_NONE, .frame = FLAME_NONE};
    tree_frame frame = {0};
    uint32_t index;
    TRY(flm_trace_find_stack(events, flm_buffer_str(&json->key), &index));
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "name"))
            TRY(flm_json_intern(json, events->tree, &frame.name));
        else if (flm_json_key_is(json, "parent") && json->type != JSON_OBJECT &&
                 json->type != JSON_ARRAY)
            TRY(flm_trace_find_stack(events, json->text, &entry.parent));
    }
    TRY(flm_json_status(json));
    if (entry.parent != FLAME_NONE || frame.name == FLAME_NONE ||
        !flm_str_is(flm_tree_string(events->tree, frame.name), "[root]"))
        TRY(flm_tree_intern_parts(events->tree, &frame, &entry.frame));
    if (index != FLAME_NONE)
        events->stacks.entries.items[index] = entry;
    return FLAME_OK;
}

flame_status flm_trace_read_stacks(trace *events)
{
    TRY(flm_json_enter(events->json, JSON_OBJECT));
    while (flm_json_member(events->json))
        TRY(read_stack(events));
    return flm_json_status(events->json);
}

static flame_status fail_stack(const trace *events, uint32_t index, const char *problem)
{
    const string_entry *id = &events->stack_ids.entries[index + 1];
    return JSON_FAIL(events->json, "\"%.*s%s\" in \"stackFrames\" %s",
                     EXCERPT(((flame_str){id->data, id->len})), problem);
}

flame_status flm_trace_check_stacks(trace *events)
{
    uint32_t index;
    for (index = 0; index < events->stacks.entries.count; index++) {
        if (events->stacks.entries.items[index].depth == UNDEFINED)
            return fail_stack(events, index, "is referred to, but not defined");
    }
    TRY(flm_stack_table_check(&events->stacks, &index));
    return index == FLAME_NONE ? FLAME_OK : fail_stack(events, index, "is part of a cycle");
}
