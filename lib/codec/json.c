/* The grammar of JSON, over a window on the input. */
#include "codec/json.h"

enum {
    END_OF_INPUT = -1,
    SHORT_INTEGER_DIGITS = 18, /* always fit in 64 bits */
    /* A frame of a nested format is an object in an array, and a few levels lie around them. */
    LEVELS_PER_FRAME = 2,
    SPARE_LEVELS = 16,
};

static input_place place_of(const json_parser *json, const char *byte)
{
    return (input_place){json->line, json->start_offset + (uint64_t)(byte - json->start) + 1};
}

static size_t bytes_at_hand(const json_parser *json)
{
    return (size_t)(json->end - json->at);
}

/* The helpers below return false after a failure, as these four do. */

static bool fail_at(json_parser *json, const char *byte, const char *problem)
{
    flm_json_fail_at(json, place_of(json, byte), FLAME_ERR_FORMAT, "%s", problem);
    return false;
}

static bool fail_syntax(json_parser *json, const char *expected)
{
    input_place place = place_of(json, json->at);
    if (json->at == json->end)
        flm_json_fail_at(json, place, FLAME_ERR_FORMAT, "the JSON is cut short: expected %s",
                         expected);
    else
        flm_json_fail_at(json, place, FLAME_ERR_FORMAT, "invalid JSON: expected %s, found '%c'",
                         expected, *json->at ? *json->at : '?');
    return false;
}

static bool fail_memory(json_parser *json)
{
    flm_input_fail(json->in, FLAME_ERR_MEMORY, "%s", flame_status_text(FLAME_ERR_MEMORY));
    return false;
}

static bool fail_length(json_parser *json)
{
    flm_json_fail_at(json, place_of(json, json->at), FLAME_ERR_LIMIT,
                     "a JSON value is longer than %zu bytes; raise `max-line` to read it",
                     json->in->settings.max_line);
    return false;
}

/* Brings more bytes to hand, keeping those from `at` on. False if there are none. */
static bool refill(json_parser *json)
{
    size_t kept = bytes_at_hand(json);
    if (kept > json->in->settings.max_line)
        return fail_length(json);

    flame_str bytes;
    flame_input_skip(json->in, (size_t)(json->at - json->start));
    /* Doubling keeps the rescans of a long token linear. */
    if (flame_input_peek(json->in, 2 * kept + 1, &bytes) != FLAME_OK || !bytes.len)
        bytes = STR("");
    json->start_offset = flm_input_offset(json->in);
    json->start = json->at = bytes.data;
    json->end = bytes.data + bytes.len;
    return bytes.len > kept;
}

static int skip_space(json_parser *json)
{
    do {
        for (const char *at = json->at; at < json->end; at++) {
            if (*at == '\n') {
                json->line++;
            } else if (!flm_is_blank(*at) && *at != '\r') {
                json->at = at;
                return (unsigned char)*at;
            }
        }
        json->at = json->end;
    } while (refill(json));
    return END_OF_INPUT;
}

/* The first byte of the next token, which is then at `at`. */
static inline int coming(json_parser *json)
{
    if (LIKELY(json->at < json->end && (unsigned char)*json->at > ' '))
        return (unsigned char)*json->at;
    return skip_space(json);
}

/* ---- Scalars ---- */

static bool unescape(json_parser *json)
{
    byte_buffer *out = &json->unescaped;
    if (VECTOR_RESERVE(json->in->ctx, out, json->text.len) != FLAME_OK)
        return fail_memory(json);
    const char *wrong = flm_json_unescape(json->text, out->items, &out->count);
    if (wrong)
        return fail_at(json, wrong, "invalid JSON: a wrong escape in a string");
    json->text = flm_buffer_str(out);
    return true;
}

/* Takes a string that has escapes, is not all at hand, or is at fault. */
static bool take_hard_string(json_parser *json)
{
    bool has_escapes = false;
    size_t len = 1;
    for (;;) {
        if (len >= bytes_at_hand(json)) {
            if (refill(json))
                continue;
            return fail_at(json, json->end, "the JSON is cut short inside a string");
        }
        const char *stop = flm_json_string_stop(json->at + len, json->end);
        len = (size_t)(stop - json->at);
        if (stop == json->end)
            continue;
        if (*stop == '"')
            break;
        if (*stop != '\\')
            return fail_at(json, stop, "invalid JSON: a line end or control byte in a string");
        has_escapes = true;
        len += 2;
    }
    if (len > json->in->settings.max_line)
        return fail_length(json);
    json->text = (flame_str){json->at + 1, len - 1};
    json->at += len + 1;
    return !has_escapes || unescape(json);
}

