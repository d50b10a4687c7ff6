/* The JSON value at hand as a C value, and what is said when it will not do. */
#include "codec/json.h"

#include <inttypes.h>

flame_status flm_json_fail_at(const json_parser *json, input_place place, flame_status status,
                              const char *format, ...)
{
    TRY(flm_json_status(json));
    flame_error problem = {0};
    va_list values;
    va_start(values, format);
    flm_error_v(&problem, status, format, values);
    va_end(values);
    return flm_input_fail_at(json->in, place, status, "%s (byte %" PRIu64 ")", problem.message,
                             place.offset);
}

static flame_status refuse(const json_parser *json, flame_status status, const char *expected)
{
    TRY(flm_json_status(json));
    flame_str found = json->type == JSON_OBJECT  ? STR("an object")
                      : json->type == JSON_ARRAY ? STR("an array")
                                                 : json->text;
    const char *quote = json->type == JSON_STRING ? "\"" : "";
    flame_str key = flm_buffer_str(&json->key);
    return flm_json_fail_at(json, json->place, status, "expected %s%s%.*s%s%s, found %s%.*s%s%s",
                            expected, key.len ? " in \"" : "", EXCERPT(key), key.len ? "\"" : "",
                            quote, EXCERPT(found), quote);
}

static flame_status refuse_size(const json_parser *json)
{
    return refuse(json, FLAME_ERR_OVERFLOW, "a number that fits in 64 bits");
}

flame_status flm_json_unexpected(const json_parser *json, const char *expected)
{
    return refuse(json, FLAME_ERR_FORMAT, expected);
}

flame_status flm_json_string(const json_parser *json, flame_str *out)
{
    *out = json->text;
    return json->type == JSON_STRING ? FLAME_OK : flm_json_unexpected(json, "a string");
}

flame_status flm_json_bool(const json_parser *json, bool *out)
{
    *out = json->type == JSON_BOOL && flm_str_is(json->text, "true");
    return json->type == JSON_BOOL ? FLAME_OK : flm_json_unexpected(json, "true or false");
}

flame_status flm_json_decimal(const json_parser *json, decimal *out)
{
    *out = (decimal){.value = json->integer};
    if (LIKELY(json->is_integer))
        return FLAME_OK;
    bool is_text = json->type == JSON_NUMBER || json->type == JSON_STRING;
    flame_status status = is_text ? flm_decimal_parse(json->text, out) : FLAME_ERR_FORMAT;
    if (status == FLAME_OK)
        return FLAME_OK;
    return status == FLAME_ERR_OVERFLOW ? refuse_size(json) : flm_json_unexpected(json, "a number");
}

flame_status flm_json_uint32(const json_parser *json, uint32_t *out)
{
    decimal number;
    TRY(flm_json_decimal(json, &number));
    *out = (uint32_t)number.value;
    if (number.decimals || number.rounded || number.value != *out)
        return flm_json_unexpected(json, "a whole number from 0 to 4294967295");
    return FLAME_OK;
}

flame_status flm_json_scaled(const json_parser *json, uint32_t decimals, int64_t *out)
{
    decimal number;
    TRY(flm_json_decimal(json, &number));
    *out = number.value;
    if (number.decimals == decimals || flm_decimal_rescale(number, decimals, out))
        return FLAME_OK;
    return refuse_size(json);
}
