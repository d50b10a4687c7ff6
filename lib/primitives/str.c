#include "primitives/str.h"

int flm_str_compare(flame_str a, flame_str b)
{
    size_t shared = flm_min_size(a.len, b.len);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : COMPARE(a.len, b.len);
}

size_t flm_str_find(flame_str s, const char *needle)
{
    const char *found = s.len ? memmem(s.data, s.len, needle, strlen(needle)) : NULL;
    return found ? (size_t)(found - s.data) : NOT_FOUND;
}

size_t flm_str_find_last(flame_str s, char byte)
{
    const char *found = s.len ? memrchr(s.data, byte, s.len) : NULL;
    return found ? (size_t)(found - s.data) : NOT_FOUND;
}

bool flm_str_split(flame_str *rest, char separator, flame_str *part)
{
    if (rest->len == 0)
        return false;
    const char *stop = memchr(rest->data, separator, rest->len);
    *part = stop ? flm_str_prefix(*rest, (size_t)(stop - rest->data)) : *rest;
    *rest = flm_str_from(*rest, part->len + (stop != NULL));
    return true;
}

bool flm_str_line(flame_str *rest, flame_str *line)
{
    if (rest->len == 0)
        return false;
    size_t len = 0;
    while (len < rest->len && rest->data[len] != '\n' && rest->data[len] != '\r')
        len++;
    *line = flm_str_prefix(*rest, len);

    size_t next = len;
    while (next < rest->len && rest->data[next] == '\r')
        next++;
    bool has_line_feed = next < rest->len && rest->data[next] == '\n';
    *rest = flm_str_from(*rest, flm_min_size((has_line_feed ? next : len) + 1, rest->len));
    return true;
}

flame_str flm_str_last_word(flame_str *rest)
{
    flame_str text = flm_str_trim_right(*rest);
    size_t start = text.len;
    while (start && !flm_is_blank(text.data[start - 1]))
        start--;
    rest->len = start;
    return flm_str_from(text, start);
}
