/* Fitting a name into a frame. web/caption.js takes the same steps for scripts. */
#ifndef FLM_DRAW_CAPTION_H
#define FLM_DRAW_CAPTION_H

#include "primitives/memory.h"

typedef struct fitted_caption {
    const char *lead, *trail; /* ".." on a side that lost something, else "" */
    flame_str text;           /* part of the name, or of the scratch buffer */
} fitted_caption;

/*
 * Shortens `name` until it fits in `columns`: template arguments go first, then argument lists,
 * then leading qualifiers, and only then is it cut. `keep_tail` cuts the start off instead. Under
 * three columns there is no caption.
 */
flame_status flm_caption_fit(const flame_context *ctx, flame_str name, size_t columns,
                             bool keep_tail, byte_buffer *scratch, fitted_caption *out);

#endif
