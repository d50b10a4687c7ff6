#include "codes.h"

#include "lines.h"

enum {
    MOST_CODES = 1 << 16,
    MOST_BYTES = 64 << 20,
    SIGHTINGS_FOR_TRUST = 8, /* with fewer, two functions that share an address may pass for one */
    SAMPLES_OF_TRUST = 64,
    INSTRUCTION = 2, /* bytes */
};

typedef struct code_fields {
    uint64_t name, file, lines, first_line, length;
} code_fields;

typedef struct known_code {
    code_fields fields;
    byte_buffer name, file, lines, module;
    uint64_t globals; /* that `module` is of */
    uint64_t seen_in; /* the number of a sample */
    uint32_t sightings;
    bool is_named;  /* in that sample */
    bool is_reused; /* its address has held other code */
    uint64_t last_offset, last_bytecode;
    uint32_t last_line;
} known_code;

static void forget_codes(const flame_context *ctx, code_cache *self)
{
    for (size_t i = 0; i < self->codes.count; i++) {
        known_code *code = &self->codes.items[i];
        VECTOR_FREE(ctx, &code->name);
        VECTOR_FREE(ctx, &code->file);
        VECTOR_FREE(ctx, &code->lines);
        VECTOR_FREE(ctx, &code->module);
    }
    flm_map_free(ctx, &self->by_address);
    self->codes.count = 0;
    self->bytes = 0;
}

void flm_codes_free(const flame_context *ctx, code_cache *self)
{
    forget_codes(ctx, self);
    VECTOR_FREE(ctx, &self->codes);
    VECTOR_FREE(ctx, &self->name);
    VECTOR_FREE(ctx, &self->file);
}

static known_code *find_code(const code_cache *self, uint64_t address)
{
    uint32_t index = flm_map_get(&self->by_address, address);
    return index == FLAME_NONE ? NULL : &self->codes.items[index];
}

static bool is_trusted(const code_cache *self, const known_code *code)
{
    return code && !code->is_reused && code->sightings >= SIGHTINGS_FOR_TRUST &&
           self->sample - code->seen_in <= SAMPLES_OF_TRUST;
}

static void want_fields(python_heap *heap, uint64_t address)
{
    flm_want(&heap->memory, address, heap->layout.code_lines + PY_WORD);
}

static bool read_fields(python_heap *heap, uint64_t address, code_fields *out)
{
    const python_layout *layout = &heap->layout;
    snapshot *memory = &heap->memory;
    if (!flm_py_is(heap, address, PY_CODE))
        return false;
    *out = (code_fields){
        .name = flm_peek_word(memory, address + layout->code_name),
        .file = flm_peek_word(memory, address + layout->code_file),
        .lines = flm_peek_word(memory, address + layout->code_lines),
        .first_line = flm_peek_number(memory, address + layout->code_first_line, sizeof(uint32_t))};
    if (layout->code_bytecode)
        out->length = INSTRUCTION * flm_peek_word(memory, address + layout->object_size);
    return true;
}

void flm_fetch_new_codes(code_cache *self, python_heap *heap, const copied_frames *frames)
{
    if (self->codes.count > MOST_CODES || self->bytes > MOST_BYTES)
        forget_codes(heap->memory.ctx, self);
    self->sample++;
    for (size_t i = 0; i < frames->count; i++) {
        if (!is_trusted(self, find_code(self, frames->items[i].code)))
            want_fields(heap, frames->items[i].code);
    }
    flm_fetch_wanted(&heap->memory);
    for (size_t i = 0; i < frames->count; i++) {
        uint64_t address = frames->items[i].code;
        code_fields fields;
        if (is_trusted(self, find_code(self, address)) || !read_fields(heap, address, &fields))
            continue;
        flm_py_want_text(heap, fields.name);
        flm_py_want_text(heap, fields.file);
        flm_py_want_text(heap, fields.lines);
    }
    flm_fetch_wanted(&heap->memory);
}

static flame_status keep_text(const flame_context *ctx, const byte_buffer *text, byte_buffer *out)
{
    out->count = 0;
    return flm_buffer_append(ctx, out, flm_buffer_str(text).data, text->count);
}

/* A code object's strings are freed with it, so equal addresses alone prove nothing. */
static bool is_unchanged(const code_cache *self, const known_code *code, const code_fields *fields)
{
    return memcmp(fields, &code->fields, sizeof *fields) == 0 &&
           flm_str_equal(flm_buffer_str(&self->name), flm_buffer_str(&code->name)) &&
           flm_str_equal(flm_buffer_str(&self->file), flm_buffer_str(&code->file));
}

