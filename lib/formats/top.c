/* The table of functions, as plain text and as Markdown. */
#include "draw/report.h"
#include "primitives/unicode.h"
#include "view/group_table.h"

enum { INTERVAL_COLUMNS = 16 };
enum { MOST_GROUPS = 12, LEAST_NAME_COLUMNS = 24, CELL_GAP = 2 };

static void end_titles(const report *page, size_t cells)
{
    if (!page->markdown) {
        flm_report_put(page, "Function\n");
        return;
    }
    flm_report_put(page, "| Function |\n");
    for (size_t i = 0; i < cells; i++)
        flm_report_put(page, "| ---: ");
    flm_report_put(page, "| :--- |\n");
}

static void end_row(const report *page, flame_frame_id frame)
{
    flm_report_put(page, page->markdown ? "| " : "");
    flm_report_name(page, frame);
    flm_report_put(page, page->markdown ? " |\n" : "\n");
}

static number_text points(double share, const char *suffix)
{
    return flm_human_signed(flm_human_share(share, 2, suffix));
}

static void put_finding_titles(const report *page)
{
    flm_report_put(page, "\n");
    if (!page->is_narrow) {
        flm_report_cell(page, "Before", page->weight_columns);
        flm_report_cell(page, "After", page->weight_columns);
    }
    flm_report_cell(page, "Points", SHARE_COLUMNS);
    if (!page->is_narrow)
        flm_report_cell(page, "95% interval", INTERVAL_COLUMNS);
    flm_report_cell(page, "Growth", SHARE_COLUMNS);
    end_titles(page, 5);
}

static void put_finding(const report *page, const finding *found, const flame_function *function)
{
    number_text interval = flm_human_join(points(function->change_low, " to ").text,
                                          points(function->change_high, "").text);
    flm_report_weight_cell(page, (double)found->base_weight * page->base_scale);
    flm_report_weight_cell(page, (double)found->weight * page->scale);
    flm_report_cell(page, points(function->change, "").text, SHARE_COLUMNS);
    if (!page->is_narrow)
        flm_report_cell(page, interval.text, INTERVAL_COLUMNS);
    flm_report_cell(page, flm_finding_growth(page, found).text, SHARE_COLUMNS);
    end_row(page, found->frame);
}

static void put_tested(const report *page, size_t limit)
{
    const flame_table *table = page->table;
    const char *measure = table->absolute ? "weight" : "share";
    size_t grown = 0, shrunk = 0;
    for (size_t i = 0; i < table->count; i++) {
        grown += table->entries[i].function.verdict == FLAME_VERDICT_GREW;
        shrunk += table->entries[i].function.verdict == FLAME_VERDICT_SHRANK;
    }
    if (grown + shrunk == 0) {
        flm_report_say(page, "No function's self %s changed significantly.\n", measure);
    } else {
        flm_report_say(page, "Significant changes in self %s: %zu grew, %zu shrank.\n", measure,
                       grown, shrunk);
        put_finding_titles(page);
    }
    for (size_t i = 0, shown = 0; i < table->findings.count && shown < limit; i++) {
        const flame_function *function = flm_table_find(table, table->findings.items[i].frame);
        if (flm_is_significant(function->verdict)) {
            put_finding(page, &table->findings.items[i], function);
            shown++;
        }
    }
    flm_report_rest(page, grown + shrunk, limit);
    flm_report_findings(page, limit);
}

static size_t group_cells(const group_table *groups)
{
    return groups->columns.count + (groups->left_out > 0);
}

static flame_str group_title(const group_table *groups, size_t index)
{
    return index < groups->columns.count ? groups->columns.items[index].title : STR("[other]");
}

static size_t group_width(const report *page, const group_table *groups, size_t index)
{
    return flm_max_size(page->weight_columns, flm_text_width(group_title(groups, index)));
}

static void put_group_title(const report *page, const group_table *groups, size_t index)
{
    flame_str title = group_title(groups, index);
    flm_report_put(page, page->markdown ? "| " : "");
    for (size_t used = flm_text_width(title); used < group_width(page, groups, index); used++)
        flm_report_put(page, " ");
    flm_report_text(page, title);
    flm_report_put(page, page->markdown ? " " : "  ");
}

static bool groups_fit(const report *page, const group_table *groups)
{
    size_t weight_cell = page->is_narrow ? 0 : page->weight_columns + CELL_GAP;
    size_t used = weight_cell + SHARE_COLUMNS + CELL_GAP + LEAST_NAME_COLUMNS;
    for (size_t i = 0; i < group_cells(groups); i++)
        used += group_width(page, groups, i) + CELL_GAP;
    return !page->columns || used <= page->columns;
}

