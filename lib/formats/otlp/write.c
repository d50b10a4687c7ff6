/*
 * Writing OTLP. A Profile has one metric and should have one shape, so each metric gives one for
 * its samples that have a time, and one for all its other weight.
 */
#include "formats/otlp/tables.h"
#include "io/output.h"
#include "primitives/sort.h"
#include "tree/meta.h"
#include "view/samples.h"

#include <stdio.h>

typedef struct otlp_writer {
    const flame_tree *tree;
    const flame_view *view;
    otlp_tables tables;
    wire_writer wire;
    sample_listing listing; /* those that are one Sample stand together */
    int64_t *remainders;    /* by node */

    /* Times that count from boot or from a start are shifted to the clock's, if the tree tells when
     * it began. Otherwise they must not pass for Unix times, and go into an attribute. */
    int64_t shift;
    bool lacks_clock;
    wire_writer steps; /* the text of that attribute */
    int64_t last_time;
} otlp_writer;

static size_t open_sample(otlp_writer *self, flame_node_id node, sample_context context)
{
    wire_writer *wire = &self->wire;
    size_t start = flm_wire_open(wire, PROFILE_SAMPLES);
    flm_wire_put_integer(wire, SAMPLE_STACK, flm_otlp_add_stack(&self->tables, node));
    uint32_t link = flm_otlp_add_link(&self->tables, context.labels);
    if (context.labels != FLAME_NO_LABELS || context.duration) {
        size_t list = flm_wire_open(wire, SAMPLE_ATTRIBUTES);
        flm_otlp_put_labels(&self->tables, wire, context.labels, link != 0);
        flm_otlp_put_own(&self->tables, wire, DURATION_KEY, context.duration);
        flm_wire_close(wire, list);
    }
    flm_wire_put_integer(wire, SAMPLE_LINK, link);
    return start;
}

static bool belongs(const flame_tree *tree, uint32_t sample, uint32_t metric, bool is_timed)
{
    return flm_sample_value(tree, sample, metric) &&
           (flm_sample_context(tree, sample).time != FLAME_NO_TIME) == is_timed;
}

static void put_step(otlp_writer *self, int64_t time)
{
    number_text step = flm_format_decimal((int64_t)((uint64_t)time - (uint64_t)self->last_time), 0);
    step.text[step.len] = ' ';
    flm_wire_put_raw(&self->steps, (flame_str){step.text, step.len + 1});
    self->last_time = time;
}

static void put_timestamps(otlp_writer *self, const uint32_t *first, const uint32_t *end,
                           uint32_t metric)
{
    size_t list = self->lacks_clock ? 0 : flm_wire_open(&self->wire, SAMPLE_TIMES);
    for (const uint32_t *each = first; each < end; each++) {
        if (!belongs(self->tree, *each, metric, true))
            continue;
        int64_t time = flm_sample_context(self->tree, *each).time;
        if (self->lacks_clock)
            put_step(self, time);
        else
            flm_wire_put_bare_fixed64(&self->wire, (uint64_t)time + (uint64_t)self->shift);
    }
    if (!self->lacks_clock)
        flm_wire_close(&self->wire, list);
}

/* Writes those of the samples from `first` to `end`, which are all alike, that belong here. */
static void put_group(otlp_writer *self, const uint32_t *first, const uint32_t *end,
                      uint32_t metric, bool is_timed)
{
    const flame_tree *tree = self->tree;
    wire_writer *wire = &self->wire;
    size_t start =
        open_sample(self, flm_sample_node(tree, *first), flm_sample_context(tree, *first));
    size_t list = flm_wire_open(wire, SAMPLE_VALUES);
    for (const uint32_t *each = first; each < end; each++) {
        if (belongs(tree, *each, metric, is_timed))
            flm_wire_put_varint(wire, (uint64_t)flm_sample_value(tree, *each, metric));
    }
    flm_wire_close(wire, list);
    if (is_timed)
        put_timestamps(self, first, end, metric);
    flm_wire_close(wire, start);
}

static void put_samples(otlp_writer *self, uint32_t metric, bool is_timed)
{
    wire_writer *wire = &self->wire;
    const uint32_t *samples = self->listing.samples;
    for (size_t first = 0, end; first < self->listing.count; first = end) {
        end = first + 1;
        if (!belongs(self->tree, samples[first], metric, is_timed))
            continue;
        while (end < self->listing.count &&
               !flm_compare_but_for_time(&self->listing, samples[first], samples[end]))
            end++;
        put_group(self, samples + first, samples + end, metric, is_timed);
    }
    for (size_t row = 0; !is_timed && row < self->view->count; row++) {
        flame_node_id node = flm_view_node(self->view, row);
        if (!self->remainders[node])
            continue;
        size_t start = open_sample(self, node, NO_CONTEXT),
               list = flm_wire_open(wire, SAMPLE_VALUES);
        flm_wire_put_varint(wire, (uint64_t)self->remainders[node]);
        flm_wire_close(wire, list);
        flm_wire_close(wire, start);
    }
}

