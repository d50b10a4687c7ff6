/* Reading tables, be they stored as columns or as rows. */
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
    [NATIVE_STACK] = {"nativeAllocations", "stack", 0},
    [NATIVE_TIME] = {"nativeAllocations", "time", TIME_DECIMALS},
    [NATIVE_SIZE] = {"nativeAllocations", "weight", 0},
    [NATIVE_ADDRESS] = {"nativeAllocations", "memoryAddress", 0},
    [SCRIPT_STACK] = {"jsAllocations", "stack", 0},
    [SCRIPT_TIME] = {"jsAllocations", "time", TIME_DECIMALS},
    [SCRIPT_SIZE] = {"jsAllocations", "weight", 0},
    [STACK_FRAME] = {"stackTable", "frame", 0},
    [STACK_PREFIX] = {"stackTable", "prefix", 0},
    [STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset", 0},
    [FRAME_FUNCTION] = {"frameTable", "func", 0},
    [FRAME_LOCATION] = {"frameTable", "location", 0},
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

flame_status flm_firefox_keep_text(firefox_profile *profile, flame_str *out)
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

int64_t flm_firefox_loose_cell(const json_parser *json, uint32_t decimals)
{
    decimal number;
    int64_t cell;
    bool fits = (json->type == JSON_NUMBER || json->type == JSON_STRING) &&
                flm_decimal_parse(json->text, &number) == FLAME_OK &&
                flm_decimal_rescale(number, decimals, &cell);
    return fits ? cell : NO_CELL;
}

/* ---- Rows ---- */

enum { MOST_FIELDS = 16, FIELD_DECIMALS = TIME_DECIMALS };

/* It is a fault only in a field that turns out to be of use. */
#define NO_NUMBER (NO_CELL + 1)

/* The schema may follow the rows, so their fields wait here, all with the same decimals. */
typedef struct raw_table {
    size_t rows;
    cell_list fields[MOST_FIELDS]; /* each ends with the last row that has it */
    uint32_t field_of[COLUMNS];    /* counted from 1; 0 for none */
} raw_table;

static flame_status pad(const flame_context *ctx, cell_list *cells, size_t count)
{
    while (cells->count < count)
        TRY(VECTOR_PUSH(ctx, cells, NO_CELL));
    return FLAME_OK;
}

static flame_status read_rows(json_parser *json, raw_table *raw)
{
    TRY(flm_json_enter(json, JSON_ARRAY));
    for (; flm_json_next(json); raw->rows++) {
        TRY(flm_json_enter(json, JSON_ARRAY));
        for (size_t field = 0; flm_json_next(json); field++) {
            int64_t cell = flm_firefox_loose_cell(json, FIELD_DECIMALS);
            if (field >= MOST_FIELDS || json->type == JSON_NULL)
                continue;
            TRY(pad(json->in->ctx, &raw->fields[field], raw->rows));
            TRY(VECTOR_PUSH(json->in->ctx, &raw->fields[field],
                            cell == NO_CELL ? NO_NUMBER : cell));
        }
    }
    return flm_json_status(json);
}

static bool is_column(const json_parser *json, const char *table, int column)
{
    return strcmp(columns[column].table, table) == 0 && flm_json_key_is(json, columns[column].key);
}

static flame_status read_schema(json_parser *json, const char *table, raw_table *raw)
{
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        for (int i = 0; i < COLUMNS; i++) {
            if (!is_column(json, table, i))
                continue;
            uint32_t field;
            TRY(flm_json_uint32(json, &field));
            if (field >= MOST_FIELDS)
                return JSON_FAIL(json, "expected one of the first %d fields", MOST_FIELDS);
            raw->field_of[i] = field + 1;
        }
    }
    return flm_json_status(json);
}

static flame_status make_columns(json_parser *json, input_place place, const raw_table *raw,
                                 table_owner *owner)
{
    bool has_schema = false;
    for (int i = 0; i < COLUMNS; i++) {
        if (!raw->field_of[i])
            continue;
        has_schema = true;
        const cell_list *field = &raw->fields[raw->field_of[i] - 1];
        int64_t divisor = flm_power_of_ten(FIELD_DECIMALS - columns[i].decimals);
        for (size_t row = 0; row < raw->rows; row++) {
            bool is_given = row < field->count && field->items[row] != NO_CELL;
            if (is_given && field->items[row] == NO_NUMBER)
                return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                        "expected a number as \"%s\" in row %zu of this table",
                                        columns[i].key, row);
            TRY(VECTOR_PUSH(json->in->ctx, &owner->columns[i],
                            is_given ? field->items[row] / divisor : NO_CELL));
        }
    }
    if (raw->rows > 0 && !has_schema)
        return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                "this table of a raw profile has no schema for its rows");
    return FLAME_OK;
}

/* ---- Either kind ---- */

static flame_status read_members(firefox_profile *profile, table_owner *owner, const char *table,
                                 raw_table *raw)
{
    json_parser *json = profile->json;
    input_place place = json->place;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "schema")) {
            TRY(read_schema(json, table, raw));
        } else if (flm_json_key_is(json, "data")) {
            TRY(read_rows(json, raw));
        } else if (flm_json_key_is(json, "weightType") && strcmp(table, "samples") == 0) {
            TRY(flm_firefox_keep_text(profile, &owner->weight_type));
        }
        for (int i = 0; i < COLUMNS && json->type == JSON_ARRAY; i++) {
            if (is_column(json, table, i))
                TRY(read_column(json, columns[i].decimals, &owner->columns[i]));
        }
    }
    TRY(flm_json_status(json));
    return make_columns(json, place, raw, owner);
}

flame_status flm_firefox_read_table(firefox_profile *profile, table_owner *owner)
{
    int column = 0;
    while (column < COLUMNS && !flm_json_key_is(profile->json, columns[column].table))
        column++;
    if (column == COLUMNS)
        return FLAME_OK;
    raw_table raw = {0};
    flame_status status = read_members(profile, owner, columns[column].table, &raw);
    for (size_t field = 0; field < MOST_FIELDS; field++)
        VECTOR_FREE(profile->json->in->ctx, &raw.fields[field]);
    return status;
}
