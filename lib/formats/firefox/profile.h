/*
 * A processed profile of the Firefox Profiler: tables, each stored as columns.
 *
 * Over its versions the tables have moved from each thread to one that all share, and some columns
 * from one table to another. So any owner may have any column, and a thread's own comes first.
 */
#ifndef FLM_FIREFOX_PROFILE_H
#define FLM_FIREFOX_PROFILE_H

#include "common/arena.h"
#include "reading/json_document.h"

#define NO_CELL INT64_MIN
enum { TIME_DECIMALS = 6, WEIGHT_DECIMALS = 6 }; /* so that times are in nanoseconds */

typedef enum {
    SAMPLE_STACK,
    SAMPLE_TIME,
    SAMPLE_TIME_DELTA,
    SAMPLE_WEIGHT,
    SAMPLE_CPU,
    STACK_FRAME,
    STACK_PREFIX,
    STACK_PREFIX_OFFSET,
    FRAME_FUNCTION,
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
} library;

/* A thread, or what all of them share. */
typedef struct table_owner {
    input_place place;
    cell_list columns[COLUMNS];
    VECTOR(flame_str) strings;
    VECTOR(library) libraries;
    flame_str name, process, pid, tid, weight_type;
} table_owner;

typedef struct firefox_profile {
    json_parser *json;
    arena texts;
    table_owner shared;
    VECTOR(table_owner) threads;
    int64_t start; /* on the epoch */
    flame_str cpu_unit;
} firefox_profile;

flame_status flm_firefox_parse(firefox_profile *profile);
void flm_firefox_free(firefox_profile *profile);

#endif
