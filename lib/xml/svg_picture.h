/* A flame graph that another program drew: boxes with tooltips, and nothing to say how they nest.
 */
#ifndef FLM_XML_SVG_PICTURE_H
#define FLM_XML_SVG_PICTURE_H

#include "document.h"
#include "svg_geometry.h"
#include "svg_tooltip.h"

/* Zero-initialise all but `doc`. */
typedef struct svg_picture {
    const xml_document *doc;
    xml_array boxes;
    xml_array unit;    /* of the first box, ended by a NUL */
    uint32_t decimals; /* the most that any count has */
    size_t exact_boxes;
    bool shows_changes;
} svg_picture;

/* `exact` says that the box's left and right are in counts, as inferno also gives them. */
flame_status flm_svg_picture_add(svg_picture *picture, svg_box bounds, bool exact,
                                 const svg_tooltip *tooltip);

/* Works out the stacks of the picture, and adds them to the document's tree. */
flame_status flm_svg_picture_rebuild(svg_picture *picture);

void flm_svg_picture_free(svg_picture *picture);

#endif
