#include "formats/json/parsed.h"
#include "formats/json/spelling.h"
#include "primitives/words.h"

enum { FORMAT_VERSION = 1, MAX_ADDRESS_DIGITS = 16 };

typedef struct text_member {
    string_id id;
    bool is_exact;
} text_member;

typedef struct open_node {
    uint32_t index;
    text_member name, module, file, build_id;
    tree_frame frame;
} open_node;

typedef struct tree_parser {
    json_tree *source;
    json_parser *json;
    const flame_context *ctx;
    VECTOR(open_node) path;
    VECTOR(string_id) long_texts;
    byte_buffer bytes;
} tree_parser;

flame_status flm_json_offer_text(json_parser *json, const char *key, bool *is_exact,
                                 byte_buffer *scratch, flame_str *out)
{
    flame_str suffix = flm_buffer_str(&json->key), hex;
    *out = (flame_str){0};
    if (*is_exact || !flm_take_prefix(&suffix, key))
        return FLAME_OK;
    if (!(*is_exact = flm_str_is(suffix, "_hex")))
        return suffix.len ? FLAME_OK : flm_json_string(json, out);
    TRY(flm_json_string(json, &hex));
    if (hex.len % 2 || (hex.len && !flm_all_hex(hex)))
        return flm_json_unexpected(json, "pairs of hexadecimal digits");
    scratch->count = 0;
    for (size_t i = 0; i < hex.len; i += 2)
        TRY(VECTOR_PUSH(json->in->ctx, scratch, (char)flm_hex_value((flame_str){hex.data + i, 2})));
    *out = flm_buffer_str(scratch);
    return FLAME_OK;
}

/* Does nothing if the member at hand is another. */
static flame_status offer_text(tree_parser *parser, const char *key, text_member *text)
{
    flame_str bytes, suffix = flm_buffer_str(&parser->json->key);
    if (parser->source->is_ours && flm_take_prefix(&suffix, key) && flm_str_is(suffix, "_long")) {
        uint32_t index;
        TRY(flm_json_uint32(parser->json, &index));
        if (index >= parser->long_texts.count)
            return flm_json_unexpected(parser->json, "an index of the header's \"long_texts\"");
        *text = (text_member){parser->long_texts.items[index], true};
    }
    TRY(flm_json_offer_text(parser->json, key, &text->is_exact, &parser->bytes, &bytes));
    return bytes.data ? flm_tree_intern_string(parser->source->tree, bytes, &text->id) : FLAME_OK;
}

static flame_status c_string(const tree_parser *parser, text_member text, const char **out)
{
    if (text.id == FLAME_NONE)
        return flm_json_fail_at(parser->json, parser->json->place, FLAME_ERR_LIMIT,
                                "`max-bytes` leaves no room for the metrics and metadata");
    *out = flm_tree_string(parser->source->tree, text.id).data;
    return FLAME_OK;
}

/* ---- What only the root has ---- */

static flame_status read_version(tree_parser *parser)
{
    uint32_t version;
    TRY(flm_json_uint32(parser->json, &version));
    if (version != FORMAT_VERSION)
        return JSON_FAIL(parser->json,
                         "this is version %u of libflame's JSON, and this release reads only "
                         "version %d; use a newer libflame",
                         version, FORMAT_VERSION);
    parser->source->is_ours = true;
    return FLAME_OK;
}

static flame_status read_order(tree_parser *parser)
{
    flame_str order;
    TRY(flm_json_string(parser->json, &order));
    parser->source->is_in_time_order = flm_str_is(order, "time");
    if (parser->source->is_in_time_order || flm_str_is(order, "merged"))
        return FLAME_OK;
    return flm_json_unexpected(parser->json, "\"merged\" or \"time\"");
}

static flame_status read_metric(tree_parser *parser)
{
    json_parser *json = parser->json;
    input_place place = json->place;
    text_member name = {0}, unit = {0};
    flame_metric metric = {0};
    bool is_baseline = false;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        TRY(offer_text(parser, "name", &name));
        TRY(offer_text(parser, "unit", &unit));
        if (flm_json_key_is(json, "decimals"))
            TRY(flm_json_uint32(json, &metric.decimals));
        else if (flm_json_key_is(json, "run"))
            TRY(flm_json_uint32(json, &metric.run));
        else if (flm_json_key_is(json, "baseline"))
            TRY(flm_json_bool(json, &is_baseline));
    }
    TRY(flm_json_status(json));
    TRY(c_string(parser, name, &metric.name));
    if (unit.id != EMPTY_STRING)
        TRY(c_string(parser, unit, &metric.unit));
    metric.flags = is_baseline ? FLAME_METRIC_BASELINE : 0;

    flame_tree *tree = parser->source->tree;
    uint32_t count = tree->metric_count;
    uint32_t index;
    flame_status status = flm_tree_add_metric(tree, metric, &index);
    if (status == FLAME_ERR_MEMORY || status == FLAME_ERR_LIMIT || tree->metric_count > count)
        return status;
    return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                            "a metric needs a name of its own and at most %u decimals, and a "
                            "baseline or run must follow its metric and match it",
                            FLAME_MAX_DECIMALS);
}

