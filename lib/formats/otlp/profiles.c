/*
 * The resources and profiles of a message.
 *
 * A file says nothing of its version, and the wrong schema often decodes without an error. So the
 * layout is first told from the shapes of the fields, and one that is too old is refused.
 */
#include "formats/otlp/message.h"

#include <stdio.h>

enum { TOP_STRINGS_OF_1_6 = 6 };

typedef struct layout_evidence {
    bool is_old, is_new, cannot_be_old, cannot_be_new;
} layout_evidence;

typedef struct profile_walk {
    flame_status (*visit)(otlp_reader *self, wire_reader profile, struct profile_walk *walk);
    layout_evidence evidence;
    size_t sets; /* of labels */
} profile_walk;

static flame_status refuse_layout(otlp_reader *self, wire_reader at, const char *release)
{
    return flm_otlp_fail(self, at,
                         "this is OTLP in the layout of release %s; only profiles in those "
                         "since 1.8 can be read, so update its producer",
                         release);
}

static void weigh_sample(const otlp_reader *self, wire_reader sample, layout_evidence *evidence)
{
    bool has[SAMPLE_FIELDS] = {false};
    uint64_t seconds = 0, times = 0, number;
    FOR_EACH_FIELD(field, sample)
    {
        has[field.number < SAMPLE_FIELDS ? field.number : 0] = true;
        evidence->is_old |= field.number == OLD_SAMPLE_ATTRIBUTES && field.type == WIRE_BYTES;
        evidence->is_new |= field.number == SAMPLE_VALUES && field.type == WIRE_BYTES;
        times += field.number == SAMPLE_TIMES ? field.value / sizeof times : 0;
        for (; field.number == SAMPLE_ATTRIBUTES && flm_wire_varint(&field.bytes, &number);
             seconds++)
            evidence->cannot_be_new |= number >= self->tables[ATTRIBUTES].count;
    }
    evidence->is_old |= has[SAMPLE_ATTRIBUTES] && !has[SAMPLE_VALUES] && !has[SAMPLE_TIMES];
    evidence->is_new |= has[SAMPLE_VALUES] && !has[SAMPLE_ATTRIBUTES] && !has[SAMPLE_TIMES];
    evidence->cannot_be_old |= seconds && times && seconds != times;
}

static flame_status weigh_profile(otlp_reader *self, wire_reader profile, profile_walk *walk)
{
    FOR_EACH_FIELD(field, profile)
    {
        if (field.number == PROFILE_START && field.type != WIRE_FIXED64)
            return refuse_layout(self, field.bytes, "1.7");
        if (field.number == PROFILE_SAMPLES)
            weigh_sample(self, field.bytes, &walk->evidence);
    }
    return flm_otlp_finish(self, profile);
}

/* ---- Profiles ---- */

static flame_status read_type(otlp_reader *self, wire_reader bytes, flame_str *name,
                              flame_str *unit)
{
    uint64_t type[TYPE_FIELDS];
    wire_reader rest = bytes;
    flm_wire_integers(&rest, type, TYPE_FIELDS);
    TRY(flm_otlp_finish(self, rest));
    TRY(flm_otlp_string(self, type[TYPE_NAME], bytes, name));
    return flm_otlp_string(self, type[TYPE_UNIT], bytes, unit);
}

/* What we wrote has "cpu.before.run2" and "seconds/1000" for others, and attributes for us. */
static flame_status find_metric(otlp_reader *self, wire_reader type, size_t first_label,
                                uint32_t *index, uint32_t *decimals)
{
    char name[256], unit[64];
    flame_str name_text, unit_text;
    flame_metric metric = {.name = name, .unit = unit};
    TRY(read_type(self, type, &name_text, &unit_text));
    *decimals =
        (uint32_t)(flm_otlp_take_own(self, first_label, DECIMALS_KEY) % (FLAME_MAX_DECIMALS + 1));
    metric.flags = flm_otlp_take_own(self, first_label, FLAGS_KEY) & FLAME_METRIC_BASELINE;
    metric.run = (uint32_t)flm_otlp_take_own(self, first_label, RUN_KEY);
    for (int suffixes = (metric.run != 0) + (metric.flags != 0); suffixes; suffixes--)
        name_text.len = flm_min_size(name_text.len, flm_str_find_last(name_text, '.'));
    if (*decimals)
        unit_text.len = flm_min_size(unit_text.len, flm_str_find_last(unit_text, '/'));
    name_text = name_text.len ? name_text : STR("samples");
    unit_text = unit_text.len ? unit_text : STR("count");
    int len =
        snprintf(name, sizeof name, "%.*s", (int)flm_min_size(name_text.len, 180), name_text.data);
    snprintf(unit, sizeof unit, "%.*s", (int)flm_min_size(unit_text.len, sizeof unit - 1),
             unit_text.data);
    flame_status status = flm_use_metric(self->tree, metric, index);
    if (status == FLAME_ERR_MISMATCH) { /* the same type in another unit */
        snprintf(name + len, sizeof name - (size_t)len, "-%s", unit);
        status = flm_use_metric(self->tree, metric, index);
    }
    if (status == FLAME_ERR_MISMATCH)
        return flm_otlp_fail(self, type, "the sample type \"%s\" does not fit those before it",
                             name);
    return status == FLAME_OK ? flame_tree_raise_decimals(self->tree, *index, *decimals) : status;
}

