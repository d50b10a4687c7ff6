/* The document around the tables: processes, their libraries and their threads. */
#include "formats/firefox/profile.h"

static flame_status read_strings(firefox_profile *profile, table_owner *owner)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        flame_str text;
        TRY(flm_firefox_keep_text(profile, &text));
        TRY(VECTOR_PUSH(json->in->ctx, &owner->strings, text));
    }
    return flm_json_status(json);
}

static flame_status read_libraries(firefox_profile *profile, library_list *out)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        library next = {.path = STR(""), .build_id = STR("")};
        TRY(flm_json_enter(json, JSON_OBJECT));
        while (flm_json_member(json)) {
            if ((flm_json_key_is(json, "path") && json->text.len) ||
                (flm_json_key_is(json, "name") && !next.path.len))
                TRY(flm_firefox_keep_text(profile, &next.path));
            else if (flm_json_key_is(json, "codeId"))
                TRY(flm_firefox_keep_text(profile, &next.build_id));
            else if (flm_json_key_is(json, "start"))
                next.start = flm_firefox_loose_cell(json, 0);
            else if (flm_json_key_is(json, "end"))
                next.end = flm_firefox_loose_cell(json, 0);
            else if (flm_json_key_is(json, "offset"))
                next.offset = flm_firefox_loose_cell(json, 0);
        }
        TRY(VECTOR_PUSH(json->in->ctx, out, next));
    }
    return flm_json_status(json);
}

static flame_status read_member(firefox_profile *profile, table_owner *owner)
{
    const json_parser *json = profile->json;
    flame_str *text = flm_json_key_is(json, "name")          ? &owner->name
                      : flm_json_key_is(json, "processName") ? &owner->process
                      : flm_json_key_is(json, "pid")         ? &owner->pid
                      : flm_json_key_is(json, "tid")         ? &owner->tid
                                                             : NULL;
    if (text)
        return flm_firefox_keep_text(profile, text);
    if (flm_json_key_is(json, "stringArray") || flm_json_key_is(json, "stringTable"))
        return read_strings(profile, owner);
    if (flm_json_key_is(json, "libs"))
        return read_libraries(profile, &owner->libraries);
    if (flm_json_key_is(json, "markers") && json->type == JSON_OBJECT)
        return flm_firefox_read_markers(profile->json, owner);
    return flm_firefox_read_table(profile, owner);
}

static flame_status read_owner(firefox_profile *profile, table_owner *owner)
{
    owner->place = profile->json->place;
    TRY(flm_json_enter(profile->json, JSON_OBJECT));
    while (flm_json_member(profile->json))
        TRY(read_member(profile, owner));
    return flm_json_status(profile->json);
}

static flame_status read_meta(firefox_profile *profile, process_entry *process)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "startTime")) {
            TRY(flm_json_scaled(json, TIME_DECIMALS, &process->start));
        } else if (flm_json_key_is(json, "sampleUnits")) {
            TRY(flm_json_enter(json, JSON_OBJECT));
            while (flm_json_member(json))
                TRY(flm_json_key_is(json, "threadCPUDelta")
                        ? flm_firefox_keep_text(profile, &process->cpu_unit)
                        : FLAME_OK);
        }
    }
    return flm_json_status(json);
}

static flame_status read_threads(firefox_profile *profile, uint32_t process)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        TRY(VECTOR_PUSH(json->in->ctx, &profile->threads, (table_owner){.home = process}));
        TRY(read_owner(profile, &profile->threads.items[profile->threads.count - 1]));
    }
    return flm_json_status(json);
}

static flame_status read_process_member(firefox_profile *profile, uint32_t process)
{
    const json_parser *json = profile->json;
    if (flm_json_key_is(json, "meta"))
        return read_meta(profile, &profile->processes.items[process]);
    if (flm_json_key_is(json, "shared"))
        return read_owner(profile, &profile->shared);
    if (flm_json_key_is(json, "libs"))
        return read_libraries(profile, &profile->processes.items[process].libraries);
    return flm_json_key_is(json, "threads") ? read_threads(profile, process) : FLAME_OK;
}

static flame_status enter_process(firefox_profile *profile, uint32_t *process)
{
    TRY(flm_json_enter(profile->json, JSON_OBJECT));
    process_entry entry = {.parent = *process};
    *process = (uint32_t)profile->processes.count;
    return VECTOR_PUSH(profile->json->in->ctx, &profile->processes, entry);
}

flame_status flm_firefox_parse(firefox_profile *profile)
{
    json_parser *json = profile->json;
    uint32_t process = FLAME_NONE;
    bool is_among_children = false;
    TRY(enter_process(profile, &process));
    while (process != FLAME_NONE && flm_json_status(json) == FLAME_OK) {
        if (is_among_children) {
            is_among_children = false;
            if (flm_json_next(json))
                TRY(enter_process(profile, &process));
        } else if (!flm_json_member(json)) {
            process = profile->processes.items[process].parent;
            is_among_children = true;
        } else if (flm_json_key_is(json, "processes")) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            is_among_children = true;
        } else {
            TRY(read_process_member(profile, process));
        }
    }
    return flm_json_status(json);
}

static void free_owner(const flame_context *ctx, table_owner *owner)
{
    for (int i = 0; i < COLUMNS; i++)
        VECTOR_FREE(ctx, &owner->columns[i]);
    VECTOR_FREE(ctx, &owner->strings);
    VECTOR_FREE(ctx, &owner->libraries);
}

void flm_firefox_free(firefox_profile *profile)
{
    const flame_context *ctx = profile->json->in->ctx;
    for (size_t i = 0; i < profile->threads.count; i++)
        free_owner(ctx, &profile->threads.items[i]);
    free_owner(ctx, &profile->shared);
    for (size_t i = 0; i < profile->processes.count; i++)
        VECTOR_FREE(ctx, &profile->processes.items[i].libraries);
    VECTOR_FREE(ctx, &profile->processes);
    VECTOR_FREE(ctx, &profile->threads);
    flm_arena_free(ctx, &profile->texts);
}
