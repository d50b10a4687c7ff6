/*
 * The samples of a pprof profile, from a walk through the tree.
 *
 * A node's self weight is written in stretches: one, or in time order one between each two of its
 * calls. A stretch is filled from the node's kept samples, and what they leave has no labels.
 */
#include "formats/pprof/tables.h"
#include "primitives/sort.h"
#include "view/samples.h"

enum { LOCATION_ID_MAX_BYTES = 5 };

/* A node on the way from the root to the one at hand. */
typedef struct open_call {
    flame_node_id node;
    chain_id chain;            /* FLAME_NONE for the root */
    size_t callers_len;        /* the bytes of the path that hold the locations above its own */
    flame_node_id last_callee; /* in time order; self weight ahead of it has been written */
    uint32_t next_sample, end_of_samples;
} open_call;

typedef struct sample_walk {
    pprof_writer *writer;
    const sample_type *types;
    sample_listing listing;  /* in the order of rows */
    open_call *calls;        /* by depth */
    char *path_end;          /* location ids grow down from here, as the leaf comes first */
    size_t new_calls;        /* at the leaf's end of the path, and in no sample so far */
    int64_t *stretch, *part; /* per metric */
    int64_t *written;        /* per depth and metric: of the call's next sample */
} sample_walk;

/* Ends the path at a call, and returns its length. */
static size_t end_path(const sample_walk *walk, const open_call *call)
{
    if (call->chain == FLAME_NONE)
        return 0;
    char id[VARINT_MAX_BYTES];
    size_t len = flm_varint_encode(flm_pprof_location_id(walk->writer, call->chain), id);
    memcpy(walk->path_end - call->callers_len - len, id, len);
    return call->callers_len + len;
}

static void put_sample(sample_walk *walk, const open_call *call, const int64_t *values,
                       sample_context context)
{
    const flame_tree *tree = walk->writer->tree;
    bool has_weight = false;
    for (uint32_t i = 0; i < tree->metric_count && !has_weight; i++)
        has_weight = values[i] != 0;
    if (!has_weight)
        return;

    wire_writer *wire = &walk->writer->wire;
    size_t path_len = end_path(walk, call), sample = flm_wire_open(wire, PROFILE_SAMPLE);
    if (path_len)
        flm_wire_put_bytes(wire, SAMPLE_LOCATION, (flame_str){walk->path_end - path_len, path_len});
    size_t start = flm_wire_open(wire, SAMPLE_VALUE);
    for (const sample_type *type = walk->types; type < walk->types + tree->metric_count; type++)
        flm_wire_put_varint(wire, (uint64_t)values[type->metric] * (uint64_t)type->scale);
    flm_wire_close(wire, start);
    flm_pprof_put_labels(walk->writer, context.labels);
    if (tree->time_ordered)
        flm_wire_put_integer(wire, SAMPLE_NEW_CALLS, walk->new_calls);
    if (walk->writer->has_sample_times) {
        flm_wire_put_integer(wire, SAMPLE_TIME, (uint64_t)context.time ^ (uint64_t)INT64_MIN);
        flm_wire_put_integer(wire, SAMPLE_DURATION, (uint64_t)context.duration);
    }
    flm_wire_close(wire, sample);
    flm_pprof_flush(walk->writer);
    walk->new_calls = 0;
}

/* Writes what fits of the call's next sample, and tells whether that was the rest of it. */
static bool put_part(sample_walk *walk, size_t depth, bool is_last_stretch)
{
    const flame_tree *tree = walk->writer->tree;
    const open_call *call = &walk->calls[depth];
    uint32_t sample = walk->listing.samples[call->next_sample];
    int64_t *written = walk->written + depth * tree->metric_count;
    bool is_done = true;
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        int64_t rest = flm_sample_value(tree, sample, i) - written[i];
        int64_t room = walk->stretch[i] > 0 ? walk->stretch[i] : 0;
        walk->part[i] = is_last_stretch || rest < room ? rest : room;
        walk->stretch[i] = (int64_t)((uint64_t)walk->stretch[i] - (uint64_t)walk->part[i]);
        written[i] += walk->part[i];
        is_done &= walk->part[i] == rest;
    }
    put_sample(walk, call, walk->part, flm_sample_context(tree, sample));
    if (is_done)
        memset(written, 0, tree->metric_count * sizeof *written);
    return is_done;
}

