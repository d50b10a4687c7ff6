/* Slices of XML text, in which line ends are blanks too. */
#ifndef FLM_XML_TEXT_H
#define FLM_XML_TEXT_H

#include "primitives/str.h"

#include <libflame/plugin.h>

static inline bool flm_text_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline flame_str flm_text_between(const char *start, const char *end)
{
    return (flame_str){start, (size_t)(end - start)};
}

static inline void flm_text_skip(flame_str *text, size_t len)
{
    text->data += len;
    text->len -= len;
}

/* Takes everything up to and including the first `mark` off the text, if there is one. */
static inline bool flm_text_take_through(flame_str *text, const char *mark)
{
    const char *found = text->len ? memmem(text->data, text->len, mark, strlen(mark)) : NULL;
    if (found)
        flm_text_skip(text, (size_t)(found - text->data) + strlen(mark));
    return found != NULL;
}

static inline void flm_text_skip_spaces(flame_str *text)
{
    while (text->len && flm_text_is_space(text->data[0]))
        flm_text_skip(text, 1);
}

static inline flame_str flm_text_trim(flame_str text)
{
    flm_text_skip_spaces(&text);
    while (text.len && flm_text_is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

static inline bool flm_text_integer(flame_str text, int64_t *value)
{
    uint32_t decimals = 0;
    text = flm_text_trim(text);
    return text.len && flame_decimal_parse(text.data, text.len, value, &decimals) == FLAME_OK &&
           decimals == 0;
}

static inline bool flm_text_hex(flame_str digits, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (!flm_is_hex(digits.data[i]))
            return false;
        *value = *value << 4 | flm_hex_digit(digits.data[i]);
    }
    return true;
}

#endif
