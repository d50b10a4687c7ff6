/* The emitter "source": the lines of functions, each with its weight. */
#include "draw/source.h"

#include "draw/report.h"
#include "options/pattern.h"

enum { LINE_NUMBER_COLUMNS = 6 };

typedef struct line_weights {
    int64_t self, total, base_total;
    uint32_t covered; /* the end of its latest outermost call */
} line_weights;

typedef struct listing {
    const report *page;
    const flame_args *args;
    source_index index;
    line_weights *weights; /* per line of the index */
    source_file file;
    pattern *wanted;
} listing;

static flame_status weigh_lines(listing *self, flame_error *err)
{
    flame_view *view = NULL;
    view_request whole = {.metric = flm_args_text(self->args, "metric"), .lossless = true};
    TRY(flm_view_new(self->page->tree, whole, &view, err));
    for (uint32_t index = 1; index < view->count; index++) {
        flame_row row = flm_view_row(view, index);
        if (self->index.line_of[row.frame] == FLAME_NONE)
            continue;
        line_weights *line = &self->weights[self->index.line_of[row.frame]];
        line->self += row.self;
        if (index >= line->covered)
            *line = (line_weights){line->self, line->total + row.total,
                                   line->base_total + row.base_total, row.end};
    }
    flame_view_free(view);
    return FLAME_OK;
}

static void put_weight(const report *page, double weight)
{
    flm_report_cell(page, weight != 0 ? flm_human_weight(page->metric, weight).text : ".",
                    page->weight_columns);
}

static void put_line(const listing *self, uint32_t number, line_weights weights)
{
    const report *page = self->page;
    put_weight(page, page->is_diff ? (double)weights.base_total * page->base_scale
                                   : (double)weights.self);
    put_weight(page, (double)weights.total * page->scale);
    flm_report_cell(page, flm_format_decimal(number, 0).text, LINE_NUMBER_COLUMNS);
    if (number <= self->file.ends.count)
        flm_report_text(page, flm_source_text(&self->file, number));
    flm_report_put(page, "\n");
}

static flame_status start_file(listing *self, flame_frame_id function, string_id file)
{
    const report *page = self->page;
    flame_str path = flm_tree_string(page->tree, file);
    TRY(flm_source_load(flm_tree_ctx(page->tree), self->args, path, &self->file));
    flm_report_put(page, "\n");
    flm_report_name(page, function);
    flm_report_say(page, " in ");
    flm_report_text(page, path);
    flm_report_say(page,
                   self->file.ends.count ? "\n" : " (not found; see the option source-path)\n");
    flm_report_cell(page, page->is_diff ? "Before" : "Self", page->weight_columns);
    flm_report_cell(page, page->is_diff ? "After" : "Total", page->weight_columns);
    flm_report_put(page, "  Line\n");
    return FLAME_OK;
}

static flame_status put_function(listing *self, uint32_t entry)
{
    const flame_table *table = self->page->table;
    const source_line *previous = NULL;
    for (size_t i = 0; i < self->index.lines.count; i++) {
        const source_line *at = &self->index.lines.items[i];
        if (table->function_of[at->function] != entry)
            continue;
        if (!previous || previous->file != at->file)
            TRY(start_file(self, at->function, at->file));
        else if (previous->last + 1 < at->first && self->file.ends.count)
            flm_report_put(self->page, "...\n");
        for (uint32_t number = at->first; number <= at->last; number++) {
            if (number == at->line || number <= self->file.ends.count)
                put_line(self, number, number == at->line ? self->weights[i] : (line_weights){0});
        }
        previous = at;
    }
    return FLAME_OK;
}

static flame_status put_functions(listing *self, bool *has_lines, flame_error *err)
{
    const report *page = self->page;
    const flame_table *table = page->table;
    size_t matches = 0, limit = flm_report_limit(self->args);
    TRY(weigh_lines(self, err));
    for (size_t i = 0; i < self->index.lines.count; i++) {
        if (flm_table_find(table, self->index.lines.items[i].function))
            has_lines[table->function_of[self->index.lines.items[i].function]] = true;
    }
    flm_report_heading(page);
    flm_report_scaling_note(page);
    for (uint32_t i = 0; i < table->count; i++) {
        bool is_listed = has_lines[i];
        if (is_listed && self->wanted)
            TRY(flm_pattern_matches(self->wanted,
                                    flm_report_full_name(page, table->entries[i].function.frame),
                                    &is_listed, err));
        if (is_listed && matches++ < limit)
            TRY(put_function(self, i));
    }
    if (matches == 0)
        flm_report_say(
            page, self->index.lines.count
                      ? "\nNo function with lines matches.\n"
                      : "\nThis profile has no lines. Native code needs debug information (-g).\n");
    flm_report_rest(page, matches, limit);
    return FLAME_OK;
}

static flame_status write_source(const report *page, const flame_args *args, flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(page->tree);
    const char *function = flm_args_text(args, "function");
    listing self = {.page = page, .args = args};
    flame_status status = flm_source_index(page->tree, &self.index);
    self.weights = flm_alloc_zeroed(ctx, self.index.lines.count, sizeof *self.weights);
    bool *has_lines = flm_alloc_zeroed(ctx, page->table->count, sizeof *has_lines);
    if (status == FLAME_OK && function)
        status = flm_pattern_new(ctx, args, "function", function, &self.wanted, err);
    if (status == FLAME_OK)
        status =
            self.weights && has_lines ? put_functions(&self, has_lines, err) : FLAME_ERR_MEMORY;
    if (self.wanted)
        flm_pattern_free(self.wanted);
    flm_free(ctx, has_lines, page->table->count, sizeof *has_lines);
    flm_free(ctx, self.weights, self.index.lines.count, sizeof *self.weights);
    flm_source_free(ctx, &self.file);
    flm_source_index_free(&self.index);
    return status;
}

static flame_status emit_source(void *user, const flame_args *args, const flame_tree *tree,
                                flame_output *out, flame_error *err)
{
    (void)user;
    return flm_report_functions((report){.out = out, .tree = tree}, args, write_source, err);
}

static const flame_option options[] = {
    FUNCTION_OPTION, SOURCE_PATH_OPTION, REPORT_OPTIONS, COLUMNS_OPTION, PATTERN_OPTIONS,
};

const flame_plugin flm_emit_source = {
    PLUGIN(FLAME_EMITTER, "source", "The source code of functions, with weights by line"),
    WITH_OPTIONS(options),
    .emit = emit_source,
    .prepare = flm_prepare_function,
    .needs = FLAME_NEEDS_LINES,
};
