#include "names/functions.h"

#include "primitives/words.h"

enum { LONGEST_SEARCHED = 4096 }; /* bytes of a name, for a pid or a path */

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

bool flm_opens_template(flame_str before, flame_str rest)
{
    return kept_before_template(before, rest) != NOT_FOUND;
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

/* `digits` starts with a digit. Returns how much of it is a pid, given what comes before. */
static size_t pid_length(flame_str before, flame_str digits)
{
    static const struct {
        const char *before, *after;
    } forms[] = {
        {"perf-", ".map"},  {"jitted-", ".so"}, {"jit-", ".dump"},
        {"[JIT] tid ", ""}, {"[stack:", "]"},   {"process ", ":\""},
    };
    size_t len = 0;
    while (len < digits.len && (flm_is_digit(digits.data[len]) || digits.data[len] == '-'))
        len++;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (flm_str_ends(before, forms[i].before) &&
            flm_str_starts(flm_str_from(digits, len), forms[i].after))
            return len;
    }
    return 0;
}

flame_str flm_pid_in(flame_str name)
{
    name.len = flm_min_size(name.len, LONGEST_SEARCHED);
    bool may_have_pid = name.len && (name.data[0] == '[' || flm_str_starts(name, "process ") ||
                                     memchr(name.data, '-', name.len));
    if (!may_have_pid)
        return flm_str_prefix(name, 0);
    for (size_t at = 1; at < name.len; at++) {
        if (!flm_is_digit(name.data[at]))
            continue;
        char mark = name.data[at - 1];
        if (mark != '-' && mark != ' ' && mark != ':')
            continue;
        flame_str rest = flm_str_from(name, at);
        size_t len = pid_length(flm_str_prefix(name, at), rest);
        if (len)
            return flm_str_prefix(rest, len);
    }
    return flm_str_prefix(name, 0);
}

/* The name of a file with an extension that `text` starts with; empty if it starts otherwise. */
static flame_str file_name_at(flame_str text)
{
    const char *dot = memchr(text.data, '.', text.len);
    size_t len = dot ? (size_t)(dot - text.data) + 1 : text.len;
    if (len == text.len || !flm_is_letter(text.data[len]))
        return flm_str_prefix(text, 0);
    while (len < text.len && (flm_is_letter(text.data[len]) || text.data[len] == '.'))
        len++;
    return flm_str_prefix(text, len);
}

flame_str flm_path_in(flame_str name)
{
    const flame_str none = flm_str_prefix(name, 0);
    if (name.len == 0 || name.len > LONGEST_SEARCHED)
        return none;
    const char *first = memchr(name.data, '/', name.len);
    if (!first)
        first = memchr(name.data, '\\', name.len);
    if (!first)
        return none;
    const char *start = first;
    while (start > name.data && start[-1] != ' ' && start[-1] != '(')
        start--;
    /* "net/http.Serve" and "java/util/List.add" are packages, unlike "C:/a.py" and "./a.py". */
    if (start == name.data && start != first && first[-1] != ':' && first[-1] != '.')
        return none;
    const char *last = memrchr(name.data, *first, name.len);
    flame_str file = file_name_at(flm_after(name, (flame_str){last, 1}));
    return file.len ? (flame_str){start, (size_t)(file.data - start) + file.len} : none;
}
