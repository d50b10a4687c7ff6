#include "draw/report.h"

#include "options/pattern.h"
#include "plugin/inferred.h"
#include "primitives/unicode.h"

#include <math.h>

enum { MIN_WEIGHT_COLUMNS = 9, NARROW_COLUMNS = 76 };

static void measure_sides(report *page)
{
    const flame_tree *tree = page->tree;
    uint32_t metric = page->view->metric;
    page->runs = fmax(flm_tree_run_count(tree, metric, 0), 1);
    page->base_runs = fmax(flm_tree_run_count(tree, metric, FLAME_METRIC_BASELINE), 1);
    page->scale = 1 / page->runs;
    page->base_scale = page->table->base_scale / page->runs;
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
    if (page->is_diff && page->table)
        measure_sides(page);
    if (page->whole == 0)
        page->whole = 1;
    number_text widest = flm_human_weight(page->metric, -page->whole);
    page->weight_columns = flm_max_size(widest.len, MIN_WEIGHT_COLUMNS);
}

static flame_status begin(report *page, const flame_args *args)
{
    page->text->places.ctx = flm_tree_ctx(page->tree);
    bool has_columns = flm_args_option(args, "columns");
    flm_report_fit(page, has_columns ? (size_t)flame_args_int(args, "columns") : 0);
    page->keeps_templates = has_columns && flm_args_given(args, "columns");
    measure(page, flm_normalizes(page->tree, flm_view_request(args)));
    return flm_places_of_anonymous(page->tree, &page->text->places);
}

void flm_report_fit(report *page, size_t columns)
{
    page->columns = columns;
    page->is_narrow = columns && columns < NARROW_COLUMNS;
}

flame_status flm_report_open(report *page, const flame_args *args, view_request request,
                             flame_error *err)
{
    uint32_t metric = FLAME_NONE;
    TRY(flm_tree_choose_metric(page->tree, request.metric, &metric, err));
    if (flm_tree_baseline(page->tree, metric) != FLAME_NONE) {
        TRY(flm_table_new(page->tree, args, &page->table, err));
        request.base_scale = page->table->base_scale;
    }
    request.by_place = true;
    TRY(flm_view_new(page->tree, request, &page->view, err));
    return begin(page, args);
}

void flm_report_close(report *page)
{
    flm_report_text_free(page->text);
    flame_table_free(page->table);
    flame_view_free(page->view);
}

static flame_status open_with_table(report *page, const flame_args *args, flame_error *err)
{
    TRY(flm_table_view(page->tree, args, &page->view, err));
    TRY(flm_table_from_view(page->view, args, &page->table));
    return begin(page, args);
}

flame_status flm_report_functions(report page, const flame_args *args, report_fn write,
                                  flame_error *err)
{
    page.text = &(report_text){0};
    flame_status status = open_with_table(&page, args, err);
    if (status == FLAME_OK)
        status = write(&page, args, err);
    flm_report_close(&page);
    return status;
}

flame_status flm_report_rows(report page, const flame_args *args, view_request request,
                             report_fn write, flame_error *err)
{
    if (request.sort == SORT_AUTO && !page.tree->time_ordered)
        request.sort = SORT_WEIGHT;
    page.text = &(report_text){0};
    flame_status status = flm_report_open(&page, args, request, err);
    if (status == FLAME_OK)
        status = write(&page, args, err);
    flm_report_close(&page);
    return status;
}

flame_status flm_prepare_function(void *user, const flame_context *ctx, const flame_args *args,
                                  uint64_t *needs, flame_error *err)
{
    (void)user, (void)needs;
    return flm_pattern_check(ctx, args, "function", flm_args_text(args, "function"), err);
}

size_t flm_report_limit(const flame_args *args)
{
    uint64_t rows = (uint64_t)flame_args_int(args, "rows");
    return rows == 0 || rows > UINT32_MAX ? UINT32_MAX : (size_t)rows;
}