static flame_status read_meta_entry(tree_parser *parser)
{
    text_member key = {0}, value = {0};
    TRY(flm_json_enter(parser->json, JSON_OBJECT));
    while (flm_json_member(parser->json)) {
        TRY(offer_text(parser, "key", &key));
        TRY(offer_text(parser, "value", &value));
    }
    TRY(flm_json_status(parser->json));
    const char *key_text = "", *value_text = "";
    TRY(c_string(parser, key, &key_text));
    TRY(c_string(parser, value, &value_text));
    return *key_text ? flame_tree_set_meta(parser->source->tree, key_text, value_text)
                     : JSON_FAIL(parser->json, "an entry of \"meta\" has no \"key\"");
}

static flame_status read_long_text(tree_parser *parser)
{
    text_member text = {0};
    TRY(flm_json_enter(parser->json, JSON_OBJECT));
    while (flm_json_member(parser->json))
        TRY(offer_text(parser, "text", &text));
    TRY(flm_json_status(parser->json));
    return VECTOR_PUSH(parser->ctx, &parser->long_texts, text.id);
}

static flame_status read_each(tree_parser *parser, flame_status (*read_item)(tree_parser *))
{
    TRY(flm_json_enter(parser->json, JSON_ARRAY));
    while (flm_json_next(parser->json))
        TRY(read_item(parser));
    return flm_json_status(parser->json);
}

/* All of the header is under one key, so that no key of a plain d3 file can be taken for it. */
static flame_status read_header(tree_parser *parser)
{
    json_parser *json = parser->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "format"))
            TRY(read_version(parser));
        else if (flm_json_key_is(json, "order"))
            TRY(read_order(parser));
        else if (flm_json_key_is(json, "metrics"))
            TRY(read_each(parser, read_metric));
        else if (flm_json_key_is(json, "meta"))
            TRY(read_each(parser, read_meta_entry));
        else if (flm_json_key_is(json, "long_texts"))
            TRY(read_each(parser, read_long_text));
        else
            TRY(flm_json_offer_samples(parser->source));
    }
    return parser->source->is_ours ? flm_json_status(json)
                                   : JSON_FAIL(json, "\"libflame\" has no \"format\" version");
}

/* ---- Frames ---- */

static flame_status read_address(const json_parser *json, uint64_t *address)
{
    flame_str text;
    TRY(flm_json_string(json, &text));
    flame_str digits = flm_str_starts(text, "0x") ? flm_str_from(text, 2) : STR("");
    if (digits.len > MAX_ADDRESS_DIGITS || !flm_all_hex(digits))
        return flm_json_unexpected(json, "an address such as \"0x1f40\"");
    *address = flm_hex_value(digits);
    return FLAME_OK;
}

static flame_status read_kind(const json_parser *json, uint32_t *kind)
{
    flame_str word;
    TRY(flm_json_string(json, &word));
    for (*kind = 0; flm_kind_word(*kind); ++*kind) {
        if (flm_str_is(word, flm_kind_word(*kind)))
            return FLAME_OK;
    }
    return flm_json_unexpected(json, "a kind of frame");
}

static flame_status offer_flag(const json_parser *json, uint32_t *flags)
{
    for (uint32_t bit = 0; flm_flag_word(bit); bit++) {
        bool is_set = false;
        if (flm_json_key_is(json, flm_flag_word(bit)))
            TRY(flm_json_bool(json, &is_set));
        *flags |= (uint32_t)is_set << bit;
    }
    return FLAME_OK;
}

static flame_status read_frame(tree_parser *parser, open_node *node)
{
    json_parser *json = parser->json;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        TRY(offer_text(parser, "module", &node->module));
        TRY(offer_text(parser, "file", &node->file));
        TRY(offer_text(parser, "build_id", &node->build_id));
        TRY(offer_flag(json, &node->frame.flags));
        if (flm_json_key_is(json, "line"))
            TRY(flm_json_uint32(json, &node->frame.line));
        else if (flm_json_key_is(json, "column"))
            TRY(flm_json_uint32(json, &node->frame.column));
        else if (flm_json_key_is(json, "start_line"))
            TRY(flm_json_uint32(json, &node->frame.start_line));
        else if (flm_json_key_is(json, "address"))
            TRY(read_address(json, &node->frame.address));
        else if (flm_json_key_is(json, "kind"))
            TRY(read_kind(json, &node->frame.kind));
    }
    return flm_json_status(json);
}

/* ---- Nodes ---- */

static flame_status read_weight(json_tree *source, uint32_t *at)
{
    decimal weight;
    TRY(flm_json_decimal(source->json, &weight));
    if (source->weights.count == FLAME_NONE)
        return FLAME_ERR_MEMORY;
    *at = (uint32_t)source->weights.count;
    return VECTOR_PUSH(source->json->in->ctx, &source->weights, weight);
}

