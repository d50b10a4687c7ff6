/* Writing pprof. What the format has no place for goes into fields of our own. */
#include "base/units.h"
#include "formats/pprof/tables.h"
#include "view/view.h"

#include <stdio.h>

enum { GZIP_LEVEL = 6, LOCATION_ID_MAX_BYTES = 5 };

/* ---- Metrics and metadata ---- */

/* pprof's values are whole, so a metric with decimals needs another unit. */
typedef struct whole_unit {
    const char *name;
    int64_t scale;   /* what stored values are multiplied by */
    int64_t divisor; /* above 1 where no known unit fits, and it is written as "name/divisor" */
} whole_unit;

static whole_unit choose_unit(const tree_metric *metric)
{
    static const char *const finer_units[] = {"milliseconds", "microseconds", "nanoseconds"};
    int64_t divisor = flm_power_of_ten(metric->decimals);
    unit_info unit = flm_unit(metric->unit);
    bool converts = divisor > 1 && unit.dimension == DIMENSION_TIME && unit.factor % divisor == 0;

    for (size_t i = 0; converts && i < COUNT_OF(finer_units); i++) {
        int64_t step = unit.factor / divisor;
        int64_t finer = flm_unit(finer_units[i]).factor;
        if (step % finer == 0 && metric->magnitude <= (uint64_t)(INT64_MAX / (step / finer)))
            return (whole_unit){finer_units[i], step / finer, 1};
    }
    return (whole_unit){metric->unit, 1, divisor};
}

static uint64_t add_text(pprof_writer *writer, const char *text)
{
    return flm_pprof_add_string(writer, flm_str(text));
}

static uint64_t add_joined(pprof_writer *writer, const char *text, const char *suffix)
{
    const flame_context *ctx = writer->wire.ctx;
    byte_buffer joined = {0};
    if (flm_buffer_append(ctx, &joined, text, strlen(text)) != FLAME_OK ||
        flm_buffer_append(ctx, &joined, suffix, strlen(suffix)) != FLAME_OK)
        writer->wire.status = FLAME_ERR_MEMORY;
    uint64_t index = flm_pprof_add_string(writer, flm_buffer_str(&joined));
    VECTOR_FREE(ctx, &joined);
    return index;
}

/* Returns the index of its name. */
static uint64_t put_sample_type(pprof_writer *writer, const tree_metric *metric, whole_unit unit)
{
    uint64_t type[VALUE_TYPE_FIELDS] = {0};
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%s%s%.0lu",
             metric->flags & FLAME_METRIC_BASELINE ? ".before" : "", metric->run ? ".run" : "",
             (unsigned long)metric->run);
    type[VALUE_TYPE_NAME] = add_joined(writer, metric->name, suffix);
    snprintf(suffix, sizeof suffix, "/%lld", (long long)unit.divisor);
    type[VALUE_TYPE_UNIT] = add_joined(writer, unit.name, unit.divisor > 1 ? suffix : "");
    flm_wire_put_integers(&writer->wire, PROFILE_SAMPLE_TYPE, type, VALUE_TYPE_FIELDS);
    return type[VALUE_TYPE_NAME];
}

static void put_sample_types(pprof_writer *writer, const whole_unit *units)
{
    uint64_t default_name = 0;
    for (uint32_t i = 0; i < writer->tree->metric_count; i++) {
        uint64_t name = put_sample_type(writer, &writer->tree->metrics[i], units[i]);
        default_name = i == 0 ? name : default_name;
    }
    flm_wire_put_integer(&writer->wire, PROFILE_DEFAULT_TYPE, default_name);
}

static void put_numeric_fact(pprof_writer *writer, uint32_t field, const char *key)
{
    decimal number;
    if (flm_decimal_parse(flm_str(flm_tree_get_meta(writer->tree, key)), &number) == FLAME_OK &&
        number.decimals == 0)
        flm_wire_put_integer(&writer->wire, field, (uint64_t)number.value);
}

