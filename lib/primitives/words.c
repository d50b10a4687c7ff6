#include "primitives/words.h"

#include <libflame/plugin.h>

enum { TAB_WIDTH = 8 };

static inline flame_str take_run(flame_str *text, const char *mark, bool (*belongs)(char))
{
    flame_str front = *text;
    while (front.len && belongs(front.data[front.len - 1]))
        front.len--;
    flame_str run = flm_str_from(*text, front.len);
    if (!run.len || !flm_take_suffix(&front, mark))
        return STR("");
    *text = front;
    return run;
}

flame_str flm_take_digits(flame_str *text, const char *mark)
{
    return take_run(text, mark, flm_is_digit);
}

flame_str flm_take_hex_digits(flame_str *text, const char *mark)
{
    return take_run(text, mark, flm_is_hex);
}

size_t flm_group_start(flame_str text, const char *brackets)
{
    if (!text.len || text.data[text.len - 1] != brackets[1])
        return NOT_FOUND;
    size_t last = flm_str_find_last(text, brackets[0]);
    if (last == NOT_FOUND || !memchr(text.data + last, brackets[1], text.len - 1 - last))
        return last; /* nothing is nested */
    size_t depth = 0;
    for (size_t at = text.len; at-- > 0;) {
        if (text.data[at] == brackets[1])
            depth++;
        else if (text.data[at] == brackets[0] && --depth == 0)
            return at;
    }
    return NOT_FOUND;
}

bool flm_take_group(flame_str *text, const char *brackets, flame_str *inside)
{
    size_t start = flm_group_start(*text, brackets);
    if (start == NOT_FOUND || (start > 0 && !flm_is_blank(text->data[start - 1])))
        return false;
    *inside = (flame_str){text->data + start + 1, text->len - start - 2};
    text->len = start > 0 ? start - 1 : 0;
    return true;
}

flame_str flm_split_place(flame_str place, uint32_t *line)
{
    int64_t number;
    uint32_t decimals;
    flame_str digits = flm_take_digits(&place, ":");
    bool fits = digits.len &&
                flame_decimal_parse(digits.data, digits.len, &number, &decimals) == FLAME_OK &&
                number <= UINT32_MAX;
    *line = fits ? (uint32_t)number : 0;
    return place;
}

static inline bool all_are(flame_str text, bool (*belongs)(char))
{
    size_t at = 0;
    while (at < text.len && belongs(text.data[at]))
        at++;
    return at == text.len && at > 0;
}

bool flm_all_digits(flame_str text)
{
    return all_are(text, flm_is_digit);
}

bool flm_all_hex(flame_str text)
{
    return all_are(text, flm_is_hex);
}

bool flm_all_of(flame_str text, const char *bytes)
{
    for (size_t at = 0; at < text.len; at++) {
        if (text.data[at] == '\0' || !strchr(bytes, text.data[at]))
            return false;
    }
    return text.len > 0;
}

uint64_t flm_hex_value(flame_str digits)
{
    uint64_t value = 0;
    for (size_t at = 0; at < digits.len; at++)
        value = value << 4 | flm_hex_digit(digits.data[at]);
    return value;
}

size_t flm_indent(flame_str line)
{
    size_t columns = 0;
    for (size_t at = 0; at < line.len && flm_is_blank(line.data[at]); at++)
        columns += line.data[at] == '\t' ? TAB_WIDTH - columns % TAB_WIDTH : 1;
    return columns;
}
