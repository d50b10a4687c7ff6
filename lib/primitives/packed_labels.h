/* A set of labels as plain bytes, which a signal handler can copy. */
#ifndef FLM_PRIMITIVES_PACKED_LABELS_H
#define FLM_PRIMITIVES_PACKED_LABELS_H

#include <libflame/samples.h>

enum { MOST_PACKED_LABELS = 16, PACKED_LABEL_WORDS = 144 };

typedef struct packed_labels {
    uint32_t count, word_count;
    uint64_t words[PACKED_LABEL_WORDS]; /* equal sets have equal words, up to `word_count` */
} packed_labels;

/* The stride is `labels[0].size`. FLAME_ERR_LIMIT if they have no room. Async-signal-safe. */
flame_status flm_pack_labels(const flame_label *labels, size_t count, packed_labels *out);

/* The labels refer to `words`. */
void flm_unpack_labels(const uint64_t *words, size_t count, flame_label out[MOST_PACKED_LABELS]);

#endif
