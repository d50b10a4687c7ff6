/*
 * Optimised code. The closure in its frame may be gone by the time that a sample is read, so the
 * function is found from the address: the code has a header, which leads to what V8 needs to undo
 * the optimisation. That lists the inlined functions too.
 */
#include "runtimes/node/v8.h"

enum { PAGE_BYTES = 4096, LONGEST_CODE = 1 << 20, LONGEST_TABLE = 1 << 20, MOST_INLINED = 1024 };

/* An array has its map, its length, and then its items. */
enum { ARRAY_LENGTH = V8_WORD, ARRAY_ITEMS = 2 * V8_WORD };

static void free_code(const flame_context *ctx, v8_code *code)
{
    VECTOR_FREE(ctx, &code->inlined);
    VECTOR_FREE(ctx, &code->stretches);
}

void flm_node_code_free(const flame_context *ctx, v8_code_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_code(ctx, &list->items[i]);
    VECTOR_FREE(ctx, list);
    *list = (v8_code_list){0};
}

static uint64_t item_of(v8_heap *heap, uint64_t array, int32_t index)
{
    const uint64_t weak_bit = 2;
    return flm_node_word(heap, array, ARRAY_ITEMS + (uint64_t)index * V8_WORD) & ~weak_bit;
}

static size_t length_of(v8_heap *heap, uint64_t array)
{
    if (!flm_node_is_pointer(array))
        return 0;
    return (uint32_t)flm_node_integer(flm_node_word(heap, array, ARRAY_LENGTH));
}

/* ---- Inlining ---- */

/* Which inlined call a source position lies in; or -1. */
static int32_t inlining_of(uint64_t position)
{
    enum { SHIFT = 31 };
    return (int32_t)(uint16_t)(position >> SHIFT) - 1;
}

static uint64_t take_varint(flame_str *rest)
{
    uint64_t value = 0;
    bool has_more = true;
    for (unsigned shift = 0; has_more && rest->len && shift < 64; shift += 7) {
        value |= (uint64_t)(rest->data[0] & 0x7F) << shift;
        has_more = rest->data[0] & 0x80;
        *rest = flm_str_from(*rest, 1);
    }
    return value;
}

/* Each entry has a step in the code, with flags in its low bits, and a signed step in the source.
 */
static flame_status decode_positions(const v8_heap *heap, flame_str rest, v8_code *code)
{
    unsigned flag_bits = heap->layout.positions == POSITIONS_SIGNED ? 1 : 2;
    uint64_t offset = 0;
    uint64_t position = 0;
    int32_t current = -1;
    while (rest.len) {
        offset += take_varint(&rest) >> flag_bits;
        uint64_t step = take_varint(&rest);
        position += (step >> 1) ^ (0 - (step & 1));
        int32_t inlined = inlining_of(position);
        if (offset > code->end - code->start || inlined >= (int32_t)code->inlined.count) {
            code->stretches.count = 0;
            break;
        }
        if (inlined != current)
            TRY(VECTOR_PUSH(heap->ctx, &code->stretches, (v8_stretch){(uint32_t)offset, inlined}));
        current = inlined;
    }
    return FLAME_OK;
}

static flame_status read_positions(v8_heap *heap, v8_code *code)
{
    uint64_t table = flm_node_word(heap, code->object, (uint64_t)heap->layout.code_positions);
    size_t len = length_of(heap, table);
    if (len > LONGEST_TABLE)
        return FLAME_OK;
    char *bytes = flm_alloc(heap->ctx, len, 1);
    if (!bytes)
        return FLAME_ERR_MEMORY;
    flame_status status = FLAME_OK;
    if (flm_node_read(heap, table - 1 + ARRAY_ITEMS, bytes, len) == len)
        status = decode_positions(heap, (flame_str){bytes, len}, code);
    flm_free(heap->ctx, bytes, len, 1);
    return status;
}

static flame_status site_of(v8_heap *heap, v8_functions *functions, assembler *to, uint64_t pointer,
                            site_id *out)
{
    v8_object shared = flm_node_object(heap, pointer);
    if (shared.type == heap->layout.wrapper_type)
        shared = flm_node_object(heap, shared.words[1]);
    return flm_node_function_site(heap, functions, &to->names, &shared, out);
}

static flame_status read_inlining(v8_heap *heap, v8_functions *functions, assembler *to,
                                  v8_code *code)
{
    struct {
        uint64_t position; /* of the call */
        int32_t literal;   /* or -1 for the function itself */
    } call;
    uint64_t calls = item_of(heap, code->deopt_data, heap->layout.deopt_inlining_index);
    uint64_t literals = item_of(heap, code->deopt_data, heap->layout.deopt_literals_index);
    size_t count = length_of(heap, calls) / sizeof call;
    if (!count || count > MOST_INLINED)
        return FLAME_OK;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = calls - 1 + ARRAY_ITEMS + i * sizeof call;
        if (flm_node_read(heap, address, &call, sizeof call) != sizeof call)
            return FLAME_OK;
        v8_inlined inlined = {code->site, inlining_of(call.position)};
        if (call.literal >= 0)
            TRY(site_of(heap, functions, to, item_of(heap, literals, call.literal), &inlined.site));
        if (inlined.site == FLAME_NONE || inlined.caller >= (int32_t)i)
            return FLAME_OK;
        TRY(VECTOR_PUSH(heap->ctx, &code->inlined, inlined));
    }
    return read_positions(heap, code);
}

