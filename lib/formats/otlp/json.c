/* OTLP's JSON, turned into the bytes of protobuf by a table of the fields that are read. */
#include "formats/otlp/message.h"
#include "primitives/words.h"

typedef enum {
    AS_DATA,
    AS_RESOURCES,
    AS_RESOURCE,
    AS_SCOPES,
    AS_SCOPE,
    AS_PROFILE,
    AS_TYPE,
    AS_SAMPLE,
    AS_DICTIONARY,
    AS_MAPPING,
    AS_LOCATION,
    AS_LINE,
    AS_FUNCTION,
    AS_LINK,
    AS_STACK,
    AS_ATTRIBUTE,
    AS_PAIR,
    AS_VALUE,
    AS_ARRAY,
    AS_INTEGER,
    AS_FIXED,
    AS_REAL,
    AS_TEXT,
    AS_HEX,
    AS_TOO_OLD,
} encoding;

typedef struct json_field {
    encoding in;
    const char *key;
    uint32_t number;
    encoding as;
} json_field;

static const json_field fields[] = {
    {AS_SAMPLE, "stackIndex", SAMPLE_STACK, AS_INTEGER},
    {AS_SAMPLE, "attributeIndices", SAMPLE_ATTRIBUTES, AS_INTEGER},
    {AS_SAMPLE, "linkIndex", SAMPLE_LINK, AS_INTEGER},
    {AS_SAMPLE, "values", SAMPLE_VALUES, AS_INTEGER},
    {AS_SAMPLE, "timestampsUnixNano", SAMPLE_TIMES, AS_FIXED},
    {AS_SAMPLE, "locationsLength", 0, AS_TOO_OLD},
    {AS_STACK, "locationIndices", STACK_LOCATIONS, AS_INTEGER},
    {AS_LOCATION, "mappingIndex", LOCATION_MAPPING, AS_INTEGER},
    {AS_LOCATION, "address", LOCATION_ADDRESS, AS_INTEGER},
    {AS_LOCATION, "lines", LOCATION_LINES, AS_LINE},
    {AS_LOCATION, "line", LOCATION_LINES, AS_LINE},
    {AS_LOCATION, "attributeIndices", LOCATION_ATTRIBUTES, AS_INTEGER},
    {AS_LINE, "functionIndex", LINE_FUNCTION, AS_INTEGER},
    {AS_LINE, "line", LINE_NUMBER, AS_INTEGER},
    {AS_LINE, "column", LINE_COLUMN, AS_INTEGER},
    {AS_FUNCTION, "nameStrindex", FUNCTION_NAME, AS_INTEGER},
    {AS_FUNCTION, "systemNameStrindex", FUNCTION_SYSTEM_NAME, AS_INTEGER},
    {AS_FUNCTION, "filenameStrindex", FUNCTION_FILE, AS_INTEGER},
    {AS_FUNCTION, "startLine", FUNCTION_START_LINE, AS_INTEGER},
    {AS_MAPPING, "memoryStart", MAPPING_START, AS_INTEGER},
    {AS_MAPPING, "memoryLimit", MAPPING_LIMIT, AS_INTEGER},
    {AS_MAPPING, "fileOffset", MAPPING_OFFSET, AS_INTEGER},
    {AS_MAPPING, "filenameStrindex", MAPPING_FILE, AS_INTEGER},
    {AS_MAPPING, "attributeIndices", MAPPING_ATTRIBUTES, AS_INTEGER},
    {AS_LINK, "traceId", LINK_TRACE, AS_HEX},
    {AS_LINK, "spanId", LINK_SPAN, AS_HEX},
    {AS_ATTRIBUTE, "keyStrindex", ATTRIBUTE_KEY, AS_INTEGER},
    {AS_ATTRIBUTE, "value", ATTRIBUTE_VALUE, AS_VALUE},
    {AS_ATTRIBUTE, "unitStrindex", ATTRIBUTE_UNIT, AS_INTEGER},
    {AS_PAIR, "key", ATTRIBUTE_KEY, AS_TEXT},
    {AS_PAIR, "value", ATTRIBUTE_VALUE, AS_VALUE},
    {AS_PAIR, "keyStrindex", PAIR_KEY_INDEX, AS_INTEGER},
    {AS_VALUE, "stringValue", VALUE_TEXT, AS_TEXT},
    {AS_VALUE, "boolValue", VALUE_BOOL, AS_INTEGER},
    {AS_VALUE, "intValue", VALUE_INTEGER, AS_INTEGER},
    {AS_VALUE, "doubleValue", VALUE_TEXT, AS_REAL},
    {AS_VALUE, "arrayValue", VALUE_ARRAY, AS_ARRAY},
    {AS_VALUE, "stringValueStrindex", VALUE_STRING_INDEX, AS_INTEGER},
    {AS_ARRAY, "values", ARRAY_VALUES, AS_VALUE},
    {AS_TYPE, "typeStrindex", TYPE_NAME, AS_INTEGER},
    {AS_TYPE, "unitStrindex", TYPE_UNIT, AS_INTEGER},
    {AS_PROFILE, "sampleType", PROFILE_TYPE, AS_TYPE},
    {AS_PROFILE, "samples", PROFILE_SAMPLES, AS_SAMPLE},
    {AS_PROFILE, "sample", PROFILE_SAMPLES, AS_SAMPLE},
    {AS_PROFILE, "timeUnixNano", PROFILE_START, AS_FIXED},
    {AS_PROFILE, "durationNano", PROFILE_DURATION, AS_INTEGER},
    {AS_PROFILE, "attributeIndices", PROFILE_ATTRIBUTES, AS_INTEGER},
    {AS_PROFILE, "locationIndices", 0, AS_TOO_OLD},
    {AS_PROFILE, "stringTable", 0, AS_TOO_OLD},
    {AS_PROFILE, "profile", 0, AS_TOO_OLD},
    {AS_PROFILE, "periodType", PROFILE_PERIOD_TYPE, AS_TYPE},
    {AS_PROFILE, "period", PROFILE_PERIOD, AS_INTEGER},
    {AS_SCOPE, "name", SCOPE_NAME, AS_TEXT},
    {AS_SCOPE, "attributes", SCOPE_ATTRIBUTES, AS_PAIR},
    {AS_SCOPES, "scope", SCOPES_SCOPE, AS_SCOPE},
    {AS_SCOPES, "profiles", SCOPES_PROFILES, AS_PROFILE},
    {AS_RESOURCE, "attributes", RESOURCE_ATTRIBUTES, AS_PAIR},
    {AS_RESOURCES, "resource", RESOURCES_RESOURCE, AS_RESOURCE},
    {AS_RESOURCES, "scopeProfiles", RESOURCES_SCOPES, AS_SCOPES},
    {AS_DICTIONARY, "mappingTable", MAPPINGS, AS_MAPPING},
    {AS_DICTIONARY, "locationTable", LOCATIONS, AS_LOCATION},
    {AS_DICTIONARY, "functionTable", FUNCTIONS, AS_FUNCTION},
    {AS_DICTIONARY, "linkTable", LINKS, AS_LINK},
    {AS_DICTIONARY, "stringTable", STRINGS, AS_TEXT},
    {AS_DICTIONARY, "attributeTable", ATTRIBUTES, AS_ATTRIBUTE},
    {AS_DICTIONARY, "stackTable", STACKS, AS_STACK},
    {AS_DATA, "resourceProfiles", DATA_RESOURCES, AS_RESOURCES},
    {AS_DATA, "dictionary", DATA_DICTIONARY, AS_DICTIONARY},
};

