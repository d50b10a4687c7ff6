/* The document around the frames. docs/graphs.md describes what it stores. */
#include "formats/svg/graph.h"
#include "plugin/inferred.h"

#include <math.h>

extern const flame_str flm_svg_web_main_js, flm_svg_web_style_css;

static const char *const THEME_CLASSES[] = {"light", "dark", "auto"};

static double legend_line_height(const svg_graph *graph)
{
    return ceil(graph->style.font_size * 1.75);
}

static double legend_height(const svg_graph *graph)
{
    if (graph->changes.rows)
        return LEGEND_LINES * legend_line_height(graph);
    return graph->key.count ? legend_line_height(graph) : 0;
}

static double heading_height(const svg_style *style)
{
    return style->font_size * (style->subtitle ? 5 : 3);
}

static double footer_height(const svg_style *style)
{
    return style->font_size * 2 + 10;
}

static size_t count_omitted(const svg_graph *graph)
{
    return graph->chart.rows.count ? graph->chart.omitted : graph->view->omitted;
}

static void write_prolog(const svg_graph *graph)
{
    const char *encoding = graph->style.encoding;
    flm_put_format(graph->out, "<?xml version=\"1.0\" encoding=\"%s\" standalone=\"no\"?>\n",
                   encoding ? encoding : "UTF-8");
}

static void write_notes(const svg_graph *graph)
{
    flm_put_text(graph->out, "<!-- NOTES: ");
    /* Two hyphens would end the comment. */
    flame_str rest = flm_str(graph->style.notes);
    for (size_t at; (at = flm_str_find(rest, "--")) != NOT_FOUND;) {
        flm_svg_text(graph, flm_str_prefix(rest, at + 1));
        flm_put_char(graph->out, ' ');
        rest = flm_str_from(rest, at + 1);
    }
    flm_svg_text(graph, rest);
    flm_put_text(graph->out, " -->\n");
}

static void write_title(const svg_graph *graph)
{
    const svg_style *style = &graph->style;
    const char *untitled = *style->recording.text ? style->recording.text : style->kind;
    const char *title = style->title ? style->title : untitled;
    flm_svg_text(graph, flm_str(title));
    flm_put_text(graph->out, flm_title_ending(graph->tree, title));
}

static void write_stored_facts(const svg_graph *graph)
{
    const flame_view *view = graph->view;
    flm_put_text(graph->out, " data-libflame=\"1\"");
    if (view->metric != FLAME_NONE) {
        const tree_metric *metric = &graph->tree->metrics[view->metric];
        flm_svg_attribute(graph, "data-metric", flm_str(metric->name));
        flm_svg_attribute(graph, "data-unit", flm_str(metric->unit));
        flm_svg_number(graph, "data-decimals", metric->decimals);
    }
    if (graph->style.title || flm_is_inferred(graph->tree)) {
        flm_put_text(graph->out, " data-title=\"");
        write_title(graph);
        flm_put_char(graph->out, '"');
    }
    if (graph->changes.rows)
        flm_put_format(graph->out, " data-diff=\"%s\"", flm_format_fixed(view->base_scale, 9).text);
    double by_runs = flm_base_scale(graph->tree, view->metric, false);
    if (by_runs != 1)
        flm_put_format(graph->out, " data-runs-ratio=\"%s\"", flm_format_fixed(by_runs, 9).text);
    if (graph->chart.rows.count)
        flm_put_text(graph->out, " data-axis=\"time\"");
    else if (view->shape->time_ordered)
        flm_put_text(graph->out, " data-order=\"time\"");
    if (count_omitted(graph) || graph->chart.omitted_lanes || graph->chart.has_untimed)
        flm_put_format(graph->out, " data-omitted=\"%zu\"", count_omitted(graph));
}

static void write_script_settings(const svg_graph *graph)
{
    const svg_style *style = &graph->style;
    flm_svg_attribute(graph, "data-nametype", flm_str(style->name_type));
    flm_svg_attribute(graph, "data-countname", graph->unit);
    if (graph->changes.rows && graph->for_people)
        flm_svg_number(graph, "data-runs",
                       fmax(flm_tree_run_count(graph->tree, graph->view->metric, 0), 1));
    flm_put_format(graph->out, " data-factor=\"%s\" data-column=\"%s\"",
                   flm_format_fixed(style->factor, 9).text,
                   flm_format_fixed(flm_svg_column_width(style), 4).text);
}