/* The facts that pprof has fields for. */
static void put_known_facts(pprof_writer *writer)
{
    const flame_tree *tree = writer->tree;
    put_numeric_fact(writer, PROFILE_TIME, "start-ns");
    put_numeric_fact(writer, PROFILE_DURATION, "duration-ns");
    put_numeric_fact(writer, PROFILE_PERIOD, "period");

    /* pprof cannot merge profiles that lack a period type, so an empty one is written too. */
    uint64_t type[VALUE_TYPE_FIELDS] = {0};
    type[VALUE_TYPE_NAME] = add_text(writer, flm_tree_get_meta(tree, "period-type"));
    type[VALUE_TYPE_UNIT] = add_text(writer, flm_tree_get_meta(tree, "period-unit"));
    flm_wire_put_integers(&writer->wire, PROFILE_PERIOD_TYPE, type, VALUE_TYPE_FIELDS);

    flm_wire_put_integer(&writer->wire, PROFILE_DOC_URL,
                         add_text(writer, flm_tree_get_meta(tree, "doc-url")));
    flame_str comments = flm_str(flm_tree_get_meta(tree, "comment"));
    flame_str comment;
    while (comments.len && flm_str_split(&comments, '\n', &comment))
        flm_wire_put_integer(&writer->wire, PROFILE_COMMENT, flm_pprof_add_string(writer, comment));
}

static void put_extras(pprof_writer *writer, const whole_unit *units)
{
    const flame_tree *tree = writer->tree;
    wire_writer *wire = &writer->wire;
    size_t start = flm_wire_open(wire, PROFILE_EXTRAS);
    flm_wire_put_integer(wire, EXTRAS_VERSION, CURRENT_EXTRAS_VERSION);
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        const tree_metric *metric = &tree->metrics[i];
        uint64_t fields[EXTRA_METRIC_FIELDS] = {
            [EXTRA_METRIC_DECIMALS] = metric->decimals,
            [EXTRA_METRIC_FLAGS] = metric->flags,
            [EXTRA_METRIC_RUN] = metric->run,
            [EXTRA_METRIC_SCALE] = (uint64_t)units[i].scale,
        };
        fields[EXTRA_METRIC_NAME] = add_text(writer, metric->name);
        fields[EXTRA_METRIC_UNIT] = add_text(writer, metric->unit);
        flm_wire_put_integers(wire, EXTRAS_METRIC, fields, EXTRA_METRIC_FIELDS);
    }
    for (uint32_t i = 0; i < tree->meta_count; i++) {
        uint64_t fact[FACT_FIELDS] = {0};
        fact[FACT_KEY] = add_text(writer, tree->meta[i].key);
        fact[FACT_VALUE] = add_text(writer, tree->meta[i].value);
        flm_wire_put_integers(wire, EXTRAS_FACT, fact, FACT_FIELDS);
    }
    flm_wire_put_integer(wire, EXTRAS_TIME_ORDERED, tree->time_ordered);
    flm_wire_close(wire, start);
}

/* ---- Samples ---- */

/* A node on the way from the root to the one at hand. */
typedef struct open_call {
    flame_node_id node;
    size_t path_len;           /* the bytes of `path` that hold its stack */
    flame_node_id last_callee; /* in time order; self weight ahead of it has been written */
} open_call;

typedef struct sample_walk {
    pprof_writer *writer;
    const whole_unit *units;
    open_call *calls; /* by depth */
    char *path_end;   /* location ids grow down from here, as the leaf comes first */
    size_t new_calls; /* at the leaf's end of the path, and in no sample so far */
} sample_walk;

/* The self weight of a call from its last callee up to the `next`, which may be FLAME_NONE. */
static int64_t weight_until(const flame_tree *tree, const open_call *call, flame_node_id next,
                            uint32_t metric)
{
    const int64_t *before = tree->metrics[metric].self_before;
    int64_t until = next == FLAME_NONE ? flm_tree_self(tree, call->node, metric) : before[next];
    return until - (call->last_callee == FLAME_NONE ? 0 : before[call->last_callee]);
}

static void put_sample(sample_walk *walk, const open_call *call, flame_node_id next)
{
    const flame_tree *tree = walk->writer->tree;
    bool has_weight = false;
    for (uint32_t i = 0; i < tree->metric_count && !has_weight; i++)
        has_weight = weight_until(tree, call, next, i) != 0;
    if (!has_weight)
        return;

    wire_writer *wire = &walk->writer->wire;
    size_t sample = flm_wire_open(wire, PROFILE_SAMPLE);
    if (call->path_len)
        flm_wire_put_bytes(wire, SAMPLE_LOCATION,
                           (flame_str){walk->path_end - call->path_len, call->path_len});
    size_t values = flm_wire_open(wire, SAMPLE_VALUE);
    for (uint32_t i = 0; i < tree->metric_count; i++)
        flm_wire_put_varint(wire,
                            (uint64_t)(weight_until(tree, call, next, i) * walk->units[i].scale));
    flm_wire_close(wire, values);
    if (tree->time_ordered)
        flm_wire_put_integer(wire, SAMPLE_NEW_CALLS, walk->new_calls);
    flm_wire_close(wire, sample);
    flm_pprof_flush(walk->writer);
    walk->new_calls = 0;
}

