/* What scrolls by lines: a canvas's lists, the table that is made of three, and plain text. */
#ifndef CLI_LISTS_H
#define CLI_LISTS_H

#include "explore/terminal.h"

/* Counts lines from 0, without the titles. */
typedef struct list_pane {
    flame_canvas *canvas;
    int32_t list;
    flame_frame_id subject;
    area bounds;
    size_t chosen, first;
} list_pane;

void list_draw(list_pane *self, bool is_active);
bool list_press(list_pane *self, press pressed);

/* The chosen line, with an empty name if there is none. */
flame_box list_choice(const list_pane *self);

enum { PANE_FUNCTIONS, PANE_CALLERS, PANE_CALLEES, PANE_COUNT };

/* All zero is a table without a canvas. */
typedef struct function_table {
    list_pane panes[PANE_COUNT];
    size_t active;
    char *wanted; /* the name of the function to choose on the next canvas, or NULL */
} function_table;

void table_free(function_table *self);

/* As a graph's. */
void table_detach(function_table *self);
void table_attach(function_table *self, flame_canvas *canvas, area bounds);

void table_choose(function_table *self, const char *name);
void table_draw(function_table *self);
bool table_press(function_table *self, press pressed);

typedef struct text_pane {
    char *text; /* from malloc; NULL while it is closed */
    size_t first;
} text_pane;

void text_draw(text_pane *self, area bounds);
bool text_press(text_pane *self, press pressed, area bounds);

#endif
