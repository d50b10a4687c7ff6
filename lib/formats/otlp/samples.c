/* The samples of a profile: their labels, values and times. */
#include "formats/otlp/message.h"
#include "primitives/words.h"

#include <stdio.h>

static flame_status push_link(otlp_reader *self, wire_field link)
{
    static const char *const keys[] = {"", TRACE_KEY, SPAN_KEY};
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

/* An entry of the table remembers that it is public, which spares judging it for every sample. */
flame_status flm_otlp_push_public_attributes(otlp_reader *self, wire_reader indexes)
{
    for (uint64_t index; flm_wire_varint(&indexes, &index);) {
        otlp_entry *entry;
        size_t first = self->labels.count;
        TRY(flm_otlp_entry(self, ATTRIBUTES, index, indexes, &entry));
        TRY(flm_otlp_push_pair(self, entry->bytes, true));
        if (entry->count || self->is_ours)
            continue;
        flm_otlp_drop_private(self, first);
        entry->count = (uint32_t)(self->labels.count - first);
    }
    return flm_otlp_finish(self, indexes);
}

static flame_status read_context(otlp_reader *self, wire_reader sample, sample_context *context)
{
    size_t first = self->labels.count;
    FOR_EACH_FIELD(field, sample)
    {
        if (number_since_1_10(self, field.number) == SAMPLE_ATTRIBUTES)
            TRY(flm_otlp_push_public_attributes(self, field.bytes));
        else if (number_since_1_10(self, field.number) == SAMPLE_LINK)
            TRY(push_link(self, field));
    }
    context->duration = flm_otlp_take_own(self, first, DURATION_KEY);
    uint32_t sets = flm_label_set_count(self->tree);
    flame_status status = flm_tree_intern_labels(self->tree, self->labels.items, self->labels.count,
                                                 &context->labels);
    if (flm_label_set_count(self->tree) > sets)
        self->label_room -= flm_min_size(self->label_room, self->shared_count);
    self->labels.count = first;
    return status;
}

flame_status flm_otlp_find_known(otlp_reader *self, wire_reader sample, uint64_t **out)
{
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
    return flm_memo_slot(self->in, &self->known_labels, flm_buffer_str(&self->scratch), out);
}

/* Those without a duration are remembered. */
static flame_status find_context(otlp_reader *self, wire_reader sample, sample_context *context)
{
    uint64_t *known;
    TRY(flm_otlp_find_known(self, sample, &known));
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

static inline bool next_number(const otlp_reader *self, number_list *list, uint64_t *out)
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

static flame_status take_own_time(otlp_reader *self, wire_reader at, int64_t *out)
{
    profile_clock *clock = &self->clock;
    decimal step;
    if (flm_decimal_parse(flm_first_word(&clock->steps), &step) != FLAME_OK)
        return flm_otlp_fail(self, at, "the attribute " TIMES_KEY " lacks this sample's time");
    clock->last = (int64_t)((uint64_t)clock->last + (uint64_t)step.value);
    *out = clock->last;
    return FLAME_OK;
}

flame_status flm_otlp_read_sample(otlp_reader *self, wire_reader bytes, uint32_t metric,
                                  uint32_t decimals)
{
    stack_sample sample = {NO_CONTEXT, .metric = metric};
    otlp_entry *stack;
    wire_reader rest = bytes, none = {bytes.end, bytes.end};
    wire_reader timed = none; /* spares a search for what most samples lack */
    FOR_EACH_FIELD(field, rest)
    {
        sample.stack = field.number == SAMPLE_STACK ? field.value : sample.stack;
        timed = field.number == SAMPLE_TIMES ? bytes : timed;
    }
    TRY(flm_otlp_finish(self, rest));
    TRY(flm_otlp_entry(self, STACKS, sample.stack, bytes, &stack));
    if (self->tree->keeps)
        TRY(find_context(self, bytes, &sample.context));

    number_list values = {bytes, none, SAMPLE_VALUES}, times = {timed, none, SAMPLE_TIMES};
    uint64_t value = 1, time = (uint64_t)FLAME_NO_TIME;
    bool has_values = next_number(self, &values, &value),
         has_times = next_number(self, &times, &time);
    for (bool goes_on = has_values || has_times; goes_on;) {
        sample.weight = (decimal){.value = (int64_t)value, .decimals = decimals};
        sample.context.time = (int64_t)(has_times ? time - (uint64_t)self->clock.shift : time);
        if (self->clock.steps.data)
            TRY(take_own_time(self, bytes, &sample.context.time));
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
