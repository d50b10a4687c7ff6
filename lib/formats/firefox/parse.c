#include "formats/firefox/profile.h"

static const struct {
    const char *table, *key;
    uint32_t decimals;
} columns[COLUMNS] = {
    [SAMPLE_STACK] = {"samples", "stack", 0},
    [SAMPLE_TIME] = {"samples", "time", TIME_DECIMALS},
    [SAMPLE_TIME_DELTA] = {"samples", "timeDeltas", TIME_DECIMALS},
    [SAMPLE_WEIGHT] = {"samples", "weight", WEIGHT_DECIMALS},
    [SAMPLE_CPU] = {"samples", "threadCPUDelta", 0},
    [STACK_FRAME] = {"stackTable", "frame", 0},
    [STACK_PREFIX] = {"stackTable", "prefix", 0},
    [STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset", 0},
    [FRAME_FUNCTION] = {"frameTable", "func", 0},
    [FRAME_ADDRESS] = {"frameTable", "address", 0},
    [FRAME_LINE] = {"frameTable", "line", 0},
    [FRAME_COLUMN] = {"frameTable", "column", 0},
    [FRAME_INLINE_DEPTH] = {"frameTable", "inlineDepth", 0},
    [FRAME_LIBRARY] = {"frameTable", "lib", 0},
    [FUNCTION_NAME] = {"funcTable", "name", 0},
    [FUNCTION_RESOURCE] = {"funcTable", "resource", 0},
    [FUNCTION_FILE] = {"funcTable", "fileName", 0},
    [FUNCTION_SOURCE] = {"funcTable", "source", 0},
    [FUNCTION_LINE] = {"funcTable", "lineNumber", 0},
    [FUNCTION_IS_JS] = {"funcTable", "isJS", 0},
    [RESOURCE_LIBRARY] = {"resourceTable", "lib", 0},
    [SOURCE_FILE] = {"sources", "filename", 0},
};

/* Ids may be strings or numbers. */
static flame_status keep_text(firefox_profile *profile, flame_str *out)
{
    const json_parser *json = profile->json;
    if (json->type < JSON_STRING)
        return flm_json_unexpected(json, "a string");
    flame_str text = json->type == JSON_NULL ? STR("") : json->text;
    *out = (flame_str){flm_arena_keep(json->in->ctx, &profile->texts, text), text.len};
    return out->data ? FLAME_OK : FLAME_ERR_MEMORY;
}

static flame_status read_column(json_parser *json, uint32_t decimals, cell_list *out)
{
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        int64_t cell = json->type == JSON_BOOL ? flm_str_is(json->text, "true") : NO_CELL;
        /* An address in the kernel may be too large for a number of ours, and is of no use. */
        if (json->type != JSON_NULL && json->type != JSON_BOOL &&
            (decimals || json->type != JSON_NUMBER || json->text.len < 19))
            TRY(flm_json_scaled(json, decimals, &cell));
        TRY(VECTOR_PUSH(json->in->ctx, out, cell));
    }
    return flm_json_status(json);
}

static flame_status read_table(firefox_profile *profile, table_owner *owner, const char *table)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "schema"))
            return JSON_FAIL(json,
                             "this is Firefox's raw profile; open it in the Firefox Profiler, and "
                             "give the file that that saves");
        if (flm_json_key_is(json, "weightType"))
            TRY(keep_text(profile, &owner->weight_type));
        for (int i = 0; i < COLUMNS && json->type == JSON_ARRAY; i++) {
            if (strcmp(columns[i].table, table) == 0 && flm_json_key_is(json, columns[i].key))
                TRY(read_column(json, columns[i].decimals, &owner->columns[i]));
        }
    }
    return flm_json_status(json);
}

static flame_status read_strings(firefox_profile *profile, table_owner *owner)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        flame_str text;
        TRY(keep_text(profile, &text));
        TRY(VECTOR_PUSH(json->in->ctx, &owner->strings, text));
    }
    return flm_json_status(json);
}

static flame_status read_libraries(firefox_profile *profile, table_owner *owner)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        library next = {STR(""), STR("")};
        TRY(flm_json_enter(json, JSON_OBJECT));
        while (flm_json_member(json)) {
            if ((flm_json_key_is(json, "path") && json->text.len) ||
                (flm_json_key_is(json, "name") && !next.path.len))
                TRY(keep_text(profile, &next.path));
            else if (flm_json_key_is(json, "codeId"))
                TRY(keep_text(profile, &next.build_id));
        }
        TRY(VECTOR_PUSH(json->in->ctx, &owner->libraries, next));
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
        return keep_text(profile, text);
    if (flm_json_key_is(json, "stringArray") || flm_json_key_is(json, "stringTable"))
        return read_strings(profile, owner);
    if (flm_json_key_is(json, "libs"))
        return read_libraries(profile, owner);
    for (int i = 0; i < COLUMNS; i++) {
        if (flm_json_key_is(json, columns[i].table))
            return read_table(profile, owner, columns[i].table);
    }
    return FLAME_OK;
}

static flame_status read_owner(firefox_profile *profile, table_owner *owner)
{
    owner->place = profile->json->place;
    TRY(flm_json_enter(profile->json, JSON_OBJECT));
    while (flm_json_member(profile->json))
        TRY(read_member(profile, owner));
    return flm_json_status(profile->json);
}

static flame_status read_meta(firefox_profile *profile)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "startTime")) {
            TRY(flm_json_scaled(json, TIME_DECIMALS, &profile->start));
        } else if (flm_json_key_is(json, "sampleUnits")) {
            TRY(flm_json_enter(json, JSON_OBJECT));
            while (flm_json_member(json))
                TRY(flm_json_key_is(json, "threadCPUDelta") ? keep_text(profile, &profile->cpu_unit)
                                                            : FLAME_OK);
        }
    }
    return flm_json_status(json);
}

flame_status flm_firefox_parse(firefox_profile *profile)
{
    json_parser *json = profile->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "meta")) {
            TRY(read_meta(profile));
        } else if (flm_json_key_is(json, "shared")) {
            TRY(read_owner(profile, &profile->shared));
        } else if (flm_json_key_is(json, "libs")) {
            TRY(read_libraries(profile, &profile->shared));
        } else if (flm_json_key_is(json, "threads")) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            while (flm_json_next(json)) {
                TRY(VECTOR_PUSH(json->in->ctx, &profile->threads, (table_owner){0}));
                TRY(read_owner(profile, &profile->threads.items[profile->threads.count - 1]));
            }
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
    VECTOR_FREE(ctx, &profile->threads);
    flm_arena_free(ctx, &profile->texts);
}
