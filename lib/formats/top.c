/* The table of functions, as plain text and as Markdown. */
#include "draw/report.h"

enum { INTERVAL_COLUMNS = 16 };

static void end_titles(const report *page, size_t cells)
{
    if (!page->markdown) {
        flm_put_text(page->out, "Function\n");
        return;
    }
    flm_put_text(page->out, "| Function |\n");
    for (size_t i = 0; i < cells; i++)
        flm_put_text(page->out, "| ---: ");
    flm_put_text(page->out, "| :--- |\n");
}

static void put_titles(const report *page)
{
    if (page->tested) {
        bool absolute = page->table->absolute;
        flm_report_cell(page, "Before", absolute ? page->weight_columns : SHARE_COLUMNS);
        flm_report_cell(page, "After", absolute ? page->weight_columns : SHARE_COLUMNS);
        flm_report_cell(page, "Points", SHARE_COLUMNS);
        flm_report_cell(page, "95% interval", INTERVAL_COLUMNS);
        flm_report_cell(page, "Growth", SHARE_COLUMNS);
    } else if (page->is_diff) {
        flm_report_weight_titles(page, "Self");
        flm_report_cell(page, "In total", page->weight_columns);
    } else {
        flm_report_weight_titles(page, "Self");
        flm_report_weight_titles(page, "Total");
    }
    end_titles(page, page->is_diff ? 5 : 4);
}

static void put_tested_side(const report *page, double share, double weight)
{
    bool absolute = page->table->absolute;
    number_text text =
        absolute ? flm_human_weight(page->metric, weight) : flm_human_share(share, 2, "%");
    flm_report_cell(page, text.text, absolute ? page->weight_columns : SHARE_COLUMNS);
}

static number_text points(double share, const char *suffix)
{
    return flm_human_signed(flm_human_share(share, 2, suffix));
}

/* A function that only lost or gained its self weight is neither gone nor new. */
static number_text self_growth(const flame_function *function, double before, double after)
{
    if (function->self == 0 && function->total != 0)
        return flm_human_join("-100%", "");
    if (function->base_self == 0 && function->base_total != 0)
        return flm_human_join("from 0", "");
    return flm_human_growth(function->base_self ? before : 0, function->self ? after : 0);
}

static void put_tested(const report *page, const table_entry *entry)
{
    const flame_function *function = &entry->function;
    double after = entry->base_share + function->change;
    number_text change = points(function->change, "");
    number_text low = points(function->change_low, " to ");
    number_text high = points(function->change_high, "");
    number_text interval = flm_human_join(low.text, high.text);
    number_text growth = self_growth(function, entry->base_share, after);
    put_tested_side(page, entry->base_share, (double)function->base_self / page->base_runs);
    put_tested_side(page, after, (double)function->self / page->runs);
    flm_report_cell(page, change.text, SHARE_COLUMNS);
    flm_report_cell(page, interval.text, INTERVAL_COLUMNS);
    flm_report_cell(page, growth.text, SHARE_COLUMNS);
}

static void put_untested(const report *page, const flame_function *function)
{
    flm_report_weight(page, function->self, function->base_self, true);
    if (!page->is_diff) {
        flm_report_weight(page, function->total, 0, true);
        return;
    }
    number_text growth = flm_report_growth(page, function->total, function->base_total);
    flm_report_cell(page, growth.text, page->weight_columns);
}

static bool is_listed(const report *page, const flame_function *function)
{
    if (page->tested)
        return flm_is_significant(function->verdict);
    return !page->is_diff || flm_report_growth(page, function->self, function->base_self).len > 0 ||
           flm_report_growth(page, function->total, function->base_total).len > 0;
}

static void put_summary(const report *page, size_t listed, size_t grown)
{
    flame_output *out = page->out;
    const char *measure = page->table->absolute ? "weight" : "share";
    if (page->markdown && page->is_diff)
        flm_put_char(out, '\n');
    if (page->tested && listed == 0) {
        flm_put_format(out, "No function's self %s changed significantly.\n", measure);
    } else if (page->tested) {
        flm_put_format(out, "Significant changes in self %s: %zu grew, %zu shrank.\n", measure,
                       grown, listed - grown);
    } else if (page->is_diff && listed == 0) {
        flm_put_text(out, "No function changed.\n");
    } else if (page->is_diff) {
        flm_put_format(out,
                       "Changes in self weight. Telling them from noise takes %d runs a side.\n",
                       MIN_TESTED_RUNS);
        flm_report_scaling_note(page);
    }
}

/* Writes the functions of the table, or those that changed, with titles. */
static void put_table(const report *page, size_t limit)
{
    const flame_table *table = page->table;
    size_t listed = 0;
    size_t grown = 0;
    for (size_t i = 0; i < table->count; i++) {
        listed += is_listed(page, &table->entries[i].function);
        grown += table->entries[i].function.verdict == FLAME_VERDICT_GREW;
    }
    put_summary(page, listed, grown);
    if (listed == 0)
        return;

    flm_put_char(page->out, '\n');
    put_titles(page);
    for (size_t i = 0, shown = 0; i < table->count && shown < limit; i++) {
        const table_entry *entry = &table->entries[i];
        if (!is_listed(page, &entry->function))
            continue;
        if (page->tested)
            put_tested(page, entry);
        else
            put_untested(page, &entry->function);
        flm_put_text(page->out, page->markdown ? "| " : "");
        flm_report_name(page, entry->function.frame);
        flm_put_text(page->out, page->markdown ? " |\n" : "\n");
        shown++;
    }
    flm_report_rest(page, listed, limit);
}

static flame_status write_top(const report *page, const flame_args *args, flame_error *err)
{
    (void)err;
    flm_report_heading(page);
    put_table(page, flm_report_limit(args));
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

static const flame_option options[] = {REPORT_OPTIONS};

const flame_plugin flm_emit_top = {
    PLUGIN(FLAME_EMITTER, "top", "Self and total weight per function, or a diff's changes"),
    WITH_OPTIONS(options),
    .emit = emit_top,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};

const flame_plugin flm_emit_markdown = {
    PLUGIN(FLAME_EMITTER, "markdown", "The table of top, for a pull request"),
    WITH_OPTIONS(options),
    .suffixes = "md|markdown",
    .emit = emit_markdown,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
