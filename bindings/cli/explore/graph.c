#include "explore/graph.h"

#include <math.h>
#include <string.h>

/* Left and Right pass over slivers, and a match is zoomed to until a few letters fit. */
enum { SLIVER_COLUMNS = 2, LEGIBLE_COLUMNS = 10, WHEEL_LINES = 3 };

/* It is in no palette, and stands out on a dark screen and a light one. */
enum { SELECTED_FILL = 0x8700af };

static const double ZOOM_STEP = 2;
static const double PAN_STEP = 0.25;

flame_box empty_box(void)
{
    return (flame_box){sizeof(flame_box), "", "", "", .function = FLAME_NONE};
}

flame_row graph_row(const graph *self, uint32_t index)
{
    flame_row row = {.size = sizeof row};

    flame_view_rows(flame_canvas_view(self->canvas), index, 1, &row);
    return row;
}

flame_box graph_box(const graph *self, uint32_t index, int columns)
{
    flame_box box = empty_box();

    flame_canvas_box(self->canvas, index, columns > 0 ? (size_t)columns : 0, &box);
    return box;
}

static double whole_width(const graph *self)
{
    return fmax((double)graph_row(self, 0).width, 1);
}

/* ---- What is in view ---- */

typedef struct placed_row {
    uint32_t index, depth;
    int start, end; /* columns */
} placed_row;

static int column_of(const graph *self, int64_t x)
{
    double share = ((double)x - self->left) / self->width;

    return (int)lround(fmin(fmax(share, 0), 1) * self->bounds.width);
}

static placed_row place(const graph *self, uint32_t index, const flame_row *row)
{
    int end = index ? column_of(self, row->x + row->width) : self->bounds.width;

    return (placed_row){index, row->depth, column_of(self, row->x), end};
}

/* Walks the rows that cover the middle of a column, down to a depth. `*cursor` starts at 0. */
static bool next_in_view(const graph *self, uint32_t deepest, uint32_t *cursor, placed_row *out)
{
    while (*cursor < flame_view_count(flame_canvas_view(self->canvas))) {
        flame_row row = graph_row(self, *cursor);
        *out = place(self, *cursor, &row);
        bool is_in_view = out->end > out->start;
        *cursor = is_in_view && row.depth < deepest ? *cursor + 1 : row.end;
        if (is_in_view)
            return true;
    }
    return false;
}

static void look_at(graph *self, double left, double width)
{
    self->width = fmin(fmax(width, 1), whole_width(self));
    self->left = fmin(fmax(left, 0), whole_width(self) - self->width);
}

static void frame_row(graph *self, uint32_t index)
{
    flame_row row = graph_row(self, index);

    self->zoomed = index;
    look_at(self, (double)row.x, (double)row.width);
}

void graph_zoom(graph *self, uint32_t index)
{
    uint32_t depth = graph_row(self, index).depth;

    frame_row(self, index);
    self->lowest = depth - (depth > 0); /* its caller stays in view */
    self->has_moved = true;
}

bool graph_is_zoomed(const graph *self)
{
    return self->zoomed || self->width < whole_width(self);
}

static void select_row(graph *self, uint32_t index)
{
    self->selected = index;
    self->has_moved = true;
}

void graph_visit(graph *self, uint32_t index)
{
    double widest = (double)graph_row(self, index).width * self->bounds.width / LEGIBLE_COLUMNS;
    uint32_t outermost = index;

    while (outermost && (double)graph_row(self, graph_row(self, outermost).parent).width <= widest)
        outermost = graph_row(self, outermost).parent;
    graph_zoom(self, outermost);
    select_row(self, index);
}

static void scroll_to_selection(graph *self)
{
    uint32_t depth = graph_row(self, self->selected).depth;
    uint32_t height = (uint32_t)self->bounds.height;

    if (depth < self->lowest)
        self->lowest = depth;
    if (depth >= self->lowest + height)
        self->lowest = depth + 1 - height;
}

/* ---- Keeping the place ---- */

