/* The dictionary of a message: its strings, attributes, locations and stacks. */
#include "formats/otlp/message.h"
#include "names/unsymbolized.h"

#include <inttypes.h>

flame_status flm_otlp_fail(const otlp_reader *self, wire_reader at, const char *format, ...)
{
    flame_error text;
    va_list values;
    va_start(values, format);
    flm_error_v(&text, FLAME_ERR_FORMAT, format, values);
    va_end(values);
    input_place place = self->place;
    place.offset += place.line ? 0 : (uint64_t)(at.at - self->start);
    return flm_input_fail_at(self->in, place, FLAME_ERR_FORMAT, "%s", text.message);
}

flame_status flm_otlp_finish(const otlp_reader *self, wire_reader rest)
{
    return flm_wire_done(rest)
               ? FLAME_OK
               : flm_otlp_fail(self, rest, "a field of OTLP is cut short or damaged");
}

flame_status flm_otlp_index(otlp_reader *self, wire_reader dictionary)
{
    FOR_EACH_FIELD(field, dictionary)
    {
        if (field.number < TABLES && field.type == WIRE_BYTES)
            TRY(VECTOR_PUSH(self->in->ctx, &self->tables[field.number],
                            (otlp_entry){field.bytes, FLAME_NONE, 0}));
    }
    for (int table = 1; table < TABLES; table++) {
        if (!self->tables[table].count)
            TRY(VECTOR_PUSH(self->in->ctx, &self->tables[table],
                            (otlp_entry){{dictionary.end, dictionary.end}, FLAME_NONE, 0}));
    }
    return flm_otlp_finish(self, dictionary);
}

flame_status flm_otlp_entry(otlp_reader *self, int table, uint64_t index, wire_reader at,
                            otlp_entry **out)
{
    static const char *const names[TABLES] = {"",     "mapping", "location",  "function",
                                              "link", "string",  "attribute", "stack"};
    *out = &self->tables[table].items[index < self->tables[table].count ? index : 0];
    if (index >= self->tables[table].count)
        return flm_otlp_fail(self, at, "this refers to %s %" PRIu64 ", but the dictionary has %zu",
                             names[table], index, self->tables[table].count);
    return FLAME_OK;
}

flame_status flm_otlp_string(otlp_reader *self, uint64_t index, wire_reader at, flame_str *out)
{
    otlp_entry *entry;
    flame_status status = flm_otlp_entry(self, STRINGS, index, at, &entry);
    *out = flm_wire_rest(entry->bytes);
    return status;
}

/* ---- Attributes ---- */

static flame_status push_scalar(otlp_reader *self, flame_label label, wire_field value)
{
    number_text number = {"", 0};
    if (value.number == VALUE_TEXT && value.type == WIRE_BYTES) {
        label.value = flm_wire_rest(value.bytes);
    } else if (value.number == VALUE_STRING_INDEX) {
        TRY(flm_otlp_string(self, value.value, value.bytes, &label.value));
    } else if (value.number == VALUE_BOOL) {
        label.value = value.value ? STR("true") : STR("false");
    } else if (value.number == VALUE_INTEGER) {
        number = flm_format_decimal((int64_t)value.value, 0);
        label.flags = FLAME_LABEL_NUMBER;
    } else if (value.number == VALUE_REAL && value.type == WIRE_FIXED64) {
        uint64_t bits = flm_wire_fixed64(value.bytes.at);
        double real;
        memcpy(&real, &bits, sizeof real);
        number = flm_format_fixed(real, 6);
        while (number.text[number.len - 1] == '0')
            number.len--;
        number.len -= number.text[number.len - 1] == '.';
    } else {
        return FLAME_OK;
    }
    if (number.len) {
        label.value = (flame_str){
            flm_arena_keep(self->in->ctx, &self->texts, (flame_str){number.text, number.len}),
            number.len};
        TRY(label.value.data ? FLAME_OK : FLAME_ERR_MEMORY);
    }
    TRY(flm_input_work(self->in, 1 + label.key.len + label.value.len));
    return VECTOR_PUSH(self->in->ctx, &self->labels, label);
}

/* An array gives its key several values. */
static flame_status push_value(otlp_reader *self, flame_label label, wire_reader any)
{
    FOR_EACH_FIELD(value, any)
    {
        TRY(push_scalar(self, label, value));
        FOR_EACH_FIELD(item, value.bytes)
        {
            wire_field inner;
            if (value.number != VALUE_ARRAY)
                break;
            if (item.type == WIRE_BYTES && flm_wire_next(&item.bytes, &inner) == WIRE_FIELD)
                TRY(push_scalar(self, label, inner));
        }
    }
    return flm_otlp_finish(self, any);
}

