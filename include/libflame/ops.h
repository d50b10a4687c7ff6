/** Merging, comparing and transforming trees. */
#ifndef LIBFLAME_OPS_H
#define LIBFLAME_OPS_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/**
 * Add every stack of `src` to `dst`, exactly and within the budget of `dst`.
 *
 * Metrics pair by name, and units of one dimension convert to the finer one. A metric that `dst`
 * lacks is appended, but each tree's default metric must find a partner: one of its name, or
 * else the other default, if their units convert. "metric" merges just one metric of `src`.
 * "under" names a root frame to put `src` below. "as-run" also keeps `src` apart as one more
 * repeated run, from which a diff tells change from noise.
 *
 * Ids in `dst` stay valid, and `dst` keeps no pointer into `src`, which must be another tree.
 *
 * @return FLAME_OK, FLAME_ERR_MISMATCH, FLAME_ERR_OPTION, FLAME_ERR_OVERFLOW, FLAME_ERR_LIMIT or
 *         FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_merge(flame_tree *dst, const flame_tree *src, flame_opts opts,
                                        flame_error *err);

/**
 * Make a tree that holds `after`, with `before` as the baseline of each metric that they share.
 *
 * Weights stay raw: normalising is an option of views and emitters. Metrics pair as in a merge.
 * The options are "metric", "match" and "strip-hex". The result has the context of `after`.
 *
 * The options "before" and "after" select samples of each side, as in "tid=13" or "time=4s..5s".
 * If both sides are one tree and just one is selected, the other is the rest of that tree.
 *
 * @return FLAME_OK, or what flame_tree_merge() returns.
 */
FLAME_API flame_status flame_tree_diff(const flame_tree *before, const flame_tree *after,
                                       flame_opts opts, flame_tree **out, flame_error *err);

/**
 * Make a tree that equals `tree`, with its context, order and budget. Ids may differ.
 *
 * @return FLAME_OK, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_tree_copy(const flame_tree *tree, flame_tree **out, flame_error *err);

/**
 * Make a new tree by the transform called `name`, such as "focus", "reverse" or "prune".
 *
 * The result has the context, order, budget, metrics and metadata of `tree`, and keeps what that
 * does. flame_tree_warning() lists any warnings.
 *
 * @return FLAME_OK; FLAME_ERR_OPTION for an unknown name or a bad option; else what the
 *         transform returns.
 */
FLAME_API flame_status flame_tree_transform(const flame_tree *tree, const char *name,
                                            flame_opts opts, flame_tree **out, flame_error *err);

/**
 * Intern in `into` the frames that take the place of `frame`, and store their ids, outermost first,
 * and their number, up to `capacity`. A `*count` of 0 takes the frame out of its stacks.
 */
typedef int32_t (*flame_rewrite_fn)(void *user, flame_tree *into, flame_frame_id frame,
                                    flame_frame_id *frames, size_t capacity, size_t *count);

/**
 * Add the stacks of `tree` to `into` with other frames, as a transform does. Samples and the order
 * of time are carried along. `rewrite` is asked once about each frame that is in a stack.
 *
 * @param into Another tree with the same metrics. A failure may leave it half done.
 * @return FLAME_OK, FLAME_ERR_MISMATCH, FLAME_ERR_CALLBACK, FLAME_ERR_OVERFLOW, FLAME_ERR_LIMIT or
 *         FLAME_ERR_MEMORY.
 * @since 1.1
 */
FLAME_API flame_status flame_tree_rewrite(const flame_tree *tree, flame_tree *into,
                                          flame_rewrite_fn rewrite, void *user);

FLAME_END_DECLS

#endif
