/* speedscope's JSON, as sampled profiles: unlike evented ones, they can hold an empty stack. */
#include "base/units.h"
#include "io/output.h"
#include "view/view.h"

typedef struct open_row {
    flame_node_id node;
    uint32_t frame;  /* an index of the shared frames */
    int64_t written; /* of its self weight */
} open_row;

typedef struct writer {
    flame_output *out;
    const flame_view *view;
    flame_tree *shared; /* numbers the frames by what speedscope keeps of them */
    uint32_t *indexes;  /* for each of the tree's frames */
    open_row *path;

    /* One pass writes the stacks, and a second their weights. */
    uint32_t metric;
    bool of_weights, has_samples;
} writer;

static void put_string(flame_output *out, const char *lead, flame_str text)
{
    flm_put_text(out, lead);
    flm_put_char(out, '"');
    flm_put_escaped(out, FLAME_ESCAPE_JSON, text);
    flm_put_char(out, '"');
}

static flame_status number_frames(writer *state)
{
    const flame_view *view = state->view;
    memset(state->indexes, 0xFF, view->tree->frame_count * sizeof *state->indexes);
    for (size_t i = 1; i < view->count; i++) {
        flame_frame_id id = flm_view_row(view, i).frame;
        if (state->indexes[id] != FLAME_NONE)
            continue;
        flame_frame all = flm_frame(view->tree, id);
        flame_frame kept = {
            .name = all.name, .file = all.file, .line = all.line, .column = all.column};
        TRY(flm_tree_intern(state->shared, &kept, &state->indexes[id]));
    }
    return FLAME_OK;
}

static void put_frames(const writer *state)
{
    for (uint32_t i = 0; i < state->shared->frame_count; i++) {
        flame_frame frame = flm_frame(state->shared, i);
        put_string(state->out, i ? ",\n{\"name\":" : "\n{\"name\":", frame.name);
        if (frame.file.len)
            put_string(state->out, ",\"file\":", frame.file);
        if (frame.line)
            flm_put_format(state->out, ",\"line\":%u", frame.line);
        if (frame.column)
            flm_put_format(state->out, ",\"col\":%u", frame.column);
        flm_put_char(state->out, '}');
    }
}

static void put_sample(writer *state, uint32_t depth, int64_t weight)
{
    flame_output *out = state->out;
    if (state->has_samples)
        flm_put_char(out, ',');
    state->has_samples = true;
    if (state->of_weights) {
        flame_output_decimal(out, weight, state->view->tree->metrics[state->metric].decimals);
        return;
    }
    flm_put(out, STR("\n["));
    for (uint32_t level = 1; level <= depth; level++) {
        if (level > 1)
            flm_put_char(out, ',');
        flm_put_int(out, state->path[level].frame);
    }
    flm_put_char(out, ']');
}

/* Writes the self weight of an open row up to `due`. False if there was none. */
static bool catch_up(writer *state, uint32_t depth, int64_t due)
{
    if (due <= state->path[depth].written)
        return false;
    put_sample(state, depth, due - state->path[depth].written);
    state->path[depth].written = due;
    return true;
}

static void close_rows(writer *state, uint32_t depth, uint32_t down_to)
{
    const flame_tree *tree = state->view->tree;
    for (uint32_t level = depth + 1; level-- > down_to;)
        catch_up(state, level, flm_tree_self(tree, state->path[level].node, state->metric));
}

static void put_samples(writer *state, bool of_weights)
{
    const flame_view *view = state->view;
    const flame_tree *tree = view->tree;
    if (state->metric == FLAME_NONE)
        return;
    state->of_weights = of_weights;
    state->has_samples = false;
    state->path[0] = (open_row){.node = FLAME_ROOT};
    uint32_t depth = 0;
    for (size_t i = 1; i < view->count && state->out->status == FLAME_OK; i++) {
        flame_row row = flm_view_row(view, i);
        open_row next = {.node = flm_view_node(view, i), .frame = state->indexes[row.frame]};
        bool repeats = row.depth <= depth && state->path[row.depth].frame == next.frame;
        close_rows(state, depth, row.depth);
        depth = row.depth;
        if (tree->time_ordered) {
            int64_t before = tree->metrics[state->metric].self_before[next.node];
            int64_t self = flm_tree_self(tree, state->path[depth - 1].node, state->metric);
            /* A sample of no weight keeps two calls in a row from reading as one. */
            if (!catch_up(state, depth - 1, before < self ? before : self) && repeats)
                put_sample(state, depth - 1, 0);
        }
        state->path[depth] = next;
    }
    close_rows(state, depth, 0);
}