static void put_type(otlp_writer *self, uint32_t field, const char *name, const char *unit)
{
    uint64_t type[TYPE_FIELDS] = {0};
    type[TYPE_NAME] = flm_otlp_add_string(&self->tables, flm_str(name));
    type[TYPE_UNIT] = flm_otlp_add_string(&self->tables, flm_str(unit));
    flm_wire_put_integers(&self->wire, field, type, TYPE_FIELDS);
}

static void put_metric(otlp_writer *self, const tree_metric *metric)
{
    char name[256], unit[96];
    snprintf(name, sizeof name, "%.180s%s%s%.0u", metric->name,
             metric->flags & FLAME_METRIC_BASELINE ? ".before" : "", metric->run ? ".run" : "",
             (unsigned)metric->run);
    snprintf(unit, sizeof unit, "%.63s%s%.*s", metric->unit, metric->decimals ? "/1" : "",
             (int)metric->decimals, "000000000");
    put_type(self, PROFILE_TYPE, name, unit);
    if (!metric->decimals && flm_metric_is_plain(metric))
        return;
    size_t list = flm_wire_open(&self->wire, PROFILE_ATTRIBUTES);
    flm_otlp_put_own(&self->tables, &self->wire, DECIMALS_KEY, metric->decimals);
    flm_otlp_put_own(&self->tables, &self->wire, FLAGS_KEY, metric->flags);
    flm_otlp_put_own(&self->tables, &self->wire, RUN_KEY, metric->run);
    flm_wire_close(&self->wire, list);
}

static uint64_t meta_number(const flame_tree *tree, const char *key)
{
    int64_t number;
    return flm_meta_integer(tree, key, &number) ? (uint64_t)number : 0;
}

static void choose_clock(otlp_writer *self)
{
    time_range range = flm_tree_time_range(self->tree);
    int64_t start = (int64_t)meta_number(self->tree, START_KEY), end;
    if (flm_range_is_empty(range) || flm_is_clock_time(range.start))
        return;
    self->lacks_clock = !flm_is_clock_time(start) ||
                        __builtin_sub_overflow(start, range.start, &self->shift) ||
                        __builtin_add_overflow(range.end, self->shift, &end);
}

static void put_own_clock(otlp_writer *self)
{
    size_t list = flm_wire_open(&self->wire, PROFILE_ATTRIBUTES);
    if (self->lacks_clock)
        flm_otlp_put_own_text(&self->tables, &self->wire, TIMES_KEY,
                              flm_buffer_str(&self->steps.bytes));
    else
        flm_otlp_put_own(&self->tables, &self->wire, TIME_SHIFT_KEY, self->shift);
    flm_wire_close(&self->wire, list);
    self->steps.bytes.count = 0;
    self->last_time = 0;
}

static void put_times(otlp_writer *self, bool is_timed)
{
    const flame_tree *tree = self->tree;
    time_range range = flm_tree_time_range(tree);
    uint64_t start = meta_number(tree, START_KEY), duration = meta_number(tree, LENGTH_KEY);
    if (!flm_range_is_empty(range) && (is_timed || !start)) {
        start = self->lacks_clock ? 0 : (uint64_t)range.start + (uint64_t)self->shift;
        duration = (uint64_t)range.end - (uint64_t)range.start;
    }
    if (is_timed && (self->lacks_clock || self->shift))
        put_own_clock(self);
    if (flm_is_clock_time((int64_t)start))
        flm_wire_put_fixed64(&self->wire, PROFILE_START, start);
    flm_wire_put_integer(&self->wire, PROFILE_DURATION, duration);
    if (flm_tree_get_meta(tree, "period-type")) {
        put_type(self, PROFILE_PERIOD_TYPE, flm_tree_get_meta(tree, "period-type"),
                 flm_tree_get_meta(tree, "period-unit"));
        flm_wire_put_integer(&self->wire, PROFILE_PERIOD, meta_number(tree, "period"));
    }
}

/* A metric without any weight still gets one. */
static flame_status put_profiles(otlp_writer *self, uint32_t metric)
{
    wire_writer *wire = &self->wire;
    size_t before = wire->bytes.count;
    TRY(flm_tree_remainders(self->tree, metric, self->remainders));
    for (int is_timed = 1; is_timed >= 0; is_timed--) {
        size_t outside = wire->bytes.count, start = flm_wire_open(wire, SCOPES_PROFILES);
        put_metric(self, &self->tree->metrics[metric]);
        size_t head = wire->bytes.count;
        put_samples(self, metric, is_timed);
        if (wire->bytes.count == head && (is_timed || outside > before)) {
            wire->bytes.count = outside;
            continue;
        }
        put_times(self, is_timed);
        flm_wire_close(wire, start);
    }
    return FLAME_OK;
}

