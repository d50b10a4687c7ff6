#include "plugin/labels.h"

flame_status flm_intern_text_labels(flame_tree *tree, const text_label labels[MOST_TEXT_LABELS],
                                    flame_labels_id *out)
{
    flame_label present[MOST_TEXT_LABELS];
    size_t count = 0;
    *out = FLAME_NO_LABELS;
    if (!(flame_tree_stat(tree, FLAME_STAT_KEEPS) & FLAME_KEEP_LABELS))
        return FLAME_OK;
    for (size_t i = 0; i < MOST_TEXT_LABELS; i++) {
        if (labels[i].value.len)
            present[count++] = (flame_label){
                .size = sizeof *present, .key = flm_str(labels[i].key), .value = labels[i].value};
    }
    return count ? flame_tree_intern_labels(tree, present, count, out) : FLAME_OK;
}
