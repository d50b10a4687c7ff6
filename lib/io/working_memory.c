/* The one place where a reader's working memory is counted against "max-input". */
#include "io/input.h"

enum {
    /* What is parsed may be larger than its text, and arrays grow by doubling. */
    HELD_PER_INPUT = 4,
    /* The caches of the readers of text, which have bounds of their own, always fit. */
    ALLOWANCE_BYTES = 20 << 20
};

static void *count_and_allocate(void *user, void *block, size_t old_size, size_t new_size)
{
    flame_input *in = user;
    size_t others = in->memory.used - (block ? old_size : 0);
    if (new_size > in->memory.limit - others) {
        in->memory.is_exceeded = true;
        return NULL;
    }
    void *resized = flame_realloc(in->home, block, old_size, new_size);
    if (resized || new_size == 0)
        in->memory.used = others + new_size;
    return resized;
}

void flm_input_count_memory(flame_input *in)
{
    size_t most = ((size_t)PTRDIFF_MAX - ALLOWANCE_BYTES) / HELD_PER_INPUT;
    in->memory.limit =
        flm_min_size(in->settings.max_input, most) * HELD_PER_INPUT + ALLOWANCE_BYTES;
    in->memory.counted = (flame_context){.alloc = count_and_allocate, .user = in};
    in->ctx = &in->memory.counted;
}

flame_status flm_input_explain_memory(flame_input *in, flame_status status)
{
    if (status != FLAME_ERR_MEMORY || !in->memory.is_exceeded)
        return status;
    in->status = FLAME_OK;
    return flm_input_fail_at(
        in, (input_place){in->line, 0}, FLAME_ERR_LIMIT,
        "reading it takes more than %zu bytes of working memory; raise `max-input` to allow that",
        in->memory.limit);
}

const flame_context *flame_input_context(const flame_input *in)
{
    return in ? in->ctx : NULL;
}
