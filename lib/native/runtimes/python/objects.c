#include "objects.h"

#include "primitives/unicode.h"

enum {
    LONGEST_STR = 4096,
    LONGEST_BYTES = 4 << 20,
    LONGEST_KEY = 32,
    MOST_ENTRIES = 1 << 16,
};

/* Bits of a type's flags. */
enum { INLINE_VALUES = 2, MANAGED_DICT = 4, LIKE_BYTES = 27, LIKE_STR = 28, LIKE_DICT = 29 };

static uint64_t word_at(python_heap *heap, uint64_t address)
{
    return flm_peek_word(&heap->memory, address);
}

static bool has_flag(python_heap *heap, uint64_t type, int bit)
{
    return word_at(heap, type + heap->layout.type_flags) >> bit & 1;
}

static bool holds_text(python_heap *heap, uint64_t address, const char *text)
{
    char found[LONGEST_KEY];
    size_t size = strlen(text) + 1;
    return flm_peek(&heap->memory, address, found, size) && memcmp(found, text, size) == 0;
}

static bool is_of_kind(python_heap *heap, uint64_t type, object_kind kind)
{
    static const int flags[] = {
        [PY_BYTES] = LIKE_BYTES, [PY_STR] = LIKE_STR, [PY_DICT] = LIKE_DICT};
    if (kind >= PY_BYTES)
        return has_flag(heap, type, flags[kind]);
    uint64_t name = word_at(heap, type + heap->layout.type_name);
    return holds_text(heap, name, kind == PY_CODE ? "code" : "module");
}

bool flm_py_is(python_heap *heap, uint64_t object, object_kind kind)
{
    uint64_t type = word_at(heap, object + heap->layout.object_type);
    if (!type || (type != heap->types[kind] && !is_of_kind(heap, type, kind)))
        return false;
    heap->types[kind] = type;
    return true;
}

/* ---- Texts ---- */

void flm_py_want_text(python_heap *heap, uint64_t object)
{
    enum { USUAL_SIZE = 256 };
    flm_want(&heap->memory, object, USUAL_SIZE);
}

typedef struct str_body {
    uint64_t data, length, width;
    bool is_ascii;
} str_body;

static bool find_body(python_heap *heap, uint64_t object, str_body *out)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    const python_layout *layout = &heap->layout;
    if (!flm_py_is(heap, object, PY_STR))
        return false;
    uint64_t state = flm_peek_number(&heap->memory, object + layout->str_state, sizeof(uint32_t));
    state >>= layout->str_kind_bit;
    out->length = word_at(heap, object + layout->str_length);
    out->width = state & WIDTH;
    out->is_ascii = state & IS_ASCII;
    if (state & IS_COMPACT)
        out->data = object + (out->is_ascii ? layout->str_ascii_data : layout->str_compact_data);
    else
        out->data = word_at(heap, object + layout->str_compact_data);
    return out->width == 1 || out->width == 2 || out->width == 4;
}

static bool make_room(python_heap *heap, byte_buffer *out, size_t size)
{
    out->count = 0;
    if (VECTOR_RESERVE(heap->memory.ctx, out, size + 1) == FLAME_OK)
        return true;
    heap->memory.status = FLAME_ERR_MEMORY;
    return false;
}

static bool is_character(uint32_t number)
{
    return number && number <= 0x10FFFF && (number < 0xD800 || number > 0xDFFF);
}

bool flm_py_str(python_heap *heap, uint64_t object, byte_buffer *out)
{
    str_body body;
    char units[LONGEST_STR * sizeof(uint32_t)];
    out->count = 0;
    if (!find_body(heap, object, &body))
        return false;
    size_t length = flm_min_size(body.length, LONGEST_STR);
    if (!flm_peek(&heap->memory, body.data, units, length * (size_t)body.width) ||
        !make_room(heap, out, length * UTF8_MAX_BYTES))
        return false;
    for (size_t i = 0; i < length; i++) {
        if (body.width == 1 && (signed char)units[i] > 0) {
            out->items[out->count++] = units[i];
            continue;
        }
        uint32_t number = 0;
        memcpy(&number, units + i * body.width, (size_t)body.width);
        out->count += flm_utf8_encode(is_character(number) ? number : REPLACEMENT_CHARACTER,
                                      out->items + out->count);
    }
    return true;
}

bool flm_py_bytes(python_heap *heap, uint64_t object, byte_buffer *out)
{
    out->count = 0;
    uint64_t size = word_at(heap, object + heap->layout.object_size);
    if (!flm_py_is(heap, object, PY_BYTES) || size > LONGEST_BYTES ||
        !make_room(heap, out, (size_t)size) ||
        !flm_peek(&heap->memory, object + heap->layout.bytes_data, out->items, (size_t)size))
        return false;
    out->count = (size_t)size;
    return true;
}