static inline bool take_string(json_parser *json)
{
    const char *stop = flm_json_string_stop(json->at + 1, json->end);
    size_t len = (size_t)(stop - json->at);
    if (UNLIKELY(stop == json->end || *stop != '"' || len > json->in->settings.max_line))
        return take_hard_string(json);
    json->text = (flame_str){json->at + 1, len - 1};
    json->at = stop + 1;
    return true;
}

static bool is_word_byte(char c)
{
    return flm_is_digit(c) || flm_is_letter(c) || c == '.' || c == '-' || c == '+';
}

static bool take_one_of(flame_str *rest, const char *bytes)
{
    if (!rest->len || !strchr(bytes, rest->data[0]))
        return false;
    *rest = flm_str_from(*rest, 1);
    return true;
}

static bool take_digits(flame_str *rest)
{
    size_t count = 0;
    while (count < rest->len && flm_is_digit(rest->data[count]))
        count++;
    *rest = flm_str_from(*rest, count);
    return count > 0;
}

static bool is_number(flame_str word)
{
    take_one_of(&word, "-");
    if (!take_one_of(&word, "0") && !take_digits(&word))
        return false;
    if (take_one_of(&word, ".") && !take_digits(&word))
        return false;
    if (take_one_of(&word, "eE")) {
        take_one_of(&word, "+-");
        return take_digits(&word) && word.len == 0;
    }
    return word.len == 0;
}

/* Takes a number, true, false or null. */
static bool take_word(json_parser *json)
{
    size_t len = 0;
    do {
        while (len < bytes_at_hand(json) && is_word_byte(json->at[len]))
            len++;
    } while (len == bytes_at_hand(json) && refill(json));
    if (flm_json_status(json) != FLAME_OK || len == 0)
        return fail_syntax(json, "a value");

    json->text = (flame_str){json->at, len};
    json->at += len;
    if (is_number(json->text))
        json->type = JSON_NUMBER;
    else if (flm_str_is(json->text, "null"))
        json->type = JSON_NULL;
    else if (flm_str_is(json->text, "true") || flm_str_is(json->text, "false"))
        json->type = JSON_BOOL;
    else if (json->at == json->end)
        return fail_syntax(json, "the rest of a value");
    else
        JSON_FAIL(json, "invalid JSON: expected a value, found '%.*s%s'", EXCERPT(json->text));
    return flm_json_status(json) == FLAME_OK;
}

/* Most numbers of a profile are short, whole and not negative. False for anything else. */
static inline bool take_short_integer(json_parser *json)
{
    const char *first = json->at;
    const char *at = first;
    if (bytes_at_hand(json) <= SHORT_INTEGER_DIGITS)
        return false;
    int64_t value = 0;
    for (; at < first + SHORT_INTEGER_DIGITS && flm_is_digit(*at); at++)
        value = value * 10 + (*at - '0');
    if (at == first || is_word_byte(*at) || (*first == '0' && at - first > 1))
        return false;

    json->type = JSON_NUMBER;
    json->text = (flame_str){first, (size_t)(at - first)};
    json->is_integer = true;
    json->integer = value;
    json->at = at;
    return true;
}

/* ---- Structure ---- */

/* Takes a scalar, or the bracket that opens a container. */
static inline bool take_value(json_parser *json)
{
    int first = coming(json);
    json->place = place_of(json, json->at);
    json->is_integer = false;
    if (first == '"') {
        json->type = JSON_STRING;
        return take_string(json);
    }
    if (first == '{' || first == '[') {
        json->type = first == '{' ? JSON_OBJECT : JSON_ARRAY;
        json->at++;
        return true;
    }
    return take_short_integer(json) || take_word(json);
}

