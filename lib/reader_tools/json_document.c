#include "reader_tools/json_document.h"

/* Even the lower bid must beat folded text, since a line of JSON may end in a number. */
enum { SURE_BID = 90, FALLBACK_BID = 60, MAX_TITLE_LINES = 10, MAX_UNTOLD_LEVELS = 100 };

/* A probe cannot allocate, so it skims keys and brackets and leaves the grammar to the parser. */
typedef struct skim {
    const json_format *format;
    flame_str rest;
    size_t level;
    flame_str string, outer_key;
    bool has_keys;
    bool has_name, has_value; /* which make a tree of one node */
} skim;

static json_verdict judge_key(skim *state, flame_str key)
{
    bool is_outer = state->level == 1;
    state->has_keys |= key.len > 0;
    if (is_outer) {
        state->outer_key = key;
        state->has_name |= flm_str_is(key, "name");
        state->has_value |= flm_str_is(key, "value");
    }
    for (const json_sign *sign = state->format->signs; sign->outer; sign++) {
        if (flm_str_is(state->outer_key, sign->outer) &&
            (!sign->inner || (!is_outer && flm_str_is(key, sign->inner))))
            return JSON_MATCHES;
    }
    return JSON_UNTOLD;
}

static void take_string(skim *state)
{
    size_t len = 0;
    while (len < state->rest.len && state->rest.data[len] != '"')
        len += state->rest.data[len] == '\\' ? 2 : 1;
    state->string = flm_str_prefix(state->rest, flm_min_size(len, state->rest.len));
    state->rest = flm_str_from(state->rest, flm_min_size(len + 1, state->rest.len));
}

/* Folded text and perf's may start with a name such as "[1]" or "{}", but go on in that line. */
static json_verdict judge_end(skim *state)
{
    flame_str line;
    if (flm_str_line(&state->rest, &line) && flm_str_trim(line).len)
        return JSON_NOT_JSON;
    bool is_one_node = state->format->takes_the_rest && state->has_name && state->has_value;
    return is_one_node ? JSON_MATCHES : JSON_FOREIGN;
}

static json_verdict skim_document(const json_format *format, flame_str text)
{
    static const char other_bytes[] = " \t\r\n,.+-Etruefalsn";
    skim state = {.format = format, .rest = text, .string = STR(""), .outer_key = STR("")};
    flame_str first_line = STR("");
    bool opens_alone = flm_str_line(&text, &first_line) && flm_str_trim(first_line).len == 1;
    json_verdict kind = JSON_UNTOLD;
    while (state.rest.len && kind == JSON_UNTOLD) {
        char c = state.rest.data[0];
        state.rest = flm_str_from(state.rest, 1);
        if (c == '"')
            take_string(&state);
        else if (c == ':')
            kind = judge_key(&state, state.string);
        else if (c == '{' || c == '[')
            kind = ++state.level > MAX_UNTOLD_LEVELS ? JSON_FOREIGN : kind;
        else if (c == '}' || c == ']')
            kind = --state.level == 0 ? judge_end(&state) : kind;
        else if (!flm_is_digit(c) && !memchr(other_bytes, c, sizeof other_bytes - 1))
            kind = state.has_keys || opens_alone ? JSON_FOREIGN : JSON_NOT_JSON;
    }
    return kind;
}

/* Also counts the lines above the document, up to the last that is not blank. */
static json_verdict find_document(const json_format *format, flame_str rest, size_t *title_lines)
{
    flame_str line;
    *title_lines = 0;
    for (size_t lines = 1; *title_lines <= MAX_TITLE_LINES && rest.len; lines++) {
        flame_str text = flm_str_trim_left(rest);
        if (flm_str_starts(text, "{") || flm_str_starts(text, "[")) {
            json_verdict kind = skim_document(format, text);
            if (*title_lines ? kind == JSON_MATCHES : kind != JSON_NOT_JSON)
                return kind;
        }
        if (flm_str_line(&rest, &line) && flm_str_trim(line).len)
            *title_lines = lines;
    }
    *title_lines = 0;
    return JSON_NOT_JSON;
}

json_verdict flm_json_judge(const json_format *format, flame_str head)
{
    size_t title_lines;
    return find_document(format, head, &title_lines);
}

int32_t flm_json_probe(void *user, const void *head, size_t len)
{
    const json_format *format = user;
    size_t title_lines;
    json_verdict found = find_document(format, (flame_str){head, len}, &title_lines);
    if (found == JSON_MATCHES)
        return (title_lines ? FALLBACK_BID : SURE_BID) + format->is_special_case;
    return format->takes_the_rest && found != JSON_NOT_JSON ? FALLBACK_BID : 0;
}

static flame_status skip_title(flame_input *in, const json_format *format)
{
    flame_str text;
    size_t title_lines;
    TRY(flame_input_peek(in, INPUT_HEAD_BYTES, &text));
    find_document(format, flm_str_prefix(text, flm_min_size(text.len, INPUT_HEAD_BYTES)),
                  &title_lines);
    while (title_lines-- > 0 && flm_input_line(in, &text)) {
        if (flm_str_trim(text).len)
            TRY(flm_input_warn(in, "expected JSON, found '%.*s%s'", EXCERPT(text)));
    }
    return in->status;
}

flame_status flm_json_read(flame_input *in, const flame_args *args, flame_tree *tree,
                           const json_format *format, json_document_fn read_document)
{
    TRY(skip_title(in, format));
    json_parser json;
    flame_status status = flm_json_open(&json, in);
    flame_input_set_line(in, 0);
    if (status == FLAME_OK)
        status = read_document(&json, args, tree);
    if (status == FLAME_OK)
        status = flm_json_finish(&json);
    flm_json_close(&json);
    return status;
}

flame_status flm_json_read_format(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err)
{
    (void)err;
    return flm_json_read(in, args, into, user, ((const json_format *)user)->read_document);
}

flame_status flm_json_intern(const json_parser *json, flame_tree *tree, string_id *out)
{
    flame_str text;
    TRY(flm_json_string(json, &text));
    return flm_tree_intern_string(tree, text, out);
}

flame_status flm_json_position(const json_parser *json, uint32_t shift, uint32_t *out)
{
    int64_t position;
    TRY(flm_json_scaled(json, 0, &position));
    *out = position >= 0 && position < UINT32_MAX ? (uint32_t)position + shift : 0;
    return FLAME_OK;
}
