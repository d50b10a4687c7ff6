#include "svg_tooltip.h"

#include <libflame/plugin.h>

/* Room for a count, a unit and two shares. */
enum { MAX_FIGURES_BYTES = 256 };

static bool take_last(flame_str *text, char c)
{
    bool found = text->len && text->data[text->len - 1] == c;
    text->len -= found;
    return found;
}

/* Editors turn blanks into this. */
#define NO_BREAK_SPACE "\xC2\xA0"

static void take_last_blank(flame_str *text)
{
    if (text->len >= 2 && memcmp(text->data + text->len - 2, NO_BREAK_SPACE, 2) == 0)
        text->len -= 2;
    else
        take_last(text, ' ');
}

/* Takes ", 5.67%" off the end, or the like after another `separator`. */
static bool take_share(flame_str *text, char separator)
{
    flame_str rest = *text;
    if (!take_last(&rest, '%'))
        return false;
    while (rest.len && strchr("0123456789.+-", rest.data[rest.len - 1]))
        rest.len--;
    take_last_blank(&rest);
    if (!take_last(&rest, separator))
        return false;
    *text = rest;
    return true;
}

/* Parses "1,234.5 unit", where the unit may be absent. */
static flame_status parse_count(flame_str text, svg_tooltip *out)
{
    char digits[MAX_FIGURES_BYTES];
    size_t len = 0;
    if (!text.len || !flm_is_digit(text.data[0]))
        return FLAME_ERR_FORMAT;
    for (; text.len && text.data[0] != ' ' && !flm_take_prefix(&text, NO_BREAK_SPACE);
         flm_text_skip(&text, 1)) {
        if (text.data[0] != ',')
            digits[len++] = text.data[0];
    }
    out->unit = flm_text_trim(text);
    return flame_decimal_parse(digits, len, &out->count, &out->decimals);
}

flame_status flm_svg_tooltip(flame_str text, svg_tooltip *out)
{
    /* A name may be a blank, so only a new line shows that the text was indented. */
    flame_str trimmed = flm_text_trim(text);
    bool indented = text.len && text.data[0] == '\n';
    text = indented ? trimmed : flm_text_between(text.data, trimmed.data + trimmed.len);
    if (!take_last(&text, ')'))
        return FLAME_ERR_FORMAT;
    out->shows_change = take_share(&text, ';');
    if (!take_share(&text, ','))
        return FLAME_ERR_FORMAT;

    /* Names and units both hold parentheses, so find the one that the last closes. */
    size_t open = 1;
    for (size_t at = text.len; at > 0 && text.len - at < MAX_FIGURES_BYTES; at--) {
        open += text.data[at - 1] == ')';
        open -= text.data[at - 1] == '(';
        if (open == 0) {
            out->name = (flame_str){text.data, at - 1};
            take_last_blank(&out->name);
            return parse_count((flame_str){text.data + at, text.len - at}, out);
        }
    }
    return FLAME_ERR_FORMAT;
}

flame_str flm_svg_hover_text(flame_str script)
{
    if (!flm_take_prefix(&script, "s('") && !flm_take_prefix(&script, "s(\""))
        return (flame_str){0};
    char quote = script.data[-1];
    take_last(&script, ';');
    return take_last(&script, ')') && take_last(&script, quote) ? script : (flame_str){0};
}

flame_metric flm_svg_metric(const char *word)
{
    /* The last spelling of microseconds is how flamegraph.pl writes a Greek mu: encoded twice. */
    static const struct {
        const char *name, *unit, *spellings[8];
    } units[] = {
        {"time", "nanoseconds", {"ns", "nsec", "nsecs"}},
        {"time", "microseconds", {"us", "usec", "usecs", "\u00B5s", "\u03BCs", "\u00CE\u00BCs"}},
        {"time", "milliseconds", {"ms", "msec", "msecs"}},
        {"time", "seconds", {"s", "sec", "secs"}},
        {"space", "bytes", {"B", "byte", "Bytes"}},
        {"space", "kilobytes", {"kB", "KB", "KiB", "Kbytes"}},
        {"space", "megabytes", {"MB", "MiB", "Mbytes"}},
    };
    flame_metric metric = {.size = sizeof metric, .name = word[0] ? word : "samples"};
    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++) {
        bool found = strcmp(word, units[i].unit) == 0;
        for (const char *const *spelling = units[i].spellings; *spelling && !found; spelling++)
            found = strcmp(word, *spelling) == 0;
        if (found) {
            metric.name = units[i].name;
            metric.unit = units[i].unit;
        }
    }
    return metric;
}
