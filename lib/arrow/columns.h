/* The columns that a tree's table of samples has. */
#ifndef FLM_ARROW_COLUMNS_H
#define FLM_ARROW_COLUMNS_H

#include "arrow/arrays.h"
#include "primitives/arena.h"
#include "tree/samples.h"

typedef enum {
    CONTENT_STACK,
    CONTENT_FUNCTION,
    CONTENT_MODULE,
    CONTENT_FILE,
    CONTENT_LINE,
    CONTENT_WEIGHT,
    CONTENT_TIME,
    CONTENT_DURATION,
    CONTENT_LABEL
} column_content;

typedef struct table_column {
    column_content content;
    arrow_field field;
    uint32_t metric; /* of a weight */
    flame_str key;   /* of a label */
} table_column;

/* Zero-initialise it. */
typedef struct table_columns {
    VECTOR(table_column) all;
    arena text;
    byte_buffer name;
} table_columns;

flame_status flm_columns_choose(const flame_tree *tree, table_columns *out);
void flm_columns_free(const flame_context *ctx, table_columns *self);

/* If `out->release` is set, it must be called, also after a failure. */
flame_status flm_columns_schema(const flame_context *ctx, const table_columns *self,
                                arrow_schema *out);

#endif
