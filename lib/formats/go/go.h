/* What the two kinds of Go's text share. */
#ifndef FLM_GO_H
#define FLM_GO_H

#include "formats/text/text.h"
#include "reader_tools/weights.h"

/* What a log puts ahead of each line, as it stood on the line that opened a profile or goroutine.
 */
typedef struct log_prefix {
    byte_buffer words;
    bool recurs; /* a later line has it too, so those that lack it are of another program */
} log_prefix;

typedef struct go_reader {
    flame_input *in;
    flame_tree *tree;
    VECTOR(flame_frame_id) frames; /* leaf first */
    label_list labels;
    byte_buffer text;
    log_prefix prefix;
    bool is_reading;     /* the first profile or goroutine has opened */
    byte_buffer line;    /* if it had to be unquoted */
    flame_status status; /* of taking lines */
} go_reader;

/* Takes the next line that the program wrote, without what a log added. It lasts until the next
 * call. False at the end or on failure, so look at `status`. */
bool flm_go_line(go_reader *self, flame_str *line);

/* The end of a line of a log that opens a profile or a goroutine; empty if it does not. */
flame_str flm_go_find_opening(flame_str line);

/* Whether a line of a log has a source file where a frame would, after an indent. */
bool flm_go_may_hold_place(flame_str line);

/* Undoes the escapes of a quoted text up to its closing quote, which it takes too. The result is
 * in `room`, and no longer than `rest` was. */
flame_str flm_go_unquote(flame_str *rest, char *room);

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
