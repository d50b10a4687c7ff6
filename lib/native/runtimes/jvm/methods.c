/* From the address of a method to its name, file and lines. */
#include "names/java.h"
#include "primitives/hash.h"
#include "runtimes/jvm/hotspot.h"

enum { HEADER_BYTES = 128, HAS_LINES = 1, LONGEST_LINE_TABLE = 1 << 18 };

/* ---- Reading ---- */

static bool append_symbol(hotspot *vm, uint64_t symbol, byte_buffer *to)
{
    char bytes[HEADER_BYTES];
    flame_str head = {bytes, flm_read_memory(vm->pid, symbol, bytes, sizeof bytes)};
    size_t len = (uint16_t)flm_jvm_field(head, vm->layout.symbol.length);
    size_t text_at = (size_t)vm->layout.symbol.text.offset;
    size_t start = to->count;
    bool is_copied = text_at < head.len && len <= head.len - text_at
                         ? flm_jvm_ok(vm, flm_buffer_append(vm->ctx, to, bytes + text_at, len))
                         : flm_jvm_copy(vm, symbol + text_at, len, to);
    return is_copied && flm_jvm_is_name(flm_str_from(flm_buffer_str(to), start));
}

static bool append_constant(hotspot *vm, uint64_t pool, uint64_t index, byte_buffer *to)
{
    uint64_t slot = pool + vm->layout.pool.size.offset + index * WORD;
    return index && append_symbol(vm, flm_jvm_peek_word(vm->pid, slot), to);
}

/* A class knows only its file's own name. The folders are those of its package. */
static void read_file(hotspot *vm, uint64_t pool, uint64_t index, java_method *method)
{
    flame_str klass = flm_buffer_str(&method->name);
    flame_str folders = flm_str_prefix(klass, klass.len - flm_base_name(klass).len);
    method->file.count = 0;
    if (!flm_jvm_ok(vm, flm_buffer_append(vm->ctx, &method->file, folders.data, folders.len)) ||
        !append_constant(vm, pool, index, &method->file))
        method->file.count = 0;
}

static bool read_names(hotspot *vm, flame_str body, java_method *method)
{
    const vm_layout *layout = &vm->layout;
    char bytes[HEADER_BYTES];
    uint64_t pool = flm_jvm_field(body, layout->body.pool);
    flame_str head = {bytes, flm_read_memory(vm->pid, pool, bytes, sizeof bytes)};
    uint64_t klass = flm_jvm_field(head, layout->pool.holder);
    method->name.count = 0;
    if (!klass ||
        !append_symbol(vm, flm_jvm_peek(vm->pid, klass, layout->klass.name), &method->name))
        return false;
    uint64_t file = layout->pool.file.bytes ? flm_jvm_field(head, layout->pool.file)
                                            : flm_jvm_peek(vm->pid, klass, layout->klass.file);
    read_file(vm, pool, file, method);
    flm_tidy_java_class(&method->name, 0);
    return flm_jvm_ok(vm, flm_buffer_append(vm->ctx, &method->name, ".", 1)) &&
           append_constant(vm, pool, flm_jvm_field(body, layout->body.name), &method->name);
}

/* Reads all but the lines. They follow the bytecodes, within `*line_bytes`. */
static bool read_method(hotspot *vm, uint64_t address, java_method *method, uint64_t *line_bytes)
{
    const vm_layout *layout = &vm->layout;
    char bytes[HEADER_BYTES];
    uint64_t body_at = address % WORD ? 0 : flm_jvm_peek(vm->pid, address, layout->method.body);
    if (!body_at)
        return false;
    flame_str body = {bytes, flm_read_memory(vm->pid, body_at, bytes, sizeof bytes)};
    uint64_t size = flm_jvm_field(body, layout->body.words) * WORD;
    method->bytecodes = body_at + layout->body.size.offset;
    method->bytecode_count = (uint16_t)flm_jvm_field(body, layout->body.code_size);
    uint64_t lines_at = layout->body.size.offset + method->bytecode_count;
    if (lines_at > size || !read_names(vm, body, method))
        return false;
    bool has_lines = flm_jvm_field(body, layout->body.flags) & HAS_LINES;
    *line_bytes = has_lines ? flm_min_size(size - lines_at, LONGEST_LINE_TABLE) : 0;
    const uint64_t parts[] = {body_at, size, method->bytecode_count,
                              flm_jvm_field(body, layout->body.pool)};
    method->identity =
        flm_hash(method->name.items, method->name.count, flm_hash(parts, sizeof parts, 0));
    return true;
}

/* ---- Keeping ---- */

static void free_parts(const flame_context *ctx, java_method *method)
{
    VECTOR_FREE(ctx, &method->name);
    VECTOR_FREE(ctx, &method->file);
    VECTOR_FREE(ctx, &method->lines);
    flm_map_free(ctx, &method->sites);
}

void flm_jvm_free_methods(hotspot *vm)
{
    for (size_t i = 0; i < vm->methods.count; i++) {
        free_parts(vm->ctx, vm->methods.items[i]);
        flm_free(vm->ctx, vm->methods.items[i], 1, sizeof(java_method));
    }
    free_parts(vm->ctx, &vm->last_read);
    VECTOR_FREE(vm->ctx, &vm->methods);
    flm_map_free(vm->ctx, &vm->methods_by_address);
}