/* The tree has one period, so it is that of the first profile that tells of any. */
static flame_status read_period(otlp_reader *self, wire_reader type, uint64_t period)
{
    flame_str name, unit, both;
    if (self->has_period || !period || period > INT64_MAX)
        return FLAME_OK;
    self->has_period = true;
    TRY(read_type(self, type, &name, &unit));
    TRY(BUFFER_JOIN(self->in->ctx, &self->scratch, &both, name, STR("\0"), unit, STR("\0")));
    if (name.len)
        TRY(flame_tree_set_meta(self->tree, "period-type", both.data));
    if (unit.len)
        TRY(flame_tree_set_meta(self->tree, "period-unit", both.data + name.len + 1));
    return flame_tree_set_meta(self->tree, "period", flm_format_decimal((int64_t)period, 0).text);
}

static flame_status read_profile(otlp_reader *self, wire_reader profile, profile_walk *unused)
{
    (void)unused;
    size_t first = self->labels.count;
    wire_reader rest = profile, type = {profile.end, profile.end};
    wire_reader period_type = type;
    uint64_t start = 0, duration = 0, period = 0;
    FOR_EACH_FIELD(field, rest)
    {
        type = field.number == PROFILE_TYPE ? field.bytes : type;
        start = field.number == PROFILE_START ? flm_wire_fixed64(field.bytes.at) : start;
        duration = field.number == PROFILE_DURATION ? field.value : duration;
        period_type = field.number == PROFILE_PERIOD_TYPE ? field.bytes : period_type;
        period = field.number == PROFILE_PERIOD ? field.value : period;
        /* In 1.8 that number is the original payload's. */
        if (field.number == PROFILE_ATTRIBUTES && !self->has_old_samples)
            TRY(flm_otlp_push_public_attributes(self, field.bytes));
    }
    TRY(read_period(self, period_type, period));
    flame_str steps = flm_otlp_take_text(self, first, TIMES_KEY);
    self->clock = (profile_clock){.shift = flm_otlp_take_own(self, first, TIME_SHIFT_KEY),
                                  .steps = steps.len ? steps : (flame_str){0}};
    if (start && start < INT64_MAX / 2 && duration < INT64_MAX / 2)
        self->covered = flm_range_around(self->covered,
                                         (time_range){(int64_t)start, (int64_t)(start + duration)});
    uint32_t metric, decimals;
    TRY(find_metric(self, type, first, &metric, &decimals));
    flm_memo_free(&self->known_labels);
    FOR_EACH_FIELD(field, profile)
    {
        if (field.number == PROFILE_SAMPLES)
            TRY(flm_otlp_read_sample(self, field.bytes, metric, decimals));
    }
    self->labels.count = first;
    return FLAME_OK;
}

/* ---- Resources ---- */

static flame_status walk_profiles(otlp_reader *self, wire_reader resources, profile_walk *walk)
{
    FOR_EACH_FIELD(scopes, resources)
    {
        if (scopes.number != RESOURCES_SCOPES)
            continue;
        FOR_EACH_FIELD(profile, scopes.bytes)
        {
            if (profile.number == SCOPES_PROFILES)
                TRY(walk->visit(self, profile.bytes, walk));
        }
        TRY(flm_otlp_finish(self, scopes.bytes));
    }
    return flm_otlp_finish(self, resources);
}

/* Quicker than counting the sets, and never fewer. */
static flame_status count_samples(otlp_reader *self, wire_reader profile, profile_walk *walk)
{
    walk->sets++;
    FOR_EACH_FIELD(field, profile)
    {
        walk->sets += field.number == PROFILE_SAMPLES;
    }
    return flm_otlp_finish(self, profile);
}

