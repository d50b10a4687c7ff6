/* The explorer's state, which its screen shows and its keys change. */
#ifndef CLI_EXPLORER_H
#define CLI_EXPLORER_H

#include "explore/graph.h"
#include "explore/labels.h"

typedef struct explorer {
    scene scene;     /* without a source, there is nothing to show yet */
    graph graphs[2]; /* the second is reversed */
    function_table table;
    label_picker picker; /* these two cover the rest while they are open */
    text_pane text;
    bool shows_table, is_reversed, is_icicle, is_typing;
    flame_error message;    /* shown until the next key */
    const char *live_state; /* or NULL, if no recording goes on */
} explorer;

/* ---- explorer.c ---- */

explorer explorer_new(const flame_tree *tree, const output *page, const arguments *args);
void explorer_free(explorer *self);

/* Call it before a change of the scene that frees its canvases. */
void explorer_detach(explorer *self);

/* Makes what is on view. False, with a message, if that cannot be done. */
bool explorer_prepare(explorer *self);

void explorer_draw(explorer *self);

/* Between the heading and the lines at the bottom. */
area explorer_body(void);

/* Says so at once, if the profile is so large that a change of the scene takes a while. */
void explorer_announce_work(const explorer *self);

/* ---- keys.c ---- */

/* False if the user leaves. */
bool explorer_press(explorer *self, press pressed);

/* ---- save.c ---- */

/* Writes what is on view to a new file in the working folder, and says which. */
void explorer_save_page(explorer *self);

#endif
