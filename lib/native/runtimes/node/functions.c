/* The name, file and line of a function, from the part that all its closures and tiers share. */
#include "primitives/hash.h"
#include "primitives/unicode.h"
#include "runtimes/node/names.h"
#include "runtimes/node/v8.h"

enum { LONGEST_NAME = 1024, LONGEST_SOURCE = 32 << 20 };

/* A scope with this many variables has one table of their names. */
enum { MOST_LISTED_NAMES = 75 };

/* What follows a scope's variables: its function's name, the slot of that, the name that V8
 * inferred, and in older versions where the function starts and ends. Some may be missing. */
enum { NAME_SLOTS = 3, TRAILING_SLOTS = 6 };

void flm_node_functions_free(const flame_context *ctx, v8_functions *self)
{
    flm_map_free(ctx, &self->sites);
    flm_map_free(ctx, &self->scripts);
    VECTOR_FREE(ctx, &self->newlines);
    VECTOR_FREE(ctx, &self->text);
    VECTOR_FREE(ctx, &self->name);
    VECTOR_FREE(ctx, &self->file);
    *self = (v8_functions){0};
}

static flame_status read_utf8(v8_heap *heap, v8_functions *self, uint64_t string, byte_buffer *out)
{
    enum { HIGH = 0xD800, LOW = 0xDC00, HALF_MASK = 0xFC00, HALF_BITS = 10, PAST_PLANE = 0x10000 };
    TRY(flm_node_string(heap, string, LONGEST_NAME, &self->text));
    const uint16_t *units = self->text.items;
    out->count = 0;
    for (size_t i = 0; i < self->text.count; i++) {
        uint32_t character = units[i];
        if ((character & HALF_MASK) == HIGH && i + 1 < self->text.count &&
            (units[i + 1] & HALF_MASK) == LOW) {
            i++;
            character = PAST_PLANE + ((character - HIGH) << HALF_BITS) + (units[i] - LOW);
        }
        char bytes[UTF8_MAX_BYTES];
        TRY(flm_buffer_append(heap->ctx, out, bytes, flm_utf8_encode(character, bytes)));
    }
    return FLAME_OK;
}

static bool is_span(uint64_t start, uint64_t end)
{
    return flm_node_is_integer(start) && flm_node_is_integer(end) && flm_node_integer(start) >= 0 &&
           flm_node_integer(start) <= flm_node_integer(end);
}

/* Sets `self->name`, and where in its source the function starts; or -1. */
static flame_status read_scope(v8_heap *heap, v8_functions *self, const v8_object *scope,
                               int32_t *position)
{
    const v8_layout *layout = &heap->layout;
    int32_t after_counts = (layout->scope_locals_index + 2) * V8_WORD;
    uint64_t variables = (uint32_t)flm_node_integer(flm_node_field(scope, after_counts - V8_WORD));
    uint64_t names = variables < MOST_LISTED_NAMES ? variables : 1;
    uint64_t skipped = 1 + (uint64_t)layout->scope_variables_index + names + variables;
    uint64_t slots[TRAILING_SLOTS] = {0};
    flm_node_read(heap, scope->pointer - 1 + skipped * V8_WORD, slots, sizeof slots);
    for (size_t i = 0; i < NAME_SLOTS && !self->name.count; i++) {
        if (flm_node_is_integer(slots[i]))
            continue;
        if (flm_node_object(heap, slots[i]).type >= V8_FIRST_NON_STRING)
            break;
        TRY(read_utf8(heap, self, slots[i], &self->name));
    }
    if (layout->scope_variables_index > layout->scope_locals_index + 1) {
        *position = flm_node_integer(flm_node_field(scope, after_counts));
        return FLAME_OK;
    }
    for (size_t i = 1; i + 1 < TRAILING_SLOTS && *position < 0; i++) {
        if (is_span(slots[i], slots[i + 1]))
            *position = flm_node_integer(slots[i]);
    }
    return FLAME_OK;
}

static bool ends_line(const v8_text *text, size_t at)
{
    enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    uint16_t unit = text->items[at];
    if (unit == '\r')
        return at + 1 == text->count || text->items[at + 1] != '\n';
    return unit == '\n' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR;
}

