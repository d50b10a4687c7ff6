#include "draw/change.h"

#include "check/check.h"
#include "primitives/hash.h"

#include <math.h>

/* The SVG's web/layout.js has the same cues. */
static const struct {
    const char *word, *cue;
    double sample_strength;
} KINDS[] = {
    [CHANGE_NEW] = {"new", "+ ", 1},
    [CHANGE_GREW] = {"grew", "\xe2\x96\xb2 ", 0.7},
    [CHANGE_NONE] = {NULL, "", 0},
    [CHANGE_SHRANK] = {"shrank", "\xe2\x96\xbc ", -0.7},
    [CHANGE_GONE] = {"gone", "\xe2\x88\x92 ", -1},
};

enum { DARKEST_UNCHANGED = 0xc6c6c6 };

static double change_of(const flame_view *view, int64_t before, int64_t after)
{
    return (double)after - (double)before * view->base_scale;
}

double flm_larger_side(const flame_view *view, const flame_row *row)
{
    return fmax(fabs((double)row->total), fabs((double)row->base_total * view->base_scale));
}

flame_status flm_changes_measure(const flame_view *view, const flame_table *tested,
                                 const flame_args *args, view_changes *out)
{
    const flame_context *ctx = flm_tree_ctx(view->tree);
    *out = (view_changes){.view = view,
                          .rows = flm_alloc_zeroed(ctx, view->count, sizeof(row_change)),
                          .by = (diff_color)flame_args_int(args, "diff-color"),
                          .negate = flm_args_bool(args, "negate")};
    uint8_t *is_significant = out->rows ? flm_alloc(ctx, view->count, 1) : NULL;
    if (!is_significant)
        return FLAME_ERR_MEMORY;
    if (tested)
        flm_mark_significant_rows(tested, view, is_significant);

    for (size_t index = view->count; index-- > 0;) {
        flame_row row = flm_view_row(view, index);
        row_change *change = &out->rows[index];
        if (!tested || is_significant[index])
            change->self = change_of(view, row.base_self, row.self);
        double actual = change_of(view, row.base_total, row.total);
        /* A total counts as far as significant changes explain it. */
        double explained = tested ? change->total + change->self : actual;
        if (index)
            out->rows[row.parent].total += explained;
        change->total = fmax(fmin(0, actual), fmin(explained, fmax(0, actual)));
    }
    flm_free(ctx, is_significant, view->count, 1);
    return FLAME_OK;
}

void flm_changes_free(view_changes *self)
{
    if (self->rows)
        flm_free(flm_tree_ctx(self->view->tree), self->rows, self->view->count, sizeof *self->rows);
}

double flm_change_strength(const flame_view *view, const flame_row *row, double change)
{
    flame_row root = flm_view_row(view, 0);
    return flm_diff_strength(change, flm_larger_side(view, row), flm_larger_side(view, &root));
}

change_kind flm_change_kind(const flame_row *row, double change)
{
    if (change == 0)
        return CHANGE_NONE;
    if (change > 0)
        return row->base_total == 0 ? CHANGE_NEW : CHANGE_GREW;
    return row->total == 0 ? CHANGE_GONE : CHANGE_SHRANK;
}

static change_look look_of(const view_changes *self, change_kind kind, double strength)
{
    rgb fill = flm_diff_color(self->negate ? -strength : strength);
    return (change_look){fill, KINDS[kind].word, KINDS[kind].cue};
}

change_look flm_change_sample(const view_changes *self, change_kind kind)
{
    return look_of(self, kind, KINDS[kind].sample_strength);
}

/* The change of the total that a heading gives, before any scaling. */
static double measured_change(const flame_view *view)
{
    flame_row root = flm_view_row(view, 0);
    double by_runs = flm_base_scale(view->tree, view->metric, false);
    return (double)root.total - (double)root.base_total * by_runs;
}

change_look flm_change_look(const view_changes *self, size_t row)
{
    const flame_view *view = self->view;
    flame_row weights = flm_view_row(view, row);
    const row_change *change = &self->rows[row];
    bool on_one_side = weights.total == 0 || weights.base_total == 0;
    bool by_self = self->by == DIFF_COLOR_SELF && !on_one_side;
    double strength = flm_change_strength(view, &weights, by_self ? change->self : change->total);
    if (row == 0 && strength * measured_change(view) < 0)
        strength = 0; /* scaling must not give the root the opposite colour */
    change_look look = look_of(self, flm_change_kind(&weights, strength), strength);
    if (strength == 0) { /* shades of grey keep neighbours apart */
        flame_str name = row ? flm_frame_name(view->tree, weights.frame) : STR("all");
        double shade = (double)(flm_hash(name.data, name.len, 0) & 255) / 255;
        look.fill = flm_color_mix(look.fill, DARKEST_UNCHANGED, shade);
    }
    return look;
}