static void open_root(const svg_graph *graph)
{
    const svg_style *style = &graph->style;
    flame_output *out = graph->out;
    flm_put_text(out, "<svg version=\"1.1\" xmlns=\"http://www.w3.org/2000/svg\" "
                      "xmlns:xlink=\"http://www.w3.org/1999/xlink\"");
    number_text height = flm_format_fixed(ceil(graph->height), 0);
    if (style->fluid)
        flm_put_format(out, " width=\"100%%\" height=\"%s\"", height.text);
    else
        flm_put_format(out, " width=\"%d\" height=\"%s\" viewBox=\"0 0 %d %s\"", (int)style->width,
                       height.text, (int)style->width, height.text);
    flm_put_format(out, " class=\"libflame %s%s%s%s\"", THEME_CLASSES[style->theme],
                   style->fluid ? " fluid" : "", style->inverted ? " inverted" : "",
                   style->keep_tail ? " keep-tail" : "");
    flm_put_text(out, " font-family=\"");
    flm_svg_text(graph, flm_str(style->font));
    flm_put_text(out, *style->font ? ", sans-serif\"" : "sans-serif\"");
    flm_svg_number(graph, "font-size", style->font_size);
    write_stored_facts(graph);
    if (style->scripted)
        write_script_settings(graph);
    flm_put_text(out, ">\n");
}

/* The gradient is named for its looks, so that graphs in one page only ever share an equal one. */
static void write_backdrop(const svg_graph *graph)
{
    const svg_style *style = &graph->style;
    flame_output *out = graph->out;
    const char *theme = THEME_CLASSES[style->theme];
    unsigned top = style->backdrop_top, bottom = style->backdrop_bottom;
    flm_put_format(out,
                   "<defs><linearGradient id=\"%s-%06x-%06x\" x1=\"0\" y1=\"0\" x2=\"0\" y2=\"1\">"
                   "<stop stop-color=\"#%06x\" offset=\"5%%\"/>"
                   "<stop stop-color=\"#%06x\" offset=\"95%%\"/></linearGradient></defs>\n",
                   theme, top, bottom, top, bottom);
    flm_put_format(out,
                   "<rect x=\"0\" y=\"0\" width=\"100%%\" height=\"100%%\" "
                   "fill=\"url(#%s-%06x-%06x) #%06x\"/>\n",
                   theme, top, bottom, top);
}

/* Leaves the tag open. `place` is markup, so that it can follow a fluid width. */
static void open_text(const svg_graph *graph, const char *id, const char *place, double y)
{
    flm_put_format(graph->out, "<text id=\"%s\" %s", id, place);
    flm_svg_number(graph, "y", y);
}

static void close_text(const svg_graph *graph, const char *text)
{
    flm_put_char(graph->out, '>');
    flm_svg_text(graph, flm_str(text));
    flm_put_text(graph->out, "</text>\n");
}

static void write_color_key(const svg_graph *graph)
{
    double baseline = heading_height(&graph->style) + graph->style.font_size;
    double x = SIDE_PAD;
    flm_put_text(graph->out, "<g id=\"legend\">\n");
    for (size_t i = 0; i < graph->key.count; i++) {
        legend_box box = {"origin", "", graph->key.entries[i].title, graph->key.entries[i].color};
        x = flm_svg_legend_box(graph, box, x, baseline);
    }
    flm_put_text(graph->out, "</g>\n");
}

