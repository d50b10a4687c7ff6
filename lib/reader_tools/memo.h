/* What a reader has worked out before, by any bytes that stand for it. Its memory is bounded. */
#ifndef FLM_READER_TOOLS_MEMO_H
#define FLM_READER_TOOLS_MEMO_H

#include "tree/tree.h"

#define MEMO_EMPTY UINT64_MAX

/* Zero-initialise it. */
typedef struct memo {
    heap heap;
    string_pool keys;
    VECTOR(uint64_t) values;
} memo;

/* The value of a key, for the caller to set if it is MEMO_EMPTY. It lasts until the next call. */
flame_status flm_memo_slot(flame_input *in, memo *self, flame_str key, uint64_t **out);
void flm_memo_free(memo *self);

#define BYTES_OF(object) ((flame_str){(const char *)&(object), sizeof(object)})

#endif
