/* Reading a flame graph SVG: pairing each box with its tooltip, wherever the producer put that. */
#include "plugins.h"
#include "svg_picture.h"
#include "svg_stored.h"

#include <math.h>

/* What an element passes on to those inside it. */
typedef struct scope {
    svg_matrix matrix;
    double width; /* what 100% is */
} scope;

/* A box or a tooltip that waits for the other, until the element around it ends. */
typedef struct half {
    bool present;
    size_t depth;
} half;

typedef struct reader {
    xml_document doc;
    bool is_ours; /* then `stored` takes every event */
    svg_stored stored;

    xml_array scopes; /* by depth */
    size_t unseen;    /* 1 + the depth of the element whose content is not drawn, or 0 */

    half box, tooltip;
    svg_box bounds;
    svg_matrix matrix;
    svg_box exact_bounds; /* with the left and right in counts, if the box gives them so */
    bool is_exact;
    xml_array tooltip_text;
    size_t odd_tooltips;

    svg_matrix to_upright; /* undoes the transforms around the first frame */
    svg_picture picture;

    xml_array heading;
    bool heading_is_sure, in_heading;
} reader;

static bool is_named(const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0;
}

static double length(const xml_element *element, const char *name, double whole, double fallback)
{
    return flm_svg_length(flm_xml_attribute(element, name), whole, fallback);
}

static flame_status enter_scope(reader *r, const xml_element *element, scope *entered)
{
    enum { USUAL_WIDTH = 1200 };
    r->scopes.count = element->depth;
    *entered = element->depth ? ((const scope *)r->scopes.items)[element->depth - 1]
                              : (scope){SVG_IDENTITY, USUAL_WIDTH};
    flame_str transform = flm_xml_attribute(element, "transform");
    if (transform.len)
        entered->matrix = flm_svg_multiply(entered->matrix, flm_svg_transform(transform));
    if (is_named(element->name, "svg")) {
        svg_matrix shift = {
            1, 0, 0, 1, length(element, "x", entered->width, 0), length(element, "y", 0, 0)};
        entered->matrix = flm_svg_multiply(entered->matrix, shift);
        entered->width = length(element, "width", entered->width, entered->width);
    }
    return flm_xml_append(&r->doc, &r->scopes, entered, 1, sizeof *entered);
}

static flame_status add_frame(reader *r)
{
    r->box.present = r->tooltip.present = false;
    svg_tooltip tooltip;
    flame_str text = {r->tooltip_text.items ? r->tooltip_text.items : "", r->tooltip_text.count};
    flame_status status = flm_svg_tooltip(text, &tooltip);
    if (status == FLAME_ERR_OVERFLOW)
        return flm_failf(r->doc.in, status, "this frame's count does not fit in 64 bits");

    if (r->picture.boxes.count == 0)
        r->to_upright = flm_svg_invert(r->matrix);
    svg_box bounds = flm_svg_map_box(flm_svg_multiply(r->to_upright, r->matrix), r->bounds);
    if (r->is_exact) {
        bounds.left = r->exact_bounds.left;
        bounds.right = r->exact_bounds.right;
    }
    if (status != FLAME_OK || !isfinite(bounds.left + bounds.right + bounds.top + bounds.bottom)) {
        r->odd_tooltips++;
        return FLAME_OK;
    }
    return flm_svg_picture_add(&r->picture, bounds, r->is_exact, &tooltip);
}

static flame_status hold_tooltip(reader *r, flame_str text, size_t depth)
{
    r->tooltip = (half){true, depth};
    r->tooltip_text.count = 0;
    return flm_xml_append(&r->doc, &r->tooltip_text, text.data, text.len, 1);
}

static bool find_bounds(const xml_element *element, const scope *around, svg_box *out)
{
    if (is_named(element->name, "path"))
        return flm_svg_path_box(flm_xml_attribute(element, "d"), out);
    if (!is_named(element->name, "rect"))
        return false;
    out->left = length(element, "x", around->width, 0);
    out->right = out->left + length(element, "width", around->width, 0);
    out->top = length(element, "y", 0, 0);
    out->bottom = out->top + length(element, "height", 0, 0);
    return true;
}

static flame_status start_shape(reader *r, const xml_element *element, const scope *around)
{
    flame_str hover = flm_svg_hover_text(flm_xml_attribute(element, "onmouseover"));
    if (hover.data)
        TRY(hold_tooltip(r, hover, element->depth + 1));
    svg_box bounds;
    if (!find_bounds(element, around, &bounds))
        return FLAME_OK;

    r->box = (half){true, element->depth};
    r->bounds = bounds;
    r->matrix = around->matrix;
    r->exact_bounds.left = length(element, "fg:x", 0, -1);
    r->exact_bounds.right = r->exact_bounds.left + length(element, "fg:w", 0, 0);
    r->is_exact = r->exact_bounds.left >= 0;
    return r->tooltip.present ? add_frame(r) : FLAME_OK;
}

