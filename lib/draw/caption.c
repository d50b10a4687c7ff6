#include "draw/caption.h"

#include "names/functions.h"
#include "primitives/str.h"
#include "primitives/unicode.h"

static const char DOTS[] = "..";
enum { DOTS_WIDTH = sizeof DOTS - 1 };

static bool opens_list(flame_str before, flame_str rest)
{
    char open = rest.data[0];
    return open == '<' ? flm_opens_template(before, rest) : flm_opens_arguments(before, open);
}

/* Makes "vector<..>" of "vector<int>", in place. */
static void elide(byte_buffer *name, char open, char close)
{
    char *text = name->items;
    size_t len = 0, start = 0, depth = 0;
    for (size_t i = 0; i < name->count; i++) {
        char byte = text[i];
        if (byte == open && depth) {
            depth++;
        } else if (byte == open &&
                   opens_list((flame_str){text, len}, flm_str_from(flm_buffer_str(name), i))) {
            depth = 1;
            start = len + 1;
        } else if (byte == close && depth && text[len - 1] != '-') {
            if (--depth == 0 && len - start > DOTS_WIDTH) {
                memcpy(text + start, DOTS, DOTS_WIDTH);
                len = start + DOTS_WIDTH;
            }
        }
        text[len++] = byte;
    }
    name->count = len;
}

/* Takes the next namespace, folder or package that is outside brackets off `rest`. */
static bool take_qualifier(flame_str *rest, bool *in_first_word, flame_str *qualifier)
{
    size_t depth = 0;
    for (size_t i = 1; i < rest->len; i++) {
        char last = rest->data[i - 1], next = rest->data[i];
        if (last == '<' || last == '(' || last == '[')
            depth++;
        else if ((last == '>' || last == ')' || last == ']') && depth)
            depth--;
        else if (last == ' ' && !depth)
            *in_first_word = false;
        if (depth || !(flm_is_letter(next) || next == '_' || next == '~'))
            continue;

        *qualifier = flm_str_prefix(*rest, i);
        bool ends_package = last == '/' || (last == '.' && next >= 'A' && next <= 'Z');
        if (flm_str_ends(*qualifier, "::") || (*in_first_word && ends_package)) {
            *rest = flm_str_from(*rest, i);
            return true;
        }
    }
    return false;
}

static fitted_caption cut_start(flame_str text, size_t columns)
{
    for (size_t width = flm_text_width(text); text.len;) {
        flame_str rest = text;
        size_t first = flm_char_width(flm_utf8_next(&rest));
        if (first && width <= columns - DOTS_WIDTH)
            break;
        width -= first;
        text = rest;
    }
    return (fitted_caption){DOTS, "", text};
}

static fitted_caption cut_end(flame_str text, size_t columns)
{
    if (flm_text_width(text) <= columns)
        return (fitted_caption){"", "", text};
    return (fitted_caption){"", DOTS, flm_text_fit(text, columns - DOTS_WIDTH)};
}

static fitted_caption drop_qualifiers(flame_str text, size_t columns)
{
    size_t width = flm_text_width(text), dropped = 0;
    bool in_first_word = true;
    flame_str rest = text;
    for (flame_str qualifier; take_qualifier(&rest, &in_first_word, &qualifier); dropped++) {
        width -= flm_text_width(qualifier);
        if (width <= columns - DOTS_WIDTH)
            return (fitted_caption){DOTS, "", rest};
    }
    /* A lone qualifier is a class, which says as much as its method. Several are shared by many. */
    return cut_end(dropped > 1 ? rest : text, columns);
}

flame_status flm_caption_fit(const flame_context *ctx, flame_str name, size_t columns,
                             bool keep_tail, byte_buffer *scratch, fitted_caption *out)
{
    *out = (fitted_caption){"", "", columns > DOTS_WIDTH ? name : STR("")};
    if (flm_text_width(out->text) <= columns)
        return FLAME_OK;

    scratch->count = 0;
    TRY(flm_buffer_append(ctx, scratch, name.data, name.len));
    for (const char *brackets = "<>()"; *brackets; brackets += 2) {
        elide(scratch, brackets[0], brackets[1]);
        out->text = flm_buffer_str(scratch);
        if (flm_text_width(out->text) <= columns)
            return FLAME_OK;
    }
    *out = keep_tail ? cut_start(out->text, columns) : drop_qualifiers(out->text, columns);
    return FLAME_OK;
}
