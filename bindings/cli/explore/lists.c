#include "explore/lists.h"

#include "explore/graph.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { WHEEL_LINES = 3 };

/* Moves `*line`, which may then lie past the end. False if the key is not one that moves. */
static bool move_line(size_t *line, int key, int page)
{
    const struct {
        int back, on;
        size_t lines;
    } moves[] = {{PRESS_UP, PRESS_DOWN, 1},
                 {PRESS_WHEEL_UP, PRESS_WHEEL_DOWN, WHEEL_LINES},
                 {PRESS_PAGE_UP, PRESS_PAGE_DOWN, (size_t)page},
                 {PRESS_HOME, PRESS_END, SIZE_MAX / 2}};

    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (key == moves[i].on)
            *line += moves[i].lines;
        else if (key == moves[i].back)
            *line -= moves[i].lines < *line ? moves[i].lines : *line;
        else
            continue;
        return true;
    }
    return false;
}

/* ---- A list ---- */

/* Here line 0 has the titles. `*count` is without them. */
static flame_box line_of(const list_pane *self, size_t line, int columns, size_t *count)
{
    flame_box box = empty_box();

    *count = 1;
    flame_canvas_line(self->canvas, self->list, self->subject, line,
                      columns > 0 ? (size_t)columns : 1, &box, count);
    --*count;
    return box;
}

static size_t clamp_choice(list_pane *self)
{
    size_t count;

    line_of(self, 0, 0, &count);
    if (self->chosen >= count)
        self->chosen = count ? count - 1 : 0;
    return count;
}

flame_box list_choice(const list_pane *self)
{
    return line_of(self, self->chosen + 1, 0, &(size_t){0});
}

void list_draw(list_pane *self, bool is_active)
{
    const area *bounds = &self->bounds;
    size_t count = clamp_choice(self);

    if (bounds->height < 2)
        return;
    size_t room = (size_t)bounds->height - 1;
    if (self->chosen < self->first)
        self->first = self->chosen;
    if (self->chosen >= self->first + room)
        self->first = self->chosen + 1 - room;
    for (size_t i = 0; i <= room && (i == 0 || self->first + i <= count); i++) {
        size_t line = i ? self->first + i : 0;
        bool is_chosen = is_active && line == self->chosen + 1;
        pen style = {.traits = is_chosen ? PEN_REVERSE : line ? 0 : PEN_BOLD};
        flame_box box = line_of(self, line, bounds->width - 1, &count);
        int top = bounds->top + (int)i;
        terminal_put(top, bounds->left, 1, is_chosen ? ">" : "", style);
        terminal_put(top, bounds->left + 1, bounds->width - 1, box.caption, style);
    }
}

static bool is_within(const area *bounds, press pressed)
{
    return pressed.line >= bounds->top && pressed.line < bounds->top + bounds->height &&
           pressed.column >= bounds->left && pressed.column < bounds->left + bounds->width;
}

bool list_press(list_pane *self, press pressed)
{
    const area *bounds = &self->bounds;

    if (pressed.key == PRESS_CLICK && is_within(bounds, pressed) && pressed.line > bounds->top)
        self->chosen = self->first + (size_t)(pressed.line - bounds->top - 1);
    else if (!move_line(&self->chosen, pressed.key, bounds->height - 1))
        return false;
    clamp_choice(self);
    return true;
}

/* ---- The table of functions ---- */

static void want(function_table *self, const char *name)
{
    free(self->wanted);
    self->wanted = name ? strdup(name) : NULL;
}

void table_free(function_table *self)
{
    want(self, NULL);
}

void table_detach(function_table *self)
{
    list_pane *functions = &self->panes[PANE_FUNCTIONS];

    /* At the top it stays there, whichever function is the heaviest. */
    if (functions->canvas && functions->chosen)
        want(self, list_choice(functions).name);
    functions->canvas = NULL;
}

void table_choose(function_table *self, const char *name)
{
    want(self, name);
    self->active = PANE_FUNCTIONS;
}

static void choose_wanted(function_table *self)
{
    list_pane *functions = &self->panes[PANE_FUNCTIONS];
    size_t count = clamp_choice(functions);

    for (size_t i = 0; i < count; i++) {
        if (strcmp(line_of(functions, i + 1, 0, &count).name, self->wanted) == 0) {
            functions->chosen = i;
            break;
        }
    }
    want(self, NULL);
}

void table_attach(function_table *self, flame_canvas *canvas, area bounds)
{
    list_pane *functions = &self->panes[PANE_FUNCTIONS];
    int below = bounds.height * 2 / 5;
    area half = {bounds.top + bounds.height - below, 0, below, bounds.width / 2};

    functions->canvas = canvas;
    functions->bounds = (area){bounds.top, 0, bounds.height - below - 1, bounds.width};
    if (self->wanted)
        choose_wanted(self);
    clamp_choice(functions);
    flame_frame_id subject = list_choice(functions).function;
    for (size_t i = PANE_CALLERS; i < PANE_COUNT; i++) {
        list_pane *calls = &self->panes[i];
        calls->canvas = canvas;
        calls->list = i == PANE_CALLERS ? FLAME_LIST_CALLERS : FLAME_LIST_CALLEES;
        calls->subject = subject;
        calls->bounds = half;
        calls->chosen = self->active == i ? calls->chosen : 0;
        half.left += half.width;
    }
}

void table_draw(function_table *self)
{
    for (size_t i = 0; i < PANE_COUNT; i++)
        list_draw(&self->panes[i], i == self->active);
}

bool table_press(function_table *self, press pressed)
{
    for (size_t i = 0; pressed.key == PRESS_CLICK && i < PANE_COUNT; i++)
        self->active = is_within(&self->panes[i].bounds, pressed) ? i : self->active;
    if (pressed.key == PRESS_RIGHT || pressed.key == '\t')
        self->active = (self->active + 1) % PANE_COUNT;
    else if (pressed.key == PRESS_LEFT)
        self->active = (self->active + PANE_COUNT - 1) % PANE_COUNT;
    else if (pressed.key == PRESS_ENTER && self->active != PANE_FUNCTIONS)
        table_choose(self, list_choice(&self->panes[self->active]).name);
    else
        return list_press(&self->panes[self->active], pressed);
    return true;
}

/* ---- Text ---- */

void text_draw(text_pane *self, area bounds)
{
    size_t count = 0;

    for (const char *end = self->text; (end = strchr(end, '\n')); end++)
        count++;
    size_t height = (size_t)bounds.height;
    size_t last_first = count > height ? count - height : 0;
    self->first = self->first < last_first ? self->first : last_first;

    char *start = self->text;
    for (size_t line = 0; line < count && line < self->first + height; line++) {
        char *end = strchr(start, '\n');
        *end = '\0';
        if (line >= self->first)
            terminal_put(bounds.top + (int)(line - self->first), 0, bounds.width, start, (pen){0});
        *end = '\n';
        start = end + 1;
    }
}

bool text_press(text_pane *self, press pressed, area bounds)
{
    return move_line(&self->first, pressed.key, bounds.height);
}
