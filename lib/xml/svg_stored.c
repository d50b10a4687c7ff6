#include "svg_stored.h"

#include "svg_tooltip.h"

#include <math.h>

/* The numbers in `data-f`. */
enum { DEPTH, X, TOTAL, SELF, BEFORE_TOTAL, BEFORE_SELF, FIGURES };

static flame_status damaged(const svg_stored *s, const char *attribute)
{
    return flm_failf(s->doc->in, FLAME_ERR_FORMAT, "this %s is not as libflame writes it",
                     attribute);
}

/* ---- The root element ---- */

/* Adds an attribute's value and a NUL to the text. */
static flame_status append_attribute(svg_stored *s, const xml_element *element, const char *name)
{
    flame_str value = flm_xml_attribute(element, name);
    TRY(flm_xml_append(s->doc, &s->text, value.data, value.len, 1));
    return flm_xml_append(s->doc, &s->text, "", 1, 1);
}

static flame_status add_metrics(svg_stored *s, const xml_element *root)
{
    int64_t decimals = 0;
    flame_str decimals_text = flm_xml_attribute(root, "data-decimals");
    if (decimals_text.data && (!flm_text_integer(decimals_text, &decimals) || decimals < 0 ||
                               decimals > FLAME_MAX_DECIMALS))
        return damaged(s, "data-decimals");
    TRY(append_attribute(s, root, "data-metric"));
    size_t unit_start = s->text.count;
    TRY(append_attribute(s, root, "data-unit"));
    const char *name = s->text.items;
    flame_metric metric = {
        .size = sizeof metric,
        .name = name[0] ? name : "samples",
        .unit = name[unit_start] ? name + unit_start : NULL,
        .decimals = (uint32_t)decimals,
    };
    TRY(flame_tree_add_metric(s->doc->tree, &metric, NULL));
    s->sides = flm_xml_attribute(root, "data-diff").data ? SIDES : 1;
    flame_str ratio = flm_xml_attribute(root, "data-runs-ratio");
    int64_t digits = 0;
    uint32_t places = 0;
    if (ratio.data &&
        (s->sides != SIDES ||
         flame_decimal_parse(ratio.data, ratio.len, &digits, &places) != FLAME_OK || digits <= 0))
        return damaged(s, "data-runs-ratio");
    s->runs_ratio = (double)digits / pow(10, places);
    metric.flags = FLAME_METRIC_BASELINE;
    return s->sides == SIDES ? flame_tree_add_metric(s->doc->tree, &metric, NULL) : FLAME_OK;
}

static flame_status start_document(svg_stored *s, const xml_element *root)
{
    if (!flm_str_is(flm_xml_attribute(root, "data-libflame"), "1"))
        return flm_failf(s->doc->in, FLAME_ERR_UNSUPPORTED,
                         "this SVG stores its values in a way that needs a newer libflame");
    s->has_omissions = flm_xml_attribute(root, "data-omitted").data != NULL;
    TRY(add_metrics(s, root));
    s->text.count = 0;
    TRY(append_attribute(s, root, "data-title"));
    return s->text.count > 1 ? flame_tree_set_meta(s->doc->tree, "title", s->text.items) : FLAME_OK;
}

/* ---- Frames ---- */

static stored_frame *path_frame(const svg_stored *s, size_t depth)
{
    return (stored_frame *)s->path.items + depth;
}

static flame_status add_self(const svg_stored *s, flame_node_id node, const int64_t *values)
{
    if (s->runs_ratio == 0)
        return flame_tree_add(s->doc->tree, node, values, s->sides);
    double before = (double)values[1] * s->runs_ratio * (double)s->finer;
    int64_t scaled[SIDES] = {0, fabs(before) < 0x1p63 ? llround(before) : 0};
    if (fabs(before) >= 0x1p63 || __builtin_mul_overflow(values[0], s->finer, &scaled[0]))
        return FLAME_ERR_OVERFLOW;
    return flame_tree_add(s->doc->tree, node, scaled, SIDES);
}