flame_status flm_otlp_push_pair(otlp_reader *self, wire_reader pair, bool is_in_table)
{
    flame_label label = {.size = sizeof label};
    wire_reader value = {pair.end, pair.end};
    FOR_EACH_FIELD(field, pair)
    {
        if (field.number == ATTRIBUTE_VALUE && field.type == WIRE_BYTES)
            value = field.bytes;
        else if (field.number == ATTRIBUTE_KEY && field.type == WIRE_BYTES)
            label.key = flm_wire_rest(field.bytes);
        else if (field.number == ATTRIBUTE_KEY || field.number == ATTRIBUTE_UNIT)
            TRY(flm_otlp_string(self, field.value, field.bytes,
                                is_in_table && field.number == ATTRIBUTE_UNIT ? &label.unit
                                                                              : &label.key));
    }
    TRY(flm_otlp_finish(self, pair));
    return push_value(self, label, value);
}

flame_status flm_otlp_push_attributes(otlp_reader *self, wire_reader indexes)
{
    for (uint64_t index; flm_wire_varint(&indexes, &index);) {
        otlp_entry *entry;
        TRY(flm_otlp_entry(self, ATTRIBUTES, index, indexes, &entry));
        TRY(flm_otlp_push_pair(self, entry->bytes, true));
    }
    return flm_otlp_finish(self, indexes);
}

flame_str flm_otlp_take_text(otlp_reader *self, size_t first, const char *key)
{
    for (size_t i = first; i < self->labels.count; i++) {
        flame_label *label = &self->labels.items[i];
        flame_str value = label->value;
        if (flm_str_is(label->key, key)) {
            memmove(label, label + 1, (--self->labels.count - i) * sizeof *label);
            return value;
        }
    }
    return STR("");
}

int64_t flm_otlp_take_own(otlp_reader *self, size_t first, const char *key)
{
    decimal number;
    return flm_decimal_parse(flm_otlp_take_text(self, first, key), &number) == FLAME_OK &&
                   number.value > 0
               ? number.value
               : 0;
}

/* ---- Locations ---- */

static flame_status intern_string(otlp_reader *self, uint64_t index, wire_reader at, string_id *out)
{
    otlp_entry *entry;
    TRY(flm_otlp_entry(self, STRINGS, index, at, &entry));
    if (!entry->count)
        TRY(flm_tree_intern_string(self->tree, flm_wire_rest(entry->bytes), &entry->first));
    entry->count = 1;
    *out = entry->first;
    return FLAME_OK;
}

static flame_status read_mapping(otlp_reader *self, uint64_t index, wire_reader at,
                                 tree_frame *frame)
{
    otlp_entry *entry;
    uint64_t numbers[MAPPING_ATTRIBUTES] = {0};
    size_t first = self->labels.count;
    TRY(flm_otlp_entry(self, MAPPINGS, index, at, &entry));
    wire_reader rest = entry->bytes;
    FOR_EACH_FIELD(field, rest)
    {
        if (field.number < MAPPING_ATTRIBUTES)
            numbers[field.number] = field.value;
        else if (field.number == MAPPING_ATTRIBUTES)
            TRY(flm_otlp_push_attributes(self, field.bytes));
    }
    TRY(flm_otlp_finish(self, rest));
    if (frame->address >= numbers[MAPPING_START] && frame->address < numbers[MAPPING_LIMIT])
        frame->address += numbers[MAPPING_OFFSET] - numbers[MAPPING_START];
    TRY(flm_tree_intern_string(self->tree, flm_otlp_take_text(self, first, BUILD_ID_KEY),
                               &frame->build_id));
    return intern_string(self, numbers[MAPPING_FILE], entry->bytes, &frame->module);
}

static uint32_t kind_of(flame_str type)
{
    static const char *const native[] = {"native", "go", "rust"};
    static const char *const compiled[] = {"jvm", "v8js", "dotnet", "luajit", "beam"};
    return !type.len                                            ? FLAME_KIND_UNKNOWN
           : flm_str_is(type, "kernel")                         ? FLAME_KIND_KERNEL
           : flm_str_is_any(type, native, COUNT_OF(native))     ? FLAME_KIND_NATIVE
           : flm_str_is_any(type, compiled, COUNT_OF(compiled)) ? FLAME_KIND_JIT
                                                                : FLAME_KIND_INTERPRETED;
}

static flame_status push_frame(otlp_reader *self, tree_frame frame, bool is_ours)
{
    flame_frame_id id;
    if (frame.name == EMPTY_STRING && !is_ours) {
        flame_str module =
            frame.module == FLAME_NONE ? STR("") : flm_tree_string(self->tree, frame.module);
        TRY(flm_name_unsymbolized(self->in->ctx, module, frame.address, &self->scratch));
        TRY(flm_tree_intern_string(self->tree, flm_buffer_str(&self->scratch), &frame.name));
    }
    TRY(flm_tree_intern_parts(self->tree, &frame, &id));
    return VECTOR_PUSH(self->in->ctx, &self->frames, id);
}

