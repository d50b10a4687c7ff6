/* What a flame chart adds: a time axis beside the root, and the name of each lane's thread. */
#include "draw/human.h"
#include "formats/svg/graph.h"

#include <math.h>

enum { AXIS_LEVEL = 1, TICK_COLUMNS = 14 };

uint32_t flm_svg_lane_level(const svg_graph *graph, size_t lane)
{
    uint32_t level = AXIS_LEVEL + 2;
    for (size_t i = 0; i < lane; i++)
        level += graph->chart.lanes.items[i].depth + 1;
    return level;
}

static double baseline_of(const svg_graph *graph, uint32_t level)
{
    return flm_svg_top_of(graph, level) + graph->style.row_height / 2 + graph->style.font_size / 4;
}

static void write_across(const svg_graph *graph, const char *name, double pixels)
{
    flm_put_format(graph->out, " %s=\"%s%%\"", name,
                   flm_format_fixed(100 * pixels / graph->style.width, 3).text);
}

/* Ticks stand at 1, 2 or 5 times a power of ten, as in draw/web/axis.js. */
static void write_axis(const svg_graph *graph)
{
    static const char *const units[] = {"ns", "\xC2\xB5s", "ms", "s"};
    double room = graph->style.width - 2 * SIDE_PAD;
    double least = fmax(graph->span * TICK_COLUMNS * flm_svg_column_width(&graph->style) / room, 1);
    double power = pow(10, floor(log10(least)));
    double step = power * (least <= power       ? 1
                           : least <= 2 * power ? 2
                           : least <= 5 * power ? 5
                                                : 10);
    size_t unit = flm_min_size((size_t)(log10(step * 10) / 3), COUNT_OF(units) - 1);
    flm_put_text(graph->out, "<g id=\"axis\"");
    flm_svg_number(graph, "data-y", baseline_of(graph, AXIS_LEVEL));
    flm_put_text(graph->out, ">\n");
    for (int tick = 0; tick * step < graph->span - least / 2; tick++) {
        double x = SIDE_PAD + room * tick * step / graph->span;
        flm_put_text(graph->out, "<line");
        write_across(graph, "x1", x);
        write_across(graph, "x2", x);
        flm_svg_number(graph, "y1", graph->top);
        flm_svg_number(graph, "y2", graph->top + (graph->top_level + 1) * graph->style.row_height);
        flm_put_text(graph->out, "/><text");
        write_across(graph, "x", x + CAPTION_PAD);
        flm_svg_number(graph, "y", baseline_of(graph, AXIS_LEVEL));
        flm_put_format(
            graph->out, ">%s ",
            flm_format_grouped(llround(tick * step / pow(1000, (double)unit) * 10), 1).text);
        flm_svg_text(graph, flm_str(units[unit]));
        flm_put_text(graph->out, "</text>\n");
    }
    flm_put_text(graph->out, "</g>\n");
}

static void write_thread(const svg_graph *graph, flame_labels_id labels)
{
    flame_str name = flm_label_value(graph->tree, labels, "thread");
    flame_str id = flm_label_value(graph->tree, labels, "tid");
    flm_svg_text(graph, name.len ? name : flm_label_value(graph->tree, labels, "process"));
    flm_put_text(graph->out, id.len ? " (" : "");
    flm_svg_text(graph, id);
    flm_put_text(graph->out, id.len ? ")" : "");
}

void flm_svg_write_lanes(const svg_graph *graph)
{
    write_axis(graph);
    flm_put_text(graph->out, "<g id=\"lanes\">\n");
    for (size_t lane = 0; lane < graph->chart.lanes.count; lane++) {
        flm_put_text(graph->out, "<text");
        flm_svg_number(graph, "x", SIDE_PAD + CAPTION_PAD);
        flm_svg_number(graph, "y", baseline_of(graph, flm_svg_lane_level(graph, lane) - 1));
        flm_put_char(graph->out, '>');
        write_thread(graph, graph->chart.lanes.items[lane].labels);
        flm_put_text(graph->out, "</text>\n");
    }
    flm_put_text(graph->out, "</g>\n");
}
