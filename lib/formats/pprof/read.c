/* Reading pprof: the samples, and the plug-in. */
#include "formats/pprof/file.h"
#include "options/pattern.h"
#include "primitives/sort.h"
#include "tree/meta.h"
#include "tree/metrics.h"
#include "tree/samples.h"
#include "tree/walks.h"

/* A location with more frames would make a few bytes of input cost much time. */
enum { LONG_LOCATION = 32 };

typedef struct destination {
    flame_tree *header; /* for the metrics and metadata */
    flame_tree *tree;   /* for the samples: the same, or a sum that they may be added to */
    const char *metric; /* the value of "metric", if the sum has only that one */
} destination;

typedef struct sample_reader {
    const pprof_file *file;
    flame_tree *header, *tree;
    uint32_t chosen; /* the header's one metric that the tree has; FLAME_NONE if it has all */
    const value_column *columns;
    location_frames locations;
    label_reader labels;
    sample_context span; /* of a sample that says no more */

    /* With long locations, `frames` holds those of one sample, and the ways through them are kept.
     */
    bool goes_by_location;
    memo ways;
    flame_node_id last_leaf;
    uint32_t era; /* in time order, a way lasts only while samples end at the same call */

    /* A batch of samples, back to back. */
    VECTOR(flame_frame_id) frames; /* leaf first, until the batch is added */
    VECTOR(int64_t) values;        /* by metric */
    stack_walk walks[MAX_WALKS];
    struct {
        wire_reader encoded;
        size_t first_frame;
        uint64_t new_calls;
        sample_context context;
    } samples[MAX_WALKS];
    size_t count;
} sample_reader;

/* The quick way, where location n is just frame n. It stops at anything that is amiss. */
static size_t copy_plain_frames(const location_frames *locations, wire_reader *ids,
                                flame_frame_id *out)
{
    const flame_frame_id *frames = locations->frames.items;
    size_t frame_count = locations->frames.count;
    size_t count = 0;
    wire_reader rest = *ids;
    const uint8_t *taken = rest.at;
    for (uint64_t id = 0; flm_wire_varint(&rest, &id) && id - 1 < frame_count; taken = rest.at)
        out[count++] = frames[id - 1];
    ids->at = taken;
    return count;
}

static flame_status read_locations(sample_reader *r, wire_reader ids)
{
    const pprof_file *file = r->file;
    const location_frames *locations = &r->locations;
    size_t first = r->samples[r->count].first_frame;
    size_t most = flm_wire_rest(ids).len;
    if (!file->locations.ids && locations->frames.count == file->locations.entries.count &&
        most <= file->in->settings.max_depth) {
        TRY(VECTOR_RESERVE(file->in->ctx, &r->frames, r->frames.count + most));
        r->frames.count += copy_plain_frames(locations, &ids, r->frames.items + r->frames.count);
    }
    while (!flm_wire_done(ids) && r->frames.count - first <= file->in->settings.max_depth) {
        wire_reader place = ids;
        uint64_t id = 0;
        size_t index = 0;
        if (!flm_wire_varint(&ids, &id))
            return flm_pprof_damaged(file, place, "sample");
        TRY(flm_pprof_find(file, place, &file->locations, id, &index));
        const uint32_t *range = &locations->starts.items[index];
        if (r->goes_by_location)
            TRY(VECTOR_PUSH(file->in->ctx, &r->frames, (uint32_t)index));
        for (uint32_t at = range[0]; at < range[1] && !r->goes_by_location; at++)
            TRY(VECTOR_PUSH(file->in->ctx, &r->frames, locations->frames.items[at]));
    }
    return flm_input_check_depth(file->in, r->frames.count - first);
}

static flame_status read_values(sample_reader *r, wire_reader values, size_t *count)
{
    size_t metrics = r->file->sample_types.count;
    uint64_t value = 0;
    for (; flm_wire_varint(&values, &value); ++*count) {
        if (*count >= metrics)
            continue;
        const value_column *column = &r->columns[*count];
        r->values.items[r->count * metrics + column->metric] =
            column->scale > 1 ? (int64_t)value / column->scale : (int64_t)value;
    }
    return flm_wire_done(values) ? FLAME_OK : flm_pprof_damaged(r->file, values, "sample");
}

