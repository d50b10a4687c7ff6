#include "tree/batch.h"

#include "primitives/hash.h"
#include "tree/storage.h"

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

flame_status flm_tree_intern_names(flame_tree *tree, const flame_str *names, size_t count,
                                   flame_frame_id *out)
{
    TRY(flm_tree_intern_strings(tree, names, count, out));
    for (size_t i = 0; i < count; i++)
        TRY(flm_tree_intern_bare(tree, out[i], &out[i]));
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
