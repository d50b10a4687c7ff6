/* The frames: for each a tooltip, a box, a caption and its exact weights. */
#include "draw/caption.h"
#include "formats/svg/graph.h"
#include "primitives/unicode.h"

#include <math.h>

typedef struct drawn_frame {
    size_t index;
    flame_row row;
    flame_str name;
    change_look look;
    frame_attributes custom;
    double left, right, top; /* in pixels */
    bool is_cut;             /* it is stored and searched, but has no height */
} drawn_frame;

static bool survives_as_text(flame_str name)
{
    for (flame_str rest = name; rest.len;) {
        unsigned char byte = (unsigned char)rest.data[0];
        if (byte >= ' ' && byte <= '~')
            rest = flm_str_from(rest, 1);
        else if (flm_is_control(flm_utf8_next(&rest)))
            return false;
    }
    return flm_utf8_is_valid(name);
}

/* Stores the name only where the tooltip does not give it away. */
static void write_exact_name(const svg_graph *graph, const drawn_frame *frame)
{
    flame_output *out = graph->out;
    if (frame->row.frame == FLAME_NONE)
        return;
    char mark = flm_frame_mark(graph->tree, frame->row.frame);
    if (mark)
        flm_put_format(out, " data-m=\"%c\"", mark);
    if (frame->custom.title.data || memchr(graph->unit.data, '(', graph->unit.len))
        flm_svg_attribute(graph, "data-name", frame->name);
    if (!survives_as_text(frame->name)) {
        flm_put_text(out, " data-bytes=\"");
        for (size_t i = 0; i < frame->name.len; i++)
            flm_put_format(out, "%02x", (unsigned char)frame->name.data[i]);
        flm_put_char(out, '"');
    }
}

static void write_exact_weights(const svg_graph *graph, const flame_row *row)
{
    flame_output *out = graph->out;
    const int64_t weights[] = {row->x, row->total, row->self, row->base_total, row->base_self};
    flm_put(out, STR(" data-f=\""));
    flm_put_int(out, row->depth);
    for (size_t i = 0; i < COUNT_OF(weights) - (graph->changes.rows ? 0 : 2); i++) {
        flm_put_char(out, ' ');
        flm_put_int(out, weights[i]);
    }
    bool widened = row->depth == 0 && graph->span > (double)row->width;
    if (widened || row->width != row->total) {
        flm_put(out, STR("\" data-w=\""));
        flm_put_number(out, widened ? flm_format_fixed(graph->span, 0)
                                    : flm_format_decimal(row->width, 0));
    }
    flm_put_char(out, '"');
}

static void write_custom_attributes(const svg_graph *graph, const drawn_frame *frame)
{
    const frame_attributes *custom = &frame->custom;
    if (custom->link.data) {
        flm_svg_attribute(graph, "xlink:href", custom->link);
        flm_svg_attribute(graph, "target", custom->target.data ? custom->target : STR("_top"));
    }
    for (size_t i = 0; i < custom->other_count; i++) {
        flm_put_char(graph->out, ' ');
        flm_put(graph->out, custom->others[i].name);
        flm_put_text(graph->out, "=\"");
        flm_svg_text(graph, custom->others[i].value);
        flm_put_char(graph->out, '"');
    }
    if (frame->look.word || custom->css_class.data) {
        flm_put_text(graph->out, " class=\"");
        flm_put_text(graph->out, frame->look.word);
        if (frame->look.word && custom->css_class.data)
            flm_put_char(graph->out, ' ');
        flm_svg_text(graph, custom->css_class);
        flm_put_char(graph->out, '"');
    }
}