static flame_status write_header(svg_graph *graph)
{
    static const char CENTRED[] = "x=\"50%\" text-anchor=\"middle\"";
    const svg_style *style = &graph->style;
    double line = style->font_size * 2;
    flm_put_text(graph->out, "<g id=\"header\">\n");
    open_text(graph, "title", CENTRED, line);
    flm_svg_number(graph, "font-size", style->font_size + 5);
    flm_put_char(graph->out, '>');
    write_title(graph);
    flm_put_text(graph->out, "</text>\n");
    if (style->subtitle) {
        open_text(graph, "subtitle", CENTRED, 2 * line);
        close_text(graph, style->subtitle);
    }
    if (style->scripted) {
        open_text(graph, "unzoom", "class=\"control\" x=\"10\"", line);
        close_text(graph, "Reset Zoom");
        open_text(graph, "search", "class=\"control\" x=\"100%\" dx=\"-3em\" text-anchor=\"end\"",
                  line);
        close_text(graph, "Search");
        open_text(graph, "ignorecase",
                  "class=\"control\" x=\"100%\" dx=\"-10\" text-anchor=\"end\"", line);
        close_text(graph, "ic");
    }
    if (graph->changes.rows)
        TRY(flm_svg_write_legend(graph, heading_height(style), legend_line_height(graph)));
    if (graph->key.count)
        write_color_key(graph);
    flm_put_text(graph->out, "</g>\n");
    return FLAME_OK;
}

static void write_count(flame_output *out, size_t count, const char *one, const char *many)
{
    if (count)
        flm_put_format(out, " %s %s left out.", flm_format_grouped((int64_t)count, 0).text,
                       count == 1 ? one : many);
}

static void write_footer(const svg_graph *graph)
{
    static const char RIGHT[] = "x=\"100%\" dx=\"-10\" text-anchor=\"end\"";
    const svg_style *style = &graph->style;
    flame_output *out = graph->out;
    flm_put_text(out, "<g id=\"footer\">\n");
    if (style->scripted) {
        double line = graph->height - footer_height(style) / 2;
        open_text(graph, "details", "x=\"10\"", line);
        close_text(graph, "");
        open_text(graph, "matched", RIGHT, line);
        close_text(graph, "");
    }
    if (count_omitted(graph) || graph->cut || graph->chart.omitted_lanes ||
        graph->chart.has_untimed || graph->refused_attributes || graph->ignores_total ||
        graph->span == 0) {
        open_text(graph, "omitted", RIGHT, graph->height - 4);
        flm_svg_number(graph, "font-size", style->font_size * 0.8);
        flm_put_text(out, graph->span == 0 ? ">The profile is empty." : ">");
        write_count(out, count_omitted(graph), "narrow frame was", "narrow frames were");
        if (graph->chart.is_coarse)
            flm_put_text(out, " A minwidth of 0.1 draws more of them.");
        write_count(out, graph->chart.omitted_lanes, "further thread was", "further threads were");
        if (graph->chart.has_untimed)
            flm_put_text(out, " Weight without a time was left out.");
        if (graph->cut)
            flm_put_format(
                out, " Thin towers were cut at depth %u of %u; a minwidth of 0.1 draws them whole.",
                (unsigned)graph->top_level, (unsigned)graph->view->max_depth);
        write_count(out, graph->refused_attributes, "unknown or unsafe attribute was",
                    "unknown or unsafe attributes were");
        if (graph->ignores_total)
            flm_put_text(out, " The stated total is below the sum, and was ignored.");
        flm_put_text(out, "</text>\n");
    }
    flm_put_text(out, "</g>\n");
}

static void write_asset(flame_output *out, const char *element, flame_str content)
{
    flm_put_format(out, "<%s><![CDATA[\n", element);
    flm_put(out, content);
    flm_put_format(out, "]]></%s>\n", element);
}

flame_status flm_svg_write_page(svg_graph *graph)
{
    const svg_style *style = &graph->style;
    graph->top = heading_height(style) + legend_height(graph);
    graph->height =
        graph->top + (graph->top_level + 1.0) * style->row_height + footer_height(style);

    write_prolog(graph);
    open_root(graph);
    if (style->notes)
        write_notes(graph);
    write_asset(graph->out, "style", flm_svg_web_style_css);
    write_backdrop(graph);
    if (graph->chart.rows.count)
        flm_svg_write_lanes(graph);
    TRY(flm_svg_write_frames(graph));
    /* These come later so that they can float over the frames of a deep graph. */
    TRY(write_header(graph));
    write_footer(graph);
    if (style->scripted)
        write_asset(graph->out, "script", flm_svg_web_main_js);
    flm_put_text(graph->out, "</svg>\n");
    return FLAME_OK;
}
