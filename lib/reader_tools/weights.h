/* Adding weights that were written as decimals. */
#ifndef FLM_READER_TOOLS_WEIGHTS_H
#define FLM_READER_TOOLS_WEIGHTS_H

#include "io/input.h"
#include "quantities/decimal.h"
#include "tree/samples.h"

/* Adds a metric, or finds it with whatever decimals its weights have given it since. */
flame_status flm_use_metric(flame_tree *tree, flame_metric metric, uint32_t *index);

/*
 * Adds `weight` to a node, giving the metric more decimals as needed. If decimals would make it
 * overflow, they are rounded off with a warning; any other overflow fails the input.
 */
flame_status flm_add_weight(flame_input *in, flame_tree *tree, flame_node_id node, uint32_t metric,
                            decimal weight);

/* The same for a sample, with `count` weights for the metrics from `first` on. */
flame_status flm_add_sample(flame_input *in, flame_tree *tree, flame_node_id node,
                            sample_context context, uint32_t first, const decimal *weights,
                            size_t count);

#endif
