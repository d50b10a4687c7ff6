/* The smallest pieces of the document: text, attributes and numbers. */
#include "formats/svg/graph.h"
#include "primitives/unicode.h"

#include <math.h>

void flm_svg_text(const svg_graph *graph, flame_str text)
{
    if (!graph->style.ascii_only) {
        flm_put_escaped(graph->out, FLAME_ESCAPE_XML, text);
        return;
    }
    while (text.len) {
        flame_str first = flm_str_prefix(text, 1);
        uint32_t character = flm_utf8_next(&text);
        bool is_space = character == '\t' || character == '\n' || character == '\r';
        if (flm_is_control(character) && !is_space)
            character = REPLACEMENT_CHARACTER;
        if (character < 0x80)
            flm_put_escaped(graph->out, FLAME_ESCAPE_XML, first);
        else
            flm_put_format(graph->out, "&#%u;", (unsigned)character);
    }
}

static void open_attribute(flame_output *out, const char *name)
{
    flm_put_char(out, ' ');
    flm_put_text(out, name);
    flm_put(out, STR("=\""));
}

void flm_svg_attribute(const svg_graph *graph, const char *name, flame_str value)
{
    open_attribute(graph->out, name);
    flm_svg_text(graph, value);
    flm_put_char(graph->out, '"');
}

void flm_svg_number(const svg_graph *graph, const char *name, double value)
{
    open_attribute(graph->out, name);
    flm_put_number(graph->out, flm_format_decimal(llround(value * 100), 2));
    flm_put_char(graph->out, '"');
}

void flm_svg_paint(const svg_graph *graph, const char *name, rgb color)
{
    open_attribute(graph->out, name);
    flm_put_color(graph->out, color);
    flm_put_char(graph->out, '"');
}

number_text flm_svg_weight(const svg_graph *graph, int64_t stored)
{
    if (graph->style.factor != 1)
        return flm_svg_scaled_weight(graph, (double)stored);
    return flm_format_grouped(stored, graph->decimals);
}

number_text flm_svg_scaled_weight(const svg_graph *graph, double stored)
{
    double shown = stored * graph->style.factor;
    uint32_t decimals = graph->decimals;
    for (; decimals && fabs(shown) >= 0x1p63; decimals--)
        shown /= 10;
    if (fabs(shown) >= 0x1p63)
        return (number_text){"overflow", sizeof "overflow" - 1};
    return flm_format_grouped((int64_t)nearbyint(shown), decimals);
}

double flm_svg_legend_box(const svg_graph *graph, legend_box box, double x, double baseline)
{
    const svg_style *style = &graph->style;
    double width = (double)(strlen(box.word) + CUE_COLUMNS + 1) * flm_svg_column_width(style);
    flm_put_format(graph->out, "<g class=\"sample %s\"><rect", box.css_class);
    flm_svg_number(graph, "x", x);
    flm_svg_number(graph, "y", baseline - style->font_size);
    flm_svg_number(graph, "width", width);
    flm_svg_number(graph, "height", style->font_size * 4 / 3);
    flm_svg_paint(graph, "fill", box.fill);
    flm_put_text(graph->out, " rx=\"2\"/><text text-anchor=\"middle\"");
    flm_svg_number(graph, "x", x + width / 2);
    flm_svg_number(graph, "y", baseline);
    flm_put_char(graph->out, '>');
    flm_svg_text(graph, flm_str(box.cue));
    flm_put_format(graph->out, "%s</text></g>\n", box.word);
    return x + width + style->font_size / 2;
}