/* As many of the heaviest groups as fit. Free the result even if this fails. */
static flame_status choose_groups(const report *page, size_t limit, group_table *out)
{
    TRY(flm_group_table_new(page->table, limit, MOST_GROUPS, out));
    while (out->columns.count && !groups_fit(page, out)) {
        size_t fewer = out->columns.count - 1;
        flm_group_table_free(out);
        TRY(flm_group_table_new(page->table, limit, fewer, out));
    }
    return FLAME_OK;
}

/* The groups part the self weight, and take the place of the total. */
static void put_by_group(const report *page, const group_table *groups, size_t limit)
{
    flm_report_put(page, "\n");
    flm_report_weight_titles(page, "Self");
    for (size_t i = 0; i < group_cells(groups); i++)
        put_group_title(page, groups, i);
    end_titles(page, 2 + group_cells(groups));
    size_t listed = 0;
    for (size_t row = 0; row < page->table->count; row++) {
        const flame_function *function = &page->table->entries[row].function;
        listed += function->self != 0;
        if (!function->self || row >= groups->row_count)
            continue;
        flm_report_weight(page, function->self, 0, true);
        for (size_t i = 0; i < group_cells(groups); i++) {
            number_text weight =
                flm_human_weight(page->metric, (double)flm_group_cell(groups, row, i));
            flm_report_cell(page, weight.text, group_width(page, groups, i));
        }
        end_row(page, function->frame);
    }
    flm_report_rest(page, listed, limit);
}

static bool is_listed(const report *page, const flame_function *function)
{
    return !page->is_diff || flm_report_growth(page, function->self, function->base_self).len > 0 ||
           flm_report_growth(page, function->total, function->base_total).len > 0;
}

/* Writes the functions of the table, or those that changed. */
static void put_untested(const report *page, size_t limit)
{
    const flame_table *table = page->table;
    size_t listed = 0;
    for (size_t i = 0; i < table->count; i++)
        listed += is_listed(page, &table->entries[i].function);
    if (listed == 0) {
        flm_report_put(page, page->is_diff ? "No function changed.\n" : "");
        return;
    }
    if (page->is_diff)
        flm_report_say(page,
                       "Changes in self weight. Telling them from noise takes %d runs a side.\n",
                       MIN_TESTED_RUNS);
    flm_report_scaling_note(page);
    flm_report_put(page, "\n");
    flm_report_function_titles(page);
    end_titles(page, page->is_diff ? 5 : 4);
    for (size_t i = 0, shown = 0; i < table->count && shown < limit; i++) {
        if (is_listed(page, &table->entries[i].function)) {
            flm_report_function_cells(page, &table->entries[i].function);
            end_row(page, table->entries[i].function.frame);
            shown++;
        }
    }
    flm_report_rest(page, listed, limit);
}

static flame_status put_table(const report *page, size_t limit)
{
    group_table groups;
    flame_status status = choose_groups(page, limit, &groups);
    if (groups.columns.count && status == FLAME_OK)
        put_by_group(page, &groups, limit);
    else if (status == FLAME_OK)
        (page->tested ? put_tested : put_untested)(page, limit);
    flm_group_table_free(&groups);
    return status;
}

static flame_status write_top(const report *page, const flame_args *args, flame_error *err)
{
    (void)err;
    const char *note = flm_tree_get_meta(page->tree, NOTE_KEY);
    if (page->markdown && page->tested)
        flm_report_verdict(page);
    flm_report_heading(page);
    flm_report_put(page, page->markdown && page->is_diff ? "\n" : "");
    TRY(put_table(page, flm_report_limit(args)));
    if (page->markdown && page->is_diff && note) { /* it is read far from any terminal's warnings */
        flm_report_put(page, "\nNote: ");
        flm_report_text(page, flm_str(note));
        flm_report_put(page, "\n");
    }
    return FLAME_OK;
}

static flame_status emit_top(void *user, const flame_args *args, const flame_tree *tree,
                             flame_output *out, flame_error *err)
{
    (void)user;
    return flm_report_functions((report){.out = out, .tree = tree}, args, write_top, err);
}

static flame_status emit_markdown(void *user, const flame_args *args, const flame_tree *tree,
                                  flame_output *out, flame_error *err)
{
    (void)user;
    report page = {.out = out, .tree = tree, .markdown = true};
    return flm_report_functions(page, args, write_top, err);
}

static const flame_option options[] = {REPORT_OPTIONS, COLUMNS_OPTION};
static const flame_option markdown_options[] = {REPORT_OPTIONS};

const flame_plugin flm_emit_top = {
    PLUGIN(FLAME_EMITTER, "top", "Self and total weight per function, or a diff's changes"),
    WITH_OPTIONS(options),
    .emit = emit_top,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};

const flame_plugin flm_emit_markdown = {
    PLUGIN(FLAME_EMITTER, "markdown", "The table of top, for a pull request"),
    WITH_OPTIONS(markdown_options),
    .suffixes = "md|markdown",
    .emit = emit_markdown,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
