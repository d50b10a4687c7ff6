/* /tmp/perf-PID.map: a line for each function, as "7f12a0 1c0 JS:*handle /srv/app.js:3:9". */
#include "primitives/words.h"
#include "symbols/jit/table.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static flame_status take_line(const flame_context *ctx, flame_str line, uint64_t since,
                              jit_table *table)
{
    uint64_t start;
    uint64_t size;
    flm_take_prefix(&line, BYTE_ORDER_MARK);
    flm_take_suffix(&line, "\r");
    if (!flm_take_hex_word(&line, &start) || !flm_take_hex_word(&line, &size))
        return FLAME_OK;
    flame_str name = flm_str_trim(line);
    if (!name.len)
        return FLAME_OK;
    jit_function function = {.name = flm_arena_keep(ctx, &table->texts, name), .since = since};
    return flm_jit_table_add(ctx, table, function, start, size);
}

flame_status flm_read_perf_map(const flame_context *ctx, map_reader *reader, jit_text text,
                               jit_table *table, uint64_t *taken)
{
    bool has_end = text.offset + text.bytes.len == text.file_size;
    flame_str rest = text.bytes;
    *taken = 0;
    while (rest.len) {
        const char *newline = memchr(rest.data, '\n', rest.len);
        bool is_too_long = !has_end && rest.len == text.bytes.len;
        if (!newline && !is_too_long && !(has_end && text.is_final))
            break;
        flame_str line = newline ? flm_str_prefix(rest, (size_t)(newline - rest.data)) : rest;
        rest = flm_str_from(rest, line.len + (newline != NULL));
        uint64_t since = has_end && !rest.len ? reader->last_since : reader->since;
        if (!reader->is_in_long_line)
            TRY(take_line(ctx, line, since, table));
        reader->is_in_long_line = !newline;
        *taken = text.bytes.len - rest.len;
    }
    return FLAME_OK;
}