static void write_tooltip(const svg_graph *graph, const drawn_frame *frame)
{
    flame_output *out = graph->out;
    const flame_row *row = &frame->row;
    bool is_root = row->depth == 0;
    bool shows_stated_total =
        is_root && !graph->chart.rows.count && graph->whole > (double)row->width;
    flm_svg_text(graph, frame->name);
    flm_put(out, STR(" ("));
    if (graph->changes.rows && graph->for_people) {
        flm_svg_write_amount(graph, (double)row->total);
    } else {
        flm_put_number(out, shows_stated_total ? flm_svg_scaled_weight(graph, graph->whole)
                                               : flm_svg_weight(graph, row->total));
        flm_put_char(out, ' ');
        flm_svg_text(graph, graph->unit);
    }
    flm_put(out, STR(", "));
    double percent = graph->whole > 0 ? 100 * (double)row->total / graph->whole : 0;
    flm_put_number(out, is_root ? flm_format_decimal(100, 0) : flm_format_fixed(percent, 2));
    flm_put_char(out, '%');
    if (graph->changes.rows)
        flm_svg_write_change(graph, frame->index);
    flm_put_char(out, ')');
}

/* A place along the width, in the steps that it is written in: 0.1 px, or 0.001% if fluid. */
static int64_t steps_across(const svg_style *style, double pixels)
{
    return llround(style->fluid ? pixels / style->width * 1e5 : pixels * 10);
}

static void write_across(const svg_graph *graph, flame_str opening, int64_t steps)
{
    flm_put(graph->out, opening);
    flm_put_number(graph->out, flm_format_decimal(steps, graph->style.fluid ? 3 : 1));
    flm_put(graph->out, graph->style.fluid ? STR("%\"") : STR("\""));
}

static void write_box(const svg_graph *graph, const drawn_frame *frame)
{
    /* Rounding both edges, and not the width, keeps neighbours flush. */
    int64_t left = steps_across(&graph->style, frame->left);
    write_across(graph, STR("<rect x=\""), left);
    flm_svg_number(graph, "y", frame->top);
    write_across(graph, STR(" width=\""), steps_across(&graph->style, frame->right) - left);
    flm_svg_number(graph, "height", frame->is_cut ? 0 : graph->style.row_height - 1);
    flm_svg_paint(graph, "fill", frame->look.fill);
    flm_put(graph->out, STR(" rx=\"2\"/>"));
}

/* In hundredths of the size of Verdana, which is as wide as any font that may stand in for it. */
static size_t estimate_width(flame_str text)
{
    static const uint8_t printable[] = {
        35, 39, 46, 82, 64, 108, 73, 27, 45, 45, 64, 82, 36, 45,  36, 45, 64, 64, 64,
        64, 64, 64, 64, 64, 64,  64, 45, 45, 84, 84, 84, 55, 100, 68, 69, 70, 77, 63,
        58, 78, 75, 42, 45, 69,  56, 86, 75, 79, 60, 79, 70, 68,  62, 73, 68, 99, 69,
        62, 69, 45, 45, 45, 84,  64, 64, 61, 63, 55, 63, 62, 35,  63, 63, 28, 34, 59,
        28, 97, 63, 61, 63, 63,  43, 52, 39, 63, 59, 82, 59, 59,  53, 64, 45, 64, 84,
    };
    size_t width = 0;
    while (text.len) {
        uint32_t character = flm_utf8_next(&text);
        width += character - ' ' < COUNT_OF(printable) ? printable[character - ' ']
                                                       : 64 * flm_char_width(character);
    }
    return width;
}

/* Columns go by the average character, so a caption of wide ones is squeezed into its box. */
static void write_squeeze(const svg_graph *graph, const drawn_frame *frame,
                          const fitted_caption *caption, size_t cue)
{
    const svg_style *style = &graph->style;
    size_t dots = strlen(caption->lead) + strlen(caption->trail);
    double width = (double)(estimate_width(caption->text) + 36 * dots + 60 * cue);
    double room = frame->right - frame->left - CAPTION_PAD;
    if (!style->has_usual_font || width * style->font_size / 100 <= room)
        return;
    write_across(graph, STR(" textLength=\""), steps_across(style, room));
    flm_put(graph->out, STR(" lengthAdjust=\"spacingAndGlyphs\""));
}

