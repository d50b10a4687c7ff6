#include "names/tidy.h"

#include "primitives/unicode.h"
#include "primitives/words.h"

enum { RUST_HASH_DIGITS = 16 };

static bool has_byte(flame_str text, char byte)
{
    return text.len && memchr(text.data, byte, text.len);
}

/* V8 names a compiled regular expression after its text. */
static bool is_pattern(flame_str name)
{
    return flm_str_starts(name, "RegExp:");
}

/* ---- Argument lists ---- */

/* Takes off a JVM return type: "V", "[I" or "Lshop/Item;", which perf may have cut short. */
static bool take_return_type(flame_str *name)
{
    size_t close = flm_str_find_last(*name, ')');
    if (close == NOT_FOUND)
        return false;
    flame_str type = flm_str_from(*name, close + 1);
    while (flm_take_prefix(&type, "["))
        continue;
    bool found = flm_str_starts(type, "L") || (type.len == 1 && flm_all_of(type, "BCDFIJSVZ"));
    if (found)
        name->len = close + 1;
    return found;
}

/* Takes off one of the things that may follow a C++ argument list. */
static bool take_qualifier(flame_str *name)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", "@plt"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        if (flm_take_suffix(name, qualifiers[i]))
            return true;
    }
    flame_str front = *name, note;
    if (!flm_take_group(&front, "[]", &note) || !flm_str_starts(note, "clone "))
        return false;
    *name = front;
    return true;
}

/* The first parenthesis that is never closed, as in a symbol that was cut short. */
static size_t find_unclosed(flame_str name)
{
    size_t depth = 0, outermost = NOT_FOUND;
    for (size_t at = 0; at < name.len; at++) {
        if (name.data[at] == '(' && depth++ == 0)
            outermost = at;
        else if (name.data[at] == ')' && depth > 0)
            depth--;
    }
    return depth > 0 ? outermost : NOT_FOUND;
}

static bool ends_with_operator_keyword(flame_str text)
{
    if (!flm_take_suffix(&text, "operator"))
        return false;
    if (!text.len)
        return true;
    char before = text.data[text.len - 1];
    return !flm_is_letter(before) && !flm_is_digit(before) && before != '_';
}

flame_str flm_without_arguments(flame_str name)
{
    if (!has_byte(name, '('))
        return name;
    flame_str call = name;
    if (!take_return_type(&call)) {
        while (take_qualifier(&call))
            continue;
    }
    size_t open = find_unclosed(call);
    if (open == NOT_FOUND)
        open = flm_group_start(call, "()");
    if (open == NOT_FOUND || open == 0)
        return name;

    /* Arguments follow a name directly, unlike those of "f (file.py)" and "pkg.(*T)". */
    flame_str function = flm_str_prefix(call, open);
    bool detached = flm_all_of(flm_str_from(function, open - 1), " \t.:") ||
                    (is_pattern(name) && !flm_is_letter(name.data[open - 1]));
    bool is_call_operator =
        ends_with_operator_keyword(function) && flm_str_is(flm_str_from(call, open), "()");
    return detached || is_call_operator ? name : function;
}

/* ---- Rust's first mangling scheme ---- */

static bool take_rust_hash(flame_str *name)
{
    flame_str front = *name, note;
    if (flm_take_group(&front, "()", &note) && !flm_str_starts(note, ".llvm."))
        return false;
    flm_take_hex_digits(&front, ".llvm.");
    if (flm_take_hex_digits(&front, "::h").len != RUST_HASH_DIGITS)
        return false;
    *name = front;
    return true;
}

/* Takes an escape such as "$LT$" or "$u7b$" off `rest` and returns its character, or else 0. */
static uint32_t take_rust_escape(flame_str *rest)
{
    static const struct {
        const char *escape;
        uint8_t character;
    } named[] = {{"$LT$", '<'}, {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'},
                 {"$RF$", '&'}, {"$BP$", '*'}, {"$SP$", '@'}, {"$C$", ','}};
    enum { MOST_DIGITS = 6, LAST_CHARACTER = 0x10FFFF };
    if (rest->data[0] != '$')
        return 0;
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (flm_take_prefix(rest, named[i].escape))
            return named[i].character;
    }
    flame_str text = *rest;
    if (!flm_take_prefix(&text, "$u"))
        return 0;
    size_t digits = 0;
    while (digits < text.len && digits < MOST_DIGITS && flm_is_hex(text.data[digits]))
        digits++;
    uint32_t character = (uint32_t)flm_hex_value(flm_str_prefix(text, digits));
    bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    text = flm_str_from(text, digits);
    if (is_control || is_surrogate || character > LAST_CHARACTER || !flm_take_prefix(&text, "$"))
        return 0;
    *rest = text;
    return character;
}

size_t flm_decode_rust_escapes(char *text, size_t len)
{
    size_t kept = 0;
    for (flame_str rest = {text, len}; rest.len;) {
        bool starts_segment = kept == 0 || text[kept - 1] == ':';
        if (starts_segment && flm_str_starts(rest, "_$"))
            rest = flm_str_from(rest, 1);
        uint32_t decoded = take_rust_escape(&rest);
        if (decoded) {
            kept += flm_utf8_encode(decoded, text + kept);
        } else if (flm_take_prefix(&rest, "..")) {
            text[kept++] = ':';
            text[kept++] = ':';
        } else {
            text[kept++] = rest.data[0];
            rest = flm_str_from(rest, 1);
        }
    }
    return kept;
}

