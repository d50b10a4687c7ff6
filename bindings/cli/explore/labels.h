/* Choosing a thread or another label: one key's values at a time, with their weights. */
#ifndef CLI_LABELS_H
#define CLI_LABELS_H

#include "explore/lists.h"
#include "explore/scene.h"

/* All zero is closed. */
typedef struct label_picker {
    words keys;
    size_t key;
    flame_tree *values; /* a frame for each value of that key */
    list_pane pane;
} label_picker;

/* It stays closed after a failure, and if there are no labels. */
flame_status picker_open(label_picker *self, scene *shown, flame_error *err);
void picker_close(label_picker *self);

/* Goes on to the next key, or with a negative `direction` back. */
flame_status picker_turn(label_picker *self, scene *shown, int direction, flame_error *err);

void picker_draw(label_picker *self, area bounds);

/* Keeps the chosen value alone, in place of any that was chosen for this key. */
void picker_filter(const label_picker *self, scene *shown);

/* Sets the values of this key apart, or no longer. */
void picker_group(const label_picker *self, scene *shown);

#endif
