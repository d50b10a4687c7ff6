/** The frame tree and its builder. */
#ifndef LIBFLAME_TREE_H
#define LIBFLAME_TREE_H

#include <libflame/base.h>

FLAME_BEGIN_DECLS

/** Stacks merged by their common prefixes, with a self weight per node and metric. */
typedef struct flame_tree flame_tree;

/** A frame. Ids are dense, belong to one tree and hold until it is cleared. */
typedef uint32_t flame_frame_id;
/** A node. Ids are as those of frames, and a parent's is below its children's. */
typedef uint32_t flame_node_id;
/** The node that every stack starts from. It has no frame, but may have self weight. */
#define FLAME_ROOT 0U
/** No node, frame, row or metric. */
#define FLAME_NONE UINT32_MAX

/** Kinds of frame. */
enum {
    FLAME_KIND_UNKNOWN = 0,
    FLAME_KIND_NATIVE = 1,
    FLAME_KIND_KERNEL = 2,
    FLAME_KIND_JIT = 3,
    FLAME_KIND_INTERPRETED = 4,
    FLAME_KIND_PROCESS = 5, /**< Groups stacks at the root. */
    FLAME_KIND_THREAD = 6,  /**< Groups stacks at the root. */
    FLAME_KIND_LABEL = 7,   /**< Groups stacks at the root: key in `module`, value in `name`. */
    FLAME_KIND_OTHER = 8,   /**< "[other]": what was pruned or passed the budget. */
    FLAME_KIND_LOST = 9     /**< "[lost]": samples whose stacks were not kept. */
};

/** Frame flags. */
enum {
    FLAME_FRAME_INLINED = 1,
    FLAME_FRAME_WAKER = 2, /**< Part of the stack that woke the thread. */
    /**
     * Folded text spells this frame with the first mark that applies of `_[w]`, `_[i]`, `_[k]`
     * and `_[j]`, and views keep it apart from a frame of the same name without that mark.
     */
    FLAME_FRAME_MARKED = 4
};

/** A place in a program. Every field is part of its identity, and all may be empty. */
typedef struct flame_frame {
    size_t size;
    flame_str name, module, file, build_id;
    uint64_t address; /**< An offset in the module's file, where the module is known. */
    uint32_t line, column;
    uint32_t kind;       /**< A FLAME_KIND_ value. */
    uint32_t flags;      /**< FLAME_FRAME_ bits. */
    uint32_t start_line; /**< The line on which the function starts. @since 1.1 */
    uint32_t reserved;   /**< Must be 0. */
} flame_frame;

/** Metric flags. */
enum {
    FLAME_METRIC_BASELINE = 1 /**< The "before" side of the metric of this name. */
};

/** The most decimals that a metric can have. */
#define FLAME_MAX_DECIMALS 9U

/**
 * One column of weights. The real value is the stored one divided by 10^decimals.
 *
 * Metric 0 is the default. A metric with `flags` or `run` set is a companion of the plain metric
 * of the same name, and shares its unit and decimals. A tree with a baseline is a diff.
 */
typedef struct flame_metric {
    size_t size;
    const char *name;  /**< Such as "samples", "cpu" or "alloc_space". */
    const char *unit;  /**< Such as "nanoseconds" or "bytes". NULL is "count". */
    uint32_t decimals; /**< Up to FLAME_MAX_DECIMALS. */
    uint32_t flags;    /**< FLAME_METRIC_ bits. */
    uint32_t run;      /**< 0 for the sum; from 1, the part that one repeated run contributed. */
    uint32_t reserved; /**< Must be 0. */
} flame_metric;

/**
 * Make an empty tree.
 *
 * With "order" = "time", calls stay in the order of adding, as a flame chart needs. "max-bytes"
 * bounds all of the tree's memory: once it is reached, a new frame gets the id of "[other]" and a
 * new path is added to the nearest "[other]" node, so that totals stay exact. "keep" asks for the
 * labels and the time of samples: see samples.h.
 *
 * @return FLAME_OK, FLAME_ERR_OPTION or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_new(const flame_context *ctx, flame_opts opts, flame_tree **out,
                                      flame_error *err);

/** Free a tree, after its views and tables. */
FLAME_API void flame_tree_free(flame_tree *tree);

