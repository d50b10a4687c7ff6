/* A small text file that gives frames' names a value, one a line. */
#ifndef FLM_SVG_NAME_FILE_H
#define FLM_SVG_NAME_FILE_H

#include "common/memory.h"

typedef struct name_entry {
    flame_str name, value;
} name_entry;

/* The name is at `start` in `text`, and the value follows it. */
typedef struct name_span {
    size_t start, name_len, value_len;
} name_span;

/* Zero-initialise it. */
typedef struct name_file {
    byte_buffer text;
    VECTOR(name_span) spans;
    VECTOR(uint32_t) order; /* of spans by name, with only the last of each name */
} name_file;

/* False if the line is not as it should be. */
typedef bool (*split_line_fn)(flame_str line, flame_str *name, flame_str *value);

/* `expected` describes a line, for the message about one that `split` refuses. */
flame_status flm_name_file_load(const flame_context *ctx, name_file *file, const char *path,
                                split_line_fn split, const char *expected, flame_error *err);
void flm_name_file_free(const flame_context *ctx, name_file *file);

/* What is added can be found only after the next sorting. */
flame_status flm_name_file_add(const flame_context *ctx, name_file *file, name_entry entry);
flame_status flm_name_file_sort(const flame_context *ctx, name_file *file);

/* `rank` is below `order.count`. */
name_entry flm_name_file_at(const name_file *file, size_t rank);

/* The value of a name; its `data` is NULL if there is none. */
flame_str flm_name_file_find(const name_file *file, flame_str name);

#endif
