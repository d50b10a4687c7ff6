/* Interning the labels that a format has fields for. */
#ifndef FLM_PLUGIN_LABELS_H
#define FLM_PLUGIN_LABELS_H

#include "primitives/str.h"

#include <libflame/samples.h>

typedef struct text_label {
    const char *key;
    flame_str value; /* the label is left out if this is empty */
} text_label;

enum { MOST_TEXT_LABELS = 8 };

flame_status flm_intern_text_labels(flame_tree *tree, const text_label labels[MOST_TEXT_LABELS],
                                    flame_labels_id *out);
#define INTERN_LABELS(tree, out, ...)                                                              \
    flm_intern_text_labels((tree), (const text_label[MOST_TEXT_LABELS]){__VA_ARGS__}, (out))

#endif