static flame_status push_line(otlp_reader *self, wire_reader bytes, tree_frame frame, bool is_ours)
{
    uint64_t line[LINE_FIELDS], function[FUNCTION_FIELDS];
    otlp_entry *entry;
    wire_reader rest = bytes;
    flm_wire_integers(&rest, line, LINE_FIELDS);
    TRY(flm_otlp_finish(self, rest));
    TRY(flm_otlp_entry(self, FUNCTIONS, line[LINE_FUNCTION], bytes, &entry));
    rest = entry->bytes;
    flm_wire_integers(&rest, function, FUNCTION_FIELDS);
    TRY(flm_otlp_finish(self, rest));
    TRY(intern_string(self,
                      function[function[FUNCTION_NAME] ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME],
                      entry->bytes, &frame.name));
    TRY(intern_string(self, function[FUNCTION_FILE], entry->bytes, &frame.file));
    frame.line = line[LINE_NUMBER] > UINT32_MAX ? 0 : (uint32_t)line[LINE_NUMBER];
    frame.column = line[LINE_COLUMN] > UINT32_MAX ? 0 : (uint32_t)line[LINE_COLUMN];
    frame.start_line = (uint32_t)function[FUNCTION_START_LINE];
    return push_frame(self, frame, is_ours);
}

static flame_status read_location(otlp_reader *self, otlp_entry *entry)
{
    size_t first = self->labels.count, lines = 0;
    tree_frame frame = {0};
    uint64_t mapping = 0;
    wire_reader rest = entry->bytes;
    FOR_EACH_FIELD(field, rest)
    {
        mapping = field.number == LOCATION_MAPPING ? field.value : mapping;
        frame.address = field.number == LOCATION_ADDRESS ? field.value : frame.address;
        lines += field.number == LOCATION_LINES;
        if (field.number == LOCATION_ATTRIBUTES)
            TRY(flm_otlp_push_attributes(self, field.bytes));
    }
    TRY(flm_otlp_finish(self, rest));
    uint32_t kind = (uint32_t)flm_otlp_take_own(self, first, KIND_KEY); /* it counts from 1 */
    frame.kind = kind ? kind - 1 : kind_of(flm_otlp_take_text(self, first, FRAME_TYPE_KEY));
    frame.flags = (uint32_t)flm_otlp_take_own(self, first, FLAGS_KEY);
    TRY(read_mapping(self, mapping, entry->bytes, &frame));
    self->labels.count = first;

    uint32_t start = (uint32_t)self->frames.count;
    if (!lines)
        TRY(push_frame(self, frame, false));
    rest = entry->bytes;
    FOR_EACH_FIELD(field, rest)
    {
        tree_frame call = frame;
        call.flags |= field.number == LOCATION_LINES && --lines ? FLAME_FRAME_INLINED : 0;
        if (field.number == LOCATION_LINES)
            TRY(push_line(self, field.bytes, call, kind != 0));
    }
    *entry = (otlp_entry){entry->bytes, start, (uint32_t)self->frames.count - start};
    return FLAME_OK;
}

static flame_status push_locations(otlp_reader *self, wire_reader indexes)
{
    for (uint64_t index; flm_wire_varint(&indexes, &index);) {
        otlp_entry *location;
        TRY(flm_otlp_entry(self, LOCATIONS, index, indexes, &location));
        if (location->first == FLAME_NONE)
            TRY(read_location(self, location));
        TRY(flm_input_check_depth(self->in, self->stack.count + location->count));
        for (uint32_t i = 0; i < location->count; i++)
            TRY(VECTOR_PUSH(self->in->ctx, &self->stack, self->frames.items[location->first + i]));
    }
    return flm_otlp_finish(self, indexes);
}

flame_status flm_otlp_place(void *user, uint64_t stack, flame_node_id *out)
{
    otlp_reader *self = user;
    otlp_entry *entry = &self->tables[STACKS].items[stack];
    if ((*out = entry->first) != FLAME_NONE)
        return FLAME_OK;
    wire_reader rest = entry->bytes;
    self->stack.count = 0;
    FOR_EACH_FIELD(field, rest)
    {
        if (field.number == STACK_LOCATIONS)
            TRY(push_locations(self, field.bytes));
    }
    TRY(flm_otlp_finish(self, rest));
    TRY(flm_input_work(self->in, self->stack.count));
    TRY(flm_tree_descend_stack(self->tree, FLAME_ROOT, self->stack.items, self->stack.count,
                               FLAME_LEAF_FIRST, out));
    entry->first = self->tree->time_ordered ? FLAME_NONE : *out;
    return FLAME_OK;
}
