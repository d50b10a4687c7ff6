/* The internal layout of a canvas. It is a report that stays open, and writes into memory. */
#ifndef FLM_CANVAS_CANVAS_H
#define FLM_CANVAS_CANVAS_H

#include "draw/change.h"
#include "draw/palette.h"
#include "draw/report.h"
#include "view/calls.h"

#include <libflame/canvas.h>

typedef struct canvas_search {
    bool *matches;         /* per frame; NULL without a search */
    VECTOR(uint32_t) rows; /* that match */
    int64_t covered_width; /* each stack counts once */
} canvas_search;

struct flame_canvas {
    const flame_context *ctx;
    report page; /* only a diff has its table from the start */
    report_text text;
    palette colors;
    view_changes changes;
    flame_frame_id *functions; /* per frame: the first of its function */
    canvas_search search;

    int32_t listed_by;       /* what `listed` is in the order of, or -1 */
    VECTOR(uint32_t) listed; /* entries of the table */
    uint32_t subject;        /* the entry that `calls` are of, or FLAME_NONE */
    call_links calls;
    size_t caller_count;

    byte_buffer written, scratch;
};

extern const flame_plugin flm_canvas_options;

/* A box's three texts are written in their order, and each is ended. */
void flm_canvas_begin_box(flame_canvas *self, size_t columns);
void flm_canvas_end_text(flame_canvas *self);
flame_status flm_canvas_end_box(flame_canvas *self, flame_frame_id frame, rgb fill, flame_box *out);

/* Writes a frame's name, shortened to fit. Returns the columns that are left, or 0 if it is cut. */
size_t flm_canvas_put_name(flame_canvas *self, flame_frame_id frame, size_t columns);

#endif