/** Drop all nodes, frames and metadata, after its views and tables. Metrics and capacity stay. */
FLAME_API void flame_tree_clear(flame_tree *tree);

/**
 * Add a metric, zero at every node, or find the equal one that is already there.
 *
 * @param index Receives its index; may be NULL.
 * @return FLAME_OK; FLAME_ERR_MISMATCH if the name is taken with another unit or decimals, or a
 *         companion comes before its plain metric; FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_add_metric(flame_tree *tree, const flame_metric *metric,
                                             uint32_t *index);

/**
 * Give a metric and its companions at least `decimals` decimals, keeping their real values.
 *
 * @return FLAME_OK or FLAME_ERR_OVERFLOW.
 */
FLAME_API flame_status flame_tree_raise_decimals(flame_tree *tree, uint32_t metric,
                                                 uint32_t decimals);

/**
 * Give a metric up to `decimals` decimals, but only as many as leave room for more weight. Those
 * that it has are rounded off if they must be, as readers do.
 *
 * @param coming The sum of the real magnitudes that are to be added.
 * @return FLAME_OK, or FLAME_ERR_OVERFLOW if they would not fit even without decimals.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_fit_decimals(flame_tree *tree, uint32_t metric, uint32_t decimals,
                                               double coming);

/**
 * Set one entry of the metadata, such as "title", "start-ns" or "duration-ns".
 *
 * @param value NULL removes the key.
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_set_meta(flame_tree *tree, const char *key, const char *value);

/**
 * Get the id of a frame, adding it if it is new. Equal frames get equal ids.
 *
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_intern(flame_tree *tree, const flame_frame *frame,
                                         flame_frame_id *out);

/**
 * Find or make the child of `parent` for `frame`.
 *
 * In time order only the last child is continued, and only if `parent` has gained no self
 * weight since it was made.
 *
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_descend(flame_tree *tree, flame_node_id parent,
                                          flame_frame_id frame, flame_node_id *out);

/**
 * Add signed self weight to the first `n` metrics of a node.
 *
 * In every call that adds weight, a tree without metrics gains "samples" when `n` is 1.
 * Otherwise `n` may not pass the number of metrics.
 *
 * @return FLAME_OK; FLAME_ERR_OVERFLOW if the magnitudes added to a metric would pass INT64_MAX;
 *         FLAME_ERR_LIMIT or FLAME_ERR_MEMORY if there is no room for "samples".
 */
FLAME_API flame_status flame_tree_add(flame_tree *tree, flame_node_id node, const int64_t *values,
                                      size_t n);

/** Stack flags. */
enum {
    FLAME_LEAF_FIRST = 1 /**< Stacks are root first without it. */
};

/**
 * Add one stack of interned frames, whole or not at all.
 *
 * @param flags  0 or FLAME_LEAF_FIRST.
 * @param values One for each of the first `n` metrics.
 * @return FLAME_OK, FLAME_ERR_OVERFLOW, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_add_stack(flame_tree *tree, const flame_frame_id *frames,
                                            size_t depth, uint32_t flags, const int64_t *values,
                                            size_t n);

/** Add one stack of names, root first, to metric 0. Fails as flame_tree_add_stack() does. */
FLAME_API flame_status flame_tree_add_names(flame_tree *tree, const char *const *names,
                                            size_t depth, int64_t value);

/**
 * Add `count` stacks, all or none. Fails as flame_tree_add_stack() does.
 *
 * @param frames The stacks, back to back; stack i has `depths[i]` frames.
 * @param values `n` values for each stack, back to back.
 */
FLAME_API flame_status flame_tree_add_batch(flame_tree *tree, const flame_frame_id *frames,
                                            const uint32_t *depths, size_t count, uint32_t flags,
                                            const int64_t *values, size_t n);

