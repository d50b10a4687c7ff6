/* The emitter "tree": an indented call tree. */
#include "draw/report.h"

/* Deeper rows give their depth as a number, which keeps the output linear. */
enum { MAX_INDENT = 100, ROOM_FOR_NAME = 26 };

/* `continues` tells, per depth, whether the open row there has a later sibling. */
static void put_guides(const report *page, const bool *continues, uint32_t depth)
{
    size_t taken = page->text->column + ROOM_FOR_NAME, most = MAX_INDENT;
    if (page->columns)
        most = flm_min_size(most, 1 + (page->columns - flm_min_size(taken, page->columns)) / 2);
    for (uint32_t level = 1; level < depth && level < most; level++)
        flm_report_put(page, continues[level] ? "│ " : "  ");
    if (depth > most) {
        flm_report_say(page, "[%u]", (unsigned)depth);
        flm_report_put(page, " ");
    } else if (depth > 0) {
        flm_report_put(page, continues[depth] ? "├ " : "└ ");
    }
}

static flame_status write_tree(const report *page, const flame_args *args, flame_error *err)
{
    (void)args, (void)err;
    const flame_view *view = page->view;
    flm_report_heading(page);
    flm_report_scaling_note(page);
    if (page->tested)
        flm_report_say(page, "Changes are given only for functions whose own is significant.\n");
    flm_report_put(page, "\n");
    flm_report_weight_titles(page, "Total");
    if (!page->is_diff)
        flm_report_weight_titles(page, "Self");
    flm_report_put(page, "Function\n");

    bool continues[MAX_INDENT + 1] = {false};
    for (size_t index = 0; index < view->count && page->out->status == FLAME_OK; index++) {
        flame_row row = flm_view_row(view, index);
        if (index > 0 && row.depth <= MAX_INDENT)
            continues[row.depth] = row.end < view->entries[row.parent].end;
        flm_report_weight(page, row.total, row.base_total,
                          flm_report_shows_change(page, row.frame));
        if (!page->is_diff)
            flm_report_weight(page, row.self, 0, true);
        put_guides(page, continues, row.depth);
        flm_report_name(page, row.frame);
        flm_report_put(page, "\n");
    }
    if (view->omitted > 0) {
        number_text omitted = flm_format_grouped((int64_t)view->omitted, 0);
        flm_report_say(page, "\n%s more under min-share not shown.\n", omitted.text);
    }
    return FLAME_OK;
}

static flame_status emit_tree(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    report page = {.out = out, .tree = tree};
    return flm_report_rows(page, args, flm_view_request(args), write_tree, err);
}

static const flame_option options[] = {
    REAL_OPTION("min-share", "0.5", "0..100",
                "Leave out frames under this percentage of the whole"),
    RUN_TEST_OPTIONS,
    COLUMNS_OPTION,
};

const flame_plugin flm_emit_tree = {
    PLUGIN(FLAME_EMITTER, "tree", "An indented call tree, heaviest first"),
    WITH_OPTIONS(options),
    .flags = FLAME_PLUGIN_VIEW,
    .emit = emit_tree,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
