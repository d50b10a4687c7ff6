#include "base/function_names.h"

bool flm_is_anonymous(flame_str name)
{
    static const char *const stand_ins[] = {
        "",          "(anonymous)", "(anonymous function)", "<anonymous>", "<lambda>",  "<module>",
        "<genexpr>", "<listcomp>",  "<dictcomp>",           "<setcomp>",   "{closure}",
    };
    return (name.len == 0 || !flm_is_letter(name.data[0])) &&
           flm_str_is_any(name, stand_ins, COUNT_OF(stand_ins));
}

bool flm_opens_arguments(flame_str before, char open)
{
    if (before.len == 0 || flm_str_ends(before, "operator"))
        return false;
    char last = before.data[before.len - 1];
    if (open == '(' && (last == '<' || last == '=' || last == ']'))
        return true; /* the end of an operator's name */
    return flm_is_letter(last) || flm_is_digit(last) || last == '_' || last == '>' || last == ')';
}

static flame_str without_tier(flame_str name)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        flame_str rest = name;
        if (!flm_take_prefix(&rest, kinds[i]) || flm_str_starts(rest, ":"))
            continue;
        while (rest.len && rest.data[0] && strchr("*^~+'", rest.data[0]))
            rest = flm_str_from(rest, 1);
        return rest.len ? flm_str_trim_left(rest) : name;
    }
    return name;
}

/* If `rest` starts with template arguments, how much of `before` stays; else NOT_FOUND. */
static size_t kept_before_template(flame_str before, flame_str rest)
{
    if (flm_opens_arguments(before, '<') || flm_str_ends(before, "]") || flm_str_ends(before, "="))
        return before.len;
    if (flm_str_ends(before, "< ")) /* operator<< <char> */
        return before.len - 1;
    bool is_turbofish = flm_str_ends(before, "::") && !flm_str_starts(rest, "<impl ");
    return is_turbofish ? before.len - 2 : NOT_FOUND;
}

flame_status flm_shorten_name(const flame_context *ctx, flame_str name, byte_buffer *out)
{
    name = without_tier(name);
    TRY(VECTOR_RESERVE(ctx, out, name.len + 1));
    size_t depth = 0, kept = 0;
    out->count = 0;
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.data[i];
        if (byte == '<' && depth == 0)
            kept = kept_before_template(flm_buffer_str(out), flm_str_from(name, i));
        depth += byte == '<' && kept != NOT_FOUND;
        out->items[out->count++] = byte;
        if (byte == '>' && depth && name.data[i - 1] != '-' && --depth == 0)
            out->count = kept;
    }
    return FLAME_OK;
}
