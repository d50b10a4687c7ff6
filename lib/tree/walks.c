#include "tree/walks.h"

#include "tree/storage.h"

typedef struct walker {
    stack_walk *walk;
    uint32_t hash;       /* of the edge that it waits for */
    flame_node_id child; /* the likely end of that edge */
} walker;

/* Follows adjacent children. If frames remain, starts loading the slot of the next edge. */
static bool run_to_edge(const flame_tree *tree, walker *self)
{
    stack_walk walk = *self->walk;
    const tree_node *next = &tree->nodes[walk.node + 1];
    for (; walk.depth && next->parent == walk.node && next->frame == *walk.frames; next++)
        walk = (stack_walk){walk.frames + 1, walk.depth - 1, walk.node + 1};
    *self->walk = walk;
    if (walk.depth == 0)
        return false;
    self->hash = flm_edge_hash(tree, walk.node, *walk.frames);
    __builtin_prefetch(&tree->edges.slots[self->hash & tree->edges.mask]);
    return true;
}

/* If the edge may exist, starts loading its node and those after it. */
static bool find_child(const flame_tree *tree, walker *self)
{
    enum { NODES_PER_CACHE_LINE = 64 / sizeof(tree_node), LINES_AHEAD = 3 };
    FOR_EACH_SLOT (slot, &tree->edges, self->hash) {
        if (slot->hash == self->hash) {
            self->child = slot->id;
            for (size_t line = 0; line < LINES_AHEAD; line++)
                __builtin_prefetch(&tree->nodes[flm_min_size(slot->id + line * NODES_PER_CACHE_LINE,
                                                             tree->node_count)]);
            return true;
        }
    }
    return false;
}

static bool take_child(const flame_tree *tree, const walker *self)
{
    stack_walk *walk = self->walk;
    const tree_node *child = &tree->nodes[self->child];
    if (child->parent != walk->node || child->frame != *walk->frames)
        return false;
    *walk = (stack_walk){walk->frames + 1, walk->depth - 1, self->child};
    return true;
}

void flm_tree_advance_walks(const flame_tree *tree, stack_walk *walks, size_t count)
{
    walker walkers[MAX_WALKS];
    size_t active = 0;
    for (size_t i = 0; i < count && !tree->time_ordered; i++) {
        walkers[active].walk = &walks[i];
        active += run_to_edge(tree, &walkers[active]);
    }
    while (active) {
        size_t found = 0;
        for (size_t i = 0; i < active; i++) {
            walkers[found] = walkers[i];
            found += find_child(tree, &walkers[found]);
        }
        active = 0;
        for (size_t i = 0; i < found; i++) {
            walkers[active] = walkers[i];
            active += take_child(tree, &walkers[active]) && run_to_edge(tree, &walkers[active]);
        }
    }
}
