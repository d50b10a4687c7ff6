#include "draw/report.h"

#include "base/unicode.h"

#include <math.h>

enum { MIN_WEIGHT_COLUMNS = 9, MARKDOWN_NAME_COLUMNS = 200 };

static void measure_sides(report *page)
{
    const flame_tree *tree = page->tree;
    uint32_t metric = page->view->metric;
    page->runs = fmax(flm_tree_run_count(tree, metric, 0), 1);
    page->base_runs = fmax(flm_tree_run_count(tree, metric, FLAME_METRIC_BASELINE), 1);
    page->scale = 1 / page->runs;
    page->base_scale = flm_base_scale(tree, metric, page->by_share) / page->runs;
    page->whole = fmax((double)page->metric->magnitude * page->scale,
                       (double)tree->metrics[page->view->baseline].magnitude * page->base_scale);
}

static void measure(report *page, bool normalize)
{
    static const tree_metric no_metric = {.name = "samples", .unit = "count"};
    const flame_view *view = page->view;
    flame_row root = flm_view_row(view, 0);
    page->metric = view->metric == FLAME_NONE ? &no_metric : &page->tree->metrics[view->metric];
    page->is_diff = view->baseline != FLAME_NONE;
    page->tested = page->table && page->table->tested;
    page->by_share = normalize || (page->tested && !page->table->absolute);
    page->runs = page->base_runs = 1;
    page->scale = page->base_scale = 1;
    page->whole = (double)root.width;
    if (page->is_diff)
        measure_sides(page);
    if (page->whole == 0)
        page->whole = 1;
    number_text widest = flm_human_weight(page->metric, -page->whole);
    page->weight_columns = flm_max_size(widest.len, MIN_WEIGHT_COLUMNS);
}

static flame_status finish(report *page, flame_status status, const flame_args *args,
                           report_fn write, flame_error *err)
{
    if (status == FLAME_OK) {
        measure(page, flm_normalizes(page->tree, flm_view_request(args)));
        status = write(page, args, err);
    }
    flame_table_free(page->table);
    flame_view_free(page->view);
    return status;
}

flame_status flm_report_functions(report page, const flame_args *args, report_fn write,
                                  flame_error *err)
{
    TRY(flm_table_view(page.tree, args, &page.view, err));
    return finish(&page, flm_table_from_view(page.view, args, &page.table), args, write, err);
}

flame_status flm_report_rows(report page, const flame_args *args, view_request request,
                             report_fn write, flame_error *err)
{
    if (request.sort == SORT_AUTO && !page.tree->time_ordered)
        request.sort = SORT_WEIGHT;
    TRY(flm_view_new(page.tree, request, &page.view, err));
    flame_status status = FLAME_OK;
    if (page.view->baseline != FLAME_NONE)
        status = flm_table_new(page.tree, args, &page.table, err);
    return finish(&page, status, args, write, err);
}

size_t flm_report_limit(const flame_args *args)
{
    uint64_t rows = (uint64_t)flame_args_int(args, "rows");
    return rows == 0 || rows > UINT32_MAX ? UINT32_MAX : (size_t)rows;
}

/* A code span keeps text from being markup, a link or a mention, but cannot hold these. */
static bool fits_code_span(flame_str text)
{
    return flm_str_trim(text).len > 0 && !flm_str_contains(text, "`") &&
           !flm_str_contains(text, "|");
}

static void put_code_element(flame_output *out, flame_str text)
{
    flm_put_text(out, "<code>");
    while (text.len > 0) {
        flame_str start = text;
        uint32_t character = flm_utf8_next(&text);
        char byte = start.data[0];
        if (character > ' ' && character <= '~' && !flm_is_letter(byte) && !flm_is_digit(byte))
            flm_put_format(out, "&#%d;", byte);
        else
            flm_put_escaped(out, FLAME_ESCAPE_TERMINAL,
                            flm_str_prefix(start, start.len - text.len));
    }
    flm_put_text(out, "</code>");
}

/* Writes any text so that it stays text. */
static void put_text(const report *page, flame_str text)
{
    if (!page->markdown) {
        flm_put_escaped(page->out, FLAME_ESCAPE_TERMINAL, text);
        return;
    }
    flame_str shown = flm_text_fit(text, MARKDOWN_NAME_COLUMNS);
    if (fits_code_span(shown)) {
        flm_put_char(page->out, '`');
        flm_put_escaped(page->out, FLAME_ESCAPE_TERMINAL, shown);
        flm_put_char(page->out, '`');
    } else {
        put_code_element(page->out, shown);
    }
    if (shown.len < text.len)
        flm_put_text(page->out, "...");
}

