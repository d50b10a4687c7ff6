/** Tables: weights per function, and the regression check. */
#ifndef LIBFLAME_TABLE_H
#define LIBFLAME_TABLE_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** One entry per function name, and for anonymous functions per place. A table never changes, so
 * threads may share it. */
typedef struct flame_table flame_table;

/** What repeated runs say about a function's own weight, with that of the libraries it calls. */
enum {
    FLAME_VERDICT_UNTESTED = 0, /**< No diff, too few runs, or too few samples. */
    FLAME_VERDICT_NOISE = 1,
    FLAME_VERDICT_GREW = 2,
    FLAME_VERDICT_SHRANK = 3
};

/** Flags of a function. @since 1.1 */
enum {
    FLAME_FUNCTION_SEVERAL_MODULES = 1, /**< The module of `frame` is only one of several. */
    FLAME_FUNCTION_SEVERAL_FILES = 2,   /**< So is its file. */
    FLAME_FUNCTION_WITH_CALLEES = 4,    /**< The change and the verdict are of its total. */
    FLAME_FUNCTION_MOVED = 8 /**< It changed only as code was renamed, inlined or moved. */
};

/** One function. Weights are as stored, and `total` counts a recursive stack once. */
typedef struct flame_function {
    size_t size;
    int64_t self, total;
    int64_t base_self, base_total; /**< The raw "before" side of a diff, else 0. */
    /**
     * In its own weight, as a share of the whole: 0.01 is a point. Repeated runs are first scaled
     * so that unchanged code weighs the same.
     */
    double change;
    double change_low, change_high; /**< Its 95% interval, if it was tested. */
    flame_frame_id frame;           /**< The heaviest of the frames of this name. */
    uint32_t verdict;               /**< A FLAME_VERDICT_ value. */
    uint32_t flags;                 /**< FLAME_FUNCTION_ bits. @since 1.1 */
    /** If it grew or shrank, its main caller; else FLAME_NONE. @since 1.1 */
    flame_frame_id caller;
} flame_function;

/**
 * Sum a tree up by function, heaviest first; a diff by the largest change.
 *
 * The options are "metric", "normalize", "absolute", "min-change" and "check".
 *
 * A diff with three or more runs a side is tested for significance. With "check", anything else
 * is refused with FLAME_ERR_OPTION. The table borrows the tree, which must not change until the
 * table is freed.
 *
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_MISMATCH or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_table_new(const flame_tree *tree, flame_opts opts, flame_table **out,
                                       flame_error *err);

/** Free a table, before its tree. */
FLAME_API void flame_table_free(flame_table *table);

/** The number of functions; 0 for NULL. */
FLAME_API size_t flame_table_count(const flame_table *table);

/** The index of the metric summed; FLAME_NONE if the tree has none. */
FLAME_API uint32_t flame_table_metric(const flame_table *table);

/**
 * Copy `count` functions from `first` on into the caller's array, whose stride is `out[0].size`.
 *
 * @return FLAME_OK, or FLAME_ERR_ARGUMENT if they are out of range.
 */
FLAME_API flame_status flame_table_functions(const flame_table *table, size_t first, size_t count,
                                             flame_function *out);

/**
 * Copy the figures of the whole profile, as those of a function whose frame is FLAME_NONE.
 *
 * With repeated runs, the verdict says whether the total of a run changed by more than noise and a
 * machine's drift. The regression check fails if this or any function has FLAME_VERDICT_GREW.
 * Under "normalize" the sides differ in size by their nature, and the total is not tested.
 *
 * @return FLAME_OK or FLAME_ERR_ARGUMENT.
 * @since 1.1
 */
FLAME_API flame_status flame_table_total(const flame_table *table, flame_function *out);

FLAME_END_DECLS

#endif
