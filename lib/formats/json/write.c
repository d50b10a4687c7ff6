/* Our own JSON: what d3-flame-graph draws, with all else that a tree holds. See docs/json.md. */
#include "base/unicode.h"
#include "formats/json/spelling.h"
#include "io/output.h"
#include "view/view.h"

#include <inttypes.h>

/* An object being written. */
typedef struct object {
    flame_output *out;
    bool has_members;
} object;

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

static void put_header(flame_output *out, const flame_tree *tree)
{
    flm_put_format(out, "{\"format\":1,\"order\":\"%s\",\"metrics\":[",
                   tree->time_ordered ? "time" : "merged");
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        flm_put_text(out, i ? "," : "");
        put_metric(out, &tree->metrics[i]);
    }
    flm_put_text(out, "],\"meta\":[");
    for (uint32_t i = 0; i < tree->meta_count; i++) {
        flm_put_text(out, i ? "," : "");
        object entry = begin_object(out);
        put_string(&entry, "key", flm_str(tree->meta[i].key));
        put_string(&entry, "value", flm_str(tree->meta[i].value));
        flm_put_char(out, '}');
    }
    flm_put_text(out, "]}");
}

static void put_frame(object *node, const flame_frame *frame)
{
    put_string(node, "name", frame->name);
    if (!(frame->module.len || frame->file.len || frame->build_id.len || frame->address ||
          frame->line || frame->column || frame->kind || frame->flags))
        return;
    object into = begin_object(put_key(node, "frame"));
    if (frame->module.len)
        put_string(&into, "module", frame->module);
    if (frame->build_id.len)
        put_string(&into, "build_id", frame->build_id);
    if (frame->address)
        flm_put_format(put_key(&into, "address"), "\"0x%" PRIx64 "\"", frame->address);
    if (frame->file.len)
        put_string(&into, "file", frame->file);
    if (frame->line)
        flm_put_int(put_key(&into, "line"), frame->line);
    if (frame->column)
        flm_put_int(put_key(&into, "column"), frame->column);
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
static void put_node(flame_output *out, const flame_view *view, size_t index)
{
    const flame_tree *tree = view->tree;
    flame_row row = flm_view_row(view, index);
    object into = begin_object(out);
    if (index == 0)
        put_header(put_key(&into, "libflame"), tree);
    flame_frame frame = index ? flm_frame(tree, row.frame) : (flame_frame){.name = STR("all")};
    put_frame(&into, &frame);

    uint32_t decimals = view->metric == FLAME_NONE ? 0 : tree->metrics[view->metric].decimals;
    int64_t delta;
    flame_output_decimal(put_key(&into, "value"), row.total, decimals);
    if (view->baseline != FLAME_NONE && !__builtin_sub_overflow(row.total, row.base_total, &delta))
        flame_output_decimal(put_key(&into, "delta"), delta, decimals);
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
    for (size_t i = 0; i < view->count && out->status == FLAME_OK; i++) {
        put_node(out, view, i);
        bool is_last = i + 1 == view->count;
        uint32_t depth = view->entries[i].depth;
        uint32_t next_depth = is_last ? 0 : view->entries[i + 1].depth;
        for (uint32_t level = next_depth; level <= depth; level++)
            flm_put(out, STR("]}"));
        if (next_depth <= depth)
            flm_put(out, is_last ? STR("\n") : STR(",\n"));
    }
    flame_view_free(view);
    return out->status;
}

static const flame_option options[] = {METRIC_OPTION};

const flame_plugin flm_emit_json = {
    PLUGIN(FLAME_EMITTER, "json", "The whole tree as JSON, which d3-flame-graph draws as it is"),
    WITH_OPTIONS(options),
    .suffixes = "json",
    .emit = emit_json,
};
