/* Finding and making nodes. */
#include "tree/storage.h"

enum { FIRST_NODES = 32 };

static const tree_node no_node = {FLAME_NONE, FLAME_NONE, 0};

static size_t bytes_per_node(const flame_tree *tree)
{
    size_t columns = 0;
    for (uint32_t metric = 1; metric < tree->dense_end; metric++)
        columns += !flm_is_sparse(tree, metric);
    if (!tree->time_ordered)
        return sizeof(tree_node) + columns * sizeof(int64_t);
    return sizeof(tree_node) + sizeof(flame_node_id) + (2 * columns + 1) * sizeof(int64_t);
}

flame_status flm_metric_resize(flame_tree *tree, uint32_t metric, uint32_t capacity)
{
    tree_metric *columns = &tree->metrics[metric];
    if (metric > 0 && (!columns->sparse || tree->time_ordered))
        TRY(flm_heap_resize(&tree->heap, &columns->self, capacity, sizeof(int64_t)));
    if (tree->time_ordered)
        TRY(flm_heap_resize(&tree->heap, &columns->self_before, capacity, sizeof(int64_t)));
    return FLAME_OK;
}

static flame_status resize_nodes(flame_tree *tree, uint32_t capacity)
{
    TRY(flm_heap_resize(&tree->heap, &tree->nodes, capacity + 1, sizeof(tree_node)));
    if (tree->time_ordered)
        TRY(flm_heap_resize(&tree->heap, &tree->last_child, capacity, sizeof(flame_node_id)));
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        TRY(flm_metric_resize(tree, metric, capacity));
    if (tree->budget && tree->keeps) {
        TRY(flm_heap_resize(&tree->heap, &tree->evictions, capacity, sizeof(node_eviction)));
        memset(tree->evictions + tree->node_capacity, 0,
               (capacity - tree->node_capacity) * sizeof(node_eviction));
    }
    tree->node_capacity = capacity;
    return FLAME_OK;
}

flame_status flm_nodes_init(flame_tree *tree)
{
    TRY(flm_index_init(&tree->edges, &tree->heap));
    TRY(resize_nodes(tree, FIRST_NODES));
    tree->node_count = 1;
    tree->nodes[FLAME_ROOT] = tree->nodes[1] = no_node;
    if (tree->time_ordered)
        tree->last_child[FLAME_ROOT] = FLAME_NONE;
    return FLAME_OK;
}

flame_status flm_tree_use_time_order(flame_tree *tree)
{
    if (tree->time_ordered)
        return FLAME_OK;
    if (tree->node_count > (tree->budget && tree->samples ? 2U : 1U))
        return FLAME_ERR_ARGUMENT;
    tree->time_ordered = true;
    flame_status status = resize_nodes(tree, tree->node_capacity);
    for (uint32_t metric = 1; metric < tree->metric_count; metric++) {
        if (tree->metrics[metric].sparse && tree->metrics[metric].self) {
            flm_sparse_free(tree, metric);
            memset(tree->metrics[metric].self, 0, tree->node_count * sizeof(int64_t));
        }
    }
    tree->dense_end = tree->metric_count;
    if (status != FLAME_OK) {
        tree->time_ordered = false;
        return status;
    }
    for (flame_node_id node = 0; node < tree->node_count; node++) {
        tree->last_child[node] = FLAME_NONE;
        for (uint32_t metric = 0; metric < tree->metric_count; metric++)
            tree->metrics[metric].self_before[node] = 0;
    }
    return FLAME_OK;
}

void flm_nodes_truncate(flame_tree *tree, flame_node_id first)
{
    if (first >= tree->node_count)
        return;
    tree->node_count = first;
    tree->nodes[first] = no_node;
    flm_index_truncate(&tree->edges, first);
    for (flame_node_id node = 0; tree->time_ordered && node < first; node++) {
        tree->last_child[node] = FLAME_NONE;
        if (node != FLAME_ROOT)
            tree->last_child[tree->nodes[node].parent] = node;
    }
}

static inline flame_node_id find_edge(const flame_tree *tree, flame_node_id parent,
                                      flame_frame_id frame)
{
    uint32_t hash = flm_edge_hash(tree, parent, frame);
    FOR_EACH_SLOT (slot, &tree->edges, hash) {
        if (slot->hash == hash && tree->nodes[slot->id].parent == parent &&
            tree->nodes[slot->id].frame == frame)
            return slot->id;
    }
    return FLAME_NONE;
}

/* Adds a node for which there is room, and if `indexed` a slot among the edges too. */
static flame_node_id append_node(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                 bool indexed)
{
    flame_node_id node = tree->node_count++;
    tree->nodes[node] = (tree_node){parent, frame, 0};
    tree->nodes[node + 1] = no_node;
    for (uint32_t metric = 1; metric < tree->dense_end; metric++) {
        if (!flm_is_sparse(tree, metric))
            tree->metrics[metric].self[node] = 0;
    }
    if (indexed)
        flm_index_insert(&tree->edges, flm_edge_hash(tree, parent, frame), node);
    if (tree->time_ordered) {
        tree->last_child[parent] = node;
        tree->last_child[node] = FLAME_NONE;
        for (uint32_t metric = 0; metric < tree->metric_count; metric++)
            tree->metrics[metric].self_before[node] = flm_tree_self(tree, parent, metric);
    }
    return node;
}

/*
 * Where a path goes that the budget has no room for. Ordinary nodes leave a part of the node
 * table and of the edges unused, which "[other]" nodes may take; the root's gets the very last.
 */
