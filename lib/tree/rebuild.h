/* Carrying one tree's stacks over into another, in either order. */
#ifndef FLM_TREE_REBUILD_H
#define FLM_TREE_REBUILD_H

#include "tree/samples.h"

/*
 * Chooses where the self weight of `node` goes, given where its parent's went. FLAME_NONE drops
 * it; the children are still asked. The root is asked first, with FLAME_ROOT as `parent_place`.
 */
typedef flame_status (*place_fn)(void *user, flame_node_id node, flame_node_id parent_place,
                                 flame_node_id *place);

/*
 * Asks for every node's place, parents first, and adds its weights there. If both trees are in
 * time order, it goes in that order and keeps the gaps between calls. Metric i of `dst` is taken
 * from metric `sources[i]` of `src`, or from metric i if `sources` is NULL, as it must be
 * for a `dst` that keeps samples.
 */
flame_status flm_tree_rebuild(const flame_tree *src, flame_tree *dst, const uint32_t *sources,
                              place_fn place, void *user);

/* The same without the samples. It leaves each node's place in `places`. */
flame_status flm_tree_rebuild_stacks(const flame_tree *src, flame_tree *dst,
                                     const uint32_t *sources, place_fn place, void *user,
                                     flame_node_id *places);

/* Gives `dst`, which has the same metrics, the samples of weights that went to `places`. */
flame_status flm_carry_samples(const flame_tree *src, flame_tree *dst, const flame_node_id *places);

/* Interns in `dst` the label sets of the samples that have a place, or of all if `places` is NULL.
 * `*ids` has one for each set of `src`, and is the caller's to free whatever the outcome. */
flame_status flm_carry_label_sets(const flame_tree *src, flame_tree *dst,
                                  const flame_node_id *places, flame_labels_id **ids);

/* The samples in the order of time, to be freed with the tree's context; NULL without memory. */
uint32_t *flm_samples_by_time(const flame_tree *tree);

static inline void flm_sample_values(const flame_tree *tree, uint32_t sample, int64_t *values)
{
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        values[metric] = flm_sample_value(tree, sample, metric);
}

/* Interns frames of `src` in `dst` as they are needed, each once. */
typedef struct frame_map {
    const flame_tree *src;
    flame_tree *dst;
    flame_frame_id *frames; /* FLAME_NONE until known; may be set ahead to substitute a frame */
    string_id *strings;
} frame_map;

flame_status flm_frame_map_init(frame_map *map, const flame_tree *src, flame_tree *dst);
void flm_frame_map_free(frame_map *map); /* also after a failed init */
flame_status flm_frame_map_intern(frame_map *map, flame_frame_id frame);
flame_status flm_frame_map_string(frame_map *map, string_id *id); /* replaces the id */

static inline flame_status flm_frame_map_get(frame_map *map, flame_frame_id frame,
                                             flame_frame_id *out)
{
    if (UNLIKELY(map->frames[frame] == FLAME_NONE))
        TRY(flm_frame_map_intern(map, frame));
    *out = map->frames[frame];
    return FLAME_OK;
}

/* The place_fn that keeps a node as it is; `user` is a frame_map. */
flame_status flm_place_same(void *user, flame_node_id node, flame_node_id parent_place,
                            flame_node_id *place);

/* Adds all of `src` to `dst`, with `sources` as in flm_tree_rebuild(). */
flame_status flm_tree_copy_into(const flame_tree *src, flame_tree *dst, const uint32_t *sources);

#endif
