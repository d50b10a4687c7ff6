/* Taking lines of profilers' text apart. */
#ifndef FLM_PRIMITIVES_WORDS_H
#define FLM_PRIMITIVES_WORDS_H

#include "primitives/str.h"

/* Takes the first blank-separated word off `rest`, which keeps the blanks after that word. */
static inline flame_str flm_first_word(flame_str *rest)
{
    flame_str text = flm_str_trim_left(*rest);
    size_t len = 0;
    while (len < text.len && !flm_is_blank(text.data[len]))
        len++;
    *rest = flm_str_from(text, len);
    return flm_str_prefix(text, len);
}

static inline flame_str flm_peek_first(flame_str text)
{
    return flm_first_word(&text);
}

static inline flame_str flm_peek_last(flame_str text)
{
    return flm_str_last_word(&text);
}

/* What stands in `whole` before or after `part`, which is a slice of it. */
static inline flame_str flm_before(flame_str whole, flame_str part)
{
    return flm_str_prefix(whole, (size_t)(part.data - whole.data));
}

static inline flame_str flm_after(flame_str whole, flame_str part)
{
    return flm_str_from(whole, (size_t)(part.data - whole.data) + part.len);
}

/* Takes `mark` and one or more digits off the end of `text`, and returns the digits, if any. */
flame_str flm_take_digits(flame_str *text, const char *mark);
flame_str flm_take_hex_digits(flame_str *text, const char *mark);

/* Takes a balanced group such as " (libc.so)" off the end of `text`: it stands alone or follows a
 * blank, which goes with it. `brackets` is the pair, and `inside` what stood between them. */
bool flm_take_group(flame_str *text, const char *brackets, flame_str *inside);

/* The index of the opening one of `brackets` that the last byte of `text` closes, or NOT_FOUND. */
size_t flm_group_start(flame_str text, const char *brackets);

/* Splits "file:line". Where there is no line, all of `place` is the file. */
flame_str flm_split_place(flame_str place, uint32_t *line);

/* Whether `text` is not empty and has nothing but such bytes. */
bool flm_all_digits(flame_str text);
bool flm_all_hex(flame_str text);
bool flm_all_of(flame_str text, const char *bytes);

/* The value of hexadecimal digits; of more than fit, the last count. */
uint64_t flm_hex_value(flame_str digits);

/* Takes a word off `rest`. False unless it is a hexadecimal number, with or without "0x". */
static inline bool flm_take_hex_word(flame_str *rest, uint64_t *value)
{
    flame_str digits = flm_first_word(rest);
    flm_take_prefix(&digits, "0x");
    *value = flm_hex_value(digits);
    return flm_all_hex(digits);
}

/* The columns that the leading blanks of `line` take up, with a tab stop at every eighth. */
size_t flm_indent(flame_str line);

#endif
