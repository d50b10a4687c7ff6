/* Our own JSON: what d3-flame-graph draws, with all else that a tree holds. See docs/json.md. */
#include "formats/json/spelling.h"
#include "io/output.h"
#include "primitives/unicode.h"
#include "tree/meta.h"
#include "view/samples.h"

#include <inttypes.h>

/* An object being written. */
typedef struct object {
    flame_output *out;
    bool has_members;
} object;

typedef struct json_writer {
    flame_output *out;
    const flame_view *view;
    sample_listing listing;
    VECTOR(string_id) long_texts; /* that many nodes have, and so stand in the header */
    uint32_t *uses;               /* per string: a count, and then 1 + its index there, or 0 */
} json_writer;

static object begin_object(flame_output *out)
{
    flm_put_char(out, '{');
    return (object){.out = out};
}

static inline void put_suffixed_key(object *into, const char *key, const char *suffix)
{
    flm_put(into->out, into->has_members ? STR(",\"") : STR("\""));
    flm_put_text(into->out, key);
    flm_put_text(into->out, suffix);
    flm_put(into->out, STR("\":"));
    into->has_members = true;
}

static inline flame_output *put_key(object *into, const char *key)
{
    put_suffixed_key(into, key, "");
    return into->out;
}

/* JSON holds only Unicode, so other bytes are given once more, exactly. */
static void put_string(object *into, const char *key, flame_str text)
{
    if (!flm_utf8_is_valid(text)) {
        put_suffixed_key(into, key, "_hex");
        flm_put_char(into->out, '"');
        for (size_t i = 0; i < text.len; i++)
            flm_put_format(into->out, "%02x", (unsigned char)text.data[i]);
        flm_put_char(into->out, '"');
    }
    flm_put_char(put_key(into, key), '"');
    flm_put_escaped(into->out, FLAME_ESCAPE_JSON, text);
    flm_put_char(into->out, '"');
}

static flame_status list_long_texts(json_writer *writer)
{
    enum { MANY_USES = 16 };
    const flame_view *view = writer->view;
    const flame_tree *tree = view->tree;
    bool has_any = false;
    for (string_id id = 0; id < tree->strings.count; id++)
        has_any |= flm_tree_string(tree, id).len > LONG_STRING;
    for (size_t row = 1; has_any && row < view->count; row++) {
        const tree_frame *frame = &tree->frames[flm_view_row(view, row).frame];
        const string_id ids[] = {frame->name, frame->module, frame->file, frame->build_id};
        for (size_t i = 0; i < COUNT_OF(ids); i++) {
            if (flm_tree_string(tree, ids[i]).len > LONG_STRING &&
                ++writer->uses[ids[i]] == MANY_USES)
                TRY(VECTOR_PUSH(flm_tree_ctx(tree), &writer->long_texts, ids[i]));
        }
    }
    memset(writer->uses, 0, tree->strings.count * sizeof *writer->uses);
    for (uint32_t i = 0; i < writer->long_texts.count; i++)
        writer->uses[writer->long_texts.items[i]] = i + 1;
    return FLAME_OK;
}

static void put_text_of_frame(const json_writer *writer, object *into, const char *key,
                              string_id id)
{
    enum { SHOWN_BYTES = 200 };
    flame_str text = flm_tree_string(writer->view->tree, id);
    if (writer->uses[id]) {
        put_suffixed_key(into, key, "_long");
        flm_put_int(into->out, writer->uses[id] - 1);
        text.len = SHOWN_BYTES;
    }
    put_string(into, key, text);
}

static void put_metric(flame_output *out, const tree_metric *metric)
{
    object into = begin_object(out);
    put_string(&into, "name", flm_str(metric->name));
    put_string(&into, "unit", flm_str(metric->unit));
    if (metric->decimals)
        flm_put_int(put_key(&into, "decimals"), metric->decimals);
    if (metric->flags & FLAME_METRIC_BASELINE)
        flm_put_text(put_key(&into, "baseline"), "true");
    if (metric->run)
        flm_put_int(put_key(&into, "run"), metric->run);
    flm_put_char(out, '}');
}

