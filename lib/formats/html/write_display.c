/* The second part of the payload: what the library has worked out for the viewer. */
#include "check/check.h"
#include "draw/palette.h"
#include "draw/source.h"
#include "formats/html/payload.h"
#include "view/places.h"

/* A window full of a palette's pure colours glares, so a little of this is mixed in. */
static const rgb CHALK = 0xf0e6dc;
static const double CHALK_PART = 0.27;

enum { VERDICT_MOVED = FLAME_VERDICT_SHRANK + 1 };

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
        if (option->type == FLAME_OPTION_LIST) /* paths, which are not for those who get the page */
            value = "";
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
    flame_status status = FLAME_ERR_MEMORY;
    if (functions && first)
        status = flm_group_by_name(payload->tree, true, functions);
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

static void put_color_key(const flame_tree *tree, const flame_args *args, flame_output *out)
{
    palette colors = flm_palette(args, tree);
    color_key key = flm_palette_key(&colors);
    flm_put_varint(out, key.count);
    for (size_t i = 0; i < key.count; i++) {
        flm_put_counted(out, flm_str(key.entries[i].title));
        flm_put_varint(out, flm_color_mix(key.entries[i].color, CHALK, CHALK_PART));
    }
}

/* For each frame, what its name takes to be told from others: the place of an anonymous function.
 */
static flame_status put_places(const html_payload *payload, flame_output *out)
{
    place_names places;
    byte_buffer scratch = {0};
    flame_status status = flm_places_of_anonymous(payload->tree, &places);
    for (uint32_t number = 0; status == FLAME_OK && number < payload->frames.count; number++) {
        flame_frame frame = flm_frame(payload->tree, payload->frames.ids[number]);
        size_t plain = frame.name.len;
        status = flm_qualify(&places, &frame, &scratch);
        flm_put_counted(out, flm_str_from(frame.name, flm_min_size(plain, frame.name.len)));
    }
    VECTOR_FREE(out->ctx, &scratch);
    flm_places_free(&places);
    return status;
}

static flame_status test_metric(const flame_tree *tree, const flame_args *args, uint32_t metric,
                                flame_table **out, flame_error *err)
{
    const char *const opts[] = {
        "metric",     tree->metrics[metric].name,
        "normalize",  flm_normalizes(tree, flm_view_request(args)) ? "true" : "false",
        "absolute",   flm_args_text(args, "absolute"),
        "min-change", flm_args_text(args, "min-change"),
        NULL,
    };
    flame_args for_metric = *args;
    for_metric.opts = opts;
    return flm_table_new(tree, &for_metric, out, err);
}

static void put_findings(const html_payload *payload, const flame_table *table, flame_output *out)
{
    flm_put_varint(out, table->findings.count);
    for (size_t i = 0; i < table->findings.count; i++) {
        const finding *found = &table->findings.items[i];
        const flame_function *function = flm_table_find(table, found->frame);
        flm_put_varint(out, payload->frames.numbers[found->frame]);
        flm_put_varint(out,
                       function->flags & FLAME_FUNCTION_MOVED ? VERDICT_MOVED : function->verdict);
        put_double(out, (double)found->base_weight);
        put_double(out, (double)found->weight);
        put_double(out, function->change);
    }
}

static flame_status put_outcome(const html_payload *payload, const flame_table *table,
                                flame_output *out)
{
    const flame_view *view = payload->view;
    put_double(out, table->base_scale);
    flm_put_varint(out, true);
    for (uint32_t number = 0; number < payload->frames.count; number++) {
        const flame_function *function = flm_table_find(table, payload->frames.ids[number]);
        flm_put_varint(out, function ? function->verdict : FLAME_VERDICT_UNTESTED);
    }
    put_findings(payload, table, out);
    put_double(out, flm_is_significant(table->whole.verdict) ? table->whole.change : 0);
    uint8_t *marks = flm_alloc(out->ctx, view->count, 1);
    if (!marks)
        return FLAME_ERR_MEMORY;
    flm_mark_significant_rows(table, view, marks);
    flame_output_write(out, marks, view->count);
    flm_free(out->ctx, marks, view->count, 1);
    return FLAME_OK;
}

static flame_status put_metric(const html_payload *payload, const flame_args *args, uint32_t metric,
                               flame_output *out, flame_error *err)
{
    const flame_tree *tree = payload->tree;
    flm_put_varint(out, metric == payload->shown);
    flm_put_counted(out, flm_str(flm_metric_noun(&tree->metrics[metric])));
    flm_put_varint(out, flm_tree_run_count(tree, metric, FLAME_METRIC_BASELINE));
    flm_put_varint(out, flm_tree_run_count(tree, metric, 0));
    if (!flm_can_test_runs(tree, metric)) {
        put_double(out, flm_base_scale(tree, metric, flm_normalizes(tree, flm_view_request(args))));
        flm_put_varint(out, false);
        return FLAME_OK;
    }
    flame_table *table;
    TRY(test_metric(tree, args, metric, &table, err));
    flame_status status = put_outcome(payload, table, out);
    flame_table_free(table);
    return status;
}

/* Only the lines around those with weight, each as its number, its file and its text. */
static flame_status put_sources(const html_payload *payload, const flame_args *args,
                                flame_output *out)
{
    source_index index;
    source_file file = {0};
    flame_status status = flm_source_index(payload->tree, &index);
    for (size_t i = 0; status == FLAME_OK && i < index.lines.count; i++) {
        const source_line *at = &index.lines.items[i];
        flame_str path = flm_tree_string(payload->tree, at->file);
        bool starts_file = i == 0 || at->file != at[-1].file;
        if (starts_file)
            status = flm_source_load(out->ctx, args, path, &file);
        if (payload->strings.numbers[at->file] == FLAME_NONE)
            continue;
        for (uint32_t line = at->first; line <= at->last && line <= file.ends.count; line++) {
            flm_put_varint(out, line);
            flm_put_varint(out, payload->strings.numbers[at->file]);
            flm_put_counted(out, flm_source_text(&file, line));
        }
    }
    flm_source_free(out->ctx, &file);
    flm_source_index_free(&index);
    return status;
}

flame_status flm_payload_put_display(const html_payload *payload, const flame_args *args,
                                     flame_output *out, flame_error *err)
{
    const flame_tree *tree = payload->tree;
    put_settings(tree, args, out);
    TRY(put_functions(payload, out));
    put_looks(payload, args, out);
    TRY(put_places(payload, out));
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (flm_metric_is_plain(&tree->metrics[metric]))
            TRY(put_metric(payload, args, metric, out, err));
    }
    if (flm_args_bool(args, "source"))
        TRY(put_sources(payload, args, out));
    flm_put_varint(out, 0);
    put_color_key(tree, args, out);
    return FLAME_OK;
}
