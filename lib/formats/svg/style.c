/* Reading and checking the options. */
#include "formats/svg/graph.h"

enum { BACKDROP_DARK_TOP = 0x1b1d21, BACKDROP_DARK_BOTTOM = 0x282b31 };

static const struct {
    const char *name;
    rgb top, bottom;
} BACKDROPS[] = {
    [BACKDROP_YELLOW] = {"yellow", 0xeeeeee, 0xeeeeb0},
    [BACKDROP_BLUE] = {"blue", 0xeeeeee, 0xe0e0ff},
    [BACKDROP_GREEN] = {"green", 0xeef2ee, 0xe0ffe0},
    [BACKDROP_GREY] = {"grey", 0xf8f8f8, 0xe8e8e8},
    {"gray", 0xf8f8f8, 0xe8e8e8},
    {"white", 0xffffff, 0xfafafa},
};

/* Scripts pass an empty value for none. */
static const char *text_if_any(const flame_args *args, const char *key)
{
    const char *text = flm_args_text(args, key);
    return text && *text ? text : NULL;
}

static flame_status read_backdrop(const char *choice, svg_style *style, flame_error *err)
{
    for (size_t i = 0; i < COUNT_OF(BACKDROPS); i++) {
        if (strcmp(choice, BACKDROPS[i].name) == 0) {
            bool dark = style->theme == THEME_DARK;
            style->backdrop_top = dark ? BACKDROP_DARK_TOP : BACKDROPS[i].top;
            style->backdrop_bottom = dark ? BACKDROP_DARK_BOTTOM : BACKDROPS[i].bottom;
            return FLAME_OK;
        }
    }
    if (!flm_color_parse(flm_str(choice), &style->backdrop_top))
        return flm_error(
            err, FLAME_ERR_OPTION,
            "`bgcolors` takes yellow, blue, green, grey, white or #rrggbb, not \"%.*s%s\"",
            EXCERPT(flm_str(choice)));
    style->backdrop_bottom = style->backdrop_top;
    style->theme = flm_color_is_dark(style->backdrop_top) ? THEME_DARK : THEME_LIGHT;
    return FLAME_OK;
}

static flame_status read_min_width(flame_str text, svg_style *style, flame_error *err)
{
    bool percent = flm_str_ends(text, "%");
    decimal least;
    if (flm_decimal_parse(flm_str_prefix(text, text.len - percent), &least) != FLAME_OK ||
        least.value < 0)
        return flm_error(
            err, FLAME_ERR_OPTION,
            "`minwidth` takes pixels or a percentage, as in 0.5 or 1%%, not \"%.*s%s\"",
            EXCERPT(text));
    double share = flm_decimal_to_double(least) / (percent ? 100 : style->width - 2 * SIDE_PAD);
    style->min_share = share < 1 ? share : 1;
    return FLAME_OK;
}

/* Outside UTF-8 we write only ASCII, which is right in any encoding that extends ASCII. */
static flame_status read_encoding(svg_style *style, flame_error *err)
{
    static const char *const families[] = {"utf-8",     "utf8",  "us-ascii", "ascii",
                                           "iso-8859-", "latin", "koi8-",    "windows-",
                                           "gb",        "big5",  "euc-",     "shift_jis"};
    flame_str given = flm_str(style->encoding);
    char lower[24] = "";
    bool well_formed = given.len < sizeof lower;
    for (size_t i = 0; well_formed && i < given.len; i++) {
        char byte = given.data[i];
        well_formed = flm_is_letter(byte) || flm_is_digit(byte) || byte == '-' || byte == '_';
        lower[i] = flm_lower(byte);
    }
    style->ascii_only = strcmp(lower, "utf-8") != 0;
    for (size_t i = 0; well_formed && i < COUNT_OF(families); i++) {
        if (flm_str_starts(flm_str(lower), families[i]))
            return FLAME_OK;
    }
    return flm_error(err, FLAME_ERR_OPTION,
                     "`encoding` takes one that extends ASCII, such as UTF-8 or ISO-8859-1, "
                     "not \"%.*s%s\"",
                     EXCERPT(given));
}

static const char *kind_of_graph(const flame_args *args)
{
    if (flm_args_bool(args, "flamechart"))
        return "Flame Chart";
    return flm_args_bool(args, "inverted") ? "Icicle Graph" : "Flame Graph";
}

flame_status flm_svg_read_style(const flame_args *args, const flame_tree *tree, backdrop usual,
                                svg_style *style, flame_error *err)
{
    const char *title = text_if_any(args, "title");
    *style = (svg_style){
        .title = title || !tree ? title : flm_tree_get_meta(tree, "title"),
        .recording = tree ? flm_recording_title(tree) : (title_text){""},
        .kind = kind_of_graph(args),
        .subtitle = text_if_any(args, "subtitle"),
        .notes = text_if_any(args, "notes"),
        .encoding = text_if_any(args, "encoding"),
        .font = flm_args_text(args, "fonttype"),
        .name_type = flm_args_text(args, "nametype"),
        .width = (double)flame_args_int(args, "width"),
        .row_height = (double)flame_args_int(args, "height"),
        .font_size = flame_args_real(args, "fontsize"),
        .font_width = flame_args_real(args, "fontwidth"),
        .total = flame_args_real(args, "total"),
        .factor = flame_args_real(args, "factor"),
        .theme = (color_theme)flame_args_int(args, "theme"),
        .inverted = flm_args_bool(args, "inverted"),
        .fluid = flm_args_bool(args, "fluid"),
        .keep_tail = flm_args_bool(args, "keep-tail"),
        .chooses_detail = !flm_args_given(args, "minwidth"),
        .has_usual_font = !flm_args_given(args, "fonttype") && !flm_args_given(args, "fontwidth"),
        .scripted = !flm_args_bool(args, "no-script"),
    };
    if (style->encoding)
        TRY(read_encoding(style, err));
    TRY(read_min_width(flm_str(flm_args_text(args, "minwidth")), style, err));

    /* A tint would compete with the colours of change. */
    bool is_diff = tree && tree->metric_count && flm_tree_baseline(tree, 0) != FLAME_NONE;
    const char *fallback = is_diff ? "white" : BACKDROPS[usual].name;
    const char *chosen = text_if_any(args, "bgcolors");
    return read_backdrop(chosen ? chosen : fallback, style, err);
}
