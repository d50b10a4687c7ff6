/* Formats that print a tree, one frame a line, with children indented below their parent. */
#ifndef FLM_TEXT_OUTLINE_H
#define FLM_TEXT_OUTLINE_H

#include "io/input.h"
#include "names/tidy.h"
#include "quantities/decimal.h"
#include "tree/tree.h"

typedef struct outline_level {
    size_t indent;
    flame_frame_id frame;
    flame_node_id node; /* unless the outline is inverted */
    int64_t rest;       /* of its total, what no child has taken so far */
} outline_level;

typedef struct outline {
    flame_input *in;
    flame_tree *tree;
    name_tidier tidier;
    bool inverted;                /* children are callers */
    VECTOR(outline_level) levels; /* the last line and its ancestors */
} outline;

outline flm_outline(const flame_args *args, flame_input *in, flame_tree *tree);
void flm_outline_free(outline *lines);

/* Adds a line whose weight includes its children's. */
flame_status flm_outline_add_total(outline *lines, size_t indent, flame_frame_id frame,
                                   flame_str total);

/* Adds a line whose weight is all its own, to an outline that is not inverted. A `frame` of
 * FLAME_NONE stands for the line's parent, as a row "Total" does for the root. */
flame_status flm_outline_add_self(outline *lines, size_t indent, flame_frame_id frame,
                                  decimal self);

/* Ends all open lines, as the end of a section or of the input does. */
flame_status flm_outline_close(outline *lines);

#endif