static flame_status add_method(hotspot *vm, uint64_t address, java_method **out)
{
    uint32_t index = (uint32_t)vm->methods.count;
    TRY(VECTOR_RESERVE(vm->ctx, &vm->methods, index + 1));
    *out = flm_alloc_zeroed(vm->ctx, 1, sizeof **out);
    if (!*out)
        return FLAME_ERR_MEMORY;
    vm->methods.items[vm->methods.count++] = *out;
    return flm_map_put(vm->ctx, &vm->methods_by_address, address, index);
}

static java_method *look_again(hotspot *vm, uint64_t address, java_method *known)
{
    java_method *found = &vm->last_read;
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    uint64_t line_bytes;
    if (!read_method(vm, address, found, &line_bytes))
        return known && flm_jvm_is_recent(vm, known->sighting) ? known : NULL;
    if (known && known->identity == found->identity) {
        known->sighting.seen_at = now;
        return known;
    }
    found->sighting = (sighting){.seen_at = now, .doubted_until = flm_jvm_last_unloading(vm)};
    if (known && flm_jvm_is_recent(vm, known->sighting))
        found->sighting.doubted_until = flm_nanoseconds(CLOCK_MONOTONIC);
    if (!known && !flm_jvm_ok(vm, add_method(vm, address, &known)))
        return NULL;
    free_parts(vm->ctx, known);
    *known = *found;
    *found = (java_method){0};
    flm_jvm_copy(vm, known->bytecodes + known->bytecode_count, line_bytes, &known->lines);
    return known;
}

java_method *flm_jvm_method(hotspot *vm, uint64_t address)
{
    uint32_t index = flm_map_get(&vm->methods_by_address, address);
    java_method *method = index == FLAME_NONE ? NULL : vm->methods.items[index];
    if (!method || !flm_jvm_is_confirmed(vm, method->sighting))
        method = look_again(vm, address, method);
    return method && !flm_jvm_is_doubted(vm, method->sighting) ? method : NULL;
}

/* ---- Lines ---- */

typedef struct line_start {
    uint32_t bytecode, line;
} line_start;

static bool add_signed(const hotspot *vm, flame_str *table, uint32_t *sum)
{
    uint32_t zigzag;
    if (!flm_jvm_take_number(vm, table, &zigzag))
        return false;
    *sum += (zigzag >> 1) ^ (0 - (zigzag & 1));
    return true;
}

/* An entry holds its distance from the one before: in one byte if it fits, else in two numbers. */
static bool next_line(const hotspot *vm, flame_str *table, line_start *entry)
{
    enum { END = 0, LONG_FORM = 0xFF, LINE_BITS = 3 };
    uint8_t byte = table->len ? (uint8_t)table->data[0] : END;
    if (byte == END)
        return false;
    *table = flm_str_from(*table, 1);
    if (byte == LONG_FORM)
        return add_signed(vm, table, &entry->bytecode) && add_signed(vm, table, &entry->line);
    entry->bytecode += byte >> LINE_BITS;
    entry->line += byte % (1U << LINE_BITS);
    return true;
}

static uint32_t line_of(const hotspot *vm, const java_method *method, uint32_t bytecode)
{
    flame_str table = flm_buffer_str(&method->lines);
    line_start entry = {0};
    line_start best = {0};
    while (next_line(vm, &table, &entry)) {
        if (entry.bytecode <= bytecode && entry.bytecode >= best.bytecode)
            best = entry;
    }
    return best.line <= UINT16_MAX ? best.line : 0;
}

/* ---- Sites ---- */

static site_id site_of(hotspot *vm, const captured_frame *frame)
{
    site_id site;
    return flm_jvm_ok(vm, flm_captured_site(&vm->to->names, frame, &site)) ? site : FLAME_NONE;
}

site_id flm_jvm_named_site(hotspot *vm, flame_str name)
{
    return site_of(vm, &(captured_frame){.name = name, .kind = FLAME_KIND_JIT});
}

site_id flm_jvm_method_site(hotspot *vm, java_method *method, uint32_t bytecode, method_mode mode)
{
    if (bytecode >= method->bytecode_count)
        bytecode = 0;
    uint64_t key = (uint64_t)mode << 32 | bytecode;
    site_id site = flm_map_get(&method->sites, key);
    if (site != FLAME_NONE)
        return site;
    captured_frame frame = {
        .name = flm_buffer_str(&method->name),
        .file = flm_buffer_str(&method->file),
        .line = line_of(vm, method, bytecode),
        .start_line = line_of(vm, method, 0),
        .kind = mode == RUNS_INTERPRETED ? FLAME_KIND_INTERPRETED : FLAME_KIND_JIT,
        .flags = mode == RUNS_INLINED ? FLAME_FRAME_INLINED : 0,
    };
    site = site_of(vm, &frame);
    flm_jvm_ok(vm, flm_map_put(vm->ctx, &method->sites, key, site));
    return site;
}