/* The picture has no columns for runs, so the before side is read as it compares with the other. */
static flame_status make_room_for_ratio(svg_stored *s)
{
    flame_metric metric = {.size = sizeof metric};
    TRY(flame_tree_metric(s->doc->tree, 0, &metric));
    double most = fmax(fabs((double)s->next.unclaimed[0]),
                       fabs((double)s->next.unclaimed[1]) * s->runs_ratio);
    for (s->finer = 1; s->finer < 100 && most < 1e12 && metric.decimals < FLAME_MAX_DECIMALS;
         s->finer *= 10)
        metric.decimals++;
    return flame_tree_raise_decimals(s->doc->tree, 0, metric.decimals);
}

/* What a frame's drawn callees leave of its total is its own. */
static flame_status shorten_path(svg_stored *s, size_t count)
{
    while (s->path.count > count) {
        const stored_frame *frame = path_frame(s, --s->path.count);
        TRY(add_self(s, frame->node, frame->unclaimed));
    }
    return FLAME_OK;
}

static flame_status add_frame(svg_stored *s, flame_str name)
{
    stored_frame *caller = path_frame(s, s->path.count - 1);
    /* In time order, the self weight that was drawn ahead of a call must be added ahead of it. */
    int64_t gap[SIDES] = {0};
    if (flame_tree_stat(s->doc->tree, FLAME_STAT_TIME_ORDERED) && s->sides == 1 &&
        s->next.x > caller->drawn_to && s->next.x - caller->drawn_to <= caller->unclaimed[0])
        gap[0] = s->next.x - caller->drawn_to;
    TRY(add_self(s, caller->node, gap));
    caller->drawn_to = s->next.x + s->next.width;
    for (size_t side = 0; side < s->sides; side++) {
        int64_t *left = &caller->unclaimed[side];
        if (__builtin_sub_overflow(*left - gap[side], s->next.unclaimed[side], left))
            return damaged(s, "data-f");
    }

    flame_frame_id frame = 0;
    s->is_nameless = false;
    s->marks.name = name;
    TRY(flame_tree_intern(s->doc->tree, &s->marks, &frame));
    TRY(flame_tree_descend(s->doc->tree, caller->node, frame, &s->next.node));
    return flm_xml_append(s->doc, &s->path, &s->next, 1, sizeof s->next);
}

static flame_status add_frame_by_hex(svg_stored *s, flame_str hex)
{
    s->text.count = 0;
    for (; hex.len; flm_text_skip(&hex, 2)) {
        uint64_t value = 0;
        if (hex.len < 2 || !flm_text_hex((flame_str){hex.data, 2}, &value))
            return damaged(s, "data-bytes");
        TRY(flm_xml_append(s->doc, &s->text, &(unsigned char){(unsigned char)value}, 1, 1));
    }
    return add_frame(s, (flame_str){s->text.items, s->text.count});
}

static flame_status add_frame_by_tooltip(svg_stored *s, flame_str tooltip)
{
    while (tooltip.len && tooltip.data[tooltip.len - 1] != '(')
        tooltip.len--;
    if (tooltip.len == 0)
        return damaged(s, "title");
    tooltip.len -= tooltip.len > 1 && tooltip.data[tooltip.len - 2] == ' ' ? 2 : 1;
    return add_frame(s, tooltip);
}

static flame_frame frame_with_mark(flame_str mark)
{
    flame_frame frame = {.size = sizeof frame};
    frame.kind = flm_str_is(mark, "k") ? FLAME_KIND_KERNEL : frame.kind;
    frame.kind = flm_str_is(mark, "j") ? FLAME_KIND_JIT : frame.kind;
    frame.flags = flm_str_is(mark, "i") ? FLAME_FRAME_INLINED : frame.flags;
    frame.flags = flm_str_is(mark, "w") ? FLAME_FRAME_WAKER : frame.flags;
    frame.flags |= frame.kind || frame.flags ? FLAME_FRAME_MARKED : 0;
    return frame;
}

