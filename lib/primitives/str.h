/* Slices of bytes, and ASCII classes that ignore the locale. */
#ifndef FLM_PRIMITIVES_STR_H
#define FLM_PRIMITIVES_STR_H

#include "primitives/macros.h"

#include <string.h>

#define STR(literal) ((flame_str){"" literal, sizeof(literal) - 1})
#define NOT_FOUND SIZE_MAX

static inline bool flm_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool flm_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool flm_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool flm_is_hex(char c)
{
    return ((unsigned char)(c - '0') < 10) |
           ((unsigned char)((c | 0x20) - 'a') < 6); /* no branch to mispredict */
}

/* The value of a digit for which flm_is_hex() holds. */
static inline uint32_t flm_hex_digit(char digit)
{
    return (uint32_t)(flm_is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
}

static inline char flm_lower(char c)
{
    return (char)(flm_is_letter(c) ? c | 0x20 : c);
}

/* Of ASCII letters, whatever the locale. */
static inline bool flm_str_equal_in_any_case(flame_str a, flame_str b)
{
    size_t at = 0;
    while (a.len == b.len && at < a.len && flm_lower(a.data[at]) == flm_lower(b.data[at]))
        at++;
    return a.len == b.len && at == a.len;
}

static inline flame_str flm_str(const char *text)
{
    return text ? (flame_str){text, strlen(text)} : STR("");
}

static inline flame_str flm_str_prefix(flame_str s, size_t len)
{
    return (flame_str){s.data, len};
}

static inline flame_str flm_str_from(flame_str s, size_t start)
{
    return (flame_str){start ? s.data + start : s.data, s.len - start}; /* empty data may be NULL */
}

static inline bool flm_str_equal(flame_str a, flame_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool flm_str_is(flame_str s, const char *text)
{
    return flm_str_equal(s, flm_str(text));
}

static inline bool flm_str_is_any(flame_str s, const char *const *texts, size_t count)
{
    while (count > 0 && !flm_str_is(s, texts[count - 1]))
        count--;
    return count > 0;
}

static inline bool flm_str_starts(flame_str s, const char *prefix)
{
    size_t len = strlen(prefix);
    return s.len >= len && flm_str_is(flm_str_prefix(s, len), prefix);
}

static inline bool flm_str_ends(flame_str s, const char *suffix)
{
    size_t len = strlen(suffix);
    return s.len >= len && flm_str_is(flm_str_from(s, s.len - len), suffix);
}

/* These take a prefix or suffix off `text` if it is there, and tell whether it was. */
static inline bool flm_take_prefix(flame_str *text, const char *prefix)
{
    bool found = flm_str_starts(*text, prefix);
    if (found)
        *text = flm_str_from(*text, strlen(prefix));
    return found;
}

static inline bool flm_take_suffix(flame_str *text, const char *suffix)
{
    bool found = flm_str_ends(*text, suffix);
    if (found)
        text->len -= strlen(suffix);
    return found;
}

static inline flame_str flm_str_trim_left(flame_str s)
{
    while (s.len && flm_is_blank(s.data[0]))
        s = flm_str_from(s, 1);
    return s;
}

static inline flame_str flm_str_trim_right(flame_str s)
{
    while (s.len && flm_is_blank(s.data[s.len - 1]))
        s.len--;
    return s;
}

static inline flame_str flm_str_trim(flame_str s)
{
    return flm_str_trim_left(flm_str_trim_right(s));
}

/* Orders by unsigned bytes, a prefix first. */
int flm_str_compare(flame_str a, flame_str b);

/* The index of the first `needle` or the last `byte`, or NOT_FOUND. */
size_t flm_str_find(flame_str s, const char *needle);
size_t flm_str_find_last(flame_str s, char byte);

static inline bool flm_str_contains(flame_str s, const char *needle)
{
    return flm_str_find(s, needle) != NOT_FOUND;
}

/* The last part of a path. */
static inline flame_str flm_base_name(flame_str path)
{
    return flm_str_from(path, flm_str_find_last(path, '/') + 1); /* NOT_FOUND wraps to 0 */
}

/* Takes the part before the next `separator` off `rest`. False once nothing is left. */
bool flm_str_split(flame_str *rest, char separator, flame_str *part);

/* Takes one line, ended by LF, CRLF or CR, off `rest`. For probes; readers use flm_input_line. */
bool flm_str_line(flame_str *rest, flame_str *line);

/* Takes the last blank-separated word off `rest`, which keeps the blanks before that word. */
flame_str flm_str_last_word(flame_str *rest);

#endif
