/* Palettes: the fill of each frame. Black text is legible on all of them. */
#ifndef FLM_DRAW_PALETTE_H
#define FLM_DRAW_PALETTE_H

#include "draw/color.h"
#include "draw/origin.h"
#include "tree/tree.h"

#define PALETTE_OPTIONS                                                                            \
    CHOICE_OPTION("colors", "hot",                                                                 \
                  "hot|mem|io|wakeup|chain|java|js|perl|python|rust|"                              \
                  "red|green|blue|aqua|yellow|purple|orange",                                      \
                  "The palette"),                                                                  \
        CHOICE_OPTION("color-by", "name", "name|module|kind|origin",                               \
                      "Colour by the palette and name, by module, by kind of code, or by whose "   \
                      "code it is, which is the default for a recording"),                         \
        BOOL_OPTION("hash", "Give names that start alike similar colours"),                        \
        BOOL_OPTION("random", "Shuffle the colours, so that they differ from profile to profile")

/* In the order of the options' choices. */
typedef enum { COLOR_BY_NAME, COLOR_BY_MODULE, COLOR_BY_KIND, COLOR_BY_ORIGIN } color_by;

/* The backgrounds that suit palettes. */
typedef enum { BACKDROP_YELLOW, BACKDROP_BLUE, BACKDROP_GREEN, BACKDROP_GREY } backdrop;

typedef struct palette {
    const flame_tree *tree;
    const struct color_scheme *scheme;
    backdrop backdrop;
    color_by by;
    bool by_prefix;
    uint64_t seed;
} palette;

/* What the user asked for with PALETTE_OPTIONS. */
palette flm_palette(const flame_args *args, const flame_tree *tree);

/* `frame` is FLAME_NONE for the root. */
rgb flm_palette_color(const palette *colors, flame_frame_id frame);

typedef struct color_key {
    size_t count;
    struct {
        const char *title;
        rgb color;
    } entries[ORIGIN_COUNT];
} color_key;

/* The origins that the tree has, for a legend; none unless it is coloured by them. */
color_key flm_palette_key(const palette *colors);

#endif