static void put_pair(wire_writer *wire, uint32_t field, flame_str key, const char *value)
{
    size_t pair = flm_wire_open(wire, field);
    flm_otlp_put_text(wire, ATTRIBUTE_KEY, key);
    size_t any = flm_wire_open(wire, ATTRIBUTE_VALUE);
    flm_otlp_put_text(wire, VALUE_TEXT, flm_str(value));
    flm_wire_close(wire, any);
    flm_wire_close(wire, pair);
}

static flame_status put_scope(otlp_writer *self)
{
    wire_writer *wire = &self->wire;
    byte_buffer text = {0};
    flame_status status = FLAME_OK;
    size_t scope = flm_wire_open(wire, SCOPES_SCOPE);
    flm_otlp_put_text(wire, SCOPE_NAME, STR(OWN_SCOPE));
    for (meta_walk meta = {.tree = self->tree}; status == FLAME_OK && flm_meta_to_store(&meta);) {
        flame_str key;
        status = BUFFER_JOIN(wire->ctx, &text, &key, STR(META_PREFIX), flm_str(meta.entry.key));
        if (status == FLAME_OK)
            put_pair(wire, SCOPE_ATTRIBUTES, key, meta.entry.value);
    }
    flm_wire_close(wire, scope);
    VECTOR_FREE(wire->ctx, &text);
    return status;
}

static flame_status put_resource(wire_writer *wire, const flame_args *args, flame_error *err)
{
    const char *text;
    size_t resource = flm_wire_open(wire, RESOURCES_RESOURCE);
    for (size_t i = 0; (text = flame_args_string(args, "resource", i)); i++) {
        const char *value = strchr(text, '=');
        if (!value || value == text)
            return flm_error(err, FLAME_ERR_OPTION,
                             "`resource` takes KEY=VALUE, as in service.name=shop");
        put_pair(wire, RESOURCE_ATTRIBUTES, (flame_str){text, (size_t)(value - text)}, value + 1);
    }
    flm_wire_close(wire, resource);
    return FLAME_OK;
}

static flame_status put_message(otlp_writer *self, const flame_args *args, flame_error *err)
{
    wire_writer *wire = &self->wire;
    TRY(self->remainders ? flm_list_samples(self->view, &self->listing) : FLAME_ERR_MEMORY);
    TRY(flm_sort_ids(wire->ctx, self->listing.samples, self->listing.count,
                     flm_compare_but_for_time, &self->listing));
    size_t resources = flm_wire_open(wire, DATA_RESOURCES);
    TRY(put_resource(wire, args, err));
    size_t scopes = flm_wire_open(wire, RESOURCES_SCOPES);
    TRY(put_scope(self));
    choose_clock(self);
    for (uint32_t metric = 0; metric < self->tree->metric_count; metric++)
        TRY(put_profiles(self, metric));
    flm_wire_close(wire, scopes);
    flm_wire_close(wire, resources);
    TRY(self->steps.status);
    TRY(self->tables.entry.status);
    flm_otlp_put_dictionary(&self->tables, wire);
    return wire->status;
}

static flame_status emit_otlp(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    const flame_context *ctx = flm_tree_ctx(tree);
    flame_view *view;
    TRY(flm_view_new(tree, (view_request){.lossless = true}, &view, err));
    otlp_writer self = {tree, view, .wire.ctx = ctx, .steps.ctx = ctx,
                        .remainders = flm_alloc(ctx, tree->node_count, sizeof(int64_t))};
    flame_status status = flm_otlp_tables_init(&self.tables, tree);
    if (status == FLAME_OK && (status = put_message(&self, args, err)) == FLAME_OK)
        flm_put(out, flm_buffer_str(&self.wire.bytes));
    flm_otlp_tables_free(&self.tables);
    flm_sample_listing_free(&self.listing);
    VECTOR_FREE(ctx, &self.wire.bytes);
    VECTOR_FREE(ctx, &self.steps.bytes);
    flm_free(ctx, self.remainders, tree->node_count, sizeof(int64_t));
    flame_view_free(view);
    return status;
}

static const flame_option options[] = {
    LIST_OPTION("resource", "An attribute of the resource, as in service.name=shop"),
};

/* The schema is still in development. Another layout will get another name. */
const flame_plugin flm_emit_otlp = {
    PLUGIN(FLAME_EMITTER, "otlp-dev1",
           "OpenTelemetry profiles as protobuf, in development version 1"),
    .flags = FLAME_PLUGIN_BINARY,
    WITH_OPTIONS(options),
    .emit = emit_otlp,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES,
};
