#include "tree/batch.h"

#include "base/hash.h"
#include "tree/storage.h"

enum { NODES_PER_LINE = 64 / sizeof(tree_node) };

static inline uint32_t announce(const id_index *index, uint64_t hash)
{
    __builtin_prefetch(&index->slots[hash & index->mask]);
    return (uint32_t)hash;
}

/* The first id with this hash, or else 0: either way only a guess. */
static inline uint32_t likely_id(const id_index *index, uint32_t hash)
{
    FOR_EACH_SLOT (slot, index, hash) {
        if (slot->hash == hash)
            return slot->id;
    }
    return 0;
}

flame_status flm_tree_intern_strings(flame_tree *tree, const flame_str *texts, size_t count,
                                     string_id *out)
{
    const string_pool *pool = &tree->strings;
    for (size_t i = 0; i < count; i++)
        out[i] = announce(&pool->index, flm_hash(texts[i].data, texts[i].len, pool->seed));
    for (size_t i = 0; i < count; i++) {
        out[i] = likely_id(&pool->index, out[i]);
        __builtin_prefetch(&pool->entries[out[i]]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(pool->entries[out[i]].data);
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(!flm_str_equal(flm_tree_string(tree, out[i]), texts[i])))
            TRY(flm_tree_intern_string(tree, texts[i], &out[i]));
    }
    return FLAME_OK;
}

flame_status flm_tree_intern_frames(flame_tree *tree, const tree_frame *frames, size_t count,
                                    flame_frame_id *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = announce(&tree->frame_index, flm_hash(&frames[i], sizeof *frames, tree->seed));
    for (size_t i = 0; i < count && tree->frame_count; i++) {
        out[i] = likely_id(&tree->frame_index, out[i]);
        __builtin_prefetch(&tree->frames[out[i]]);
        __builtin_prefetch(&tree->frames[out[i]].flags);
    }
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(out[i] >= tree->frame_count ||
                     memcmp(&tree->frames[out[i]], &frames[i], sizeof *frames) != 0))
            TRY(flm_tree_intern_parts(tree, &frames[i], &out[i]));
    }
    return FLAME_OK;
}

/* Steps to `child` and on through the nodes that follow it, for as long as they match. */
static inline void follow(const flame_tree *tree, stack_descent *stack, flame_node_id child)
{
    flame_node_id node = stack->node;
    const flame_frame_id *frames = stack->frames;
    size_t depth = stack->depth;
    for (const tree_node *next = &tree->nodes[child];
         depth && next->parent == node && next->frame == frames[depth - 1]; next++) {
        node = child++;
        depth--;
    }
    stack->node = node;
    stack->depth = depth;
}

flame_status flm_tree_descend_stacks(flame_tree *tree, stack_descent *stacks, size_t count)
{
    stack_descent *going[BATCH_SIZE];
    uint32_t guesses[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        going[i] = &stacks[i];
        follow(tree, going[i], stacks[i].node + 1);
    }
    while (count > 0) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            going[kept] = going[i];
            kept += going[i]->depth > 0;
        }
        count = kept;
        for (size_t i = 0; i < count; i++) {
            flame_frame_id frame = going[i]->frames[going[i]->depth - 1];
            guesses[i] = announce(&tree->edges, flm_edge_hash(tree, going[i]->node, frame));
        }
        for (size_t i = 0; i < count; i++) {
            guesses[i] = likely_id(&tree->edges, guesses[i]);
            __builtin_prefetch(&tree->nodes[guesses[i]]);
            if (guesses[i] + NODES_PER_LINE <= tree->node_count)
                __builtin_prefetch(&tree->nodes[guesses[i] + NODES_PER_LINE]);
        }
        for (size_t i = 0; i < count; i++) {
            stack_descent *stack = going[i];
            size_t depth = stack->depth;
            follow(tree, stack, guesses[i]);
            if (LIKELY(stack->depth < depth))
                continue;
            /* A new branch is made in one go, so that its nodes follow each other. */
            stack->depth = 0;
            TRY(flm_tree_descend_stack(tree, stack->node, stack->frames, depth, FLAME_LEAF_FIRST,
                                       &stack->node));
        }
    }
    return FLAME_OK;
}
