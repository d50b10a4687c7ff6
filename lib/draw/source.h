/* Source code, for the listings of the terminal and of the viewer. */
#ifndef FLM_DRAW_SOURCE_H
#define FLM_DRAW_SOURCE_H

#include "options/options.h"
#include "tree/tree.h"

#define SOURCE_PATH_OPTION                                                                         \
    LIST_OPTION(                                                                                   \
        "source-path",                                                                             \
        "Where source files are now: a folder, or RECORDED=ACTUAL for the start of a path")

/* A line that frames name, and the stretch around it that is worth showing. */
typedef struct source_line {
    flame_frame_id function;
    string_id file;
    uint32_t line, first, last; /* the stretches of one function do not overlap */
} source_line;

typedef struct source_index {
    const flame_tree *tree;
    VECTOR(source_line) lines; /* by file, function and line */
    uint32_t *line_of;         /* per frame: its index in `lines`, or FLAME_NONE */
} source_index;

/* Free it even if this fails. */
flame_status flm_source_index(const flame_tree *tree, source_index *out);
void flm_source_index_free(source_index *index);

/* Zero-initialise it. It can be loaded again and again. */
typedef struct source_file {
    byte_buffer path, text;
    VECTOR(size_t) ends; /* of lines in `text` */
} source_file;

/* Looks for a regular file where "source-path" says, then as recorded. Without one it has no lines.
 */
flame_status flm_source_load(const flame_context *ctx, const flame_args *args, flame_str recorded,
                             source_file *file);
void flm_source_free(const flame_context *ctx, source_file *file);

/* From 1 to `ends.count`. Tabs have become blanks. */
flame_str flm_source_text(const source_file *file, uint32_t line);

#endif
