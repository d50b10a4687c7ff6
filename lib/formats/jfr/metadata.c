/* A chunk's types, from a tree of elements: root, metadata, class, field, annotation. */
#include "formats/jfr/chunk.h"
#include "primitives/words.h"

enum {
    DEEPEST_ELEMENT = 16,
    MOST_FIELDS = 1024,
    CLASS_DEPTH = 2,
    FIELD_DEPTH = 3,
    ANNOTATION_DEPTH = 4
};

typedef struct element {
    flame_str tag, name, id, type, value;
    bool is_constant, is_array;
} element;

void flm_jfr_clear(jfr_chunk *chunk)
{
    const flame_context *ctx = chunk->in->ctx;
    for (size_t i = 0; i < chunk->types.count; i++)
        flm_map_free(ctx, &chunk->types.items[i].constants);
    flm_map_free(ctx, &chunk->type_index);
    flm_arena_free(ctx, &chunk->texts);
    chunk->words.count = chunk->types.count = chunk->fields.count = chunk->constants.count = 0;
    chunk->string_type = FLAME_NONE;
}

void flm_jfr_free(jfr_chunk *chunk)
{
    flm_jfr_clear(chunk);
    VECTOR_FREE(chunk->in->ctx, &chunk->words);
    VECTOR_FREE(chunk->in->ctx, &chunk->types);
    VECTOR_FREE(chunk->in->ctx, &chunk->fields);
    VECTOR_FREE(chunk->in->ctx, &chunk->constants);
}

static flame_status read_words(jfr_chunk *chunk, jfr_cursor *from, byte_buffer *text)
{
    const flame_context *ctx = chunk->in->ctx;
    for (size_t count = flm_jfr_count(from); count && from->at; count--) {
        text->count = 0;
        TRY(flm_jfr_append_string(chunk, from, text));
        const char *kept = flm_arena_keep(ctx, &chunk->texts, flm_buffer_str(text));
        TRY(kept ? VECTOR_PUSH(ctx, &chunk->words, (flame_str){kept, text->count})
                 : FLAME_ERR_MEMORY);
    }
    return FLAME_OK;
}

static flame_str take_word(const jfr_chunk *chunk, jfr_cursor *from)
{
    uint64_t index = flm_jfr_number(from);
    if (index < chunk->words.count)
        return chunk->words.items[index];
    from->at = NULL;
    return STR("");
}

static element take_element(const jfr_chunk *chunk, jfr_cursor *from)
{
    element self = {.tag = take_word(chunk, from)};
    for (size_t count = flm_jfr_count(from); count; count--) {
        flame_str key = take_word(chunk, from), value = take_word(chunk, from);
        self.name = flm_str_is(key, "name") ? value : self.name;
        self.id = flm_str_is(key, "id") ? value : self.id;
        self.type = flm_str_is(key, "class") ? value : self.type;
        self.value = flm_str_is(key, "value") ? value : self.value;
        self.is_constant |= flm_str_is(key, "constantPool") && flm_str_is(value, "true");
        self.is_array |= flm_str_is(key, "dimension") && !flm_str_is(value, "0");
    }
    return self;
}

static uint64_t id_of(flame_str digits)
{
    uint64_t id = 0;
    for (size_t i = 0; i < digits.len && i < sizeof "18446744073709551615"; i++)
        id = 10 * id + (uint64_t)(digits.data[i] - '0');
    return id;
}

static flame_status add_type(jfr_chunk *chunk, const element *from)
{
    static const struct {
        const char *name;
        value_kind kind;
    } plain[] = {{"long", KIND_VARINT}, {"int", KIND_VARINT},    {"short", KIND_VARINT},
                 {"char", KIND_VARINT}, {"byte", KIND_BYTE},     {"boolean", KIND_BYTE},
                 {"float", KIND_FLOAT}, {"double", KIND_DOUBLE}, {"java.lang.String", KIND_STRING}};
    jfr_type type = {.name = from->name, .first_field = (uint32_t)chunk->fields.count};
    uint32_t index = (uint32_t)chunk->types.count;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        type.kind = flm_str_is(type.name, plain[i].name) ? plain[i].kind : type.kind;
    if ((type.is_indexed = type.kind == KIND_STRING))
        chunk->string_type = index;
    TRY(VECTOR_PUSH(chunk->in->ctx, &chunk->types, type));
    return flm_map_put(chunk->in->ctx, &chunk->type_index, id_of(from->id), index);
}

