/* Our own SVG, which stores exact values beside what it draws (see docs/graphs.md). */
#ifndef FLM_XML_SVG_STORED_H
#define FLM_XML_SVG_STORED_H

#include "document.h"

enum { SIDES = 2 }; /* after, and in a diff before */

typedef struct stored_frame {
    flame_node_id node;
    int64_t x, width;
    int64_t drawn_to;         /* the right edge of its last callee */
    int64_t unclaimed[SIDES]; /* the part of its total that is not yet in the tree or a callee */
} stored_frame;

/* Zero-initialise all but `doc`. */
typedef struct svg_stored {
    const xml_document *doc;
    size_t sides;
    double runs_ratio; /* what makes the before side comparable, if not 0 */
    int64_t finer;     /* then both are multiplied by this, for more decimals */
    bool has_root, has_omissions;
    size_t strays;
    xml_array path; /* the frames from the root to the latest */
    xml_array text;

    /* The frame whose name is still to come. */
    bool is_nameless;
    size_t element_depth;
    stored_frame next;
    flame_frame marks;
} svg_stored;

static inline bool flm_svg_is_stored(const xml_element *root)
{
    return flm_xml_attribute(root, "data-libflame").data != NULL;
}

/* Take the events of an xml_handler, from the root's on. */
flame_status flm_svg_stored_start(svg_stored *stored, const xml_element *element, bool *wants_text);
flame_status flm_svg_stored_end(svg_stored *stored, size_t depth, flame_str text);

void flm_svg_stored_free(svg_stored *stored);

#endif
