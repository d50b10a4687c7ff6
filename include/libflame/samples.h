/**
 * Samples: weights that have labels and a time.
 *
 * A tree keeps them only as far as its option "keep" asks: "none", "labels", "time" or "all".
 * Either way a sample's values are added to its node's self weight, so that weight is the sum of
 * the node's samples and a remainder that has neither labels nor time. Samples with the same node,
 * labels, time and duration are kept as one. flame_tree_column() reads them back.
 */
#ifndef LIBFLAME_SAMPLES_H
#define LIBFLAME_SAMPLES_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** A set of labels. Ids are as those of frames. @since 1.1 */
typedef uint32_t flame_labels_id;
/** The empty set. */
#define FLAME_NO_LABELS 0U
/** The time that is read back for a sample that has none. */
#define FLAME_NO_TIME INT64_MIN

/** Label flags. */
enum {
    FLAME_LABEL_NUMBER = 1 /**< The value is a 64-bit integer in decimal, and may have a unit. */
};

/** The usual keys are "process", "pid", "thread", "tid", "cpu", "state" and "input". @since 1.1 */
typedef struct flame_label {
    size_t size;
    flame_str key, value, unit;
    uint64_t flags; /**< FLAME_LABEL_ bits. */
} flame_label;

/**
 * Get the id of a set of labels, adding it if it is new. The array's stride is `labels[0].size`.
 *
 * The order of keys does not matter. A key may have several values, whose order is kept. A tree
 * that has no use for labels gives FLAME_NO_LABELS. One whose budget is used up replaces values
 * with "[other]", first those of the keys that have the most.
 *
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_intern_labels(flame_tree *tree, const flame_label *labels,
                                                size_t count, flame_labels_id *out);

/**
 * Copy up to `capacity` labels of a set, in the order of keys, to an array whose stride is
 * `out[0].size`. The strings are the tree's, valid until it is cleared or freed.
 *
 * @param count Receives the number that the set has, which may be above `capacity`.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_labels(const flame_tree *tree, flame_labels_id id,
                                         flame_label *out, size_t capacity, size_t *count);

/** Sample flags, beside FLAME_LEAF_FIRST. */
enum {
    FLAME_SAMPLE_TIMED = 2 /**< It has a time even if `time` is 0. */
};

/** Where, by whom and when a weight arose. @since 1.1 */
typedef struct flame_sample {
    size_t size;
    const flame_frame_id *frames; /**< Its stack, `depth` frames that go on from `node`. */
    size_t depth;
    flame_node_id node; /**< FLAME_ROOT, unless a part of the stack has been descended already. */
    flame_labels_id labels;
    /**
     * In nanoseconds; 0 for none. Count from 1970 if there is a clock: any time from 2001 on is
     * taken to be one of the clock.
     */
    int64_t time;
    int64_t duration; /**< Of a span, whose values are spread evenly from `time` on; else 0. */
    uint64_t flags;   /**< FLAME_LEAF_FIRST and FLAME_SAMPLE_TIMED. */
} flame_sample;

/**
 * Add one or more samples, all or none. The array's stride is `samples[0].size`.
 *
 * @param values `n` values for each sample, back to back.
 * @return What flame_tree_add_stack() returns.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_add_samples(flame_tree *tree, const flame_sample *samples,
                                              size_t count, const int64_t *values, size_t n);

FLAME_END_DECLS

#endif
