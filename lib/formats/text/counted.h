/* Formats whose records are frames, leaf first, and then a count. */
#ifndef FLM_TEXT_COUNTED_H
#define FLM_TEXT_COUNTED_H

#include "formats/text/stack.h"
#include "formats/text/text.h"

#define INCLUDE_OFFSET_OPTION                                                                      \
    BOOL_OPTION("includeoffset", "Keep the offsets of callers, to tell their call sites apart")

typedef struct counted_reader {
    text_stack stack;
    VECTOR(flame_frame_id) keys; /* group the stack at the root, outermost first */
    byte_buffer process, pid;    /* its labels, beside the keys */
    label_list labels;
    uint32_t metric; /* that the count goes to */
    bool in_record;  /* for formats whose records open before any frame or key */
    bool has_fields; /* the keys of that record have names */
    byte_buffer scratch;
    bool keeps_offsets, line_is_frame;
} counted_reader;

/* Reads a line that is not empty and has no trailing blanks. */
typedef flame_status (*counted_line_fn)(counted_reader *reader, flame_str line);

/* The read hook of a plug-in whose `user` points at its counted_line_fn. */
flame_status flm_read_counted(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err);

/* Pushes the frame that the whole line stands for, so that the line is not parsed again. */
flame_status flm_counted_push(counted_reader *reader, flame_frame frame, spelling how,
                              flame_str offset);

/* A key is a root frame, and the label "key1", "key2" and so on. */
flame_status flm_counted_add_key(counted_reader *reader, flame_str key);

/* The same for a key whose label has a name of its own. */
flame_status flm_counted_add_field(counted_reader *reader, flame_str name, flame_str key);

/* Whether a word is meant as a number, if perhaps one with separators that cannot be read. */
bool flm_is_count(flame_str word);

/* Ends the record with its count. A tree that has no metric yet gains "samples". */
flame_status flm_counted_finish(counted_reader *reader, flame_str count);

void flm_counted_discard(counted_reader *reader);

/* Whether `line` is a count that has a line of its own, below a frame. */
bool flm_is_count_below_frame(flame_str above, flame_str line);

#endif
