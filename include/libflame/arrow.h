/**
 * A tree's samples as a table, through Apache Arrow's C stream interface.
 *
 * The stream's struct is Arrow's, and comes with whichever library reads it: arrow/c/abi.h,
 * nanoarrow.h or the like.
 */
#ifndef LIBFLAME_ARROW_H
#define LIBFLAME_ARROW_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** Arrow's own struct, by a name that needs none of its headers. @since 1.2 */
typedef struct ArrowArrayStream flame_arrow_stream;

/**
 * Start a stream with a row for each sample, and for each stack's weight that is in none.
 *
 * The columns are "stack", a list of names from the root on; "function", "module", "file" and
 * "line" of its last frame; one for each metric; "time" and "duration" if the tree has any; and one
 * for each key of a label. The stream holds a copy of the tree, but the context must outlive it
 * and its batches. Its `release` frees it.
 *
 * @return FLAME_OK, FLAME_ERR_OVERFLOW, FLAME_ERR_LIMIT or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_tree_arrow_stream(const flame_tree *tree, flame_arrow_stream *out,
                                               flame_error *err);

FLAME_END_DECLS

#endif