void flm_report_heading(const report *page)
{
    flame_str title = flm_str(flm_tree_get_meta(page->tree, "title"));
    flm_take_suffix(&title, INFERRED_ENDING); /* a long title is cut, so that gets its own line */
    if (title.len) {
        flm_report_put(page, page->markdown ? "### " : "");
        flm_report_text(page, title);
        flm_report_put(page, page->markdown ? "\n\n" : "\n");
    }
    if (flm_is_inferred(page->tree)) {
        flm_report_say(page, "The stacks are inferred from a call graph.");
        flm_report_put(page, page->markdown ? "\n\n" : "\n");
    }
    flm_report_totals(page);
    flm_report_put(page, "\n");
}

void flm_report_totals(const report *page)
{
    flame_row root = flm_view_row(page->view, 0);
    const char *noun = flm_metric_noun(page->metric);
    flm_report_text(page, flm_str(page->metric->name));
    if (!flm_human_names_unit(page->metric) && strcmp(noun, page->metric->name) != 0) {
        flm_report_say(page, " in ");
        flm_report_text(page, flm_str(noun));
    }
    if (page->is_diff)
        flm_report_say(page, ": %s", flm_human_sides(page->tree, page->view->metric).text);
    else
        flm_report_say(page, ": %s in all",
                       flm_human_weight(page->metric, (double)root.total).text);
}

void flm_report_cell(const report *page, const char *text, size_t columns)
{
    flm_report_put(page, page->markdown ? "| " : "");
    for (size_t used = flm_text_width(flm_str(text)); used < columns; used++)
        flm_report_put(page, " ");
    flm_report_put(page, text);
    flm_report_put(page, page->markdown ? " " : "  ");
}

void flm_report_weight_cell(const report *page, double weight)
{
    if (!page->is_narrow)
        flm_report_cell(page, flm_human_weight(page->metric, weight).text, page->weight_columns);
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
        flm_report_weight_cell(page, after);
        flm_report_cell(page, share.text, SHARE_COLUMNS);
        return;
    }
    double before = comparable_before(page, after, base_weight);
    number_text change = flm_human_signed(flm_human_weight(page->metric, after - before));
    number_text growth = flm_human_growth(before, after);
    flm_report_weight_cell(page, before);
    flm_report_weight_cell(page, after);
    flm_report_cell(page, with_change ? change.text : "", page->weight_columns);
    flm_report_cell(page, with_change ? growth.text : "", SHARE_COLUMNS);
}

void flm_report_weight_titles(const report *page, const char *what)
{
    if (!page->is_narrow)
        flm_report_cell(page, page->is_diff ? "Before" : what, page->weight_columns);
    if (page->is_diff && !page->is_narrow)
        flm_report_cell(page, "After", page->weight_columns);
    if (page->is_diff)
        flm_report_cell(page, "Change", page->weight_columns);
    flm_report_cell(page,
                    page->is_diff     ? "Growth"
                    : page->is_narrow ? what
                                      : "Share",
                    SHARE_COLUMNS);
}

void flm_report_function_titles(const report *page)
{
    flm_report_weight_titles(page, "Self");
    if (page->is_diff)
        flm_report_cell(page, "In total", page->weight_columns);
    else
        flm_report_weight_titles(page, "Total");
}

void flm_report_function_cells(const report *page, const flame_function *function)
{
    bool shows_change = flm_report_shows_change(page, function->frame);
    number_text growth = flm_report_growth(page, function->total, function->base_total);
    flm_report_weight(page, function->self, function->base_self, shows_change);
    if (page->is_diff)
        flm_report_cell(page, shows_change ? growth.text : "", page->weight_columns);
    else
        flm_report_weight(page, function->total, 0, true);
}

void flm_report_scaling_note(const report *page)
{
    if (page->is_diff && page->by_share)
        flm_report_say(page, "The weights before are scaled %s.\n",
                       page->tested ? "so that unchanged code weighs the same"
                                    : "to the total after");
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
    flm_report_say(page, "\n%s more not shown.\n", rest.text);
}