static flame_status look_at_code(code_cache *self, python_heap *heap, const copied_frame *frame,
                                 known_code *code)
{
    code_fields fields;
    bool was_trusted = is_trusted(self, code);
    bool is_code = self->bytes <= 2 * MOST_BYTES && read_fields(heap, frame->code, &fields) &&
                   flm_py_str(heap, fields.name, &self->name) &&
                   flm_py_str(heap, fields.file, &self->file);
    bool is_same = is_code && is_unchanged(self, code, &fields);
    /* So it is when a script or its whole process ends just after the copy. */
    bool has_just_gone =
        !is_code && code->seen_in + 1 == self->sample && code->globals == frame->globals;
    code->is_reused |= !is_same && code->sightings;
    code->seen_in = self->sample;
    code->is_named = was_trusted ? is_same || has_just_gone : is_code;
    if (!code->is_named || was_trusted)
        return FLAME_OK;

    code->fields = fields;
    code->sightings += code->sightings < SIGHTINGS_FOR_TRUST;
    code->last_offset = UINT64_MAX;
    code->last_bytecode = 0;
    TRY(keep_text(heap->memory.ctx, &self->name, &code->name));
    TRY(keep_text(heap->memory.ctx, &self->file, &code->file));
    size_t room_before = code->lines.capacity;
    flm_py_bytes(heap, fields.lines, &code->lines);
    self->bytes += code->lines.capacity - room_before;
    if (!is_same) {
        self->bytes += code->name.count + code->file.count;
        code->globals = 0;
    }
    return FLAME_OK;
}

/* Where one code object runs in two modules at once, the innermost names it. */
static void find_module(python_heap *heap, const copied_frame *frame, known_code *code)
{
    if (code->globals == frame->globals)
        return;
    code->globals = frame->globals;
    flm_py_str(heap, flm_py_item(heap, frame->globals, "__name__"), &code->module);
}

static uint64_t bytecode_of(python_heap *heap, const copied_frame *frame, known_code *code)
{
    if (!frame->bytecode_copy)
        return frame->code + heap->layout.code_bytecode;
    if (frame->instruction - code->last_bytecode >= code->fields.length) {
        uint64_t copies = flm_peek_word(&heap->memory, frame->code + heap->layout.code_copies);
        uint64_t first = copies + PY_WORD;
        code->last_bytecode =
            flm_peek_word(&heap->memory, first + (uint64_t)frame->bytecode_copy * PY_WORD);
    }
    return code->last_bytecode;
}

static uint32_t line_of(python_heap *heap, const copied_frame *frame, known_code *code)
{
    uint32_t minor = heap->layout.minor;
    uint32_t first_line = (uint32_t)code->fields.first_line;
    int64_t offset = (int32_t)frame->instruction;
    if (minor == 10)
        offset *= INSTRUCTION;
    else if (minor > 10)
        offset = (int64_t)(frame->instruction - bytecode_of(heap, frame, code));
    if (offset < 0) /* it has yet to start */
        return first_line;
    if ((uint64_t)offset != code->last_offset) {
        code->last_offset = (uint64_t)offset;
        code->last_line =
            flm_python_line(minor, flm_buffer_str(&code->lines), first_line, code->last_offset);
    }
    return code->last_line;
}

static flame_status look_at_codes(code_cache *self, python_heap *heap, const copied_frames *frames)
{
    const flame_context *ctx = heap->memory.ctx;
    for (size_t i = 0; i < frames->count; i++) {
        const known_code *code = find_code(self, frames->items[i].code);
        if (!is_trusted(self, code))
            continue;
        want_fields(heap, frames->items[i].code);
        flm_py_want_text(heap, code->fields.name);
        flm_py_want_text(heap, code->fields.file);
    }
    flm_fetch_wanted(&heap->memory);
    for (size_t i = 0; i < frames->count; i++) {
        const copied_frame *frame = &frames->items[i];
        if (!find_code(self, frame->code)) {
            TRY(VECTOR_PUSH(ctx, &self->codes, (known_code){0}));
            TRY(flm_map_put(ctx, &self->by_address, frame->code, (uint32_t)self->codes.count - 1));
        }
        known_code *code = find_code(self, frame->code);
        if (code->seen_in == self->sample)
            continue;
        TRY(look_at_code(self, heap, frame, code));
        if (code->is_named)
            find_module(heap, frame, code);
    }
    return FLAME_OK;
}

/* From 3.13 on, a frame of the interpreter's own checks what __init__ returns. */
static bool is_shim(const captured_frame *frame)
{
    return flm_str_is(frame->file, "__init__") && flm_str_is(frame->name, "__init__");
}

flame_status flm_name_frames(code_cache *self, python_heap *heap, const copied_frames *frames,
                             captured_frames *out)
{
    out->count = 0;
    TRY(look_at_codes(self, heap, frames));
    bool follows_unknown = true; /* an unknown leaf says no more than its caller does */
    for (size_t i = 0; i < frames->count; i++) {
        const copied_frame *frame = &frames->items[i];
        known_code *code = find_code(self, frame->code);
        captured_frame named = {
            .name = STR("[unknown]"), .kind = FLAME_KIND_INTERPRETED, .anchor = frame->anchor};
        if (code->is_named) {
            named.name = flm_buffer_str(&code->name);
            named.file = flm_buffer_str(&code->file);
            named.module = flm_buffer_str(&code->module);
            named.line = line_of(heap, frame, code);
            named.start_line = (uint32_t)code->fields.first_line;
        }
        if (code->is_named ? !is_shim(&named) : !follows_unknown)
            TRY(VECTOR_PUSH(heap->memory.ctx, out, named));
        follows_unknown = !code->is_named;
    }
    return FLAME_OK;
}
