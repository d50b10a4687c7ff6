/* speedscope's JSON, as sampled profiles: unlike evented ones, they can hold an empty stack. */
#include "io/output.h"
#include "plugin/inferred.h"
#include "primitives/sort.h"
#include "tree/rebuild.h"
#include "units/units.h"
#include "view/samples.h"

typedef struct open_row {
    flame_node_id node;
    uint32_t frame;  /* an index of the shared frames */
    int64_t written; /* of its self weight */
} open_row;

typedef struct writer {
    flame_output *out;
    const flame_view *view;
    flame_tree *shared; /* numbers the frames by what speedscope keeps of them */
    frame_map map;
    open_row *path;

    /* One pass writes the stacks, and a second their weights. */
    uint32_t metric;
    bool of_weights, has_samples;

    /* For a profile of each thread: its samples stand together. */
    sample_listing listing;
    uint32_t *threads; /* per set number */
    int64_t *remainders;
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
    TRY(flm_frame_map_init(&state->map, view->tree, state->shared));
    for (size_t i = 1; i < view->count; i++) {
        flame_frame_id id = flm_view_row(view, i).frame;
        if (state->map.frames[id] != FLAME_NONE)
            continue;
        const tree_frame *all = &view->tree->frames[id];
        tree_frame kept = {.name = all->name};
        /* A long text is not written again for each of its places. */
        if (flm_max_size(flm_tree_string(view->tree, all->name).len,
                         flm_tree_string(view->tree, all->file).len) <= LONG_STRING)
            kept = (tree_frame){
                .name = all->name, .file = all->file, .line = all->line, .column = all->column};
        TRY(flm_frame_map_string(&state->map, &kept.name));
        TRY(flm_frame_map_string(&state->map, &kept.file));
        TRY(flm_tree_intern_parts(state->shared, &kept, &state->map.frames[id]));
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

static decimal shown_weight(const writer *state, int64_t weight)
{
    if (state->metric == FLAME_NONE)
        return (decimal){0};
    if (state->metric == state->view->baseline)
        return flm_comparable_before(state->view, weight);
    return (decimal){.value = weight,
                     .decimals = state->view->tree->metrics[state->metric].decimals};
}

static void put_sample(writer *state, uint32_t depth, int64_t weight)
{
    flame_output *out = state->out;
    if (state->has_samples)
        flm_put_char(out, ',');
    state->has_samples = true;
    if (state->of_weights) {
        decimal shown = shown_weight(state, weight);
        flame_output_decimal(out, shown.value, shown.decimals);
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
        open_row next = {.node = flm_view_node(view, i), .frame = state->map.frames[row.frame]};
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

/* Writes all of a profile that follows its name. `put` makes each of the two passes. */
static void put_content(writer *state, int64_t total, void (*put)(writer *, bool of_weights))
{
    const flame_tree *tree = state->view->tree;
    decimal end = shown_weight(state, total);
    flm_put_format(state->out, "\",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%s,\"samples\":[",
                   state->metric == FLAME_NONE ? "none" : unit_of(&tree->metrics[state->metric]),
                   flm_format_decimal(end.value, end.decimals).text);
    put(state, false);
    flm_put_text(state->out, "],\n\"weights\":[");
    put(state, true);
    flm_put_text(state->out, "]}");
}

#define PROFILE_OPENING "{\"type\":\"sampled\",\"name\":\""

/* `name` is NULL for that of the metric. */
static void put_profile(writer *state, uint32_t index, const char *name)
{
    static const tree_metric none = {.name = "samples"};
    const tree_metric *metric = index == FLAME_NONE ? &none : &state->view->tree->metrics[index];
    state->metric = index;
    flm_put_text(state->out, PROFILE_OPENING);
    flm_put_escaped(state->out, FLAME_ESCAPE_JSON, flm_str(name ? name : metric->name));
    put_content(state, metric->total, put_samples);
}

/* ---- A profile for each thread ---- */

static const char *const thread_keys[] = {"pid", "tid", "thread"};

static int compare_threads(const void *user, uint32_t a, uint32_t b)
{
    const sample_listing *listing = user;
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(thread_keys) && !order; i++) {
        flame_str first = flm_label_value(listing->tree, listing->sets[a], thread_keys[i]);
        flame_str second = flm_label_value(listing->tree, listing->sets[b], thread_keys[i]);
        order = i < 2 ? COMPARE(first.len, second.len) : 0; /* the ids are numbers */
        order = order ? order : flm_str_compare(first, second);
    }
    return order;
}

static uint64_t thread_of(const void *user, uint32_t sample)
{
    const writer *state = user;
    return state
        ->threads[state->listing.set_numbers[flm_sample_context(state->view->tree, sample).labels]];
}

/* The profile's name stands for the frames of the thread and its process. */
static void put_stack(writer *state, flame_node_id leaf, int64_t weight)
{
    const flame_tree *tree = state->view->tree;
    if (weight <= 0)
        return;
    uint32_t depth = 0;
    for (int pass = 0; pass < 2 && !state->of_weights; pass++) {
        uint32_t level = depth;
        for (flame_node_id node = leaf; node != FLAME_ROOT; node = tree->nodes[node].parent) {
            flame_frame_id frame = tree->nodes[node].frame;
            if (tree->frames[frame].kind == FLAME_KIND_THREAD ||
                tree->frames[frame].kind == FLAME_KIND_PROCESS)
                continue;
            if (pass == 0)
                depth++;
            else
                state->path[level--].frame = state->map.frames[frame];
        }
    }
    put_sample(state, depth, weight);
}

/* Writes the samples that are left in the listing, or else the weight that is in none. */
static void put_thread(writer *state, bool of_weights)
{
    const flame_view *view = state->view;
    state->of_weights = of_weights;
    state->has_samples = false;
    for (uint32_t i = 0; i < state->listing.count; i++) {
        uint32_t sample = state->listing.samples[i];
        put_stack(state, flm_sample_node(view->tree, sample),
                  flm_sample_value(view->tree, sample, state->metric));
    }
    for (size_t row = 0; !state->listing.count && row < view->count; row++)
        put_stack(state, flm_view_node(view, row), state->remainders[flm_view_node(view, row)]);
}

static void put_thread_name(const writer *state, flame_labels_id set)
{
    flame_str name = flm_label_value(state->view->tree, set, "thread");
    flame_str tid = flm_label_value(state->view->tree, set, "tid");
    if (!name.len && !tid.len) {
        name = flm_label_value(state->view->tree, set, "process");
        tid = flm_label_value(state->view->tree, set, "pid");
    }
    flm_put_text(state->out, PROFILE_OPENING);
    flm_put_escaped(state->out, FLAME_ESCAPE_JSON, name.len || tid.len ? name : STR("[no thread]"));
    if (tid.len && !memmem(name.data, name.len, tid.data, tid.len)) {
        flm_put_text(state->out, name.len ? " (" : "Thread (");
        flm_put_escaped(state->out, FLAME_ESCAPE_JSON, tid);
        flm_put_char(state->out, ')');
    }
}

static void put_threads(const writer *state)
{
    const flame_tree *tree = state->view->tree;
    const uint32_t *next = state->listing.samples, *end = next + state->listing.count;
    int64_t rest = tree->metrics[state->view->metric].total;
    while (next < end || rest) {
        writer part = *state;
        int64_t total = next < end ? 0 : rest;
        part.metric = state->view->metric;
        part.listing.samples += next - state->listing.samples;
        for (part.listing.count = 0;
             next < end && thread_of(state, *next) == thread_of(state, part.listing.samples[0]);
             part.listing.count++)
            total += flm_sample_value(tree, *next++, part.metric);
        rest -= total;
        put_thread_name(state, part.listing.count ? flm_sample_context(tree, next[-1]).labels
                                                  : FLAME_NO_LABELS);
        put_content(&part, total, put_thread);
        flm_put_text(state->out, next < end || rest ? ",\n" : "");
    }
}

/* Leaves the listing empty unless there are several threads, whose calls it can put in order. */
static flame_status sort_into_threads(writer *state, uint32_t *order)
{
    const flame_view *view = state->view;
    const flame_context *ctx = flm_tree_ctx(view->tree);
    sample_listing *listing = &state->listing;
    TRY(flm_list_samples(view, listing));
    for (uint32_t number = 0; number < listing->set_count; number++)
        order[number] = number;
    TRY(flm_sort_ids(ctx, order, listing->set_count, compare_threads, listing));
    for (uint32_t i = 0, thread = 0; i < listing->set_count; i++)
        state->threads[order[i]] = thread += i && compare_threads(listing, order[i - 1], order[i]);
    TRY(flm_sort_ids_by_key(ctx, listing->samples, listing->count, thread_of, NULL, state));
    TRY(flm_tree_remainders(view->tree, view->metric, state->remainders));
    bool suits = listing->count && thread_of(state, listing->samples[0]) !=
                                       thread_of(state, listing->samples[listing->count - 1]);
    for (uint32_t i = 0; i < listing->count; i++)
        suits &= flm_sample_value(view->tree, listing->samples[i], view->metric) >= 0;
    for (flame_node_id node = 0; node < view->tree->node_count; node++)
        suits &= state->remainders[node] >= 0;
    listing->count = suits ? listing->count : 0;
    return FLAME_OK;
}

static void put_file(writer *state)
{
    const flame_view *view = state->view;
    bool is_diff = view->baseline != FLAME_NONE;
    const char *title = flm_tree_get_meta(view->tree, "title");
    flm_put_text(state->out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"");
    if (title || flm_is_inferred(view->tree)) {
        flm_put_text(state->out, ",\"name\":\"");
        flm_put_escaped(state->out, FLAME_ESCAPE_JSON, flm_str(title ? title : "Profile"));
        flm_put_format(state->out, "%s\"", flm_title_ending(view->tree, title));
    }
    flm_put_format(state->out, ",\"exporter\":\"libflame\",\"activeProfileIndex\":%d", is_diff);
    flm_put_text(state->out, ",\"shared\":{\"frames\":[");
    put_frames(state);
    flm_put_text(state->out, "]},\n\"profiles\":[");
    if (is_diff) {
        put_profile(state, view->baseline, "before");
        flm_put_text(state->out, ",\n");
    }
    if (state->listing.count)
        put_threads(state);
    else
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
    state.path = flm_alloc(ctx, levels, sizeof *state.path);
    flame_status status = FLAME_ERR_MEMORY;
    const flame_tree *tree = view->tree;
    bool by_thread = flm_label_set_count(tree) > 2 && view->metric != FLAME_NONE &&
                     view->baseline == FLAME_NONE &&
                     (!tree->time_ordered || flm_tree_wants(tree, FLAME_KEEP_TIME));
    size_t sets = by_thread ? flm_label_set_count(tree) : 0,
           nodes = by_thread ? tree->node_count : 0;
    state.threads = flm_alloc(ctx, 2 * sets, sizeof *state.threads);
    state.remainders = flm_alloc(ctx, nodes, sizeof *state.remainders);
    if (state.path && state.threads && state.remainders)
        status = flm_tree_new(ctx, (tree_settings){0}, &state.shared);
    if (status == FLAME_OK)
        status = number_frames(&state);
    if (status == FLAME_OK && by_thread)
        status = sort_into_threads(&state, state.threads + sets);
    if (status == FLAME_OK)
        put_file(&state);
    flm_sample_listing_free(&state.listing);
    flm_free(ctx, state.remainders, nodes, sizeof *state.remainders);
    flm_free(ctx, state.threads, 2 * sets, sizeof *state.threads);
    flm_frame_map_free(&state.map);
    flame_tree_free(state.shared);
    flm_free(ctx, state.path, levels, sizeof *state.path);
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
    PLUGIN(FLAME_EMITTER, "speedscope",
           "One metric as JSON for speedscope, by thread and in time order"),
    WITH_OPTIONS(options),
    .suffixes = "speedscope.json",
    .emit = emit_speedscope,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES,
};