static void enter_call(sample_walk *walk, size_t depth, flame_node_id node)
{
    const flame_tree *tree = walk->writer->tree;
    open_call *caller = &walk->calls[depth - 1];
    if (tree->time_ordered) {
        put_sample(walk, caller, node);
        caller->last_callee = node;
    }
    char id[VARINT_MAX_BYTES];
    size_t len =
        flm_varint_encode(flm_pprof_location_id(walk->writer, tree->nodes[node].frame), id);
    walk->calls[depth] = (open_call){node, caller->path_len + len, FLAME_NONE};
    memcpy(walk->path_end - walk->calls[depth].path_len, id, len);
    walk->new_calls++;
}

static void leave_call(sample_walk *walk, size_t depth)
{
    put_sample(walk, &walk->calls[depth], FLAME_NONE);
    walk->new_calls -= walk->new_calls > 0;
}

static void walk_rows(sample_walk *walk, const flame_view *view)
{
    size_t open = 1;
    walk->calls[0] = (open_call){FLAME_ROOT, 0, FLAME_NONE};
    for (size_t row = 1; row < view->count && walk->writer->wire.status == FLAME_OK; row++) {
        while (open > view->entries[row].depth)
            leave_call(walk, --open);
        enter_call(walk, open++, flm_view_node(view, row));
    }
    while (open > 0 && walk->writer->wire.status == FLAME_OK)
        leave_call(walk, --open);
}

static flame_status put_samples(pprof_writer *writer, const whole_unit *units, flame_error *err)
{
    const flame_context *ctx = writer->wire.ctx;
    flame_view *view = NULL;
    TRY(flm_view_new(writer->tree, (view_request){.lossless = true}, &view, err));

    size_t levels = (size_t)view->max_depth + 1;
    open_call *calls = flm_alloc(ctx, levels, sizeof *calls);
    char *path = flm_alloc(ctx, levels, LOCATION_ID_MAX_BYTES);
    flame_status status = calls && path ? FLAME_OK : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        walk_rows(&(sample_walk){writer, units, calls, path + levels * LOCATION_ID_MAX_BYTES, 0},
                  view);
    flm_free(ctx, path, levels, LOCATION_ID_MAX_BYTES);
    flm_free(ctx, calls, levels, sizeof *calls);
    flame_view_free(view);
    return status;
}

static flame_status put_profile(pprof_writer *writer, whole_unit *units, flame_error *err)
{
    for (uint32_t i = 0; i < writer->tree->metric_count; i++)
        units[i] = choose_unit(&writer->tree->metrics[i]);
    put_sample_types(writer, units);
    put_known_facts(writer);
    put_extras(writer, units);
    flm_pprof_flush(writer);
    TRY(put_samples(writer, units, err));
    flm_pprof_put_tables(writer);
    return writer->wire.status;
}

static flame_status emit_pprof(void *user, const flame_args *args, const flame_tree *tree,
                               flame_output *out, flame_error *err)
{
    (void)user;
    if (FLAME_WITH_ZLIB && !flm_args_given(args, "gzip"))
        TRY(flm_output_compress(out, GZIP_LEVEL, err));

    pprof_writer writer;
    flame_status status = flm_pprof_writer_init(&writer, tree, out);
    whole_unit *units = flm_alloc(flm_tree_ctx(tree), tree->metric_count, sizeof *units);
    if (status == FLAME_OK)
        status = units ? put_profile(&writer, units, err) : FLAME_ERR_MEMORY;
    flm_free(flm_tree_ctx(tree), units, tree->metric_count, sizeof *units);
    flm_pprof_writer_free(&writer);
    return status;
}

const flame_plugin flm_emit_pprof = {
    PLUGIN(FLAME_EMITTER, "pprof", "The whole tree as a gzipped pprof profile, to store or send"),
    .suffixes = "pb|pprof",
    .flags = FLAME_PLUGIN_BINARY,
    .emit = emit_pprof,
};
