#include "formats/otlp/tables.h"

#include "primitives/unicode.h"
#include "primitives/words.h"

flame_status flm_otlp_tables_init(otlp_tables *self, const flame_tree *tree)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    *self = (otlp_tables){.tree = tree,
                          .heap = {.ctx = ctx, .limit = SIZE_MAX},
                          .entry.ctx = ctx,
                          .strings = flm_alloc_zeroed(ctx, tree->strings.count, sizeof(uint32_t)),
                          .locations = flm_alloc_zeroed(ctx, tree->frame_count, sizeof(uint32_t)),
                          .stacks = flm_alloc_zeroed(ctx, tree->node_count, sizeof(uint32_t))};
    self->may_have_links = flm_label_set_count(tree) > 1 &&
                           flm_strings_find(&tree->samples->strings, STR(SPAN_KEY)) != FLAME_NONE;
    for (int table = 1; table < TABLES; table++)
        TRY(flm_strings_init(&self->entries[table], &self->heap, tree->seed));
    return self->strings && self->locations && self->stacks ? FLAME_OK : FLAME_ERR_MEMORY;
}

void flm_otlp_tables_free(otlp_tables *self)
{
    const flame_context *ctx = self->heap.ctx;
    for (int table = 1; table < TABLES; table++)
        flm_strings_free(&self->entries[table], &self->heap);
    VECTOR_FREE(ctx, &self->entry.bytes);
    flm_free(ctx, self->strings, self->tree->strings.count, sizeof(uint32_t));
    flm_free(ctx, self->locations, self->tree->frame_count, sizeof(uint32_t));
    flm_free(ctx, self->stacks, self->tree->node_count, sizeof(uint32_t));
}

/* Entries nest, so each is what `entry` has from `start` on, and is taken off again. */
static uint32_t add_entry(otlp_tables *self, int table, size_t start)
{
    wire_writer *entry = &self->entry;
    string_id id = 0;
    if (entry->status == FLAME_OK)
        entry->status = flm_strings_intern(&self->entries[table], &self->heap,
                                           flm_str_from(flm_buffer_str(&entry->bytes), start), &id);
    entry->bytes.count = start;
    return entry->status == FLAME_OK ? id : 0;
}

static void put_utf8(wire_writer *to, flame_str text)
{
    if (flm_utf8_is_valid(text)) {
        flm_wire_put_raw(to, text);
        return;
    }
    for (char bytes[UTF8_MAX_BYTES]; text.len;)
        flm_wire_put_raw(to, (flame_str){bytes, flm_utf8_encode(flm_utf8_next(&text), bytes)});
}

void flm_otlp_put_text(wire_writer *to, uint32_t number, flame_str text)
{
    size_t start = flm_wire_open(to, number);
    put_utf8(to, text);
    flm_wire_close(to, start);
}

uint32_t flm_otlp_add_string(otlp_tables *self, flame_str text)
{
    size_t start = self->entry.bytes.count;
    put_utf8(&self->entry, text);
    return add_entry(self, STRINGS, start);
}

static uint32_t string_index(otlp_tables *self, string_id id)
{
    if (!self->strings[id])
        self->strings[id] = flm_otlp_add_string(self, flm_tree_string(self->tree, id));
    return self->strings[id];
}

static void put_value(wire_writer *to, uint32_t field, flame_label label)
{
    decimal number;
    size_t start = flm_wire_open(to, field);
    if ((label.flags & FLAME_LABEL_NUMBER) && flm_decimal_parse(label.value, &number) == FLAME_OK &&
        !number.decimals)
        flm_wire_put_present(to, VALUE_INTEGER, (uint64_t)number.value);
    else
        flm_otlp_put_text(to, VALUE_TEXT, label.value);
    flm_wire_close(to, start);
}

static uint32_t add_attribute(otlp_tables *self, flame_label label)
{
    wire_writer *entry = &self->entry;
    size_t start = entry->bytes.count;
    flm_wire_put_integer(entry, ATTRIBUTE_KEY, flm_otlp_add_string(self, label.key));
    put_value(entry, ATTRIBUTE_VALUE, label);
    flm_wire_put_integer(entry, ATTRIBUTE_UNIT, flm_otlp_add_string(self, label.unit));
    return add_entry(self, ATTRIBUTES, start);
}