void flm_report_name(const report *page, flame_frame_id frame)
{
    if (frame == FLAME_NONE) {
        flm_put_text(page->out, "all");
        return;
    }
    put_text(page, flm_frame_name(page->tree, frame));
    char mark = flm_frame_mark(page->tree, frame);
    if (mark)
        flm_put_format(page->out, page->markdown ? " \\[%c\\]" : "_[%c]", mark);
}

static void put_side(const report *page, int64_t total, double runs, const char *side)
{
    flm_put_number(page->out, flm_human_weight(page->metric, (double)total / runs));
    flm_put_text(page->out, side);
}

void flm_report_heading(const report *page)
{
    flame_output *out = page->out;
    const char *title = flm_tree_get_meta(page->tree, "title");
    if (title) {
        flm_put_text(out, page->markdown ? "### " : "");
        put_text(page, flm_str(title));
        flm_put_text(out, page->markdown ? "\n\n" : "\n");
    }
    flame_row root = flm_view_row(page->view, 0);
    const char *noun = flm_metric_noun(page->metric);
    put_text(page, flm_str(page->metric->name));
    if (!flm_human_names_unit(page->metric) && strcmp(noun, page->metric->name) != 0) {
        flm_put_text(out, " in ");
        put_text(page, flm_str(noun));
    }
    flm_put_text(out, ": ");
    if (!page->is_diff) {
        put_side(page, root.total, 1, " in all\n");
        return;
    }
    put_side(page, root.base_total, page->base_runs, " before, ");
    put_side(page, root.total, page->runs, " after");
    number_text growth = flm_human_growth((double)root.base_total / page->base_runs,
                                          (double)root.total / page->runs);
    if (growth.len > 0)
        flm_put_format(out, " (%s)", growth.text);
    if (page->runs > 1 || page->base_runs > 1)
        flm_put_format(out, ", means of %u and %u runs", (unsigned)page->base_runs,
                       (unsigned)page->runs);
    flm_put_char(out, '\n');
}

void flm_report_cell(const report *page, const char *text, size_t columns)
{
    if (page->markdown)
        flm_put_text(page->out, "| ");
    for (size_t used = flm_text_width(flm_str(text)); used < columns; used++)
        flm_put_char(page->out, ' ');
    flm_put_text(page->out, text);
    flm_put_text(page->out, page->markdown ? " " : "  ");
}

static void put_weight_cell(const report *page, double weight)
{
    number_text text = flm_human_weight(page->metric, weight);
    flm_report_cell(page, text.text, page->weight_columns);
}

/* The scales are rounded, which must not make a change where there is none. */
static double comparable_before(const report *page, double after, int64_t base_weight)
{
    double before = (double)base_weight * page->base_scale;
    return fabs(after - before) < fabs(after) * 1e-15 ? after : before;
}

number_text flm_report_growth(const report *page, int64_t weight, int64_t base_weight)
{
    double after = (double)weight * page->scale;
    return flm_human_growth(comparable_before(page, after, base_weight), after);
}

void flm_report_weight(const report *page, int64_t weight, int64_t base_weight, bool with_change)
{
    double after = (double)weight * page->scale;
    if (!page->is_diff) {
        number_text share = flm_human_share(after / page->whole, 2, "%");
        put_weight_cell(page, after);
        flm_report_cell(page, share.text, SHARE_COLUMNS);
        return;
    }
    double before = comparable_before(page, after, base_weight);
    number_text change = flm_human_signed(flm_human_weight(page->metric, after - before));
    number_text growth = flm_human_growth(before, after);
    put_weight_cell(page, before);
    put_weight_cell(page, after);
    flm_report_cell(page, with_change ? change.text : "", page->weight_columns);
    flm_report_cell(page, with_change ? growth.text : "", SHARE_COLUMNS);
}

void flm_report_weight_titles(const report *page, const char *what)
{
    flm_report_cell(page, page->is_diff ? "Before" : what, page->weight_columns);
    if (page->is_diff) {
        flm_report_cell(page, "After", page->weight_columns);
        flm_report_cell(page, "Change", page->weight_columns);
    }
    flm_report_cell(page, page->is_diff ? "Growth" : "Share", SHARE_COLUMNS);
}

void flm_report_scaling_note(const report *page)
{
    if (page->is_diff && page->by_share)
        flm_put_text(page->out, "The weights before are scaled to the total after.\n");
}

bool flm_report_shows_change(const report *page, flame_frame_id frame)
{
    return !page->tested || flm_is_significant(flm_table_verdict(page->table, frame));
}

void flm_report_rest(const report *page, size_t count, size_t limit)
{
    if (count <= limit)
        return;
    number_text rest = flm_format_grouped((int64_t)(count - limit), 0);
    flm_put_format(page->out, "\n%s more not shown.\n", rest.text);
}
