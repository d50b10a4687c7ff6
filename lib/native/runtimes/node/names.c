#include "runtimes/node/names.h"

#include "primitives/words.h"

static void decode_file_url(byte_buffer *file)
{
    flame_str rest = flm_buffer_str(file);
    if (!flm_take_prefix(&rest, "file://"))
        return;
    file->count = 0;
    while (rest.len) {
        bool is_escape = rest.len > 2 && rest.data[0] == '%' && flm_is_hex(rest.data[1]) &&
                         flm_is_hex(rest.data[2]);
        char byte = rest.data[0];
        if (is_escape)
            byte = (char)flm_hex_value((flame_str){rest.data + 1, 2});
        file->items[file->count++] = byte;
        rest = flm_str_from(rest, is_escape ? 3 : 1);
    }
}

captured_frame flm_javascript_frame(flame_str name, byte_buffer *file, uint32_t line)
{
    decode_file_url(file);
    return (captured_frame){.name = name.len ? name : STR("(anonymous)"),
                            .file = flm_buffer_str(file),
                            .line = line,
                            .start_line = line,
                            .kind = FLAME_KIND_JIT};
}

/* "JS:", and then marks such as "~" for the interpreter, or "o*" for a loop that was optimised. */
static bool take_tier(flame_str *text)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "InterpretedFunction:", "Function:", "Script:", "Eval:"};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !flm_take_prefix(text, kinds[kind]))
        kind++;
    if (!flm_take_prefix(text, "o*"))
        flm_take_prefix(text, "o+");
    while (text->len && flm_all_of(flm_str_prefix(*text, 1), "~^+*'"))
        *text = flm_str_from(*text, 1);
    return kind < COUNT_OF(kinds);
}

/* Either may have blanks: "get size /srv/my app/cart.js". */
static size_t blank_before_file(flame_str text)
{
    for (size_t at = text.len; at-- > 0;) {
        flame_str rest = flm_str_from(text, at);
        if (flm_str_starts(rest, " /") || flm_str_starts(rest, " file:") ||
            flm_str_starts(rest, " data:"))
            return at;
    }
    return flm_str_find_last(text, ' ');
}

/* "JS:*total /srv/cart.js:3:19" */
flame_status flm_respell_v8(const flame_context *ctx, const source_call *call, byte_buffer *room,
                            captured_frame *out)
{
    flame_str text = flm_str(call->name);
    if (!take_tier(&text))
        return FLAME_OK;
    flame_str without_column = text;
    uint32_t line = 0;
    if (flm_take_digits(&without_column, ":").len) {
        text = flm_split_place(without_column, &line);
        if (!line) /* older versions give no column */
            text = flm_split_place(flm_str(text.data), &line);
    }
    size_t blank = line ? blank_before_file(text) : NOT_FOUND;
    flame_str file = blank == NOT_FOUND ? STR("") : flm_str_from(text, blank + 1);
    TRY(BUFFER_JOIN(ctx, room, &file, file));
    *out =
        flm_javascript_frame(blank == NOT_FOUND ? text : flm_str_prefix(text, blank), room, line);
    return FLAME_OK;
}
