/* One graph in the making: what the parts of the SVG emitter share. */
#ifndef FLM_SVG_GRAPH_H
#define FLM_SVG_GRAPH_H

#include "check/check.h"
#include "draw/change.h"
#include "draw/palette.h"
#include "draw/title.h"
#include "primitives/memory.h"
#include "view/chart.h"

typedef struct name_entry {
    flame_str name, value;
} name_entry;

/* The name is at `start` in `text`, and the value follows it. */
typedef struct name_span {
    size_t start, name_len, value_len;
} name_span;

/* Zero-initialise it. */
typedef struct name_file {
    byte_buffer text;
    VECTOR(name_span) spans;
    VECTOR(uint32_t) order; /* of spans by name, with only the last of each name */
} name_file;

/* False if the line is not as it should be. */
typedef bool (*split_line_fn)(flame_str line, flame_str *name, flame_str *value);

/* `expected` describes a line, for the message about one that `split` refuses. */
flame_status flm_name_file_load(const flame_context *ctx, name_file *file, const char *path,
                                split_line_fn split, const char *expected, flame_error *err);
void flm_name_file_free(const flame_context *ctx, name_file *file);

/* What is added can be found only after the next sorting. */
flame_status flm_name_file_add(const flame_context *ctx, name_file *file, name_entry entry);
flame_status flm_name_file_sort(const flame_context *ctx, name_file *file);

/* `rank` is below `order.count`. */
name_entry flm_name_file_at(const name_file *file, size_t rank);

/* The value of a name; its `data` is NULL if there is none. */
flame_str flm_name_file_find(const name_file *file, flame_str name);

enum { SIDE_PAD = 10, CAPTION_PAD = 3 };

/* The options, checked. Lengths are in pixels. */
typedef struct svg_style {
    const char *title;                       /* the user's or the tree's, else NULL */
    title_text recording;                    /* the heading where there is no title, or empty */
    const char *kind;                        /* the heading where there is neither */
    const char *subtitle, *notes, *encoding; /* each may be NULL */
    const char *font, *name_type;
    double width, row_height, font_size, font_width;
    double min_share, total, factor;
    rgb backdrop_top, backdrop_bottom;
    color_theme theme;
    bool ascii_only, inverted, fluid, keep_tail, scripted;
    bool chooses_detail, has_usual_font;
} svg_style;

typedef struct svg_graph {
    flame_output *out;
    const flame_tree *tree;
    svg_style style;
    palette colors;
    color_key key;
    name_file palette_map, attributes;
    size_t refused_attributes;
    bool ignores_total; /* the option is below the sum */

    flame_view *view;
    time_chart chart;     /* if it has rows, they are drawn in place of the view's */
    uint32_t top_level;   /* the furthest row from the root that is drawn */
    size_t cut;           /* frames beyond that */
    flame_table *table;   /* of a diff of repeated runs, else NULL */
    view_changes changes; /* only those of a diff have rows */
    flame_str unit;
    uint32_t decimals;
    bool for_people;    /* a diff's weights are means of runs, in units such as ms */
    double span;        /* the weight that the full width stands for */
    double whole;       /* the weight that shares are of */
    double top, height; /* of the frames' area, and of the picture */
    byte_buffer scratch;
} svg_graph;

/* style.c */
/* Without a tree, this only checks the options. */
flame_status flm_svg_read_style(const flame_args *args, const flame_tree *tree, backdrop usual,
                                svg_style *style, flame_error *err);

/* markup.c. Text and values are escaped; names of attributes are the emitter's own. */
void flm_svg_text(const svg_graph *graph, flame_str text);
void flm_svg_attribute(const svg_graph *graph, const char *name, flame_str value);
void flm_svg_number(const svg_graph *graph, const char *name, double value);
void flm_svg_paint(const svg_graph *graph, const char *name, rgb color);
/* A stored weight as it is shown: times "factor", with commas. */
number_text flm_svg_weight(const svg_graph *graph, int64_t stored);
number_text flm_svg_scaled_weight(const svg_graph *graph, double stored);
/* Draws a box of a legend, and returns where the next can start. */
typedef struct legend_box {
    const char *css_class, *cue, *word;
    rgb fill;
} legend_box;
double flm_svg_legend_box(const svg_graph *graph, legend_box box, double x, double baseline);

/* page.c */
flame_status flm_svg_write_page(svg_graph *graph);

/* frames.c */
flame_status flm_svg_write_frames(svg_graph *graph);

/* lanes.c: the time axis and the names of threads, in a flame chart. */
void flm_svg_write_lanes(const svg_graph *graph);

/* The level of a lane's outermost calls: each lane starts with a row for its name. */
uint32_t flm_svg_lane_level(const svg_graph *graph, size_t lane);

/* diff.c */
enum { LEGEND_LINES = 2 };
void flm_svg_write_amount(const svg_graph *graph, double stored); /* with its unit */
void flm_svg_write_change(const svg_graph *graph, size_t row);
flame_status flm_svg_write_legend(svg_graph *graph, double top, double line_height);

/* attributes.c: the file of "nameattr". */
enum { MAX_FRAME_ATTRIBUTES = 16 };
typedef struct frame_attributes {
    flame_str title, link, target, css_class; /* `data` is NULL where there is none */
    struct {
        flame_str name, value;
    } others[MAX_FRAME_ATTRIBUTES];
    size_t other_count;
    size_t refused; /* unknown or unsafe */
} frame_attributes;
flame_status flm_svg_load_attributes(svg_graph *graph, const char *path, flame_error *err);
void flm_svg_find_attributes(const svg_graph *graph, flame_str name, frame_attributes *out);

/* palette_map.c: the file of "cp". */
flame_status flm_svg_update_palette_map(svg_graph *graph, const char *path, flame_error *err);
rgb flm_svg_frame_color(const svg_graph *graph, flame_frame_id frame);

static inline flame_str flm_svg_name(const svg_graph *graph, flame_frame_id frame)
{
    return frame == FLAME_NONE ? STR("all") : flm_frame_name(graph->tree, frame);
}

static inline size_t flm_svg_row_count(const svg_graph *graph)
{
    return graph->chart.rows.count ? graph->chart.rows.count : graph->view->count;
}

static inline flame_row flm_svg_row(const svg_graph *graph, size_t index)
{
    return graph->chart.rows.count ? graph->chart.rows.items[index]
                                   : flm_view_row(graph->view, index);
}

/* The top edge of the boxes that are so many rows from the root. */
static inline double flm_svg_top_of(const svg_graph *graph, uint32_t level)
{
    const svg_style *style = &graph->style;
    return style->inverted ? graph->top + level * style->row_height
                           : graph->top + (graph->top_level - level) * style->row_height + 1;
}

static inline double flm_svg_column_width(const svg_style *style)
{
    return style->font_size * style->font_width;
}

#endif
