/* The emitter "tree": an indented call tree. */
#include "draw/report.h"

/* Deeper rows give their depth as a number, which keeps the output linear. */
enum { MAX_INDENT = 100 };

/* `continues` tells, per depth, whether the open row there has a later sibling. */
static void put_guides(flame_output *out, const bool *continues, uint32_t depth)
{
    for (uint32_t level = 1; level < depth && level < MAX_INDENT; level++)
        flm_put_text(out, continues[level] ? "│ " : "  ");
    if (depth > MAX_INDENT)
        flm_put_format(out, "[%u] ", (unsigned)depth);
    else if (depth > 0)
        flm_put_text(out, continues[depth] ? "├ " : "└ ");
}

static flame_status write_tree(const report *page, const flame_args *args, flame_error *err)
{
    (void)args, (void)err;
    const flame_view *view = page->view;
    flm_report_heading(page);
    flm_report_scaling_note(page);
    if (page->tested)
        flm_put_text(page->out, "Changes are given only for functions whose own is significant.\n");
    flm_put_char(page->out, '\n');
    flm_report_weight_titles(page, "Total");
    if (!page->is_diff)
        flm_report_weight_titles(page, "Self");
    flm_put_text(page->out, "Function\n");

    bool continues[MAX_INDENT + 1] = {false};
    for (size_t index = 0; index < view->count && page->out->status == FLAME_OK; index++) {
        flame_row row = flm_view_row(view, index);
        if (index > 0 && row.depth <= MAX_INDENT)
            continues[row.depth] = row.end < view->entries[row.parent].end;
        flm_report_weight(page, row.total, row.base_total,
                          flm_report_shows_change(page, row.frame));
        if (!page->is_diff)
            flm_report_weight(page, row.self, 0, true);
        put_guides(page->out, continues, row.depth);
        flm_report_name(page, row.frame);
        flm_put_char(page->out, '\n');
    }
    if (view->omitted > 0) {
        number_text omitted = flm_format_grouped((int64_t)view->omitted, 0);
        flm_put_format(page->out, "\n%s more under --min-share not shown.\n", omitted.text);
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
};

const flame_plugin flm_emit_tree = {
    PLUGIN(FLAME_EMITTER, "tree", "An indented call tree, heaviest first"),
    WITH_OPTIONS(options),
    .flags = FLAME_PLUGIN_VIEW,
    .emit = emit_tree,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
