/* Writing pprof. What the format has no place for goes into fields of our own. */
#include "formats/pprof/period.h"
#include "formats/pprof/tables.h"
#include "tree/meta.h"
#include "units/units.h"

#include <stdio.h>

enum { GZIP_LEVEL = 6 };

/* pprof's values are whole, so a metric with decimals needs another unit. */
static sample_type choose_unit(const flame_tree *tree, uint32_t index)
{
    const tree_metric *metric = &tree->metrics[index];
    static const char *const finer_units[] = {"milliseconds", "microseconds", "nanoseconds"};
    int64_t divisor = flm_power_of_ten(metric->decimals);
    unit_info unit = flm_unit(metric->unit);
    bool converts = divisor > 1 && unit.dimension == DIMENSION_TIME && unit.factor % divisor == 0;

    for (size_t i = 0; converts && i < COUNT_OF(finer_units); i++) {
        int64_t step = unit.factor / divisor;
        int64_t finer = flm_unit(finer_units[i]).factor;
        if (step % finer == 0 && metric->magnitude <= (uint64_t)(INT64_MAX / (step / finer)))
            return (sample_type){index, finer_units[i], step / finer, 1};
    }
    return (sample_type){index, metric->unit, 1, divisor};
}

/* The sums of unequal numbers of runs cannot be compared, so both sides become means. */
static sample_type choose_type(const flame_tree *tree, uint32_t index)
{
    sample_type type = choose_unit(tree, index), mean = type;
    const tree_metric *metric = &tree->metrics[index];
    uint32_t plain = metric->run ? FLAME_NONE : flm_tree_find_metric(tree, metric->name, 0, 0);
    if (plain == FLAME_NONE || flm_tree_baseline(tree, plain) == FLAME_NONE)
        return type;
    size_t own = flm_max_size(flm_tree_run_count(tree, plain, metric->flags), 1);
    size_t other =
        flm_max_size(flm_tree_run_count(tree, plain, metric->flags ^ FLAME_METRIC_BASELINE), 1);
    bool fits = !__builtin_mul_overflow(type.scale, other, &mean.scale) &&
                !__builtin_mul_overflow(type.divisor, (uint64_t)own * other, &mean.divisor) &&
                metric->magnitude <= (uint64_t)(INT64_MAX / mean.scale);
    return own != other && fits ? mean : type;
}

/* Where the default metric stood in the pprof profile that the tree came from. */
static size_t default_place(const flame_tree *tree)
{
    decimal place;
    if (flm_decimal_parse(flm_str(flm_tree_get_meta(tree, DEFAULT_PLACE_KEY)), &place) !=
            FLAME_OK ||
        place.decimals || (uint64_t)place.value >= tree->metric_count)
        return 0;
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        if (!flm_metric_is_plain(&tree->metrics[i]))
            return 0;
    }
    return (size_t)place.value;
}

static uint64_t add_text(pprof_writer *writer, const char *text)
{
    return flm_pprof_add_string(writer, flm_str(text));
}

/* Adds the name of a type or a unit. */
static uint64_t add_name(pprof_writer *writer, const char *text, const char *suffix)
{
    const flame_context *ctx = writer->wire.ctx;
    byte_buffer joined = {0};
    if (flm_buffer_append(ctx, &joined, text, flm_str(text).len) != FLAME_OK ||
        flm_buffer_append(ctx, &joined, suffix, strlen(suffix)) != FLAME_OK)
        writer->wire.status = FLAME_ERR_MEMORY;
    for (size_t i = 0; writer->has_plain_names && i < joined.count; i++) {
        if (!flm_is_letter(joined.items[i]) && !flm_is_digit(joined.items[i]))
            joined.items[i] = '_';
    }
    uint64_t index = flm_pprof_add_string(writer, flm_buffer_str(&joined));
    VECTOR_FREE(ctx, &joined);
    return index;
}

/* `field` takes a ValueType. Returns the index of its name. */
static uint64_t put_type(pprof_writer *writer, uint32_t field, sample_type column)
{
    const tree_metric *metric = &writer->tree->metrics[column.metric];
    uint64_t type[VALUE_TYPE_FIELDS] = {0};
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%s%s%.0lu",
             metric->flags & FLAME_METRIC_BASELINE ? ".before" : "", metric->run ? ".run" : "",
             (unsigned long)metric->run);
    type[VALUE_TYPE_NAME] = add_name(writer, metric->name, suffix);
    snprintf(suffix, sizeof suffix, "/%lld", (long long)column.divisor);
    type[VALUE_TYPE_UNIT] = add_name(writer, column.unit, column.divisor > 1 ? suffix : "");
    flm_wire_put_integers(&writer->wire, field, type, VALUE_TYPE_FIELDS);
    return type[VALUE_TYPE_NAME];
}

static void put_sample_types(pprof_writer *writer, const sample_type *types)
{
    uint64_t default_name = 0;
    for (uint32_t i = 0; i < writer->tree->metric_count; i++) {
        uint64_t name = put_type(writer, PROFILE_SAMPLE_TYPE, types[i]);
        default_name = types[i].metric == 0 ? name : default_name;
    }
    flm_wire_put_integer(&writer->wire, PROFILE_DEFAULT_TYPE, default_name);
}