flame_status flm_json_read_weights(json_tree *source, input_place place, decimal_list *into)
{
    json_parser *json = source->json;
    size_t first = into->count;
    while (flm_json_next(json)) {
        decimal weight;
        TRY(flm_json_decimal(json, &weight));
        TRY(VECTOR_PUSH(json->in->ctx, into, weight));
    }
    size_t width = into->count - first;
    if (source->width == 0) {
        source->width = width;
        source->first_list = place;
    }
    if (width != source->width || width == 0)
        return flm_json_fail_at(json, place, FLAME_ERR_FORMAT,
                                "expected one weight for each metric, found %zu", width);
    return flm_json_status(json);
}

static flame_status read_weights(json_tree *source, uint32_t *at)
{
    input_place place = source->json->place;
    *at = (uint32_t)source->weights.count;
    TRY(flm_json_enter(source->json, JSON_ARRAY));
    TRY(flm_json_read_weights(source, place, &source->weights));
    return source->weights.count < FLAME_NONE ? FLAME_OK : FLAME_ERR_MEMORY;
}

static flame_status read_member(tree_parser *parser, open_node *open)
{
    json_parser *json = parser->json;
    json_tree *source = parser->source;
    json_node *node = &source->nodes.items[open->index];
    if (flm_json_key_is(json, "value") || flm_json_key_is(json, "v"))
        return source->is_ours ? FLAME_OK : read_weight(source, &node->value);
    if (flm_json_key_is(json, "delta") || flm_json_key_is(json, "d"))
        return source->is_ours ? FLAME_OK : read_weight(source, &node->delta);
    /* Other producers give "self" and "frame" other types and meanings. */
    if (flm_json_key_is(json, "self") && (source->is_ours || json->type == JSON_ARRAY))
        return read_weights(source, &node->self);
    if (flm_json_key_is(json, "frame") && (source->is_ours || json->type == JSON_OBJECT))
        return read_frame(parser, open);
    if (flm_json_key_is(json, "self_before"))
        return read_weights(source, &node->self_before);
    if (flm_json_key_is(json, "libflame") && open->index == 0)
        return read_header(parser);
    return offer_text(parser, flm_json_key_is(json, "n") ? "n" : "name", &open->name);
}

static flame_status open_child(tree_parser *parser, uint32_t parent)
{
    json_tree *source = parser->source;
    TRY(flm_json_enter(parser->json, JSON_OBJECT));
    if (parser->path.count > parser->json->in->settings.max_depth)
        TRY(flm_input_check_depth(parser->json->in, parser->path.count));
    if (source->nodes.count == FLAME_NONE)
        return FLAME_ERR_MEMORY;
    TRY(VECTOR_PUSH(parser->ctx, &parser->path,
                    (open_node){.index = (uint32_t)source->nodes.count}));
    return VECTOR_PUSH(
        parser->ctx, &source->nodes,
        (json_node){parent, FLAME_NONE, FLAME_NONE, FLAME_NONE, FLAME_NONE, FLAME_NONE});
}

/* A plain file's root is usually made up, but may be a real function. */
static bool is_made_up_root(const json_tree *source, string_id name)
{
    flame_str text = name == FLAME_NONE ? STR("") : flm_tree_string(source->tree, name);
    return source->is_ours || !text.len || flm_str_is(text, "root") || flm_str_is(text, "all");
}

static flame_status close_node(tree_parser *parser)
{
    json_tree *source = parser->source;
    open_node *node = &parser->path.items[--parser->path.count];
    if (node->index == 0 && is_made_up_root(source, node->name.id))
        return FLAME_OK;
    node->frame.name = node->name.id;
    node->frame.module = node->module.id;
    node->frame.file = node->file.id;
    node->frame.build_id = node->build_id.id;
    return flm_tree_intern_parts(source->tree, &node->frame,
                                 &source->nodes.items[node->index].frame);
}

static flame_status read_nodes(tree_parser *parser)
{
    json_parser *json = parser->json;
    bool among_children = false;
    TRY(open_child(parser, FLAME_NONE));
    while (parser->path.count) {
        open_node *node = &parser->path.items[parser->path.count - 1];
        if (among_children) {
            among_children = false;
            if (flm_json_next(json))
                TRY(open_child(parser, node->index));
        } else if (!flm_json_member(json)) {
            TRY(flm_json_status(json));
            TRY(close_node(parser));
            among_children = true;
        } else if (flm_json_key_is(json, "children") || flm_json_key_is(json, "c")) {
            TRY(flm_json_enter(json, JSON_ARRAY));
            among_children = true;
        } else {
            TRY(read_member(parser, node));
        }
    }
    return FLAME_OK;
}

flame_status flm_json_tree_parse(json_tree *source)
{
    tree_parser parser = {.source = source, .json = source->json, .ctx = source->json->in->ctx};
    flame_status status = read_nodes(&parser);
    VECTOR_FREE(parser.ctx, &parser.path);
    VECTOR_FREE(parser.ctx, &parser.long_texts);
    VECTOR_FREE(parser.ctx, &parser.bytes);
    return status;
}
