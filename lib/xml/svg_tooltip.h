/* The text that a flame graph shows for a frame: "name (1,234 samples, 5.67%; +0.12%)". */
#ifndef FLM_XML_SVG_TOOLTIP_H
#define FLM_XML_SVG_TOOLTIP_H

#include "text.h"

#include <libflame/tree.h>

/* What both ways of reading an SVG may have to say. */
#define SVG_OMITTED_WARNING                                                                        \
    "frames that were too narrow to draw now count as their parents' self weight"
#define SVG_STRAYS_WARNING "frames that stand on no other were left out: %zu"

typedef struct svg_tooltip {
    flame_str name, unit;
    int64_t count; /* over 10^decimals */
    uint32_t decimals;
    bool shows_change;
} svg_tooltip;

/* FLAME_ERR_FORMAT if it is some other text; FLAME_ERR_OVERFLOW if the count is too large. */
flame_status flm_svg_tooltip(flame_str text, svg_tooltip *out);

/* The argument of the s('...') that early graphs call on hover. `data` is NULL if there is none. */
flame_str flm_svg_hover_text(flame_str script);

/* A time or an amount of bytes keeps its unit; any other word names what is counted. */
flame_metric flm_svg_metric(const char *word);

#endif
