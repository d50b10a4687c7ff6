/* The second part of the payload: what the library has worked out for the viewer. */
#include "draw/palette.h"
#include "formats/html/payload.h"
#include "view/table.h"

/* A window full of a palette's pure colours glares, so a little of this is mixed in. */
static const rgb CHALK = 0xf0e6dc;
static const double CHALK_PART = 0.27;

static void put_double(flame_output *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (unsigned shift = 0; shift < 64; shift += 8)
        flm_put_char(out, (char)(bits >> shift & 0xFF));
}

static void put_settings(const flame_tree *tree, const flame_args *args, flame_output *out)
{
    const flame_plugin *emitter = args->tables[0];
    flm_put_varint(out, emitter->option_count);
    for (size_t i = 0; i < emitter->option_count; i++) {
        const flame_option *option = flm_own_option(emitter, i);
        const char *value = flm_args_text(args, option->key);
        if (option->type == FLAME_OPTION_BOOL)
            value = flm_args_bool(args, option->key) ? "1" : "";
        if (strcmp(option->key, "normalize") == 0)
            value = flm_normalizes(tree, flm_view_request(args)) ? "1" : "";
        flm_put_counted(out, flm_str(option->key));
        flm_put_counted(out, flm_str(value));
    }
}

/* For each frame, how far back the first frame of its function stands. */
static flame_status put_functions(const html_payload *payload, flame_output *out)
{
    const flame_context *ctx = flm_tree_ctx(payload->tree);
    const numbering *frames = &payload->frames;
    flame_frame_id *functions = flm_alloc(ctx, frames->id_count, sizeof *functions);
    uint32_t *first = flm_alloc(ctx, frames->id_count, sizeof *first);
    bool distinct;
    flame_status status = FLAME_ERR_MEMORY;
    if (functions && first)
        status = flm_group_by_name(payload->tree, functions, &distinct);
    if (status == FLAME_OK) {
        for (uint32_t number = frames->count; number-- > 0;)
            first[functions[frames->ids[number]]] = number;
        for (uint32_t number = 0; number < frames->count; number++)
            flm_put_varint(out, number - first[functions[frames->ids[number]]]);
    }
    flm_free(ctx, functions, frames->id_count, sizeof *functions);
    flm_free(ctx, first, frames->id_count, sizeof *first);
    return status;
}

static void put_looks(const html_payload *payload, const flame_args *args, flame_output *out)
{
    const numbering *frames = &payload->frames;
    for (uint32_t number = 0; number < frames->count; number++)
        flm_put_varint(out, (uint8_t)flm_frame_mark(payload->tree, frames->ids[number]));

    palette colors = flm_palette(args, payload->tree);
    for (uint32_t number = 0; number < frames->count; number++) {
        rgb color = flm_palette_color(&colors, frames->ids[number]);
        flm_put_varint(out, flm_color_mix(color, CHALK, CHALK_PART));
    }
}

static flame_status test_metric(const flame_tree *tree, const flame_args *args, uint32_t metric,
                                flame_table **out, flame_error *err)
{
    const char *const opts[] = {
        "metric",     tree->metrics[metric].name,
        "normalize",  flm_args_text(args, "normalize"),
        "absolute",   flm_args_text(args, "absolute"),
        "min-change", flm_args_text(args, "min-change"),
        NULL,
    };
    flame_args for_metric = *args;
    for_metric.opts = opts;
    return flm_table_new(tree, &for_metric, out, err);
}

static flame_status put_verdicts(const html_payload *payload, const flame_args *args,
                                 uint32_t metric, flame_output *out, flame_error *err)
{
    bool tested = flm_can_test_runs(payload->tree, metric);
    flm_put_varint(out, tested);
    if (!tested)
        return FLAME_OK;
    flame_table *table;
    TRY(test_metric(payload->tree, args, metric, &table, err));
    for (uint32_t number = 0; number < payload->frames.count; number++)
        flm_put_varint(out, flm_table_verdict(table, payload->frames.ids[number]));
    flame_table_free(table);
    return FLAME_OK;
}

flame_status flm_payload_put_display(const html_payload *payload, const flame_args *args,
                                     flame_output *out, flame_error *err)
{
    const flame_tree *tree = payload->tree;
    put_settings(tree, args, out);
    TRY(put_functions(payload, out));
    put_looks(payload, args, out);
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (!flm_metric_is_plain(&tree->metrics[metric]))
            continue;
        flm_put_varint(out, metric == payload->shown);
        flm_put_counted(out, flm_str(flm_metric_noun(&tree->metrics[metric])));
        put_double(out, flm_base_scale(tree, metric, flm_normalizes(tree, flm_view_request(args))));
        TRY(put_verdicts(payload, args, metric, out, err));
    }
    return FLAME_OK;
}
