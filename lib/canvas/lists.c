/* A canvas's lists of functions. Each is made when it is first asked for. */
#include "canvas/canvas.h"
#include "primitives/sort.h"

static int compare_totals(const void *user, uint32_t first, uint32_t second)
{
    const table_entry *entries = user;
    return COMPARE(flm_magnitude(entries[second].function.total),
                   flm_magnitude(entries[first].function.total));
}

static flame_status list_functions(flame_canvas *self, int32_t list)
{
    const flame_table *table = self->page.table;
    const bool *matches = self->search.matches;
    if (self->listed_by == list)
        return FLAME_OK;
    self->listed_by = -1;
    self->listed.count = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        if (!matches || matches[table->entries[i].function.frame])
            TRY(VECTOR_PUSH(self->ctx, &self->listed, i));
    }
    if (list == FLAME_LIST_BY_TOTAL)
        TRY(flm_sort_ids(self->ctx, self->listed.items, self->listed.count, compare_totals,
                         table->entries));
    self->listed_by = list;
    return FLAME_OK;
}

static flame_status list_calls(flame_canvas *self, uint32_t subject)
{
    const flame_table *table = self->page.table;
    if (self->subject == subject)
        return FLAME_OK;
    self->subject = FLAME_NONE;
    bool *is_subject = flm_alloc_zeroed(self->ctx, table->count, sizeof *is_subject);
    if (!is_subject)
        return FLAME_ERR_MEMORY;
    is_subject[subject] = true;
    flame_status status = flm_find_calls(self->page.view, table, is_subject, &self->calls);
    flm_free(self->ctx, is_subject, table->count, sizeof *is_subject);
    TRY(status);
    self->subject = subject;
    self->caller_count = 0;
    for (size_t i = 0; i < self->calls.links.count; i++)
        self->caller_count += !self->calls.links.items[i].is_callee;
    return FLAME_OK;
}

static bool is_of_calls(int32_t list)
{
    return list == FLAME_LIST_CALLERS || list == FLAME_LIST_CALLEES;
}

/* `*count` leaves the titles out. */
static flame_status make_list(flame_canvas *self, int32_t list, flame_frame_id function,
                              size_t *count)
{
    report *page = &self->page;
    if (!page->table)
        TRY(flm_table_from_view(page->view, &(flame_args){.tables = {&flm_canvas_options}},
                                &page->table));
    *count = 0;
    if (!is_of_calls(list)) {
        TRY(list_functions(self, list));
        *count = self->listed.count;
    } else if (flm_table_find(page->table, function)) {
        TRY(list_calls(self, page->table->function_of[function]));
        size_t callee_count = self->calls.links.count - self->caller_count;
        *count = list == FLAME_LIST_CALLERS ? self->caller_count : callee_count;
    }
    return FLAME_OK;
}

static void put_titles(const report *page, int32_t list)
{
    static const char *const titles[] = {
        [FLAME_LIST_BY_SELF] = "Function",
        [FLAME_LIST_BY_TOTAL] = "Function, by total",
        [FLAME_LIST_CALLERS] = "Called from",
        [FLAME_LIST_CALLEES] = "Calls",
    };
    if (is_of_calls(list))
        flm_report_weight_titles(page, "Total");
    else
        flm_report_function_titles(page);
    flm_report_put(page, titles[list]);
}

/* Returns the function's frame. */
static flame_frame_id put_cells(const flame_canvas *self, int32_t list, size_t index)
{
    const report *page = &self->page;
    const table_entry *entries = page->table->entries;
    if (!is_of_calls(list)) {
        const flame_function *function = &entries[self->listed.items[index]].function;
        flm_report_function_cells(page, function);
        return function->frame;
    }
    size_t first = list == FLAME_LIST_CALLEES ? self->caller_count : 0;
    const call_link *link = flm_call_link(&self->calls, first + index);
    flame_frame_id frame = entries[link->neighbour].function.frame;
    flm_report_weight(page, link->total, link->base_total, flm_report_shows_change(page, frame));
    return frame;
}

flame_status flame_canvas_line(flame_canvas *canvas, int32_t list, flame_frame_id function,
                               size_t line, size_t columns, flame_box *out, size_t *count)
{
    if (!canvas || !out || !count || list < FLAME_LIST_BY_SELF || list > FLAME_LIST_CALLEES)
        return FLAME_ERR_ARGUMENT;
    if (function != FLAME_NONE && function >= canvas->page.tree->frame_count)
        return FLAME_ERR_ARGUMENT;
    TRY(make_list(canvas, list, function, count));
    ++*count;

    flame_frame_id frame = FLAME_NONE;
    flm_canvas_begin_box(canvas, columns);
    if (line == 0) {
        put_titles(&canvas->page, list);
    } else if (line < *count) {
        frame = put_cells(canvas, list, line - 1);
        flm_canvas_put_name(canvas, frame, columns - flm_min_size(canvas->text.column, columns));
    }
    flm_canvas_end_text(canvas);
    if (frame != FLAME_NONE)
        flm_canvas_put_name(canvas, frame, SIZE_MAX);
    flm_canvas_end_text(canvas);
    flm_canvas_end_text(canvas);
    return flm_canvas_end_box(canvas, frame, flm_palette_color(&canvas->colors, frame), out);
}