/* The innermost name comes first. */
static void note_path(const graph *self, uint32_t index, words *path)
{
    words_free(path);
    for (; index; index = graph_row(self, index).parent) {
        const char *name = graph_box(self, index, 0).name;
        words_add(path, words_keep(path, "", name, strlen(name)));
    }
}

static uint32_t child_by_name(const graph *self, uint32_t parent, const char *name)
{
    uint32_t end = graph_row(self, parent).end;

    for (uint32_t child = parent + 1; child < end; child = graph_row(self, child).end)
        if (strcmp(graph_box(self, child, 0).name, name) == 0)
            return child;
    return FLAME_NONE;
}

/* Names that are not there, such as those of hidden functions, are passed over. */
static uint32_t follow_path(const graph *self, const words *path)
{
    uint32_t index = 0;

    for (size_t i = path->count; i-- > 0;) {
        uint32_t child = child_by_name(self, index, path->items[i]);
        index = child == FLAME_NONE ? index : child;
    }
    return index;
}

void graph_detach(graph *self)
{
    if (!self->canvas)
        return;
    if (self->has_moved) {
        note_path(self, self->selected, &self->selected_path);
        note_path(self, self->zoomed, &self->zoomed_path);
    }
    self->has_moved = false;
    self->canvas = NULL;
}

void graph_attach(graph *self, flame_canvas *canvas)
{
    if (self->canvas)
        return;
    self->canvas = canvas;
    self->selected = follow_path(self, &self->selected_path);
    frame_row(self, follow_path(self, &self->zoomed_path));
}

void graph_free(graph *self)
{
    words_free(&self->selected_path);
    words_free(&self->zoomed_path);
}

/* ---- Drawing ---- */

static int line_of(const graph *self, uint32_t depth)
{
    int level = (int)(depth - self->lowest);

    return self->bounds.top + (self->is_icicle ? level : self->bounds.height - 1 - level);
}

static void draw_box(const graph *self, placed_row at)
{
    bool has_colour = terminal_has_colour();
    bool is_selected = at.index == self->selected;
    int line = line_of(self, at.depth);
    int width = at.end - at.start;
    int room = width - (has_colour ? 1 : 2);
    flame_box box = graph_box(self, at.index, room);
    pen style = {PEN_FILLED | (box.flags & FLAME_BOX_DARK ? PEN_DARK : 0), box.fill};
    const char *edge = has_colour ? "▏" : width > 1 ? "[" : "|";

    if (box.flags & FLAME_BOX_MATCH) {
        edge = has_colour ? edge : "*";
        style.traits |= has_colour ? 0 : PEN_BOLD;
    }
    if (is_selected)
        style = (pen){PEN_BOLD | (has_colour ? PEN_FILLED | PEN_DARK : PEN_REVERSE), SELECTED_FILL};
    terminal_put(line, at.start, 1, is_selected ? ">" : edge, style);
    terminal_put(line, at.start + 1, room, at.index ? box.caption : "all", style);
    if (!has_colour && width > 1)
        terminal_put(line, at.end - 1, 1, "]", style);
}

/* It is drawn even if it is too narrow for a column. */
static void draw_selection(const graph *self)
{
    flame_row row = graph_row(self, self->selected);
    placed_row at = place(self, self->selected, &row);

    if (at.start == self->bounds.width)
        at.start--;
    if (at.end == at.start)
        at.end++;
    draw_box(self, at);
}

void graph_draw(graph *self)
{
    placed_row at;

    scroll_to_selection(self);
    uint32_t deepest = self->lowest + (uint32_t)self->bounds.height - 1;
    for (uint32_t cursor = 0; next_in_view(self, deepest, &cursor, &at);)
        if (at.depth >= self->lowest)
            draw_box(self, at);
    draw_selection(self);
}

/* ---- Moving ---- */

