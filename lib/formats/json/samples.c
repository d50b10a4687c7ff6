/* Reading the labels and the samples in the header of our own JSON. */
#include "formats/json/parsed.h"

enum { KEY, VALUE, UNIT, PARTS };

typedef struct set_parser {
    json_tree *source;
    byte_buffer text, scratch;
    label_list labels;
    VECTOR(size_t) starts; /* in `text`, which may move: PARTS for each label */
} set_parser;

static flame_status read_label(set_parser *parser)
{
    static const char *const keys[PARTS] = {"key", "value", "unit"};
    json_parser *json = parser->source->json;
    const flame_context *ctx = json->in->ctx;
    size_t starts[PARTS] = {0}, lens[PARTS] = {0};
    bool is_exact[PARTS] = {0}, is_number = false;
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "number"))
            TRY(flm_json_bool(json, &is_number));
        for (size_t i = 0; i < PARTS; i++) {
            flame_str text;
            TRY(flm_json_offer_text(json, keys[i], &is_exact[i], &parser->scratch, &text));
            if (!text.data)
                continue;
            starts[i] = parser->text.count;
            TRY(flm_buffer_append(ctx, &parser->text, text.data, lens[i] = text.len));
        }
    }
    TRY(flm_json_status(json));
    for (size_t i = 0; i < PARTS; i++)
        TRY(VECTOR_PUSH(ctx, &parser->starts, starts[i]));
    return VECTOR_PUSH(ctx, &parser->labels,
                       (flame_label){.key.len = lens[KEY],
                                     .value.len = lens[VALUE],
                                     .unit.len = lens[UNIT],
                                     .flags = is_number ? FLAME_LABEL_NUMBER : 0});
}

static flame_status read_set(set_parser *parser)
{
    json_parser *json = parser->source->json;
    parser->text.count = parser->labels.count = parser->starts.count = 0;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json))
        TRY(read_label(parser));
    TRY(flm_json_status(json));
    const char *text = flm_buffer_str(&parser->text).data;
    for (size_t i = 0; i < parser->labels.count; i++) {
        const size_t *starts = &parser->starts.items[i * PARTS];
        parser->labels.items[i].key.data = text + starts[KEY];
        parser->labels.items[i].value.data = text + starts[VALUE];
        parser->labels.items[i].unit.data = text + starts[UNIT];
    }
    flame_labels_id set;
    TRY(flm_tree_intern_labels(parser->source->tree, parser->labels.items, parser->labels.count,
                               &set));
    return VECTOR_PUSH(json->in->ctx, &parser->source->sets, set);
}

static flame_status read_sets(json_tree *source)
{
    const flame_context *ctx = source->json->in->ctx;
    set_parser parser = {.source = source};
    flame_status status = flm_json_enter(source->json, JSON_ARRAY);
    while (status == FLAME_OK && flm_json_next(source->json))
        status = read_set(&parser);
    VECTOR_FREE(ctx, &parser.text);
    VECTOR_FREE(ctx, &parser.scratch);
    VECTOR_FREE(ctx, &parser.labels);
    VECTOR_FREE(ctx, &parser.starts);
    return status == FLAME_OK ? flm_json_status(source->json) : status;
}

static flame_status next_field(json_parser *json)
{
    return flm_json_next(json)
               ? FLAME_OK
               : JSON_FAIL(json, "expected a sample's node, labels, time, duration and weights");
}

static flame_status read_sample(json_tree *source)
{
    json_parser *json = source->json;
    input_place place = json->place;
    json_sample sample = {.context = NO_CONTEXT};
    TRY(flm_json_enter(json, JSON_ARRAY));
    TRY(next_field(json));
    TRY(flm_json_uint32(json, &sample.node));
    TRY(next_field(json));
    TRY(flm_json_uint32(json, &sample.context.labels));
    TRY(next_field(json));
    if (json->type != JSON_NULL)
        TRY(flm_json_scaled(json, 0, &sample.context.time));
    TRY(next_field(json));
    TRY(flm_json_scaled(json, 0, &sample.context.duration));
    TRY(flm_json_read_weights(source, place, &source->sample_values));
    return VECTOR_PUSH(json->in->ctx, &source->samples, sample);
}

flame_status flm_json_offer_samples(json_tree *source)
{
    json_parser *json = source->json;
    if (!source->tree->keeps)
        return FLAME_OK;
    if (flm_json_key_is(json, "labels"))
        return read_sets(source);
    if (flm_json_key_is(json, "time_origin"))
        return flm_json_scaled(json, 0, &source->time_origin);
    if (!flm_json_key_is(json, "samples"))
        return FLAME_OK;
    source->samples_place = json->place;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json))
        TRY(read_sample(source));
    return flm_json_status(json);
}

static flame_status attach(const json_tree *source, size_t index, const flame_node_id *places,
                           int64_t *values)
{
    json_sample sample = source->samples.items[index];
    sample_context *context = &sample.context;
    bool fits = sample.node < source->nodes.count && context->labels < source->sets.count &&
                context->duration >= 0 &&
                (context->time == FLAME_NO_TIME ||
                 !__builtin_add_overflow(context->time, source->time_origin, &context->time));
    for (uint32_t i = 0; fits && i < source->width; i++)
        fits = flm_decimal_rescale(source->sample_values.items[index * source->width + i],
                                   source->tree->metrics[i].decimals, &values[i]);
    if (!fits)
        return flm_json_fail_at(source->json, source->samples_place, FLAME_ERR_FORMAT,
                                "a number in sample %zu is out of range", index + 1);
    context->labels = source->sets.items[context->labels];
    TRY(flm_input_work(source->json->in, 1));
    return flm_tree_attach_sample(source->tree, places[sample.node], *context, 0, values,
                                  source->width);
}

flame_status flm_json_attach_samples(const json_tree *source, const flame_node_id *places)
{
    const flame_context *ctx = source->json->in->ctx;
    int64_t *values = flm_alloc(ctx, source->width, sizeof *values);
    flame_status status = values ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t i = 0; status == FLAME_OK && i < source->samples.count; i++)
        status = attach(source, i, places, values);
    flm_free(ctx, values, source->width, sizeof *values);
    return status;
}
