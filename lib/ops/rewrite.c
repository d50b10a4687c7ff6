/* Replacing each frame by any number of others, for transforms outside the library. */
#include "tree/rebuild.h"

#include <libflame/ops.h>

enum { MOST_FRAMES = 256 };

typedef struct replacement {
    uint32_t first, count; /* in `frames`; FLAME_NONE until asked for */
} replacement;

typedef struct rewriter {
    const flame_tree *tree;
    flame_tree *into;
    flame_rewrite_fn rewrite;
    void *user;
    replacement *replacements; /* by frame */
    VECTOR(flame_frame_id) frames;
} rewriter;

static flame_status ask(rewriter *job, flame_frame_id frame)
{
    size_t first = job->frames.count, count = 0;
    TRY(VECTOR_RESERVE(flm_tree_ctx(job->into), &job->frames, first + MOST_FRAMES));
    flame_frame_id *answer = job->frames.items + first;
    if (job->rewrite(job->user, job->into, frame, answer, MOST_FRAMES, &count) != 0)
        return FLAME_ERR_CALLBACK;
    for (size_t i = 0; i < count; i++) {
        if (count > MOST_FRAMES || answer[i] >= job->into->frame_count)
            return FLAME_ERR_ARGUMENT;
    }
    job->frames.count += count;
    job->replacements[frame] = (replacement){(uint32_t)first, (uint32_t)count};
    return FLAME_OK;
}

static flame_status place_node(void *user, flame_node_id node, flame_node_id parent_place,
                               flame_node_id *place)
{
    rewriter *job = user;
    *place = parent_place;
    if (node == FLAME_ROOT)
        return FLAME_OK;
    flame_frame_id frame = job->tree->nodes[node].frame;
    if (job->replacements[frame].first == FLAME_NONE)
        TRY(ask(job, frame));
    replacement with = job->replacements[frame];
    return flm_tree_descend_stack(job->into, parent_place, job->frames.items + with.first,
                                  with.count, 0, place);
}

flame_status flame_tree_rewrite(const flame_tree *tree, flame_tree *into, flame_rewrite_fn rewrite,
                                void *user)
{
    if (!tree || !into || tree == into || !rewrite)
        return FLAME_ERR_ARGUMENT;
    if (tree->metric_count != into->metric_count)
        return FLAME_ERR_MISMATCH;
    const flame_context *ctx = flm_tree_ctx(into);
    rewriter job = {tree, into, rewrite, user,
                    .replacements = flm_alloc(ctx, tree->frame_count, sizeof(replacement))};
    if (!job.replacements)
        return FLAME_ERR_MEMORY;
    memset(job.replacements, 0xFF, tree->frame_count * sizeof(replacement));
    flame_status status = flm_tree_rebuild(tree, into, NULL, place_node, &job);
    VECTOR_FREE(ctx, &job.frames);
    flm_free(ctx, job.replacements, tree->frame_count, sizeof(replacement));
    return status;
}