/* ---- Whole names ---- */

static size_t drop_quotes(char *text, size_t len)
{
    size_t kept = 0;
    for (size_t at = 0; at < len; at++) {
        if (text[at] != '"' && text[at] != '\'')
            text[kept++] = text[at];
    }
    return kept;
}

/* "Cart:::total" is how flame graphs have always shown "Cart;::total", and palettes look for it. */
static void respell_class_ends(char *text, size_t len)
{
    for (size_t at = 0; at < len; at++) {
        if (text[at] == ';')
            text[at] = ':';
    }
}

static flame_status append_tidied(name_tidier *tidier, flame_str symbol, const spelling *how)
{
    flame_str name = flm_without_arguments(symbol);
    bool is_class = flm_str_starts(name, "L");
    if (is_class && how->jvm && has_byte(name, '/'))
        name = flm_str_from(name, 1);
    bool is_rust = tidier->rust && (take_rust_hash(&name) || flm_str_contains(name, "$LT$") ||
                                    flm_str_contains(name, "$u7b$"));
    if (!name.len)
        return FLAME_OK;

    size_t start = tidier->name.count;
    TRY(flm_buffer_append(flame_tree_context(tidier->tree), &tidier->name, name.data, name.len));
    char *text = tidier->name.items + start;
    size_t len = how->unquoted ? drop_quotes(text, name.len) : name.len;
    if (is_class)
        respell_class_ends(text, len);
    tidier->name.count = start + (is_rust ? flm_decode_rust_escapes(text, len) : len);
    return FLAME_OK;
}

flame_status flm_tidier_intern(name_tidier *tidier, flame_frame frame, const spelling *how,
                               flame_frame_id *out)
{
    const flame_context *ctx = flame_tree_context(tidier->tree);
    tidier->name.count = 0;
    if (how->qualifier.len && !tidier->no_modules) {
        TRY(flm_buffer_append(ctx, &tidier->name, how->qualifier.data, how->qualifier.len));
        TRY(flm_buffer_append(ctx, &tidier->name, "`", 1));
    }
    TRY(append_tidied(tidier, frame.name, how));
    if (how->suffix.len)
        TRY(flm_buffer_append(ctx, &tidier->name, how->suffix.data, how->suffix.len));
    frame.name = flm_buffer_str(&tidier->name);
    frame.size = sizeof frame;
    return flame_tree_intern(tidier->tree, &frame, out);
}

name_tidier flm_tidier(const flame_args *args, flame_tree *tree)
{
    return (name_tidier){.tree = tree,
                         .rust = flame_args_int(args, "tidy-rust") != 0,
                         .no_modules = flame_args_int(args, "no-modules") != 0};
}

void flm_tidier_free(name_tidier *tidier)
{
    VECTOR_FREE(flame_tree_context(tidier->tree), &tidier->name);
}

flame_str flm_take_offset(flame_str *symbol)
{
    flame_str whole = *symbol;
    flm_take_hex_digits(symbol, "+0x");
    return flm_str_from(whole, symbol->len);
}

/* Takes the last callee off "caller->callee". False if there is none. */
static bool take_inlined(flame_str *symbol, flame_str *callee)
{
    if (!has_byte(*symbol, '>') || is_pattern(*symbol))
        return false;
    size_t depth = 0;
    for (size_t at = symbol->len - 1; at > 1; at--) {
        char c = symbol->data[at];
        if (c == '>' && symbol->data[at - 1] == '-') {
            flame_str left = flm_str_prefix(*symbol, at - 1);
            flame_str right = flm_str_from(*symbol, at + 1);
            /* Other arrows are C++'s operator, Rust's return type or part of a type. */
            if (depth == 0 && right.len && !flm_is_blank(right.data[0]) &&
                !ends_with_operator_keyword(left)) {
                *symbol = left;
                *callee = right;
                return true;
            }
        } else if (c == ')' || c == '>' || c == ']' || c == '}') {
            depth++;
        } else if (depth > 0 && (c == '(' || c == '<' || c == '[' || c == '{')) {
            depth--;
        }
    }
    return false;
}

flame_status flm_tidier_push(name_tidier *tidier, flame_frame frame, const spelling *how,
                             const flame_context *ctx, frame_list *out)
{
    flame_frame_id id;
    flame_frame callee = frame;
    callee.flags |= FLAME_FRAME_INLINED | FLAME_FRAME_MARKED;
    while (take_inlined(&frame.name, &callee.name)) {
        spelling bare = {.jvm = how->jvm, .unquoted = how->unquoted};
        TRY(flm_tidier_intern(tidier, callee, &bare, &id));
        TRY(VECTOR_PUSH(ctx, out, id));
    }
    TRY(flm_tidier_intern(tidier, frame, how, &id));
    return VECTOR_PUSH(ctx, out, id);
}
