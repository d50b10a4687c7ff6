#include "prolog.h"

enum { MAX_BANNER_LINES = 16 };

/* Goes to the first line that opens with a tag, if that is near the start. */
static void skip_banner(flame_str *rest)
{
    flame_str line = *rest;
    for (size_t i = 0; i < MAX_BANNER_LINES; i++) {
        flm_text_skip_spaces(&line);
        if (line.len && line.data[0] == '<') {
            *rest = line;
            return;
        }
        if (!flm_text_take_through(&line, "\n"))
            return;
    }
}

static bool declares_unicode(flame_str rest)
{
    flame_str after = rest;
    if (!flm_take_prefix(&rest, "<?xml") || !flm_text_take_through(&after, "?>"))
        return true;
    flame_str declaration = flm_text_between(rest.data, after.data);
    if (!flm_text_take_through(&declaration, "encoding"))
        return true;
    return flm_text_take_through(&declaration, "UTF") || flm_text_take_through(&declaration, "utf");
}

/* Takes the rest of a "<!" declaration, up to the "[" of a DOCTYPE that holds further ones. */
static bool take_declaration(flame_str *rest)
{
    while (rest->len) {
        const char mark[] = {rest->data[0], '\0'};
        flm_text_skip(rest, 1);
        if (mark[0] == '>' || mark[0] == '[')
            return true;
        if ((mark[0] == '"' || mark[0] == '\'') && !flm_text_take_through(rest, mark))
            break;
    }
    return false;
}

static bool take_prolog_part(flame_str *rest)
{
    flm_text_skip_spaces(rest);
    if (flm_take_prefix(rest, "<?"))
        return flm_text_take_through(rest, "?>");
    if (flm_take_prefix(rest, "<!--"))
        return flm_text_take_through(rest, "-->");
    if (flm_take_prefix(rest, "<!"))
        return take_declaration(rest);
    if (flm_take_prefix(rest, "%"))
        return flm_text_take_through(rest, ";");
    return flm_take_prefix(rest, "]") && flm_text_take_through(rest, ">");
}

static flame_str tag_name(flame_str rest)
{
    const char *start = rest.data;
    for (; rest.len; flm_text_skip(&rest, 1)) {
        char c = rest.data[0];
        if (c == ':')
            start = rest.data + 1;
        /* "<svg>;paint 3" is a folded stack. */
        if (flm_take_prefix(&rest, ">;"))
            return (flame_str){"", 0};
        if (flm_text_is_space(c) || c == '>' || c == '/')
            break;
    }
    return flm_text_between(start, rest.data);
}

xml_prolog flm_xml_prolog(flame_str head)
{
    flame_str rest = head;
    skip_banner(&rest);
    xml_prolog prolog = {.banner_len = head.len - rest.len, .is_unicode = declares_unicode(rest)};
    for (size_t i = 0; i < prolog.banner_len; i++)
        prolog.banner_lines += head.data[i] == '\n';

    while (take_prolog_part(&rest))
        continue;
    prolog.root = flm_take_prefix(&rest, "<") ? tag_name(rest) : (flame_str){"", 0};
    return prolog;
}