static bool parse_figures(flame_str text, size_t count, int64_t *figures)
{
    for (size_t i = 0; i < count; i++) {
        flm_text_skip_spaces(&text);
        flame_str word = text;
        if (flm_text_take_through(&text, " "))
            word.len -= text.len;
        else
            text.len = 0;
        if (!flm_text_integer(word, &figures[i]))
            return false;
    }
    return figures[DEPTH] >= 0 && figures[X] >= 0;
}

/* Whether the next frame still stands on the latest, which an editor may have changed. */
static bool stands_on_path(const svg_stored *s, int64_t depth)
{
    if ((uint64_t)depth != s->path.count)
        return false;
    const stored_frame *caller = path_frame(s, s->path.count - 1);
    return s->next.x >= caller->x && s->next.x + s->next.width <= caller->x + caller->width;
}

static flame_status start_frame(svg_stored *s, const xml_element *element, flame_str stored)
{
    int64_t figures[FIGURES] = {0};
    if (s->is_nameless ||
        !parse_figures(stored, s->sides == SIDES ? FIGURES : BEFORE_TOTAL, figures) ||
        (figures[DEPTH] == 0) == s->has_root)
        return damaged(s, "data-f");
    s->next = (stored_frame){.x = figures[X],
                             .width = figures[TOTAL],
                             .drawn_to = figures[X],
                             .unclaimed = {figures[TOTAL], figures[BEFORE_TOTAL]}};
    if (!s->has_root) {
        s->has_root = true;
        if (s->runs_ratio != 0)
            TRY(make_room_for_ratio(s));
        s->next.width = INT64_MAX - s->next.x;
        return flm_xml_append(s->doc, &s->path, &s->next, 1, sizeof s->next);
    }
    flame_str width = flm_xml_attribute(element, "data-w");
    if ((width.data && !flm_text_integer(width, &s->next.width)) || s->next.width < 0 ||
        s->next.width > INT64_MAX - s->next.x)
        return damaged(s, "data-w");
    if ((uint64_t)figures[DEPTH] <= s->path.count)
        TRY(shorten_path(s, (size_t)figures[DEPTH]));
    if (!stands_on_path(s, figures[DEPTH])) {
        s->strays++;
        return FLAME_OK;
    }

    s->marks = frame_with_mark(flm_xml_attribute(element, "data-m"));
    s->is_nameless = true;
    s->element_depth = element->depth;
    flame_str hex = flm_xml_attribute(element, "data-bytes");
    flame_str name = flm_xml_attribute(element, "data-name");
    if (hex.data)
        return add_frame_by_hex(s, hex);
    return name.data ? add_frame(s, name) : FLAME_OK;
}

flame_status flm_svg_stored_start(svg_stored *s, const xml_element *element, bool *wants_text)
{
    if (element->depth == 0)
        return start_document(s, element);
    *wants_text = s->is_nameless && strcmp(element->name, "title") == 0;
    flame_str figures = flm_xml_attribute(element, "data-f");
    return figures.data ? start_frame(s, element, figures) : FLAME_OK;
}

static flame_status end_document(svg_stored *s)
{
    if (!s->has_root)
        return flm_failf(s->doc->in, FLAME_ERR_FORMAT, "this flame graph has no frames");
    TRY(shorten_path(s, 0));
    if (s->has_omissions)
        TRY(flm_warnf(s->doc->in, SVG_OMITTED_WARNING));
    return s->strays ? flm_warnf(s->doc->in, SVG_STRAYS_WARNING, s->strays) : FLAME_OK;
}

flame_status flm_svg_stored_end(svg_stored *s, size_t depth, flame_str text)
{
    if (text.data && s->is_nameless)
        return add_frame_by_tooltip(s, text);
    if (s->is_nameless && depth == s->element_depth)
        return flm_failf(s->doc->in, FLAME_ERR_FORMAT, "this frame has lost its title");
    return depth == 0 ? end_document(s) : FLAME_OK;
}

void flm_svg_stored_free(svg_stored *s)
{
    flm_xml_release(s->doc, &s->path);
    flm_xml_release(s->doc, &s->text);
}