static flame_status parse_sample(sample_reader *r, wire_reader sample)
{
    size_t value_count = 0;
    r->samples[r->count].encoded = sample;
    r->samples[r->count].first_frame = r->frames.count;
    r->samples[r->count].new_calls = 0;
    sample_context *context = &r->samples[r->count].context;
    *context = r->span;
    wire_reader rest = sample, labels = {0};
    wire_field field;
    for (const uint8_t *start = rest.at; flm_wire_next(&rest, &field) == WIRE_FIELD;
         start = rest.at) {
        if (field.number <= SAMPLE_LABEL && field.type != WIRE_BYTES && field.type != WIRE_VARINT)
            return flm_pprof_damaged(r->file, field.bytes, "sample");
        if (field.number == SAMPLE_LOCATION)
            TRY(read_locations(r, field.bytes));
        else if (field.number == SAMPLE_VALUE)
            TRY(read_values(r, field.bytes, &value_count));
        else if (field.number == SAMPLE_NEW_CALLS && r->file->time_ordered)
            r->samples[r->count].new_calls = field.value;
        else if (field.number == SAMPLE_LABEL)
            labels = (wire_reader){labels.at ? labels.at : start, rest.at};
        else if (field.number == SAMPLE_TIME && r->file->has_sample_times)
            context->time = (int64_t)(field.value ^ (uint64_t)INT64_MIN);
        else if (field.number == SAMPLE_DURATION && r->file->has_sample_times)
            context->duration = (int64_t)(field.value & INT64_MAX);
    }
    if (!flm_wire_done(rest))
        return flm_pprof_damaged(r->file, rest, "sample");
    if (value_count != r->file->sample_types.count || value_count == 0)
        return flm_input_fail_at(r->file->in, flm_pprof_place(r->file, sample), FLAME_ERR_FORMAT,
                                 "this sample has %zu values for %zu sample types", value_count,
                                 r->file->sample_types.count);
    return labels.at && flm_tree_wants(r->tree, FLAME_KEEP_LABELS)
               ? flm_pprof_read_labels(&r->labels, labels, r->tree, &context->labels)
               : FLAME_OK;
}

/* Its last `new_calls` steps start calls, even where the tree could continue earlier ones. */
static flame_status finish_walk(flame_tree *tree, stack_walk *walk, uint64_t new_calls)
{
    size_t step = new_calls < walk->depth ? walk->depth - (size_t)new_calls : 0;
    TRY(flm_tree_descend_stack(tree, walk->node, walk->frames, step, 0, &walk->node));
    for (; step < walk->depth; step++)
        TRY(flm_tree_start_call(tree, walk->node, walk->frames[step], &walk->node));
    return FLAME_OK;
}

static flame_status add_values(const sample_reader *r, size_t index)
{
    uint32_t metrics = r->header->metric_count;
    const int64_t *values = &r->values.items[index * metrics];
    for (uint32_t metric = 0; metric < metrics; metric++) {
        /* The header's root sums up the metrics that are not chosen, only to see that they fit. */
        bool is_kept = r->chosen == FLAME_NONE || metric == r->chosen;
        if (!is_kept && flm_is_sparse(r->header, metric))
            TRY(flm_sparse_reserve(r->header, metric, 1));
        if (is_kept ? !flm_tree_has_room(r->tree, r->chosen == metric ? 0 : metric, values[metric])
                    : flm_tree_add(r->header, FLAME_ROOT, metric, values[metric]) != FLAME_OK)
            return flm_input_fail_at(r->file->in,
                                     flm_pprof_place(r->file, r->samples[index].encoded),
                                     FLAME_ERR_OVERFLOW, "the sum of %s no longer fits in 64 bits",
                                     r->header->metrics[metric].name);
    }
    values += r->chosen == FLAME_NONE ? 0 : r->chosen;
    flame_node_id node = r->walks[index].node;
    if (r->tree->keeps)
        return flm_tree_add_sample(r->tree, node, r->samples[index].context, 0, values,
                                   r->tree->metric_count);
    for (uint32_t metric = 0; metric < r->tree->metric_count; metric++)
        TRY(flm_tree_add(r->tree, node, metric, values[metric]));
    return FLAME_OK;
}

static size_t kept_depth(const location_frames *locations, const flame_frame_id *stack,
                         size_t depth)
{
    drop_phase phase = AT_ROOT_END;
    size_t kept = locations->dropped.count ? 0 : depth;
    while (kept < depth && flm_pprof_keeps(locations, stack[kept], &phase))
        kept++;
    return kept;
}

