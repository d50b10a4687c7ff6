/* What the two kinds of Go's text share. */
#ifndef FLM_GO_H
#define FLM_GO_H

#include "formats/text/text.h"
#include "reading/weights.h"

typedef struct go_reader {
    flame_input *in;
    flame_tree *tree;
    VECTOR(flame_frame_id) frames; /* leaf first */
    label_list labels;
    byte_buffer text;
} go_reader;

/* `place` is "file:line". */
flame_status flm_go_push(go_reader *self, flame_str name, flame_str place);

/* Adds the stack with a weight for each metric, and empties it. */
flame_status flm_go_add(go_reader *self, flame_labels_id labels, const decimal *weights);

/* Interns `self->labels` with those in `text`, which is as {"key":"value", "other": "x"}. */
flame_status flm_go_intern_labels(go_reader *self, flame_str text, flame_labels_id *out);

/* Each reads from the first line on, which is of its kind. */
bool flm_go_opens_profile(flame_str line);
flame_status flm_go_read_profile(go_reader *go, flame_str line);
bool flm_go_opens_goroutine(flame_str line);
flame_status flm_go_read_dump(go_reader *go, flame_str line);

#endif
