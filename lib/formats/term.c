/* The emitter "term": a flame graph made of characters. */
#include "draw/report.h"
#include "primitives/hash.h"
#include "primitives/sort.h"
#include "primitives/unicode.h"

#include <math.h>

enum { MIN_BOX_COLUMNS = 2, LISTED_CHANGES = 5, SHADES = 3 };

/* Light colours of the xterm palette, all fit for black text. */
static const uint8_t warm[] = {208, 209, 214, 215, 216, 220, 221, 222};
static const uint8_t grown[SHADES] = {224, 217, 203};
static const uint8_t shrunk[SHADES] = {189, 153, 75};
enum { GREY = 252 };

typedef struct canvas {
    const report *page;
    size_t columns;
    bool ansi;
} canvas;

/* How a box looks. */
typedef struct look {
    unsigned color;
    const char *sign; /* the cue that needs no colour */
    number_text note; /* after the name, where there is room */
} look;

/* From 0 for a trivial change of the whole up to SHADES. */
static size_t strength(double change)
{
    return (size_t)(change >= 0.005) + (change >= 0.015) + (change >= 0.04);
}

static unsigned color_of(double change, size_t shade)
{
    return change > 0 ? grown[shade - 1] : shrunk[shade - 1];
}

static double change_of(const report *page, int64_t weight, int64_t base_weight)
{
    return ((double)weight * page->scale - (double)base_weight * page->base_scale) / page->whole;
}

/* Colour follows self weight, or every change would show most at the root. */
static look diff_look(const report *page, flame_row row)
{
    look box = {.color = GREY, .sign = ""};
    if (!flm_report_shows_change(page, row.frame))
        return box;
    double change = page->tested ? flm_table_judged(page->table, row.frame)->change
                                 : change_of(page, row.self, row.base_self);
    size_t shade = page->tested ? SHADES : strength(fabs(change));
    if (shade > 0) {
        box.color = color_of(change, shade);
        box.sign = change > 0 ? "+" : "-";
    }
    if (shade > 0 || strength(fabs(change_of(page, row.total, row.base_total))) > 0)
        box.note = flm_report_growth(page, row.total, row.base_total);
    return box;
}

static look look_of(const report *page, flame_row row, flame_str name)
{
    if (page->is_diff)
        return diff_look(page, row);
    return (look){warm[flm_hash(name.data, name.len, 0) % COUNT_OF(warm)], "",
                  flm_human_share((double)row.total / page->whole, 0, "%")};
}

static void put_blanks(flame_output *out, size_t count)
{
    while (count-- > 0)
        flm_put_char(out, ' ');
}

/* Fills exactly `room` columns. */
static void put_caption(const report *page, flame_str name, const look *box, size_t room)
{
    flame_output *out = page->out;
    if (*box->sign && room > 0) {
        flm_put_text(out, box->sign);
        room--;
    }
    name = flm_report_without_templates(page, name, room);
    flame_str shown = flm_text_fit(name, room);
    bool is_cut = shown.len < name.len;
    if (is_cut)
        shown = room > 2 ? flm_text_fit(name, room - 1) : STR("");
    flm_put_escaped(out, FLAME_ESCAPE_TERMINAL, shown);
    room -= flm_text_width(shown);
    if (is_cut && shown.len > 0) {
        flm_put_text(out, "…");
        room--;
    } else if (!is_cut && box->note.len > 0 && box->note.len < room) {
        flm_put_format(out, " %s", box->note.text);
        room -= box->note.len + 1;
    }
    put_blanks(out, room);
}

static void put_box(const canvas *screen, flame_row row, size_t columns)
{
    flame_output *out = screen->page->out;
    flame_str name = flm_report_full_name(screen->page, row.frame);
    look box = look_of(screen->page, row, name);
    if (screen->ansi) {
        flm_put_format(out, "\033[38;5;16;48;5;%um▏", box.color);
        put_caption(screen->page, name, &box, columns - 1);
        flm_put_text(out, "\033[0m");
    } else {
        flm_put_char(out, '[');
        put_caption(screen->page, name, &box, columns - 2);
        flm_put_char(out, ']');
    }
}

static size_t column_at(const canvas *screen, int64_t x)
{
    double width = fmax((double)flm_view_row(screen->page->view, 0).width, 1);
    return (size_t)llround((double)x / width * (double)screen->columns);
}

static int compare_depths(const void *user, uint32_t a, uint32_t b)
{
    const view_entry *rows = user;
    return COMPARE(rows[b].depth, rows[a].depth);
}