static flame_status add_field(jfr_chunk *chunk, const element *from)
{
#define ROLE_NAME_OF(role, name) {name, sizeof(name) - 1},
    static const flame_str names[] = {{"", 0}, JFR_ROLES(ROLE_NAME_OF)};
    jfr_type *type = &chunk->types.items[chunk->types.count - 1];
    jfr_field field = {
        .type_id = id_of(from->type), .is_constant = from->is_constant, .is_array = from->is_array};
    for (uint8_t role = 1; role < ROLES && !field.role; role++)
        field.role = !type->by_role[role] && flm_str_equal(from->name, names[role]) ? role : 0;
    TRY(VECTOR_PUSH(chunk->in->ctx, &chunk->fields, field));
    type->by_role[field.role] = field.role ? (uint32_t)chunk->fields.count : 0;
    type->field_count++;
    return FLAME_OK;
}

static void annotate(jfr_field *field, flame_str value)
{
    static const char *const units[] = {"NANOSECONDS", "MICROSECONDS", "MILLISECONDS", "SECONDS"};
    uint32_t scale = 1;
    for (size_t i = 0; i < COUNT_OF(units); i++, scale *= 1000)
        field->time_scale = flm_str_is(value, units[i]) ? scale : field->time_scale;
}

static flame_status read_elements(jfr_chunk *chunk, jfr_cursor *from)
{
    size_t children_left[DEEPEST_ELEMENT] = {1}, depth = 0;
    bool is_in_class = false, is_in_field = false;
    while (from->at && (depth || children_left[0])) {
        if (!children_left[depth]) {
            depth--;
            continue;
        }
        children_left[depth]--;
        element next = take_element(chunk, from);
        if (depth == CLASS_DEPTH && (is_in_class = flm_str_is(next.tag, "class")))
            TRY(add_type(chunk, &next));
        if (depth == FIELD_DEPTH && (is_in_field = is_in_class && flm_str_is(next.tag, "field")))
            TRY(add_field(chunk, &next));
        if (depth == ANNOTATION_DEPTH && is_in_field)
            annotate(&chunk->fields.items[chunk->fields.count - 1], next.value);
        if (++depth == DEEPEST_ELEMENT ||
            (is_in_class && chunk->types.items[chunk->types.count - 1].field_count > MOST_FIELDS))
            from->at = NULL;
        else
            children_left[depth] = flm_jfr_count(from);
    }
    return FLAME_OK;
}

static bool is_all_numbers(const jfr_chunk *chunk, const jfr_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        const jfr_field *field = &chunk->fields.items[type->first_field + i];
        if (field->is_array || field->kind != KIND_VARINT)
            return false;
    }
    return type->kind == KIND_STRUCT && type->field_count;
}

flame_status flm_jfr_read_metadata(jfr_chunk *chunk, jfr_cursor from)
{
    const uint8_t *place = from.at;
    byte_buffer text = {0};
    for (int i = 0; i < 5; i++) /* its size, type, start, duration and id */
        flm_jfr_number(&from);
    flame_status status = read_words(chunk, &from, &text);
    VECTOR_FREE(chunk->in->ctx, &text);
    TRY(status);
    TRY(read_elements(chunk, &from));
    if (!from.at)
        return flm_jfr_fail(chunk, place, "its metadata cannot be read");
    for (size_t i = 0; i < chunk->fields.count; i++) {
        jfr_field *field = &chunk->fields.items[i];
        field->type = flm_map_get(&chunk->type_index, field->type_id);
        jfr_type *type = field->type == FLAME_NONE ? NULL : &chunk->types.items[field->type];
        field->kind = (uint8_t)(field->is_constant ? KIND_VARINT : type ? type->kind : KIND_STRUCT);
        if (type && field->is_constant && field->role)
            type->is_indexed = true;
    }
    for (size_t i = 0; i < chunk->types.count; i++)
        chunk->types.items[i].is_all_numbers = is_all_numbers(chunk, &chunk->types.items[i]);
    return FLAME_OK;
}