/* A key may stand only once in a list, so its several values become an array. */
static uint32_t add_array(otlp_tables *self, flame_labels_id set, size_t first, size_t end)
{
    wire_writer *entry = &self->entry;
    flame_label label = flm_label(self->tree, set, first);
    size_t start = entry->bytes.count;
    flm_wire_put_integer(entry, ATTRIBUTE_KEY, flm_otlp_add_string(self, label.key));
    size_t value = flm_wire_open(entry, ATTRIBUTE_VALUE), array = flm_wire_open(entry, VALUE_ARRAY);
    for (size_t i = first; i < end; i++)
        put_value(entry, ARRAY_VALUES, flm_label(self->tree, set, i));
    flm_wire_close(entry, array);
    flm_wire_close(entry, value);
    flm_wire_put_integer(entry, ATTRIBUTE_UNIT, flm_otlp_add_string(self, label.unit));
    return add_entry(self, ATTRIBUTES, start);
}

/* The digits of an id that would read back from a link as it is; else empty. */
static flame_str find_id(const flame_tree *tree, flame_labels_id set, const char *key, size_t bytes)
{
    flame_str digits = STR("");
    for (size_t i = 0; i < flm_label_count(tree, set); i++) {
        flame_label label = flm_label(tree, set, i);
        if (!flm_str_is(label.key, key))
            continue;
        if (digits.len || label.flags || label.unit.len || label.value.len != 2 * bytes ||
            !flm_all_of(label.value, "0123456789abcdef"))
            return STR("");
        digits = label.value;
    }
    return digits;
}

static void put_id(wire_writer *to, uint32_t field, flame_str digits)
{
    char bytes[TRACE_BYTES];
    for (size_t i = 0; i < digits.len / 2; i++)
        bytes[i] = (char)flm_hex_value((flame_str){digits.data + 2 * i, 2});
    flm_wire_put_bytes(to, field, (flame_str){bytes, digits.len / 2});
}

uint32_t flm_otlp_add_link(otlp_tables *self, flame_labels_id set)
{
    if (!self->may_have_links)
        return 0;
    flame_str trace = find_id(self->tree, set, TRACE_KEY, TRACE_BYTES);
    flame_str span = find_id(self->tree, set, SPAN_KEY, SPAN_BYTES);
    if (!trace.len || !span.len)
        return 0;
    size_t start = self->entry.bytes.count;
    put_id(&self->entry, LINK_TRACE, trace);
    put_id(&self->entry, LINK_SPAN, span);
    return add_entry(self, LINKS, start);
}

void flm_otlp_put_labels(otlp_tables *self, wire_writer *to, flame_labels_id set, bool has_link)
{
    const flame_tree *tree = self->tree;
    for (size_t first = 0, end, count = flm_label_count(tree, set); first < count; first = end) {
        for (end = first + 1; end < count && flm_stored_label(tree, set, end).key ==
                                                 flm_stored_label(tree, set, first).key;)
            end++;
        flame_label label = flm_label(tree, set, first);
        if (has_link && (flm_str_is(label.key, TRACE_KEY) || flm_str_is(label.key, SPAN_KEY)))
            continue;
        flm_wire_put_varint(to, end - first > 1 ? add_array(self, set, first, end)
                                                : add_attribute(self, label));
    }
}

void flm_otlp_put_own_text(otlp_tables *self, wire_writer *to, const char *key, flame_str value)
{
    flm_wire_put_varint(to, add_attribute(self, flm_text_label(key, value)));
}

void flm_otlp_put_own(otlp_tables *self, wire_writer *to, const char *key, int64_t value)
{
    number_text number = flm_format_decimal(value, 0);
    flame_label label = flm_text_label(key, (flame_str){number.text, number.len});
    label.flags = FLAME_LABEL_NUMBER;
    if (value)
        flm_wire_put_varint(to, add_attribute(self, label));
}