/* `order` holds the rows from the top line to the root, each line from left to right. */
static void put_graph(const canvas *screen, const uint32_t *order)
{
    const flame_view *view = screen->page->view;
    flame_output *out = screen->page->out;
    size_t cursor = 0;
    for (size_t i = 0; i < view->count; i++) {
        flame_row row = flm_view_row(view, order[i]);
        size_t start = column_at(screen, row.x);
        size_t end = row.depth == 0 ? screen->columns : column_at(screen, row.x + row.width);
        if (start >= cursor && end >= start + MIN_BOX_COLUMNS) {
            put_blanks(out, start - cursor);
            put_box(screen, row, end - start);
            cursor = end;
        }
        if (cursor > 0 && (row.depth == 0 || view->entries[order[i + 1]].depth != row.depth)) {
            flm_put_char(out, '\n');
            cursor = 0;
        }
    }
}

/* Writes one line of the legend, or of the changes, which boxes are often too narrow to name. */
static void put_key(const canvas *screen, flame_str name, look box, size_t columns)
{
    flame_output *out = screen->page->out;
    if (screen->ansi)
        flm_put_format(out, "\033[38;5;16;48;5;%um", box.color);
    put_caption(screen->page, name, &box, columns);
    if (screen->ansi)
        flm_put_text(out, "\033[0m");
}

static void put_changes(const canvas *screen)
{
    const report *page = screen->page;
    size_t listed = 0;
    for (size_t i = 0; i < page->table->count && listed < LISTED_CHANGES; i++) {
        const flame_function *function = &page->table->entries[i].function;
        size_t shade = page->tested ? SHADES : strength(fabs(function->change));
        if (shade == 0 || (page->tested && !flm_is_significant(function->verdict)))
            continue;
        if (listed++ == 0)
            flm_report_say(page, page->tested ? "Significant changes, in points of the whole:\n"
                                              : "Largest self changes, in points of the whole:\n");
        number_text points = flm_human_signed(flm_human_share(function->change, 2, " "));
        points = flm_human_join(&"        "[flm_min_size(points.len, 8)], points.text);
        look box = {color_of(function->change, shade), "",
                    flm_report_growth(page, function->total, function->base_total)};
        flame_str name = flm_report_full_name(page, function->frame);
        size_t room = screen->columns - flm_min_size(points.len, screen->columns);
        flm_put_number(page->out, points);
        put_key(screen, name, box, flm_min_size(flm_text_width(name) + box.note.len + 1, room));
        flm_put_char(page->out, '\n');
    }
    if (listed == 0 && !flm_is_significant(page->table->whole.verdict))
        flm_put_text(page->out, page->tested ? "No significant change.\n" : "No large change.\n");
    flm_report_total(page);
}

static void put_legend(const canvas *screen)
{
    const flame_str rest = screen->page->tested ? STR(" noise ") : STR(" steady ");
    flm_put_char(screen->page->out, '\n');
    put_key(screen, STR(" grew "), (look){.color = grown[SHADES - 1], .sign = "+"}, 7);
    put_key(screen, STR(" shrank "), (look){.color = shrunk[SHADES - 1], .sign = "-"}, 9);
    if (screen->ansi)
        put_key(screen, rest, (look){.color = GREY, .sign = ""}, rest.len);
    flm_put_char(screen->page->out, '\n');
}

static flame_status write_term(const report *page, const flame_args *args, flame_error *err)
{
    (void)err;
    const flame_context *ctx = flm_tree_ctx(page->tree);
    canvas screen = {page, (size_t)flame_args_int(args, "columns"), flm_args_bool(args, "ansi")};
    size_t count = page->view->count;
    uint32_t *order = flm_alloc(ctx, count, sizeof *order);
    if (!order)
        return FLAME_ERR_MEMORY;
    for (uint32_t row = 0; row < count; row++)
        order[row] = row;
    flame_status status = flm_sort_ids(ctx, order, count, compare_depths, page->view->entries);
    if (status == FLAME_OK) {
        put_graph(&screen, order);
        if (page->is_diff)
            put_legend(&screen);
        flm_report_heading(page);
        if (page->is_diff)
            put_changes(&screen);
    }
    flm_free(ctx, order, count, sizeof *order);
    return status;
}

static flame_status emit_term(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    view_request request = flm_view_request(args);
    double narrowest = MIN_BOX_COLUMNS / (double)flame_args_int(args, "columns");
    request.min_share = fmax(request.min_share, fmin(narrowest, 1));
    return flm_report_rows((report){.out = out, .tree = tree}, args, request, write_term, err);
}

static const flame_option options[] = {
    INT_OPTION("columns", "80", "1..65535", "Width of the terminal, in characters"),
    BOOL_OPTION("ansi", "Use colour, through ANSI escape codes"),
    RUN_TEST_OPTIONS,
};

const flame_plugin flm_emit_term = {
    PLUGIN(FLAME_EMITTER, "term", "A flame graph for the terminal"),
    WITH_OPTIONS(options),
    .flags = FLAME_PLUGIN_VIEW,
    .emit = emit_term,
};