static bool is_key(python_heap *heap, uint64_t object, const char *key)
{
    str_body body;
    return find_body(heap, object, &body) && body.is_ascii && body.length == strlen(key) &&
           holds_text(heap, body.data, key);
}

/* ---- Dicts ---- */

/* An entry is a key and a value, and in some tables a hash before them. */
typedef struct entry_table {
    uint64_t first_key, stride, count;
} entry_table;

static entry_table entries_of(python_heap *heap, uint64_t keys)
{
    enum { SIZE_AT = 8, LOG_OF_INDEX_BYTES_AT = 9, KIND_AT = 10, LARGEST_LOG = 31 };
    const python_layout *layout = &heap->layout;
    uint64_t index_bytes;
    bool has_hashes = true;
    if (layout->minor < 11) {
        uint64_t size = word_at(heap, keys + SIZE_AT);
        index_bytes = size << ((size > UINT8_MAX) + (size > UINT16_MAX));
    } else {
        uint64_t log = flm_peek_number(&heap->memory, keys + LOG_OF_INDEX_BYTES_AT, 1);
        index_bytes = UINT64_C(1) << flm_min_size(log, LARGEST_LOG);
        has_hashes = flm_peek_number(&heap->memory, keys + KIND_AT, 1) == 0;
    }
    uint64_t hash_size = has_hashes ? PY_WORD : 0;
    return (entry_table){keys + layout->keys_indices + index_bytes + hash_size,
                         2 * PY_WORD + hash_size,
                         flm_min_size(word_at(heap, keys + layout->keys_count), MOST_ENTRIES)};
}

/* Instances of one class share their keys, and each has only `values`. */
static uint64_t look_up(python_heap *heap, uint64_t keys, uint64_t values, const char *key)
{
    entry_table table = entries_of(heap, keys);
    for (uint64_t i = 0; i < table.count; i++) {
        uint64_t entry = table.first_key + i * table.stride;
        if (is_key(heap, word_at(heap, entry), key))
            return word_at(heap, values ? values + heap->layout.values_items + i * PY_WORD
                                        : entry + PY_WORD);
    }
    return 0;
}

static uint64_t keys_of(python_heap *heap, uint64_t dict)
{
    return flm_py_is(heap, dict, PY_DICT) ? word_at(heap, dict + heap->layout.dict_keys) : 0;
}

uint64_t flm_py_dict_stamp(python_heap *heap, uint64_t dict)
{
    uint64_t keys = keys_of(heap, dict);
    return keys + word_at(heap, keys + heap->layout.keys_count);
}

uint64_t flm_py_item(python_heap *heap, uint64_t dict, const char *key)
{
    return look_up(heap, keys_of(heap, dict), word_at(heap, dict + heap->layout.dict_values), key);
}

/* An int of that size is its own hash. */
uint64_t flm_py_item_by_number(python_heap *heap, uint64_t dict, uint64_t key)
{
    entry_table table = entries_of(heap, keys_of(heap, dict));
    for (uint64_t i = 0; i < table.count; i++) {
        uint64_t entry = table.first_key + i * table.stride;
        if (word_at(heap, entry - PY_WORD) == key && word_at(heap, entry))
            return word_at(heap, entry + PY_WORD);
    }
    return 0;
}

uint64_t flm_py_attribute(python_heap *heap, uint64_t instance, const char *key)
{
    const python_layout *layout = &heap->layout;
    uint64_t type = word_at(heap, instance + layout->object_type);
    if (!layout->managed_dict || !has_flag(heap, type, MANAGED_DICT)) {
        uint64_t dict_at = instance + word_at(heap, type + layout->type_dict_offset);
        return flm_py_item(heap, word_at(heap, dict_at), key);
    }
    /* Until somebody asks for its __dict__, an instance has only values. */
    uint64_t dict = word_at(heap, instance - layout->managed_dict);
    uint64_t values = 0;
    if (layout->minor == 11 && !dict)
        values = word_at(heap, instance - layout->managed_dict - PY_WORD);
    else if (layout->minor == 12 && dict % 2)
        values = dict + 1;
    else if (layout->minor >= 13 && !dict && has_flag(heap, type, INLINE_VALUES))
        values = instance + word_at(heap, type + layout->type_basic_size);
    if (!values)
        return flm_py_item(heap, dict, key);
    return look_up(heap, word_at(heap, type + layout->type_shared_keys), values, key);
}
