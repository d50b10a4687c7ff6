/* What a differential graph adds: longer tooltips and a legend. */
#include "draw/caption.h"
#include "draw/human.h"
#include "formats/svg/graph.h"
#include "primitives/unicode.h"

#include <math.h>

enum { LISTED_CHANGES = 4, LISTED_NAME_COLUMNS = 24, LISTED_FIGURES_COLUMNS = 20 };

/* A scaled total that differs by less than this part is a match. */
static const double MATCHING = 0.0005;

static double scaled_before(const svg_graph *graph, int64_t raw)
{
    return (double)raw * graph->view->base_scale;
}

static void write_percent(flame_output *out, double part, double whole)
{
    flm_put_number(out, flm_human_signed(flm_human_share(part / whole, 2, "%")));
}

static number_text figure(const svg_graph *graph, double stored)
{
    uint32_t metric = graph->view->metric;
    if (!graph->for_people)
        return flm_svg_scaled_weight(graph, stored);
    return flm_human_weight(&graph->tree->metrics[metric],
                            stored / fmax(flm_tree_run_count(graph->tree, metric, 0), 1));
}

static void write_unit(const svg_graph *graph)
{
    if (graph->for_people && flm_human_names_unit(&graph->tree->metrics[graph->view->metric]))
        return;
    flm_put_char(graph->out, ' ');
    flm_svg_text(graph, graph->unit);
}

void flm_svg_write_amount(const svg_graph *graph, double stored)
{
    flm_svg_text(graph, flm_str(figure(graph, stored).text));
    write_unit(graph);
}

void flm_svg_write_change(const svg_graph *graph, size_t row)
{
    flame_output *out = graph->out;
    flame_row weights = flm_view_row(graph->view, row);
    double before = scaled_before(graph, weights.base_total);
    double measured =
        (double)weights.base_total * flm_base_scale(graph->tree, graph->view->metric, false);
    double change = nearbyint((double)weights.total - before);

    flm_put_text(out, "; before ");
    flm_svg_text(graph, flm_str((graph->for_people ? figure(graph, measured)
                                                   : flm_svg_weight(graph, weights.base_total))
                                    .text));
    if (before != (graph->for_people ? measured : (double)weights.base_total)) {
        flm_put_text(out, ", scaled to ");
        flm_svg_text(graph, flm_str(figure(graph, before).text));
    }
    flm_put_text(out, "; change ");
    flm_svg_text(graph, flm_str(flm_human_signed(figure(graph, change)).text));
    if (change != 0 && (before == 0 || weights.total == 0)) {
        flm_put_text(out, before == 0 ? ", new" : ", gone");
    } else if (change != 0) {
        flm_put_text(out, ", ");
        if (graph->for_people)
            flm_put_number(out, flm_human_growth(before, (double)weights.total));
        else
            write_percent(out, change, fabs(before));
    }
    if (graph->table && change != 0 && fabs(graph->changes.rows[row].total) < 1)
        flm_put_text(out, ", within noise");
}

/* Draws one sample frame of the key, and returns where the next can start. */
static double write_sample(const svg_graph *graph, change_kind kind, double x, double baseline)
{
    change_look look = flm_change_sample(&graph->changes, kind);
    const char *unchanged = graph->table ? "within noise" : "unchanged";
    const char *word = look.word ? look.word : unchanged;
    legend_box box = {look.word ? word : "same", look.cue, word, look.fill};
    return flm_svg_legend_box(graph, box, x, baseline);
}

static void open_line(const svg_graph *graph, const char *id, double x, double baseline)
{
    flm_put_format(graph->out, "<text id=\"%s\"", id);
    flm_svg_number(graph, "x", x);
    flm_svg_number(graph, "y", baseline);
    flm_put_char(graph->out, '>');
}

static void write_totals(const svg_graph *graph)
{
    flame_output *out = graph->out;
    flame_row root = flm_view_row(graph->view, 0);
    uint32_t metric = graph->view->metric;
    if (graph->for_people) {
        flm_svg_text(graph, flm_str(graph->tree->metrics[metric].name));
        flm_put_text(out, ": ");
        flm_svg_text(graph, flm_str(flm_human_sides(graph->tree, metric).text));
    } else {
        flm_put_format(out, "Before %s, after %s", flm_svg_weight(graph, root.base_total).text,
                       flm_svg_weight(graph, root.total).text);
        write_unit(graph);
    }
    double as_shown = graph->for_people ? flm_base_scale(graph->tree, metric, false) : 1;
    bool is_scaled = graph->view->base_scale != as_shown;
    double before = scaled_before(graph, root.base_total);
    if (is_scaled && graph->table && fabs((double)root.total - before) > MATCHING * fabs(before))
        flm_put_format(out, "; %s as scaled.", flm_human_growth(before, (double)root.total).text);
    else
        flm_put_text(out, is_scaled ? "; before is scaled to match." : ".");
    if (!graph->for_people)
        flm_put_format(out, " Colour: change in %s weight.",
                       graph->changes.by == DIFF_COLOR_SELF ? "self" : "total");
}