/* Writes the self weight of a call from its last callee up to the `next`, or FLAME_NONE. */
static void put_stretch(sample_walk *walk, size_t depth, flame_node_id next)
{
    const flame_tree *tree = walk->writer->tree;
    open_call *call = &walk->calls[depth];
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        const int64_t *before = tree->metrics[i].self_before;
        int64_t until = next == FLAME_NONE ? flm_tree_self(tree, call->node, i) : before[next];
        walk->stretch[i] =
            until - (call->last_callee == FLAME_NONE ? 0 : before[call->last_callee]);
    }
    call->last_callee = next;
    while (call->next_sample < call->end_of_samples && put_part(walk, depth, next == FLAME_NONE))
        call->next_sample++;
    put_sample(walk, call, walk->stretch, NO_CONTEXT);
}

static void enter_call(sample_walk *walk, size_t depth, flame_node_id node, uint32_t *next_sample)
{
    const flame_tree *tree = walk->writer->tree;
    open_call call = {node, FLAME_NONE, 0, FLAME_NONE, *next_sample, *next_sample};
    while (call.end_of_samples < walk->listing.count &&
           flm_sample_node(tree, walk->listing.samples[call.end_of_samples]) == node)
        *next_sample = ++call.end_of_samples;
    if (depth) {
        const open_call *caller = &walk->calls[depth - 1];
        if (tree->time_ordered)
            put_stretch(walk, depth - 1, node);
        call.chain = flm_pprof_chain(walk->writer, caller->chain, tree->nodes[node].frame);
        call.callers_len =
            call.chain < tree->frame_count ? end_path(walk, caller) : caller->callers_len;
        walk->new_calls++;
    }
    walk->calls[depth] = call;
}

static void leave_call(sample_walk *walk, size_t depth)
{
    put_stretch(walk, depth, FLAME_NONE);
    walk->new_calls -= walk->new_calls > 0;
}

static uint64_t row_of_sample(const void *user, uint32_t sample)
{
    const sample_listing *listing = user;
    return listing->rows[flm_sample_node(listing->tree, sample)];
}

static flame_status walk_rows(sample_walk *walk, const flame_view *view)
{
    const wire_writer *wire = &walk->writer->wire;
    sample_listing *listing = &walk->listing;
    /* Samples with nothing of their own to write are no more than their nodes' weight. */
    if (walk->writer->has_sample_times || flm_label_set_count(view->tree) > 1)
        TRY(flm_list_samples(view, listing));
    TRY(flm_sort_ids_by_key(wire->ctx, listing->samples, listing->count, row_of_sample, NULL,
                            listing));
    size_t open = 0;
    uint32_t next_sample = 0;
    for (size_t row = 0; row < view->count && wire->status == FLAME_OK; row++) {
        while (open > view->entries[row].depth)
            leave_call(walk, --open);
        enter_call(walk, open++, flm_view_node(view, row), &next_sample);
    }
    while (open > 0 && wire->status == FLAME_OK)
        leave_call(walk, --open);
    return FLAME_OK;
}

flame_status flm_pprof_put_samples(pprof_writer *writer, const sample_type *types, flame_error *err)
{
    const flame_context *ctx = writer->wire.ctx;
    flame_view *view = NULL;
    TRY(flm_view_new(writer->tree, (view_request){.lossless = true}, &view, err));

    size_t levels = (size_t)view->max_depth + 1, metrics = writer->tree->metric_count;
    size_t lists = 2 + (flm_sample_count(writer->tree) ? levels : 0);
    char *path = flm_alloc(ctx, levels, LOCATION_ID_MAX_BYTES);
    sample_walk walk = {.writer = writer,
                        .types = types,
                        .calls = flm_alloc(ctx, levels, sizeof *walk.calls),
                        .stretch = flm_alloc_zeroed(ctx, lists * metrics, sizeof(int64_t))};
    flame_status status = FLAME_ERR_MEMORY;
    if (path && walk.calls && walk.stretch) {
        walk.path_end = path + levels * LOCATION_ID_MAX_BYTES;
        walk.part = walk.stretch + metrics;
        walk.written = walk.part + metrics;
        status = walk_rows(&walk, view);
    }
    flm_sample_listing_free(&walk.listing);
    flm_free(ctx, walk.stretch, lists * metrics, sizeof(int64_t));
    flm_free(ctx, walk.calls, levels, sizeof *walk.calls);
    flm_free(ctx, path, levels, LOCATION_ID_MAX_BYTES);
    flame_view_free(view);
    return status;
}
