/* The flame graph: what is selected and in view, and drawing it. */
#ifndef CLI_GRAPH_H
#define CLI_GRAPH_H

#include "explore/terminal.h"
#include "words.h"

/* All zero is a graph without a canvas. */
typedef struct graph {
    flame_canvas *canvas;
    area bounds;
    bool is_icicle;
    uint32_t selected, zoomed; /* rows */
    double left, width;        /* the stretch that is in view, in the units of rows */
    uint32_t lowest;           /* the depth that is drawn next to the root's edge */
    /* The way to those two rows by names, which outlasts the canvas. */
    words selected_path, zoomed_path;
    bool has_moved; /* since those were noted */
} graph;

void graph_free(graph *self);

/* Call it before the canvas goes. The next one gets the same places, as far as it has them. */
void graph_detach(graph *self);
void graph_attach(graph *self, flame_canvas *canvas);

void graph_draw(graph *self);

/* False if the key is not one of moving or zooming. */
bool graph_press(graph *self, press pressed);

/* Selects a row, and zooms as far as it takes to read its name. */
void graph_visit(graph *self, uint32_t index);

bool graph_is_zoomed(const graph *self);
void graph_zoom(graph *self, uint32_t index);

flame_row graph_row(const graph *self, uint32_t index);
flame_box graph_box(const graph *self, uint32_t index, int columns);

/* A box without texts, to be filled. It stays so if memory runs out. */
flame_box empty_box(void);

#endif
