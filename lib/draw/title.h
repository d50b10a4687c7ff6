/* The heading of a picture of a recording. */
#ifndef FLM_DRAW_TITLE_H
#define FLM_DRAW_TITLE_H

#include "tree/tree.h"

typedef struct title_text {
    char text[256];
} title_text;

/* Whether the tree is of one program that was recorded, and no diff. */
bool flm_is_of_one_program(const flame_tree *tree);

/* "shop, 4.02 s at 997 Hz", as far as the tree tells; empty unless it is a recording. */
title_text flm_recording_title(const flame_tree *tree);

#endif