static void put_label_set(flame_output *out, const flame_tree *tree, flame_labels_id set)
{
    flm_put_char(out, '[');
    for (size_t i = 0; i < flm_label_count(tree, set); i++) {
        flame_label label = flm_label(tree, set, i);
        flm_put_text(out, i ? "," : "");
        object into = begin_object(out);
        put_string(&into, "key", label.key);
        put_string(&into, "value", label.value);
        if (label.unit.len)
            put_string(&into, "unit", label.unit);
        if (label.flags & FLAME_LABEL_NUMBER)
            flm_put_text(put_key(&into, "number"), "true");
        flm_put_char(out, '}');
    }
    flm_put_char(out, ']');
}

/* Times count from an origin in a string, so that JavaScript's numbers can hold them. */
static void put_samples(flame_output *out, const sample_listing *listing)
{
    const flame_tree *tree = listing->tree;
    time_range range = tree->samples->range;
    int64_t origin = flm_range_is_empty(range) || range.start < 0 ? 0 : range.start;
    flm_put_text(out, ",\"labels\":[");
    for (uint32_t number = 0; number < listing->set_count; number++) {
        flm_put_text(out, number ? ",\n" : "");
        put_label_set(out, tree, listing->sets[number]);
    }
    flm_put_format(out, "],\"time_origin\":\"%" PRId64 "\",\"samples\":[", origin);
    for (uint32_t i = 0; i < listing->count && out->status == FLAME_OK; i++) {
        uint32_t sample = listing->samples[i];
        sample_context context = flm_sample_context(tree, sample);
        flm_put_text(out, i ? ",\n[" : "\n[");
        flm_put_int(out, listing->rows[flm_sample_node(tree, sample)]);
        flm_put_char(out, ',');
        flm_put_int(out, listing->set_numbers[context.labels]);
        flm_put_char(out, ',');
        flm_put_text(out, context.time == FLAME_NO_TIME
                              ? "null"
                              : flm_format_decimal(context.time - origin, 0).text);
        flm_put_char(out, ',');
        flm_put_int(out, context.duration);
        for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
            flm_put_char(out, ',');
            flame_output_decimal(out, flm_sample_value(tree, sample, metric),
                                 tree->metrics[metric].decimals);
        }
        flm_put_char(out, ']');
    }
    flm_put_char(out, ']');
}

static void put_header(flame_output *out, const json_writer *writer)
{
    const sample_listing *listing = &writer->listing;
    const flame_tree *tree = listing->tree;
    flm_put_format(out, "{\"format\":1,\"order\":\"%s\",\"metrics\":[",
                   tree->time_ordered ? "time" : "merged");
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        flm_put_text(out, i ? "," : "");
        put_metric(out, &tree->metrics[i]);
    }
    flm_put_text(out, "],\"meta\":[");
    meta_walk meta = {.tree = tree};
    for (size_t i = 0; flm_meta_to_store(&meta); i++) {
        flm_put_text(out, i ? "," : "");
        object entry = begin_object(out);
        put_string(&entry, "key", flm_str(meta.entry.key));
        put_string(&entry, "value", flm_str(meta.entry.value));
        flm_put_char(out, '}');
    }
    flm_put_char(out, ']');
    for (size_t i = 0; i < writer->long_texts.count; i++) {
        flm_put_text(out, i ? "," : ",\"long_texts\":[");
        object entry = begin_object(out);
        put_string(&entry, "text", flm_tree_string(tree, writer->long_texts.items[i]));
        flm_put_text(out, i + 1 < writer->long_texts.count ? "}" : "}]");
    }
    if (listing->count)
        put_samples(out, listing);
    flm_put_char(out, '}');
}

static void put_frame(const json_writer *writer, object *node, const tree_frame *frame)
{
    put_text_of_frame(writer, node, "name", frame->name);
    if (!(frame->module || frame->file || frame->build_id || frame->address || frame->line ||
          frame->column || frame->start_line || frame->kind || frame->flags))
        return;
    object into = begin_object(put_key(node, "frame"));
    if (frame->module)
        put_text_of_frame(writer, &into, "module", frame->module);
    if (frame->build_id)
        put_text_of_frame(writer, &into, "build_id", frame->build_id);
    if (frame->address)
        flm_put_format(put_key(&into, "address"), "\"0x%" PRIx64 "\"", frame->address);
    if (frame->file)
        put_text_of_frame(writer, &into, "file", frame->file);
    if (frame->line)
        flm_put_int(put_key(&into, "line"), frame->line);
    if (frame->column)
        flm_put_int(put_key(&into, "column"), frame->column);
    if (frame->start_line)
        flm_put_int(put_key(&into, "start_line"), frame->start_line);
    if (frame->kind)
        put_string(&into, "kind", flm_str(flm_kind_word(frame->kind)));
    for (uint32_t bit = 0; flm_flag_word(bit); bit++) {
        if (frame->flags >> bit & 1)
            flm_put_text(put_key(&into, flm_flag_word(bit)), "true");
    }
    flm_put_char(into.out, '}');
}

