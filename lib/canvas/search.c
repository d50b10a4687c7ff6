/* Searching a canvas, and stepping through the matches. */
#include "canvas/canvas.h"
#include "ops/reshape.h"

static flame_status match_frames(flame_canvas *self, const char *text, bool matches_case,
                                 bool *matches, flame_error *err)
{
    flame_str source;
    flame_str mode = matches_case ? STR("") : STR("(?i)");
    TRY(BUFFER_JOIN(self->ctx, &self->scratch, &source, mode, (flame_str){text, strlen(text) + 1}));
    frame_query query = {"search", text, source.data, BY_NAME};
    return flm_match_frames(self->page.tree, &(flame_args){0}, query, matches, err);
}

static flame_status match_rows(const flame_canvas *self, canvas_search *found)
{
    const flame_view *view = self->page.view;
    uint32_t covered = 0;
    for (uint32_t index = 1; index < view->count; index++) {
        if (!found->matches[flm_view_frame(view, index)])
            continue;
        TRY(VECTOR_PUSH(self->ctx, &found->rows, index));
        if (index >= covered) {
            flame_row row = flm_view_row(view, index);
            covered = row.end;
            found->covered_width += row.width;
        }
    }
    return FLAME_OK;
}

static flame_status find(flame_canvas *self, const char *text, bool matches_case,
                         canvas_search *found, flame_error *err)
{
    found->matches = flm_alloc(self->ctx, self->page.tree->frame_count, sizeof(bool));
    if (!found->matches)
        return FLAME_ERR_MEMORY;
    TRY(match_frames(self, text, matches_case, found->matches, err));
    return match_rows(self, found);
}

flame_status flame_canvas_search(flame_canvas *canvas, const char *text, int32_t match_case,
                                 flame_error *err)
{
    if (!canvas || !text)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_error cause = {0};
    canvas_search found = {0};
    flame_status status = *text ? find(canvas, text, match_case, &found, &cause) : FLAME_OK;
    canvas_search unused = status == FLAME_OK ? canvas->search : found;
    if (status == FLAME_OK) {
        canvas->search = found;
        canvas->listed_by = -1;
    }
    flm_free(canvas->ctx, unused.matches, canvas->page.tree->frame_count, sizeof(bool));
    VECTOR_FREE(canvas->ctx, &unused.rows);
    return flm_error_finish(err, status, &cause);
}

/* Matches go by this: the widest first, and of equal ones the leftmost. */
typedef struct match_rank {
    int64_t width;
    uint32_t row;
} match_rank;

static bool precedes(match_rank a, match_rank b, int32_t direction)
{
    int order = a.width != b.width ? COMPARE(b.width, a.width) : COMPARE(a.row, b.row);
    return direction < 0 ? order > 0 : order < 0;
}

static match_rank rank_of(const flame_view *view, uint32_t row)
{
    return (match_rank){flm_view_row(view, row).width, row};
}

uint32_t flame_canvas_next_match(const flame_canvas *canvas, uint32_t row, int32_t direction)
{
    if (!canvas || !canvas->search.matches || row >= canvas->page.view->count)
        return FLAME_NONE;
    const flame_view *view = canvas->page.view;
    const canvas_search *search = &canvas->search;
    bool is_at_match = row && search->matches[flm_view_frame(view, row)];
    match_rank from = rank_of(view, row);
    match_rank first = {.row = FLAME_NONE};
    match_rank next = {.row = FLAME_NONE};
    for (size_t i = 0; i < search->rows.count; i++) {
        match_rank each = rank_of(view, search->rows.items[i]);
        if (first.row == FLAME_NONE || precedes(each, first, direction))
            first = each;
        bool comes_later = is_at_match && precedes(from, each, direction);
        if (comes_later && (next.row == FLAME_NONE || precedes(each, next, direction)))
            next = each;
    }
    return next.row == FLAME_NONE ? first.row : next.row;
}