static const char *unit_of(const tree_metric *metric)
{
    unit_info unit = flm_unit(metric->unit);
    int64_t most = unit.dimension == DIMENSION_TIME ? flm_unit("seconds").factor : 1;
    return unit.dimension != DIMENSION_OTHER && unit.factor <= most ? unit.name : "none";
}

/* `name` is NULL for that of the metric. */
static void put_profile(writer *state, uint32_t index, const char *name)
{
    static const tree_metric none = {.name = "samples", .unit = "count"};
    const tree_metric *metric = index == FLAME_NONE ? &none : &state->view->tree->metrics[index];
    state->metric = index;
    put_string(state->out, "{\"type\":\"sampled\",\"name\":", flm_str(name ? name : metric->name));
    flm_put_format(state->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%s,\"samples\":[",
                   unit_of(metric), flm_format_decimal(metric->total, metric->decimals).text);
    put_samples(state, false);
    flm_put_text(state->out, "],\n\"weights\":[");
    put_samples(state, true);
    flm_put_text(state->out, "]}");
}

static void put_file(writer *state)
{
    const flame_view *view = state->view;
    bool is_diff = view->baseline != FLAME_NONE;
    const char *title = flm_tree_get_meta(view->tree, "title");
    flm_put_text(state->out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"");
    if (title)
        put_string(state->out, ",\"name\":", flm_str(title));
    flm_put_format(state->out, ",\"exporter\":\"libflame\",\"activeProfileIndex\":%d", is_diff);
    flm_put_text(state->out, ",\"shared\":{\"frames\":[");
    put_frames(state);
    flm_put_text(state->out, "]},\n\"profiles\":[");
    if (is_diff) {
        put_profile(state, view->baseline, "before");
        flm_put_text(state->out, ",\n");
    }
    put_profile(state, view->metric, is_diff ? "after" : NULL);
    flm_put_text(state->out, "]}\n");
}

static flame_status check_signs(const flame_view *view, flame_error *err)
{
    for (size_t i = 0; i < view->count; i++) {
        flame_row row = flm_view_row(view, i);
        if (row.self < 0 || row.base_self < 0)
            return flm_error(
                err, FLAME_ERR_MISMATCH,
                "speedscope cannot hold negative weights; write json or pprof instead");
    }
    return FLAME_OK;
}

static flame_status write_view(const flame_view *view, flame_output *out)
{
    const flame_context *ctx = flm_tree_ctx(view->tree);
    size_t levels = (size_t)view->max_depth + 1;
    writer state = {.out = out, .view = view};
    state.indexes = flm_alloc(ctx, view->tree->frame_count, sizeof *state.indexes);
    state.path = flm_alloc(ctx, levels, sizeof *state.path);
    flame_status status = FLAME_ERR_MEMORY;
    if (state.indexes && state.path)
        status = flm_tree_new(ctx, (tree_settings){0}, &state.shared);
    if (status == FLAME_OK)
        status = number_frames(&state);
    if (status == FLAME_OK)
        put_file(&state);
    flame_tree_free(state.shared);
    flm_free(ctx, state.path, levels, sizeof *state.path);
    flm_free(ctx, state.indexes, view->tree->frame_count, sizeof *state.indexes);
    return status;
}

static flame_status emit_speedscope(void *user, const flame_args *args, const flame_tree *tree,
                                    flame_output *out, flame_error *err)
{
    (void)user;
    view_request request = {.metric = flm_args_text(args, "metric"), .lossless = true};
    flame_view *view;
    TRY(flm_view_new(tree, request, &view, err));
    flame_status status = check_signs(view, err);
    if (status == FLAME_OK)
        status = write_view(view, out);
    flame_view_free(view);
    return status;
}

static const flame_option options[] = {METRIC_OPTION};

const flame_plugin flm_emit_speedscope = {
    PLUGIN(FLAME_EMITTER, "speedscope", "One metric as JSON for speedscope, keeping time order"),
    WITH_OPTIONS(options),
    .suffixes = "speedscope.json",
    .emit = emit_speedscope,
};
