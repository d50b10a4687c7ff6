/* Making a canvas, and the boxes of its graph. */
#include "canvas/canvas.h"

#include "api/sized.h"
#include "draw/caption.h"
#include "draw/title.h"
#include "plugin/inferred.h"
#include "primitives/unicode.h"

#include <math.h>

/* While a search is on, what it does not find is mixed with this much of a grey. */
static const rgb FADED = 0xbcbcbc;
static const double FADED_PART = 0.9;

static const flame_option options[] = {
    METRIC_OPTION,   SORT_OPTION,        NORMALIZE_OPTION,
    PALETTE_OPTIONS, DIFF_COLOR_OPTIONS, RUN_TEST_OPTIONS,
};

const flame_plugin flm_canvas_options = {
    PLUGIN(FLAME_CORE, "canvas", "Drawing a graph in a program of one's own"),
    WITH_OPTIONS(options),
};

/* ---- Its life ---- */

static flame_status fill(flame_canvas *self, const flame_args *args, flame_error *err)
{
    report *page = &self->page;
    TRY(flm_args_check(args, err));
    TRY(flm_report_open(page, args, flm_view_request(args), err));
    TRY(flm_view_list_frames(page->view));
    self->colors = flm_palette(args, page->tree);
    if (page->is_diff)
        TRY(flm_changes_measure(page->view, page->tested ? page->table : NULL, args,
                                &self->changes));
    self->functions = flm_alloc(self->ctx, page->tree->frame_count, sizeof *self->functions);
    if (!self->functions)
        return FLAME_ERR_MEMORY;
    return flm_group_by_name(page->tree, true, self->functions);
}

static int32_t keep_written(void *user, const void *data, size_t len)
{
    flame_canvas *self = user;
    return flm_buffer_append(self->ctx, &self->written, data, len) != FLAME_OK;
}

flame_status flame_canvas_new(const flame_tree *tree, flame_opts opts, flame_canvas **out,
                              flame_error *err)
{
    if (out)
        *out = NULL;
    if (!tree || !out)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    const flame_context *ctx = flm_tree_ctx(tree);
    flame_canvas *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    *self = (flame_canvas){.ctx = ctx,
                           .page = {.tree = tree, .text = &self->text},
                           .listed_by = -1,
                           .subject = FLAME_NONE};
    flame_error cause = {0};
    flame_status status = flm_output_open(ctx, keep_written, self, &self->page.out);
    if (status == FLAME_OK)
        status = fill(self, &(flame_args){.opts = opts, .tables = {&flm_canvas_options}}, &cause);
    if (status == FLAME_OK)
        *out = self;
    else
        flame_canvas_free(self);
    return flm_error_finish(err, status, &cause);
}

void flame_canvas_free(flame_canvas *canvas)
{
    if (!canvas)
        return;
    const flame_context *ctx = canvas->ctx;
    size_t frame_count = canvas->page.tree->frame_count;
    flm_output_close(canvas->page.out, FLAME_OK);
    flm_free(ctx, canvas->functions, frame_count, sizeof *canvas->functions);
    flm_free(ctx, canvas->search.matches, frame_count, sizeof(bool));
    VECTOR_FREE(ctx, &canvas->search.rows);
    VECTOR_FREE(ctx, &canvas->listed);
    VECTOR_FREE(ctx, &canvas->written);
    VECTOR_FREE(ctx, &canvas->scratch);
    flm_call_links_free(ctx, &canvas->calls);
    flm_changes_free(&canvas->changes);
    flm_report_close(&canvas->page);
    flm_free(ctx, canvas, 1, sizeof *canvas);
}

const flame_view *flame_canvas_view(const flame_canvas *canvas)
{
    return canvas ? canvas->page.view : NULL;
}

/* ---- Texts ---- */

void flm_canvas_begin_box(flame_canvas *self, size_t columns)
{
    self->page.out->status = FLAME_OK;
    self->written.count = 0;
    self->text.column = 0;
    flm_report_fit(&self->page, columns);
}

void flm_canvas_end_text(flame_canvas *self)
{
    flm_put_char(self->page.out, '\0');
}

flame_status flm_canvas_end_box(flame_canvas *self, flame_frame_id frame, rgb fill, flame_box *out)
{
    if (flm_output_flush(self->page.out) != FLAME_OK)
        return FLAME_ERR_MEMORY;
    const bool *matches = self->search.matches;
    bool is_match = matches && frame != FLAME_NONE && matches[frame];
    flame_box box = {.caption = self->written.items,
                     .function = frame == FLAME_NONE ? FLAME_NONE : self->functions[frame],
                     .fill = matches && !is_match ? flm_color_mix(fill, FADED, FADED_PART) : fill};
    box.name = strchr(box.caption, '\0') + 1;
    box.figures = strchr(box.name, '\0') + 1;
    box.flags |= is_match ? FLAME_BOX_MATCH : 0;
    box.flags |= flm_color_is_dark(box.fill) ? FLAME_BOX_DARK : 0;
    return flm_sized_write(out, out->size, &box, sizeof box);
}

