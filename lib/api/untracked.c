#include "api/untracked.h"

typedef struct block_header {
    _Alignas(UNTRACKED_HEADER_BYTES / 2) const flame_context *ctx;
    _Alignas(UNTRACKED_HEADER_BYTES / 2) size_t size;
} block_header;

_Static_assert(sizeof(block_header) == UNTRACKED_HEADER_BYTES, "the header's size is public");
_Static_assert(sizeof(block_header) % _Alignof(max_align_t) == 0, "blocks must stay aligned");

void *flm_untracked_resize(const flame_context *ctx, void *block, size_t size)
{
    if (size > PTRDIFF_MAX - sizeof(block_header))
        return NULL;
    size += sizeof(block_header);
    block_header *header = block ? (block_header *)block - 1 : NULL;
    header = flame_realloc(ctx, header, header ? header->size : 0, size);
    if (!header)
        return NULL;
    header->ctx = ctx;
    header->size = size;
    return header + 1;
}

void flm_untracked_free(void *block)
{
    if (!block)
        return;
    block_header *header = (block_header *)block - 1;
    flame_realloc(header->ctx, header, header->size, 0);
}

size_t flm_untracked_footprint(const void *block)
{
    return block ? ((const block_header *)block - 1)->size : 0;
}
