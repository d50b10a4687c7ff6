/* Reading the tree in a page's payload. */
#include "formats/html/schema.h"

/* A node whose children are still coming. */
typedef struct open_node {
    flame_node_id node;
    uint64_t children_left;
} open_node;

/* One metric of an open node. In time order, its self weight is added between its calls. */
typedef struct open_weight {
    int64_t self, added;
} open_weight;

typedef struct weight_columns {
    wire_reader self, self_before;
} weight_columns;

typedef struct payload_reader {
    flame_input *in;
    flame_tree *tree;
    payload_part part, samples;
    wire_reader start_lines;     /* those that are left, if the page has any */
    VECTOR(flame_node_id) nodes; /* per row, if samples are to be read */
    bool in_time;                /* the payload is in time order, whatever the tree is */
    byte_buffer pair;
    VECTOR(string_id) strings;
    VECTOR(flame_frame_id) frames;
    VECTOR(weight_columns) metrics;
    VECTOR(open_node) path;
    VECTOR(open_weight) weights; /* for each node of `path`, one for each metric */
} payload_reader;

/* Two texts as C strings, valid until the next two are taken. */
static flame_status take_pair(payload_reader *r, const char **first, const char **second)
{
    size_t second_at = 0;
    r->pair.count = 0;
    for (int i = 0; i < 2; i++) {
        flame_str text = STR("");
        second_at = r->pair.count;
        TRY(flm_take_text(&r->part, &r->part.rest, &text));
        TRY(flm_buffer_append(r->in->ctx, &r->pair, text.data, text.len));
        TRY(flm_buffer_append(r->in->ctx, &r->pair, "", 1));
    }
    *first = r->pair.items;
    *second = r->pair.items + second_at;
    return FLAME_OK;
}

static flame_status read_header(payload_reader *r, const flame_args *args)
{
    if (!flm_str_starts(flm_wire_rest(r->part.rest), PAYLOAD_MAGIC))
        return flm_payload_damaged(r->in, "it does not start as one of ours");
    r->part.rest.at += strlen(PAYLOAD_MAGIC);
    uint32_t version = 0;
    TRY(flm_take_uint32(&r->part, &r->part.rest, &version));
    if (version != PAYLOAD_VERSION)
        return flm_input_fail(r->in, FLAME_ERR_UNSUPPORTED,
                              "the page's payload has version %u, and this libflame reads "
                              "version %d; use a newer one",
                              (unsigned)version, PAYLOAD_VERSION);
    uint64_t in_time = 0;
    TRY(flm_take_number(&r->part, &r->part.rest, 1, &in_time));
    r->in_time = in_time;
    return in_time && !flm_args_given(args, "order") ? flm_tree_use_time_order(r->tree) : FLAME_OK;
}

static flame_status read_meta(payload_reader *r)
{
    size_t count = 0;
    TRY(flm_take_count(&r->part, &r->part.rest, &count));
    for (; count > 0; count--) {
        const char *key, *value;
        TRY(take_pair(r, &key, &value));
        flame_status status = flame_tree_set_meta(r->tree, key, value);
        TRY(status == FLAME_ERR_ARGUMENT ? flm_payload_damaged(r->in, "a key is empty") : status);
    }
    return FLAME_OK;
}

static flame_status read_metrics(payload_reader *r)
{
    size_t count = 0;
    TRY(flm_take_count(&r->part, &r->part.rest, &count));
    for (size_t i = 0; i < count; i++) {
        flame_metric metric = {0};
        TRY(take_pair(r, &metric.name, &metric.unit));
        TRY(flm_take_uint32(&r->part, &r->part.rest, &metric.decimals));
        TRY(flm_take_uint32(&r->part, &r->part.rest, &metric.flags));
        TRY(flm_take_uint32(&r->part, &r->part.rest, &metric.run));
        uint32_t index = FLAME_NONE;
        flame_status status = flm_tree_add_metric(r->tree, metric, &index);
        if (status == FLAME_ERR_MEMORY || status == FLAME_ERR_LIMIT)
            return status;
        if (status != FLAME_OK || index != i)
            return flm_payload_damaged(r->in, "its metrics do not fit together");
        TRY(VECTOR_PUSH(r->in->ctx, &r->metrics, (weight_columns){0}));
    }
    return FLAME_OK;
}

