/* Building the structs of Arrow's C data interface, whose layout its specification fixes. */
#ifndef FLM_ARROW_ARRAYS_H
#define FLM_ARROW_ARRAYS_H

#include "primitives/memory.h"

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *self);
    void *private_data;
} arrow_schema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *self);
    void *private_data;
} arrow_array;

typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *self, arrow_schema *out);
    int (*get_next)(struct ArrowArrayStream *self, arrow_array *out);
    const char *(*get_last_error)(struct ArrowArrayStream *self);
    void (*release)(struct ArrowArrayStream *self);
    void *private_data;
} arrow_stream;

typedef struct arrow_field {
    const char *format, *name;
    const char *unit; /* for its metadata, or NULL */
} arrow_field;

/* Each struct owns what it points to, so that a consumer may move a child out. The children start
 * as released. If `release` is set, it must be called, also after a failure. */
flame_status flm_schema_init(const flame_context *ctx, arrow_field field, size_t children,
                             arrow_schema *out);

/* Each stands for its number of buffers. A list has one child, and a struct any number. */
typedef enum { LAYOUT_STRUCT = 1, LAYOUT_FIXED = 2, LAYOUT_LIST = 2, LAYOUT_TEXT = 3 } array_layout;

flame_status flm_array_init(const flame_context *ctx, array_layout layout, size_t children,
                            arrow_array *out);

/* Each appends one cell. A list's cell is what its child has gained since the cell before. */
flame_status flm_array_add_fixed(arrow_array *array, const void *value, size_t size, bool is_valid);
flame_status flm_array_add_text(arrow_array *array, flame_str utf8, bool is_valid);
flame_status flm_array_add_list(arrow_array *array);

/* Appends any bytes as UTF-8. One that is not UTF-8 is taken as Latin-1. */
flame_status flm_append_utf8(const flame_context *ctx, byte_buffer *to, flame_str text);

#endif
