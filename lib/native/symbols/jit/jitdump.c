/* jit-PID.dump: timed records of code that is loaded or moved, and of its lines. */
#include "symbols/jit/table.h"

enum { CODE_LOAD = 0, CODE_MOVE = 1, CODE_DEBUG_INFO = 2 };
enum { MAGIC = 0x4A695444, TIMES_ARE_CYCLES = 1 };

/* V8 leaves a mark in the header's padding. Its lines allow for the header of the ELF file that
 * `perf inject` puts each function in. */
#define V8_MARK 0xDEADBEEFU
enum { V8_LINE_BIAS = 64 };

typedef struct file_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
} file_header;

typedef struct record_header {
    uint32_t type, size;
    uint64_t time;
} record_header;

typedef struct code_load {
    uint32_t pid, tid;
    uint64_t mapped_at, address, size, index; /* then its name, and its code */
} code_load;

typedef struct code_move {
    uint32_t pid, tid;
    uint64_t mapped_at, old_address, address, size, index;
} code_move;

typedef struct debug_info {
    uint64_t address, count;
} debug_info;

typedef struct debug_entry {
    uint64_t address;
    uint32_t line, column; /* then its file */
} debug_entry;

static bool take(flame_str *rest, void *out, size_t size)
{
    if (rest->len < size)
        return false;
    memcpy(out, rest->data, size);
    *rest = flm_str_from(*rest, size);
    return true;
}

static flame_str take_text(flame_str *rest)
{
    flame_str text = flm_str_prefix(*rest, strnlen(rest->data, rest->len));
    *rest = flm_str_from(*rest, flm_min_size(text.len + 1, rest->len));
    return text;
}

static flame_status take_load(const flame_context *ctx, dump_reader *reader, flame_str body,
                              uint64_t time, jit_table *table)
{
    code_load load;
    if (!take(&body, &load, sizeof load))
        return FLAME_ERR_FORMAT;
    flame_str name = take_text(&body);
    jit_function function = {.since = time};
    if (reader->lines.address == load.address) {
        function.first_line = reader->lines.first;
        function.line_count = reader->lines.count;
        reader->lines.count = 0;
    }
    if (!name.len)
        return FLAME_OK;
    function.name = flm_arena_keep(ctx, &table->texts, name);
    TRY(flm_jit_table_add(ctx, table, function, load.address, load.size));
    flm_map_remove(&reader->by_code_index, load.index);
    return flm_map_put(ctx, &reader->by_code_index, load.index,
                       (uint32_t)table->functions.count - 1);
}

static flame_status take_move(const flame_context *ctx, const dump_reader *reader, flame_str body,
                              uint64_t time, jit_table *table)
{
    code_move move;
    if (!take(&body, &move, sizeof move))
        return FLAME_ERR_FORMAT;
    uint32_t index = flm_map_get(&reader->by_code_index, move.index);
    if (index == FLAME_NONE)
        return FLAME_OK;
    jit_function function = table->functions.items[index];
    function.since = time;
    return flm_jit_table_add(ctx, table, function, move.address, move.size);
}

static bool is_path(flame_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((uint8_t)text.data[i] < ' ')
            return false;
    }
    return text.len > 0;
}

/* Node.js 20 writes stray bytes for a file's name, so a list that makes no sense is left out. */
static flame_status take_lines(const flame_context *ctx, dump_reader *reader, flame_str body,
                               jit_table *table)
{
    debug_info info;
    if (!take(&body, &info, sizeof info))
        return FLAME_ERR_FORMAT;
    size_t first = table->lines.count;
    uint64_t base = info.address + (reader->is_from_v8 ? V8_LINE_BIAS : 0);
    const char *file = NULL;
    debug_entry entry;
    for (uint64_t i = 0; i < info.count && take(&body, &entry, sizeof entry); i++) {
        flame_str name = take_text(&body);
        bool is_as_before = file && (flm_str_is(name, "\xFF") || flm_str_is(name, file));
        if (entry.address - base > UINT32_MAX || !is_path(name)) {
            table->lines.count = first;
            break;
        }
        if (!is_as_before)
            file = flm_arena_keep(ctx, &table->texts, name);
        if (!file)
            return FLAME_ERR_MEMORY;
        jit_line line = {(uint32_t)(entry.address - base), entry.line, file};
        TRY(VECTOR_PUSH(ctx, &table->lines, line));
    }
    reader->lines.address = info.address;
    reader->lines.first = (uint32_t)first;
    reader->lines.count = (uint32_t)(table->lines.count - first);
    return FLAME_OK;
}

static flame_status take_record(const flame_context *ctx, dump_reader *reader, record_header header,
                                flame_str body, jit_table *table)
{
    uint64_t time = reader->is_timed ? header.time : 0;
    if (time > reader->latest)
        reader->latest = time;
    switch (header.type) {
    case CODE_LOAD:
        return take_load(ctx, reader, body, time, table);
    case CODE_MOVE:
        return take_move(ctx, reader, body, time, table);
    case CODE_DEBUG_INFO:
        return take_lines(ctx, reader, body, table);
    default:
        return FLAME_OK;
    }
}

static void take_header(dump_reader *reader, flame_str bytes, uint64_t *taken)
{
    file_header header;
    if (!take(&bytes, &header, sizeof header))
        return;
    if (header.magic != MAGIC || header.size < sizeof header) {
        reader->problem = "it is no jitdump of this machine's byte order";
        return;
    }
    reader->is_timed = !(header.flags & TIMES_ARE_CYCLES);
    reader->is_from_v8 = header.padding == V8_MARK;
    *taken = header.size;
}

flame_status flm_read_jitdump(const flame_context *ctx, dump_reader *reader, jit_text text,
                              jit_table *table, uint64_t *taken)
{
    *taken = 0;
    if (!text.offset)
        take_header(reader, text.bytes, taken);
    while (!reader->problem && text.offset + *taken > 0 && *taken < text.bytes.len) {
        flame_str body = flm_str_from(text.bytes, (size_t)*taken);
        record_header header;
        if (!take(&body, &header, sizeof header))
            break;
        /* Of a record that is longer than any stretch, the start will do. */
        uint64_t limit = *taken ? text.bytes.len : text.file_size - text.offset;
        if (*taken + header.size > limit)
            break;
        flame_status status = FLAME_ERR_FORMAT;
        if (header.size >= sizeof header) {
            body.len = flm_min_size(body.len, header.size - sizeof header);
            status = take_record(ctx, reader, header, body, table);
        }
        if (status == FLAME_ERR_FORMAT) {
            reader->problem = "a record is too short";
            break;
        }
        TRY(status);
        *taken += header.size;
    }
    return FLAME_OK;
}