static flame_status read_strings(payload_reader *r)
{
    size_t count = 0;
    wire_reader lengths;
    TRY(flm_take_count(&r->part, &r->part.rest, &count));
    TRY(flm_take_column(&r->part, count, &lengths));
    for (; count > 0; count--) {
        flame_str text = STR("");
        string_id id;
        TRY(flm_take_text(&r->part, &lengths, &text));
        TRY(flm_tree_intern_string(r->tree, text, &id));
        TRY(VECTOR_PUSH(r->in->ctx, &r->strings, id));
    }
    return FLAME_OK;
}

static flame_status read_frame(payload_reader *r, wire_reader columns[FRAME_FIELDS])
{
    tree_frame frame = {0};
    uint32_t *const fields[FRAME_FIELDS] = {
        [FRAME_NAME] = &frame.name, [FRAME_MODULE] = &frame.module,
        [FRAME_FILE] = &frame.file, [FRAME_BUILD_ID] = &frame.build_id,
        [FRAME_LINE] = &frame.line, [FRAME_COLUMN] = &frame.column,
        [FRAME_KIND] = &frame.kind, [FRAME_FLAGS] = &frame.flags,
    };
    for (frame_field field = 0; field < FRAME_FIELDS; field++) {
        if (field < FRAME_STRING_FIELDS)
            TRY(flm_take_id(&r->part, &columns[field], r->strings.items, r->strings.count,
                            fields[field]));
        else if (field == FRAME_ADDRESS)
            TRY(flm_take_number(&r->part, &columns[field], UINT64_MAX, &frame.address));
        else
            TRY(flm_take_uint32(&r->part, &columns[field], fields[field]));
    }
    if (r->start_lines.at)
        TRY(flm_take_uint32(&r->samples, &r->start_lines, &frame.start_line));
    flame_frame_id id;
    TRY(flm_tree_intern_parts(r->tree, &frame, &id));
    return VECTOR_PUSH(r->in->ctx, &r->frames, id);
}

static flame_status read_frames(payload_reader *r)
{
    size_t count = 0;
    wire_reader columns[FRAME_FIELDS];
    TRY(flm_take_count(&r->part, &r->part.rest, &count));
    for (frame_field field = 0; field < FRAME_FIELDS; field++)
        TRY(flm_take_column(&r->part, count, &columns[field]));
    if (!flm_wire_done(r->samples.rest))
        TRY(flm_take_column(&r->samples, count, &r->start_lines));
    for (; count > 0; count--)
        TRY(read_frame(r, columns));
    return FLAME_OK;
}

/* Brings the self weight of the innermost open node to what it was ahead of its next child, or
 * else to all of it. */
static flame_status add_self(payload_reader *r, bool up_to_child)
{
    flame_node_id node = r->path.items[r->path.count - 1].node;
    for (uint32_t metric = 0; metric < r->metrics.count; metric++) {
        open_weight *weight = &r->weights.items[r->weights.count - r->metrics.count + metric];
        int64_t reached = weight->self, step;
        if (up_to_child)
            TRY(flm_take_weight(&r->part, &r->metrics.items[metric].self_before, &reached));
        if (__builtin_sub_overflow(reached, weight->added, &step) ||
            !flm_tree_has_room(r->tree, metric, step))
            return flm_input_fail(r->in, FLAME_ERR_OVERFLOW, "the weights do not fit in 64 bits");
        TRY(flm_tree_add(r->tree, node, metric, step));
        weight->added = reached;
    }
    return FLAME_OK;
}