static int64_t self_before(const flame_tree *tree, flame_node_id node, uint32_t metric)
{
    return tree->metrics[metric].self_before[node];
}

/* Writes one weight for each metric, unless all are zero. */
static void put_weights(object *into, const char *key, const flame_tree *tree, flame_node_id node,
                        int64_t (*weight)(const flame_tree *, flame_node_id, uint32_t))
{
    bool has_any = false;
    for (uint32_t i = 0; i < tree->metric_count; i++)
        has_any |= weight(tree, node, i) != 0;
    if (!has_any)
        return;
    flame_output *out = put_key(into, key);
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        flm_put_char(out, i ? ',' : '[');
        flame_output_decimal(out, weight(tree, node, i), tree->metrics[i].decimals);
    }
    flm_put_char(out, ']');
}

/* Writes a node up to its children. */
static void put_node(const json_writer *writer, size_t index)
{
    flame_output *out = writer->out;
    const flame_view *view = writer->view;
    const flame_tree *tree = view->tree;
    flame_row row = flm_view_row(view, index);
    object into = begin_object(out);
    if (index == 0) {
        put_header(put_key(&into, "libflame"), writer);
        put_string(&into, "name", STR("all"));
    } else {
        put_frame(writer, &into, &tree->frames[row.frame]);
    }

    uint32_t decimals = view->metric == FLAME_NONE ? 0 : tree->metrics[view->metric].decimals;
    decimal delta;
    flame_output_decimal(put_key(&into, "value"), row.total, decimals);
    if (view->baseline != FLAME_NONE &&
        flm_decimal_subtract((decimal){.value = row.total, .decimals = decimals},
                             flm_comparable_before(view, row.base_total), &delta))
        flame_output_decimal(put_key(&into, "delta"), delta.value, delta.decimals);
    put_weights(&into, "self", tree, flm_view_node(view, index), flm_tree_self);
    if (tree->time_ordered && index)
        put_weights(&into, "self_before", tree, flm_view_node(view, index), self_before);
    flm_put_char(put_key(&into, "children"), '[');
}

static flame_status emit_json(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    view_request request = {.metric = flm_args_text(args, "metric"), .lossless = true};
    flame_view *view;
    TRY(flm_view_new(tree, request, &view, err));
    const flame_context *ctx = flm_tree_ctx(tree);
    json_writer writer = {out, view,
                          .uses = flm_alloc_zeroed(ctx, tree->strings.count, sizeof(uint32_t))};
    flame_status status = writer.uses ? list_long_texts(&writer) : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = flm_list_samples(view, &writer.listing);
    for (size_t i = 0; status == FLAME_OK && i < view->count; i++, status = out->status) {
        put_node(&writer, i);
        bool is_last = i + 1 == view->count;
        uint32_t depth = view->entries[i].depth;
        uint32_t next_depth = is_last ? 0 : view->entries[i + 1].depth;
        for (uint32_t level = next_depth; level <= depth; level++)
            flm_put(out, STR("]}"));
        if (next_depth <= depth)
            flm_put(out, is_last ? STR("\n") : STR(",\n"));
    }
    flm_sample_listing_free(&writer.listing);
    VECTOR_FREE(ctx, &writer.long_texts);
    flm_free(ctx, writer.uses, tree->strings.count, sizeof(uint32_t));
    flame_view_free(view);
    return status;
}

static const flame_option options[] = {METRIC_OPTION};

const flame_plugin flm_emit_json = {
    PLUGIN(FLAME_EMITTER, "json", "The whole tree as JSON, which d3-flame-graph draws as it is"),
    WITH_OPTIONS(options),
    .suffixes = "json",
    .emit = emit_json,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES,
};
