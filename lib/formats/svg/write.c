/* The classic flame graph. This file lays it out, and the others write its parts. */
#include "draw/human.h"
#include "formats/svg/graph.h"
#include "ops/reverse.h"

#include <math.h>

static const flame_option options[] = {
    STRING_OPTION("title", NULL,
                  "The title (default: the profile's, its program, or the kind of graph)"),
    STRING_OPTION("subtitle", NULL, "A second line under the title"),
    STRING_OPTION("notes", NULL, "Text to keep in the file as a comment"),
    STRING_OPTION("countname", NULL, "The word after each weight (default: the metric's unit)"),
    STRING_OPTION("nametype", "Function:", "The word before the name of the frame pointed at"),
    INT_OPTION("width", "1200", "21..1000000", "Width of the picture, in pixels"),
    BOOL_OPTION("fluid", "Fill the width of the window"),
    INT_OPTION("height", "16", "2..1000", "Height of each frame, in pixels"),
    STRING_OPTION("minwidth", "0.1", "Leave out frames under this many pixels, or under N%"),
    STRING_OPTION("fonttype", "Verdana", "The font family"),
    REAL_OPTION("fontsize", "12", "1..1000", "The font's size, in pixels"),
    REAL_OPTION("fontwidth", "0.59", "0.01..10",
                "A character's average width over the font's size"),
    BOOL_OPTION("keep-tail", "Cut long names at their start, not at their end"),
    BOOL_OPTION("inverted", "Draw an icicle graph, with the root at the top"),
    BOOL_OPTION("reverse", "Merge stacks from the leaf, not from the root"),
    BOOL_OPTION("flamechart", "Draw calls in the order of time, from left to right"),
    REAL_OPTION("total", NULL, "0..",
                "The weight that the full width stands for, if above the sum"),
    REAL_OPTION("factor", "1", "0..", "Multiply the weights that are shown by this"),
    PALETTE_OPTIONS,
    STRING_OPTION("bgcolors", NULL, "The background: yellow, blue, green, grey, white or #rrggbb"),
    THEME_OPTION("light"),
    BOOL_OPTION("cp", "Keep each name's colour in a file, to use again in later graphs"),
    STRING_OPTION("palette-file", "palette.map", "The file in which cp keeps colours"),
    DIFF_COLOR_OPTIONS,
    RUN_TEST_OPTIONS,
    STRING_OPTION("nameattr", NULL, "A file of links, tooltips and classes for frames, by name"),
    STRING_OPTION("encoding", NULL, "The character encoding that the file declares"),
    BOOL_OPTION("no-script", "Leave the script out, for a still picture"),
};

/* The value of "total" as a stored weight. */
static double stated_total(const svg_graph *graph)
{
    return graph->style.total * (double)flm_power_of_ten(graph->decimals);
}

static flame_status make_view(svg_graph *graph, const flame_args *args, flame_error *err)
{
    view_request request = flm_view_request(args);
    request.min_share = fmax(request.min_share, graph->style.min_share);
    bool is_chart = flm_args_bool(args, "flamechart");
    if (is_chart && graph->tree->time_ordered)
        request.sort = SORT_TIME;

    uint32_t index = FLAME_NONE;
    TRY(flm_tree_choose_metric(graph->tree, request.metric, &index, err));
    const char *unit = flm_args_text(args, "countname");
    graph->unit = flm_str(unit ? unit : "samples");
    if (index != FLAME_NONE) {
        const tree_metric *metric = &graph->tree->metrics[index];
        graph->unit = flm_str(unit ? unit : flm_metric_noun(metric));
        graph->decimals = metric->decimals;
        graph->for_people =
            !unit && graph->style.factor == 1 &&
            (flm_human_names_unit(metric) || flm_tree_run_count(graph->tree, index, 0) > 1);
        if (metric->total > 0 && stated_total(graph) > (double)metric->total)
            request.min_share =
                fmin(1, request.min_share * stated_total(graph) / (double)metric->total);
    }
    if (flm_can_test_runs(graph->tree, index)) {
        TRY(flm_table_new(graph->tree, args, &graph->table, err));
        request.base_scale = graph->table->base_scale; /* draw what was tested */
    }
    if (is_chart)
        TRY(flm_chart_new(graph->tree, index, request.min_share, graph->style.chooses_detail,
                          &graph->chart));
    return flm_view_new(graph->tree, request, &graph->view, err);
}