static flame_status enter_node(payload_reader *r, flame_node_id node, wire_reader *child_counts)
{
    open_node entered = {.node = node};
    TRY(flm_input_check_depth(r->in, r->path.count));
    TRY(flm_take_number(&r->part, child_counts, UINT32_MAX, &entered.children_left));
    TRY(VECTOR_PUSH(r->in->ctx, &r->path, entered));
    for (size_t metric = 0; metric < r->metrics.count; metric++) {
        open_weight weight = {0};
        TRY(flm_take_weight(&r->part, &r->metrics.items[metric].self, &weight.self));
        TRY(VECTOR_PUSH(r->in->ctx, &r->weights, weight));
    }
    return FLAME_OK;
}

static flame_status leave_finished_nodes(payload_reader *r)
{
    while (r->path.count && r->path.items[r->path.count - 1].children_left == 0) {
        TRY(add_self(r, false));
        r->path.count--;
        r->weights.count -= r->metrics.count;
    }
    return FLAME_OK;
}

static flame_status make_child(payload_reader *r, wire_reader *frames, flame_node_id *out)
{
    open_node *parent = &r->path.items[r->path.count - 1];
    flame_frame_id frame = FLAME_NONE;
    parent->children_left--;
    TRY(flm_take_id(&r->part, frames, r->frames.items, r->frames.count, &frame));
    if (r->in_time)
        TRY(add_self(r, true));
    return r->tree->time_ordered ? flm_tree_start_call(r->tree, parent->node, frame, out)
                                 : flm_tree_descend(r->tree, parent->node, frame, out);
}

static flame_status read_nodes(payload_reader *r)
{
    size_t count = 0;
    wire_reader frames, child_counts;
    TRY(flm_take_count(&r->part, &r->part.rest, &count));
    if (count == 0)
        return flm_payload_damaged(r->in, "it has no root");
    TRY(flm_take_column(&r->part, count - 1, &frames));
    TRY(flm_take_column(&r->part, count, &child_counts));
    for (size_t metric = 0; metric < r->metrics.count; metric++) {
        TRY(flm_take_column(&r->part, count, &r->metrics.items[metric].self));
        TRY(flm_take_column(&r->part, r->in_time ? count - 1 : 0,
                            &r->metrics.items[metric].self_before));
    }

    for (flame_node_id node = FLAME_ROOT;;) {
        TRY(enter_node(r, node, &child_counts));
        TRY(flm_input_work(r->in, 1));
        if (r->tree->keeps)
            TRY(VECTOR_PUSH(r->in->ctx, &r->nodes, node));
        TRY(leave_finished_nodes(r));
        if (--count == 0 || r->path.count == 0)
            break;
        TRY(make_child(r, &frames, &node));
    }
    return count || r->path.count ? flm_payload_damaged(r->in, "its nodes do not form a tree")
                                  : FLAME_OK;
}

static flame_status read_sections(payload_reader *r, const flame_args *args)
{
    TRY(read_header(r, args));
    TRY(read_meta(r));
    TRY(read_metrics(r));
    TRY(read_strings(r));
    TRY(read_frames(r));
    TRY(read_nodes(r));
    if (!r->tree->keeps || flm_wire_done(r->samples.rest))
        return FLAME_OK;
    return flm_read_payload_samples(&r->samples, r->tree, r->nodes.items, r->nodes.count);
}

flame_status flm_read_payload(flame_str payload, flame_str samples, const flame_args *args,
                              flame_input *in, flame_tree *into)
{
    payload_reader r = {.in = in,
                        .tree = into,
                        .part = {in, flm_wire_reader(payload)},
                        .samples = {in, flm_wire_reader(samples)}};
    flame_status status = read_sections(&r, args);
    VECTOR_FREE(in->ctx, &r.pair);
    VECTOR_FREE(in->ctx, &r.nodes);
    VECTOR_FREE(in->ctx, &r.strings);
    VECTOR_FREE(in->ctx, &r.frames);
    VECTOR_FREE(in->ctx, &r.metrics);
    VECTOR_FREE(in->ctx, &r.path);
    VECTOR_FREE(in->ctx, &r.weights);
    return status;
}