/* The heading is the text with the id "title", or else the first if it comes before any frame. */
static bool is_heading(reader *r, const xml_element *element)
{
    flame_str id = flm_xml_attribute(element, "id");
    bool is_sure = flm_str_is(id, "title");
    bool is_first = !r->heading.count && !r->picture.boxes.count && !flm_str_is(id, "unzoom");
    r->in_heading = !r->heading_is_sure && (is_sure || is_first);
    r->heading_is_sure |= is_sure;
    return r->in_heading;
}

static flame_status on_start(void *user, const xml_element *element, bool *wants_text)
{
    reader *r = user;
    const char *name = element->name;
    r->is_ours |= element->depth == 0 && flm_svg_is_stored(element);
    if (r->is_ours)
        return flm_svg_stored_start(&r->stored, element, wants_text);
    if (!r->unseen && (is_named(name, "defs") || is_named(name, "metadata")))
        r->unseen = element->depth + 1;
    if (r->unseen)
        return FLAME_OK;

    scope entered;
    TRY(enter_scope(r, element, &entered));
    if (is_named(name, "text"))
        *wants_text = is_heading(r, element);
    else if (is_named(name, "title"))
        *wants_text = !r->in_heading;
    else
        return start_shape(r, element, &entered);
    return FLAME_OK;
}

static flame_status keep_heading(reader *r, flame_str text)
{
    text = flm_text_trim(text);
    r->in_heading = false;
    r->heading.count = 0;
    TRY(flm_xml_append(&r->doc, &r->heading, text.data, text.len, 1));
    return flm_xml_append(&r->doc, &r->heading, "", 1, 1);
}

static flame_status on_end(void *user, const char *name, size_t depth, flame_str text)
{
    reader *r = user;
    if (r->is_ours)
        return flm_svg_stored_end(&r->stored, depth, text);
    if (r->unseen) {
        r->unseen = r->unseen == depth + 1 ? 0 : r->unseen;
        return FLAME_OK;
    }
    if (text.data && is_named(name, "text"))
        return keep_heading(r, text);

    /* Next to the root, a title is a frame's only where a minifier has dissolved the groups. */
    svg_tooltip parsed;
    if (text.data)
        return depth > 1 || flm_svg_tooltip(text, &parsed) != FLAME_ERR_FORMAT
                   ? hold_tooltip(r, text, depth)
                   : FLAME_OK;

    /* A title may also come inside its box, or after it in their group. */
    if (r->box.present && r->box.depth >= depth && r->tooltip.present && r->tooltip.depth > depth)
        return add_frame(r);
    r->box.present &= r->box.depth <= depth;
    r->tooltip.present &= r->tooltip.depth <= depth;
    return FLAME_OK;
}

/* A stock heading says nothing about the profile, and would be wrong on another kind of graph. */
static flame_status set_title(const reader *r)
{
    const char *title = r->heading.items;
    if (!title || !title[0] || is_named(title, "Flame Graph") || is_named(title, "Icicle Graph") ||
        is_named(title, "Flame Chart"))
        return FLAME_OK;
    return flame_tree_set_meta(r->doc.tree, "title", title);
}

static flame_status finish(reader *r)
{
    if (r->picture.boxes.count == 0)
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT,
                         "this SVG is not a flame graph: no box has a tooltip such as "
                         "\"main (12 samples, 3.4%%)\"");
    TRY(flm_svg_picture_rebuild(&r->picture));
    if (r->odd_tooltips)
        TRY(flm_warnf(r->doc.in, "boxes whose tooltips give no count were left out: %zu",
                      r->odd_tooltips));
    return set_title(r);
}

static const xml_handler handler = {SVG_ROOT, false, on_start, on_end};

flame_status flm_xml_read_svg(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)user, (void)err;
    reader r = {.doc = {args, in, into}};
    r.picture.doc = r.stored.doc = &r.doc;
    flame_status status = flm_xml_parse(&r.doc, &handler, &r);
    if (status == FLAME_OK && !r.is_ours)
        status = finish(&r);
    flm_svg_stored_free(&r.stored);
    flm_svg_picture_free(&r.picture);
    flm_xml_release(&r.doc, &r.scopes);
    flm_xml_release(&r.doc, &r.tooltip_text);
    flm_xml_release(&r.doc, &r.heading);
    return status;
}