/* pprof merges only profiles that have equal period types, so there always is one. */
static void put_period(pprof_writer *writer, profile_times times)
{
    const flame_tree *tree = writer->tree;
    const char *name = flm_tree_get_meta(tree, "period-type");
    const char *unit = flm_tree_get_meta(tree, "period-unit");
    if (name || unit || times.period || tree->metric_count == 0) {
        uint64_t type[VALUE_TYPE_FIELDS] = {0};
        type[VALUE_TYPE_NAME] = add_name(writer, name, "");
        type[VALUE_TYPE_UNIT] = add_name(writer, unit, "");
        flm_wire_put_integers(&writer->wire, PROFILE_PERIOD_TYPE, type, VALUE_TYPE_FIELDS);
        flm_wire_put_integer(&writer->wire, PROFILE_PERIOD, (uint64_t)times.period);
        return;
    }
    sample_type type = choose_unit(tree, 0);
    put_type(writer, PROFILE_PERIOD_TYPE, type);
    flm_wire_put_integer(&writer->wire, PROFILE_PERIOD, (uint64_t)(times.mean_weight * type.scale));
}

/* The metadata that pprof has fields for. */
static void put_known_meta(pprof_writer *writer, profile_times times)
{
    const flame_tree *tree = writer->tree;
    flm_wire_put_integer(&writer->wire, PROFILE_TIME, (uint64_t)times.start);
    flm_wire_put_integer(&writer->wire, PROFILE_DURATION, (uint64_t)times.duration);
    put_period(writer, times);
    flm_wire_put_integer(&writer->wire, PROFILE_DOC_URL,
                         add_text(writer, flm_tree_get_meta(tree, "doc-url")));
    flame_str comments = flm_str(flm_tree_get_meta(tree, "comment"));
    flame_str comment;
    while (comments.len && flm_str_split(&comments, '\n', &comment))
        flm_wire_put_integer(&writer->wire, PROFILE_COMMENT, flm_pprof_add_string(writer, comment));
}

static void put_extras(pprof_writer *writer, const sample_type *types)
{
    const flame_tree *tree = writer->tree;
    wire_writer *wire = &writer->wire;
    size_t start = flm_wire_open(wire, PROFILE_EXTRAS);
    flm_wire_put_integer(wire, EXTRAS_VERSION, CURRENT_EXTRAS_VERSION);
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        const tree_metric *metric = &tree->metrics[types[i].metric];
        uint64_t fields[EXTRA_METRIC_FIELDS] = {
            [EXTRA_METRIC_DECIMALS] = metric->decimals,
            [EXTRA_METRIC_FLAGS] = metric->flags,
            [EXTRA_METRIC_RUN] = metric->run,
            [EXTRA_METRIC_SCALE] = (uint64_t)types[i].scale,
        };
        fields[EXTRA_METRIC_NAME] = add_text(writer, metric->name);
        fields[EXTRA_METRIC_UNIT] = add_text(writer, metric->unit);
        flm_wire_put_integers(wire, EXTRAS_METRIC, fields, EXTRA_METRIC_FIELDS);
    }
    for (meta_walk meta = {.tree = tree}; flm_meta_to_store(&meta);) {
        uint64_t fact[FACT_FIELDS] = {0};
        fact[FACT_KEY] = add_text(writer, meta.entry.key);
        fact[FACT_VALUE] = add_text(writer, meta.entry.value);
        flm_wire_put_integers(wire, EXTRAS_FACT, fact, FACT_FIELDS);
    }
    flm_wire_put_integer(wire, EXTRAS_TIME_ORDERED, tree->time_ordered);
    flm_wire_put_integer(wire, EXTRAS_SAMPLE_TIMES, writer->has_sample_times);
    flm_wire_put_integer(wire, EXTRAS_DEFAULT_TYPE, default_place(tree));
    flm_wire_close(wire, start);
}

static flame_status put_profile(pprof_writer *writer, sample_type *types, flame_error *err)
{
    size_t place = default_place(writer->tree);
    for (uint32_t i = 0; i < writer->tree->metric_count; i++)
        types[flm_pprof_place_of(i, place)] = choose_type(writer->tree, i);
    put_sample_types(writer, types);
    profile_times times = flm_pprof_times(writer->tree);
    writer->has_sample_times =
        flm_tree_wants(writer->tree, FLAME_KEEP_TIME) && !times.is_of_samples;
    put_known_meta(writer, times);
    put_extras(writer, types);
    flm_pprof_flush(writer);
    TRY(flm_pprof_put_samples(writer, types, err));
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
    writer.has_plain_names = flm_args_bool(args, "plain-names");
    sample_type *types = flm_alloc(flm_tree_ctx(tree), tree->metric_count, sizeof *types);
    if (status == FLAME_OK)
        status = types ? put_profile(&writer, types, err) : FLAME_ERR_MEMORY;
    flm_free(flm_tree_ctx(tree), types, tree->metric_count, sizeof *types);
    flm_pprof_writer_free(&writer);
    return status;
}

static const flame_option options[] = {
    BOOL_OPTION("plain-names", "Spell sample types with only letters, digits and _, for Pyroscope"),
};

const flame_plugin flm_emit_pprof = {
    PLUGIN(FLAME_EMITTER, "pprof", "The whole tree as a gzipped pprof profile, to store or send"),
    .suffixes = "pb|pprof",
    .flags = FLAME_PLUGIN_BINARY,
    WITH_OPTIONS(options),
    .emit = emit_pprof,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES | FLAME_NEEDS_LINES,
};
