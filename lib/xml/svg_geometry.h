/* SVG's lengths, transforms and rectangular paths, read without the locale. */
#ifndef FLM_XML_SVG_GEOMETRY_H
#define FLM_XML_SVG_GEOMETRY_H

#include "text.h"

/* x' = a x + c y + e, and y' = b x + d y + f. */
typedef struct svg_matrix {
    double a, b, c, d, e, f;
} svg_matrix;

#define SVG_IDENTITY ((svg_matrix){.a = 1, .d = 1})

typedef struct svg_box {
    double left, right, top, bottom;
} svg_box;

/* A length, where a percentage is one of `whole`. `fallback` if there is none. */
double flm_svg_length(flame_str text, double whole, double fallback);

/* `inner` and then `outer`. */
svg_matrix flm_svg_multiply(svg_matrix outer, svg_matrix inner);
svg_matrix flm_svg_invert(svg_matrix m);

/* The value of a `transform` attribute, as far as it can be understood. */
svg_matrix flm_svg_transform(flame_str text);

/* The bounds of a box after a transform. */
svg_box flm_svg_map_box(svg_matrix m, svg_box box);

/* The bounds of a path of only level and upright lines, which is how minifiers write a `rect`. */
bool flm_svg_path_box(flame_str path, svg_box *out);

#endif