static flame_status write_caption(svg_graph *graph, const drawn_frame *frame)
{
    const svg_style *style = &graph->style;
    flame_output *out = graph->out;
    size_t columns =
        frame->is_cut ? 0 : (size_t)((frame->right - frame->left) / flm_svg_column_width(style));
    bool has_cue = frame->look.word && columns > CUE_COLUMNS;
    size_t cue = has_cue ? CUE_COLUMNS : 0;
    fitted_caption caption;
    TRY(flm_caption_fit(flm_tree_ctx(graph->tree), frame->name, columns - cue, style->keep_tail,
                        &graph->scratch, &caption));

    flm_put(out, STR("<text"));
    if (flm_color_is_dark(frame->look.fill))
        flm_put(out, STR(" fill=\"#fff\""));
    if (!has_cue && !caption.text.len && !*caption.lead && !*caption.trail) {
        flm_put(out, STR("/>")); /* the script places it if it ever has room */
        return FLAME_OK;
    }
    write_across(graph, STR(" x=\""), steps_across(style, frame->left + CAPTION_PAD));
    flm_svg_number(graph, "y", frame->top + (style->row_height - 1) / 2 + style->font_size / 4);
    write_squeeze(graph, frame, &caption, cue);
    flm_put_char(out, '>');
    if (has_cue)
        flm_svg_text(graph, flm_str(frame->look.cue));
    flm_put_text(out, caption.lead);
    flm_svg_text(graph, caption.text);
    flm_put_text(out, caption.trail);
    flm_put(out, STR("</text>"));
    return FLAME_OK;
}

/* `floor` is the level that depth counts from. */
static void describe(const svg_graph *graph, size_t index, uint32_t floor, drawn_frame *frame)
{
    const svg_style *style = &graph->style;
    flame_row row = flm_svg_row(graph, index);
    frame->index = index;
    frame->row = row;
    frame->name = flm_svg_name(graph, row.frame);
    frame->look = graph->changes.rows
                      ? flm_change_look(&graph->changes, index)
                      : (change_look){.fill = flm_svg_frame_color(graph, row.frame)};
    flm_svg_find_attributes(graph, frame->name, &frame->custom);

    double scale = graph->span > 0 ? (style->width - 2 * SIDE_PAD) / graph->span : 0;
    frame->left = SIDE_PAD + (double)row.x * scale;
    frame->right = index == 0 ? style->width - SIDE_PAD
                              : SIDE_PAD + ((double)row.x + (double)row.width) * scale;
    frame->is_cut = floor + row.depth > graph->top_level;
    frame->top = flm_svg_top_of(graph, frame->is_cut ? graph->top_level : floor + row.depth);
}

flame_status flm_svg_write_frames(svg_graph *graph)
{
    flame_output *out = graph->out;
    flm_put_text(out, "<g id=\"frames\" fill=\"#000\">\n");
    uint32_t floor = 0;
    for (size_t index = 0, lane = 0; index < flm_svg_row_count(graph) && out->status == FLAME_OK;
         index++) {
        for (; lane < graph->chart.lanes.count && graph->chart.lanes.items[lane].first_row == index;
             lane++)
            floor = flm_svg_lane_level(graph, lane) - 1;
        drawn_frame frame;
        describe(graph, index, floor, &frame);
        flm_put(out, frame.custom.link.data ? STR("<a") : STR("<g"));
        write_exact_weights(graph, &frame.row);
        write_exact_name(graph, &frame);
        write_custom_attributes(graph, &frame);
        flm_put(out, STR("><title>"));
        if (frame.custom.title.data)
            flm_svg_text(graph, frame.custom.title);
        else
            write_tooltip(graph, &frame);
        flm_put(out, STR("</title>"));
        write_box(graph, &frame);
        TRY(write_caption(graph, &frame));
        flm_put(out, frame.custom.link.data ? STR("</a>\n") : STR("</g>\n"));
    }
    flm_put_text(out, "</g>\n");
    return FLAME_OK;
}
