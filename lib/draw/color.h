/* Colours as values: their text forms, legible captions, and the scale of a diff. */
#ifndef FLM_DRAW_COLOR_H
#define FLM_DRAW_COLOR_H

#include "io/output.h"
#include "options/options.h"

/* 0xRRGGBB. Fills are the same in every theme; only the page around them changes. */
typedef uint32_t rgb;

/* In the order of the options' choices. */
typedef enum { THEME_LIGHT, THEME_DARK, THEME_AUTO } color_theme;
typedef enum { DIFF_COLOR_TOTAL, DIFF_COLOR_SELF } diff_color;

#define THEME_OPTION(fallback)                                                                     \
    CHOICE_OPTION("theme", fallback, "light|dark|auto",                                            \
                  "The page's colours; auto follows the viewer")
#define DIFF_COLOR_OPTIONS                                                                         \
    CHOICE_OPTION("diff-color", "total", "total|self", "The change that colours a diff's frames"), \
        BOOL_OPTION("negate", "Swap a diff's hues, so that growth is blue")

/* Takes "#rrggbb" or "rgb(r,g,b)". */
bool flm_color_parse(flame_str text, rgb *out);

/* Writes "#rrggbb". */
void flm_put_color(flame_output *out, rgb color);

/* `from` at 0, `to` at 1. */
rgb flm_color_mix(rgb from, rgb to, double part);

/* Whether white text stands out more than black. The better of the two always reaches 4.5:1. */
bool flm_color_is_dark(rgb fill);

/*
 * How much a change matters, from -1 to 1, and exactly 0 for a trivial one. The scale is absolute,
 * so that noise stays pale even where nothing else changed. `size` is the frame's larger side and
 * `whole` the profile's. web/shared/color.js has the same scale for scripts.
 */
double flm_diff_strength(double change, double size, double whole);

/* Blue at -1, grey at 0 and orange-red at 1: apart in every common kind of colour blindness. */
rgb flm_diff_color(double strength);

#endif
