/* How a tree's parts are set up, cut back and released. For lib/tree and for merging. */
#ifndef FLM_TREE_STORAGE_H
#define FLM_TREE_STORAGE_H

#include "tree/tree.h"

/* How far a tree had grown, so that a call that fails can leave it as it was. */
typedef struct tree_mark {
    uint32_t nodes, frames, strings, metrics;
    uint64_t folded_paths;
} tree_mark;

static inline tree_mark flm_tree_mark(const flame_tree *tree)
{
    return (tree_mark){tree->node_count, tree->frame_count, tree->strings.count, tree->metric_count,
                       tree->folded_paths};
}

/* Drops all that was added since the mark. Weights of older nodes are the caller's to undo. */
void flm_tree_roll_back(flame_tree *tree, tree_mark mark);

flame_status flm_nodes_init(flame_tree *tree);
void flm_nodes_truncate(flame_tree *tree, flame_node_id first);

/* Gives a metric's columns room for `capacity` nodes. */
flame_status flm_metric_resize(flame_tree *tree, uint32_t metric, uint32_t capacity);

flame_status flm_sparse_new(flame_tree *tree, uint32_t metric);
void flm_sparse_free(flame_tree *tree, uint32_t metric); /* also if it has none */

void flm_frames_truncate(flame_tree *tree, flame_frame_id first);
void flm_metrics_truncate(flame_tree *tree, uint32_t first);

static inline uint32_t flm_edge_hash(const flame_tree *tree, flame_node_id parent,
                                     flame_frame_id frame)
{
    uint64_t mixed = (((uint64_t)parent << 32 | frame) ^ tree->seed) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

/* Interns the frame that is this name and nothing else. */
static inline flame_status flm_tree_intern_bare(flame_tree *tree, string_id name,
                                                flame_frame_id *out)
{
    *out = name == FLAME_NONE ? FLAME_NONE : tree->strings.entries[name].bare_frame;
    return LIKELY(*out != FLAME_NONE)
               ? FLAME_OK
               : flm_tree_intern_parts(tree, &(tree_frame){.name = name}, out);
}

/* A flag of flm_tree_descend_stack() for ids from outside. Only new nodes need the check. */
enum { CHECK_FRAMES = 1 << 16 };

/* Makes a child without looking for one that is already there. */
flame_status flm_tree_add_child(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                flame_node_id *out);

static inline bool flm_tree_is_other(const flame_tree *tree, flame_node_id node)
{
    return node != FLAME_ROOT && tree->nodes[node].frame == tree->other_frame;
}

#endif
