/** Canvases: the colours, captions and figures of a graph, for a program that draws it itself. */
#ifndef LIBFLAME_CANVAS_H
#define LIBFLAME_CANVAS_H

#include <libflame/view.h>

FLAME_BEGIN_DECLS

/**
 * A view with what it takes to show it in characters. Its texts are UTF-8 that is safe for a
 * terminal, and last until the next call on it.
 *
 * @since 1.2
 */
typedef struct flame_canvas flame_canvas;

/**
 * Make a canvas. It borrows the tree, which must not change until the canvas is freed.
 *
 * @param opts "metric", "sort", "normalize", "absolute", "min-change", and the SVG's options for
 *             the colours of frames.
 * @return What flame_view_new() returns.
 * @since 1.2
 */
FLAME_API flame_status flame_canvas_new(const flame_tree *tree, flame_opts opts, flame_canvas **out,
                                        flame_error *err);

/** Free a canvas, before its tree. @since 1.2 */
FLAME_API void flame_canvas_free(flame_canvas *canvas);

/** The rows to draw. They last as long as the canvas. @since 1.2 */
FLAME_API const flame_view *flame_canvas_view(const flame_canvas *canvas);

/** Flags of a box. */
enum {
    FLAME_BOX_DARK = 1, /**< White text stands out more than black. */
    FLAME_BOX_MATCH = 2 /**< The search finds it. */
};

/** A frame of the graph, or a line of a list. @since 1.2 */
typedef struct flame_box {
    size_t size;
    const char *caption;     /**< What fits the columns that were asked for. */
    const char *name;        /**< The function's whole name; for the root, the profile's title. */
    const char *figures;     /**< The weights of a row, in words. */
    flame_frame_id function; /**< The same for all frames of a function; else FLAME_NONE. */
    uint32_t fill;           /**< 0xRRGGBB. */
    uint32_t flags;          /**< FLAME_BOX_ bits. */
    uint32_t reserved;
} flame_box;

/**
 * Describe a row, for a box that is `columns` wide.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_canvas_box(flame_canvas *canvas, uint32_t row, size_t columns,
                                        flame_box *out);

/** Lists of functions. */
enum {
    FLAME_LIST_BY_SELF = 0, /**< Those that the search finds; of a diff, by their change. */
    FLAME_LIST_BY_TOTAL = 1,
    FLAME_LIST_CALLERS = 2,
    FLAME_LIST_CALLEES = 3
};

/**
 * Describe a line of a list, whose caption has the weights and the name. Line 0 has the titles.
 *
 * @param function Whose callers or callees are listed.
 * @param count    Receives the number of lines. Past those, `out` is an empty line.
 * @return As flame_canvas_box().
 * @since 1.2
 */
FLAME_API flame_status flame_canvas_line(flame_canvas *canvas, int32_t list,
                                         flame_frame_id function, size_t line, size_t columns,
                                         flame_box *out, size_t *count);

/**
 * Search for a name as it was copied, or else a pattern. All else fades, and the root's figures
 * gain the share of the matches. An empty text ends the search.
 *
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_LIMIT, FLAME_ERR_UNSUPPORTED or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_canvas_search(flame_canvas *canvas, const char *text,
                                           int32_t match_case, flame_error *err);

/**
 * The next narrower match after a row, or with a negative `direction` the next wider one. After the
 * last, or from a row that is no match, it starts over. FLAME_NONE if nothing matches.
 *
 * @since 1.2
 */
FLAME_API uint32_t flame_canvas_next_match(const flame_canvas *canvas, uint32_t row,
                                           int32_t direction);

FLAME_END_DECLS

#endif