/* The key is copied, since the window may move on before the value is at hand. */
static inline bool take_key(json_parser *json)
{
    if (coming(json) != '"')
        return fail_syntax(json, "a key in double quotes");
    if (!take_string(json))
        return false;
    if (VECTOR_RESERVE(json->in->ctx, &json->key, json->text.len + 1) != FLAME_OK)
        return fail_memory(json);
    memcpy(json->key.items, json->text.data, json->text.len);
    json->key.count = json->text.len;
    if (coming(json) != ':')
        return fail_syntax(json, "':' after a key");
    json->at++;
    return true;
}

static bool at_container(const json_parser *json)
{
    return json->type == JSON_OBJECT || json->type == JSON_ARRAY;
}

static void enter(json_parser *json)
{
    size_t max_depth = json->in->settings.max_depth;
    size_t levels = json->closers.count;
    if (levels >= SPARE_LEVELS && (levels - SPARE_LEVELS) / LEVELS_PER_FRAME >= max_depth)
        flm_json_fail_at(json, json->place, FLAME_ERR_LIMIT,
                         "the JSON nests deeper than a stack of %zu frames; raise `max-depth` to "
                         "read it",
                         max_depth);
    else if (VECTOR_PUSH(json->in->ctx, &json->closers, json->type == JSON_OBJECT ? '}' : ']'))
        fail_memory(json);
    json->type = JSON_NOTHING;
    json->is_first = true;
}

static bool leave(json_parser *json)
{
    if (json->at < json->end)
        json->at++;
    if (json->closers.items[--json->closers.count] == '}')
        json->key.count = 0;
    json->type = JSON_NOTHING;
    json->is_first = false;
    return false;
}

static bool at_open_end(json_parser *json)
{
    return json->closers.count == 1 && (coming(json) == END_OF_INPUT || coming(json) == ']');
}

/* Moves on by one value, or out of the innermost container. */
static bool step(json_parser *json)
{
    if (UNLIKELY(flm_json_status(json) != FLAME_OK))
        return false;
    char closer = json->closers.items[json->closers.count - 1];
    int first = coming(json);
    if (first == ',' && !json->is_first)
        json->at++;
    else if (first == closer || (json->open_ended && at_open_end(json)))
        return leave(json);
    else if (!json->is_first)
        return fail_syntax(json, closer == '}' ? "',' or '}'" : "',' or ']'");

    if (json->open_ended && at_open_end(json))
        return leave(json);
    json->is_first = false;
    return (closer == ']' || take_key(json)) && take_value(json);
}

/* Passes over the value at hand, and on until only `levels` containers are open. */
static void pass_over(json_parser *json, size_t levels)
{
    for (;;) {
        if (at_container(json))
            enter(json);
        if (json->closers.count == levels || flm_json_status(json) != FLAME_OK)
            return;
        step(json);
    }
}

bool flm_json_next(json_parser *json)
{
    if (at_container(json))
        pass_over(json, json->closers.count);
    return step(json);
}

flame_status flm_json_enter(json_parser *json, json_type type)
{
    if (json->type != type)
        return flm_json_unexpected(json, type == JSON_OBJECT ? "an object" : "an array");
    enter(json);
    return flm_json_status(json);
}

flame_status flm_json_open(json_parser *json, flame_input *in)
{
    *json = (json_parser){.in = in, .line = in->line + 1};
    json->start = json->at = json->end = "";
    take_value(json);
    return flm_json_status(json);
}

bool flm_json_next_document(json_parser *json)
{
    pass_over(json, 0);
    if (flm_json_status(json) != FLAME_OK || coming(json) == END_OF_INPUT)
        return false;
    take_value(json);
    return flm_json_status(json) == FLAME_OK;
}

flame_status flm_json_finish(json_parser *json)
{
    pass_over(json, 0);
    if (flm_json_status(json) == FLAME_OK && coming(json) != END_OF_INPUT)
        fail_at(json, json->at,
                "more follows the JSON document; keep each profile in its own file");
    return flm_json_status(json);
}

void flm_json_close(json_parser *json)
{
    VECTOR_FREE(json->in->ctx, &json->key);
    VECTOR_FREE(json->in->ctx, &json->unescaped);
    VECTOR_FREE(json->in->ctx, &json->closers);
}
