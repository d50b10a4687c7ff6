/*
 * A streaming JSON parser that its caller pulls values from. It never recurses, holds one token at
 * a time, and leaves numbers as they were written.
 *
 *     TRY(flm_json_enter(json, JSON_OBJECT));
 *     while (flm_json_member(json)) {
 *         if (flm_json_key_is(json, "id"))
 *             TRY(flm_json_uint32(json, &id));
 *     }
 *     return flm_json_status(json);
 *
 * An object or array that is not entered is checked and passed over. Failures stick to the input.
 */
#ifndef FLM_CODEC_JSON_H
#define FLM_CODEC_JSON_H

#include "io/input.h"
#include "primitives/str.h"
#include "quantities/decimal.h"

typedef enum {
    JSON_NOTHING, /* just inside a container, or just past its end */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_BOOL,
    JSON_NULL,
} json_type;

/* Callers use the first group of fields. */
typedef struct json_parser {
    flame_input *in;
    json_type type;    /* of the value at hand */
    flame_str text;    /* a string unescaped, or any other scalar as written; until the next move */
    input_place place; /* where the value starts */
    bool open_ended;   /* set it to let the outermost array end in a comma, or lack its bracket */

    bool is_integer; /* the value is a short whole number, held in `integer` */
    int64_t integer;
    byte_buffer key, unescaped;
    byte_buffer closers; /* the bracket that each entered container waits for */
    bool is_first;       /* nothing of the innermost container has been read */

    const char *start, *at, *end; /* the bytes last peeked at */
    uint64_t start_offset, line;
} json_parser;

/* Moves to the document's outermost value. Close the parser even if this fails. */
flame_status flm_json_open(json_parser *json, flame_input *in);
void flm_json_close(json_parser *json);

/* Passes over the rest of the document, and checks that nothing follows it. */
flame_status flm_json_finish(json_parser *json);

/* Passes over the rest of the document, and moves to that of another. False if none follows. */
bool flm_json_next_document(json_parser *json);

/* Goes into the value at hand, which must be of `type`: an object or an array. */
flame_status flm_json_enter(json_parser *json, json_type type);

/* Moves to the next value of the container last entered. False on leaving it, and on failure. */
bool flm_json_next(json_parser *json);

/* As flm_json_next() in an object, but takes a member that is null as absent. */
static inline bool flm_json_member(json_parser *json)
{
    while (flm_json_next(json)) {
        if (json->type != JSON_NULL)
            return true;
    }
    return false;
}

static inline bool flm_json_key_is(const json_parser *json, const char *key)
{
    return json->key.count == strlen(key) && memcmp(json->key.items, key, strlen(key)) == 0;
}

static inline flame_status flm_json_status(const json_parser *json)
{
    return json->in->status;
}

/* Fails the input at a place, which the message gives by byte too: JSON is often one long line. */
PRINTF_LIKE(4, 5)
flame_status flm_json_fail_at(const json_parser *json, input_place place, flame_status status,
                              const char *format, ...);
#define JSON_FAIL(json, ...) flm_json_fail_at((json), (json)->place, FLAME_ERR_FORMAT, __VA_ARGS__)

/* Fails the input because the value at hand is not `expected`, such as "a number". */
flame_status flm_json_unexpected(const json_parser *json, const char *expected);

/* The value at hand as one type, or a failure. A number may also stand in a string. */
flame_status flm_json_string(const json_parser *json, flame_str *out);
flame_status flm_json_bool(const json_parser *json, bool *out);
flame_status flm_json_decimal(const json_parser *json, decimal *out);
flame_status flm_json_uint32(const json_parser *json, uint32_t *out);

/* A number times 10^`decimals`, rounded to a whole one. */
flame_status flm_json_scaled(const json_parser *json, uint32_t decimals, int64_t *out);

/* ---- The insides of JSON's strings ---- */

/* The first quote, backslash or control character from `at` on, or `end`. */
static inline const char *flm_json_string_stop(const char *at, const char *end)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        /* A byte borrows if it is below 0x20, or is zero once the wanted one is taken out. */
        uint64_t borrows =
            (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        uint64_t stops = borrows & ~word & ones * 0x80;
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
#endif
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= 0x20)
        at++;
    return at;
}

/*
 * Undoes the escapes of `text` into `out`, which has room for as many bytes. Half of a surrogate
 * pair becomes U+FFFD. Returns NULL, or the first escape that is wrong.
 */
const char *flm_json_unescape(flame_str text, char *out, size_t *len);

#endif
