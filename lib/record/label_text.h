/* A set of labels as words, which a bank can hold like a stack. */
#ifndef FLM_RECORD_LABEL_TEXT_H
#define FLM_RECORD_LABEL_TEXT_H

#include "record/bank.h"

#include <libflame/samples.h>

enum { MOST_RAW_LABELS = 16, LABEL_SET_WORDS = 144 };

/* `out` refers to `words`. FLAME_ERR_LIMIT if they have no room. Async-signal-safe. */
flame_status flm_pack_labels(const flame_label *labels, size_t count,
                             uint64_t words[LABEL_SET_WORDS], raw_stack *out);

/* Returns their number. They refer to the bank. */
size_t flm_unpack_labels(const raw_stack *packed, flame_label labels[MOST_RAW_LABELS]);

#endif
