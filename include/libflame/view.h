/** Views: a tree's totals, order and layout for one metric. */
#ifndef LIBFLAME_VIEW_H
#define LIBFLAME_VIEW_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** Rows in pre-order, the root first. A view never changes, so threads may share it. */
typedef struct flame_view flame_view;

/**
 * One frame of the picture.
 *
 * `x` and `width` add up magnitudes, so that negative and removed weight still nests; take them
 * as shares of the root's width. The weights are as stored, with their signs.
 */
typedef struct flame_row {
    size_t size;
    int64_t x, width;
    int64_t self, total;
    int64_t base_self, base_total; /**< The raw "before" side of a diff, else 0. */
    uint32_t parent;               /**< The parent's row; FLAME_NONE for the root. */
    uint32_t end;                  /**< The row after this one's last descendant. */
    uint32_t depth;                /**< 0 for the root. */
    flame_frame_id frame;          /**< One of the frames merged here; FLAME_NONE for the root. */
} flame_row;

/**
 * Lay a tree out. Frames of one name are merged, and rows without weight are left out.
 *
 * The options are "metric", "sort", "min-share", "normalize" and "width-from". The view borrows
 * the tree, which must not change until the view is freed.
 *
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_MISMATCH or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_view_new(const flame_tree *tree, flame_opts opts, flame_view **out,
                                      flame_error *err);

/** Free a view, before its tree. */
FLAME_API void flame_view_free(flame_view *view);

/** The number of rows: at least 1, or 0 for NULL. */
FLAME_API size_t flame_view_count(const flame_view *view);

/** The index of the metric shown; FLAME_NONE if the tree has none. */
FLAME_API uint32_t flame_view_metric(const flame_view *view);

/**
 * Copy `count` rows from `first` on into the caller's array, whose stride is `out[0].size`.
 *
 * @return FLAME_OK, or FLAME_ERR_ARGUMENT if they are out of range.
 */
FLAME_API flame_status flame_view_rows(const flame_view *view, size_t first, size_t count,
                                       flame_row *out);

FLAME_END_DECLS

#endif
