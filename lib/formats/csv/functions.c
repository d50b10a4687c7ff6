/* The emitter "csv": the table of functions. */
#include "draw/report.h"
#include "formats/csv/cells.h"
#include "view/group_table.h"

enum { MOST_GROUP_COLUMNS = 250 };

static void put_titles(const report *page, const group_table *groups, csv_writer *to)
{
    flm_csv_plain(to, "function,module,file,self,self_share,total,total_share");
    if (page->is_diff)
        flm_csv_plain(to, "base_self,base_total,change,verdict");
    for (size_t i = 0; i < groups->columns.count; i++)
        flm_csv_text(to, groups->columns.items[i].title);
    if (groups->left_out)
        flm_csv_text(to, STR("[other]"));
    flm_csv_end_row(to);
}

static void put_function(const report *page, const flame_function *function, csv_writer *to)
{
    static const char *const verdicts[] = {"untested", "noise", "grew", "shrank"};
    flame_frame frame =
        function->frame == FLAME_NONE ? (flame_frame){0} : flm_frame(page->tree, function->frame);
    uint32_t decimals = page->metric->decimals;
    double whole = page->is_diff ? (double)flm_view_row(page->view, 0).total : page->whole;
    flm_csv_text(to, flm_report_full_name(page, function->frame));
    flm_csv_text(to, function->flags & FLAME_FUNCTION_SEVERAL_MODULES ? STR("") : frame.module);
    flm_csv_text(to, function->flags & FLAME_FUNCTION_SEVERAL_FILES ? STR("") : frame.file);
    flm_csv_weight(to, function->self, decimals);
    flm_csv_share(to, (double)function->self, whole);
    flm_csv_weight(to, function->total, decimals);
    flm_csv_share(to, (double)function->total, whole);
    if (!page->is_diff)
        return;
    flm_csv_weight(to, function->base_self, decimals);
    flm_csv_weight(to, function->base_total, decimals);
    flm_csv_share(to, function->change, 1);
    flm_csv_plain(to, verdicts[function->verdict]);
}

static void put_table(const report *page, const group_table *groups)
{
    csv_writer to = {.out = page->out};
    put_titles(page, groups, &to);
    for (size_t row = 0; row < page->table->count; row++) {
        put_function(page, &page->table->entries[row].function, &to);
        for (size_t i = 0; i < groups->columns.count + (groups->left_out > 0); i++)
            flm_csv_weight(&to, flm_group_cell(groups, row, i), page->metric->decimals);
        flm_csv_end_row(&to);
    }
}

static flame_status write_csv(const report *page, const flame_args *args, flame_error *err)
{
    (void)args, (void)err;
    group_table groups;
    flame_status status = flm_group_table_new(page->table, SIZE_MAX, MOST_GROUP_COLUMNS, &groups);
    if (status == FLAME_OK)
        put_table(page, &groups);
    flm_group_table_free(&groups);
    return status;
}

static flame_status emit_csv(void *user, const flame_args *args, const flame_tree *tree,
                             flame_output *out, flame_error *err)
{
    (void)user;
    return flm_report_functions((report){.out = out, .tree = tree}, args, write_csv, err);
}

static const flame_option options[] = {METRIC_OPTION, NORMALIZE_OPTION, RUN_TEST_OPTIONS};

const flame_plugin flm_emit_csv = {
    PLUGIN(FLAME_EMITTER, "csv", "Every function's self and total weight, for a spreadsheet"),
    WITH_OPTIONS(options),
    .suffixes = "csv",
    .emit = emit_csv,
};