/* An address may need all 64 bits. */
static flame_status read_integer(const json_parser *json, uint64_t *out)
{
    *out = json->type == JSON_BOOL && flm_str_is(json->text, "true");
    if (json->type == JSON_BOOL)
        return FLAME_OK;
    bool fits = json->type >= JSON_STRING && flm_all_digits(json->text);
    for (size_t i = 0; fits && i < json->text.len; i++)
        fits = !__builtin_mul_overflow(*out, 10, out) &&
               !__builtin_add_overflow(*out, json->text.data[i] - '0', out);
    return fits ? FLAME_OK : flm_json_scaled(json, 0, (int64_t *)out);
}

static flame_status put_scalar(const json_parser *json, const json_field *field, wire_writer *to)
{
    char bytes[16];
    uint64_t number;
    flame_str text = json->text;
    if (field->as == AS_TOO_OLD)
        return JSON_FAIL(json,
                         "this is OTLP in the layout of release 1.7 or before; only profiles in "
                         "those since 1.8 can be read, so update its producer");
    if (field->as <= AS_FIXED) {
        TRY(read_integer(json, &number));
        (field->as == AS_FIXED ? flm_wire_put_fixed64 : flm_wire_put_present)(to, field->number,
                                                                              number);
        return to->status;
    }
    if (field->as != AS_REAL || json->type != JSON_NUMBER)
        TRY(flm_json_string(json, &text));
    if (field->as == AS_HEX) {
        size_t len = flm_all_hex(text) && text.len <= 2 * sizeof bytes ? text.len / 2 : 0;
        for (size_t i = 0; i < len; i++)
            bytes[i] = (char)flm_hex_value((flame_str){text.data + 2 * i, 2});
        text = (flame_str){bytes, len};
    }
    flm_wire_put_bytes(to, field->number, text);
    return to->status;
}

static const json_field *find_field(const json_parser *json, encoding in)
{
    for (const json_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->in == in && flm_json_key_is(json, field->key))
            return field;
    }
    return NULL;
}

/* An object that is being encoded, or an array whose items are all of one field. */
typedef struct open_container {
    const json_field *field;
    bool is_array;
    size_t start;
} open_container;

flame_status flm_otlp_encode_json(json_parser *json, wire_writer *to)
{
    static const json_field whole = {.as = AS_DATA};
    open_container open[16] = {{.field = &whole}}, *top = open;
    TRY(flm_json_enter(json, JSON_OBJECT));
    for (;;) {
        if (!flm_json_member(json)) {
            if (top == open || flm_json_status(json) != FLAME_OK)
                return flm_json_status(json) == FLAME_OK ? to->status : flm_json_status(json);
            if (!top->is_array)
                flm_wire_close(to, top->start);
            top--;
            continue;
        }
        const json_field *field = top->is_array ? top->field : find_field(json, top->field->as);
        if (!field || top == &open[COUNT_OF(open) - 1])
            continue;
        if (json->type == JSON_ARRAY && !top->is_array && field->as != AS_TOO_OLD) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            *++top = (open_container){field, true, 0};
        } else if (field->as < AS_INTEGER) {
            TRY(flm_json_enter(json, JSON_OBJECT));
            *++top = (open_container){field, false, flm_wire_open(to, field->number)};
        } else {
            TRY(put_scalar(json, field, to));
        }
    }
}
