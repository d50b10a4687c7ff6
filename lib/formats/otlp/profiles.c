/*
 * The profiles of a message, and their samples.
 *
 * A file says nothing of its version, and the wrong schema often decodes without an error. So the
 * layout is first told from the shapes of the fields, and one that is too old is refused.
 */
#include "formats/otlp/message.h"

#include <stdio.h>

/* In 1.8 and 1.9. */
enum {
    OLD_SAMPLE_VALUES = 2,
    OLD_SAMPLE_ATTRIBUTES = 3,
    OLD_SAMPLE_LINK = 4,
    TOP_STRINGS_OF_1_6 = 6
};

typedef struct layout_evidence {
    bool is_old, is_new, cannot_be_old, cannot_be_new;
} layout_evidence;

typedef struct profile_walk {
    flame_status (*visit)(otlp_reader *self, wire_reader profile, layout_evidence *evidence);
    layout_evidence evidence;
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

static flame_status weigh_profile(otlp_reader *self, wire_reader profile, layout_evidence *evidence)
{
    FOR_EACH_FIELD(field, profile)
    {
        if (field.number == PROFILE_START && field.type != WIRE_FIXED64)
            return refuse_layout(self, field.bytes, "1.7");
        if (field.number == PROFILE_SAMPLES)
            weigh_sample(self, field.bytes, evidence);
    }
    return flm_otlp_finish(self, profile);
}

/* ---- Samples ---- */

static flame_status push_link(otlp_reader *self, wire_field link)
{
    static const char *const keys[] = {"", "trace_id", "span_id"};
    otlp_entry *entry;
    TRY(flm_otlp_entry(self, LINKS, link.value, link.bytes, &entry));
    wire_reader rest = entry->bytes;
    FOR_EACH_FIELD(field, rest)
    {
        char digits[33] = "";
        flame_str id = flm_wire_rest(field.bytes);
        if (!link.value || field.number > LINK_SPAN || id.len > sizeof digits / 2)
            continue;
        for (size_t i = 0; i < id.len; i++)
            snprintf(digits + 2 * i, 3, "%02x", (uint8_t)id.data[i]);
        const char *kept = flm_arena_keep(self->in->ctx, &self->texts, flm_str(digits));
        TRY(kept ? VECTOR_PUSH(self->in->ctx, &self->labels,
                               flm_text_label(keys[field.number], flm_str(kept)))
                 : FLAME_ERR_MEMORY);
    }
    return FLAME_OK;
}

static uint32_t number_since_1_10(const otlp_reader *self, uint32_t number)
{
    static const uint32_t renumbered[] = {
        0, SAMPLE_STACK, [OLD_SAMPLE_VALUES] = SAMPLE_VALUES,
        [OLD_SAMPLE_ATTRIBUTES] = SAMPLE_ATTRIBUTES, [OLD_SAMPLE_LINK] = SAMPLE_LINK};
    return self->has_old_samples && number < COUNT_OF(renumbered) ? renumbered[number] : number;
}

static flame_status read_context(otlp_reader *self, wire_reader sample, sample_context *context)
{
    size_t first = self->labels.count;
    FOR_EACH_FIELD(field, sample)
    {
        if (number_since_1_10(self, field.number) == SAMPLE_ATTRIBUTES)
            TRY(flm_otlp_push_attributes(self, field.bytes));
        else if (number_since_1_10(self, field.number) == SAMPLE_LINK)
            TRY(push_link(self, field));
    }
    context->duration = flm_otlp_take_own(self, first, DURATION_KEY);
    flame_status status = flm_tree_intern_labels(self->tree, self->labels.items, self->labels.count,
                                                 &context->labels);
    self->labels.count = first;
    return status;
}

/* Those without a duration are remembered by their attributes and link. */
static flame_status find_context(otlp_reader *self, wire_reader sample, sample_context *context)
{
    uint64_t *known;
    self->scratch.count = 0;
    wire_reader rest = sample;
    FOR_EACH_FIELD(field, rest)
    {
        uint32_t number = number_since_1_10(self, field.number);
        uint64_t head[] = {number, field.value};
        if (number == SAMPLE_ATTRIBUTES || number == SAMPLE_LINK) {
            TRY(flm_buffer_append(self->in->ctx, &self->scratch, head, sizeof head));
            TRY(flm_buffer_append(self->in->ctx, &self->scratch, field.bytes.at,
                                  flm_wire_rest(field.bytes).len));
        }
    }
    TRY(flm_memo_slot(self->in, &self->known_labels, flm_buffer_str(&self->scratch), &known));
    context->labels = (flame_labels_id)*known;
    if (*known != MEMO_EMPTY)
        return FLAME_OK;
    TRY(read_context(self, sample, context));
    *known = context->duration ? MEMO_EMPTY : context->labels;
    return FLAME_OK;
}

/* The numbers of a repeated field, whether they are packed or not. */
typedef struct number_list {
    wire_reader message, packed;
    uint32_t field;
} number_list;

static bool next_number(const otlp_reader *self, number_list *list, uint64_t *out)
{
    wire_field field;
    while (flm_wire_done(list->packed) && flm_wire_next(&list->message, &field) == WIRE_FIELD) {
        if (number_since_1_10(self, field.number) == list->field)
            list->packed = field.bytes;
    }
    if (list->field != SAMPLE_TIMES)
        return flm_wire_varint(&list->packed, out);
    if (flm_wire_rest(list->packed).len < sizeof *out)
        return false;
    *out = flm_wire_fixed64(list->packed.at);
    list->packed.at += sizeof *out;
    return true;
}

static flame_status read_sample(otlp_reader *self, wire_reader bytes, uint32_t metric,
                                uint32_t decimals)
{
    stack_sample sample = {NO_CONTEXT, .metric = metric};
    otlp_entry *stack;
    wire_reader rest = bytes, none = {bytes.end, bytes.end};
    FOR_EACH_FIELD(field, rest)
    sample.stack = field.number == SAMPLE_STACK ? field.value : sample.stack;
    TRY(flm_otlp_finish(self, rest));
    TRY(flm_otlp_entry(self, STACKS, sample.stack, bytes, &stack));
    if (self->tree->keeps)
        TRY(find_context(self, bytes, &sample.context));

    number_list values = {bytes, none, SAMPLE_VALUES}, times = {bytes, none, SAMPLE_TIMES};
    uint64_t value = 1, time = (uint64_t)FLAME_NO_TIME;
    bool has_values = next_number(self, &values, &value),
         has_times = next_number(self, &times, &time);
    for (bool goes_on = has_values || has_times; goes_on;) {
        sample.weight = (decimal){.value = (int64_t)value, .decimals = decimals};
        sample.context.time = (int64_t)time;
        TRY(flm_sorter_add(&self->sorter, sample));
        bool has_value = has_values && next_number(self, &values, &value);
        bool has_time = has_times && next_number(self, &times, &time);
        if (has_values && has_times && has_value != has_time)
            return flm_otlp_fail(self, bytes,
                                 "a sample has unequal numbers of values and timestamps");
        goes_on = has_value || has_time;
    }
    TRY(flm_otlp_finish(self, values.packed));
    return flm_otlp_finish(self, times.packed);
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

static flame_status read_profile(otlp_reader *self, wire_reader profile, layout_evidence *unused)
{
    (void)unused;
    size_t first = self->labels.count;
    wire_reader rest = profile, type = {profile.end, profile.end};
    uint64_t start = 0, duration = 0;
    FOR_EACH_FIELD(field, rest)
    {
        type = field.number == PROFILE_TYPE ? field.bytes : type;
        start = field.number == PROFILE_START ? flm_wire_fixed64(field.bytes.at) : start;
        duration = field.number == PROFILE_DURATION ? field.value : duration;
        /* In 1.8 that number is the original payload's. */
        if (field.number == PROFILE_ATTRIBUTES && !self->has_old_samples)
            TRY(flm_otlp_push_attributes(self, field.bytes));
    }
    if (start && start < INT64_MAX / 2 && duration < INT64_MAX / 2)
        self->covered = flm_range_around(self->covered,
                                         (time_range){(int64_t)start, (int64_t)(start + duration)});
    uint32_t metric, decimals;
    TRY(find_metric(self, type, first, &metric, &decimals));
    flm_memo_free(&self->known_labels);
    FOR_EACH_FIELD(field, profile)
    {
        if (field.number == PROFILE_SAMPLES)
            TRY(read_sample(self, field.bytes, metric, decimals));
    }
    self->labels.count = first;
    return FLAME_OK;
}

/* Pushes the attributes of the resource in a ResourceProfiles. */
static flame_status push_resource(otlp_reader *self, wire_reader resources)
{
    self->labels.count = 0;
    FOR_EACH_FIELD(resource, resources)
    {
        FOR_EACH_FIELD(pair, resource.bytes)
        {
            if (resource.number == RESOURCES_RESOURCE && pair.number == RESOURCE_ATTRIBUTES)
                TRY(flm_otlp_push_pair(self, pair.bytes, false));
        }
    }
    return flm_otlp_finish(self, resources);
}

static flame_status walk_profiles(otlp_reader *self, wire_reader message, profile_walk *walk)
{
    FOR_EACH_FIELD(resources, message)
    {
        if (resources.number != DATA_RESOURCES)
            continue;
        TRY(push_resource(self, resources.bytes));
        FOR_EACH_FIELD(scopes, resources.bytes)
        {
            if (scopes.number != RESOURCES_SCOPES)
                continue;
            FOR_EACH_FIELD(profile, scopes.bytes)
            {
                if (profile.number == SCOPES_PROFILES)
                    TRY(walk->visit(self, profile.bytes, &walk->evidence));
            }
            TRY(flm_otlp_finish(self, scopes.bytes));
        }
    }
    return FLAME_OK;
}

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
    TRY(walk_profiles(self, message, &walk));
    layout_evidence found = walk.evidence;
    if (found.is_old && found.is_new && !place.line)
        return flm_otlp_fail(self, message,
                             "its samples fit neither the layout of OTLP 1.8 nor that of 1.10");
    self->has_old_samples =
        !place.line &&
        (found.is_old || (!found.is_new && found.cannot_be_new && !found.cannot_be_old));
    walk.visit = read_profile;
    TRY(walk_profiles(self, message, &walk));
    return flm_sorter_flush(&self->sorter);
}