static uint32_t widest_child_in_view(const graph *self, uint32_t parent)
{
    uint32_t end = graph_row(self, parent).end;
    uint32_t best = parent;
    double best_width = 0;

    for (uint32_t child = parent + 1; child < end;) {
        flame_row row = graph_row(self, child);
        double width = fmin((double)(row.x + row.width), self->left + self->width) -
                       fmax((double)row.x, self->left);
        if (width > best_width) {
            best = child;
            best_width = width;
        }
        child = row.end;
    }
    return best;
}

/* `upward` counts lines on the screen. */
static void climb(graph *self, int upward)
{
    int outward = self->is_icicle ? -upward : upward;

    for (; outward > 0; outward--)
        select_row(self, widest_child_in_view(self, self->selected));
    for (; outward < 0 && self->selected; outward++)
        select_row(self, graph_row(self, self->selected).parent);
}

static void step_sideways(graph *self, bool goes_right)
{
    flame_row row = graph_row(self, self->selected);
    placed_row from = place(self, self->selected, &row);
    int narrowest = from.end - from.start > SLIVER_COLUMNS ? SLIVER_COLUMNS + 1 : 1;
    uint32_t found = self->selected;
    placed_row at;

    for (uint32_t cursor = 0; next_in_view(self, row.depth, &cursor, &at);) {
        if (at.depth != row.depth || at.end - at.start < narrowest)
            continue;
        bool is_next =
            goes_right ? at.index > from.index && found == from.index : at.index < from.index;
        found = is_next ? at.index : found;
    }
    select_row(self, found);
}

static void click(graph *self, press pressed)
{
    uint32_t deepest = self->lowest + (uint32_t)self->bounds.height - 1;
    placed_row at;

    for (uint32_t cursor = 0; next_in_view(self, deepest, &cursor, &at);) {
        bool is_hit = at.depth >= self->lowest && line_of(self, at.depth) == pressed.line &&
                      pressed.column >= at.start && pressed.column < at.end;
        if (!is_hit)
            continue;
        if (at.index == self->selected)
            graph_zoom(self, at.index);
        select_row(self, at.index);
        return;
    }
}

static void magnify(graph *self, double factor)
{
    flame_row row = graph_row(self, self->selected);
    double left = fmax((double)row.x, self->left);
    double right = fmin((double)(row.x + row.width), self->left + self->width);
    double width = self->width / factor;

    look_at(self, (left + right - width) / 2, width);
    while (self->zoomed && (double)graph_row(self, self->zoomed).width < self->width)
        self->zoomed = graph_row(self, self->zoomed).parent;
}

bool graph_press(graph *self, press pressed)
{
    const int height = self->bounds.height;

    switch (pressed.key) {
    case PRESS_UP:
    case PRESS_DOWN:
        climb(self, pressed.key == PRESS_UP ? 1 : -1);
        return true;
    case PRESS_WHEEL_UP:
    case PRESS_WHEEL_DOWN:
        climb(self, pressed.key == PRESS_WHEEL_UP ? WHEEL_LINES : -WHEEL_LINES);
        return true;
    case PRESS_PAGE_UP:
    case PRESS_PAGE_DOWN:
        climb(self, pressed.key == PRESS_PAGE_UP ? height : -height);
        return true;
    case PRESS_LEFT:
    case PRESS_RIGHT:
        step_sideways(self, pressed.key == PRESS_RIGHT);
        return true;
    case PRESS_HOME:
        select_row(self, 0);
        return true;
    case PRESS_CLICK:
        click(self, pressed);
        return true;
    case PRESS_ENTER:
        graph_zoom(self, self->selected);
        return true;
    case PRESS_BACKSPACE:
        graph_zoom(self, self->zoomed ? graph_row(self, self->zoomed).parent : 0);
        return true;
    case '+':
    case '=':
    case '-':
        magnify(self, pressed.key == '-' ? 1 / ZOOM_STEP : ZOOM_STEP);
        return true;
    case 'a':
    case 'd':
        look_at(self, self->left + self->width * (pressed.key == 'a' ? -PAN_STEP : PAN_STEP),
                self->width);
        return true;
    default:
        return false;
    }
}
