/* The context's allocator for libraries that free a block without telling its size. */
#ifndef FLM_API_UNTRACKED_H
#define FLM_API_UNTRACKED_H

#include "primitives/memory.h"

/* These keep the size and the context in a header before the block. */
void *flm_untracked_resize(const flame_context *ctx, void *block, size_t size);
void flm_untracked_free(void *block);

/* What a block takes from the allocator: its size and this much. 0 for NULL. */
enum { UNTRACKED_HEADER_BYTES = 16 };
size_t flm_untracked_footprint(const void *block);

#endif