static flame_status add_batch(sample_reader *r)
{
    for (size_t i = 0; i < r->count; i++) {
        stack_walk *walk = &r->walks[i];
        flame_frame_id *frames = r->frames.items + r->samples[i].first_frame;
        flm_reverse_ids(frames, walk->depth);
        walk->frames = frames;
        walk->depth = kept_depth(&r->locations, frames, walk->depth);
    }
    flm_tree_advance_walks(r->tree, r->walks, r->count);
    for (size_t i = 0; i < r->count; i++) {
        TRY(finish_walk(r->tree, &r->walks[i], r->samples[i].new_calls));
        for (uint32_t metric = 0; metric < r->tree->metric_count; metric++)
            flm_prefetch_self(r->tree, r->walks[i].node, metric);
    }
    for (size_t i = 0; i < r->count; i++)
        TRY(add_values(r, i));
    TRY(flm_input_work(r->file->in, r->frames.count + r->count));
    r->count = r->frames.count = 0;
    return FLAME_OK;
}

/* Goes through one location's frames. `depth` frames of the sample lie beyond it. */
static flame_status cross_location(sample_reader *r, uint32_t location, size_t depth,
                                   flame_node_id *node, drop_phase *phase)
{
    const uint32_t *range = &r->locations.starts.items[location];
    uint64_t new_calls = r->samples[0].new_calls, unkept = MEMO_EMPTY, *way = &unkept;
    const uint32_t key[] = {*node, location, *phase, r->era};
    if (range[1] - range[0] > LONG_LOCATION && new_calls <= depth)
        TRY(flm_memo_slot(r->file->in, &r->ways, BYTES_OF(key), &way));
    if (*way != MEMO_EMPTY) {
        *node = (flame_node_id)*way;
        *phase = (drop_phase)(*way >> 32);
        return FLAME_OK;
    }
    for (uint32_t at = range[1]; at-- > range[0];) {
        flame_frame_id frame = r->locations.frames.items[at];
        if (flm_pprof_keeps(&r->locations, frame, phase))
            TRY(depth + at - range[0] < new_calls ? flm_tree_start_call(r->tree, *node, frame, node)
                                                  : flm_tree_descend(r->tree, *node, frame, node));
    }
    *way = (uint64_t)*phase << 32 | *node;
    return flm_input_work(r->file->in, range[1] - range[0]);
}

static flame_status add_by_location(sample_reader *r)
{
    const uint32_t *starts = r->locations.starts.items, *path = r->frames.items;
    size_t depth = 0;
    for (size_t i = 0; i < r->frames.count; i++)
        depth += starts[path[i] + 1] - starts[path[i]];
    TRY(flm_input_check_depth(r->file->in, depth));
    flame_node_id *leaf = &r->walks[0].node;
    drop_phase phase = AT_ROOT_END;
    while (r->frames.count) {
        uint32_t location = path[--r->frames.count];
        depth -= starts[location + 1] - starts[location];
        TRY(cross_location(r, location, depth, leaf, &phase));
    }
    r->era += r->tree->time_ordered && *leaf != r->last_leaf;
    r->last_leaf = *leaf;
    return add_values(r, 0);
}

static flame_status take_sample(sample_reader *r, wire_reader sample)
{
    size_t first_frame = r->frames.count;
    TRY(parse_sample(r, sample));
    r->walks[r->count] = (stack_walk){.node = FLAME_ROOT, .depth = r->frames.count - first_frame};
    if (r->tree->gate && flm_tree_refuses(r->tree, r->samples[r->count].context)) {
        r->frames.count = first_frame;
        return FLAME_OK;
    }
    if (r->goes_by_location)
        return add_by_location(r);
    r->count++;
    /* In time order, where a stack ends depends on the weights before it. */
    return r->tree->time_ordered || r->count == MAX_WALKS ? add_batch(r) : FLAME_OK;
}

