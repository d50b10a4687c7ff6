/*
 * A profile of the Firefox Profiler: tables, which a processed one stores as columns. A raw one,
 * as Gecko writes it, has rows, which are turned into the same columns.
 *
 * Over its versions the tables have moved from each thread to one that all share, and some columns
 * from one table to another. So any owner may have any column, and a thread's own comes first.
 */
#ifndef FLM_FIREFOX_PROFILE_H
#define FLM_FIREFOX_PROFILE_H

#include "primitives/arena.h"
#include "reader_tools/json_document.h"

#define NO_CELL INT64_MIN
enum { TIME_DECIMALS = 6, WEIGHT_DECIMALS = 6 }; /* so that times are in nanoseconds */

typedef enum {
    SAMPLE_STACK,
    SAMPLE_TIME,
    SAMPLE_TIME_DELTA,
    SAMPLE_WEIGHT,
    SAMPLE_CPU,
    NATIVE_STACK,
    NATIVE_TIME,
    NATIVE_SIZE, /* below 0 for a block that is freed */
    NATIVE_ADDRESS,
    SCRIPT_STACK,
    SCRIPT_TIME,
    SCRIPT_SIZE,
    STACK_FRAME,
    STACK_PREFIX,
    STACK_PREFIX_OFFSET,
    FRAME_FUNCTION,
    FRAME_LOCATION, /* a raw profile has this string in the place of a function */
    FRAME_ADDRESS,
    FRAME_LINE,
    FRAME_COLUMN,
    FRAME_INLINE_DEPTH,
    FRAME_LIBRARY,
    FUNCTION_NAME,
    FUNCTION_RESOURCE,
    FUNCTION_FILE,
    FUNCTION_SOURCE,
    FUNCTION_LINE,
    FUNCTION_IS_JS,
    RESOURCE_LIBRARY,
    SOURCE_FILE,
    COLUMNS
} column_name;

typedef VECTOR(int64_t) cell_list;

typedef struct library {
    flame_str path, build_id;
    int64_t start, end, offset; /* of its mapping, in a raw profile */
} library;

typedef VECTOR(library) library_list;

/* A raw profile holds one for each child process, which may have children too. */
typedef struct process_entry {
    uint32_t parent; /* or FLAME_NONE */
    int64_t start;   /* on the epoch */
    flame_str cpu_unit;
    library_list libraries;
} process_entry;

/* A thread, or what all of them share. */
typedef struct table_owner {
    input_place place;
    cell_list columns[COLUMNS];
    VECTOR(flame_str) strings;
    library_list libraries;
    uint32_t home; /* a thread's process */
    flame_str name, process, pid, tid, weight_type;
} table_owner;

typedef struct firefox_profile {
    json_parser *json;
    arena texts;
    table_owner shared;
    VECTOR(table_owner) threads;
    VECTOR(process_entry) processes; /* the first is the document itself */
} firefox_profile;

flame_status flm_firefox_parse(firefox_profile *profile);
void flm_firefox_free(firefox_profile *profile);

/* ---- tables.c ---- */

/* Reads the value at hand into the owner's columns, if its key is that of a table. */
flame_status flm_firefox_read_table(firefox_profile *profile, table_owner *owner);

/* Copies the value at hand. Ids may be strings or numbers. */
flame_status flm_firefox_keep_text(firefox_profile *profile, flame_str *out);

/* The value at hand times 10^`decimals`; NO_CELL if it is no number, or too large a one. */
int64_t flm_firefox_loose_cell(const json_parser *json, uint32_t decimals);

/* ---- markers.c ---- */

/* Reads the allocations among the markers of a raw profile, which are at hand. */
flame_status flm_firefox_read_markers(json_parser *json, table_owner *owner);

/* ---- frames.c ---- */

/* A thread, for looking into its tables and the shared ones. */
typedef struct thread_tables {
    const firefox_profile *profile;
    const table_owner *thread;
} thread_tables;

static inline const table_owner *flm_firefox_owner(thread_tables tables, column_name name)
{
    return tables.thread->columns[name].count ? tables.thread : &tables.profile->shared;
}

/* -1 also stands for none, where the row is an index. */
static inline int64_t flm_firefox_cell(thread_tables tables, column_name name, int64_t row)
{
    const cell_list *cells = &flm_firefox_owner(tables, name)->columns[name];
    return row >= 0 && (uint64_t)row < cells->count ? cells->items[row] : NO_CELL;
}

flame_status flm_firefox_check_index(thread_tables tables, int64_t index, size_t count,
                                     const char *what);

/* A frame that has no symbol gets an address, and its name is put in `scratch`. */
flame_status flm_firefox_frame(thread_tables tables, int64_t row, byte_buffer *scratch,
                               flame_frame *out);

#endif