/* The row with the largest self change that is not trivial and has a new name; 0 if none has. */
static size_t next_largest(const svg_graph *graph, const flame_str *listed, size_t listed_count)
{
    size_t best = 0;
    double largest = 0;
    for (size_t index = 1; index < graph->view->count; index++) {
        double change = graph->changes.rows[index].self;
        if (fabs(change) <= largest)
            continue;
        flame_row row = flm_view_row(graph->view, index);
        bool eligible = flm_change_strength(graph->view, &row, change) != 0;
        for (size_t i = 0; i < listed_count; i++)
            eligible &= !flm_str_equal(listed[i], flm_svg_name(graph, row.frame));
        if (eligible) {
            best = index;
            largest = fabs(change);
        }
    }
    return best;
}

typedef struct change_list {
    size_t columns;
    size_t left_out; /* for lack of room */
} change_list;

static flame_status list_change(svg_graph *graph, flame_str name, const char *words,
                                change_list *list)
{
    const char *heading = graph->table ? "Significant: " : "Largest, as shares of all: ";
    fitted_caption caption;
    TRY(flm_caption_fit(flm_tree_ctx(graph->tree), name, LISTED_NAME_COLUMNS,
                        graph->style.keep_tail, &graph->scratch, &caption));
    bool is_first = list->columns == 0;
    list->columns += is_first ? strlen(heading) : 0;
    list->columns += flm_text_width(caption.text) + LISTED_FIGURES_COLUMNS;
    double width = (double)list->columns * flm_svg_column_width(&graph->style);
    if (!is_first && width > graph->style.width) {
        list->left_out++;
        return FLAME_OK;
    }
    flm_put_format(graph->out, "%s<tspan font-weight=\"bold\">%s", is_first ? heading : ", ",
                   caption.lead);
    flm_svg_text(graph, caption.text);
    flm_put_format(graph->out, "%s</tspan> %s", caption.trail, words);
    return FLAME_OK;
}

static flame_status write_findings(svg_graph *graph)
{
    const flame_function *whole = &graph->table->whole;
    change_list list = {0};
    if (flm_is_significant(whole->verdict)) {
        number_text growth = flm_human_signed(flm_human_share(whole->change, 0, "%"));
        TRY(list_change(graph, STR("the total"), growth.text, &list));
    }
    for (size_t i = 0; i < graph->table->findings.count; i++) {
        const finding *found = &graph->table->findings.items[i];
        const flame_function *function = flm_table_find(graph->table, found->frame);
        number_text growth = flm_human_finding(function, scaled_before(graph, found->base_weight),
                                               (double)found->weight);
        if (flm_is_significant(function->verdict))
            TRY(list_change(graph, flm_svg_name(graph, found->frame), growth.text, &list));
    }
    if (list.left_out)
        flm_put_format(graph->out, ", and %zu more", list.left_out);
    flm_put_text(graph->out, list.columns ? "" : "No function changed significantly.");
    return FLAME_OK;
}

static flame_status write_largest_changes(svg_graph *graph)
{
    flame_row root = flm_view_row(graph->view, 0);
    flame_str listed[LISTED_CHANGES];
    size_t count = 0;
    change_list list = {0};
    for (size_t index; count < LISTED_CHANGES && (index = next_largest(graph, listed, count));) {
        flame_row row = flm_view_row(graph->view, index);
        double change = graph->changes.rows[index].self;
        number_text share =
            flm_human_signed(flm_human_share(change / flm_larger_side(graph->view, &root), 2, "%"));
        change_look look = flm_change_sample(&graph->changes, flm_change_kind(&row, change));
        number_text word = flm_human_join(look.word, " ");
        listed[count++] = flm_svg_name(graph, row.frame);
        TRY(list_change(graph, flm_svg_name(graph, row.frame),
                        flm_human_join(word.text, share.text).text, &list));
    }
    flm_put_text(graph->out, count ? "" : "No frame's own weight changed by much.");
    return FLAME_OK;
}

flame_status flm_svg_write_legend(svg_graph *graph, double top, double line_height)
{
    double baseline = top + graph->style.font_size;
    double x = SIDE_PAD;
    flm_put_text(graph->out, "<g id=\"legend\">\n");
    for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++)
        x = write_sample(graph, (change_kind)kind, x, baseline);
    open_line(graph, "totals", x + graph->style.font_size / 2, baseline);
    write_totals(graph);
    flm_put_text(graph->out, "</text>\n");

    open_line(graph, "changes", SIDE_PAD, baseline + line_height);
    TRY(graph->table ? write_findings(graph) : write_largest_changes(graph));
    flm_put_text(graph->out, "</text>\n</g>\n");
    return FLAME_OK;
}