static flame_status add_samples(sample_reader *r, const flame_args *args)
{
    const pprof_file *file = r->file;
    TRY(VECTOR_RESERVE(file->in->ctx, &r->frames, MAX_WALKS));
    TRY(VECTOR_RESERVE(file->in->ctx, &r->values, MAX_WALKS * file->sample_types.count));
    TRY(flm_pprof_read_frames(file, args, r->tree, &r->locations));
    r->goes_by_location = r->locations.most_frames > LONG_LOCATION;
    if (!file->has_sample_times && (int64_t)file->integers[PROFILE_TIME] > 0)
        r->span =
            (sample_context){.time = (int64_t)file->integers[PROFILE_TIME],
                             .duration = (int64_t)(file->integers[PROFILE_DURATION] & INT64_MAX)};
    if (r->span.duration > 0)
        TRY(flm_tree_note_spread_times(r->tree));
    for (size_t i = 0; i < file->samples.count; i++)
        TRY(take_sample(r, file->samples.items[i]));
    TRY(add_batch(r));
    flame_input_skip(file->in, flm_wire_rest(file->whole).len);
    return FLAME_OK;
}

static flame_status read_samples(const pprof_file *file, const flame_args *args,
                                 const value_column *columns, destination to, flame_error *err)
{
    const flame_context *ctx = file->in->ctx;
    sample_reader r = {.file = file,
                       .header = to.header,
                       .tree = to.tree,
                       .chosen = FLAME_NONE,
                       .columns = columns,
                       .labels.file = file,
                       .span = NO_CONTEXT};
    if (to.metric)
        TRY(flm_tree_choose_metric(to.header, to.metric, &r.chosen, err));
    flame_status status = add_samples(&r, args);
    flm_pprof_free_labels(&r.labels);
    flm_memo_free(&r.ways);
    flm_pprof_free_frames(ctx, &r.locations);
    VECTOR_FREE(ctx, &r.frames);
    VECTOR_FREE(ctx, &r.values);
    return status;
}

/* Companions never can be, since merging them takes more than adding. */
static bool can_be_added(destination to)
{
    bool can = flm_has_same_metrics(to.tree, to.header, to.metric);
    for (uint32_t i = 0; can && i < to.tree->metric_count; i++) {
        const tree_metric *sum = &to.tree->metrics[i];
        uint32_t own = flm_tree_find_metric(to.header, sum->name, 0, 0);
        can = flm_metric_is_plain(sum) && to.header->metrics[own].decimals == sum->decimals;
    }
    return can;
}

static flame_status read_profile(const flame_args *args, flame_input *in, destination to,
                                 int32_t *added, flame_error *err)
{
    bool is_alone = to.header == to.tree;
    pprof_file file;
    flame_status status = flm_pprof_open(&file, in);
    value_column *columns = flm_alloc(in->ctx, file.sample_types.count, sizeof *columns);
    if (status == FLAME_OK && file.time_ordered && is_alone && !flm_args_given(args, "order"))
        status = flm_tree_use_time_order(to.tree);
    if (status == FLAME_OK)
        status = columns ? flm_pprof_read_metrics(&file, to.header, columns) : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = flm_pprof_read_meta(&file, to.header);
    *added = status == FLAME_OK && (is_alone || can_be_added(to));
    if (*added)
        status = read_samples(&file, args, columns, to, err);
    flm_free(in->ctx, columns, file.sample_types.count, sizeof *columns);
    flm_pprof_close(&file);
    return status;
}

static flame_status append_pprof(void *user, const flame_args *args, flame_input *in,
                                 flame_tree *into, int32_t *appended, flame_error *err)
{
    (void)user;
    const char *metric = flm_args_text(args, "metric");
    flame_tree *header = NULL;
    TRY(flm_tree_new(in->ctx, (tree_settings){0}, &header));
    flame_status status =
        read_profile(args, in, (destination){header, into, metric}, appended, err);
    if (status == FLAME_OK && *appended)
        status = flm_meta_merge(into, header);
    flame_tree_free(header);
    return status;
}

static flame_status read_pprof(void *user, const flame_args *args, flame_input *in,
                               flame_tree *into, flame_error *err)
{
    (void)user;
    int32_t added = 0;
    return read_profile(args, in, (destination){into, into, NULL}, &added, err);
}

static const flame_option options[] = {
    BOOL_OPTION("names-only", "Read faster by keeping no modules, files, lines or addresses"),
};

const flame_plugin flm_read_pprof = {
    PLUGIN(FLAME_READER, "pprof", "The protocol buffers of Go, pprof and monitoring agents"),
    WITH_OPTIONS(options),
    .flags = FLAME_PLUGIN_BINARY,
    .probe = flm_pprof_probe,
    .read = read_pprof,
    .append = append_pprof,
};
