/* The functions that one of a JIT compiler's files lists, and the readers of those files. */
#ifndef FLM_NATIVE_JIT_TABLE_H
#define FLM_NATIVE_JIT_TABLE_H

#include "symbols/modules.h"

typedef struct jit_line {
    uint32_t offset, line; /* from this offset in the function on */
    const char *file;
} jit_line;

typedef struct jit_function {
    const char *name;
    uint64_t since; /* the earliest that it can have been there */
    uint32_t first_line, line_count;
} jit_function;

/* Zero-initialise it. */
typedef struct jit_table {
    VECTOR(jit_function) functions; /* in the order of the file */
    range_table ranges;
    size_t indexed_count;
    VECTOR(jit_line) lines;
    arena texts;
} jit_table;

void flm_jit_table_free(const flame_context *ctx, jit_table *table);
flame_status flm_jit_table_add(const flame_context *ctx, jit_table *table, jit_function function,
                               uint64_t start, uint64_t size);

/* Gives what was at an address at a time, and its index; or FLAME_NONE. */
flame_status flm_jit_table_find(const flame_context *ctx, jit_table *table, uint64_t address,
                                uint64_t time, source_call *call, uint32_t *index);

/* A stretch of a file that may still be growing. */
typedef struct jit_text {
    flame_str bytes;
    uint64_t offset;    /* where they start */
    uint64_t file_size; /* so far */
    bool is_final;      /* the file has all that it ever will */
} jit_text;

/*
 * A reader takes the whole entries at the start of a stretch, and gives their length, which for one
 * long entry may reach past the stretch.
 */

typedef struct map_reader {
    uint64_t since, last_since; /* for the lines at hand, and for the file's last line */
    bool is_in_long_line;
} map_reader;

flame_status flm_read_perf_map(const flame_context *ctx, map_reader *reader, jit_text text,
                               jit_table *table, uint64_t *taken);

typedef struct dump_reader {
    id_map by_code_index;
    uint64_t latest; /* of the times in it */
    bool is_timed, is_from_v8;
    struct {
        uint64_t address;
        uint32_t first, count;
    } lines;             /* of the function that is loaded next */
    const char *problem; /* with the entry that follows those taken; or NULL */
} dump_reader;

flame_status flm_read_jitdump(const flame_context *ctx, dump_reader *reader, jit_text text,
                              jit_table *table, uint64_t *taken);

#endif
