/* V8's objects and strings. A pointer to one is its address plus 1. */
#include "process/procfs.h"
#include "runtimes/node/v8.h"

#include <errno.h>

size_t flm_node_read(v8_heap *heap, uint64_t address, void *out, size_t len)
{
    errno = 0;
    size_t got = flm_read_memory(heap->tid, address, out, len);
    heap->is_refused = errno == EPERM || errno == ENOSYS;
    return got;
}

uint64_t flm_node_word(v8_heap *heap, uint64_t object, uint64_t offset)
{
    uint64_t word;
    return flm_node_read(heap, object - 1 + offset, &word, sizeof word) == sizeof word ? word : 0;
}

int32_t flm_node_type(v8_heap *heap, uint64_t map)
{
    if (!flm_node_is_pointer(map))
        return V8_NO_TYPE;
    uint32_t known = flm_map_get(&heap->types, map);
    if (known != FLAME_NONE)
        return (int32_t)known;
    uint64_t word = flm_node_word(heap, map, (uint64_t)heap->layout.map_type);
    if (!word)
        return V8_NO_TYPE;
    (void)flm_map_put(heap->ctx, &heap->types, map, (uint16_t)word); /* else it is read again */
    return (uint16_t)word;
}

v8_object flm_node_object(v8_heap *heap, uint64_t pointer)
{
    v8_object object = {.pointer = pointer, .type = V8_NO_TYPE};
    if (flm_node_is_pointer(pointer) &&
        flm_node_read(heap, pointer - 1, object.words, sizeof object.words))
        object.type = flm_node_type(heap, object.words[0]);
    return object;
}

/* ---- Strings ---- */

/* The bits of a string's type. */
enum { SHAPE_MASK = 7, IS_ONE_BYTE = 8, IS_UNCACHED = 16 };
enum { SEQUENTIAL = 0, JOINED = 1, EXTERNAL = 2, SLICED = 3, FORWARDED = 5 };

/* After its map, a string has its hash and length, and then these words. */
enum { FIRST = 2, SECOND = 3 };

enum { MOST_PENDING = 64, MOST_PARTS = 4096 };

typedef struct string_part {
    uint64_t string;
    uint32_t start;
} string_part;

static flame_status append_units(v8_heap *heap, uint64_t address, size_t width, size_t count,
                                 v8_text *out)
{
    TRY(VECTOR_RESERVE(heap->ctx, out, out->count + count + 1));
    uint16_t *units = out->items + out->count;
    count = flm_node_read(heap, address, units, count * width) / width;
    for (size_t i = count; width == 1 && i-- > 0;)
        units[i] = ((const uint8_t *)units)[i];
    out->count += count;
    return FLAME_OK;
}

static uint64_t characters_of(v8_heap *heap, const v8_object *string)
{
    if ((string->type & SHAPE_MASK) == SEQUENTIAL)
        return string->pointer - 1 + (uint64_t)FIRST * V8_WORD;
    if ((string->type & SHAPE_MASK) != EXTERNAL)
        return 0;
    if (!(string->type & IS_UNCACHED))
        return string->words[SECOND];
    /* The embedder's resource has a table of methods, and then where the characters are. */
    return flm_node_word(heap, string->words[FIRST] + 1, V8_WORD);
}

flame_status flm_node_string(v8_heap *heap, uint64_t string, size_t most, v8_text *out)
{
    string_part pending[MOST_PENDING] = {{string, 0}};
    size_t depth = 1;
    out->count = 0;
    for (int parts = 0; depth && depth < MOST_PENDING && parts < MOST_PARTS; parts++) {
        string_part part = pending[--depth];
        v8_object object = flm_node_object(heap, part.string);
        uint32_t length = (uint32_t)(object.words[1] >> 32);
        if (object.type >= V8_FIRST_NON_STRING || part.start > length)
            break;
        if (!parts)
            most = flm_min_size(most, length);
        int32_t shape = object.type & SHAPE_MASK;
        if (shape == JOINED)
            pending[depth++] = (string_part){object.words[SECOND], 0};
        if (shape == SLICED)
            part.start += (uint32_t)flm_node_integer(object.words[SECOND]);
        if (shape == JOINED || shape == SLICED || shape == FORWARDED) {
            pending[depth++] = (string_part){object.words[FIRST], part.start};
            continue;
        }
        size_t width = object.type & IS_ONE_BYTE ? 1 : 2;
        size_t count = flm_min_size(length - part.start, most - out->count);
        TRY(append_units(heap, characters_of(heap, &object) + part.start * width, width, count,
                         out));
    }
    return FLAME_OK;
}