/* Towers that are too thin to see end a little above the rest, if that saves much of the height. */
static void choose_height(svg_graph *graph)
{
    enum { THIN_PIXELS = 2, HEADROOM = 3, LEAST_SAVING = 16 };
    const flame_view *view = graph->view;
    double thin = graph->span * THIN_PIXELS / (graph->style.width - 2 * SIDE_PAD);
    uint32_t seen = 0;
    for (size_t index = 0; index < view->count; index++) {
        flame_row row = flm_view_row(view, index);
        seen = row.depth > seen && (double)row.width >= thin ? row.depth : seen;
    }
    bool cuts = graph->style.chooses_detail && view->max_depth >= seen + HEADROOM + LEAST_SAVING;
    graph->top_level = cuts ? seen + HEADROOM : view->max_depth;
    for (size_t index = 0; cuts && index < view->count; index++)
        graph->cut += view->entries[index].depth > graph->top_level;
}

static flame_status draw(svg_graph *graph, const flame_args *args, flame_error *err)
{
    graph->colors = flm_palette(args, graph->tree);
    TRY(flm_svg_read_style(args, graph->tree, graph->colors.backdrop, &graph->style, err));
    const char *attributes = flm_args_text(args, "nameattr");
    if (attributes && *attributes)
        TRY(flm_svg_load_attributes(graph, attributes, err));
    TRY(make_view(graph, args, err));

    flame_row root = flm_view_row(graph->view, 0);
    bool is_diff = graph->view->baseline != FLAME_NONE;
    graph->span = fmax((double)root.width, stated_total(graph));
    graph->whole = is_diff ? fmax(fabs((double)root.total), stated_total(graph)) : graph->span;
    graph->ignores_total =
        graph->style.total > 0 && round(stated_total(graph)) < (double)root.total;
    if (graph->chart.rows.count) {
        graph->span = (double)graph->chart.rows.items[0].width;
        graph->top_level = flm_svg_lane_level(graph, graph->chart.lanes.count) - 2;
    } else {
        choose_height(graph);
    }
    if (!is_diff && !flm_args_bool(args, "cp"))
        graph->key = flm_palette_key(&graph->colors);
    if (is_diff)
        TRY(flm_changes_measure(graph->view, graph->table, args, &graph->changes));
    else if (flm_args_bool(args, "cp"))
        TRY(flm_svg_update_palette_map(graph, flm_args_text(args, "palette-file"), err));
    return flm_svg_write_page(graph);
}

static flame_status emit(void *user, const flame_args *args, const flame_tree *tree,
                         flame_output *out, flame_error *err)
{
    (void)user;
    if (flm_args_bool(args, "flamechart"))
        TRY(flm_require_time(tree, err));
    flame_tree *reversed = NULL;
    if (flm_args_bool(args, "reverse"))
        TRY(flm_tree_reversed(tree, &reversed));

    const flame_context *ctx = flm_tree_ctx(tree);
    svg_graph graph = {.out = out, .tree = reversed ? reversed : tree};
    flame_status status = draw(&graph, args, err);

    flm_changes_free(&graph.changes);
    VECTOR_FREE(ctx, &graph.scratch);
    flm_name_file_free(ctx, &graph.attributes);
    flm_name_file_free(ctx, &graph.palette_map);
    flm_chart_free(&graph.chart);
    flame_table_free(graph.table);
    flame_view_free(graph.view);
    flame_tree_free(reversed);
    return status;
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user, (void)ctx;
    *needs |= flm_args_bool(args, "flamechart")
                  ? FLAME_NEEDS_TIME_ORDER | FLAME_NEEDS_TIMES | FLAME_NEEDS_LABELS
                  : 0;
    svg_style style;
    return flm_svg_read_style(args, NULL, BACKDROP_YELLOW, &style, err);
}

const flame_plugin flm_emit_svg = {
    PLUGIN(FLAME_EMITTER, "svg", "An interactive flame graph in one picture"),
    .suffixes = "svg",
    .flags = FLAME_PLUGIN_VIEW,
    WITH_OPTIONS(options),
    .emit = emit,
    .prepare = prepare,
};