static uint32_t add_mapping(otlp_tables *self, const tree_frame *frame)
{
    wire_writer *entry = &self->entry;
    size_t start = entry->bytes.count;
    flm_wire_put_integer(entry, MAPPING_FILE, string_index(self, frame->module));
    if (frame->build_id != EMPTY_STRING)
        flm_wire_put_integer(
            entry, MAPPING_ATTRIBUTES,
            add_attribute(
                self, flm_text_label(BUILD_ID_KEY, flm_tree_string(self->tree, frame->build_id))));
    return add_entry(self, MAPPINGS, start);
}

static void put_line(otlp_tables *self, const tree_frame *frame)
{
    wire_writer *entry = &self->entry;
    size_t start = entry->bytes.count;
    flm_wire_put_integer(entry, FUNCTION_NAME, string_index(self, frame->name));
    flm_wire_put_integer(entry, FUNCTION_FILE, string_index(self, frame->file));
    flm_wire_put_integer(entry, FUNCTION_START_LINE, frame->start_line);
    const uint64_t line[LINE_FIELDS] = {0, add_entry(self, FUNCTIONS, start), frame->line,
                                        frame->column};
    flm_wire_put_integers(entry, LOCATION_LINES, line, LINE_FIELDS);
}

static uint32_t add_location(otlp_tables *self, flame_frame_id id)
{
    const flame_tree *tree = self->tree;
    const tree_frame *frame = &tree->frames[id];
    wire_writer *entry = &self->entry;
    size_t start = entry->bytes.count;
    flm_wire_put_integer(entry, LOCATION_MAPPING, add_mapping(self, frame));
    flm_wire_put_integer(entry, LOCATION_ADDRESS, frame->address);
    if (!flm_frame_lacks_symbol(tree, id)) /* which leaves it to a back end to find its function */
        put_line(self, frame);
    bool is_usual = frame->kind == FLAME_KIND_NATIVE || frame->kind == FLAME_KIND_KERNEL;
    bool tells_kind = (frame->kind && !is_usual) || frame->name == EMPTY_STRING;
    if (is_usual || tells_kind || frame->flags) {
        size_t list = flm_wire_open(entry, LOCATION_ATTRIBUTES);
        flame_str type = frame->kind == FLAME_KIND_KERNEL ? STR("kernel") : STR("native");
        if (is_usual)
            flm_wire_put_varint(entry, add_attribute(self, flm_text_label(FRAME_TYPE_KEY, type)));
        flm_otlp_put_own(self, entry, KIND_KEY, tells_kind ? (int64_t)frame->kind + 1 : 0);
        flm_otlp_put_own(self, entry, FLAGS_KEY, frame->flags);
        flm_wire_close(entry, list);
    }
    return add_entry(self, LOCATIONS, start);
}

uint32_t flm_otlp_add_stack(otlp_tables *self, flame_node_id node)
{
    const tree_node *nodes = self->tree->nodes;
    wire_writer *entry = &self->entry;
    if (self->stacks[node] || node == FLAME_ROOT)
        return self->stacks[node];
    size_t start = entry->bytes.count, list = flm_wire_open(entry, STACK_LOCATIONS);
    for (flame_node_id at = node; at != FLAME_ROOT; at = nodes[at].parent) {
        uint32_t *location = &self->locations[nodes[at].frame];
        *location = *location ? *location : add_location(self, nodes[at].frame);
        flm_wire_put_varint(entry, *location);
    }
    flm_wire_close(entry, list);
    return self->stacks[node] = add_entry(self, STACKS, start);
}

void flm_otlp_put_dictionary(const otlp_tables *self, wire_writer *to)
{
    size_t start = flm_wire_open(to, DATA_DICTIONARY);
    for (uint32_t table = 1; table < TABLES; table++) {
        const string_pool *pool = &self->entries[table];
        for (uint32_t i = 0; i < pool->count; i++)
            flm_wire_put_bytes(to, table, (flame_str){pool->entries[i].data, pool->entries[i].len});
    }
    flm_wire_close(to, start);
}