/* Appends how much of the source was read, how many lines end in that, and where. */
static flame_status list_newlines(v8_heap *heap, v8_functions *self, uint64_t source)
{
    v8_text text = {0};
    size_t first = self->newlines.count;
    flame_status status = flm_node_string(heap, source, LONGEST_SOURCE, &text);
    for (int i = 0; i < 2 && status == FLAME_OK; i++)
        status = VECTOR_PUSH(heap->ctx, &self->newlines, (uint32_t)text.count);
    for (size_t at = 0; at < text.count && status == FLAME_OK; at++) {
        if (ends_line(&text, at))
            status = VECTOR_PUSH(heap->ctx, &self->newlines, (uint32_t)at);
    }
    if (status == FLAME_OK)
        self->newlines.items[first + 1] = (uint32_t)(self->newlines.count - first - 2);
    VECTOR_FREE(heap->ctx, &text);
    return status;
}

/* A script has an id among its first words, which tells it from one that had its address before. */
static uint64_t identity_of(const v8_object *script)
{
    return flm_hash(script->words, sizeof script->words, script->pointer);
}

static flame_status find_line(v8_heap *heap, v8_functions *self, const v8_object *script,
                              uint32_t position, uint32_t *line)
{
    uint64_t source = flm_node_field(script, heap->layout.script_source);
    uint64_t key = identity_of(script);
    uint32_t first = flm_map_get(&self->scripts, key);
    if (first == FLAME_NONE) {
        first = (uint32_t)self->newlines.count;
        TRY(list_newlines(heap, self, source));
        TRY(flm_map_put(heap->ctx, &self->scripts, key, first));
    }
    if (position >= self->newlines.items[first])
        return FLAME_OK;
    const uint32_t *newlines = self->newlines.items + first + 2;
    uint32_t low = 0;
    uint32_t high = self->newlines.items[first + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (newlines[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    /* After its name, a script has the line at which it starts in its file. */
    uint64_t offset = flm_node_field(script, heap->layout.script_name + V8_WORD);
    *line = 1 + low + (flm_node_is_integer(offset) ? (uint32_t)flm_node_integer(offset) : 0);
    return FLAME_OK;
}

static v8_object script_of(v8_heap *heap, const v8_object *shared)
{
    const v8_layout *layout = &heap->layout;
    v8_object script = flm_node_object(heap, flm_node_field(shared, layout->shared_script));
    /* A debugger or coverage tool puts an object of its own between the two. */
    if (script.type == layout->debug_info_type) {
        const v8_object between = script;
        for (size_t i = 1; i < V8_HEAD_WORDS && script.type != layout->script_type; i++)
            script = flm_node_object(heap, between.words[i]);
    }
    return script;
}

bool flm_node_is_builtin(v8_heap *heap, const v8_object *shared)
{
    int32_t type = script_of(heap, shared).type;
    return type != V8_NO_TYPE && type != heap->layout.script_type;
}

static flame_status describe(v8_heap *heap, v8_functions *self, stack_namer *names,
                             const v8_object *shared, const v8_object *script, site_id *out)
{
    const v8_layout *layout = &heap->layout;
    v8_object scope = flm_node_object(heap, flm_node_field(shared, layout->shared_name));
    int32_t position = -1;
    uint32_t line = 0;
    self->name.count = 0;
    self->file.count = 0;
    if (scope.type == layout->scope_type)
        TRY(read_scope(heap, self, &scope, &position));
    else
        TRY(read_utf8(heap, self, scope.pointer, &self->name));
    if (script->type == layout->script_type) {
        TRY(read_utf8(heap, self, flm_node_field(script, layout->script_name), &self->file));
        if (position >= 0)
            TRY(find_line(heap, self, script, (uint32_t)position, &line));
    }
    /* Had the process ended meanwhile, the parts would be empty. */
    if (script->type == V8_NO_TYPE || flm_node_word(heap, shared->pointer, 0) != shared->words[0])
        return FLAME_OK;
    captured_frame frame = flm_javascript_frame(flm_buffer_str(&self->name), &self->file, line);
    return flm_captured_site(names, &frame, out);
}

flame_status flm_node_function_site(v8_heap *heap, v8_functions *self, stack_namer *names,
                                    const v8_object *shared, site_id *out)
{
    *out = FLAME_NONE;
    if (shared->type != heap->layout.shared_type)
        return FLAME_OK;
    v8_object script = script_of(heap, shared);
    const uint64_t identity[] = {shared->pointer, flm_node_field(shared, heap->layout.shared_name),
                                 identity_of(&script)};
    uint64_t key = flm_hash(identity, sizeof identity, 0);
    *out = flm_map_get(&self->sites, key);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    TRY(describe(heap, self, names, shared, &script, out));
    return *out == FLAME_NONE ? FLAME_OK : flm_map_put(heap->ctx, &self->sites, key, *out);
}