static flame_status read_functions(v8_heap *heap, v8_functions *functions, assembler *to,
                                   v8_code *code)
{
    const v8_layout *layout = &heap->layout;
    v8_object data = flm_node_object(heap, code->deopt_data);
    if ((data.type != layout->array_type && data.type != layout->protected_array_type) ||
        flm_node_integer(data.words[1]) <= layout->deopt_shared_index)
        return FLAME_OK;
    uint64_t shared = item_of(heap, code->deopt_data, layout->deopt_shared_index);
    TRY(site_of(heap, functions, to, shared, &code->site));
    if (code->site == FLAME_NONE || !layout->positions || !to->names.namer.shows_inlined)
        return FLAME_OK;
    return read_inlining(heap, functions, to, code);
}

/* ---- From an address to its code ---- */

/* A header is a map and a pointer to the rest. False if there is none at this address. */
static bool read_header(v8_heap *heap, uint64_t address, const uint64_t words[2], v8_code *out)
{
    const v8_layout *layout = &heap->layout;
    if (!flm_node_is_pointer(words[1]) || flm_node_type(heap, words[0]) != layout->stream_type)
        return false;
    v8_object object = flm_node_object(heap, words[1]);
    if (object.type != layout->code_type)
        return false;
    uint64_t sizes = flm_node_field(&object, layout->code_size);
    *out = (v8_code){.start = address + (uint64_t)layout->stream_start,
                     .object = object.pointer,
                     .deopt_data = flm_node_field(&object, layout->code_deopt),
                     .site = FLAME_NONE};
    out->serial = item_of(heap, out->deopt_data, layout->deopt_serial_index);
    out->end = out->start + (uint32_t)(layout->code_size % V8_WORD ? sizes >> 32 : sizes);
    return true;
}

static bool find_header(v8_heap *heap, uint64_t address, v8_code *out)
{
    enum { PAGE_WORDS = PAGE_BYTES / V8_WORD };
    uint64_t words[PAGE_WORDS + 1] = {0}; /* the last is the first of the next page */
    uint64_t page = address - address % PAGE_BYTES;
    size_t count = (size_t)(address - page) / V8_WORD;
    while (address - page < LONGEST_CODE && flm_node_read(heap, page, words, PAGE_BYTES)) {
        for (size_t i = count; i-- > 0;) {
            if (read_header(heap, page + i * V8_WORD, words + i, out))
                return out->start <= address && address < out->end;
        }
        words[PAGE_WORDS] = words[0];
        page -= PAGE_BYTES;
        count = PAGE_WORDS;
    }
    return false;
}

/* The index of the first code that ends after `address`. */
static size_t first_past(const v8_code_list *list, uint64_t address)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It takes the place of what it overlaps. */
static flame_status insert(const flame_context *ctx, v8_code_list *list, v8_code code,
                           v8_code **out)
{
    TRY(VECTOR_RESERVE(ctx, list, list->count + 1));
    size_t first = first_past(list, code.start);
    size_t end = first;
    for (; end < list->count && list->items[end].start < code.end; end++)
        free_code(ctx, &list->items[end]);
    memmove(list->items + first + 1, list->items + end, (list->count - end) * sizeof code);
    list->count += 1 - (end - first);
    list->items[first] = code;
    *out = &list->items[first];
    return FLAME_OK;
}

/* Where code has been freed since the sample, or the process has ended, what was known stands. */
static flame_status find_code(v8_heap *heap, v8_functions *functions, v8_code_list *list,
                              assembler *to, uint64_t address, v8_code **out)
{
    size_t index = first_past(list, address);
    v8_code *known = NULL;
    if (index < list->count && list->items[index].start <= address)
        known = &list->items[index];
    *out = known;
    if (known && known->checked_at > to->sampled_at)
        return FLAME_OK;
    v8_code found;
    if (find_header(heap, address, &found) &&
        (!known || known->object != found.object || known->serial != found.serial)) {
        TRY(insert(heap->ctx, list, found, out));
        TRY(read_functions(heap, functions, to, *out));
    }
    if (*out)
        (*out)->checked_at = flm_now(to);
    return FLAME_OK;
}

static int32_t inlined_at(const v8_code *code, uint64_t offset)
{
    int32_t inlined = -1;
    for (size_t i = 0; i < code->stretches.count && code->stretches.items[i].offset <= offset; i++)
        inlined = code->stretches.items[i].inlined;
    return inlined;
}

flame_status flm_node_push_optimised(v8_heap *heap, v8_functions *functions, v8_code_list *list,
                                     assembler *to, uint64_t address, bool *is_pushed)
{
    v8_code *code = NULL;
    if (heap->layout.stream_type && heap->layout.deopt_shared_index)
        TRY(find_code(heap, functions, list, to, address, &code));
    *is_pushed = code && code->site != FLAME_NONE;
    if (!*is_pushed)
        return FLAME_OK;
    int32_t at = inlined_at(code, address - code->start);
    for (; at >= 0; at = code->inlined.items[at].caller)
        TRY(VECTOR_PUSH(heap->ctx, &to->unwinder.stack, code->inlined.items[at].site));
    return VECTOR_PUSH(heap->ctx, &to->unwinder.stack, code->site);
}
