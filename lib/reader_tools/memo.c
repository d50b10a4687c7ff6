#include "reader_tools/memo.h"

enum { MOST_BYTES = 4 << 20 };

flame_status flm_memo_slot(flame_input *in, memo *self, flame_str key, uint64_t **out)
{
    if (self->heap.used > MOST_BYTES)
        flm_memo_free(self);
    if (!self->heap.ctx) {
        self->heap = (heap){.ctx = flame_input_context(in), .limit = SIZE_MAX};
        TRY(flm_strings_init(&self->keys, &self->heap, (uintptr_t)self));
    }
    string_id id;
    TRY(flm_strings_intern(&self->keys, &self->heap, key, &id));
    while (id >= self->values.count)
        TRY(VECTOR_PUSH(self->heap.ctx, &self->values, MEMO_EMPTY));
    *out = &self->values.items[id];
    return FLAME_OK;
}

void flm_memo_free(memo *self)
{
    if (!self->heap.ctx)
        return;
    flm_strings_free(&self->keys, &self->heap);
    VECTOR_FREE(self->heap.ctx, &self->values);
    *self = (memo){0};
}
