/* The file of "nameattr": lines of name<TAB>key=value<TAB>... Only what is known to be inert
 * passes. */
#include "formats/svg/graph.h"

static const char SEPARATOR[] = "\t";

static bool is_one_of(flame_str word, const char *const *list)
{
    while (*list && !flm_str_is(word, *list))
        list++;
    return *list != NULL;
}

/* Relative, or of a scheme that only fetches. */
static bool is_safe_link(flame_str link)
{
    static const char *const schemes[] = {"http", "https", "ftp", "file", "mailto", NULL};
    char scheme[8];
    for (size_t i = 0; i < link.len; i++) {
        char byte = link.data[i];
        if (byte == '/' || byte == '?' || byte == '#')
            break;
        if (byte == ':')
            return i <= sizeof scheme && is_one_of((flame_str){scheme, i}, schemes);
        if (i < sizeof scheme)
            scheme[i] = flm_lower(byte);
    }
    return true;
}

static bool is_users_data(flame_str name)
{
    static const char *const ours[] = {"data-f",    "data-w",     "data-m",
                                       "data-name", "data-bytes", NULL};
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.data[i];
        if (!(byte >= 'a' && byte <= 'z') && !flm_is_digit(byte) && byte != '-')
            return false;
    }
    return (flm_str_starts(name, "data-") || flm_str_starts(name, "aria-")) &&
           !is_one_of(name, ours);
}

static bool is_inert(flame_str name, flame_str value)
{
    static const char *const plain[] = {"id", "rel", "role", NULL};
    static const char *const looks[] = {"style",        "opacity",     "fill",       "stroke",
                                        "stroke-width", "font-weight", "font-style", NULL};
    if (is_one_of(name, plain) || is_users_data(name))
        return true;
    /* With no bracket and no escape, CSS cannot spell url(). */
    return is_one_of(name, looks) && !flm_str_contains(value, "(") &&
           !flm_str_contains(value, "\\");
}

static bool set_other(frame_attributes *set, flame_str name, flame_str value)
{
    size_t at = 0;
    while (at < set->other_count && !flm_str_equal(set->others[at].name, name))
        at++;
    if (at == MAX_FRAME_ATTRIBUTES || !is_inert(name, value))
        return false;
    set->others[at].name = name;
    set->others[at].value = value;
    set->other_count = flm_max_size(set->other_count, at + 1);
    return true;
}

static void set_attribute(frame_attributes *set, flame_str name, flame_str value)
{
    if (flm_str_is(name, "title"))
        set->title = value;
    else if (flm_str_is(name, "class"))
        set->css_class = value;
    else if (flm_str_is(name, "target"))
        set->target = value;
    else if ((flm_str_is(name, "href") || flm_str_is(name, "xlink:href")) && is_safe_link(value))
        set->link = value;
    else if (!set_other(set, name, value))
        set->refused++;
}

/* The value of g_extra or a_extra is itself a list: name="value" name='value' name=value. */
static void set_extras(frame_attributes *set, flame_str rest)
{
    while ((rest = flm_str_trim_left(rest)).len) {
        size_t equals = flm_str_find(rest, "=");
        if (equals == NOT_FOUND) {
            set->refused++;
            return;
        }
        flame_str name = flm_str_trim(flm_str_prefix(rest, equals));
        rest = flm_str_from(rest, equals + 1);
        bool quoted = flm_str_starts(rest, "\"") || flm_str_starts(rest, "'");
        const char closer[] = {(char)(quoted ? rest.data[0] : ' '), '\0'};
        rest = flm_str_from(rest, quoted);
        size_t len = flm_min_size(flm_str_find(rest, closer), rest.len);
        set_attribute(set, name, flm_str_prefix(rest, len));
        rest = flm_str_from(rest, flm_min_size(len + 1, rest.len));
    }
}

static void parse_attributes(flame_str fields, frame_attributes *set)
{
    set->title = set->link = set->target = set->css_class = (flame_str){0};
    set->other_count = set->refused = 0;
    for (flame_str field; fields.len && flm_str_split(&fields, SEPARATOR[0], &field);) {
        size_t equals = flm_str_find(field, "=");
        if (equals == NOT_FOUND) {
            set->refused += flm_str_trim(field).len != 0;
            continue;
        }
        flame_str key = flm_str_trim(flm_str_prefix(field, equals));
        flame_str value = flm_str_trim(flm_str_from(field, equals + 1));
        if (flm_str_is(key, "g_extra") || flm_str_is(key, "a_extra"))
            set_extras(set, value);
        else
            set_attribute(set, key, value);
    }
}

static bool split_line(flame_str line, flame_str *name, flame_str *value)
{
    size_t at = flm_str_find(line, SEPARATOR);
    if (at == NOT_FOUND)
        return false;
    *name = flm_str_prefix(line, at);
    *value = flm_str_from(line, at + 1);
    return true;
}

flame_status flm_svg_load_attributes(svg_graph *graph, const char *path, flame_error *err)
{
    name_file *file = &graph->attributes;
    TRY(flm_name_file_load(flm_tree_ctx(graph->tree), file, path, split_line,
                           "a name, a tab and key=value", err));
    for (size_t i = 0; i < file->order.count; i++) {
        frame_attributes set;
        parse_attributes(flm_name_file_at(file, i).value, &set);
        graph->refused_attributes += set.refused;
    }
    return FLAME_OK;
}

void flm_svg_find_attributes(const svg_graph *graph, flame_str name, frame_attributes *out)
{
    parse_attributes(flm_name_file_find(&graph->attributes, name), out);
}
