#include "reading/json_document.h"

/* Even the lower bid must beat folded text, since a line of JSON may end in a number. */
enum { SURE_BID = 90, FALLBACK_BID = 60, MAX_TITLE_LINES = 10, MAX_UNTOLD_LEVELS = 100 };

/* A format is told by a key of the outermost object ("" for an array) and one anywhere in it. */
static const struct {
    const char *outer, *inner;
    json_kind kind;
} signs[] = {
    {"libflame", NULL, JSON_KIND_TREE},
    {"children", "children", JSON_KIND_TREE},
    {"children", "value", JSON_KIND_TREE},
    {"c", "c", JSON_KIND_TREE},
    {"c", "v", JSON_KIND_TREE},
    {"shared", "frames", JSON_KIND_SPEEDSCOPE},
    {"profiles", "startValue", JSON_KIND_SPEEDSCOPE},
    {"profiles", "unit", JSON_KIND_SPEEDSCOPE},
    {"nodes", "callFrame", JSON_KIND_CPUPROFILE},
    {"head", "functionName", JSON_KIND_CPUPROFILE},
    {"head", "children", JSON_KIND_CPUPROFILE},
    {"timeDeltas", NULL, JSON_KIND_CPUPROFILE},
    {"traceEvents", NULL, JSON_KIND_TRACE},
    {"", "ph", JSON_KIND_TRACE},
};

/* A probe cannot allocate, so it skims keys and brackets and leaves the grammar to the parser. */
typedef struct skim {
    flame_str rest;
    size_t level;
    flame_str string, outer_key;
    bool has_name, has_value; /* which make a tree of one node */
} skim;

static json_kind judge_key(skim *state, flame_str key)
{
    bool is_outer = state->level == 1;
    if (is_outer) {
        state->outer_key = key;
        state->has_name |= flm_str_is(key, "name");
        state->has_value |= flm_str_is(key, "value");
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (flm_str_is(state->outer_key, signs[i].outer) &&
            (!signs[i].inner || (!is_outer && flm_str_is(key, signs[i].inner))))
            return signs[i].kind;
    }
    return JSON_KIND_UNTOLD;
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
static json_kind judge_end(skim *state)
{
    flame_str line;
    if (flm_str_line(&state->rest, &line) && flm_str_trim(line).len)
        return JSON_KIND_NOT_JSON;
    return state->has_name && state->has_value ? JSON_KIND_TREE : JSON_KIND_FOREIGN;
}

static json_kind skim_document(flame_str text)
{
    static const char other_bytes[] = " \t\r\n,.+-Etruefalsn";
    skim state = {.rest = text, .string = STR(""), .outer_key = STR("")};
    json_kind kind = JSON_KIND_UNTOLD;
    while (state.rest.len && kind == JSON_KIND_UNTOLD) {
        char c = state.rest.data[0];
        state.rest = flm_str_from(state.rest, 1);
        if (c == '"')
            take_string(&state);
        else if (c == ':')
            kind = judge_key(&state, state.string);
        else if (c == '{' || c == '[')
            kind = ++state.level > MAX_UNTOLD_LEVELS ? JSON_KIND_FOREIGN : kind;
        else if (c == '}' || c == ']')
            kind = --state.level == 0 ? judge_end(&state) : kind;
        else if (!flm_is_digit(c) && !memchr(other_bytes, c, sizeof other_bytes - 1))
            kind = state.outer_key.len ? JSON_KIND_FOREIGN : JSON_KIND_NOT_JSON;
    }
    return kind;
}

/* Also counts the lines above the document, up to the last that is not blank. */
static json_kind find_document(flame_str rest, size_t *title_lines)
{
    flame_str line;
    *title_lines = 0;
    for (size_t lines = 1; *title_lines <= MAX_TITLE_LINES && rest.len; lines++) {
        flame_str text = flm_str_trim_left(rest);
        if (flm_str_starts(text, "{") || flm_str_starts(text, "[")) {
            json_kind kind = skim_document(text);
            if (*title_lines ? kind >= JSON_KIND_TREE : kind != JSON_KIND_NOT_JSON)
                return kind;
        }
        if (flm_str_line(&rest, &line) && flm_str_trim(line).len)
            *title_lines = lines;
    }
    *title_lines = 0;
    return JSON_KIND_NOT_JSON;
}

json_kind flm_json_kind(flame_str head)
{
    size_t title_lines;
    return find_document(head, &title_lines);
}

int32_t flm_json_probe(void *user, const void *head, size_t len)
{
    json_kind kind = ((const json_format *)user)->kind;
    size_t title_lines;
    json_kind found = find_document((flame_str){head, len}, &title_lines);
    if (found == kind)
        return title_lines ? FALLBACK_BID : SURE_BID;
    bool is_unclaimed = found == JSON_KIND_UNTOLD || found == JSON_KIND_FOREIGN;
    return is_unclaimed && kind == JSON_KIND_TREE ? FALLBACK_BID : 0;
}

static flame_status skip_title(flame_input *in)
{
    flame_str text;
    size_t title_lines;
    TRY(flame_input_peek(in, INPUT_HEAD_BYTES, &text));
    find_document(flm_str_prefix(text, flm_min_size(text.len, INPUT_HEAD_BYTES)), &title_lines);
    while (title_lines-- > 0 && flm_input_line(in, &text)) {
        if (flm_str_trim(text).len)
            TRY(flm_input_warn(in, "expected JSON, found '%.*s%s'", EXCERPT(text)));
    }
    return in->status;
}

flame_status flm_json_read(flame_input *in, const flame_args *args, flame_tree *tree,
                           json_document_fn read_document)
{
    TRY(skip_title(in));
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
    return flm_json_read(in, args, into, ((const json_format *)user)->read_document);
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