static flame_node_id nearest_other(flame_tree *tree, flame_node_id parent)
{
    tree->folded_paths++;
    bool has_room = tree->node_count + 1 < tree->node_capacity &&
                    tree->edges.count < tree->edges.mask - tree->edges.mask / 4;
    for (;; parent = tree->nodes[parent].parent) {
        const tree_node *next = &tree->nodes[parent + 1];
        if (next->parent == parent && next->frame == tree->other_frame)
            return parent + 1;
        flame_node_id other = find_edge(tree, parent, tree->other_frame);
        if (other != FLAME_NONE)
            return other;
        if (has_room || parent == FLAME_ROOT)
            return append_node(tree, parent, tree->other_frame, true);
    }
}

static flame_status make_room(flame_tree *tree, bool indexed)
{
    while (tree->node_count >= tree->node_capacity - (tree->budget ? tree->node_capacity / 8 : 0)) {
        uint32_t capacity;
        TRY(flm_heap_next_capacity(&tree->heap, tree->node_capacity, bytes_per_node(tree),
                                   &capacity));
        TRY(resize_nodes(tree, capacity));
    }
    return indexed ? flm_index_reserve(&tree->edges, &tree->heap) : FLAME_OK;
}

flame_status flm_tree_start_call(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                 flame_node_id *out)
{
    if (!tree->time_ordered)
        return flm_tree_descend(tree, parent, frame, out);
    return flm_tree_add_child(tree, parent, frame, out);
}

flame_status flm_tree_add_child(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                flame_node_id *out)
{
    if (UNLIKELY(tree->budget) && flm_tree_is_other(tree, parent)) {
        *out = parent;
        return FLAME_OK;
    }
    bool indexed = !tree->time_ordered && parent + 1 != tree->node_count;
    flame_status status = make_room(tree, indexed);
    if (status == FLAME_OK)
        *out = append_node(tree, parent, frame, indexed);
    else if (status == FLAME_ERR_LIMIT && tree->budget)
        *out = nearest_other(tree, parent);
    else
        return status;
    return FLAME_OK;
}

static flame_node_id continued_call(const flame_tree *tree, flame_node_id parent,
                                    flame_frame_id frame)
{
    flame_node_id last = tree->last_child[parent];
    if (last == FLAME_NONE || tree->nodes[last].frame != frame)
        return FLAME_NONE;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (tree->metrics[metric].self_before[last] != flm_tree_self(tree, parent, metric))
            return FLAME_NONE;
    }
    return last;
}

flame_status flm_tree_descend_far(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                  flame_node_id *out)
{
    flame_node_id child = FLAME_NONE;
    if (tree->time_ordered)
        child = continued_call(tree, parent, frame);
    else if (parent + 1 != tree->node_count)
        child = find_edge(tree, parent, frame);
    if (child == FLAME_NONE)
        return flm_tree_add_child(tree, parent, frame, out);
    *out = child;
    return FLAME_OK;
}

/* Below a node that was just made nothing needs looking up: the frames become adjacent nodes. */
static flame_node_id append_chain(flame_tree *tree, const flame_frame_id *frames, size_t at,
                                  size_t step, size_t depth)
{
    flame_node_id first = tree->node_count;
    for (flame_node_id i = 0; i < depth; i++, at += step)
        tree->nodes[first + i] = (tree_node){first + i - 1, frames[at], 0};
    tree->node_count += (uint32_t)depth;
    tree->nodes[tree->node_count] = no_node;
    for (uint32_t metric = 1; metric < tree->dense_end; metric++) {
        if (!flm_is_sparse(tree, metric))
            memset(tree->metrics[metric].self + first, 0, depth * sizeof(int64_t));
    }
    return tree->node_count - 1;
}

static flame_status check_frames(const flame_tree *tree, const flame_frame_id *frames, size_t at,
                                 size_t step, size_t depth)
{
    for (; depth; at += step, depth--) {
        if (frames[at] >= tree->frame_count)
            return FLAME_ERR_ARGUMENT;
    }
    return FLAME_OK;
}

flame_status flm_tree_descend_stack(flame_tree *tree, flame_node_id start,
                                    const flame_frame_id *frames, size_t depth, uint32_t flags,
                                    flame_node_id *out)
{
    bool leaf_first = flags & FLAME_LEAF_FIRST;
    size_t at = leaf_first ? depth - 1 : 0;
    size_t step = leaf_first ? SIZE_MAX : 1;
    flame_node_id node = start;
    for (; depth && !tree->time_ordered; at += step, depth--) {
        const tree_node *next = &tree->nodes[node + 1];
        for (; next->parent == node && next->frame == frames[at]; next++, at += step) {
            node++;
            if (--depth == 0) {
                *out = node;
                return FLAME_OK;
            }
        }
        flame_node_id child = find_edge(tree, node, frames[at]);
        if (child == FLAME_NONE)
            break;
        node = child;
    }
    if (flags & CHECK_FRAMES)
        TRY(check_frames(tree, frames, at, step, depth));
    for (; depth; at += step, depth--) {
        if (node + 1 == tree->node_count && !tree->time_ordered && !tree->budget &&
            depth < tree->node_capacity - node) {
            node = append_chain(tree, frames, at, step, depth);
            break;
        }
        TRY(flm_tree_descend(tree, node, frames[at], &node));
    }
    *out = node;
    return FLAME_OK;
}