/** What flame_tree_stat() can tell. */
enum {
    FLAME_STAT_NODES = 0, /**< The root included. */
    FLAME_STAT_FRAMES = 1,
    FLAME_STAT_METRICS = 2,      /**< Companions included. */
    FLAME_STAT_META = 3,         /**< Entries of the metadata. */
    FLAME_STAT_BYTES = 4,        /**< Memory held, which "max-bytes" bounds. */
    FLAME_STAT_TIME_ORDERED = 5, /**< 1 or 0. */
    FLAME_STAT_FOLDED_PATHS = 6, /**< How often a path went to "[other]" for want of budget. */
    FLAME_STAT_KEEPS = 7,        /**< FLAME_KEEP_ bits. A reader need give no more than these. */
    FLAME_STAT_SAMPLES = 8,      /**< Those that are kept. */
    FLAME_STAT_LABEL_SETS = 9,   /**< The empty one included. */
    FLAME_STAT_TIME_STEP = 10 /**< The nanoseconds to which the budget has rounded times, or 1. */
};

/** What a tree keeps of samples. */
enum {
    FLAME_KEEP_LABELS = 1, /**< "labels" or "all". */
    FLAME_KEEP_TIME = 2    /**< "time" or "all". */
};

/** One figure about a tree, in constant time; 0 if `which` is unknown. */
FLAME_API uint64_t flame_tree_stat(const flame_tree *tree, int32_t which);

/** The sum of a metric over all nodes, as stored; 0 if there is no such metric. */
FLAME_API int64_t flame_tree_total(const flame_tree *tree, uint32_t metric);

/** The format that the tree was read from, "mixed", or NULL. Valid until it is next changed. */
FLAME_API const char *flame_tree_format(const flame_tree *tree);

/** Describe a frame. The strings are the tree's, valid until it is cleared or freed. */
FLAME_API flame_status flame_tree_frame(const flame_tree *tree, flame_frame_id id,
                                        flame_frame *out);

/** Describe a metric. The strings are the tree's, valid until it is next changed. */
FLAME_API flame_status flame_tree_metric(const flame_tree *tree, uint32_t index, flame_metric *out);

/** Get metadata, in the order of keys. The strings are the tree's, valid until it next changes. */
FLAME_API flame_status flame_tree_meta(const flame_tree *tree, uint32_t index, const char **key,
                                       const char **value);

/** The value of a key of the metadata, or NULL. Valid until the tree next changes. @since 1.1 */
FLAME_API const char *flame_tree_get_meta(const flame_tree *tree, const char *key);

/**
 * Leave a warning with a tree that is being made, as a transform does with its result.
 *
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_warn(flame_tree *tree, const char *message);

/**
 * List the warnings of the call that made a tree; NULL past the end. Each is one line that is safe
 * to print, valid until the tree next changes. They are not copied, merged or stored.
 *
 * @since 1.1
 */
FLAME_API const char *flame_tree_warning(const flame_tree *tree, size_t index);

/** Columns of the table of nodes, and of the table of samples. */
enum {
    FLAME_COLUMN_PARENT = 0, /**< FLAME_NONE for the root. */
    FLAME_COLUMN_FRAME = 1,  /**< FLAME_NONE for the root. */
    FLAME_COLUMN_SELF = 2,
    FLAME_COLUMN_SELF_BEFORE = 3, /**< In time order, the parent's self weight ahead of a node. */
    FLAME_COLUMN_SAMPLE_NODE = 4,
    FLAME_COLUMN_SAMPLE_LABELS = 5,
    FLAME_COLUMN_SAMPLE_TIME = 6, /**< FLAME_NO_TIME for none. */
    FLAME_COLUMN_SAMPLE_DURATION = 7,
    FLAME_COLUMN_SAMPLE_VALUE = 8
};

/**
 * Copy one column for the `count` nodes or samples from `first` on into the caller's array.
 *
 * @param metric Used by the columns of weights.
 * @return FLAME_OK, or FLAME_ERR_ARGUMENT if anything is out of range.
 */
FLAME_API flame_status flame_tree_column(const flame_tree *tree, int32_t column, uint32_t metric,
                                         flame_node_id first, size_t count, int64_t *out);

FLAME_END_DECLS

#endif