static flame_status count_sets(otlp_reader *self, wire_reader profile, profile_walk *walk)
{
    walk->sets++;
    FOR_EACH_FIELD(field, profile)
    {
        uint64_t *known;
        if (field.number != PROFILE_SAMPLES)
            continue;
        TRY(flm_otlp_find_known(self, field.bytes, &known));
        walk->sets += *known == MEMO_EMPTY;
        *known = 0;
    }
    return FLAME_OK;
}

/* Each set of labels repeats those of its resource, which must not cost their product. */
static flame_status fit_resource(otlp_reader *self, wire_reader resources)
{
    profile_walk walk = {.visit = count_samples};
    self->label_room += flm_wire_rest(resources).len;
    if (!self->labels.count || !flm_tree_wants(self->tree, FLAME_KEEP_LABELS))
        return FLAME_OK;
    TRY(walk_profiles(self, resources, &walk));
    if (self->labels.count <= self->label_room / (walk.sets + 1))
        return FLAME_OK;
    walk = (profile_walk){.visit = count_sets};
    flm_memo_free(&self->known_labels);
    TRY(walk_profiles(self, resources, &walk));
    flm_otlp_drop_crowded(self, flm_max_size(self->label_room / (walk.sets + 1), 1));
    return FLAME_OK;
}

static flame_status read_resource(otlp_reader *self, wire_reader resources)
{
    self->labels.count = 0;
    self->is_ours = flm_otlp_is_ours(resources);
    wire_reader rest = resources;
    FOR_EACH_FIELD(part, rest)
    {
        if (part.number == RESOURCES_SCOPES && self->is_ours && !self->resource_count)
            TRY(flm_otlp_read_meta(self, part.bytes));
        if (part.number != RESOURCES_RESOURCE)
            continue;
        FOR_EACH_FIELD(pair, part.bytes)
        {
            if (pair.number == RESOURCE_ATTRIBUTES)
                TRY(flm_otlp_push_pair(self, pair.bytes, false));
        }
    }
    self->resource_count++;
    flm_otlp_drop_private(self, 0);
    TRY(fit_resource(self, resources));
    self->shared_count = self->labels.count;
    return walk_profiles(self, resources, &(profile_walk){.visit = read_profile});
}

/* ---- Messages ---- */

static flame_status find_dictionary(otlp_reader *self, wire_reader message)
{
    wire_reader rest = message, dictionaries[2] = {{0}};
    FOR_EACH_FIELD(field, rest)
    {
        if (field.number == TOP_STRINGS_OF_1_6)
            return refuse_layout(self, message, "1.6");
        if (field.number == DATA_DICTIONARY && !dictionaries[1].at)
            dictionaries[dictionaries[0].at != NULL] = field.bytes;
    }
    TRY(flm_otlp_finish(self, rest));
    if (!dictionaries[0].at)
        return refuse_layout(self, message, "1.5 or before, or of another signal than profiles");
    if (dictionaries[1].at)
        return flm_otlp_fail(self, dictionaries[1],
                             "there is a second dictionary; messages of OTLP "
                             "cannot be joined, so give each as a file");
    self->label_room += flm_wire_rest(dictionaries[0]).len;
    return flm_otlp_index(self, dictionaries[0]);
}

flame_status flm_otlp_read_message(otlp_reader *self, flame_str bytes, input_place place)
{
    wire_reader message = flm_wire_reader(bytes);
    self->start = message.at;
    self->place = place;
    self->frames.count = 0;
    flm_arena_free(self->in->ctx, &self->texts);
    for (int table = 0; table < TABLES; table++)
        self->tables[table].count = 0;
    TRY(find_dictionary(self, message));

    profile_walk walk = {.visit = weigh_profile};
    wire_reader rest = message;
    FOR_EACH_FIELD(resources, rest)
    {
        if (resources.number == DATA_RESOURCES)
            TRY(walk_profiles(self, resources.bytes, &walk));
    }
    layout_evidence found = walk.evidence;
    if (found.is_old && found.is_new && !place.line)
        return flm_otlp_fail(self, message,
                             "its samples fit neither the layout of OTLP 1.8 nor that of 1.10");
    self->has_old_samples =
        !place.line &&
        (found.is_old || (!found.is_new && found.cannot_be_new && !found.cannot_be_old));
    FOR_EACH_FIELD(resources, message)
    {
        if (resources.number == DATA_RESOURCES)
            TRY(read_resource(self, resources.bytes));
    }
    return flm_sorter_flush(&self->sorter);
}