size_t flm_canvas_put_name(flame_canvas *self, flame_frame_id frame, size_t columns)
{
    flame_output *out = self->page.out;
    flame_str name = flm_report_full_name(&self->page, frame);
    fitted_caption caption;
    if (flm_caption_fit(self->ctx, name, columns, false, &self->scratch, &caption) != FLAME_OK) {
        out->status = FLAME_ERR_MEMORY;
        return 0;
    }
    flm_put_text(out, caption.lead);
    flm_put_escaped(out, FLAME_ESCAPE_TERMINAL, caption.text);
    flm_put_text(out, caption.trail);
    if (caption.text.len < name.len)
        return 0;
    size_t left = columns - flm_text_width(name);
    char mark = (char)(frame == FLAME_NONE ? '\0' : flm_frame_mark(self->page.tree, frame));
    if (!mark || left < MARK_BYTES)
        return mark ? 0 : left;
    flm_put_format(out, "_[%c]", mark);
    return left - MARK_BYTES;
}

/* ---- Boxes ---- */

static number_text share_of(const report *page, int64_t weight, uint32_t places)
{
    return flm_human_share((double)weight / page->whole, places, "%");
}

static void put_caption(flame_canvas *self, const flame_row *row, change_look look, size_t columns)
{
    const report *page = &self->page;
    if (look.word && columns >= CUE_COLUMNS) {
        flm_put_text(page->out, look.cue);
        columns -= CUE_COLUMNS;
    }
    size_t left = flm_canvas_put_name(self, row->frame, columns);
    number_text note = share_of(page, row->total, 0);
    if (page->is_diff)
        note = look.word ? flm_report_growth(page, row->total, row->base_total) : (number_text){0};
    if (note.len && note.len < left)
        flm_put_format(page->out, " %s", note.text);
}

static void put_weight(const report *page, int64_t weight, int64_t base_weight)
{
    number_text after = flm_human_weight(page->metric, (double)weight * page->scale);
    if (!page->is_diff) {
        flm_put_format(page->out, "%s (%s)", after.text, share_of(page, weight, 2).text);
        return;
    }
    number_text before = flm_human_weight(page->metric, (double)base_weight * page->base_scale);
    number_text growth = flm_report_growth(page, weight, base_weight);
    flm_put_format(page->out, growth.len ? "%s to %s (%s)" : "%s to %s%s", before.text, after.text,
                   growth.text);
}

static void put_figures(const flame_canvas *self, uint32_t index, const flame_row *row)
{
    const report *page = &self->page;
    put_weight(page, row->total, row->base_total);
    if (page->tested && fabs(self->changes.rows[index].total) < 1)
        flm_put_text(page->out, ", within noise");
    flm_put_text(page->out, "; self ");
    put_weight(page, row->self, row->base_self);
    if (page->is_diff && page->by_share)
        flm_put_text(page->out, "; before is scaled");
}

static void put_title(const report *page)
{
    title_text recording = flm_recording_title(page->tree);
    const char *title = flm_tree_get_meta(page->tree, "title");
    title = title ? title : recording.text;
    flm_put_escaped(page->out, FLAME_ESCAPE_TERMINAL, flm_str(title));
    flm_put_text(page->out, flm_title_ending(page->tree, title));
}

static void put_totals(const flame_canvas *self, const flame_row *root)
{
    const canvas_search *search = &self->search;
    flm_report_totals(&self->page);
    if (!search->matches)
        return;
    double share = (double)search->covered_width / fmax((double)root->width, 1);
    flm_put_format(self->page.out, "; %s in %s %s", flm_human_share(share, 2, "%").text,
                   flm_format_grouped((int64_t)search->rows.count, 0).text,
                   search->rows.count == 1 ? "match" : "matches");
}

flame_status flame_canvas_box(flame_canvas *canvas, uint32_t row, size_t columns, flame_box *out)
{
    if (!canvas || !out || row >= canvas->page.view->count)
        return FLAME_ERR_ARGUMENT;
    flame_row weights = flm_view_row(canvas->page.view, row);
    change_look look = {0};
    if (canvas->page.is_diff)
        look = flm_change_look(&canvas->changes, row);
    else
        look.fill = flm_palette_color(&canvas->colors, weights.frame);

    flm_canvas_begin_box(canvas, 0);
    put_caption(canvas, &weights, look, columns);
    flm_canvas_end_text(canvas);
    if (row)
        flm_canvas_put_name(canvas, weights.frame, SIZE_MAX);
    else
        put_title(&canvas->page);
    flm_canvas_end_text(canvas);
    if (row)
        put_figures(canvas, row, &weights);
    else
        put_totals(canvas, &weights);
    flm_canvas_end_text(canvas);
    return flm_canvas_end_box(canvas, weights.frame, look.fill, out);
}
